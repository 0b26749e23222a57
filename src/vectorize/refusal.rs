//! Why a loop is left alone, in the user's terms.

use crate::ir::Value;

#[derive(Clone, Debug)]
pub struct Refusal {
    pub reason: Reason,
    /// The instruction at fault.
    pub place: Option<Value>,
}

#[derive(Clone, Debug, thiserror::Error, PartialEq)]
pub enum Reason {
    #[error("left to LLVM, whose vectorizer handles this kind of loop")]
    Ordinary,
    #[error("a pragma turns vectorization off")]
    Pragma,
    #[error("the target has no vector registers that this function may use")]
    NoVectors,
    #[error("it is cold, or its function is optimized for size")]
    Cold,
    #[error("the target's float vectors are inexact, or the floating-point environment is in use")]
    InexactFloats,
    #[error("it has more than {0} instructions, or too many branches")]
    TooLarge(usize),
    #[error("it has more than {0} levels of loops")]
    TooDeep(u32),
    #[error("it has several entries or back edges, or jumps into or out of several loops at once")]
    Irregular,
    #[error("it calls {0}, which may have side effects")]
    Call(String),
    #[error(
        "it has a volatile, atomic or non-temporal access, an indirect call or another operation that has no vector form"
    )]
    Opaque,
    #[error("it computes with vectors, aggregates or extended floats")]
    Type,
    #[error("it accesses memory in another address space")]
    AddressSpace,
    #[error("it runs too few iterations")]
    TooShort,
    #[error("it probably runs only about {0:.0} iterations at a time")]
    ShortRuns(f32),
    #[error("vectors would add about {0} instructions, which is too many for how hot it seems")]
    Bulky(usize),
    #[error("vectors would run it at about {0:.1} times the speed, but its data probably ends their run early")]
    LongShot(f32),
    #[error("vectors would do all of its conditional work, and be slower where little of that is needed")]
    Risky,
    #[error("one iteration may use memory that an earlier one wrote")]
    Dependence,
    #[error("each iteration needs a value from the one before")]
    Recurrence,
    #[error("the order of a floating-point sum or product has to be kept")]
    FloatOrder,
    #[error("whether it goes on depends on memory that it has just written")]
    ExitAfterStore,
    #[error("finding the exit would read memory that the loop itself might not read")]
    Speculation,
    #[error("an inner loop can leave it or might never end")]
    InnerExit,
    #[error("it contains a loop that is better vectorized alone")]
    InnerIsBetter,
    #[error("a loop around it is vectorized instead")]
    OuterIsBetter,
    #[error("it computes nothing that vectors would speed up")]
    Empty,
    #[error("vectors would run it at about {0:.1} times the speed, which is not worth it")]
    Unprofitable(f32),
}

impl Reason {
    pub fn at(self, place: Option<Value>) -> Refusal {
        Refusal { reason: self, place }
    }
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        reason.at(None)
    }
}
