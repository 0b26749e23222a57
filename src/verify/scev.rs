//! Tests what scalar evolution claims against executions: simulated ones now, or the program's own.

use super::interpreter::{Ending, Machine};
use crate::analysis::scev::{Claim, Expander, Node, Numbers, Scev, Topic, choose};
use crate::ir::{BinOp, Block, Builder, Emit, Function, Int, Intrinsic, Op, Type, Value};
use cranelift_entity::SecondaryMap;
use dashu_int::IBig;

const RUNS: u64 = 12;
const STEPS: usize = 300;

pub type Claims = SecondaryMap<Block, Vec<Claim>>;

/// Proves each invariant again from the others alone, and then tries all claims on a few seeded runs.
pub fn check(scev: &mut Scev) -> Result<(), String> {
    let analyses = scev.analyses();
    let describe = |scev: &mut Scev, topic: Topic, condition, problem: &str| {
        let (name, condition) = (analyses.demangled_name(), scev.show(condition, &Numbers));
        format!("scalar evolution's {topic} {condition} {problem} in {name}:\n{}", analyses.function)
    };
    let claims = claims(scev, |_| true);
    while let Some((target, invariants)) = scev.withdraw_invariants() {
        for (index, &invariant) in invariants.iter().enumerate() {
            let given = [&invariants[index..], &invariants[..index]].concat();
            if !scev.holds_at_start(invariant, target) || !scev.is_preserved(invariant, &given, target) {
                return Err(describe(scev, Topic::Invariant, invariant, "is not inductive"));
            }
        }
    }
    let constants: Vec<_> = analyses.function.values.keys().filter_map(|v| analyses.function.constant(v)).collect();
    for seed in 0..RUNS {
        let mut random = fastrand::Rng::with_seed(seed);
        // Small numbers let loops end; the others find edge cases.
        let mut oracle = |value: Value| match random.u64(0..4 + 3 * (RUNS - seed)) {
            0 => IBig::from(random.u64(..)),
            1 => -IBig::from(random.u8(0..4)),
            2 => (IBig::ONE << analyses.function[value].ty.bits().saturating_sub(1) as usize) - random.u8(0..4),
            3 if let Some(constant) = random.choice(&constants) => {
                IBig::from(constant.unsigned().clone()) + random.i8(-1..=1)
            }
            _ => IBig::from(random.u8(0..20)),
        };
        if let (Ending::Finished, Some(claim)) = first_false_claim(scev, &claims, STEPS, &mut oracle) {
            return Err(describe(scev, claim.topic, claim.condition, &format!("is false in {}", claim.block)));
        }
    }
    Ok(())
}

/// Only a run that finishes refutes a claim, which may rest on undefined behaviour that comes later.
pub fn first_false_claim(
    scev: &Scev,
    claims: &Claims,
    steps: usize,
    oracle: &mut impl FnMut(Value) -> IBig,
) -> (Ending, Option<Claim>) {
    let mut refuted = None;
    let ending = Machine::run(scev.analyses(), steps, oracle, |machine, block| {
        let leaf = |leaf| match *scev.node(leaf) {
            Node::Value(value) => machine.value(value),
            Node::Binomial(of, degree) => {
                Some(Int::new(scev.bits(leaf), choose(&machine.iteration(of).into(), degree)))
            }
            _ => None,
        };
        let is_false = |claim: &&Claim| scev.evaluate(claim.condition, &leaf).is_some_and(|int| int.is_zero());
        refuted = refuted.or_else(|| claims[block].iter().find(is_false).copied());
    });
    (ending, refuted)
}

/// The claims about all loops and their branches, and about the values that `is_wanted` accepts.
pub fn claims(scev: &mut Scev, is_wanted: impl Fn(Value) -> bool) -> Claims {
    let analyses = scev.analyses();
    let mut all = Vec::new();
    for &block in analyses.dominators.order() {
        let (_, body) = analyses.function[block].insts.split_last().expect("every block ends in a terminator");
        for &value in body.iter().filter(|&&value| is_wanted(value)) {
            if scev.is_integer(value) {
                all.extend(scev.value_claims(value, block));
            }
        }
        let taken = crate::simplify::dead_edge(scev, block).and_then(|dead| scev.actually_goes(block, dead));
        all.extend(taken.map(|taken| Claim { block, condition: scev.not(taken), topic: Topic::DeadBranch }));
    }
    all.extend(analyses.loops.iter().flat_map(|target| scev.loop_claims(target)));
    let mut claims = Claims::new();
    all.into_iter().for_each(|claim| claims[claim.block].push(claim));
    claims
}

/// For the end of each block, code that traps if a claim is false. A running program cannot tell
/// poison, so the values checked are phis, addresses and what branches compare.
pub fn run_time_checks(scev: &mut Scev) -> Vec<(Block, Function)> {
    let function = &scev.analyses().function;
    let mut is_wanted = SecondaryMap::<Value, bool>::new();
    for (value, inst) in &function.values {
        match inst.op {
            Op::Phi(_) => is_wanted[value] = true,
            Op::Load { .. } | Op::Store { .. } | Op::Switch => is_wanted[inst.args[0]] = true,
            Op::Branch if matches!(function[inst.args[0]].op, Op::ICmp(_)) => {
                function[inst.args[0]].args.iter().for_each(|&compared| is_wanted[compared] = true);
            }
            _ => {}
        }
    }
    let claims = claims(scev, |value| is_wanted[value]);
    let check = |(block, claims): (Block, &Vec<Claim>)| {
        let (mut b, mut expander) = (Builder::new(function.layout), Expander::default());
        let mut all_hold = b.int(Type::BOOL, 1);
        for claim in claims {
            let holds = expander.expand(scev, &mut b, claim.condition);
            all_hold = b.binary(BinOp::And, all_hold, holds);
        }
        let (go_on, fail) = (b.new_block(), b.new_block());
        b.branch(all_hold, go_on, fail);
        b.block = fail;
        b.emit(Op::Intrinsic(Intrinsic::Trap), Type::VOID, &[]);
        b.terminate(Op::Unreachable, &[], &[]);
        b.block = go_on;
        (block, b.finish(&[]))
    };
    claims.iter().filter(|(_, claims)| !claims.is_empty()).map(check).collect()
}
