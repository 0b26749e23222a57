//! Rolls up a body that was unrolled, exits included, so that its accesses become adjacent.

use crate::ir::{BinOp, Emit, Intrinsic};
use crate::plan::{Feature, Kind, Mapping, Node, Plan, Region};
use crate::vectorize::{Refusal, context::Context};
use itertools::Itertools;

const MAX_COPIES: usize = 16;

pub fn reroll(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    let body = plan[Region::BODY].nodes.clone();
    let is_plain = |&node: &Node| matches!(plan[node].kind, Kind::Load(_) | Kind::Store(_) | Kind::Guard(_));
    let sinks = body.iter().copied().filter(|&node| !matches!(plan[node].kind, Kind::Load(_))).collect_vec();
    if plan.period > 1 || !body.iter().all(is_plain) {
        return Ok(());
    }
    for copies in (2..=MAX_COPIES.min(sinks.len())).rev().filter(|copies| sinks.len() % copies == 0) {
        if let Some(twins) = find_twins(plan, cx, &sinks, copies) {
            roll_up(plan, &twins);
            break;
        }
    }
    Ok(())
}

/// For each copy, its recipe for each recipe of the first copy.
fn find_twins(plan: &Plan, cx: &Context, sinks: &[Node], copies: usize) -> Option<Vec<Mapping>> {
    let chunks = sinks.chunks(sinks.len() / copies).collect_vec();
    let mut twins = Vec::new();
    for (copy, chunk) in chunks.iter().enumerate() {
        let mut matcher = Matcher { plan, cx, copy: copy as i64, copies: copies as i64, twins: Mapping::default() };
        chunks[0].iter().zip(*chunk).all(|(&first, &other)| matcher.matches(first, other)).then_some(())?;
        twins.push(matcher.twins);
    }
    // Rolled up, the copies run one after another. Whatever that reorders must be independent.
    let first = plan[Region::BODY].nodes.iter().filter(|node| twins[0].contains_key(node)).collect_vec();
    let order = twins.iter().flat_map(|twins| first.iter().map(|node| twins[node])).collect_vec();
    let may_swap = |earlier: Node, later: Node| match (&plan[earlier].kind, &plan[later].kind) {
        // A load must not come before a guard that protects it.
        (Kind::Load(_), Kind::Guard(_)) => false,
        (Kind::Guard(_), _) | (_, Kind::Guard(_)) => true,
        (a, b) => !(a.writes() || b.writes()) || !cx.may_alias(plan, earlier, later),
    };
    let is_kept =
        |(&earlier, &later): (&Node, &Node)| plan.position(earlier) <= plan.position(later) || may_swap(earlier, later);
    // Only the first copy's origins are left to ask alias analysis about.
    let answers_agree = |(&&a, &&b): (&&Node, &&Node)| {
        let is_clash = (plan[a].kind.writes() && plan[b].kind.access().is_some()) && !cx.may_alias(plan, a, b);
        !is_clash || itertools::iproduct!(&twins, &twins).all(|(x, y)| !cx.may_alias(plan, x[&a], y[&b]))
    };
    (order.iter().tuple_combinations().all(is_kept) && itertools::iproduct!(&first, &first).all(answers_agree))
        .then_some(twins)
}

struct Matcher<'a, 'b, 'c> {
    plan: &'a Plan,
    cx: &'a Context<'b, 'c>,
    copy: i64,
    copies: i64,
    twins: Mapping,
}

impl Matcher<'_, '_, '_> {
    fn matches(&mut self, first: Node, other: Node) -> bool {
        if let Some(&known) = self.twins.get(&first) {
            return known == other;
        }
        self.twins.insert(first, other);
        let (a, b) = (&self.plan[first], &self.plan[other]);
        match (&a.kind, &b.kind) {
            _ if self.plan.is_invariant(first) => first == other,
            (Kind::Induction(_), _) => {
                let step = self.plan.small(a.args[1]).filter(|step| step % self.copies == 0);
                step.is_some_and(|step| {
                    self.cx.difference(self.plan, other, first) == Some(step / self.copies * self.copy)
                })
            }
            (Kind::Load(_), Kind::Load(_)) | (Kind::Store(_), Kind::Store(_)) | (Kind::Guard(_), Kind::Guard(_)) => {
                self.operands_match(first, other)
            }
            (own, others) => own == others && a.flags == b.flags && self.operands_match(first, other),
        }
    }

    fn operands_match(&mut self, first: Node, other: Node) -> bool {
        let (a, b) = (&self.plan[first], &self.plan[other]);
        a.ty == b.ty && a.args.iter().zip(&b.args).all(|(&a, &b)| self.matches(a, b))
    }
}

fn roll_up(plan: &mut Plan, twins: &[Mapping]) {
    let copies = twins.len() as i64;
    for node in plan[Region::BODY].nodes.clone() {
        if !twins[0].contains_key(&node) {
            plan.erase(node);
            continue;
        }
        let kinds = twins.iter().map(|twins| plan[twins[&node]].kind.clone()).collect_vec();
        // The weakest alignment, and the cause that promises least, hold for all copies.
        let promise = |kind: &Kind| {
            kind.access().map_or(u32::from(*kind == Kind::Guard(crate::plan::Cause::Detour)), |access| access.align)
        };
        plan.recipes[node].kind = kinds.into_iter().min_by_key(promise).expect("there are copies");
    }
    let mut mapping = Mapping::default();
    for induction in plan.slice(&plan[Region::BODY].nodes) {
        if let (Kind::Induction(_), &[start, step]) = (&plan[induction].kind, &plan[induction].args[..]) {
            let step = plan.binary_imm(BinOp::SDiv, step, copies);
            mapping.insert(induction, plan.induction(Region::BODY, start, step));
        }
    }
    let done = plan.float(Kind::Done, plan.count_type(), &[]);
    mapping.insert(done, plan.binary_imm(BinOp::UDiv, done, copies));
    plan.substitute_all(mapping);
    for cap in plan[Region::ENTRY]
        .nodes
        .clone()
        .into_iter()
        .filter(|&node| matches!(plan[node].kind, Kind::Cap(_)))
        .collect_vec()
    {
        let all = plan.int_like(done, -1);
        let most = plan.binary_imm(BinOp::UDiv, all, copies);
        let count = plan.intrinsic(Intrinsic::UMin, &[plan.allowed(cap), most]);
        let count = plan.binary_imm(BinOp::Mul, count, copies);
        plan.set_operand(cap, 0, count);
    }
    plan.rolled = copies as u32;
    plan.features.insert(Feature::Rerolled);
}
