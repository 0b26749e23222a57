//! A picture of one function that holds no LLVM pointer.
//!
//! The same types describe the host's function, which is read-only, and the *fragments* of new code
//! that passes make with a [`Builder`] and hand to `llvm::emit`.

mod builder;
mod dominators;
pub mod fold;
mod function;
mod int;
mod intrinsic;
mod loops;
mod op;
mod print;
mod types;

pub use builder::{Builder, Emit};
pub use dominators::Dominators;
pub use function::{Attributes, Block, Function, Inst, Layout, LoopHints, Value};
pub use int::Int;
pub use intrinsic::{Intrinsic, MaskedOp};
pub use loops::{Loop, Loops};
pub use op::{
    BinOp, Callee, CastOp, Effects, Flags, FloatPred, IntPred, MAX_SCRATCH_BYTES, MAX_SLOT_BYTES, Marker, Op, Sign,
};
pub use types::{FloatKind, Lanes, Scalar, Type};
