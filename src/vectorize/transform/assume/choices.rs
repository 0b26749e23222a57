//! Settles a choice that hides an induction, by assuming that it always goes one way.
//!
//! `..=` stops stepping at its end, `chunks` takes `min(rest, size)`, and a ring's index starts again.

use super::inductions;
use crate::ir::{BinOp, CastOp, Emit, IntPred, Intrinsic, Op, Sign, Type};
use crate::plan::{Cause, Feature, Kind, Node, Plan, Region, Retry};
use crate::vectorize::context::Context;

/// An index that starts again sooner than this leaves no room for a block.
pub const MIN_PERIOD: u64 = 64;

/// `choice` is `value`, unless `fails`.
pub struct Assumption {
    pub choice: Node,
    pub value: Node,
    pub fails: Node,
    /// An invariant that must hold too.
    pub premise: Option<Node>,
}

impl Assumption {
    pub fn make(&self, plan: &mut Plan, cause: Cause) {
        self.premise.into_iter().for_each(|premise| plan.require(premise, Retry::Never));
        plan.replace(self.choice, self.value);
        let loaded = plan.inputs(self.fails).into_iter().filter(|&input| plan[input].kind != Kind::Phi);
        let place = loaded.map(|input| plan.position(plan.outermost(input)) + 1).max().unwrap_or(0);
        let guard = |plan: &mut Plan| plan.insert(Region::BODY, place, Kind::Guard(cause), Type::VOID, &[self.fails]);
        plan.standing_for(plan[self.choice].origin, guard);
        plan.features.insert(Feature::HiddenInduction);
    }
}

/// Returns whether it made an assumption.
pub fn settle_choice(plan: &mut Plan, cx: &Context) -> bool {
    for phi in plan.phis().into_iter().filter(|&phi| !plan[phi].ty.is_float()).collect::<Vec<_>>() {
        for node in plan.functions_of(phi, plan.next(phi)) {
            for assumption in alternatives(plan, node) {
                let mut trial = plan.clone();
                assumption.make(&mut trial, cause(plan, &assumption));
                let counter = if plan[phi].ty.is_ptr() { inductions::as_offset(&mut trial, phi) } else { Some(phi) };
                if counter
                    .and_then(|counter| inductions::step_of(&mut trial, cx, counter))
                    .is_some_and(|step| !trial.is_zero(step))
                {
                    *plan = trial;
                    return true;
                }
            }
        }
    }
    false
}

/// Splits the iterations where a test on the index, which decides what is accessed, changes its answer.
pub fn settle_index_test(plan: &mut Plan) -> bool {
    let is_counted = |node: Node| {
        plan.is_invariant(node)
            || plan[node].kind == Kind::Induction(Region::BODY) && plan.small(plan.step(node)).is_some()
    };
    let accesses = plan.find(|kind| matches!(kind, Kind::Load(_) | Kind::Store(_)));
    let deciding = accesses.into_iter().flat_map(|access| {
        let chosen = plan
            .expression(&[plan.address(access)])
            .into_iter()
            .filter(|&node| plan[node].ty.is_ptr() && matches!(plan.op(node), Some((Op::Select, _))));
        chosen.map(|select| plan[select].args[0]).chain(plan.mask(access)).collect::<Vec<_>>()
    });
    let mut tests =
        plan.expression(&deciding.collect::<Vec<_>>()).into_iter().filter(|&node| plan[node].region == Region::BODY);
    let found = tests.find_map(|test| match plan.op(test)? {
        (&Op::ICmp(pred), &[a, b]) if is_counted(a) && is_counted(b) => Some((test, pred)),
        _ => None,
    });
    let Some((test, pred)) = found else { return false };
    let zero = plan.int(Type::I32, 0);
    let value = match pred {
        IntPred::Eq | IntPred::Ne => plan.truth(pred == IntPred::Ne),
        _ => plan.at_iteration(test, Region::BODY, zero, &mut Default::default()),
    };
    let (is_false, was_false) = (plan.not(test), plan.not(value));
    let failures = [plan.and_then(value, is_false), plan.and_then(was_false, test)];
    Assumption { choice: test, value, fails: failures[0], premise: None }.make(plan, Cause::Rare);
    plan.insert(Region::BODY, 0, Kind::Guard(Cause::Rare), Type::VOID, &failures[1..]);
    true
}

