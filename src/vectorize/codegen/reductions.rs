//! Delayed values, scans and reductions.

use super::{Generator, Wide};
use crate::host::Features;
use crate::ir::{BinOp, Emit, Flags, Int, IntPred, Intrinsic, Lanes, Op, Sign, Type, Value};
use crate::plan::{Fold, Kind, Node};

const ADD: Op = Op::Binary(BinOp::Add);

impl Generator<'_, '_> {
    /// A vector phi for each part.
    fn accumulators(&mut self, node: Node, start: Value) -> Wide {
        self.each_part(|this, _| this.hold(node, |this| this.splat(start)))
    }

    /// Gives the accumulators' new values.
    fn accumulate(
        &mut self,
        phis: &[Value],
        terms: &[Value],
        mut step: impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Wide {
        self.zip(phis, terms, |this, phi, term| {
            let next = step(this, phi, term);
            let next = this.if_live(next, phi);
            this.carry_on(phi, next);
            next
        })
    }

    /// `current` moved up by a lane, below it the last of `earlier`.
    pub(super) fn shift_in(&mut self, earlier: Value, current: Value) -> Value {
        if self.width.lanes.scalable {
            return self.scalable_shift_in(earlier, current);
        }
        let lanes = self.width.lanes.min;
        self.shuffle(earlier, current, lanes - 1..2 * lanes - 1)
    }

    pub(super) fn previous(&mut self, node: Node) {
        let (start, values) = (self.states[&node][0], self.vector(self.plan.next(node)));
        let phi = self.hold(node, |this| this.splat(start));
        let mut next = values[values.len() - 1];
        if self.current.live.is_some() {
            let last = self.last_of(next);
            next = self.splat(last);
        }
        self.carry_on(phi, next);
        self.current.vectors[node] = Some(self.zip(&[&[phi], &values[..]].concat(), &values, Self::shift_in));
    }

    /// Each lane combined with all below it.
    pub(super) fn prefixes(&mut self, op: &Op, mut vector: Value, flags: Flags) -> Value {
        let (ty, lanes) = (self.type_of(vector), self.width.lanes.min);
        let neutral = self.emit(Op::Const(op.neutral(ty).expect("the operation has a neutral element")), ty, &[]);
        // Shifts are cheap within 128 bits. Beyond, the last lane of a group goes to all of the next.
        let group = (128 / ty.bits().next_power_of_two()).clamp(1, lanes);
        for distance in (0..lanes.ilog2()).map(|step| 1 << step) {
            let source = |lane: u32| match distance < group {
                true => (lane % group >= distance).then(|| lane - distance),
                false => (lane & distance != 0).then(|| lane / distance * distance - 1),
            };
            let moved = self.shuffle(vector, neutral, (0..lanes).map(|lane| source(lane).unwrap_or(lanes + lane)));
            vector = self.flagged(op.clone(), ty, &[vector, moved], flags);
        }
        vector
    }

    pub(super) fn scan(&mut self, node: Node, op: &Op) {
        let (start, terms, flags) = (self.states[&node][0], self.vector(self.plan.term(node)), self.plan[node].flags);
        let (phi, lanes) = (self.hold(node, |this| this.splat(start)), self.width.lanes.min);
        let (mut total, mut inclusive) = (phi, Wide::new());
        let exclusive = self.map(&terms, |this, term| {
            let (ty, term) = (this.type_of(term), this.freeze(term));
            let own = this.prefixes(op, term, flags);
            let after = this.flagged(op.clone(), ty, &[total, own], flags);
            let before = match op {
                &ADD => this.sub(after, term),
                _ => this.shift_in(total, after),
            };
            let all = this.permute(own, (0..lanes).map(|_| lanes - 1));
            total = this.flagged(op.clone(), ty, &[total, all], flags);
            inclusive.push(after);
            before
        });
        self.carry_on(phi, total);
        self.current.vectors[node] = Some(exclusive);
        self.define_parts(node, |_, _| inclusive.clone());
    }

    pub(super) fn reduce(&mut self, node: Node, fold: &Fold) {
        let (ty, terms, flags) = (self.plan[node].ty, self.vector(self.plan.term(node)), self.plan[node].flags);
        let neutral = if let Fold::Combine(op) = fold { op.neutral(ty) } else { ADD.neutral(ty) };
        let neutral = self.emit(Op::Const(neutral.expect("the operation has a neutral element")), ty, &[]);
        if let Fold::Widening(most) = fold {
            let terms = self.only_live(&terms);
            let sum = self.widened_sum(&terms, *most, ty.bits());
            let phi = self.hold(node, |this| this.int_like(sum, 0));
            let next = self.add(phi, sum);
            return self.carry_on(phi, next);
        }
        let phis = self.accumulators(node, neutral);
        match fold {
            Fold::Combine(op) => {
                _ = self
                    .accumulate(&phis, &terms, |this, a, b| this.flagged(op.clone(), this.type_of(a), &[a, b], flags))
            }
            Fold::Horner => {
                // What came before the loop is the term of the lane before the first.
                let (start, last) = (self.states[&node][0], phis[phis.len() - 1]);
                self.builder.function[last].args[0] = self.before_loop(|this| {
                    let (zeros, lane) = (this.splat(neutral), this.count(this.width.lanes.min - 1));
                    this.emit(Op::InsertLane, this.type_of(zeros), &[zeros, start, lane])
                });
                let stride = self.before_loop(|this| {
                    let stride = this.power(this.scalar(this.plan.factor(node)), this.width.total());
                    this.splat(stride)
                });
                self.accumulate(&phis, &terms, |this, sum, term| {
                    let scaled = this.mul(sum, stride);
                    this.add(scaled, term)
                });
            }
            Fold::Moment => {
                let sums = self.accumulate(&phis, &terms, Self::add);
                let (second, all) = (self.hold(node, |this| this.splat(neutral)), self.tree(&sums, &mut Self::add));
                self.accumulate(&[second], &[all], Self::add);
            }
            Fold::Bounded(sign) => {
                let sums = self.accumulate(&phis, &terms, Self::add);
                let strays = self.strays(node, *sign, &sums, &terms);
                self.define_parts(node, |this, _| this.each_part(|_, _| strays));
            }
            Fold::Widening(_) => {}
        }
    }

    /// The lanes in which some part has added more than its share of the room that the sum started with.
    fn strays(&mut self, node: Node, sign: Sign, sums: &[Value], terms: &[Value]) -> Value {
        let (start, bits) = (self.states[&node][0], self.plan[node].ty.bits());
        let [share, bias] = self.before_loop(|this| {
            let [least, most] = [Int::min_value(bits, sign), Int::max_value(bits, sign)]
                .map(|end| this.int_like(start, end.value(sign)));
            let (above, below) = (this.sub(most, start), this.sub(start, least));
            let room = if sign == Sign::Signed { this.intrinsic(Intrinsic::UMin, &[above, below]) } else { above };
            let shift = this.width.total().next_power_of_two().ilog2();
            let limit = if this.width.lanes.scalable {
                this.scalable_share(room)
            } else if shift < bits {
                this.binary_imm(BinOp::LShr, room, shift)
            } else {
                this.int_like(room, 0)
            };
            // Rounded down to all ones, so that one test of the high bits serves all parts.
            let limit = this.binary_imm(BinOp::Or, limit, 1);
            let (ones, zeros) = (
                this.int_like(limit, Int::max_value(bits, Sign::Signed).value(Sign::Signed)),
                this.intrinsic(Intrinsic::Ctlz, &[limit]),
            );
            let share = this.binary(BinOp::LShr, ones, zeros);
            [this.not(share), this.binary_imm(BinOp::LShr, share, 1)].map(|value| this.splat(value))
        });
        let seen = self.zip(sums, terms, |this, sum, term| {
            if sign == Sign::Signed { this.add(sum, bias) } else { this.binary(BinOp::Or, sum, term) }
        });
        let seen = self.tree(&seen, &mut |this, a, b| this.binary(BinOp::Or, a, b));
        let excess = self.binary(BinOp::And, seen, share);
        self.icmp_imm(IntPred::Ne, excess, 0)
    }

    /// One vector of at least `bits`-bit lanes with the same sum as the terms, none of which is above `most`.
    fn widened_sum(&mut self, terms: &[Value], most: u64, bits: u32) -> Value {
        // Lanes that do not fill a register may as well be wider.
        let fitting = (self.unit.register_bits(self.width.lanes) / self.width.lanes.min)
            .clamp(self.type_of(terms[0]).bits(), bits);
        let mut sums: Vec<_> =
            terms.iter().map(|&term| (self.resize(term, fitting, Sign::Unsigned), u128::from(most))).collect();
        loop {
            let own = self.type_of(sums[0].0).bits();
            let mut merged: Vec<(Value, u128)> = Vec::new();
            for (sum, most) in sums {
                match merged.last_mut().filter(|last| own >= bits || (last.1 + most) >> own == 0) {
                    Some(last) => *last = (self.add(last.0, sum), last.1 + most),
                    None => merged.push((sum, most)),
                }
            }
            if own >= bits {
                return merged[0].0;
            }
            sums = merged.into_iter().map(|(sum, most)| self.add_neighbours(sum, most)).collect();
        }
    }

    /// Fewer and wider lanes with the same sum, and the most that one of them holds.
    fn add_neighbours(&mut self, vector: Value, most: u128) -> (Value, u128) {
        let (ty, features) = (self.type_of(vector), self.unit.features);
        let by_absolute_differences = match (ty.bits(), ty.lane_count()) {
            (8, 16) if features.contains(Features::SSE2) => Some("x86.sse2.psad.bw"),
            (8, 32) if features.contains(Features::AVX2) => Some("x86.avx2.psad.bw"),
            (8, 64) if features.contains(Features::AVX512BW) && self.unit.bits >= 512 => Some("x86.avx512.psad.bw.512"),
            _ => None,
        };
        if let Some(name) = by_absolute_differences {
            let (zero, sums) = (self.int(ty, 0), Type::I64.vector(Lanes::fixed(ty.lane_count() / 8)));
            return (self.emit(Op::Intrinsic(Intrinsic::Vector(name)), sums, &[vector, zero]), 8 * most);
        } else if features.contains(Features::NEON) && !self.width.lanes.scalable && ty.bits() * ty.lane_count() == 128
        {
            let pairs = Type::int(2 * ty.bits()).vector(Lanes::fixed(ty.lane_count() / 2));
            return (self.named("aarch64.neon.uaddlp", pairs, &[vector]), 2 * most);
        } else if ty.lane_count() == 1 || self.width.lanes.scalable && ty.lane_count() == 2 {
            return (self.resize(vector, 2 * ty.bits(), Sign::Unsigned), most);
        }
        let pairs = self.reinterpret(vector, Type::int(2 * ty.bits()));
        let (low, high) = (
            self.binary_imm(BinOp::And, pairs, (1_u64 << ty.bits()) - 1),
            self.binary_imm(BinOp::LShr, pairs, ty.bits()),
        );
        (self.add(low, high), 2 * most)
    }

    /// Brings the recipe's state up to date, from the values that its holders have after the loop.
    pub(super) fn conclude(&mut self, node: Node, held: &[Value]) {
        let state = match &self.plan[node].kind {
            Kind::Induction(_) => return,
            Kind::Compress(_) => return self.flush(node, held),
            Kind::Previous | Kind::Scan(_) => vec![self.last_of(held[0])],
            &Kind::Compose(_, distance) => self.composed_states(held[0], distance),
            Kind::Carryless(matrix) if self.type_of(held[0]).is_vector() => vec![self.unfold(node, matrix, held)],
            Kind::Reduce(fold) => self.conclude_reduction(node, fold, held),
            _ => held.to_vec(),
        };
        self.states.insert(node, state);
    }

    fn conclude_reduction(&mut self, node: Node, fold: &Fold, held: &[Value]) -> Vec<Value> {
        let (ty, flags, state) = (self.plan[node].ty, self.plan[node].flags, self.states[&node].clone());
        let sum = |this: &mut Self, start: Value, parts: &[Value]| {
            let total = this.horizontal(&ADD, parts, Flags::empty());
            let total = this.resize(total, ty.bits(), Sign::Unsigned);
            this.add(start, total)
        };
        match fold {
            Fold::Combine(op) => {
                let total = self.horizontal(op, held, flags);
                vec![self.flagged(op.clone(), ty, &[state[0], total], flags)]
            }
            Fold::Widening(_) | Fold::Bounded(_) => vec![sum(self, state[0], held)],
            Fold::Horner => {
                let (factor, lanes) = (self.scalar(self.plan.factor(node)), self.width.lanes.min);
                let weights: Vec<_> = (0..lanes).rev().map(|after| self.power(factor, after)).collect();
                let (weights, stride) = (self.assemble(&weights)[0], self.power(factor, lanes));
                let stride = self.splat(stride);
                let merged = held[1..].iter().fold(held[0], |earlier, &part| {
                    let scaled = self.mul(earlier, stride);
                    self.add(scaled, part)
                });
                let weighted = self.mul(merged, weights);
                vec![self.horizontal(&ADD, &[weighted], Flags::empty())]
            }
            // A term was in iteration `done + lane - width * blocks`, and the second sum has it once per block.
            Fold::Moment => {
                let (sums, second) = held.split_at(held.len() - 1);
                let one = self.int(ty, 1);
                let (done, width) = (self.times(one, self.done), self.iterations(self.width));
                let back = self.times(one, width);
                let [done, back] = [done, self.neg(back)].map(|value| self.splat(value));
                let mut weighted = self.each_part(|this, part| {
                    let places = this.steps(one, part);
                    let places = this.add(places, done);
                    this.mul(sums[part as usize], places)
                });
                weighted.push(self.mul(second[0], back));
                vec![sum(self, state[0], sums), sum(self, state[1], &weighted)]
            }
        }
    }

    fn power(&mut self, base: Value, exponent: u32) -> Value {
        if exponent == 0 {
            return self.int_like(base, 1);
        }
        let root = self.power(base, exponent / 2);
        let square = self.mul(root, root);
        if exponent % 2 == 1 { self.mul(square, base) } else { square }
    }
}
