//! Finished facts about a function: its control flow here, and the evolution of its integers in `scev`.

pub mod scev;
mod symbol;

pub use symbol::demangle;

use crate::ir::{Block, Dominators, Function, Loop, Loops};
use cranelift_entity::EntityRef;
use std::hash::Hasher;

pub struct Analyses {
    pub function: Function,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Analyses {
    pub fn new(function: Function) -> Self {
        let dominators = Dominators::new(&function);
        let loops = Loops::new(&function, &dominators);
        Self { function, dominators, loops }
    }

    /// The id that reports show and the option `loops` selects: the same from build to build.
    pub fn loop_id(&self, target: Loop) -> u64 {
        // ThinLTO adds a hash of the module to the names of the local functions that it exports.
        let name = self.function.name.split(".llvm.").next().unwrap_or_default();
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(&(target.index() as u64).to_le_bytes());
        hasher.write(name.as_bytes());
        hasher.finish()
    }

    pub fn is_in_funclet(&self, block: Block) -> bool {
        let mut handlers = self.function.blocks.iter().filter(|(_, data)| data.starts_funclet);
        handlers.any(|(handler, _)| self.dominators.dominates(handler, block))
    }

    pub fn demangled_name(&self) -> String {
        demangle(&self.function.name)
    }
}
