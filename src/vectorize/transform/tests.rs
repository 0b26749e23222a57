//! Runs the cases in `tests/plans`: a plan goes in as text, and what one transform makes of it must have the expected
//! text, pass the verifier, and give the same results as the input on sample data. `docs/transforms.md` has the format.

use super::TRANSFORMS;
use crate::analysis::Analyses;
use crate::host::{Aliasing, Footprint, PlainAvx2};
use crate::ir::{Builder, Effects, Emit, Flags, Int, Op, Type, Value};
use crate::options::Options;
use crate::plan::evaluate::{Stop, World};
use crate::plan::{Kind, Node, Plan, Region, ScalarLoop};
use crate::vectorize::{Context, Environment};
use crate::verify::plan::Watcher;
use itertools::Itertools;
use std::{env, fs, path::Path};

const SAMPLES: u64 = 60;
const LANES: u64 = 4;
const MAX_ITERATIONS: u64 = 48;

#[test]
fn each_transform_does_what_its_cases_say() {
    let mut wrong = Vec::new();
    for &(name, _) in TRANSFORMS {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/plans/{name}.plan"));
        let text = fs::read_to_string(&file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        let mut cases = text.split("== ").skip(1).map(|case| {
            let (input, expected) = case.split_once("=>\n").expect("a case has a line `=>`");
            println!("{name}: {}", input.lines().next().unwrap());
            let found = run(name, input);
            if found != expected.trim_end() {
                wrong.push(format!("{name}: {input}=>\n{found}\nbut expected\n{expected}"));
            }
            format!("== {input}=>\n{found}\n")
        });
        let blessed = cases.join("\n");
        assert!(blessed.matches("=>\n").count() > blessed.matches("=>\nunchanged").count(), "{name} does nothing");
        if env::var_os("LATHE_BLESS").is_some() {
            fs::write(&file, blessed).unwrap();
        }
    }
    assert!(wrong.is_empty(), "{}\nLATHE_BLESS=1 writes what was found to the files", wrong.join("\n"));
}

fn run(name: &str, case: &str) -> String {
    let (_title, case) = case.split_once('\n').unwrap();
    let (settings, text): (Vec<_>, Vec<_>) = case.lines().partition(|line| line.starts_with("with "));
    let (switches, earlier): (Vec<_>, Vec<_>) = settings
        .iter()
        .map(|line| &line["with ".len()..])
        .partition(|&setting| matches!(setting, "overlap" | "version"));
    let host = Host { arrays_overlap: switches.contains(&"overlap") };
    let mut plan: Plan = text.join("\n").parse().unwrap();
    let (analyses, scalar) = stand_in_loop(&mut plan);
    let options = Options { verify: true, ..Options::default() };
    let env = Environment::new(&analyses, &options, &PlainAvx2, &host);
    let (mut cx, mut watcher) = (Context::new(&env, scalar), Watcher::default());
    cx.fields = switches.contains(&"version").then_some(2);
    watcher.check(&plan, "parsing", &cx.subject()).unwrap_or_else(|fault| panic!("{fault}"));

    let (input, mut before) = (plan.clone(), String::new());
    for name in earlier.into_iter().chain([name]) {
        let (_, transform) = TRANSFORMS.iter().find(|entry| entry.0 == name).expect("there is such a transform");
        before = plan.renumbered();
        if let Err(refusal) = transform(&mut plan, &cx) {
            return format!("refused: {}", refusal.reason);
        }
        plan.sweep();
        watcher.check(&plan, name, &cx.subject()).unwrap_or_else(|fault| panic!("{fault}"));
    }
    let after = plan.renumbered();
    assert_eq!(after.parse::<Plan>().unwrap().renumbered(), after);
    compare(&input, &plan, &host).unwrap_or_else(|fault| panic!("{fault}, in this plan:\n{after}"));
    if after == before { "unchanged".to_owned() } else { after.trim_end().to_owned() }
}

/// A transform may make the fast path stop sooner, but what it has done until then must be the same.
fn compare(before: &Plan, after: &Plan, host: &Host) -> Result<(), String> {
    let (copies, mut longest) = (u64::from(after.rolled / before.rolled), 0);
    for seed in 0..SAMPLES {
        let sample = Sample { seed, host };
        let Some(mut found) = after.evaluate(&sample, LANES, Stop::Within(MAX_ITERATIONS)) else { continue };
        // The scalar loop repeats the copies of an iteration that was begun.
        let is_whole = found.iterations % copies == 0;
        found.iterations /= copies;
        let stop = if found.finished.is_some() { Stop::Leaving } else { Stop::Within };
        let expected = before.evaluate(&sample, LANES, stop(found.iterations));
        if is_whole && expected.as_ref() != Some(&found) {
            return Err(format!("sample {seed} gives {found:?}, not {expected:?}"));
        }
        longest = longest.max(found.iterations);
    }
    (longest >= 2 * LANES).then_some(()).ok_or("no sample runs for long".to_owned())
}

/// A loop with the plan's inputs, phis and accesses, for the transforms to ask about. Gives the recipes their origins.
fn stand_in_loop(plan: &mut Plan) -> (Analyses, ScalarLoop) {
    let mut code = Builder::new(plan.layout);
    let inputs = plan.recipes.values().filter_map(|recipe| match recipe.kind {
        Kind::Op(Op::Host(value)) => Some((value, recipe.ty)),
        _ => None,
    });
    for (value, ty) in inputs.sorted() {
        assert_eq!(code.emit(Op::Input, ty, &[]), value, "inputs are numbered from 0, and each has one type");
    }
    let unknown = |code: &mut Builder, ty| code.push(Op::Opaque(Effects::empty()), ty, &[], Flags::empty());
    let types = |plan: &Plan, node: Node| plan[node].args.iter().map(|&arg| plan[arg].ty).collect_vec();
    let (preheader, [header, exit]) = (code.block, [(); 2].map(|()| code.new_block()));
    let carried = types(plan, plan.terminator(Region::RESUME));
    let starts = carried.iter().map(|&ty| unknown(&mut code, ty)).collect_vec();
    code.jump(header);

    code.block = header;
    let phis = carried.iter().map(|&ty| code.phi(header, ty)).collect_vec();
    for ((&phi, start), ty) in phis.iter().zip(starts).zip(carried) {
        let next = unknown(&mut code, ty);
        code.add_incoming(phi, preheader, start);
        code.add_incoming(phi, header, next);
    }
    for node in plan.placed().into_iter().filter(|&node| plan[node].kind.access().is_some()).collect_vec() {
        let args = [plan.layout.pointer, plan.accessed_type(node)].map(|ty| unknown(&mut code, ty));
        let (op, used) =
            if plan[node].kind.writes() { (Op::Store { align: 1 }, 2) } else { (Op::Load { align: 1 }, 1) };
        plan.recipes[node].origin = Some(code.push(op, plan[node].ty, &args[..used], Flags::empty()));
    }
    for ty in plan.finish().into_iter().flat_map(|finish| types(plan, finish).split_off(1)) {
        let (result, value) = (code.phi(exit, ty), unknown(&mut code, ty));
        code.add_incoming(result, header, value);
    }
    let goes_on = unknown(&mut code, Type::BOOL);
    code.branch(goes_on, header, exit);
    code.block = exit;

    let analyses = Analyses::new(code.finish(&[]));
    let id = analyses.loops.innermost(header).unwrap();
    // With the exit planned, the verifier asks for no guard that the text does not have.
    (analyses, ScalarLoop { id, preheader, header, latch: header, phis, planned: vec![header, exit], counted: None })
}

struct Host {
    arrays_overlap: bool,
}

impl Aliasing for Host {
    fn may_alias(&self, a: Footprint, b: Footprint, _: &[Value]) -> bool {
        self.arrays_overlap || a.base == b.base
    }
}

/// Small numbers, arrays that may start near the end of a page, and random bytes in them.
struct Sample<'a> {
    seed: u64,
    host: &'a Host,
}

