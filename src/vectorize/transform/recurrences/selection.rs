//! Phis that keep the values of one chosen iteration: the best by some key, or the last that met a condition.

use crate::ir::{BinOp, Emit, FloatPred, Int, IntPred, Intrinsic, Op, Type};
use crate::plan::{Cause, Feature, Kind, Mapping, Node, Order, Plan, Region, Retry, Status};
use crate::vectorize::context::Context;
use crate::vectorize::transform::update::{Update, update};

/// What decides a selection.
struct Contest {
    /// Only lanes in the mask take part.
    mask: Node,
    key: Node,
    order: Option<Order>,
    /// A NaN key counts as better in the scalar loop.
    nan_wins: bool,
}

/// The updates of all phis that change exactly where `hit` holds.
fn updates_at(plan: &mut Plan, hit: Node) -> Vec<Update> {
    let all: Vec<_> = plan.phis().into_iter().map(|phi| update(plan, phi)).collect();
    all.into_iter().filter(|update| plan.equivalent(update.hit, hit)).collect()
}

/// In `if x < least {..} else if x > greatest {..}` the `else` changes nothing, once `least <= greatest`.
pub fn drop_else(plan: &mut Plan, _: &Context, phi: Node) -> Option<()> {
    let own = update(plan, phi);
    let &[(first, first_value), (second, second_value)] = &plan.conjuncts(own.hit, true)[..] else { return None };
    let (other, other_key, other_order, other_nan_wins) = contest(plan, first, !first_value)?;
    let (best, key, order, nan_wins) = contest(plan, second, second_value)?;
    let opposite = Order { prefers_less: !order.prefers_less, last_wins_tie: false, ..order };
    let theirs = update(plan, other);
    let is_plain =
        theirs.value == key && plan.conjuncts(theirs.hit, true) == [(first, !first_value)] && own.value == key;
    (best == phi && other_key == key && other_order == opposite && !nan_wins && !other_nan_wins && is_plain)
        .then_some(())?;
    let [least, greatest] = if order.prefers_less { [phi, other] } else { [other, phi] }.map(|phi| plan.start(phi));
    let is_ordered = match order.sign {
        Some(sign) => plan.icmp(IntPred::less(sign).inverse(), greatest, least),
        None => plan.fcmp(FloatPred::LESS | FloatPred::EQUAL, least, greatest),
    };
    plan.require(is_ordered, Retry::Later);
    let passed = plan.truth(first_value);
    let next = plan.with(plan.next(phi), first, passed);
    plan.set_operand(phi, 1, next);
    Some(())
}

/// A best value that is a number stays one if only ordered comparisons replace it, so a test of it for NaN is needless.
pub fn assume_number(plan: &mut Plan, _: &Context, phi: Node) -> Option<()> {
    let is_number =
        |node: Node| node == phi || plan.as_constant(node).and_then(Int::to_float).is_some_and(|value| !value.is_nan());
    let outcome = |&test: &Node| match plan.op(test)? {
        (&Op::FCmp(pred), &[a, b]) if [pred, !pred].contains(&FloatPred::UNORDERED) && is_number(a) && is_number(b) => {
            Some((test, pred != FloatPred::UNORDERED))
        }
        _ => None,
    };
    let tests: Vec<_> = plan[phi].users.iter().filter_map(outcome).collect();
    tests.first()?;
    let known: Mapping = tests.into_iter().map(|(test, holds)| (test, plan.truth(holds))).collect();
    let Update { hit, value, .. } = update(plan, phi);
    let [hit, value] = [hit, value].map(|node| plan.substitute(node, &mut known.clone()));
    let is_ordered = |(test, holds): (Node, bool)| matches!(plan.op(test), Some((Op::FCmp(pred), args)) if args.contains(&value) && pred.contains(FloatPred::UNORDERED) != holds);
    plan.conjuncts(hit, true).into_iter().any(is_ordered).then_some(())?;
    let is_number = plan.fcmp(!FloatPred::UNORDERED, plan.start(phi), plan.start(phi));
    plan.require(is_number, Retry::Later);
    plan.substitute_all(known);
    Some(())
}

