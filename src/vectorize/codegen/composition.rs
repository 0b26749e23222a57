//! Recurrences whose steps compose. The uses decide the code: a tree if only the last state is needed, else a scan.

use super::{Generator, Wide, hoisting::Hoisting};

use crate::ir::{BinOp, CastOp, Emit, Int, IntPred, Lanes, Op, Sign, Type, Value};
use crate::plan::{Algebra, Composer, Node, Step};
use itertools::Itertools;

impl Composer for Hoisting<'_, '_, '_> {
    fn is_fixed(&self, value: Value) -> bool {
        self.0.is_fixed(value)
    }

    fn pick_bytes(&mut self, table: Value, places: Value) -> Option<Value> {
        // What is fixed has to stay so.
        (!self.is_fixed(table) || !self.is_fixed(places)).then_some(())?;
        let (ty, code) = (self.0.type_of(table), &mut *self.0);
        let bytes = ty.bytes() * ty.lane_count();
        (bytes >= 16 && code.shuffle_span(Type::I8).is_some() && !code.plan.layout.big_endian).then_some(())?;
        let [table, places] = [table, places].map(|value| code.reinterpret(value, Type::I8));
        let own_lane = code.constants(Type::I8, (0..bytes).map(|byte| Int::new(8, byte % 16 - byte % ty.bytes())));
        let places = code.binary(BinOp::Or, places, own_lane);
        let picked = code.pick_within_16(table, places);
        Some(code.cast(CastOp::Bitcast, picked, ty))
    }
}

impl Hoisting<'_, '_, '_> {
    /// Lanes of the steps `a` followed by `b`.
    fn shuffle(&mut self, a: &[Value], b: &[Value], lanes: &[u32]) -> Step<Value> {
        let pick = |(&a, &b): (&Value, &Value)| {
            let ty = self.type_of(a);
            let is_whole = lanes.iter().copied().eq(0..ty.lane_count());
            if is_whole {
                a
            } else {
                self.emit(Op::Shuffle(lanes.into()), ty.vector(Lanes::fixed(lanes.len() as u32)), &[a, b])
            }
        };
        a.iter().zip(b).map(pick).collect()
    }

    /// In each lane, the step from the vector's start through that lane, of those that are multiples of `distance` apart.
    fn prefixes(&mut self, algebra: &Algebra, mut step: Step<Value>, distance: u32) -> Step<Value> {
        let ty = self.type_of(step[0]);
        let identity =
            algebra.identity(ty.bits()).into_iter().map(|int| self.emit(Op::Const(int), ty, &[])).collect_vec();
        let lanes = ty.lane_count();
        // Shifts are cheap within 128 bits. Beyond, the last lanes of a group go to all of the next.
        let group = if distance.is_power_of_two() { lanes_in_128_bits(ty) } else { lanes };
        for reach in std::iter::successors(Some(distance), |reach| Some(2 * reach)).take_while(|&reach| reach < lanes) {
            let source = |lane: u32| match reach < group {
                true => (lane % group >= reach).then(|| lane - reach),
                false => (lane & reach != 0).then(|| lane / reach * reach - distance + lane % distance),
            };
            let sources = (0..lanes).map(|lane| source(lane).unwrap_or(lanes + lane)).collect_vec();
            let earlier = self.shuffle(&step, &identity, &sources);
            step = algebra.compose(self, &earlier, &step);
        }
        step
    }

    /// All lanes of a power of two of vectors as one step. Each round composes neighbouring iterations.
    fn total(&mut self, algebra: &Algebra, steps: &[Step<Value>]) -> Step<Value> {
        let ty = self.type_of(steps[0][0]);
        let places = (0..ty.lane_count() * steps.len() as u32).collect_vec();
        let mut level = steps.iter().cloned().zip(places.chunks(ty.lane_count() as usize).map(Vec::from)).collect_vec();
        while level.len() > 1 || level[0].1.len() > 1 {
            let halve = |pair: &[(Step<Value>, Vec<u32>)]| {
                let (lanes, places) = (pair[0].1.len(), pair.iter().flat_map(|half| half.1.clone()).collect_vec());
                // A lane stays in its 128 bits where it can, so the places get out of order.
                let firsts = places.iter().positions(|place| place % 2 == 0);
                let firsts = firsts.sorted_by_key(|lane| lane % lanes / lanes_in_128_bits(ty) as usize).collect_vec();
                let seconds =
                    firsts.iter().filter_map(|&first| places.iter().position(|&place| place == places[first] + 1));
                let [first, second] = [firsts.clone(), seconds.collect()].map(|lanes| {
                    self.shuffle(
                        &pair[0].0,
                        &pair[pair.len() - 1].0,
                        &lanes.iter().map(|&lane| lane as u32).collect_vec(),
                    )
                });
                (algebra.compose(self, &first, &second), firsts.iter().map(|&lane| places[lane] / 2).collect())
            };
            level = level.chunks(2).map(halve).collect();
        }
        let zero = self.0.count(0);
        level[0].0.iter().map(|&vector| self.emit(Op::ExtractLane, ty.lane(), &[vector, zero])).collect()
    }
}

