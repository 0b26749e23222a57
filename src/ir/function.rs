//! Values, blocks and the function that owns them.

use super::{Flags, Int, Op, Type};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

/// An instruction, argument or constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "bb");

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: SmallVec<[Value; 3]>,
    pub flags: Flags,
    /// `None` for leaves.
    pub block: Option<Block>,
    /// In a fragment: the host instruction whose debug location this one takes.
    pub origin: Option<Value>,
}

/// What attributes and metadata say about a value.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The value is poison or in this half-open range, which may wrap.
    pub range: Option<(Int, Int)>,
    /// The pointer is poison or has this many low bits clear.
    pub trailing_zeros: u8,
    /// This many bytes can be read through the pointer anywhere in the function.
    pub dereferenceable: u64,
    /// The pointer is a global or a stack slot, and `dereferenceable` is its whole size.
    pub is_object: bool,
    /// The bytes of a small constant table that the pointer is the start of; on little-endian targets only.
    pub contents: Option<std::rc::Rc<[u8]>>,
}

/// A loop's `llvm.loop` metadata, kept with its latch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoopHints {
    pub must_progress: bool,
    /// Already vectorized, or the remainder of a loop that is.
    pub is_vectorized: bool,
    /// Its first iterations have run elsewhere, so a search has lasted for a while.
    pub is_started: bool,
    /// To be unrolled this many times. Only written, never imported.
    pub unroll: Option<u32>,
    /// Too short for run-time unrolling to pay. Only written, never imported.
    pub keep_rolled: bool,
    /// Not to be unrolled even if its count is a small constant.
    pub keep_small: bool,
    /// It runs only where the tests before a restructured nest fail.
    pub is_restructured: bool,
    /// Lathe has put faster code in front of it.
    pub is_fallback: bool,
    /// Its code has an alignment already.
    pub is_aligned: bool,
    /// It has a property that Lathe does not read.
    pub has_others: bool,
    pub vectorize: Option<bool>,
    pub width: Option<u32>,
    pub interleave: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// Phis first, the terminator last.
    pub insts: Vec<Value>,
    /// One per edge, in the terminator's order.
    pub succs: SmallVec<[Block; 2]>,
    /// Each predecessor once.
    pub preds: SmallVec<[Block; 2]>,
    /// Branch weights, one per successor, or none.
    pub weights: SmallVec<[u32; 2]>,
    pub hints: LoopHints,
    /// From a profile: 1 for a block that is hot, falling to 0 for one that is cold.
    pub heat: Option<f32>,
    /// A handler of Windows or WebAssembly exceptions starts here. Calls in it must name it, and its stack is fixed.
    pub starts_funclet: bool,
    /// In a version of a loop: it returns to a caller that then panics.
    pub returns_to_panic: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub big_endian: bool,
    /// The type of pointers in address space 0.
    pub pointer: Type,
}

impl Default for Layout {
    fn default() -> Self {
        let pointer = Type::scalar(super::Scalar::Ptr { space: 0, bits: 64 });
        Self { big_endian: false, pointer }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Attributes: u8 {
        const MUST_PROGRESS = 1;
        const OPTIMIZE_SIZE = 1 << 1;
        const COLD = 1 << 2;
        const STRICT_FP = 1 << 3;
        const NO_IMPLICIT_FLOAT = 1 << 4;
        /// A sanitizer or memory tagging will check the accesses.
        const SANITIZED = 1 << 5;
        const HOT = 1 << 6;
    }
}

/// The first block is the entry. An imported function holds its reachable blocks only.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub layout: Layout,
    pub attributes: Attributes,
    /// In a version of a loop for another processor: the heat that the loop had where it was written.
    pub heat: Option<f32>,
    pub values: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub facts: SecondaryMap<Value, Facts>,
}

impl Function {
    pub fn entry(&self) -> Block {
        Block(0)
    }

    pub fn constant(&self, value: Value) -> Option<&Int> {
        match &self[value].op {
            Op::Const(int) => Some(int),
            _ => None,
        }
    }

    /// Whether a few jumps or calls lead from the block to a panic, or to anything else that does not return.
    pub fn leads_to_panic(&self, block: Block) -> bool {
        // The first successor of an `invoke` is its normal one.
        let next = |&block: &Block| {
            matches!(self[self.terminator(block)].op, Op::Jump | Op::Opaque(_))
                .then(|| self[block].succs.first())?
                .copied()
        };
        let ends = |block: Block| self[block].returns_to_panic || self[self.terminator(block)].op == Op::Unreachable;
        std::iter::successors(Some(block), next).take(4).any(ends)
    }

    pub fn size(&self, blocks: &[Block]) -> usize {
        blocks.iter().map(|&block| self[block].insts.len()).sum()
    }

    pub fn terminator(&self, block: Block) -> Value {
        *self[block].insts.last().expect("every block ends in a terminator")
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        let insts = self[block].insts.iter().copied();
        insts.take_while(|&inst| matches!(self[inst].op, Op::Phi(_)))
    }

    /// The predecessors and values of a phi; nothing for another value.
    pub fn incoming(&self, phi: Value) -> impl Iterator<Item = (Block, Value)> {
        let blocks = match &self[phi].op {
            Op::Phi(blocks) => &blocks[..],
            _ => &[],
        };
        blocks.iter().copied().zip(self[phi].args.iter().copied())
    }

    pub fn incoming_from(&self, phi: Value, pred: Block) -> Option<Value> {
        self.incoming(phi).find(|&(block, _)| block == pred).map(|(_, value)| value)
    }

    /// The instructions that use each value, once per use.
    pub fn users(&self) -> SecondaryMap<Value, Vec<Value>> {
        let mut users = SecondaryMap::<Value, Vec<Value>>::new();
        for &user in self.blocks.values().flat_map(|block| &block.insts) {
            self[user].args.iter().for_each(|&arg| users[arg].push(user));
        }
        users
    }

    /// Adds a value, at the end of its block if it has one.
    pub fn push(&mut self, inst: Inst) -> Value {
        let block = inst.block;
        let value = self.values.push(inst);
        if let Some(block) = block {
            self[block].insts.push(value);
        }
        value
    }

    /// Adds an edge. All edges that leave one block must be added together.
    pub fn connect(&mut self, from: Block, to: Block) {
        self[from].succs.push(to);
        if self[to].preds.last() != Some(&from) {
            self[to].preds.push(from);
        }
    }

    /// Drops the instructions that no effect and no terminator depends on.
    pub fn remove_dead_code(&mut self) {
        let kept = super::Effects::WRITES | super::Effects::LEAVES;
        let mut live = SecondaryMap::<Value, bool>::new();
        let mut work = Vec::new();
        for block in self.blocks.values() {
            work.extend(block.insts.iter().filter(|&&inst| self[inst].op.effects().intersects(kept)));
            work.extend(block.insts.last());
        }
        while let Some(value) = work.pop() {
            if !std::mem::replace(&mut live[value], true) {
                work.extend(self[value].args.iter().copied());
            }
        }
        self.blocks.values_mut().for_each(|block| block.insts.retain(|&inst| live[inst]));
    }
}

impl Index<Value> for Function {
    type Output = Inst;
    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
