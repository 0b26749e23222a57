//! Cycles of integer arithmetic whose steps compose: segmented operations, affine maps and clamped sums.

use super::cycle::{self, Cycle, Operand, Reading};
use crate::ir::{BinOp, CastOp, Emit, Int, IntPred, Intrinsic, Op, Sign, Type};
use crate::plan::{Algebra, Feature, Fold, Kind, Node, Plan, Retry, Step};
use crate::vectorize::context::Context;
use itertools::Itertools;
use smallvec::smallvec;

/// Needs a cycle of pure operations. Leaves a `Compose` or a Horner sum in the state's place, or the plan as it was.
pub fn compose(plan: &mut Plan, cx: &Context, cycle: &Cycle) -> Option<()> {
    segmented(plan, cycle).or_else(|| affine(plan, cx, cycle)).or_else(|| clamped(plan, cycle))
}

/// One associative operation, and choices that start again. With no operation, the state is the last value chosen.
fn segmented(plan: &mut Plan, cycle: &Cycle) -> Option<()> {
    let ty = plan[cycle.state].ty;
    let op = match cycle.steps.iter().filter_map(|&node| plan.op(node)).find(|(op, _)| **op != Op::Select) {
        Some((Op::Binary(BinOp::Sub), _)) => Op::Binary(BinOp::Add),
        Some((op, _)) => Some(op.clone()).filter(|op| ty.is_int() && op.neutral(ty).is_some())?,
        None => Op::Binary(BinOp::Or),
    };
    (!ty.is_ptr() && (2..=64).contains(&ty.bits())).then_some(())?;
    let (step, ()) = cycle.read(plan, &mut Segments(op.clone()))?;
    // Equal factors are better taken as powers.
    (op != Op::Binary(BinOp::Mul) || !step.iter().all(|&node| plan.is_invariant(node))).then_some(())?;
    let starts = cycle.starts.iter().map(|&start| plan.cast(CastOp::Bitcast, start, ty.as_int())).collect_vec();
    let states = cycle.compose(plan, Algebra::Segmented(op), &starts, &step);
    cycle.replace(plan, states, |plan, bits| plan.cast(CastOp::Bitcast, bits, ty));
    Some(())
}

struct Segments(Op);

impl Reading for Segments {
    type Note = ();

    fn identity(&mut self, plan: &mut Plan, state: Node) -> (Step<Node>, ()) {
        (cycle::identity(plan, &Algebra::Segmented(self.0.clone()), plan[state].ty.as_int()), ())
    }

    fn constant(&mut self, plan: &mut Plan, value: Node) -> Option<(Step<Node>, ())> {
        let ty = plan[value].ty.as_int();
        Some((smallvec![plan.int(ty, 0), plan.cast(CastOp::Bitcast, value, ty)], ()))
    }

    fn operation(&mut self, plan: &mut Plan, _: Node, op: &Op, operands: &[Operand<()>]) -> Option<(Step<Node>, ())> {
        let is_difference = *op == Op::Binary(BinOp::Sub) && self.0 == Op::Binary(BinOp::Add);
        let (step, input) = match operands {
            [Operand::Step((step, ())), Operand::Input(input)] if *op == self.0 || is_difference => (step, *input),
            [Operand::Input(input), Operand::Step((step, ()))] if *op == self.0 => (step, *input),
            _ => return None,
        };
        Some((smallvec![step[0], plan.emit(op.clone(), plan[input].ty, &[step[1], input])], ()))
    }

    fn join((): (), (): ()) {}
}

