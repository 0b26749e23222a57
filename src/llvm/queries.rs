//! Answers the questions of `host` with LLVM's analyses.

use super::constants::{Context, export_predicate};
use super::ffi::{self, Operation, OperationKind as Kind};
use super::handle::Text;
use super::handle::release::has_intrinsic;
use super::import::ValueMap;
use crate::host::{Aliasing, Family, Features, Footprint, Measure, Operand, Target, VectorUnit};
use crate::ir::{FloatKind, Int, Lanes, MaskedOp, Op, Scalar, Type, Value};
use std::cell::OnceCell;

/// Operating systems that map memory in pages.
const SYSTEMS: [&str; 8] = ["linux", "darwin", "macos", "ios", "windows", "bsd", "solaris", "aix"];

const X86_FEATURES: &[(Features, &str)] = &[
    (Features::SSE2, "+sse2"),
    (Features::SSSE3, "+ssse3"),
    (Features::POPCNT, "+popcnt"),
    (Features::AVX2, "+avx2"),
    (Features::FMA, "+fma"),
    (Features::PCLMUL, "+pclmul"),
    (Features::AVX512BW, "+avx512bw"),
    (Features::VBMI2, "+avx512vbmi2"),
];

pub struct Queries<'a> {
    context: Context,
    map: &'a ValueMap,
    unit: OnceCell<VectorUnit>,
}

impl<'a> Queries<'a> {
    pub fn new(context: Context, map: &'a ValueMap) -> Self {
        Self { context, map, unit: OnceCell::new() }
    }

    /// The registers say what they can, since a function need not name its processor.
    fn features(&self, arch: &str, registers: &ffi::Registers) -> Features {
        let only_if = |condition: bool, features| if condition { features } else { Features::empty() };
        let doubles = Type::scalar(Scalar::Float(FloatKind::Double)).vector(Lanes { min: 2, scalable: true });
        let is_scalable = registers.scalable_bits > 0 && self.has_masked(MaskedOp::Load, doubles, 8);
        match arch {
            _ if registers.fixed_bits < 128 || !self.is_legal(Type::I32, 128) => Features::empty(),
            "x86_64" | "i386" | "i586" | "i686" => {
                let (features, names): (Vec<_>, Vec<_>) = X86_FEATURES.iter().copied().unzip();
                let found = self.named_features(&names);
                (0..).zip(features).map(|(index, feature)| only_if(found >> index & 1 == 1, feature)).collect()
            }
            "aarch64" | "arm64" | "arm64e" => {
                only_if(self.named_features(&["+neon"]) != 0, Features::NEON | Features::FMA)
                    | only_if(self.named_features(&["+dotprod"]) != 0, Features::DOT_PRODUCT)
                    | only_if(is_scalable, Features::SVE)
            }
            "riscv32" | "riscv64" => only_if(is_scalable, Features::RVV),
            "powerpc" | "powerpc64" | "powerpc64le" => Features::ALTIVEC,
            "s390x" => Features::Z_VECTOR,
            "wasm32" | "wasm64" => Features::SIMD128,
            // Of ARM's two units, only NEON has inexact floats.
            _ => only_if(
                (arch.starts_with("armv") || arch.starts_with("thumbv")) && registers.floats_are_unsafe,
                Features::ARMV7_NEON,
            ),
        }
    }

    /// Whether a register holds this many bits of such lanes. Targets report registers that soft floats or a missing
    /// feature put out of use.
    fn is_legal(&self, lane: Type, bits: u32) -> bool {
        let ty = self.context.export_type(lane.vector(Lanes::fixed((bits / lane.bits()).max(1))));
        ffi::lathe_is_legal(self.context.host, ty)
    }

    /// Vector units that flush denormals whatever the scalar unit does, or compute in a format of their own.
    fn has_inexact_floats(&self, arch: &str) -> bool {
        let is_arm32 = arch.starts_with("thumb") || arch.starts_with("arm") && !arch.starts_with("arm64");
        let has_vsx = || self.is_legal(Type::scalar(Scalar::Float(FloatKind::Double)), 128);
        is_arm32 || arch == "hexagon" || arch.starts_with("powerpc") && !has_vsx()
    }

    /// Bit `i` says whether the function may use `names[i]`.
    fn named_features(&self, names: &[&str]) -> u32 {
        let names: Vec<_> = names.iter().map(|name| Text::new(name)).collect();
        // SAFETY: the names outlive the call and are passed with their count.
        unsafe { ffi::lathe_features(self.context.host, names.as_ptr(), names.len()) }
    }
}

/// A GPU runs its threads as lanes already, whatever packed operations it has besides.
fn is_gpu(arch: &str) -> bool {
    ["amdgcn", "amdgpu", "r600", "nvptx", "spir", "dxil"].iter().any(|gpu| arch.starts_with(gpu))
}

/// The smallest span within which a target lets a program read all bytes or none.
fn readable_span(triple: &str) -> Option<u32> {
    const PAGED_MACHINES: [&str; 11] =
        ["x86_64", "i386", "i586", "i686", "arm", "thumb", "riscv", "powerpc", "s390x", "loongarch", "mips"];
    if !SYSTEMS.iter().any(|system| triple.contains(system)) {
        None
    } else if triple.starts_with("aarch64") || triple.starts_with("arm64") {
        // Memory tagging protects 16-byte granules, and leaves no trace in the IR.
        Some(16)
    } else {
        PAGED_MACHINES.iter().any(|machine| triple.starts_with(machine)).then_some(4096)
    }
}