pub fn by_key(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    let hit = update(plan, phi).hit;
    let conditions = plan.conjuncts(hit, true);
    let (test, value, best, key, order, nan_wins) = conditions.into_iter().find_map(|(test, value)| {
        let (best, key, order, nan_wins) = contest(plan, test, value)?;
        Some((test, value, best, key, order, nan_wins))
    })?;
    let holds = plan.truth(value);
    let mask = plan.with(hit, test, holds);
    let own = update(plan, best);
    let is_extreme = match (plan.op(own.value), order.sign) {
        (Some((&Op::Intrinsic(which), &[a, b])), Some(sign)) => {
            which == if order.prefers_less { Intrinsic::min(sign) } else { Intrinsic::max(sign) }
                && [(a, b), (b, a)].contains(&(best, key))
        }
        _ => false,
    };
    (own.value == key && plan.equivalent(own.hit, hit) || is_extreme && plan.equivalent(own.hit, mask)).then_some(())?;
    let mut updates = updates_at(plan, hit);
    updates.retain(|update| update.phi != best);
    updates.iter_mut().for_each(|update| update.value = plan.with(update.value, test, holds));
    updates.insert(0, Update { phi: best, hit, value: key });
    select(plan, cx, &updates, &Contest { mask, key, order: Some(order), nan_wins })
}

/// Reads `test` having `value` as a key that beats a phi: the phi, the key, the order, and whether NaN wins.
fn contest(plan: &Plan, test: Node, value: bool) -> Option<(Node, Node, Order, bool)> {
    let (op, &[a, b]) = plan.op(test)? else { return None };
    let is_best = |node: Node| plan.phis().contains(&node) && plan.slice(&plan[node].args).contains(&node);
    let (best, key) = [(b, a), (a, b)].into_iter().find(|&(best, _)| is_best(best) && !plan[best].ty.is_ptr())?;
    let (sign, outcomes) = match *op {
        Op::FCmp(pred) => (None, pred),
        Op::ICmp(pred) => {
            let side = if matches!(pred, IntPred::Ult | IntPred::Ule | IntPred::Slt | IntPred::Sle) {
                FloatPred::LESS
            } else {
                FloatPred::GREATER
            };
            let is_strict = matches!(pred, IntPred::Ult | IntPred::Ugt | IntPred::Slt | IntPred::Sgt);
            (Some(pred.sign()?), if is_strict { side } else { side | FloatPred::EQUAL })
        }
        _ => return None,
    };
    let outcomes = if value { outcomes } else { !outcomes };
    let outcomes = if key == a { outcomes } else { outcomes.swapped() };
    let prefers_less = outcomes.contains(FloatPred::LESS);
    let order = Order { sign, prefers_less, last_wins_tie: outcomes.contains(FloatPred::EQUAL) };
    let is_supported = sign.is_some() || Int::from_float(plan[key].ty, 0.0).is_some();
    let nan_wins = sign.is_none() && outcomes.contains(FloatPred::UNORDERED);
    (prefers_less != outcomes.contains(FloatPred::GREATER) && is_supported).then_some((best, key, order, nan_wins))
}

pub fn by_position(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    let Update { hit, value, .. } = update(plan, phi);
    (!plan.is_true(hit) && !plan.slice(&[hit]).contains(&phi)).then_some(())?;
    let updates = updates_at(plan, hit);
    if updates.len() > 1 || !plan.is_invariant(value) {
        return select(plan, cx, &updates, &Contest { mask: hit, key: hit, order: None, nan_wins: false });
    }
    // With one possible value, all that matters is whether there has been a hit.
    let ([start], no, hit) = (plan.args(phi), plan.truth(false), plan.freeze(hit));
    let any = plan.insert_before(phi, Kind::Scan(Op::Binary(BinOp::Or)), Type::BOOL, &[no, hit]);
    let kept = plan.select(any, value, start);
    plan.replace_and_erase(phi, kept);
    Some(())
}

