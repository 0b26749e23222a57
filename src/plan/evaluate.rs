//! Runs a plan on integers, which says what each recipe means. Tests compare a plan with what a transform makes of it.
//!
//! Before scheduling a block is one iteration. After it, each recipe runs for all lanes of a block before the next one
//! starts, so a wrong order shows. Lanes take turns at an inner loop. Poison is 0, and all memory can be read.

use super::{BitMatrix, Cause, Composer, Fold, Kind, Node, Order, Plan, Region};
use crate::ir::{BinOp, Emit, Int, Op, Sign, Type, Value, fold};
use dashu_int::UBig;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What the plan runs in.
pub trait World {
    fn host(&self, value: Value, ty: Type) -> Int;
    fn state(&self, index: u32, ty: Type) -> Int;
    /// Before any store.
    fn byte(&self, address: u64) -> u8;
}

#[derive(Debug, PartialEq)]
pub struct Ending {
    pub iterations: u64,
    /// The operands of `Resume`.
    pub resumed: Vec<Int>,
    /// Those of `Finish` after the first, if that holds.
    pub finished: Option<Vec<Int>>,
    pub stored: BTreeMap<u64, u8>,
}

/// When to stop, unless a cap or a guard comes first.
#[derive(Clone, Copy)]
pub enum Stop {
    Within(u64),
    /// As the scalar loop does when it leaves by its latch in the last of these iterations.
    Leaving(u64),
}

type Parts = Vec<Int>;

struct Machine<'a> {
    plan: &'a Plan,
    world: &'a dyn World,
    width: u64,
    stored: BTreeMap<u64, u8>,
    /// The iterations that each loop has completed.
    counts: FxHashMap<Region, u64>,
    /// Each recurrence's state at the start of the block, or of the inner loop's iteration.
    carried: FxHashMap<Node, Parts>,
    /// What the recipes that run at one place have given, by lane.
    results: FxHashMap<(Node, u64), Parts>,
}

impl Plan {
    /// `None` if the entry does not let the fast path run.
    pub fn evaluate(&self, world: &dyn World, lanes: u64, stop: Stop) -> Option<Ending> {
        let width = if self.is_scheduled { lanes.min(self.max_lanes.into()) } else { 1 };
        let (stored, counts, carried, results) = Default::default();
        let mut machine = Machine { plan: self, world, width, stored, counts, carried, results };
        let (Stop::Within(mut allowed) | Stop::Leaving(mut allowed)) = stop;
        for &node in &self[Region::ENTRY].nodes {
            match self[node].kind {
                Kind::Require(_) => machine.holds(node, 0, 0).then_some(())?,
                Kind::Cap(_) => allowed = allowed.min(machine.number(node, 0, 0)),
                Kind::TestCaps => (allowed >= width).then_some(())?,
                _ => machine.run(node, 0),
            }
        }
        let recurrences = self[Region::BODY].nodes.iter().flat_map(|&node| match self[node].kind {
            Kind::Serial(region) => self[region].nodes.clone(),
            _ => vec![node],
        });
        let recurrences: Vec<_> = recurrences.filter(|&node| self[node].kind.is_recurrence()).collect();
        machine.carried = recurrences.iter().map(|&node| (node, machine.start(node, 0))).collect();
        let mut iterations = 0;
        while iterations + width <= allowed {
            let is_leaving = matches!(stop, Stop::Leaving(count) if iterations + 1 == count);
            if !machine.block(&recurrences, is_leaving) {
                break;
            }
            iterations += width;
            machine.counts.insert(Region::BODY, iterations);
        }
        self[Region::RESUME].nodes.iter().for_each(|&node| machine.run(node, 0));
        let finish = self.finish().filter(|&finish| matches!(stop, Stop::Leaving(_)) || machine.holds(finish, 0, 0));
        Some(Ending {
            iterations,
            resumed: machine.operands(self.terminator(Region::RESUME), 0),
            finished: finish.map(|finish| machine.operands(finish, 0).split_off(1)),
            stored: machine.stored,
        })
    }
}