/// `state * factor + term`, modulo a constant or a power of two.
fn affine(plan: &mut Plan, cx: &Context, cycle: &Cycle) -> Option<()> {
    let (ty, all) = (plan[cycle.state].ty, || cycle.steps.iter().chain([&cycle.state]).copied());
    all().all(|node| plan[node].ty.is_int() && (2..=64).contains(&plan[node].ty.bits())).then_some(())?;
    let constant = |node: Node, ops: &[BinOp]| match plan.op(node)? {
        (Op::Binary(op), &[_, constant]) if ops.contains(op) => plan.as_constant(constant)?.to_u64().map(u128::from),
        _ => None,
    };
    let divisor = all().find_map(|node| constant(node, &[BinOp::URem, BinOp::SRem]));
    let kept =
        |node| constant(node, &[BinOp::And]).filter(|mask| (mask + 1).is_power_of_two()).unwrap_or(most(plan, node));
    let modulus = divisor.or_else(|| Some(all().map(kept).min()? + 1))?;
    (modulus >= 2 && modulus - 1 <= most(plan, cycle.state) && (modulus.is_power_of_two() || modulus < 1 << 31))
        .then_some(())?;
    let mut ring = Ring { cx, modulus, assumed: Vec::new() };
    let (step, bounds) = cycle.read(plan, &mut ring)?;
    (bounds.largest < modulus).then_some(())?;

    for (input, most) in ring.assumed {
        let is_large = plan.icmp_imm(IntPred::Ugt, input, most);
        if plan.is_invariant(input) {
            let is_small = plan.not(is_large);
            plan.require(is_small, Retry::Never);
        } else {
            cycle::detour_if(plan, is_large);
        }
    }
    for &start in &cycle.starts {
        if modulus <= most(plan, start) {
            let is_reduced = plan.icmp_imm(IntPred::Ult, start, modulus);
            plan.require(is_reduced, Retry::Later);
        }
    }
    let (algebra, bits) = match modulus.is_power_of_two() {
        true => (Algebra::Affine, modulus.ilog2().next_power_of_two().max(8)),
        false => (Algebra::Modular(modulus as u32), 32),
    };
    let [starts, step] = [&cycle.starts[..], &step]
        .map(|values| values.iter().map(|&value| plan.resize(value, bits, Sign::Unsigned)).collect_vec());
    let view = |plan: &mut Plan, state: Node| {
        let state = if modulus.is_power_of_two() { plan.binary_imm(BinOp::And, state, modulus - 1) } else { state };
        plan.resize(state, ty.bits(), Sign::Unsigned)
    };
    let is_horner = algebra == Algebra::Affine && plan.is_invariant(step[0]) && starts.len() == 1;
    if is_horner && super::serves_only(plan, cycle.state, cycle.state) {
        // Each lane can keep a sum of its own. A factor that may be 0 drops what is poison.
        let keeps = plan.as_constant(step[0]).is_some_and(|factor| !factor.is_zero());
        let [start, term] = [starts[0], step[1]].map(|value| if keeps { value } else { plan.freeze(value) });
        let sum = plan.insert_before(cycle.state, Kind::Reduce(Fold::Horner), Type::int(bits), &[start, term, step[0]]);
        let sum = view(plan, sum);
        plan.replace_and_erase(cycle.state, sum);
        plan.features.insert(Feature::Checksum);
    } else {
        let states = cycle.compose(plan, algebra, &starts, &step);
        cycle.replace(plan, states, view);
    }
    Some(())
}

/// The largest unsigned value of the node's type.
fn most(plan: &Plan, node: Node) -> u128 {
    (1 << plan[node].ty.bits()) - 1
}

/// Reads a value as `[factor, term]`, to which it is congruent. A power of two does not mind if something wraps. With
/// any other modulus nothing may, and then neither coefficient is above the value's bound.
struct Ring<'a, 'b, 'c> {
    cx: &'a Context<'b, 'c>,
    modulus: u128,
    /// Inputs that are assumed to be at most this.
    assumed: Vec<(Node, u128)>,
}

#[derive(Clone, Copy)]
struct Bounds {
    /// Of the term, and so of the value.
    least: u128,
    largest: u128,
}