impl Target for Queries<'_> {
    fn unit(&self) -> VectorUnit {
        *self.unit.get_or_init(|| {
            let (registers, triple) = (ffi::lathe_registers(self.context.host), self.context.module.triple());
            let arch = triple.split('-').next().unwrap_or_default();
            let has_registers =
                !is_gpu(arch) && [128, registers.fixed_bits].iter().any(|&bits| self.is_legal(Type::I32, bits));
            let features = self.features(arch, &registers);
            let processor = self.context.attribute("tune-cpu").or_else(|| self.context.attribute("target-cpu"));
            VectorUnit {
                bits: if has_registers { registers.fixed_bits } else { 0 },
                scalable_bits: if features.intersects(Features::SCALABLE) { registers.scalable_bits } else { 0 },
                // The widths that RISC-V reports are those of pairs.
                registers: registers.count >> u32::from(features.contains(Features::RVV)),
                typical_vscale: registers.tuning_vscale,
                floats_are_unsafe: registers.floats_are_unsafe || self.has_inexact_floats(arch),
                has_system: SYSTEMS.iter().chain(&["wasi", "emscripten"]).any(|system| triple.contains(system)),
                masked_loads_read_all: arch == "hexagon",
                lacks_first_fault: features.contains(Features::RVV) && !has_intrinsic(MaskedOp::FirstFault.name()),
                readable_span: readable_span(&triple),
                features,
                family: Family::of(&processor.unwrap_or_default()),
            }
        })
    }

    fn cost(&self, op: &Op, ty: Type, args: &[Operand], measure: Measure) -> Option<u32> {
        let intrinsic = |name: &str| (Kind::Call, format!("llvm.{name}"), 0);
        let (kind, name, predicate) = match op {
            Op::Binary(_) => (Kind::Arithmetic, op.to_string(), 0),
            Op::FNeg => (Kind::Arithmetic, "fneg".into(), 0),
            Op::Cast(_) => (Kind::Cast, op.to_string(), 0),
            Op::ICmp(pred) => (Kind::Compare, "icmp".into(), export_predicate(*pred) as u32),
            Op::FCmp(pred) => (Kind::Compare, "fcmp".into(), pred.bits().into()),
            Op::Select => (Kind::Select, String::new(), 0),
            Op::Load { .. } | Op::SpeculativeLoad { .. } => (Kind::Load, "load".into(), 0),
            Op::Store { .. } => (Kind::Store, "store".into(), 0),
            Op::ExtractLane => (Kind::Extract, "extractelement".into(), 0),
            Op::InsertLane => (Kind::Insert, "insertelement".into(), 0),
            Op::Shuffle(_) => (Kind::Permute, String::new(), 0),
            Op::Intrinsic(which) => intrinsic(which.name()),
            Op::Masked { operation, .. } => intrinsic(operation.name()),
            _ => panic!("the target has no price for `{op}`"),
        };
        let context = self.context;
        let mut operands: Vec<_> = (args.iter())
            .map(|arg| match &arg.constant {
                Some(constant) => context.export_constant(constant, arg.ty),
                None => context.export_type(arg.ty).poison(),
            })
            .collect();
        if matches!(op, Op::Intrinsic(which) if which.has_poison_argument()) {
            operands.push(context.export_constant(&Int::new(1, 0), Type::BOOL));
        }
        let operation = Operation {
            kind,
            name: Text::new(&name),
            predicate,
            result: context.export_type(if matches!(op, Op::Store { .. }) { args[1].ty } else { ty }),
            operands: operands.as_ptr(),
            operand_count: operands.len(),
            second_is_splat: args.get(1).is_some_and(|arg| arg.is_splat),
        };
        // SAFETY: the name and the operands outlive the call.
        let cost = unsafe { ffi::lathe_cost(context.host, &operation, measure == Measure::Latency) };
        (cost >= 0).then(|| cost.min(1 << 20) as u32)
    }

    fn has_masked(&self, operation: MaskedOp, data: Type, align: u32) -> bool {
        let name = format!("llvm.{}", operation.name());
        // SAFETY: `data` is a vector type, and the name outlives the call.
        unsafe { ffi::lathe_has_masked(self.context.host, Text::new(&name), self.context.export_type(data), align) }
    }

    fn vector_function(&self, name: &str, lanes: Lanes) -> Option<String> {
        let mut variant = Text::new("");
        ffi::lathe_vector_function(self.context.host, Text::new(name), lanes.min, &mut variant);
        let variant = variant.read();
        (!lanes.scalable && !variant.is_empty()).then_some(variant)
    }
}

impl Aliasing for Queries<'_> {
    fn may_alias(&self, a: Footprint, b: Footprint, scopes: &[Value]) -> bool {
        let [Some(a), Some(base_a), Some(b), Some(base_b)] =
            [a.access, a.base, b.access, b.base].map(|v| self.map.values[v])
        else {
            return true;
        };
        let scopes: Vec<_> = scopes.iter().filter_map(|&scope| self.map.values[scope]).collect();
        // SAFETY: the accesses are instructions, the bases pointers and the scopes declarations.
        unsafe { ffi::lathe_may_alias(self.context.host, a, base_a, b, base_b, scopes.as_ptr(), scopes.len()) }
    }
}
