//! The LLVM intrinsics that Lathe understands or emits.

use super::{Effects, Sign};
use strum::{EnumString, IntoStaticStr};

/// Each is spelled as its LLVM name without `llvm.` and without type suffixes.
///
/// `Abs`, `Ctlz` and `Cttz` take one argument here: they are the forms that never make poison.
#[derive(Clone, Copy, Debug, EnumString, IntoStaticStr, PartialEq, Eq, Hash)]
#[strum(serialize_all = "lowercase")]
pub enum Intrinsic {
    SMin,
    SMax,
    UMin,
    UMax,
    Abs,
    Ctlz,
    Cttz,
    Ctpop,
    Bswap,
    BitReverse,
    Fshl,
    Fshr,
    SCmp,
    UCmp,
    #[strum(serialize = "uadd.sat")]
    UAddSat,
    #[strum(serialize = "usub.sat")]
    USubSat,
    #[strum(serialize = "sadd.sat")]
    SAddSat,
    #[strum(serialize = "ssub.sat")]
    SSubSat,
    #[strum(serialize = "fptosi.sat")]
    FpToSiSat,
    #[strum(serialize = "fptoui.sat")]
    FpToUiSat,
    Sqrt,
    Fabs,
    CopySign,
    Floor,
    Ceil,
    Trunc,
    Rint,
    NearbyInt,
    Round,
    RoundEven,
    Fma,
    FMulAdd,
    MinNum,
    MaxNum,
    Minimum,
    Maximum,
    MinimumNum,
    MaximumNum,
    VScale,

    /// The high half of a product. Only in plans, since LLVM has no such intrinsic.
    SMulHigh,
    UMulHigh,

    Trap,
    /// A reduction, a target's own intrinsic or another pure one that is only emitted, by its name.
    #[strum(disabled)]
    Vector(&'static str),
}

/// The masked memory intrinsics. Their arguments are LLVM's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MaskedOp {
    Load,
    Store,
    Gather,
    Scatter,
    Expand,
    Compress,
    // These take an explicit length too.
    CountedLoad,
    CountedStore,
    CountedGather,
    CountedScatter,
    StridedLoad,
    StridedStore,
    /// Stops before a lane that cannot be read. Its sibling is the number of lanes that were.
    FirstFault,
}

impl MaskedOp {
    pub fn name(self) -> &'static str {
        match self {
            Self::Load => "masked.load",
            Self::Store => "masked.store",
            Self::Gather => "masked.gather",
            Self::Scatter => "masked.scatter",
            Self::Expand => "masked.expandload",
            Self::Compress => "masked.compressstore",
            Self::CountedLoad => "vp.load",
            Self::CountedStore => "vp.store",
            Self::CountedGather => "vp.gather",
            Self::CountedScatter => "vp.scatter",
            Self::StridedLoad => "experimental.vp.strided.load",
            Self::StridedStore => "experimental.vp.strided.store",
            Self::FirstFault => "vp.load.ff",
        }
    }

    pub fn writes(self) -> bool {
        use MaskedOp::*;
        matches!(self, Store | Scatter | Compress | CountedStore | CountedScatter | StridedStore)
    }
}

impl Intrinsic {
    pub fn min(sign: Sign) -> Self {
        match sign {
            Sign::Unsigned => Self::UMin,
            Sign::Signed => Self::SMin,
        }
    }

    pub fn max(sign: Sign) -> Self {
        match sign {
            Sign::Unsigned => Self::UMax,
            Sign::Signed => Self::SMax,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Vector(name) => name,
            _ => self.into(),
        }
    }

    pub fn effects(self) -> Effects {
        if self == Self::Trap { Effects::LEAVES } else { Effects::empty() }
    }

    /// Whether a target that lacks an instruction for it calls the C library.
    pub fn may_be_call(self) -> bool {
        use Intrinsic::*;
        matches!(self, Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven | Fma)
    }

    /// Whether LLVM's form has a second argument that asks for poison at an edge case.
    pub fn has_poison_argument(self) -> bool {
        matches!(self, Self::Abs | Self::Ctlz | Self::Cttz)
    }
}
