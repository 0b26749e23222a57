//! The questions that analyses may ask of the compiler around them.

use crate::ir::{Int, Lanes, MaskedOp, Op, Type, Value};

/// The target's vector registers and what can be done with them.
#[derive(Clone, Copy, Debug, Default)]
pub struct VectorUnit {
    /// 0 if there are no fixed-width vectors.
    pub bits: u32,
    /// The bits per `vscale`; 0 if there are no scalable vectors.
    pub scalable_bits: u32,
    pub registers: u32,
    /// The `vscale` to estimate costs with.
    pub typical_vscale: u32,
    /// Float vectors do not follow IEEE 754, as on ARMv7's NEON.
    pub floats_are_unsafe: bool,
    /// The backend makes a masked load from a whole one and a blend, which can fault in a disabled lane.
    pub masked_loads_read_all: bool,
    /// The host cannot express this unit's first-fault loads.
    pub lacks_first_fault: bool,
    /// If one byte of an aligned span this long can be read, all can. `None` where nothing is known.
    pub readable_span: Option<u32>,
    /// An operating system provides the stack, so it has room to spare.
    pub has_system: bool,
    pub features: Features,
    pub family: Family,
}

/// The processors that the code is tuned for.
#[derive(Clone, Copy, Debug, Default)]
pub enum Family {
    Zen,
    IntelCore,
    #[default]
    Other,
}

impl Family {
    pub fn of(processor: &str) -> Self {
        const INTEL: [&str; 7] = ["lake", "well", "rapids", "bridge", "skx", "core-avx", "corei7"];
        match processor {
            _ if processor.starts_with("znver") => Self::Zen,
            _ if INTEL.iter().any(|part| processor.contains(part)) => Self::IntelCore,
            _ => Self::Other,
        }
    }
}

impl VectorUnit {
    /// The size of a register for such lanes; of a scalable one, for each `vscale`.
    pub fn register_bits(&self, lanes: Lanes) -> u32 {
        if lanes.scalable { self.scalable_bits } else { self.bits }
    }

    /// The most lanes that a block may have, over all its parts. LLVM 22's WebAssembly backend miscompiles the bits of
    /// a mask of 32 or 64 lanes, and its optimizer may join the masks of parts.
    pub fn max_lanes(&self) -> u32 {
        if self.features.contains(Features::SIMD128) { 16 } else { u32::MAX }
    }

    /// The widest vector that a library's variant of a function can be passed. x86's 256-bit ones need AVX2.
    pub fn library_bits(&self) -> u32 {
        if self.features & (Features::SSE2 | Features::AVX2) == Features::SSE2 { 128 } else { self.bits }
    }

    /// How many there are on the processor that the code is tuned for.
    pub fn typical_lanes(&self, lanes: Lanes) -> u32 {
        lanes.min * if lanes.scalable { self.typical_vscale } else { 1 }
    }
}

bitflags::bitflags! {
    /// Instruction sets for which Lathe has lowerings of their own.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Features: u32 {
        const SSE2 = 1;
        const SSSE3 = 1 << 1;
        const AVX2 = 1 << 2;
        const AVX512BW = 1 << 3;
        const POPCNT = 1 << 4;
        /// AArch64's, not ARMv7's.
        const NEON = 1 << 5;
        const SVE = 1 << 6;
        /// RISC-V's whole V extension, with 64-bit and floating-point lanes.
        const RVV = 1 << 7;
        const ARMV7_NEON = 1 << 8;
        const ALTIVEC = 1 << 9;
        const Z_VECTOR = 1 << 10;
        const SIMD128 = 1 << 11;
        /// x86's carry-less multiplication.
const PCLMUL = 1 << 12;
const FMA = 1 << 20;
        /// AVX-512's compress and expand for bytes and words.
        const VBMI2 = 1 << 21;
        /// AArch64's sums of products of bytes.
        const DOT_PRODUCT = 1 << 22;

        /// Those that can shuffle 16 bytes by a vector of indices.
        const BYTE_SHUFFLE = Self::SSSE3.bits() | Self::NEON.bits() | Self::ARMV7_NEON.bits()
            | Self::ALTIVEC.bits() | Self::Z_VECTOR.bits();
        /// Those whose floating-point status Lathe can save and restore.
        const FLOAT_STATUS = Self::SSE2.bits() | Self::NEON.bits();
        /// Those with scalable vectors, and first-fault loads of them.
        const SCALABLE = Self::SVE.bits() | Self::RVV.bits();
    }
}

/// What the cost of an operation may depend on about one of its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub ty: Type,
    pub constant: Option<Int>,
    pub is_splat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    /// Reciprocal throughput, where a simple instruction is 1.
    Throughput,
    Latency,
}

pub trait Target {
    fn unit(&self) -> VectorUnit;

    /// `None` if the target cannot do it. A `Shuffle` is priced as any permutation of its first argument.
    fn cost(&self, op: &Op, ty: Type, args: &[Operand], measure: Measure) -> Option<u32>;

    /// Whether a masked memory intrinsic on `data` is an instruction, and not a branch per lane.
    fn has_masked(&self, operation: MaskedOp, data: Type, align: u32) -> bool;

    /// The variant of a function in the vector library that the user chose.
    fn vector_function(&self, name: &str, lanes: Lanes) -> Option<String>;
}

/// A load or store, and a pointer that all its addresses are derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Footprint {
    pub access: Value,
    pub base: Value,
}

pub trait Aliasing {
    /// Whether any execution of `a` may touch bytes that any execution of `b` touches.
    /// The bases must be loop-invariant; `scopes` are the `ScopeDecl` markers inside the loop.
    fn may_alias(&self, a: Footprint, b: Footprint, scopes: &[Value]) -> bool;
}

/// A target on which every operation costs 1 for each register.
#[cfg(test)]
pub struct PlainAvx2;

#[cfg(test)]
impl Target for PlainAvx2 {
    fn unit(&self) -> VectorUnit {
        let features = Features::SSE2 | Features::SSSE3 | Features::AVX2;
        VectorUnit { bits: 256, registers: 16, readable_span: Some(4096), features, ..VectorUnit::default() }
    }

    fn cost(&self, _: &Op, ty: Type, args: &[Operand], _: Measure) -> Option<u32> {
        args.iter().map(|arg| arg.ty).chain([ty]).map(|ty| (ty.bits() * ty.lane_count()).div_ceil(256)).max()
    }

    fn has_masked(&self, _: MaskedOp, _: Type, _: u32) -> bool {
        true
    }

    fn vector_function(&self, _: &str, _: Lanes) -> Option<String> {
        None
    }
}
