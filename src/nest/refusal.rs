//! Why a nest stays as it is.

use crate::ir::Value;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Reason {
    #[error("the target has no suitable vector unit")]
    NoVectors,
    #[error("it is cold, or optimized for size")]
    Cold,
    #[error("a sanitizer or strict floating point observes the order of its operations")]
    Observed,
    #[error("a pragma or a flag says how a loop in it is to run")]
    Pragma,
    #[error("it is too large")]
    TooLarge,
    #[error("its control flow is not that of counted loops")]
    Control,
    #[error("the number of iterations is not affine in the counters")]
    Count,
    #[error("an exit cannot be ruled out before the nest")]
    Exit,
    #[error("an address is not a subscript of an array or of a row")]
    Address,
    #[error("an instruction cannot be moved")]
    Instruction,
    #[error("a dependence forbids every better order")]
    Dependence,
    #[error("no inner loop can run for several iterations of an outer one at once")]
    NoKernel,
    #[error("the estimated speed-up is only {0:.1}")]
    Unprofitable(f32),
    #[error("the gain is not worth the code")]
    TooMuchCode,
    #[error("restructuring the nests inside it gains as much")]
    InnerIsBetter,
}

#[derive(Clone, Copy, Debug)]
pub struct Refusal {
    pub reason: Reason,
    pub place: Option<Value>,
}

impl Reason {
    /// Most outer loops are no nests over arrays at all, which is not worth a remark.
    pub fn is_commonplace(self) -> bool {
        use Reason::*;
        matches!(
            self,
            NoVectors | Cold | Observed | TooLarge | Control | Count | Exit | Instruction | NoKernel | InnerIsBetter
        )
    }

    pub fn at(self, place: Value) -> Refusal {
        Refusal { reason: self, place: Some(place) }
    }
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        Self { reason, place: None }
    }
}
