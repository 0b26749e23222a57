//! Safe handles to the host's IR, and a builder for it.
//!
//! A handle comes from the module that a pass is running on, and is used only on that thread, during that run, and not
//! after what it stands for is erased. That is the one promise behind the `unsafe` constructors. A method checks that
//! a handle is of the kind that it needs, and panics otherwise.
//!
//! `inkwell` does the work where it can. Its own values and types cannot stand for tokens, labels or metadata, which
//! ordinary IR has, so the handles here are untyped until a method needs a kind. It also reads opcodes as a Rust
//! enumeration, which LLVM 23 has outgrown: only ask it about instructions that are known to be loads, stores or phis.

mod attributes;
mod builder;
mod function;
mod module;
pub mod release;
mod text;
mod types;
mod value;

pub use attributes::Attributes;
pub use builder::{BINARY_OPS, Builder, CAST_OPS, PREDICATES};
pub use function::{Call, Function, Prototype};
pub use module::Module;
pub use text::Text;
pub use types::Type;
pub use value::{Access, Phi, Value};

pub type Block = inkwell::basic_block::BasicBlock<'static>;
pub type Location = inkwell::debug_info::DILocation<'static>;

pub fn present<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}

/// A new block just before `next`.
pub fn block_before(next: Block, name: &str) -> Block {
    next.get_context().prepend_basic_block(next, name)
}

pub fn instructions(block: Block) -> impl Iterator<Item = Value> {
    block.get_instructions().map(Value::of)
}

pub fn terminator(block: Block) -> Value {
    Value::of(block.get_last_instruction().expect("the block is finished"))
}

/// One for each edge, those from unreachable blocks included.
pub fn predecessors(block: Block) -> Vec<Block> {
    // SAFETY: a block is a value.
    let users = unsafe { Value::new(llvm_sys::core::LLVMBasicBlockAsValue(block.as_mut_ptr())) }.users();
    users.filter(|user| user.as_instruction().is_some()).map(Value::block).collect()
}

unsafe extern "C" {
    /// Makes the phis of `block` take from `new` what they took from `old`.
    #[link_name = "lathe_replace_predecessor"]
    pub safe fn replace_predecessor(block: Block, old: Block, new: Block);
}
