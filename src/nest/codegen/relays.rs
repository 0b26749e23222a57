//! Hands what a lane stores to the next lane, in registers.
//!
//! Each relay is a queue of the vectors that its load gives in the next iterations. Memory has what was stored
//! before the queue was filled, and what the first lane needs.

use super::Emitter;
use super::control::Span;
use crate::analysis::affine::Var;
use crate::ir::Value;
use crate::nest::block::{Kernel, Relay};
use crate::nest::cost::data_type;
use itertools::Itertools;

impl Emitter<'_> {
    /// Does `work` for an iteration of `span`, which is its last if the one this far from `from` is past the end.
    fn ahead<T>(
        &mut self,
        kernel: &Kernel,
        span: Span,
        (from, steps): (Value, u32),
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (wanted, last) = (self.plus(from, steps), self.plus(span.1, -1));
        let iteration = self.min(wanted, last);
        self.at(&[(self.band.kernel(kernel).counter, iteration)], work)
    }

    pub(super) fn fill_queues(&mut self, kernel: &Kernel, span: Span) -> Vec<Value> {
        let parts = self.block.sizes.parts as usize;
        let entries = kernel
            .relays
            .iter()
            .flat_map(|relay| (0..relay.delay).cartesian_product(0..parts).map(|entry| (relay.load, entry)));
        entries
            .map(|(load, (steps, part))| {
                self.ahead(kernel, span, (span.0, steps), |e| e.vector_access(load, part, None))
            })
            .collect()
    }

    /// Runs an iteration of the kernel, and gives the queues after it.
    pub(super) fn run_with_queues(&mut self, kernel: &Kernel, span: Span, mut queues: &[Value]) -> Vec<Value> {
        let (inner, parts) = (self.band.kernel(kernel), self.block.sizes.parts as usize);
        let own = |relay: &Relay| queues.split_off(..relay.delay as usize * parts).expect("each relay has a queue");
        let queues = kernel.relays.iter().map(own).collect_vec();
        let heads = kernel.relays.iter().zip(&queues).map(|(relay, queue)| (relay.load, queue[..parts].to_vec()));
        self.vector_code().relayed = heads.collect();
        self.run(&inner.body);
        self.vector_code().relayed.clear();
        let advance =
            |(&relay, queue): (&Relay, &[Value])| [&queue[parts..], &self.shifted(kernel, span, relay)].concat();
        kernel.relays.iter().zip(queues).flat_map(advance).collect()
    }

    /// What this iteration has stored, moved up by one lane.
    fn shifted(&mut self, kernel: &Kernel, span: Span, relay: Relay) -> Vec<Value> {
        let (access, lanes) = (&self.nest.nodes[relay.load].accesses[0], self.block.sizes.lanes);
        let now = self.var(Var::Counter(self.band.kernel(kernel).counter));
        let at = self.ahead(kernel, span, (now, relay.delay), |e| e.address(&access.address));
        let first = self.access(at, data_type(self.nest, relay.load), access.align, None);
        let vectors = [vec![self.splat(first)], self.copies(self.nest.nodes[relay.store].args[0])].concat();
        vectors
            .into_iter()
            .tuple_windows()
            .map(|(below, own)| self.shuffle(below, own, lanes - 1..2 * lanes - 1))
            .collect()
    }
}