impl Ring<'_, '_, '_> {
    fn remainder(&mut self, plan: &mut Plan, value: Node) -> Node {
        let (largest, bits) = (self.cx.range(plan, value, Sign::Unsigned).1 as u128, plan[value].ty.bits());
        if largest < self.modulus {
            return value;
        }
        let narrow = plan.resize(value, if largest >> 32 == 0 { 32 } else { bits }, Sign::Unsigned);
        let rest = plan.binary_imm(BinOp::URem, narrow, self.modulus);
        plan.resize(rest, bits, Sign::Unsigned)
    }
}

impl Reading for Ring<'_, '_, '_> {
    type Note = Bounds;

    fn identity(&mut self, plan: &mut Plan, state: Node) -> (Step<Node>, Bounds) {
        (cycle::identity(plan, &Algebra::Affine, plan[state].ty), Bounds { least: 0, largest: self.modulus - 1 })
    }

    fn constant(&mut self, plan: &mut Plan, mut value: Node) -> Option<(Step<Node>, Bounds)> {
        let (low, high) = self.cx.range(plan, value, Sign::Signed);
        let most = match plan[value].ty.bits() {
            _ if self.modulus.is_power_of_two() || plan.as_constant(value).is_some() => None,
            // As a `char` in a hash.
            _ if low < 0 && 0 < high && (high as u128) < most(plan, value) / 2 => {
                Some((high as u128 + 1).next_power_of_two() - 1)
            }
            // A residue in a wide variable.
            64 if high >> 32 > 0 => Some(self.modulus.next_power_of_two() - 1),
            _ => None,
        };
        if let Some(most) = most {
            self.assumed.push((value, most));
            value = plan.binary_imm(BinOp::And, value, most);
        }
        let (least, largest) = self.cx.range(plan, value, Sign::Unsigned);
        Some((smallvec![plan.int_like(value, 0), value], Bounds { least: least as u128, largest: largest as u128 }))
    }

    fn operation(
        &mut self,
        plan: &mut Plan,
        node: Node,
        op: &Op,
        operands: &[Operand<Bounds>],
    ) -> Option<(Step<Node>, Bounds)> {
        use BinOp::*;
        let (wraps, limit) = (self.modulus.is_power_of_two(), most(plan, node));
        let read = |operand: &Operand<Bounds>| match operand {
            Operand::Step(step) => Some(step.clone()),
            Operand::Input(input) => self.constant(plan, *input),
        };
        let mut steps: Vec<_> = operands.iter().map(read).collect::<Option<_>>()?;
        if matches!(op, Op::Binary(Mul | And)) && matches!(operands[0], Operand::Input(_)) {
            steps.reverse();
        }
        let (has_input, ends_in_input) = (
            operands.iter().any(|operand| matches!(operand, Operand::Input(_))),
            matches!(operands.last()?, Operand::Input(_)),
        );
        let ((a, x), (b, y)) = (steps.first()?.clone(), steps.last()?.clone());
        let (any, is_natural) = (Bounds { least: 0, largest: u128::MAX }, x.largest <= most(plan, a[0]) / 2);
        let mut each = |other: [Node; 2]| {
            smallvec![plan.copy_with(node, &[a[0], other[0]]), plan.copy_with(node, &[a[1], other[1]])]
        };
        let (step, bounds) = match *op {
            Op::Binary(Add) => {
                (each([b[0], b[1]]), Bounds { least: x.least + y.least, largest: x.largest + y.largest })
            }
            Op::Binary(Sub) if ends_in_input && x.least >= y.largest => (each([b[0], b[1]]), Bounds { least: 0, ..x }),
            Op::Binary(Sub) => (each([b[0], b[1]]), any),
            Op::Binary(Mul) if has_input => {
                (each([b[1]; 2]), Bounds { least: x.least * y.least, largest: x.largest * y.largest })
            }
            Op::Binary(Shl) if ends_in_input && y.largest < 64 => {
                (each([b[1]; 2]), Bounds { least: x.least, largest: x.largest << y.largest })
            }
            Op::Binary(Xor) if ends_in_input && plan.is_true(b[1]) => (smallvec![plan.neg(a[0]), plan.not(a[1])], any),
            Op::Binary(And) if has_input && y.least == y.largest && (y.largest + 1).is_power_of_two() => {
                (wraps && y.largest + 1 >= self.modulus || x.largest <= y.largest)
                    .then_some((a, Bounds { least: 0, largest: x.largest.min(y.largest) }))?
            }
            Op::Binary(op @ (URem | SRem)) if ends_in_input && (y.least, y.largest) == (self.modulus, self.modulus) => {
                (!wraps && (op == URem || is_natural && self.modulus <= limit / 2)).then_some(())?;
                (
                    a.iter().map(|&value| self.remainder(plan, value)).collect(),
                    Bounds { least: 0, largest: self.modulus - 1 },
                )
            }
            Op::Cast(cast @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
                let step = a.iter().map(|&value| plan.resize(value, plan[node].ty.bits(), Sign::Unsigned)).collect();
                (step, if cast == CastOp::SExt && !is_natural { any } else { x })
            }
            _ => return None,
        };
        match bounds.largest <= limit {
            true => Some((step, bounds)),
            false => wraps.then_some((step, Bounds { least: 0, largest: limit })),
        }
    }

    fn join(a: Bounds, b: Bounds) -> Bounds {
        Bounds { least: a.least.min(b.least), largest: a.largest.max(b.largest) }
    }
}