/// A choice that the loop's exit hangs on goes the other way only at the end, unless it starts a counter again, as at
/// the end of an image's row.
fn cause(plan: &Plan, assumption: &Assumption) -> Cause {
    let exits = plan.find(|kind| matches!(kind, Kind::Guard(Cause::Latch)));
    let decides_exit = |&guard: &Node| plan.expression(&plan[guard].args).contains(&assumption.choice);
    let restarts = |&user: &Node| match plan.op(user) {
        Some((Op::Select, &[_, a, b])) => plan[user].ty != Type::BOOL && plan.is_invariant(a) != plan.is_invariant(b),
        _ => false,
    };
    let is_periodic = assumption.premise.is_some()
        || plan[assumption.choice].ty == Type::BOOL && plan[assumption.choice].users.iter().any(restarts);
    if !is_periodic && exits.iter().any(decides_exit) { Cause::Exit } else { Cause::Rare }
}

/// The ways in which a recipe can be assumed to go.
pub fn alternatives(plan: &mut Plan, node: Node) -> Vec<Assumption> {
    let Some((op, args)) = plan.op(node).map(|(op, args)| (op.clone(), args.to_vec())) else { return Vec::new() };
    let is_first_invariant = args.first().is_some_and(|&first| plan.is_invariant(first));
    let mut unless =
        |value, pred, a, b| Assumption { choice: node, value, fails: plan.icmp(pred, a, b), premise: None };
    match (op, &args[..]) {
        (Op::Intrinsic(which @ (Intrinsic::UMin | Intrinsic::UMax | Intrinsic::SMin | Intrinsic::SMax)), &[a, b]) => {
            let sign = if matches!(which, Intrinsic::UMin | Intrinsic::UMax) { Sign::Unsigned } else { Sign::Signed };
            let beats = if which == Intrinsic::min(sign) { IntPred::less(sign) } else { IntPred::less(sign).swapped() };
            vec![unless(a, beats, b, a), unless(b, beats, a, b)]
        }
        (Op::Intrinsic(Intrinsic::USubSat), &[a, b]) => {
            let assumption = unless(a, IntPred::Ult, a, b);
            vec![Assumption { value: plan.sub(a, b), ..assumption }]
        }
        (Op::Binary(op @ (BinOp::And | BinOp::URem | BinOp::SRem)), &[a, b]) => {
            let (x, bound) = if op == BinOp::And && is_first_invariant { (b, a) } else { (a, b) };
            let assumption = unless(x, if op == BinOp::And { IntPred::Ugt } else { IntPred::Uge }, x, bound);
            let premise = periodic_premise(plan, op, bound);
            premise.map(|premise| Assumption { premise: Some(premise), ..assumption }).into_iter().collect()
        }
        (Op::Select | Op::Cast(CastOp::ZExt | CastOp::SExt), &[condition, ..]) => {
            let choice = plan.negated(condition).unwrap_or(condition);
            let lasts = |value| plan.comparison(choice, value).is_some_and(|(pred, ..)| pred != IntPred::Eq);
            let values: Vec<_> = [true, false].into_iter().filter(|&value| lasts(value)).collect();
            let assume = |value: bool| {
                let fails = if value { plan.not(choice) } else { choice };
                Assumption { choice, value: plan.truth(value), fails, premise: None }
            };
            values.into_iter().map(assume).collect()
        }
        _ => Vec::new(),
    }
}

/// The condition under which `x op bound` is `x` modulo a number that is large enough to be of use.
pub fn periodic_premise(plan: &mut Plan, op: BinOp, bound: Node) -> Option<Node> {
    if !plan.is_invariant(bound) || plan[bound].ty == Type::BOOL {
        return None;
    }
    let period = plan.binary_imm(BinOp::Add, bound, u8::from(op == BinOp::And));
    let premise = match op {
        BinOp::And => {
            let stray = plan.binary(BinOp::And, period, bound);
            plan.icmp_imm(IntPred::Eq, stray, 0)
        }
        _ => plan.icmp_imm(if op == BinOp::SRem { IntPred::Sgt } else { IntPred::Ne }, bound, 0),
    };
    let is_short =
        plan.as_constant(period).and_then(|period| period.to_u64()).is_some_and(|period| period < MIN_PERIOD);
    (!is_short && !plan.is_zero(premise)).then_some(premise)
}
