//! Removes loads and stores within a stream whose values are at hand or overwritten.

use super::assume::hoist::reach_first_iteration;
use super::recurrences::compose_at_distance;
use crate::ir::{Emit, Type};
use crate::plan::{Access, Feature, Kind, Member, Node, Plan, Reach, Region, Stream};
use crate::vectorize::{Refusal, context::Context};
use itertools::Itertools;

/// Recurrences further apart than this have enough lanes between them.
const MAX_DISTANCE: i64 = 8;

/// Needs the streams. Leaves a phi or a composition for a load of what an earlier iteration stored, where it can.
pub fn forward(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    let is_flat = |stream: &Stream| stream.in_order(plan).iter().all(|member| plan[member.node].region == Region::BODY);
    let streams = plan.memory.streams.iter().filter(|stream| !stream.is_entangled && is_flat(stream));
    let streams =
        streams.filter_map(|stream| Some((stream.clone(), stream.stride.filter(|&stride| stride != 0)?))).collect_vec();
    for (stream, stride) in &streams {
        while simplify_one(plan, cx, stream, *stride) {}
    }
    // These go last, since a `Recall` fixes a width that suits the recipes that there are.
    for (stream, stride) in &streams {
        let members = stream.in_order(plan);
        let distant = members.iter().filter_map(|&load| Distant::of(plan, &members, load, *stride)).collect_vec();
        // Composing one of several would leave the others a cycle that cannot even run lane by lane.
        if let Some(nearest) = distant.iter().min_by_key(|load| load.distance) {
            _ = (distant.len() == 1).then(|| nearest.compose(plan, cx)).flatten().or_else(|| nearest.recall(plan, cx));
        }
    }
    Ok(())
}

fn simplify_one(plan: &mut Plan, cx: &Context, stream: &Stream, stride: i64) -> bool {
    let members = stream.in_order(plan);
    let rules = [unmask, from_same_iteration, absorb_earlier_store];
    let indices = 0..members.len();
    itertools::iproduct!(rules, indices.clone()).any(|(rule, index)| rule(plan, &members, index).is_some())
        || indices.into_iter().any(|index| from_last_iteration(plan, cx, &members, index, stride).is_some())
}

fn is_twin(plan: &Plan, a: Member, b: Member) -> bool {
    a.offset == b.offset && plan.accessed_type(a.node) == plan.accessed_type(b.node)
}

/// Whether a guard or an inner loop can keep the scalar loop from getting from one position to another.
fn may_stop_between(plan: &Plan, from: usize, to: usize) -> bool {
    let between = plan[Region::BODY].nodes.get(from..to).unwrap_or_default();
    between.iter().any(|&node| matches!(plan[node].kind, Kind::Guard(cause) if cause.cancels()))
}

/// A load needs no mask if its bytes are touched whichever way the branches go.
fn unmask(plan: &mut Plan, members: &[Member], index: usize) -> Option<()> {
    let load = members[index];
    (!plan[load.node].kind.writes() && !plan.is_true(plan.mask(load.node)?)).then_some(())?;
    let is_reached = |other: &Member| !may_stop_between(plan, plan.position(load.node), plan.position(other.node));
    let covering = members.iter().filter(|other| is_twin(plan, load, **other) && is_reached(other));
    let masks: Vec<Node> = covering.filter_map(|other| plan.mask(other.node)).collect();
    let all = plan.truth(true);
    plan.implies_any(all, &masks).then(|| plan.set_operand(load.node, 1, all))
}

