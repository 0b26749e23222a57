//! Claims about loops, and the closed forms that replace them, on random functions.

use super::programs::{Program, generate};
use super::{assignments, number, results, seeds};
use crate::analysis::Analyses;
use crate::analysis::scev::{Claim, Count, Numbers, Scev, Topic};
use crate::ir::{Int, Op, Sign, Value};
use crate::options::Options;
use crate::simplify::{self, Change};
use crate::verify::{self, interpreter::Ending};
use dashu_int::IBig;
use fastrand::Rng;
use std::collections::BTreeSet;

const STEPS: usize = 120;

/// Gives the inputs their values, and makes up what is loaded.
fn oracle<'a>(program: &'a Program, values: &'a [Int]) -> impl FnMut(Value) -> IBig + 'a {
    let mut random = Rng::with_seed(values.iter().filter_map(Int::to_u64).fold(0, |seed, n| seed.wrapping_mul(31) ^ n));
    move |value| match program.inputs.iter().position(|&input| input == value) {
        Some(index) => values[index].value(Sign::Unsigned),
        None => number(&mut random, program.bits).value(Sign::Unsigned),
    }
}

/// The kinds of answer that the analysis gave.
fn kinds(scev: &mut Scev, claims: &verify::scev::Claims) -> Vec<String> {
    let analyses = scev.analyses();
    let mut kinds: Vec<_> = claims.values().flatten().map(|claim| claim.topic.to_string()).collect();
    for target in analyses.loops.iter() {
        let phis = analyses.function.phis(analyses.loops[target].header);
        kinds.extend(phis.filter_map(|phi| {
            (scev.expr(phi) == scev.opaque(phi)).then(|| Some(scev.evolution(phi)?.form.to_string()))?
        }));
        kinds.extend(scev.counts(target).exits.iter().map(|exit| match exit.count {
            Count::Never => "never".to_owned(),
            Count::Exact(_) => "exact".to_owned(),
            Count::Predicated { .. } => "predicated".to_owned(),
            Count::AtMost(_) => "at most".to_owned(),
            Count::Unknown => "unknown".to_owned(),
        }));
    }
    kinds
}

#[test]
fn no_run_contradicts_a_claim() {
    let mut seen = BTreeSet::new();
    for seed in seeds(1200) {
        let program = generate(seed);
        let mut scev = Scev::new(&program.analyses);
        let claims = verify::scev::claims(&mut scev, |_| true);
        seen.extend(kinds(&mut scev, &claims));
        for values in assignments(&mut Rng::with_seed(seed), program.bits, program.inputs.len()) {
            let (ending, claim) =
                verify::scev::first_false_claim(&scev, &claims, STEPS, &mut oracle(&program, &values));
            if let Some(claim) = claim.filter(|_| program.is_total || ending == Ending::Finished) {
                let (text, listing) = (scev.show(claim.condition, &Numbers), scev.listing(&Numbers));
                let (topic, block, function) = (claim.topic, claim.block, &program.analyses.function);
                panic!("seed {seed}: the {topic} {text} is false in {block} at {values:?}\n{function}\n{listing}");
            }
        }
        assert_eq!(verify::scev::check(&mut scev), Ok(()), "seed {seed}");
    }
    let expected = "at most, closed form, count, coupled, dead branch, exact, geometric, invariant, lagging, modular, \
                    never, periodic, piecewise, predicated, range, saturating, shift, step, unknown, value";
    assert_eq!(Vec::from_iter(seen).join(", "), expected);
}

#[test]
fn a_false_claim_is_noticed() {
    let refuted = seeds(50).filter(|&seed| {
        let program = generate(seed);
        let mut scev = Scev::new(&program.analyses);
        let target = program.analyses.loops.iter().next_back().unwrap();
        let k = scev.iteration(target, 64);
        let (mut claims, block) = (verify::scev::Claims::new(), program.analyses.loops[target].header);
        claims[block].push(Claim {
            block,
            condition: scev.compare_imm(crate::ir::IntPred::Eq, k, 0),
            topic: Topic::Count,
        });
        let cases = assignments(&mut Rng::with_seed(seed), program.bits, program.inputs.len());
        cases.iter().any(|values| {
            verify::scev::first_false_claim(&scev, &claims, STEPS, &mut oracle(&program, values)).1.is_some()
        })
    });
    assert!(refuted.count() > 10);
}

#[test]
fn a_bypass_gives_what_its_loop_gave() {
    let mut compared = 0;
    for seed in seeds(4000) {
        let program = generate(seed);
        let (function, loops) = (&program.analyses.function, &program.analyses.loops);
        let options = Options { force: seed % 4 != 0, ..Options::default() };
        let changes = simplify::decide(
            &mut Scev::new(&program.analyses),
            &crate::cost::Costs::new(&crate::host::PlainAvx2),
            &options,
        )
        .changes;
        let Some(Change::Bypass { preheader, edges, fragment, .. }) = changes.first() else { continue };
        if loops.innermost(*preheader).is_some() {
            continue;
        }
        let fragment = Analyses::new(fragment.clone());
        for values in assignments(&mut Rng::with_seed(seed), program.bits, program.inputs.len()) {
            let (mut before, mut outcome) = (Vec::new(), None);
            let ending = verify::interpreter::Machine::run(
                &program.analyses,
                STEPS,
                &mut oracle(&program, &values),
                |machine, block| {
                    if block == *preheader {
                        before = function.values.keys().map(|value| machine.value(value)).collect();
                    } else if edges.iter().any(|edge| edge.1 == block)
                        || loops.innermost(block).is_none() && !before.is_empty()
                    {
                        outcome.get_or_insert_with(|| {
                            (block, function.phis(block).map(|phi| machine.value(phi)).collect::<Vec<_>>())
                        });
                    }
                },
            );
            let context = || format!("seed {seed} at {values:?}\n{function}\n{}", fragment.function);
            assert!(
                ending != Ending::OutOfSteps || !program.is_total || program.bits > 3 || loops.iter().count() > 1,
                "{}",
                context()
            );
            let Some((exit, expected)) = outcome.filter(|_| ending == Ending::Finished) else { continue };
            let host = |value: Value| match fragment.function[value].op {
                Op::Host(value) => before[cranelift_entity::EntityRef::index(value)]
                    .as_ref()
                    .map_or(IBig::ONE, |int| int.value(Sign::Unsigned)),
                _ => panic!("the fragment uses poison: {}", context()),
            };
            let actual = results(&fragment, 1000, host).unwrap_or_else(|| panic!("the fragment fails: {}", context()));
            let Some((way, actual)) = actual.split_first() else { continue };
            assert_eq!(edges[way.as_ref().and_then(Int::to_u64).unwrap() as usize].1, exit, "{}", context());
            assert!(
                expected.iter().zip(actual).all(|(old, new)| old.is_none() || old == new),
                "{expected:?} became {actual:?}: {}",
                context()
            );
            compared += 1;
        }
    }
    assert!(compared > 50_000, "only {compared} runs were compared");
}
