//! Makes one loop of a nest, by sending both back edges through one new latch.

use super::emit::Editor;
use super::handle::{Builder, Phi, Value, block_before, instructions, replace_predecessor, terminator};
use crate::simplify::Nest;
use rustc_hash::FxHashMap;

impl Editor<'_> {
    /// Does nothing if other changes have put code between the two headers.
    pub(super) fn flatten(&mut self, nest: Nest) {
        let [top, inner] = nest.headers.map(|block| self.map.blocks[block]);
        let [outer_latch, inner_latch] = nest.latches.map(|block| self.end_of(block));
        let [outer_phis, inner_phis] =
            [top, inner].map(|block| Vec::from_iter(instructions(block).map_while(Value::as_phi)));
        let (Some(&last), jump) = (outer_phis.last(), terminator(top)) else { return };
        if last.value().next() != Some(jump) || jump.successors()[0] != inner {
            return;
        }
        // Each header has one way in and one back edge, and the outer one holds only phis. So a value that enters the
        // inner loop is one of those, or comes from before the nest.
        let (entry, _) = last.edges().find(|edge| edge.0 != outer_latch).expect("the nest has a way in");
        let latch = block_before(inner, "lathe.latch");
        let (in_latch, in_top) = (Builder::at_end_of(latch), Builder::before_records(jump));
        in_latch.locate(in_top.location());
        let merge = |from_outer: Value, from_inner| {
            let phi = in_latch.phi(from_outer.ty(), c"");
            phi.add(outer_latch, from_outer);
            phi.add(inner_latch, from_inner);
            phi.value()
        };
        let lift = |&phi: &Phi| {
            let start = phi.incoming(top);
            let by = |from| start.as_phi().filter(|_| start.block() == top).map_or(start, |outer| outer.incoming(from));
            let next = merge(by(outer_latch), phi.incoming(inner_latch));
            let lifted = in_top.phi(phi.value().ty(), c"");
            lifted.add(entry, by(entry));
            lifted.add(latch, next);
            lifted.value()
        };
        let lifted: Vec<_> = inner_phis.iter().map(lift).collect();
        for &phi in &outer_phis {
            phi.set_incoming(outer_latch, merge(phi.incoming(outer_latch), phi.value()));
        }
        inner_phis.iter().zip(lifted).for_each(|(old, new)| old.value().replace_with(new));
        inner_phis.into_iter().for_each(|phi| phi.value().erase());
        replace_predecessor(top, outer_latch, latch);

        for (from, header) in [(outer_latch, top), (inner_latch, inner)] {
            terminator(from).redirect(header, latch);
            terminator(from).drop_metadata(&["llvm.loop"]);
        }
        in_latch.jump(top);
        nest.found.into_iter().for_each(|whole| split_phi(self.host_value(whole).phi()));
    }
}

/// Gives each field that is taken from the phi a phi of its own, which LLVM does only where there is one such field.
fn split_phi(whole: Phi) {
    let is_plain = |(from, value): (_, Value)| value != terminator(from);
    let uses = whole.value().users().filter_map(|user| Some((user, user.as_field_of_aggregate()?)));
    for (user, field) in Vec::from_iter(uses.filter(|_| whole.edges().all(is_plain))) {
        let (own, mut known) = (Builder::before_records(whole.value()).phi(user.ty(), c""), FxHashMap::default());
        for (from, value) in whole.edges() {
            let part = || Builder::before(terminator(from)).extract(value, field);
            own.add(from, *known.entry(terminator(from)).or_insert_with(part));
        }
        user.replace_with(own.value());
    }
}