/// Whether the condition implies that `a` or `b` is NaN.
fn is_unordered(plan: &Plan, condition: Node, a: Node, b: Node) -> bool {
    let outcomes = plan.conjuncts(condition, true).into_iter().map(|(test, value)| match plan.op(test) {
        Some((&Op::FCmp(pred), args)) if args == [a, b] || args == [b, a] => {
            let pred = if args[0] == a { pred } else { pred.swapped() };
            if value { pred } else { !pred }
        }
        _ => FloatPred::all(),
    });
    outcomes.fold(FloatPred::all(), FloatPred::intersection) == FloatPred::UNORDERED
}

/// Replaces the phis by a selection, unless the loop has other uses for them.
fn select(plan: &mut Plan, cx: &Context, updates: &[Update], contest: &Contest) -> Option<()> {
    let mut trial = plan.clone();
    let (region, first) = (trial.new_region(Region::BODY), updates[0]);
    let starts = updates.iter().map(|update| trial.start(update.phi));
    let args: Vec<_> = [contest.mask, contest.key].into_iter().chain(starts).collect();
    let selection = trial.insert_before(first.phi, Kind::Selection(contest.order, region), Type::VOID, &args);

    // Loading the winner's values again is cheaper than keeping them for all lanes.
    let (mut reloaded, all) = (Mapping::default(), trial.truth(true));
    let stores = plan.placed().into_iter().filter(|&node| plan[node].kind.writes()).collect::<Vec<_>>();
    for load in plan[Region::BODY].nodes.iter().copied().filter(|&node| matches!(plan[node].kind, Kind::Load(_))) {
        let [address, mask] = plan.args(load);
        if plan.implies_any(first.hit, &[mask]) && stores.iter().all(|&store| !cx.may_alias(plan, store, load)) {
            let address = trial.substitute(address, &mut reloaded.clone());
            reloaded.insert(load, trial.append_like(load, region, plan[load].kind.clone(), &[address, all]));
        }
    }
    let values: Vec<_> = updates.iter().map(|update| trial.substitute(update.value, &mut reloaded)).collect();
    trial.append(region, Kind::Yield, Type::VOID, &values);
    // A check that the two can be compared, as in `partial_cmp().unwrap()`, keeps NaN from ever being the best.
    let checks = trial.find(|kind| matches!(kind, Kind::Guard(_))).into_iter();
    let check = checks
        .into_iter()
        .find(|&guard| contest.order.is_some() && is_unordered(&trial, trial.condition(guard), first.phi, contest.key));
    if contest.nan_wins || check.is_some() {
        let (is_nan, is_number) = (
            trial.fcmp(FloatPred::UNORDERED, contest.key, contest.key),
            trial.fcmp(!FloatPred::UNORDERED, args[2], args[2]),
        );
        let fails = trial.and_then(contest.mask, is_nan);
        match check {
            Some(guard) => trial.set_operand(guard, 0, is_nan),
            None => _ = trial.append(Region::BODY, Kind::Guard(Cause::Detour), Type::VOID, &[fails]),
        }
        trial.require(is_number, Retry::Later);
    }
    for (index, update) in (0..).zip(updates) {
        let ty = trial[update.phi].ty;
        let part = trial.float(Kind::Part(index), ty, &[selection]);
        let [old, new] = [update.phi, part].map(|node| trial.float(Kind::Final, ty, &[node]));
        trial.replace(old, new);
    }
    trial.sweep();
    trial.features.insert(Feature::Selection);
    updates.iter().all(|update| trial[update.phi].status == Status::Erased).then(|| *plan = trial)
}
