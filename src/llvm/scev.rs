//! Scalar evolution in the host: its listing, its loop counters and its run-time checks.

use super::handle::{self, Builder, instructions, terminator};
use super::{emit::Editor, import::ValueMap, run::Run};
use crate::analysis::Analyses;
use crate::analysis::scev::{COUNTER_BITS, Names, Scev, counter_of};
use crate::ir::{BinOp, Block, Function, Int, Loop, Op, Type, Value};
use crate::verify;
use rustc_hash::FxHashSet;

impl ValueMap {
    /// The host's name, or else the picture's.
    fn name(name: Option<String>, number: impl ToString) -> String {
        name.filter(|name| !name.is_empty()).map_or_else(|| number.to_string(), |name| format!("%{name}"))
    }
}

impl Names for ValueMap {
    fn value(&self, value: Value) -> String {
        Self::name(self.values[value].map(handle::Value::name), value.to_string().replace('%', "v"))
    }

    fn block(&self, block: Block) -> String {
        Self::name(Some(self.blocks[block].get_name().to_string_lossy().into_owned()), block)
    }
}

pub fn print(run: &Run) -> bool {
    if let Some(listing) = run.decide(|| Scev::new(&run.analyses).listing(&run.map)) {
        eprintln!("{listing}");
    }
    false
}

/// Makes the function trap where a claim about it is false.
pub fn instrument(run: &mut Run) -> bool {
    let Some(checks) = run.decide(|| verify::scev::run_time_checks(&mut Scev::new(&run.analyses))) else {
        return false;
    };
    let mut editor = Editor::new(run.context, &run.analyses.function, &mut run.map);
    editor.add_counters(&run.analyses, checks.iter().map(|check| &check.1));
    for (block, fragment) in &checks {
        editor.splice(fragment, editor.host.terminator(*block));
    }
    !checks.is_empty()
}

impl Editor<'_> {
    /// Adds the iteration numbers that the fragments use. Must come before all other edits.
    pub fn add_counters<'f>(&mut self, analyses: &Analyses, fragments: impl Iterator<Item = &'f Function>) {
        let insts = fragments.flat_map(|fragment| fragment.values.values());
        let used: FxHashSet<_> =
            insts.filter_map(|inst| if let Op::Host(value) = inst.op { Some(value) } else { None }).collect();
        for target in analyses.loops.iter().filter(|&target| used.contains(&counter_of(&analyses.function, target))) {
            self.map.values[counter_of(&analyses.function, target)] = Some(self.counter(analyses, target));
        }
    }

    fn counter(&mut self, analyses: &Analyses, target: Loop) -> handle::Value {
        let (ty, header) = (Type::int(COUNTER_BITS), analyses.loops[target].header);
        let [zero, one] = [0, 1].map(|n| self.context.export_constant(&Int::new(COUNTER_BITS, n), ty));
        let latches: Vec<_> =
            self.host[header].preds.iter().filter(|&&pred| analyses.loops.contains(target, pred)).collect();
        let block = self.map.blocks[header];
        let first = instructions(block).next().expect("the header is not empty");
        let phi = Builder::before_records(first).phi(self.context.export_type(ty), c"iteration");
        let next = Builder::before(terminator(block)).binary(BinOp::Add, phi.value(), one);
        for from in handle::predecessors(block) {
            phi.add(from, if latches.iter().any(|&&latch| self.map.blocks[latch] == from) { next } else { zero });
        }
        phi.value()
    }
}