fn from_same_iteration(plan: &mut Plan, members: &[Member], index: usize) -> Option<()> {
    let load = Some(members[index]).filter(|load| !plan[load.node].kind.writes())?;
    let mask = plan.mask(load.node)?;
    let covers = |other: &Member| {
        is_twin(plan, load, *other) && plan.mask(other.node).is_some_and(|own| plan.implies_any(mask, &[own]))
    };
    let source = *members[..index]
        .iter()
        .rfind(|other| covers(other) || plan[other.node].kind.writes() && other.overlaps(load))?;
    if covers(&source) {
        let value = if plan[source.node].kind.writes() { plan.stored(source.node) } else { source.node };
        plan.replace_and_erase(load.node, value);
        return Some(());
    }
    // The store writes some lanes, and a load before it gets the others.
    let [_, stored, written] = plan.args(source.node);
    let place = plan.position(source.node);
    (is_twin(plan, load, source) && !may_stop_between(plan, place, plan.position(load.node))).then_some(())?;
    let is_ready = |node: &Node| plan.position(plan.outermost(*node)) < place;
    plan.inputs(mask).iter().all(is_ready).then_some(())?;
    let value = plan.select(written, stored, load.node);
    let others: Vec<_> = plan[Region::BODY].nodes[place..].iter().copied().filter(|&node| node != load.node).collect();
    plan.replace(load.node, value);
    others.into_iter().for_each(|node| plan.move_to_end(node, Region::BODY));
    Some(())
}

/// Two stores to one place become one, which often needs no mask.
fn absorb_earlier_store(plan: &mut Plan, members: &[Member], index: usize) -> Option<()> {
    let store = members[index];
    let earlier = *members[..index].iter().rfind(|other| other.overlaps(store))?;
    (plan[store.node].kind.writes() && plan[earlier.node].kind.writes() && is_twin(plan, store, earlier))
        .then_some(())?;
    // The addresses may be equal only by an assumption. Taking the earlier one shows the verifier which store is heir.
    let ([_, value, mask], [address, old_value, old_mask]) = (plan.args(store.node), plan.args(earlier.node));
    let all = plan.truth(true);
    let either = if plan.implies_any(all, &[mask, old_mask]) { all } else { plan.or_else(old_mask, mask) };
    let value = plan.select(mask, value, old_value);
    plan.set_operands(store.node, &[address, value, either]);
    plan.erase(earlier.node);
    plan.features.insert(Feature::ConditionalAccess);
    Some(())
}

/// A load of what the iteration before stored becomes a phi.
fn from_last_iteration(plan: &mut Plan, cx: &Context, members: &[Member], index: usize, stride: i64) -> Option<()> {
    let load = members[index];
    let (Kind::Load(access), [address, mask]) = (plan[load.node].kind.clone(), plan.args(load.node)) else {
        return None;
    };
    let is_certain = access.reach == Reach::Certain && !may_stop_between(plan, 0, plan.position(load.node));
    is_certain.then_some(())?;
    let writes = |place: Member| move |other: &&Member| other.overlaps(place);
    let stores = |members: &[Member]| -> Vec<Member> {
        members.iter().copied().filter(|other| plan[other.node].kind.writes()).collect()
    };
    stores(&members[..index]).iter().find(writes(load)).is_none().then_some(())?;
    let ahead = Member { offset: load.offset.checked_add(stride)?, ..load };
    let store = *stores(members).iter().rfind(writes(ahead))?;
    let [_, stored, written] = plan.args(store.node);
    (is_twin(plan, ahead, store) && plan.is_true(written)).then_some(())?;

    let start = plan.start(address);
    (plan.is_true(mask) || plan.slice(&[stored]).contains(&load.node)).then_some(())?;
    let mut trial = plan.clone();
    trial.append(Region::ENTRY, Kind::TestCaps, Type::VOID, &[]);
    // Under a condition, the fast path waits for an iteration that makes the load.
    if !plan.is_true(mask) {
        reach_first_iteration(&mut trial, cx, load.node)?;
    }
    *plan = trial;
    let all = plan.truth(true);
    let first = plan.append_like(load.node, Region::ENTRY, Kind::Load(access), &[start, all]);
    let phi = plan.insert_like(load.node, Region::BODY, 0, Kind::Phi, &[first, stored]);
    plan.replace_and_erase(load.node, phi);
    plan.features.insert(Feature::Forwarding);
    Some(())
}

