//! What an instruction does.

use super::{Block, Int, Intrinsic, MaskedOp, Type, Value};
use smallvec::SmallVec;
use std::rc::Rc;
use strum::{Display, IntoStaticStr};

/// The most that new code may add to a frame, and take from the stack while a loop runs.
pub const MAX_SLOT_BYTES: u64 = 256;
pub const MAX_SCRATCH_BYTES: u64 = 32 << 10;

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(test, derive(strum::EnumString))]
#[strum(serialize_all = "lowercase")]
pub enum Sign {
    Unsigned,
    Signed,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(strum::EnumString))]
#[strum(serialize_all = "lowercase")]
pub enum BinOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
}

impl BinOp {
    pub fn is_commutative(self) -> bool {
        use BinOp::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul)
    }

    /// The signedness of an integer division or remainder.
    pub fn division(self) -> Option<Sign> {
        match self {
            Self::UDiv | Self::URem => Some(Sign::Unsigned),
            Self::SDiv | Self::SRem => Some(Sign::Signed),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(strum::EnumString))]
#[strum(serialize_all = "lowercase")]
pub enum CastOp {
    Trunc,
    ZExt,
    SExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    FpTrunc,
    FpExt,
    PtrToInt,
    IntToPtr,
    Bitcast,
}

impl CastOp {
    pub fn extend(sign: Sign) -> Self {
        match sign {
            Sign::Unsigned => Self::ZExt,
            Sign::Signed => Self::SExt,
        }
    }

    /// The signedness of an integer extension.
    pub fn extension(self) -> Option<Sign> {
        match self {
            Self::ZExt => Some(Sign::Unsigned),
            Self::SExt => Some(Sign::Signed),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(test, derive(strum::EnumString))]
#[strum(serialize_all = "lowercase")]
pub enum IntPred {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

impl IntPred {
    pub fn less(sign: Sign) -> Self {
        match sign {
            Sign::Unsigned => Self::Ult,
            Sign::Signed => Self::Slt,
        }
    }

    /// The predicate that holds exactly when this one does not.
    pub fn inverse(self) -> Self {
        use IntPred::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Ult => Uge,
            Ule => Ugt,
            Ugt => Ule,
            Uge => Ult,
            Slt => Sge,
            Sle => Sgt,
            Sgt => Sle,
            Sge => Slt,
        }
    }

    /// The predicate that gives the same answer with the operands exchanged.
    pub fn swapped(self) -> Self {
        use IntPred::*;
        match self {
            Eq | Ne => self,
            Ult => Ugt,
            Ule => Uge,
            Ugt => Ult,
            Uge => Ule,
            Slt => Sgt,
            Sle => Sge,
            Sgt => Slt,
            Sge => Sle,
        }
    }

    /// `None` for equality and inequality.
    pub fn sign(self) -> Option<Sign> {
        use IntPred::*;
        match self {
            Eq | Ne => None,
            Ult | Ule | Ugt | Uge => Some(Sign::Unsigned),
            Slt | Sle | Sgt | Sge => Some(Sign::Signed),
        }
    }
}

bitflags::bitflags! {
    /// The outcomes for which a float comparison is true, numbered as LLVM's predicates are.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FloatPred: u8 {
        const EQUAL = 1;
        const GREATER = 2;
        const LESS = 4;
        const UNORDERED = 8;
    }

    /// Promises whose breach makes the result poison, and fast-math permissions.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        // The fast-math flags are numbered as in LLVM's C API.
        const REASSOC = 1;
        const NNAN = 1 << 1;
        const NINF = 1 << 2;
        const NSZ = 1 << 3;
        const ARCP = 1 << 4;
        const CONTRACT = 1 << 5;
        const AFN = 1 << 6;
        const NUW = 1 << 7;
        /// On an `Index`: `nusw`.
        const NSW = 1 << 8;
        const EXACT = 1 << 9;
        const DISJOINT = 1 << 10;
        const NNEG = 1 << 11;
        const SAMESIGN = 1 << 12;
        const INBOUNDS = 1 << 13;
    }

