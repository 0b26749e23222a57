//! Nested regions: inner loops, and cycles that run for one lane after another.

use super::control::Odds;
use super::{Generator, Wide};
use crate::ir::{BinOp, Emit, IntPred, Intrinsic, Op, Sign, Type, Value};
use crate::plan::{Kind, Node, Region, Shape};
use std::collections::BTreeMap;

/// LLVM's loop strength reduction walks each path through a chain of copies, and their number grows exponentially.
const MAX_PATHS: u32 = 64;

impl Generator<'_, '_> {
    /// Leaves the values of the region's recipes in `current.lane`, where its phis must be already.
    pub(super) fn run_for_lane(&mut self, region: Region, index: Value) {
        let plan = self.plan;
        for &node in plan[region].nodes.iter().filter(|&&node| !matches!(plan[node].kind, Kind::Phi | Kind::Yield)) {
            let args: Vec<_> = plan[node].args.iter().map(|&arg| self.lane(arg, index)).collect();
            let value = self.one_lane(node, &args);
            self.current.lane.extend(value.map(|value| (node, value)));
        }
    }

    pub(super) fn serial(&mut self, region: Region) {
        let plan = self.plan;
        let phis: Vec<_> = plan[region].nodes.iter().copied().filter(|&node| plan[node].kind == Kind::Phi).collect();
        let holders: Vec<_> = phis.iter().map(|&phi| self.hold(phi, |this| this.states[&phi][0])).collect();
        let (mut carried, mut lanes) = (holders.clone(), Vec::new());
        let (branching, mut paths) = (self.branching(region, &phis), 1);
        for index in 0..self.width.total() {
            if paths > MAX_PATHS {
                (carried, paths) = (self.map(&carried, Self::hide).to_vec(), 1);
            }
            paths = branching.saturating_mul(paths);
            let index = self.count(index);
            self.current.lane = phis.iter().copied().zip(carried).collect();
            self.run_for_lane(region, index);
            carried = phis.iter().map(|&phi| self.lane(plan.next(phi), index)).collect();
            lanes.push(std::mem::take(&mut self.current.lane));
        }
        holders.into_iter().zip(carried).for_each(|(holder, next)| self.carry_on(holder, next));
        // Comparing vectors again is cheaper than gathering the lanes of a mask.
        let is_test = |node: &&Node| matches!(plan.op(**node), Some((Op::ICmp(_) | Op::FCmp(_), _)));
        for &node in lanes[0].keys().filter(|node| !is_test(node)) {
            let values: Vec<_> = lanes.iter().map(|lane| lane[&node]).collect();
            self.current.vectors[node] = Some(self.assemble(&values));
        }
        plan[region].nodes.iter().filter(is_test).for_each(|&test| self.operation(test));
    }

    /// The most ways in which a cycle's next value is computed from the last ones, as LLVM's scalar evolution counts.
    fn branching(&self, region: Region, phis: &[Node]) -> u32 {
        let (plan, mut ways) = (self.plan, BTreeMap::from_iter(phis.iter().map(|&phi| (phi, 1_u32))));
        for &node in plan[region].nodes.iter().filter(|&&node| !plan[node].ty.is_float()) {
            let Some((op, args)) = plan.op(node) else { continue };
            let sum = args.iter().filter_map(|arg| ways.get(arg)).fold(0_u32, |sum, &ways| sum.saturating_add(ways));
            // It writes these with their operand twice.
            let is_doubled = matches!(
                op,
                Op::Binary(BinOp::URem) | Op::Intrinsic(Intrinsic::Abs | Intrinsic::UAddSat | Intrinsic::USubSat)
            );
            let is_opaque = matches!(op, Op::Binary(BinOp::Xor | BinOp::Or) if !plan.is_invariant(args[1]));
            ways.insert(node, if is_opaque { 0 } else { sum.saturating_mul(1 + u32::from(is_doubled)) });
        }
        phis.iter().filter_map(|&phi| ways.get(&plan.next(phi))).copied().max().unwrap_or(0).max(1)
    }

    /// The same integer, one register at a time.
    fn hide(&mut self, value: Value) -> Value {
        let (ty, word) = (self.type_of(value), self.plan.count_type().bits());
        if !ty.is_int() {
            return value;
        }
        (0..ty.bits()).step_by(word as usize).fold(self.int(ty, 0), |whole, shift| {
            let part = self.binary_imm(BinOp::LShr, value, shift);
            let part = self.resize(part, if ty.bits() <= 32 { word.min(32) } else { word }, Sign::Unsigned);
            let part = self.emit(Op::Hide, self.type_of(part), &[part]);
            let part = self.resize(part, ty.bits(), Sign::Unsigned);
            let part = self.binary_imm(BinOp::Shl, part, shift);
            self.binary(BinOp::Or, whole, part)
        })
    }

    /// The value of `source`, in the form that the shape of `node` asks for.
    fn in_form_of(&mut self, node: Node, source: Node) -> Wide {
        if self.shapes.of(node) == Shape::Varying {
            self.vector(source)
        } else {
            [self.scalar(source)].as_slice().into()
        }
    }

    /// Gives each recipe its values from the list, in its form.
    fn define(&mut self, nodes: &[Node], mut values: &[Value]) {
        for &node in nodes {
            if self.shapes.of(node) == Shape::Varying {
                self.current.vectors[node] = values.split_off(..self.width.parts as usize).map(Wide::from);
            } else {
                self.scalars[node] = values.split_off_first().copied();
            }
        }
    }