impl Sample<'_> {
    fn random(&self, key: u64) -> fastrand::Rng {
        fastrand::Rng::with_seed(key << 8 | self.seed)
    }

    fn input(&self, key: u32, ty: Type, numbers: std::ops::Range<u64>) -> Int {
        let (mut random, array) = (self.random(key.into()), if self.host.arrays_overlap { 0 } else { key });
        let pointer = ((u64::from(array) + 1) << 20) - random.u64(..32);
        Int::new(ty.bits(), if ty.is_ptr() { pointer } else { random.u64(numbers) })
    }
}

impl World for Sample<'_> {
    fn host(&self, value: Value, ty: Type) -> Int {
        self.input(value.as_u32(), ty, 1..60)
    }

    fn state(&self, index: u32, ty: Type) -> Int {
        self.input(100 + index, ty, 0..6)
    }

    fn byte(&self, address: u64) -> u8 {
        self.random(address).u8(..)
    }
}

#[test]
fn evaluation_tells_a_wrong_transform() {
    let text = "body:
  from: ptr = induction ptr %0, i64 1
  to: ptr = induction ptr %1, i64 1
  byte: i8 = load from, true
  is_low: i1 = icmp ult byte, i8 9
  _ = guard (exit) is_low
  sum: i8 = scan add i8 0, byte
  _ = store to, sum, true
resume:
  total: i8 = final sum
  _ = resume total";
    let agrees = |old, new, arrays_overlap| {
        compare(&text.parse().unwrap(), &text.replace(old, new).parse().unwrap(), &Host { arrays_overlap }).is_ok()
    };
    assert!(agrees("i8 9", "i8 12", false), "a fast path may stop sooner");
    assert!(!agrees("i8 9", "i8 5", false) && !agrees("scan add", "scan xor", false));
    assert!(!agrees("sum, true", "sum, is_low", false) && !agrees("resume total", "resume i8 0", false));
    let unguarded = text.replace("  _ = guard (exit) is_low\n", "");
    let [serial, in_blocks] = ["", "\nplan: scheduled"].map(|end| format!("{unguarded}{end}").parse::<Plan>().unwrap());
    assert!(compare(&serial, &in_blocks, &Host { arrays_overlap: false }).is_ok());
    assert!(compare(&serial, &in_blocks, &Host { arrays_overlap: true }).is_err());
}
