//! Runs `lathe-simplify` on one function.

use super::emit::{Editor, open_before};
use super::queries::Queries;
use super::{ffi::Severity, handle, run::Run};
use crate::analysis::scev::Scev;
use crate::cost::Costs;
use crate::ir::{Block, Function, Value};
use crate::simplify::{self, Change, Sinking};
use crate::verify;
use itertools::Itertools;

pub fn run(run: &mut Run) -> bool {
    if run.options.check_scev {
        return super::scev::instrument(run);
    }
    let decided = run.decide(|| {
        let mut scev = Scev::new(&run.analyses);
        let target = Queries::new(run.context, &run.map);
        let simplification = simplify::decide(&mut scev, &Costs::new(&target), run.options);
        let checked = if run.options.verify { verify::scev::check(&mut scev) } else { Ok(()) };
        checked.map(|()| simplification)
    });
    let complain = |failure: String| run.context.complain(Severity::Error, &failure);
    let Some(Ok(simplification)) = decided.map(|checked| checked.map_err(complain)) else { return false };
    run.announcer().announce(c"lathe-simplify", &simplification.decisions);

    let mut editor = Editor::new(run.context, &run.analyses.function, &mut run.map);
    editor.add_counters(&run.analyses, simplification.changes.iter().map(Change::fragment));
    // Final values first: they go in front of the old instructions, and so behind any new code that used them.
    let order = simplification.changes.iter().sorted_by_key(|change| !matches!(change, Change::FinalValue { .. }));
    order.for_each(|change| editor.apply(change));
    simplification.stores.iter().for_each(|sinking| editor.sink(sinking));
    simplification.nests.iter().for_each(|&nest| editor.flatten(nest));
    !simplification.decisions.is_empty()
}

impl Editor<'_> {
    fn apply(&mut self, change: &Change) {
        match *change {
            Change::Condition { block, ref fragment } => {
                let branch = self.host.terminator(block);
                let condition = self.splice(fragment, branch)[0];
                // In every release the condition is the first operand.
                self.host_value(branch).set_operand(0, condition);
            }
            Change::Step { phi, latch, ref fragment } => {
                let next = self.splice(fragment, self.host.terminator(latch))[0];
                self.host_value(phi).phi().set_incoming(self.end_of(latch), next);
            }
            Change::FinalValue { phi, ref fragment } => {
                let first = self.first_after_phis(phi);
                let value = self.splice(fragment, first)[0];
                self.host_value(phi).replace_with(value);
                self.map.values[phi] = Some(value);
            }
            Change::Bypass { preheader, ref blocks, ref edges, ref fragment } => {
                self.confine_scopes(blocks);
                self.bypass(preheader, edges, fragment);
            }
        }
    }

    fn sink(&mut self, sinking: &Sinking) {
        let store = self.host_value(sinking.store);
        for &exit in &sinking.exits {
            let first = handle::instructions(self.map.blocks[exit]).find(|inst| inst.as_phi().is_none());
            handle::Builder::before(first.expect("a block has a terminator")).copy_of(store, &[]);
        }
        sinking.markers.iter().for_each(|&marker| self.host_value(marker).erase());
        store.erase();
    }

    /// The block that now holds the terminator of `block`.
    pub(super) fn end_of(&mut self, block: Block) -> handle::Block {
        self.host_value(self.host.terminator(block)).block()
    }

    fn first_after_phis(&self, phi: Value) -> Value {
        let block = self.host[phi].block.expect("a phi is in a block");
        // A step of a split address is unmapped, or may be a constant.
        let exists = |inst: &Value| self.map.values[*inst].is_some_and(|value| value.as_instruction().is_some());
        let rest = &self.host[block].insts[self.host.phis(block).count()..];
        rest.iter().copied().find(exists).expect("a block has a terminator")
    }

    fn bypass(&mut self, preheader: Block, edges: &[(Block, Block)], fragment: &Function) {
        let jump = self.host_value(self.host.terminator(preheader));
        let (head, entry) = open_before(jump);
        self.emit(fragment, head, entry, jump.location(), |editor, _, _, results| {
            let Some((way, values)) = results.split_first() else { return editor.builder.jump(entry) };
            let way = way.basic().into_int_value().get_zero_extended_constant().expect("the way out is a constant");
            editor.leave_to(edges[way as usize].1, values)
        });
    }
}