/// Sums with a floor, a ceiling or both. They are composed as if nothing could wrap, in at most 32 bits. Then each lane
/// takes the scalar loop's step from its own state, and has to arrive at the next lane's.
fn clamped(plan: &mut Plan, cycle: &Cycle) -> Option<()> {
    use Intrinsic::*;
    let ty = Some(plan[cycle.state].ty).filter(|ty| ty.is_int() && ty.bits() >= 8)?;
    let ops = cycle.steps.iter().filter_map(|&node| plan.op(node)).collect_vec();
    let has =
        |names: &[Intrinsic]| ops.iter().any(|(op, _)| matches!(op, Op::Intrinsic(which) if names.contains(which)));
    let restarts = ops.iter().any(|(op, args)| **op == Op::Select && !args[1..].iter().all(|&arm| cycle.contains(arm)));
    let saturates = ty.bits() < 32 && has(&[SAddSat, SSubSat]);
    let extremes: &[_] = match (saturates || has(&[SMax, UMax, USubSat]), saturates || has(&[SMin, UMin, UAddSat])) {
        (false, false) => return None,
        (true, false) if !restarts => &[SMax],
        (false, true) if !restarts => &[SMin],
        _ => &[SMax, SMin],
    };
    let sign = ops.iter().find_map(|(op, _)| sign_of(op))?;
    let mut clamps = Clamps { extremes, ty: Type::int(if ty.bits() == 8 { 16 } else { 32 }), sign };
    let (step, ()) = cycle.read(plan, &mut clamps)?;

    let starts = cycle.starts.iter().map(|&start| plan.resize(start, clamps.ty.bits(), sign)).collect_vec();
    for (&own, &start) in starts.iter().zip(&cycle.starts) {
        let back = plan.resize(own, ty.bits(), sign);
        let fits = plan.icmp(IntPred::Eq, back, start);
        plan.require(fits, Retry::Later);
    }
    let states = cycle.compose(plan, Algebra::Clamp(extremes), &starts, &step);
    let after = plan.float(Kind::Part(1), clamps.ty, &[states]);
    let [before, after] = [states, after].map(|state| plan.resize(state, ty.bits(), sign));
    let differs = plan.icmp(IntPred::Ne, cycle.next, after);
    cycle::detour_if(plan, differs);
    plan.replace_and_erase(cycle.state, before);
    Some(())
}

fn sign_of(op: &Op) -> Option<Sign> {
    use Intrinsic::*;
    match op {
        Op::Cast(cast) => cast.extension(),
        Op::Intrinsic(SMin | SMax | SAddSat | SSubSat) => Some(Sign::Signed),
        Op::Intrinsic(UMin | UMax | UAddSat | USubSat) => Some(Sign::Unsigned),
        _ => None,
    }
}