    /// What executing an instruction may do besides giving its result.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Effects: u8 {
        const READS = 1;
        const WRITES = 1 << 1;
        /// May unwind or never return.
        const LEAVES = 1 << 2;
        /// Undefined for some operands, so it cannot be run ahead of its conditions.
        const TRAPS = 1 << 3;
        /// Convergent, `noduplicate` or a token: must not be copied or given new conditions.
        const PINNED = 1 << 4;
        /// Changes no value, but later code relies on its having run.
        const MARKS = 1 << 5;
    }
}

impl FloatPred {
    pub fn swapped(self) -> Self {
        let order = Self::LESS | Self::GREATER;
        if (self & order).bits().count_ones() == 1 { self ^ order } else { self }
    }
}

impl Flags {
    pub const FAST_MATH: Self = Self::from_bits_truncate(0x7f);
    /// The fast-math flags that never make poison.
    pub const PERMISSIONS: Self = Self::FAST_MATH.difference(Self::NNAN.union(Self::NINF));
}

/// Calls that tell the optimizer something and compute nothing.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum Marker {
    /// `llvm.assume`: the argument is true.
    Assume,
    Lifetime,
    ScopeDecl,
    /// A profiler's probe, which may be left out.
    Hint,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    /// Empty for an indirect call or inline assembly.
    pub name: String,
    /// If the C library has a function of this name, this is it, and not a namesake.
    pub is_library: bool,
    pub effects: Effects,
}

/// Operations, with their arguments in the comments where those differ from LLVM's.
#[derive(Clone, Debug, IntoStaticStr, PartialEq, Eq, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum Op {
    /// An integer, the bits of a float, or the null pointer; in every lane of a vector.
    Const(Int),
    ConstVector(Rc<[Int]>),
    Poison,
    /// An argument, a global, `undef` or any other constant.
    Input,
    /// In a fragment: a value of the host function.
    Host(Value),
    /// In a fragment: the address of these constant bytes.
    Data(Rc<[u8]>),

    Binary(BinOp),
    FNeg,
    ICmp(IntPred),
    FCmp(FloatPred),
    Cast(CastOp),
    Select,
    Freeze,
    /// `[base, index]`: `base + index * scale` bytes, with the index sign-extended or truncated to
    /// the pointer's width. A `getelementptr` is imported as a chain of these.
    Index(i64),
    /// Whether the `Add`, `Sub` or `Mul` of the arguments overflows. The other half of a
    /// `with.overflow` intrinsic is imported as a plain `Binary`.
    Overflow(BinOp, Sign),
    Intrinsic(Intrinsic),
    /// The predecessors that the arguments come from, each named once.
    Phi(SmallVec<[Block; 2]>),

    /// `[vector, lane]`
    ExtractLane,
    /// `[vector, value, lane]`
    InsertLane,
    /// `[first, second]`
    Shuffle(Rc<[u32]>),
    Splat,
    /// `[records]`: the first field of records with this many. The others are its siblings.
    Deinterleave(u32),
    /// `[first]`: the result with this index of the instruction whose first result that is.
    Sibling(u32),
    /// A target's intrinsic that uses memory or a status register, by its name.
    Stateful(&'static str),

    /// A stack slot of constant size, in the entry block.
    Alloca {
        bytes: u64,
        align: u32,
    },
    /// In a fragment: stack memory that lasts until the stack pointer is restored; see `Builder::save_stack`.
    Scratch {
        bytes: u64,
        align: u32,
    },
    /// `[value]`: an integer of a register's width, with its origin hidden from LLVM's analyses.
    Hide,
    /// `[address]`; neither volatile nor atomic.
    Load {
        align: u32,
    },
    /// `[address, value]`; neither volatile nor atomic.
    Store {
        align: u32,
    },
    /// `[address]`: a load that may reach past its object; see `Fence`.
    SpeculativeLoad {
        align: u32,
    },
    /// `[address]`: hides from LLVM what a `SpeculativeLoad` between two fences can reach.
    Fence,
    Masked {
        operation: MaskedOp,
        align: u32,
    },
    /// `[to, from, bytes]`: a `memcpy` that is not volatile.
    Copy,
    /// In a fragment: a copy of the call that is the instruction's origin, with new arguments.
    Call(Rc<Callee>),
    /// A call of the vector library's function of this name.
    VectorCall(Rc<str>),
    Marker(Marker),
    /// In a fast path, `[iterations, carried values..]`: runs a copy of the scalar loop, exits and
    /// all, for that many iterations; at least one.
    ScalarRun,
    /// The same, where the loop's counted exit is known not to be taken.
    ScalarStart,
    /// `[scalar run]`: its carried value of this index.
    Result(u32),
    /// In front of a loop that has versions: the processor's level, or 0 until `DetectCpu` has run.
    CpuLevel,
    DetectCpu,
    /// `[carried values..]`: runs the loop's version for this level, and leaves by the exit that it takes.
    Version(u8),
    /// Anything else, terminators included.
    Opaque(Effects),

    Jump,
    /// `[condition]`; the successors are the true and the false target.
    Branch,
    /// `[value, case constants..]`; the successors are the default and then one per case.
    Switch,
    /// In a fragment the arguments are its results.
    Return,
    /// In a fast path: leaves as the scalar loop's latch does, with these values for the exit's phis.
    Finish,
    /// In a fast path, `[carried values..]`: leaves by running a copy of the scalar loop to its end.
    ScalarRest,
    Unreachable,
}