    fn unset(&mut self, results: &[Node]) -> Vec<Value> {
        let mut values = Vec::new();
        for &node in results {
            let (ty, is_varying) = (self.plan[node].ty, self.shapes.of(node) == Shape::Varying);
            let (ty, count) = if is_varying { (ty.vector(self.width.lanes), self.width.parts) } else { (ty, 1) };
            values.extend(std::iter::repeat_n(self.poison(ty), count as usize));
        }
        values
    }

    pub(super) fn inner_loop(&mut self, node: Node, region: Region) {
        let (plan, mask) = (self.plan, self.plan.acting(node));
        let results: Vec<_> =
            plan[node].users.iter().copied().filter(|&user| matches!(plan[user].kind, Kind::Part(_))).collect();
        let (is_entered, skipped) = (self.is_occupied(mask), self.unset(&results));
        let depth = self.current.occupied.len();
        self.current.occupied.push(mask);
        let values = self.when(is_entered, Odds::Likely, &skipped, |this| this.iterate(region, &results));
        self.current.occupied.truncate(depth);
        self.define(&results, &values);
    }

    /// Without mask registers, a backend packs a phi of `i1` lanes and unpacks it again in each iteration.
    fn widen_mask(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        if ty.bits() != 1 || !ty.is_vector() || self.has_mask_registers() {
            return value;
        }
        self.resize(value, (self.unit.bits / ty.lane_count()).clamp(8, 64), Sign::Signed)
    }

    /// Runs the region until no lane wants to go on. Gives the values of `results`.
    fn iterate(&mut self, region: Region, results: &[Node]) -> Vec<Value> {
        let (plan, repeat) = (self.plan, &self.plan[self.plan.terminator(region)].args);
        let is_carried = |&node: &Node| matches!(plan[node].kind, Kind::Phi | Kind::Induction(_) | Kind::Active);
        let carried: Vec<_> = plan[region].nodes.iter().copied().filter(is_carried).collect();
        let active = carried.iter().copied().find(|&node| plan[node].kind == Kind::Active);
        let is_uniform = self.shapes.is_uniform_loop(plan, region);
        let mut starts: Vec<_> = carried.iter().flat_map(|&node| self.in_form_of(node, plan[node].args[0])).collect();
        let first_kept = starts.len();
        starts.extend(self.unset(results));
        let wide_starts = self.map(&starts, Self::widen_mask);
        let header = self.new_merge(&wide_starts);
        let wide_phis = self.enter(&header, &wide_starts);
        let phis = self.zip(&wide_phis, &starts, |this, phi, start| {
            if this.type_of(phi) == this.type_of(start) { phi } else { this.icmp_imm(IntPred::Slt, phi, 0) }
        });
        self.define(&carried, &phis);
        self.current.occupied.extend(active);
        plan[region].nodes.iter().for_each(|&node| self.recipe(node));

        let output =
            |&part: &Node| if let Kind::Part(index) = plan[part].kind { repeat[1 + index as usize] } else { part };
        let mut values: Vec<_> = results.iter().flat_map(|part| self.in_form_of(*part, output(part))).collect();
        let (again, going_on) = if is_uniform {
            (self.freeze(self.scalar(repeat[0])), active.map(|active| self.vector(active)))
        } else {
            // A lane that has left keeps the values of its last iteration, and cannot keep the loop going.
            let active = self.vector(active.expect("a loop that lanes leave one by one has a mask"));
            let kept = itertools::izip!(active.iter().cycle(), &values, &phis[first_kept..]);
            values = kept.map(|(&active, &value, &kept)| self.select(active, value, kept)).collect();
            let place = carried.iter().take_while(|&&node| plan[node].kind != Kind::Active);
            let place: usize = place.map(|&node| self.in_form_of(node, node).len()).sum();
            let (mut going_on, mut all_may) =
                (Wide::from(&wide_phis[place..][..active.len()]), self.int(Type::BOOL, 1));
            for (condition, value) in plan.conjuncts(repeat[0], true) {
                let holds = self.in_form_of(condition, condition);
                let holds = self.map(&holds, |this, holds| {
                    let holds = this.freeze(holds);
                    let holds = if value { holds } else { this.not(holds) };
                    this.widen_mask(holds)
                });
                match self.shapes.is_uniform(condition) {
                    true => all_may = self.binary(BinOp::And, all_may, holds[0]),
                    false => going_on = self.zip(&going_on, &holds, |this, a, b| this.binary(BinOp::And, a, b)),
                }
            }
            let remaining = self.tree(&going_on, &mut |this, a, b| this.binary(BinOp::Or, a, b));
            let remaining = self.icmp_imm(IntPred::Slt, remaining, 0);
            let any_will = self.any(&[remaining]);
            (self.binary(BinOp::And, any_will, all_may), Some(going_on))
        };
        let mut nexts = Vec::new();
        for &node in &carried {
            nexts.extend(match plan[node].kind {
                Kind::Active => going_on.clone().expect("the mask was made"),
                Kind::Phi => self.in_form_of(node, plan.next(node)),
                _ => {
                    let [current, step] = [node, plan.step(node)].map(|source| self.in_form_of(node, source));
                    self.zip(&current, &step, Self::advance)
                }
            });
        }
        let nexts = self.map(&[&nexts[..], &values].concat(), Self::widen_mask);
        self.feed(&header, &nexts);
        let (latch, exit) = (self.builder.block, self.builder.new_block());
        self.fork(again, Odds::Likely, [header.block, exit]);
        self.builder.function[latch].hints = self.vector_hints();
        self.builder.block = exit;
        values
    }
}
