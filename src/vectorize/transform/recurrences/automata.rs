//! Phis that only ever have a few values between them. A step is then a function on those states.
//!
//! The states are found by following the steps from the scalar loop's first values.

use crate::ir::{BinOp, Emit, Int, IntPred, Op, Sign, Type};
use crate::plan::{Algebra, Kind, Mapping, Node, Plan, Region, Retry};
use crate::vectorize::context::Context;
use crate::vectorize::transform::formula::{Formula, is_among};
use crate::vectorize::transform::speculate::read_in_all_lanes;
use itertools::Itertools;

/// A step has a byte for each state, and fills a lane.
const MAX_STATES: usize = 8;
const MAX_CHOICES: u32 = 64;

/// A value for each phi.
type State = Vec<Int>;

struct Machine {
    phis: Vec<Node>,
    /// In the order of their numbers.
    states: Vec<State>,
    most_states: usize,
}

/// The number of the next state.
enum Target {
    State(usize),
    Choice(Node, Box<[Target; 2]>),
}

/// Needs a phi that the loop has a use for. Leaves a composition on one bit, which is cheaper than any other scan.
pub fn as_flag(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    (!super::serves_only(plan, phi, phi)).then_some(())?;
    attempt(plan, cx, phi, &[by_conditions::<2>])
}

/// Leaves one composition for all phis of the cycle. Loads that only some states make are then made in all.
pub fn as_automaton(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    attempt(plan, cx, phi, &[by_conditions::<2>, by_bytes, by_conditions::<MAX_STATES>])
}

type Method = fn(&mut Plan, &Context, &mut Machine) -> Option<Vec<Node>>;

fn attempt(plan: &mut Plan, cx: &Context, phi: Node, methods: &[Method]) -> Option<()> {
    let cycle = |plan: &Plan| plan.slice(&[phi]).intersection(&plan.dependents(phi)).copied().collect_vec();
    let is_known = |node: Node| match plan[node].kind {
        Kind::Phi => plan[node].region == Region::BODY && plan[node].ty.is_int(),
        Kind::Load(_) => plan[node].region == Region::BODY,
        _ => plan.op(node).is_some(),
    };
    cycle(plan).into_iter().all(is_known).then_some(())?;
    let mut trial = plan.clone();
    for load in cycle(plan).into_iter().filter(|&node| matches!(plan[node].kind, Kind::Load(_))) {
        if plan[plan.address(load)].kind == Kind::Induction(Region::BODY) {
            read_in_all_lanes(&mut trial, cx, load)?;
        } else {
            cx.constant_table(plan, load)?;
        }
    }
    let phis = cycle(&trial).into_iter().filter(|&node| trial[node].kind == Kind::Phi).collect_vec();
    let first = phis.iter().map(|&phi| first_value(&mut trial, cx, phi)).collect_vec();
    let (machine, step) = methods.iter().find_map(|method| {
        let mut machine = Machine { phis: phis.clone(), states: vec![first.clone()], most_states: MAX_STATES };
        let step = method(&mut trial, cx, &mut machine)?;
        (machine.states.len() > 1).then_some((machine, step))
    })?;
    machine.install(&mut trial, &step);
    *plan = trial;
    Some(())
}

/// What the phi starts from if that is a constant, and else the likeliest state.
fn first_value(plan: &mut Plan, cx: &Context, phi: Node) -> Int {
    let start = cx.on_first_entry(plan, plan.start(phi));
    plan.as_constant(start).cloned().unwrap_or(Int::new(plan[phi].ty.bits(), 0))
}

/// Puts each state in the phis' place, and splits on the conditions that are left.
fn by_conditions<const STATES: usize>(plan: &mut Plan, _: &Context, machine: &mut Machine) -> Option<Vec<Node>> {
    machine.most_states = STATES;
    let (mut targets, mut budget, dependents) = (Vec::new(), MAX_CHOICES, plan.dependents(machine.phis[0]));
    while let Some(state) = machine.states.get(targets.len()).cloned() {
        let values =
            machine.phis.iter().zip(state).map(|(&phi, int)| (phi, plan.emit(Op::Const(int), plan[phi].ty, &[])));
        let mut mapping: Mapping = values.collect();
        let nexts = machine.nexts(plan).into_iter().map(|next| plan.substitute(next, &mut mapping)).collect_vec();
        nexts.iter().flat_map(|&next| plan.inputs(next)).all(|input| !dependents.contains(&input)).then_some(())?;
        targets.push(machine.split(plan, &nexts, &mut budget)?);
    }
    if let [from_first, from_second] = &targets[..] {
        let [flip, other] = [from_first, from_second].map(|target| target.emit(plan, Type::BOOL, 0));
        return Some(vec![plan.binary(BinOp::Xor, flip, other), flip]);
    }
    let ty = machine.step_type();
    let step = (0..).zip(&targets).fold(plan.int(ty, 0), |step, (state, target)| {
        let own = target.emit(plan, ty, 8 * state);
        plan.binary(BinOp::Or, step, own)
    });
    Some(vec![step])
}