impl Op {
    /// The effects for any arguments; a division by a safe constant still counts as trapping.
    pub fn effects(&self) -> Effects {
        let (reads, writes) = (Effects::READS | Effects::TRAPS, Effects::WRITES | Effects::TRAPS);
        match self {
            Self::Binary(op) if op.division().is_some() => Effects::TRAPS,
            Self::Load { .. } => reads,
            Self::Store { .. } => writes,
            Self::SpeculativeLoad { .. } => reads,
            Self::Masked { operation, .. } => {
                if operation.writes() {
                    writes
                } else {
                    reads
                }
            }
            Self::Fence | Self::Copy | Self::Stateful(_) => reads | writes,
            Self::Marker(Marker::Lifetime) | Self::Scratch { .. } => Effects::MARKS,
            Self::ScalarRun | Self::ScalarStart | Self::CpuLevel | Self::DetectCpu | Self::Version(_) => Effects::all(),
            Self::Intrinsic(intrinsic) => intrinsic.effects(),
            Self::Call(callee) => callee.effects,
            Self::Opaque(effects) => *effects,
            _ => Effects::empty(),
        }
    }

    /// The neutral element, if the operation is associative and commutative or, on floats, may be allowed to be.
    ///
    /// It is never NaN, which a function may have declared absent. So for the extremes that skip NaN it is neutral
    /// only for a number.
    pub fn neutral(&self, ty: Type) -> Option<Int> {
        use {BinOp::*, Intrinsic::*};
        match self {
            Self::Binary(Add | Or | Xor) | Self::Intrinsic(UMax | UAddSat) => Some(Int::new(ty.bits(), 0)),
            Self::Binary(Mul) => Some(Int::new(ty.bits(), 1)),
            Self::Binary(And) | Self::Intrinsic(UMin) => Some(Int::new(ty.bits(), -1)),
            Self::Intrinsic(SMin) => Some(Int::max_value(ty.bits(), Sign::Signed)),
            Self::Intrinsic(SMax) => Some(Int::min_value(ty.bits(), Sign::Signed)),
            Self::Binary(FAdd) => Int::from_float(ty, -0.0),
            Self::Binary(FMul) => Int::from_float(ty, 1.0),
            Self::Intrinsic(Minimum | MinNum | MinimumNum) => Int::from_float(ty, f64::INFINITY),
            Self::Intrinsic(Maximum | MaxNum | MaximumNum) => Int::from_float(ty, f64::NEG_INFINITY),
            _ => None,
        }
    }

    /// Whether this is a value that lives in no block.
    pub fn is_leaf(&self) -> bool {
        use Op::*;
        matches!(self, Const(_) | ConstVector(_) | Poison | Input | Host(_) | Data(_))
    }
}
