//! Natural loops and how they nest.

use super::{Block, Dominators, Function, Value};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use std::ops::Index;

/// Inner loops are numbered before the loops around them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    /// The only block that enters the loop, if it does nothing else.
    pub preheader: Option<Block>,
    /// The only block with a back edge, if there is just one.
    pub latch: Option<Block>,
    pub parent: Option<Loop>,
    pub children: Vec<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// In reverse post-order, those of inner loops included. They may form irreducible cycles.
    pub blocks: Vec<Block>,
}

pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
    /// A loop's descendants and itself are numbered `first..first + size` in pre-order.
    spans: SecondaryMap<Loop, (u32, u32)>,
}

impl Loops {
    pub fn new(function: &Function, dominators: &Dominators) -> Self {
        let mut forest = Self { loops: PrimaryMap::new(), innermost: SecondaryMap::new(), spans: SecondaryMap::new() };
        for &header in dominators.order().iter().rev() {
            let preds = function[header].preds.iter().copied();
            let is_latch = |&pred: &Block| dominators.dominates(header, pred);
            if !function[header].preds.iter().any(is_latch) {
                continue;
            }
            let (latches, entries): (Vec<_>, Vec<_>) = preds.partition(is_latch);
            let only = |blocks: &[Block]| (blocks.len() == 1).then(|| blocks[0]);
            let found = forest.loops.push(LoopData {
                header,
                preheader: only(&entries).filter(|&entry| function[function.terminator(entry)].op == super::Op::Jump),
                latch: only(&latches),
                parent: None,
                children: Vec::new(),
                depth: 1,
                blocks: Vec::new(),
            });
            forest.claim_body(function, found, latches);
        }
        forest.number();
        for &block in dominators.order() {
            let mut around = forest.innermost[block];
            while let Some(current) = around {
                forest.loops[current].blocks.push(block);
                around = forest.loops[current].parent;
            }
        }
        forest
    }

    /// Inner loops first; reversed, outer loops first and in the order of the code.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// Whether `inner` is `outer` or nested in it.
    pub fn encloses(&self, outer: Loop, inner: Loop) -> bool {
        self.spans[inner].0.wrapping_sub(self.spans[outer].0) < self.spans[outer].1
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        self.innermost[block].is_some_and(|inner| self.encloses(outer, inner))
    }

    /// Whether `value` is computed inside the loop.
    pub fn defines(&self, function: &Function, outer: Loop, value: Value) -> bool {
        function[value].block.is_some_and(|block| self.contains(outer, block))
    }

    /// The edges that leave the loop, in the order of their blocks.
    pub fn exits(&self, function: &Function, outer: Loop) -> impl Iterator<Item = (Block, Block)> {
        let edges = |&from: &Block| function[from].succs.iter().map(move |&to| (from, to));
        self[outer].blocks.iter().flat_map(edges).filter(move |&(_, to)| !self.contains(outer, to))
    }

    /// Walks back from the latches to the header, adopting the loops met on the way.
    fn claim_body(&mut self, function: &Function, found: Loop, mut work: Vec<Block>) {
        self.innermost[self.loops[found].header] = Some(found);
        while let Some(block) = work.pop() {
            let Some(mut inner) = self.innermost[block] else {
                self.innermost[block] = Some(found);
                work.extend(&function[block].preds);
                continue;
            };
            while let Some(parent) = self[inner].parent {
                inner = parent;
            }
            if inner != found {
                self.loops[inner].parent = Some(found);
                self.loops[found].children.push(inner);
                work.extend(&function[self[inner].header].preds);
            }
        }
        self.loops[found].children.sort_by(|a, b| b.cmp(a));
    }

    fn number(&mut self) {
        for current in self.iter() {
            let below: u32 = self[current].children.iter().map(|&child| self.spans[child].1).sum();
            self.spans[current].1 = below + 1;
        }
        let mut next_root = 0;
        for current in self.iter().rev() {
            match self[current].parent {
                Some(parent) => self.loops[current].depth = self[parent].depth + 1,
                None => {
                    self.spans[current].0 = next_root;
                    next_root += self.spans[current].1;
                }
            }
            let mut next = self.spans[current].0 + 1;
            for &child in &self.loops[current].children {
                self.spans[child].0 = next;
                next += self.spans[child].1;
            }
        }
    }
}

impl Index<Loop> for Loops {
    type Output = LoopData;
    fn index(&self, found: Loop) -> &LoopData {
        &self.loops[found]
    }
}