/// Reads operations as if on unbounded integers. That need only be right most of the time.
struct Clamps {
    extremes: &'static [Intrinsic],
    ty: Type,
    /// Of the state.
    sign: Sign,
}

impl Clamps {
    fn add(&self, plan: &mut Plan, step: &[Node], op: BinOp, term: Node, sign: Sign) -> Step<Node> {
        let term = plan.resize(term, self.ty.bits(), sign);
        let unbounded = cycle::identity(plan, &Algebra::Clamp(self.extremes), self.ty);
        let moved =
            |(index, &value)| if index > 0 && value == unbounded[index] { value } else { plan.binary(op, value, term) };
        step.iter().enumerate().map(moved).collect()
    }

    /// A limit that the algebra lacks is one that is seldom reached.
    fn limit(&self, plan: &mut Plan, mut step: Step<Node>, which: Intrinsic, bound: Node, sign: Sign) -> Step<Node> {
        let bound = plan.resize(bound, self.ty.bits(), sign);
        let unbounded = cycle::identity(plan, &Algebra::Clamp(self.extremes), self.ty);
        // The floor is applied first, so a ceiling has no need to lower it.
        for index in self.extremes.iter().position(|&own| own == which).map_or(0..0, |first| first + 1..step.len()) {
            if step[index] != unbounded[index] {
                step[index] = plan.intrinsic(which, &[step[index], bound]);
            } else if self.extremes[index - 1] == which {
                step[index] = bound;
            }
        }
        step
    }
}

impl Reading for Clamps {
    type Note = ();

    fn identity(&mut self, plan: &mut Plan, _: Node) -> (Step<Node>, ()) {
        (cycle::identity(plan, &Algebra::Clamp(self.extremes), self.ty), ())
    }

    fn constant(&mut self, plan: &mut Plan, value: Node) -> Option<(Step<Node>, ())> {
        let value = plan.resize(value, self.ty.bits(), self.sign);
        Some((smallvec![plan.int(self.ty, 0), value, value], ()))
    }

    fn operation(
        &mut self,
        plan: &mut Plan,
        node: Node,
        op: &Op,
        operands: &[Operand<()>],
    ) -> Option<(Step<Node>, ())> {
        use Intrinsic::*;
        let subtracts = matches!(op, Op::Binary(BinOp::Sub) | Op::Intrinsic(USubSat | SSubSat));
        let (step, input) = match operands {
            [Operand::Step(step)] if matches!(op, Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
                return Some(step.clone());
            }
            [Operand::Step((step, ())), Operand::Input(input)] => (step.clone(), *input),
            [Operand::Input(input), Operand::Step((step, ()))] if !subtracts => (step.clone(), *input),
            _ => return None,
        };
        let (ty, sign, sum) =
            (plan[node].ty, sign_of(op).unwrap_or(Sign::Signed), if subtracts { BinOp::Sub } else { BinOp::Add });
        let step = match op {
            Op::Binary(BinOp::Add | BinOp::Sub) => self.add(plan, &step, sum, input, sign),
            Op::Intrinsic(SMin | UMin) => self.limit(plan, step, SMin, input, sign),
            Op::Intrinsic(SMax | UMax) => self.limit(plan, step, SMax, input, sign),
            Op::Intrinsic(which @ (UAddSat | USubSat | SAddSat | SSubSat)) => {
                let mut step = self.add(plan, &step, sum, input, sign);
                let [least, most] =
                    [Int::min_value, Int::max_value].map(|end| plan.emit(Op::Const(end(ty.bits(), sign)), ty, &[]));
                let is_narrow = ty.bits() < self.ty.bits();
                if *which == USubSat || is_narrow && sign == Sign::Signed {
                    step = self.limit(plan, step, SMax, least, sign);
                }
                if *which != USubSat && is_narrow { self.limit(plan, step, SMin, most, sign) } else { step }
            }
            _ => return None,
        };
        Some((step, ()))
    }

    fn join((): (), (): ()) {}
}
