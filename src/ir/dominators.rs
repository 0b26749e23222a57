//! Block order and the dominator tree.

use super::{Block, Function};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

pub struct Dominators {
    order: Vec<Block>,
    nodes: SecondaryMap<Block, Node>,
}

#[derive(Clone, Default)]
struct Node {
    /// The place in reverse post-order.
    rank: u32,
    parent: Option<Block>,
    /// The subtree's places in a pre-order of the dominator tree are `first..first + size`.
    first: u32,
    size: u32,
}

impl Dominators {
    pub fn new(function: &Function) -> Self {
        let mut tree = Self { order: reverse_post_order(function), nodes: SecondaryMap::new() };
        for (rank, &block) in (0..).zip(&tree.order) {
            tree.nodes[block].rank = rank;
        }
        while tree.refine_parents(function) {}
        tree.number_subtrees();
        tree
    }

    /// The reachable blocks in reverse post-order.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The block's place in `order`.
    pub fn rank(&self, block: Block) -> u32 {
        self.nodes[block].rank
    }

    /// The immediate dominator; `None` for the entry.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// Whether every path to `b` passes `a`. A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.nodes[b].first.wrapping_sub(self.nodes[a].first) < self.nodes[a].size
    }

    /// One round of Cooper, Harvey and Kennedy's iteration. Returns whether anything changed.
    fn refine_parents(&mut self, function: &Function) -> bool {
        let mut changed = false;
        for index in 1..self.order.len() {
            let block = self.order[index];
            let seen = |&pred: &Block| pred == function.entry() || self.parent(pred).is_some();
            // Latest first, so that many predecessors along one chain walk it once in all.
            let mut preds: SmallVec<[_; 4]> = function[block].preds.iter().copied().filter(seen).collect();
            preds.sort_by_key(|&pred| std::cmp::Reverse(self.rank(pred)));
            let parent = preds.into_iter().reduce(|a, b| self.common_ancestor(a, b));
            changed |= std::mem::replace(&mut self.nodes[block].parent, parent) != parent;
        }
        changed
    }

    fn common_ancestor(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.parent(*later).expect("only the entry has no dominator");
        }
        a
    }

    fn number_subtrees(&mut self) {
        for &block in self.order.iter().rev() {
            self.nodes[block].size += 1;
            if let Some(parent) = self.nodes[block].parent {
                self.nodes[parent].size += self.nodes[block].size;
            }
        }
        let mut taken = SecondaryMap::<Block, u32>::new();
        for &block in &self.order {
            if let Some(parent) = self.nodes[block].parent {
                self.nodes[block].first = self.nodes[parent].first + 1 + taken[parent];
                taken[parent] += self.nodes[block].size;
            }
        }
    }
}

fn reverse_post_order(function: &Function) -> Vec<Block> {
    let mut seen = SecondaryMap::<Block, bool>::new();
    let mut order = Vec::new();
    let mut stack = vec![(function.entry(), function[function.entry()].succs.iter().rev())];
    seen[function.entry()] = true;
    while let Some((block, succs)) = stack.last_mut() {
        if let Some(&next) = succs.find(|&&succ| !seen[succ]) {
            seen[next] = true;
            stack.push((next, function[next].succs.iter().rev()));
        } else {
            order.push(*block);
            stack.pop();
        }
    }
    order.reverse();
    order
}