fn lanes_in_128_bits(ty: Type) -> u32 {
    (128 / ty.bits().next_power_of_two()).clamp(1, ty.lane_count())
}

impl Generator<'_, '_> {
    pub(super) fn composition(&mut self, node: Node, algebra: &Algebra, distance: u32) {
        if self.plan[node].ty == Type::BOOL {
            return self.bit_scan(node);
        }
        let steps = self.steps_by_register(node, distance);
        let is_fixed = steps[0].iter().all(|&coefficient| self.is_fixed(coefficient));
        if distance == 1 && self.plan.is_only_final(node) && !is_fixed {
            return self.composed_reduction(node, algebra, &steps);
        }
        let (starts, lanes) = (self.states[&node].clone(), self.type_of(steps[0][0]).lane_count());
        // In each lane, the state that the first step of its chain starts from.
        let mut carried = self.hold(node, |this| {
            let ty = this.type_of(steps[0][0]);
            let first = (0..).zip(&starts).fold(this.poison(ty), |vector, (lane, &start)| {
                let args = [vector, this.freeze(start), this.count(lane)];
                this.emit(Op::InsertLane, ty, &args)
            });
            this.permute(first, (0..lanes).map(|lane| lane % distance))
        });
        let (holder, ends) = (carried, (0..lanes).map(|lane| lanes - distance + lane % distance).collect_vec());
        let ahead = (is_fixed && distance == 1).then(|| self.leapfrog(node, algebra, &steps, starts[0]));
        let delayed = (0..lanes).map(|lane| if lane < distance { lane } else { lanes + lane - distance }).collect_vec();
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for (index, step) in steps.into_iter().enumerate() {
            let code = &mut Hoisting(self);
            let (states, next) = match &ahead {
                Some(ahead) => (ahead[index], code.0.permute(ahead[index], ends.iter().copied())),
                None => {
                    let own = code.prefixes(algebra, step, distance);
                    // Taking the last lanes of the steps, and not of the states, keeps a shuffle out of the chain.
                    let whole = code.shuffle(&own, &own, &ends);
                    let turned =
                        if lanes % distance == 0 { carried } else { code.0.permute(carried, ends.iter().copied()) };
                    (algebra.apply(code, &own, carried), algebra.apply(code, &whole, turned))
                }
            };
            before.push(self.shuffle(carried, states, delayed.iter().copied()));
            after.push(states);
            carried = next;
        }
        self.carry_on(holder, carried);
        let [before, after] = [before, after].map(|registers| self.as_parts(&registers));
        self.current.vectors[node] = Some(before);
        self.define_parts(node, |_, _| after.clone());
    }

    /// Frozen: where the scalar loop drops a value that is poison, a coefficient of 0 would not.
    fn steps_by_register(&mut self, node: Node, distance: u32) -> Vec<Step<Value>> {
        let fitting = self.unit.bits / self.plan[node].ty.bits().next_power_of_two().max(8);
        let lanes = fitting.max(distance.next_power_of_two()).clamp(2, self.width.lanes.min);
        let mut steps = vec![Step::new(); (self.width.total() / lanes) as usize];
        for &coefficient in &self.plan[node].args[distance as usize..] {
            let (parts, code) = (self.vector(coefficient), &mut Hoisting(self));
            for (index, step) in (0..).zip(&mut steps) {
                let (part, first) = (index * lanes / code.0.width.lanes.min, index * lanes % code.0.width.lanes.min);
                let whole = [code.freeze(parts[part as usize])];
                step.extend(code.shuffle(&whole, &whole, &(first..first + lanes).collect_vec()));
            }
        }
        steps
    }

    fn as_parts(&mut self, registers: &[Value]) -> Wide {
        registers.chunks(registers.len() / self.width.parts as usize).map(|part| self.concatenate(part)).collect()
    }