impl Machine<'_> {
    /// Returns whether the guards passed. If not, the block has changed nothing.
    fn block(&mut self, recurrences: &[Node], is_leaving: bool) -> bool {
        let (plan, before, last) = (self.plan, self.stored.clone(), self.width - 1);
        self.results.retain(|(node, _), _| plan[*node].region == Region::ENTRY || plan[*node].kind == Kind::Last);
        for &node in &plan[Region::BODY].nodes {
            let passes = match plan[node].kind {
                Kind::Guard(Cause::Latch) if is_leaving => self.holds(node, 0, 0),
                _ => (0..self.width).all(|lane| self.step(node, lane)),
            };
            if !passes {
                // A scheduled plan has no way to take a store back.
                self.stored = if plan.is_scheduled { std::mem::take(&mut self.stored) } else { before };
                return false;
            }
        }
        for node in plan.slice(&plan[Region::RESUME].nodes).into_iter().filter(|&node| plan[node].kind == Kind::Last) {
            let value = self.operands(node, last);
            self.results.insert((node, 0), value);
        }
        self.carried = recurrences.iter().map(|&node| (node, self.after(node, last))).collect();
        true
    }

    /// Runs a recipe of a loop for one lane. Returns whether its guards passed.
    fn step(&mut self, node: Node, lane: u64) -> bool {
        let plan = self.plan;
        match plan[node].kind {
            Kind::Guard(_) => !self.holds(node, 0, lane),
            Kind::Serial(region) => plan[region].nodes.iter().all(|&inner| self.step(inner, lane)),
            Kind::Loop(region) => self.inner_loop(node, region, lane),
            _ => {
                self.run(node, lane);
                true
            }
        }
    }

    fn inner_loop(&mut self, owner: Node, region: Region, lane: u64) -> bool {
        let (plan, repeat) = (self.plan, self.plan.terminator(region));
        let phis: Vec<_> = plan[region].nodes.iter().copied().filter(|&node| plan[node].kind == Kind::Phi).collect();
        for count in 0..1 << 12 {
            let next: Vec<_> =
                phis.iter().map(|&phi| (phi, vec![self.operand(phi, count.min(1) as usize, lane)])).collect();
            self.carried.extend(next);
            self.counts.insert(region, count);
            if !plan[region].nodes.iter().all(|&node| self.step(node, lane)) {
                return false;
            } else if !self.holds(owner, 0, lane) || !self.holds(repeat, 0, lane) {
                let parts = self.operands(repeat, lane).split_off(1);
                self.results.insert((owner, lane), parts);
                return true;
            }
        }
        panic!("`{}` does not end", plan.describe(owner))
    }

    /// Makes the recipe's access to memory, if it has one.
    fn run(&mut self, node: Node, lane: u64) {
        let plan = self.plan;
        if plan[node].kind.access().is_none() {
            return;
        }
        let (args, ty) = (self.operands(node, lane), plan.accessed_type(node));
        assert!(!matches!(plan[node].kind, Kind::LoadBit(_) | Kind::StoreBit(_)), "single bits are not evaluated");
        let place =
            plan[node].kind.pace().map_or(0, |pace| to_u64(&args[1]) / u64::from(pace.divisor) * u64::from(pace.scale));
        let element = |index: u64| (to_u64(&args[0]) + place).wrapping_add(index.wrapping_mul(ty.bytes().into()));
        let (indices, values) = match &plan[node].kind {
            Kind::Load(_) if args[1].is_zero() => return drop(self.results.insert((node, lane), vec![zero(ty)])),
            Kind::Store(_) | Kind::Compress(_) if args[args.len() - 1].is_zero() => return,
            Kind::Store(_) => (vec![0], &args[1..2]),
            Kind::Compress(_) => (vec![to_u64(&args[1])], &args[2..3]),
            Kind::Lookup(..) | Kind::Expand(_) => (vec![to_u64(&args[1])], &args[..0]),
            Kind::LoadGroup(_, group) | Kind::StoreGroup(_, group) => {
                (group.members.iter().map(|&member| member.into()).collect(), &args[1..])
            }
            _ => (vec![0], &args[..0]),
        };
        assert!(!plan.layout.big_endian);
        let bytes = |index: u64| (0..ty.bytes().into()).map(move |byte| element(index).wrapping_add(byte));
        for (&index, value) in indices.iter().zip(values) {
            let content = value.unsigned().to_le_bytes().into_iter().chain(std::iter::repeat(0));
            self.stored.extend(bytes(index).zip(content));
        }
        let byte = |address| self.stored.get(&address).copied().unwrap_or_else(|| self.world.byte(address));
        let read = |&index: &u64| Int::new(ty.bits(), UBig::from_le_bytes(&Vec::from_iter(bytes(index).map(byte))));
        self.results.insert((node, lane), indices.iter().map(read).collect());
    }

    fn operand(&mut self, node: Node, index: usize, lane: u64) -> Int {
        let arg = self.plan[node].args[index];
        self.parts(arg, lane).swap_remove(0)
    }

    fn operands(&mut self, node: Node, lane: u64) -> Parts {
        (0..self.plan[node].args.len()).map(|index| self.operand(node, index, lane)).collect()
    }

    fn holds(&mut self, node: Node, index: usize, lane: u64) -> bool {
        self.operand(node, index, lane).is_one()
    }

    fn number(&mut self, node: Node, index: usize, lane: u64) -> u64 {
        to_u64(&self.operand(node, index, lane))
    }

    fn iteration(&self, region: Region, lane: u64) -> u64 {
        self.counts.get(&region).copied().unwrap_or(0) + if region == Region::BODY { lane } else { 0 }
    }

    fn parts(&mut self, node: Node, lane: u64) -> Parts {
        let (plan, ty) = (self.plan, self.plan[node].ty);
        let (int, lane) = (|number: u64| Int::new(ty.bits(), number), if plan.is_invariant(node) { 0 } else { lane });
        vec![match &plan[node].kind {
            Kind::Op(Op::Host(value)) => self.world.host(*value, ty),
            Kind::Op(Op::Const(int)) => int.clone(),
            Kind::Op(Op::Poison) => zero(ty),
            Kind::Op(op) => apply(op, ty, &self.operands(node, lane)),
            Kind::State(index) => self.world.state(*index, ty),
            Kind::Width => int(self.width),
            Kind::Lane => int(lane),
            Kind::Done => int(self.iteration(Region::BODY, 0)),
            Kind::Induction(region) => {
                let distance = self.operand(node, 1, lane).mul(&int(self.iteration(*region, lane)));
                self.operand(node, 0, lane).add(&distance)
            }
            Kind::Final | Kind::Active => self.operand(node, 0, if plan[node].kind == Kind::Final { 0 } else { lane }),
            Kind::Last => self.results.get(&(node, 0)).map_or(zero(ty), |parts| parts[0].clone()),
            Kind::Pick(bytes) => int(bytes[self.number(node, 0, lane) as usize].into()),
            &Kind::Part(index) => self.part(plan[node].args[0], index as usize, lane),
            kind if kind.is_recurrence() => return self.before(node, lane),
            _ => {
                let result = self.results.get(&(node, lane)).cloned();
                return result.unwrap_or_else(|| panic!("`{}` has not run in lane {lane}", plan.describe(node)));
            }
        }]
    }

    fn part(&mut self, whole: Node, index: usize, lane: u64) -> Int {
        match self.plan[whole].kind {
            Kind::Reduce(Fold::Bounded(sign)) => {
                let args = [self.before(whole, lane).swap_remove(0), self.operand(whole, 1, lane)];
                apply(&Op::Overflow(BinOp::Add, sign), Type::BOOL, &args)
            }
            Kind::Scan(_) | Kind::Compose(..) | Kind::Carryless(_) => self.after(whole, lane).pop().expect("a state"),
            _ => self.parts(whole, lane).swap_remove(index),
        }
    }

    fn start(&mut self, node: Node, lane: u64) -> Parts {
        let (recipe, mut start) = (&self.plan[node], |index| self.operand(node, index, lane));
        match recipe.kind {
            Kind::Count => vec![zero(recipe.ty)],
            Kind::Reduce(Fold::Moment) => vec![start(0), zero(recipe.ty)],
            Kind::Compose(_, distance) => (0..distance as usize).map(start).collect(),
            Kind::Selection(..) => (2..recipe.args.len()).map(start).collect(),
            _ => vec![start(0)],
        }
    }

    /// A recurrence's state before the lane's iteration.
    fn before(&mut self, node: Node, lane: u64) -> Parts {
        let is_inner = self.counts.contains_key(&self.plan[node].region) && self.plan[node].region != Region::BODY;
        if lane == 0 || is_inner { self.carried[&node].clone() } else { self.after(node, lane - 1) }
    }

    fn after(&mut self, node: Node, lane: u64) -> Parts {
        let (plan, ty, state) = (self.plan, self.plan[node].ty, self.before(node, lane));
        let second = plan[node].args.get(1).map(|_| self.operand(node, 1, lane));
        let term = second.unwrap_or(Int::new(1, 0));
        match &plan[node].kind {
            Kind::Count => vec![state[0].add(&self.operand(node, 0, lane).resize(ty.bits(), Sign::Unsigned))],
            Kind::Compose(algebra, _) => {
                let mut numbers = Numbers([&state[..1], &self.operands(node, lane)[state.len()..]].concat());
                let step = Vec::from_iter(1..numbers.0.len());
                let next = algebra.apply(&mut numbers, &step, 0);
                [&state[1..], &numbers.0[next..=next]].concat()
            }
            Kind::Carryless(matrix) => {
                let [kept, added] = [(&matrix.of_state, &state[0]), (&matrix.of_input, &term)]
                    .map(|(columns, bits)| BitMatrix::combine(columns, to_u64(bits)));
                vec![Int::new(ty.bits(), kept ^ added ^ matrix.constant)]
            }
            Kind::Phi | Kind::Previous => vec![term],
            Kind::Scan(op) | Kind::Reduce(Fold::Combine(op)) => vec![apply(op, ty, &[state[0].clone(), term])],
            Kind::Reduce(Fold::Horner) => vec![state[0].mul(&self.operand(node, 2, lane)).add(&term)],
            Kind::Reduce(Fold::Moment) => {
                let moment = term.mul(&Int::new(ty.bits(), self.iteration(Region::BODY, lane)));
                vec![state[0].add(&term), state[1].add(&moment)]
            }
            &Kind::Reduce(Fold::Widening(most)) if to_u64(&term) > most => panic!("{term} is above {most}"),
            Kind::Reduce(_) => vec![state[0].add(&term.resize(ty.bits(), Sign::Unsigned))],
            &Kind::Selection(order, region) => {
                if !self.holds(node, 0, lane) || order.is_some_and(|order| !beats(order, &term, &state[0])) {
                    return state;
                }
                plan[region].nodes.iter().for_each(|&inner| self.run(inner, lane));
                self.operands(plan.terminator(region), lane)
            }
            kind => unreachable!("`{kind}` is no recurrence"),
        }
    }
}

