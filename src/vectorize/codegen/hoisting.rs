//! Keeps out of a vector loop what is the same in each of its blocks.

use super::{Generator, Wide};
use crate::ir::{BinOp, Emit, Int, Op, Type, Value, fold};
use crate::plan::{Kind, Node, Region};
use itertools::Itertools;

/// Emits what does not change before the loop, and folds what is constant in each lane.
pub(super) struct Hoisting<'a, 'b, 'c>(pub &'a mut Generator<'b, 'c>);

impl Emit for Hoisting<'_, '_, '_> {
    type Value = Value;

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if let Some(lanes) = self.fold(&op, ty, args) {
            return match lanes.iter().all_equal_value() {
                Ok(same) => self.0.emit(Op::Const(same.clone()), ty, &[]),
                Err(_) => self.0.constants(ty.lane(), lanes.into_iter()),
            };
        }
        if args.iter().all(|&arg| self.0.is_fixed(arg)) {
            self.0.before_loop(|this| this.emit(op, ty, args))
        } else {
            self.0.emit(op, ty, args)
        }
    }

    fn type_of(&self, value: Value) -> Type {
        self.0.type_of(value)
    }

    fn as_constant(&self, value: Value) -> Option<&Int> {
        self.0.as_constant(value)
    }
}

impl Hoisting<'_, '_, '_> {
    fn constant_lane(&self, value: Value, lane: u32) -> Option<&Int> {
        match &self.0.builder.function[value].op {
            Op::Const(int) => Some(int),
            Op::ConstVector(ints) => ints.get(lane as usize),
            _ => None,
        }
    }

    fn fold(&self, op: &Op, ty: Type, args: &[Value]) -> Option<Vec<Int>> {
        let count = self.type_of(*args.first()?).lane_count();
        let lane = |lane: u32| match op {
            Op::Shuffle(sources) => {
                let source = sources[lane as usize];
                self.constant_lane(args[(source / count) as usize], source % count).cloned()
            }
            Op::ExtractLane => self.constant_lane(args[0], self.as_constant(args[1])?.to_u64()? as u32).cloned(),
            _ => {
                let known: Option<Vec<_>> = args.iter().map(|&arg| self.constant_lane(arg, lane)).collect();
                fold::constant(op, ty, &known?)
            }
        };
        (0..ty.lane_count()).map(lane).collect()
    }
}

impl Generator<'_, '_> {
    /// The loop's blocks are made after its preheader.
    pub(super) fn is_fixed(&self, value: Value) -> bool {
        self.builder.function[value].block.is_none_or(|block| block <= self.current.preheader)
    }

    /// Whether this many iterations move an induction by a multiple of `period`. Then, for the iterations in a block, it
    /// has the same remainder in each.
    pub(super) fn repeats(&self, induction: Node, iterations: u32, period: u64) -> bool {
        let step = self.plan.small(self.plan.step(induction)).unwrap_or(1);
        !self.width.is_predicated() && (i128::from(step) * i128::from(iterations)) % i128::from(period) == 0
    }

    /// The low bits of an induction, if they are the same in each block.
    pub(super) fn low_bits_of_induction(&mut self, node: Node) -> Option<Wide> {
        let (Op::Binary(BinOp::And), &[induction, mask]) = self.plan.op(node)? else { return None };
        let period = self.plan.as_constant(mask)?.to_u64()?.checked_add(1)?.checked_next_power_of_two()?;
        let is_induction = self.plan[induction].kind == Kind::Induction(Region::BODY);
        (is_induction && self.repeats(induction, self.width.total(), period)).then_some(())?;
        let different =
            (1..=self.width.parts).find(|parts| self.repeats(induction, parts * self.width.lanes.min, period))?;
        let [start, step, mask] =
            [self.plan.start(induction), self.plan.step(induction), mask].map(|arg| self.scalar(arg));
        Some(self.before_loop(|this| {
            this.each_part(|this, part| {
                let (start, offsets, mask) = (this.splat(start), this.steps(step, part % different), this.splat(mask));
                let whole = this.add(start, offsets);
                this.binary(BinOp::And, whole, mask)
            })
        }))
    }
}
