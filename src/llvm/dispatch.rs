//! Runs `lathe-dispatch` on one function.

use super::handle::{self, Attributes, Text};
use super::metadata::{FALLBACK, STARTED};
use super::{
    constants::Context, cpu, emit::Editor, fast_path, ffi, import::HEAT_ATTRIBUTE, queries::Queries, run::Run,
};
use crate::analysis::Analyses;
use crate::dispatch::{self, Dispatch, Fusion, Level};
use crate::host::Target;
use crate::ir::{Loop, Op};
use crate::options::Options;
use crate::report::{Decision, Outcome};
use crate::vectorize::Environment;

/// A declaration with the attributes of a version, of which LLVM can be asked for costs.
struct Probe(Context);

impl Probe {
    fn new(context: Context, level: Level) -> Self {
        let features = level.features(Fusion::Harmless);
        let host = ffi::lathe_probe_new(context.host, Text::new(&features), Text::new(level.processor()));
        Self(Context::new(host, ffi::lathe_host_function(host)))
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        // SAFETY: `new` made it.
        unsafe { ffi::lathe_probe_free(self.0.host) }
    }
}

/// The levels that the function's loops could have versions for.
pub fn levels(context: Context) -> Vec<Level> {
    let is_open = ffi::lathe_can_have_versions(context.function);
    // A function that names no processor has the target machine's, of whose features a plugin learns nothing.
    if !is_open || context.attribute("target-cpu").is_none() || context.attribute(HEAT_ATTRIBUTE).is_some() {
        return Vec::new();
    }
    let features = context.attribute("target-features").unwrap_or_default();
    Level::above(&context.module.triple(), Queries::new(context, &Default::default()).unit(), &features)
}

/// Returns whether the function changed.
pub fn run(run: &mut Run, levels: &[Level]) -> bool {
    let dispatches = run.decide(|| decide(run, levels)).unwrap_or_default();
    let decisions = dispatches.iter().map(|it| Decision::new(it.scalar.id, Outcome::Transformed, it.summary()));
    run.announcer().announce(c"lathe-dispatch", &Vec::from_iter(decisions));
    let mut editor = Editor::new(run.context, &run.analyses.function, &mut run.map);
    editor.add_counters(&run.analyses, dispatches.iter().map(|dispatch| &dispatch.code));
    dispatches.iter().for_each(|dispatch| emit(&mut editor, &run.analyses, dispatch));
    !dispatches.is_empty()
}

fn decide(run: &Run, levels: &[Level]) -> Vec<Dispatch> {
    let (analyses, own) = (&run.analyses, Queries::new(run.context, &run.map));
    let probes: Vec<_> = levels.iter().map(|&level| Probe::new(run.context, level)).collect();
    let targets: Vec<_> = probes.iter().map(|probe| Queries::new(probe.0, &run.map)).collect();
    // The versions are verified when they are made.
    let options = Options { verify: false, ..run.options.clone() };
    let env = Environment::new(analyses, &options, &own, &own);
    let levels: Vec<_> = levels.iter().zip(&targets).map(|(&level, target)| (level, env.for_target(target))).collect();
    let can_move = |id: Loop| {
        let blocks = blocks_of(analyses, &run.map, id);
        // SAFETY: the list is passed with its length.
        unsafe { ffi::lathe_can_outline(run.context.host, blocks.as_ptr(), blocks.len()) }
    };
    let mut dispatches = dispatch::decide(&env, &levels, &can_move);
    dispatches.retain(|dispatch| run.options.selects_loop(analyses, dispatch.scalar.id));
    dispatches
}

fn blocks_of(analyses: &Analyses, map: &super::import::ValueMap, id: Loop) -> Vec<handle::Block> {
    analyses.loops[id].blocks.iter().map(|&block| map.blocks[block]).collect()
}

fn emit(editor: &mut Editor, analyses: &Analyses, dispatch: &Dispatch) {
    let (context, function, root) = (editor.context, &analyses.function, dispatch.scalar.id);
    if dispatch.is_started {
        context.mark_loop(editor.host_value(function.terminator(dispatch.scalar.latch)), STARTED);
    }
    fast_path::prepend(editor, analyses, &dispatch.scalar, &dispatch.code, |editor, op, starts| match *op {
        Op::CpuLevel => cpu::load_level(context, &editor.builder),
        Op::DetectCpu => cpu::call_detect(context, &editor.builder),
        Op::Version(number) => {
            let version = dispatch.versions.iter().find(|version| version.0.number() == number);
            call_version(editor, analyses, dispatch, *version.expect("the code chooses among the versions"), starts)
        }
        _ => panic!("the choice of a version cannot hold `{op}`"),
    });
    ffi::lathe_forget_memory_promises(context.function);
    if dispatch.versions[0].0.is_usual() {
        let nest = analyses.loops.iter().filter(|&id| analyses.loops.encloses(root, id));
        for latch in nest.filter_map(|id| analyses.loops[id].latch) {
            context.mark_loop(editor.host_value(function.terminator(latch)), FALLBACK);
        }
    }
}

/// Ends the builder's block.
fn call_version(
    editor: &mut Editor,
    analyses: &Analyses,
    dispatch: &Dispatch,
    (level, fusion): (Level, Fusion),
    starts: &[handle::Value],
) -> handle::Value {
    let name = analyses.version_name(dispatch.scalar.id, level.suffix());
    let (features, heat) = (level.features(fusion), dispatch.heat.to_string());
    let blocks = blocks_of(analyses, editor.map, dispatch.scalar.id);
    let slots: Vec<_> = dispatch.private_slots.iter().map(|&slot| editor.host_value(slot)).collect();
    let exits = analyses.loops.exits(&analyses.function, dispatch.scalar.id).map(|exit| exit.1);
    let panics: Vec<_> =
        exits.filter(|&to| analyses.function.leads_to_panic(to)).map(|to| editor.map.blocks[to]).collect();
    let request = ffi::Outline {
        blocks: blocks.as_ptr(),
        block_count: blocks.len(),
        starts: starts.as_ptr(),
        private_slots: slots.as_ptr(),
        slot_count: slots.len(),
        panics: panics.as_ptr(),
        panic_count: panics.len(),
        name: Text::new(&name),
        features: Text::new(&features),
        processor: Text::new(level.processor()),
    };
    // SAFETY: all that the request points to outlives the call, there is a start for each phi of the header, and the
    // texts are passed with their lengths.
    let version = unsafe { ffi::lathe_outline(editor.context.host, &request, editor.builder.raw()) };
    Attributes::from(version).add_string(HEAT_ATTRIBUTE, &heat);
    version.value()
}