/// A load of what the stream's one store wrote a few iterations before, and from which that store's value is computed.
struct Distant {
    load: Node,
    access: Access,
    stored: Node,
    distance: u32,
    stride: i64,
}

impl Distant {
    fn of(plan: &Plan, members: &[Member], load: Member, stride: i64) -> Option<Self> {
        let Kind::Load(access) = plan[load.node].kind else { return None };
        let store = *members.iter().filter(|member| plan[member.node].kind.writes()).exactly_one().ok()?;
        let distance =
            (2..=MAX_DISTANCE).find(|distance| stride.checked_mul(*distance) == Some(store.offset - load.offset))?;
        let ([_, mask], [_, stored, written]) = (plan.args(load.node), plan.args(store.node));
        let is_plain =
            plan.is_true(mask) && plan.is_true(written) && plan.accessed_type(store.node) == plan[load.node].ty;
        let is_certain = access.reach == Reach::Certain && !may_stop_between(plan, 0, plan[Region::BODY].nodes.len());
        (is_plain && is_certain && load.bytes <= stride.abs() && plan.slice(&[stored]).contains(&load.node))
            .then_some(Self { load: load.node, access, stored, distance: distance as u32, stride })
    }

    /// As that many interleaved recurrences, if their steps compose.
    fn compose(&self, plan: &mut Plan, cx: &Context) -> Option<()> {
        let ([address, mask], ty) = (plan.args(self.load), plan[self.load].ty);
        (2 * self.distance * ty.bits() <= cx.env.target.unit().bits && plan.min_lanes != plan.max_lanes)
            .then_some(())?;
        // A block has at least that many iterations, so the scalar loop would make these loads.
        let mut trial = plan.clone();
        trial.append(Region::ENTRY, Kind::TestCaps, Type::VOID, &[]);
        let first = |iteration| {
            let address = trial.advance_imm(plan.start(address), iteration * self.stride);
            trial.append_like(self.load, Region::ENTRY, Kind::Load(self.access), &[address, mask])
        };
        let starts = (0..self.distance.into()).map(first).collect();
        compose_at_distance(&mut trial, cx, self.load, self.stored, starts)?;
        trial.features.insert(Feature::Forwarding);
        *plan = trial;
        Some(())
    }

    /// With a lane for each of those recurrences, they are carried in a register.
    fn recall(&self, plan: &mut Plan, cx: &Context) -> Option<()> {
        let (ty, lanes) = (plan[self.load].ty, self.distance);
        let is_adjacent = |access: Node| {
            let (address, size) = (plan.address(access), plan.accessed_type(access).bits());
            let step = (plan[address].kind == Kind::Induction(Region::BODY)).then(|| plan.small(plan.step(address)));
            size.is_power_of_two() && step.flatten().is_some_and(|step| 8 * step.unsigned_abs() == u64::from(size))
        };
        // Only these have a form for any number of lanes.
        let is_plain = |node: Node| match plan[node].kind {
            Kind::Load(_) | Kind::Store(_) => {
                is_adjacent(node) && plan.mask(node).is_some_and(|mask| plan.is_true(mask))
            }
            Kind::Recall(_) => true,
            _ => false,
        };
        let fits = (plan.min_lanes..=plan.max_lanes).contains(&lanes) && lanes % plan.rolled == 0;
        let has_form = lanes.is_power_of_two() || plan[Region::BODY].nodes.iter().all(|&node| is_plain(node));
        let is_serial = plan.phis().into_iter().any(|phi| plan.slice(&plan[phi].args).contains(&phi));
        (fits && has_form && !is_serial && is_adjacent(self.load) && lanes * ty.bits() <= cx.env.target.unit().bits)
            .then_some(())?;
        let recall =
            plan.insert_before(self.load, Kind::Recall(self.access), ty, &[plan.address(self.load), self.stored]);
        plan.replace_and_erase(self.load, recall);
        (plan.min_lanes, plan.max_lanes) = (lanes, lanes);
        plan.features.insert(Feature::Forwarding);
        Some(())
    }
}