/// Carries out what would be emitted.
struct Numbers(Vec<Int>);

impl Emit for Numbers {
    type Value = usize;

    fn emit(&mut self, op: Op, ty: Type, args: &[usize]) -> usize {
        let args = Vec::from_iter(args.iter().map(|&arg| self.0[arg].clone()));
        self.0.push(if let Op::Const(int) = op { int } else { apply(&op, ty, &args) });
        self.0.len() - 1
    }

    fn type_of(&self, value: usize) -> Type {
        Type::int(self.0[value].bits())
    }

    fn as_constant(&self, value: usize) -> Option<&Int> {
        Some(&self.0[value])
    }
}

impl Composer for Numbers {
    fn is_fixed(&self, _: usize) -> bool {
        true
    }

    fn pick_bytes(&mut self, _: usize, _: usize) -> Option<usize> {
        None
    }
}

fn apply(op: &Op, ty: Type, args: &[Int]) -> Int {
    assert!(!ty.is_float(), "floats are not evaluated");
    fold::evaluate(op, ty, &Vec::from_iter(args)).unwrap_or(zero(ty))
}

fn beats(order: Order, key: &Int, best: &Int) -> bool {
    let sign = order.sign.expect("floats are not evaluated");
    let (key, best) = (key.value(sign), best.value(sign));
    if key == best { order.last_wins_tie } else { (key < best) == order.prefers_less }
}

fn zero(ty: Type) -> Int {
    Int::new(ty.bits(), 0)
}

fn to_u64(int: &Int) -> u64 {
    int.to_u64().expect("addresses and counts have at most 64 bits")
}