    fn composed_reduction(&mut self, node: Node, algebra: &Algebra, mut steps: &[Step<Value>]) {
        let start = self.states[&node][0];
        let holder = self.hold(node, |this| this.freeze(start));
        let (code, mut state) = (&mut Hoisting(self), holder);
        while let Some(some) = steps.len().checked_ilog2().and_then(|log| steps.split_off(..1 << log)) {
            let total = code.total(algebra, some);
            state = algebra.apply(code, &total, state);
        }
        self.carry_on(holder, state);
    }

    /// Where all steps are the same, each lane keeps a state of its own, and takes a block's steps at once.
    fn leapfrog(&mut self, node: Node, algebra: &Algebra, steps: &[Step<Value>], start: Value) -> Vec<Value> {
        let (ty, code) = (self.type_of(steps[0][0]), &mut Hoisting(self));
        let own = code.prefixes(algebra, steps[0].clone(), 1);
        let register = code.shuffle(&own, &own, &vec![ty.lane_count() - 1; ty.lane_count() as usize]);
        let reaches = (1..steps.len()).fold(vec![own], |mut reaches, index| {
            reaches.push(algebra.compose(code, &reaches[index - 1], &register));
            reaches
        });
        let last = &reaches[steps.len() - 1];
        let block = code.shuffle(last, last, &vec![ty.lane_count() - 1; ty.lane_count() as usize]);
        let states = reaches.iter().map(|reach| {
            let holder = self.hold(node, |this| {
                let start = this.freeze(start);
                let start = this.emit(Op::Splat, ty, &[start]);
                algebra.apply(&mut Hoisting(this), reach, start)
            });
            let next = algebra.apply(&mut Hoisting(self), &block, holder);
            self.carry_on(holder, next);
            holder
        });
        states.collect()
    }

    /// The states that a composition has reached, from its first holder.
    pub(super) fn composed_states(&mut self, held: Value, distance: u32) -> Vec<Value> {
        if !self.type_of(held).is_vector() {
            return vec![held];
        }
        let state = |lane| {
            let lane = self.count(lane);
            self.extract(&[held], lane)
        };
        (0..distance).map(state).collect()
    }

    /// `state & keep ^ flip` on masks as numbers. With the flips so far taken out, a state is either set or handed
    /// on, as a carry is in an addition.
    fn bit_scan(&mut self, node: Node) {
        let (start, lanes) = (self.states[&node][0], self.width.lanes.min);
        let holder = self.hold(node, |this| this.freeze(start));
        let [_, keep, flip] = self.plan.args(node);
        let always_keeps = self.plan.is_true(keep);
        let [keep, flip] = [keep, flip].map(|mask| {
            let parts = self.vector(mask);
            self.map(&parts, Self::freeze)
        });
        let (mut state, mut before, mut after, at_once) = (holder, Wide::new(), Wide::new(), (64 / lanes) as usize);
        for (keep, flip) in keep.chunks(at_once).zip(flip.chunks(at_once)) {
            let (bits, keep, flip) = (lanes * keep.len() as u32, self.bitmask(keep), self.bitmask(flip));
            let keep = if always_keeps { self.int_like(flip, -1) } else { keep };
            let flipped =
                (0..bits.next_power_of_two().ilog2()).fold(self.binary_imm(BinOp::Shl, flip, 1), |sum, round| {
                    let moved = self.binary_imm(BinOp::Shl, sum, 1 << round);
                    self.binary(BinOp::Xor, sum, moved)
                });
            let (drops, first) = (self.not(keep), self.resize(state, bits, Sign::Unsigned));
            let sets = self.binary(BinOp::And, drops, flipped);
            let passes = self.binary(BinOp::Or, keep, sets);
            let sum = self.add(passes, sets);
            let sum = self.add(sum, first);
            let carries = self.binary(BinOp::Xor, sum, keep);
            let earlier = self.binary(BinOp::Xor, carries, flipped);
            let kept = self.binary(BinOp::And, earlier, keep);
            let later = self.binary(BinOp::Xor, kept, flip);
            state = self.icmp_imm(IntPred::Slt, later, 0);
            before.extend(self.masks_of(earlier));
            after.extend(self.masks_of(later));
        }
        self.carry_on(holder, state);
        self.current.vectors[node] = Some(before);
        self.define_parts(node, |_, _| after.clone());
    }
}