/// Tries each state on all values of the one byte that the steps depend on. Most bytes have the same step.
fn by_bytes(plan: &mut Plan, cx: &Context, machine: &mut Machine) -> Option<Vec<Node>> {
    let (nexts, dependents) = (machine.nexts(plan), plan.dependents(machine.phis[0]));
    let is_byte = |node: Node| plan[node].ty == Type::I8 && !plan[node].kind.floats() && !dependents.contains(&node);
    let formula = Formula::new(plan, cx, &nexts, |node| machine.phis.contains(&node) || is_byte(node))?;
    let byte = formula.variables.iter().copied().filter(|&node| is_byte(node)).exactly_one().ok()?;
    let (mut steps, mut number) = ([0_u64; 256], 0);
    while let Some(state) = machine.states.get(number).cloned() {
        for (value, step) in (0..).zip(&mut steps) {
            let given = machine.phis.iter().copied().zip(state.clone()).chain([(byte, Int::new(8, value))]);
            let known = formula.evaluate(plan, cx, given.collect());
            // Where the scalar loop has no next state, any will do.
            let next: Option<State> = nexts.iter().map(|next| known.get(next).cloned()).collect();
            *step |= (next.map_or(Some(0), |next| machine.number(next))? as u64) << (8 * number);
        }
        number += 1;
    }
    let classes = (0..=u8::MAX).into_group_map_by(|&value| steps[usize::from(value)]);
    let mut classes = classes.into_iter().sorted_by_key(|(step, members)| (members.len(), *step)).collect_vec();
    (classes.len() <= MAX_CHOICES as usize).then_some(())?;
    let usual = plan.int(machine.step_type(), classes.pop()?.0);
    let step = classes.into_iter().fold(usual, |others, (step, members)| {
        let (is_member, step) = (is_among(plan, byte, &members), plan.int_like(others, step));
        let is_member = plan.freeze(is_member);
        plan.select(is_member, step, others)
    });
    Some(vec![step])
}

impl Target {
    /// Frozen, since a condition may be poison in the states that do not test it.
    fn emit(&self, plan: &mut Plan, ty: Type, shift: u32) -> Node {
        match self {
            Self::State(number) => plan.int(ty, (*number as u64) << shift),
            Self::Choice(condition, arms) => {
                let [a, b] = arms.each_ref().map(|arm| arm.emit(plan, ty, shift));
                let condition = plan.freeze(*condition);
                plan.select(condition, a, b)
            }
        }
    }
}

impl Machine {
    fn nexts(&self, plan: &Plan) -> Vec<Node> {
        self.phis.iter().map(|&phi| plan.next(phi)).collect()
    }

    fn step_type(&self) -> Type {
        if self.states.len() <= 4 { Type::I32 } else { Type::I64 }
    }

    fn number(&mut self, state: State) -> Option<usize> {
        self.states.iter().position(|known| *known == state).or_else(|| {
            self.states.push(state);
            (self.states.len() <= self.most_states).then(|| self.states.len() - 1)
        })
    }

    fn split(&mut self, plan: &mut Plan, nexts: &[Node], budget: &mut u32) -> Option<Target> {
        let Some(&open) = nexts.iter().find(|&&next| plan.as_constant(next).is_none()) else {
            return self
                .number(nexts.iter().filter_map(|&next| plan.as_constant(next).cloned()).collect())
                .map(Target::State);
        };
        *budget = budget.checked_sub(1)?;
        let first_open = |&node: &Node| plan.op(node)?.1.iter().copied().find(|&arg| plan.as_constant(arg).is_none());
        let condition = std::iter::successors(Some(open), first_open).find(|&node| plan[node].ty == Type::BOOL)?;
        let mut arm = |value| {
            let mut mapping = Mapping::from_iter([(condition, plan.truth(value))]);
            let nexts = nexts.iter().map(|&next| plan.substitute(next, &mut mapping)).collect_vec();
            self.split(plan, &nexts, budget)
        };
        Some(Target::Choice(condition, Box::new([arm(true)?, arm(false)?])))
    }

    fn install(&self, plan: &mut Plan, step: &[Node]) {
        let ty = plan[step[0]].ty;
        let (mut start, mut is_known) = (plan.int(ty, 0), plan.truth(false));
        for (number, state) in self.states.iter().enumerate() {
            let is_start = self.phis.iter().zip(state).fold(plan.truth(true), |all, (&phi, int)| {
                let is_same = plan.icmp_imm(IntPred::Eq, plan.start(phi), int.value(Sign::Unsigned));
                // A phi that the state gives no meaning may be poison.
                let is_same = plan.freeze(is_same);
                plan.binary(BinOp::And, all, is_same)
            });
            let number = plan.int(ty, number);
            (start, is_known) = (plan.select(is_start, number, start), plan.binary(BinOp::Or, is_known, is_start));
        }
        plan.require(is_known, Retry::Later);
        let algebra = if ty == Type::BOOL { Algebra::Affine } else { Algebra::Automaton };
        let before = plan.insert_before(self.phis[0], Kind::Compose(algebra, 1), ty, &[&[start], step].concat());
        let (after, mut mapping) = (plan.float(Kind::Part(1), ty, &[before]), Mapping::default());
        for (index, next) in self
            .nexts(plan)
            .into_iter()
            .enumerate()
            .filter(|&(_, next)| plan.op(next).is_none_or(|(op, _)| !op.is_leaf()))
            .collect_vec()
        {
            mapping.insert(next, self.value_in(plan, after, index));
        }
        for (index, &phi) in self.phis.iter().enumerate() {
            mapping.insert(phi, self.value_in(plan, before, index));
        }
        plan.substitute_all(mapping);
        self.phis.iter().for_each(|&phi| plan.erase(phi));
    }

    /// The value that one of the phis has in the state with this number.
    fn value_in(&self, plan: &mut Plan, number: Node, phi: usize) -> Node {
        let ty = plan[self.phis[phi]].ty;
        let values = self.states.iter().map(|state| plan.emit(Op::Const(state[phi].clone()), ty, &[])).collect_vec();
        (1..).zip(&values[1..]).fold(values[0], |others, (own, &value)| {
            let is_own = if plan[number].ty == Type::BOOL { number } else { plan.icmp_imm(IntPred::Eq, number, own) };
            plan.select(is_own, value, others)
        })
    }
}
