//! Finished facts about a function: its control flow here, and the evolution of its integers in `scev`.

pub mod affine;
pub mod profile;
pub mod scev;
mod slots;
mod symbol;

pub use slots::Slots;
pub use symbol::demangle;

use crate::ir::{Block, Dominators, Function, Loop, Loops, Value};
use cranelift_entity::EntityRef;
use std::hash::Hasher;

const VERSION: &str = ".lathe.";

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
        let (name, index) = (symbol::original(&self.function.name), versioned_loop(&self.function.name));
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(&(index.unwrap_or(target.index()) as u64).to_le_bytes());
        hasher.write(name.as_bytes());
        hasher.finish()
    }

    /// The name of a function that holds a copy of the loop. Its loops have that loop's id.
    pub fn version_name(&self, target: Loop, level: &str) -> String {
        format!("{}{VERSION}{}.{level}", self.function.name, target.index())
    }

    /// Those of inner loops too.
    pub fn instructions(&self, id: Loop) -> impl Iterator<Item = Value> + Clone {
        self.loops[id].blocks.iter().flat_map(|&block| &self.function[block].insts).copied()
    }

    /// Orders the instructions as the code does.
    pub fn place(&self, inst: Value) -> Option<(u32, usize)> {
        let block = self.function[inst].block?;
        Some((self.dominators.rank(block), self.function[block].insts.iter().position(|&other| other == inst)?))
    }

    pub fn is_in_funclet(&self, block: Block) -> bool {
        let mut handlers = self.function.blocks.iter().filter(|(_, data)| data.starts_funclet);
        handlers.any(|(handler, _)| self.dominators.dominates(handler, block))
    }

    pub fn demangled_name(&self) -> String {
        demangle(&self.function.name)
    }
}

/// The loop that a function is a version of.
fn versioned_loop(symbol: &str) -> Option<usize> {
    symbol.rsplit_once(VERSION)?.1.split_once('.')?.0.parse().ok()
}
