//! Recovers the subscripts of a multi-dimensional access from its flat offset.

use super::{Expr, Node, Scev};
use crate::ir::{Block, IntPred};
use itertools::Itertools;

/// `offset = ((subscripts[0] * sizes[0] + subscripts[1]) * sizes[1] + ..) * element size`.
#[derive(Debug, PartialEq, Eq)]
pub struct Subscripts {
    pub subscripts: Vec<Expr>,
    /// Of all dimensions but the first.
    pub sizes: Vec<Expr>,
}

impl Scev<'_> {
    /// Reads the sizes off the strides of the loops. Every subscript but the first is proved to be
    /// below its size at `at`, so equal offsets that do not wrap have equal subscripts.
    pub fn delinearize(&mut self, offset: Expr, element_bytes: u64, at: Block) -> Option<Subscripts> {
        let unit = self.int_like(offset, element_bytes);
        let (mut rest, misaligned) = self.divide(offset, unit);
        self.is_zero(misaligned).then_some(())?;
        let loops = self.leaves(rest).iter().filter_map(|&leaf| match *self.node(leaf) {
            Node::Binomial(target, _) => Some(target),
            _ => None,
        });
        let mut strides = Vec::new();
        for target in loops.unique().collect_vec() {
            let k = self.iteration(target, self.bits(rest));
            let step = self.divide(rest, k).0;
            let (constant, terms) = self.terms(step);
            let goes_down = terms.first().map_or(constant, |term| term.1.clone()).is_negative();
            strides.push(if goes_down { self.scale(step, -1) } else { step });
        }
        let (mut subscripts, mut sizes) = (Vec::new(), Vec::new());
        loop {
            strides.retain(|&stride| self.as_constant(stride).is_none_or(|int| int.to_i64().is_some_and(|n| n > 1)));
            strides.sort_by_key(|&stride| {
                (self.size(stride) + self.leaves(stride).len() as u32, self.as_constant(stride))
            });
            let Some(&size) = strides.first() else { break };
            let (outer, inner) = self.divide(rest, size);
            if self.is_zero(inner) || !self.prove(IntPred::Ult, inner, size, at) {
                strides.remove(0);
                continue;
            }
            strides = strides.iter().map(|&stride| self.divide(stride, size).0).collect();
            subscripts.insert(0, inner);
            sizes.insert(0, size);
            rest = outer;
        }
        subscripts.insert(0, rest);
        (!sizes.is_empty()).then_some(Subscripts { subscripts, sizes })
    }
}
