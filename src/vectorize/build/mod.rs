//! Makes the first plan from the scalar loop.
//!
//! An edge that leaves the planned blocks becomes a guard. Other branches become masks, and their
//! phis selects. A mask is made with selects too, so that it is not poison in a lane that is off.

mod calls;
mod flow;
mod prune;

pub use prune::scalar_loop;

use super::{Reason, Refusal, context::Context};
use crate::ir::{BinOp, Block, Emit, Flags, Function, IntPred, Loop, Op, Sign, Type, Value};
use crate::plan::{Access, Cause, Feature, Kind, Node, Plan, Reach, Region};
use itertools::Itertools;
use rustc_hash::FxHashMap;

pub fn build(cx: &Context) -> Result<Plan, Refusal> {
    let function = cx.env.function();
    let plan = Plan::new(function.layout);
    let mut builder = PlanBuilder { cx, function, plan, values: <_>::default(), edges: <_>::default() };
    let all = builder.plan.truth(true);
    builder.region(cx.scalar.id, Region::BODY, all)?;
    builder.resume();
    Ok(builder.plan)
}

struct PlanBuilder<'a, 'b, 'c> {
    cx: &'c Context<'a, 'b>,
    function: &'a Function,
    plan: Plan,
    values: FxHashMap<Value, Node>,
    /// The lanes that take an edge, out of those that start the iteration of the loop around it.
    edges: FxHashMap<(Block, Block), Node>,
}

impl PlanBuilder<'_, '_, '_> {
    fn value(&mut self, value: Value) -> Node {
        let op = match &self.function[value].op {
            _ if self.values.contains_key(&value) => return self.values[&value],
            op @ (Op::Const(_) | Op::Poison) => op.clone(),
            _ => Op::Host(value),
        };
        self.plan.emit(op, self.function[value].ty, &[])
    }

    fn incoming(&mut self, phi: Value, from: Block) -> Node {
        self.value(self.function.incoming_from(phi, from).expect("a phi has a value for each predecessor"))
    }

    /// Fills `region` with one iteration of the loop, for the lanes in `active`.
    fn region(&mut self, id: Loop, region: Region, active: Node) -> Result<(), Refusal> {
        let (function, data) = (self.function, &self.cx.env.analyses.loops[id]);
        let (preheader, latch) = data.preheader.zip(data.latch).ok_or(Reason::Irregular)?;
        for (index, phi) in (0..).zip(function.phis(data.header)) {
            let ty = function[phi].ty;
            let older = self.plan.recipes.len();
            let start = match region {
                Region::BODY => self.plan.float(Kind::State(index), ty, &[]),
                _ => self.incoming(phi, preheader),
            };
            self.values.insert(phi, self.plan.append(region, Kind::Phi, ty, &[start, start]));
            self.plan.attribute(older, Some(phi));
        }
        let mut masks = Vec::new();
        for step in flow::steps(self.cx.env.analyses, id, &self.cx.scalar.planned)? {
            let entries = step.entries.iter().map(|edge| self.edges[edge]).collect_vec();
            let own = || entries.into_iter().reduce(|a, b| self.plan.or_else(a, b));
            let local = step.twin.map(|twin| masks[twin]).or_else(own).unwrap_or_else(|| self.plan.truth(true));
            masks.push(local);
            let mask = self.plan.and_then(active, local);
            if let Some(inner) = step.inner {
                self.inner_loop(inner, region, local, mask)?;
                continue;
            }
            for &inst in &function[step.block].insts {
                let older = self.plan.recipes.len();
                match function[inst].op {
                    Op::Phi(_) if self.values.contains_key(&inst) => {}
                    Op::Phi(_) => self.blend(inst, &step.entries),
                    Op::Jump | Op::Branch | Op::Switch => self.branch(step.block, region, local, mask),
                    _ if prune::is_needless(self.cx.env, inst) => {}
                    Op::Copy => self.copy(inst, region, mask),
                    Op::Call(_) if calls::is_equality_test(self.cx.env, inst) => {
                        self.assume_unequal(inst, region, mask)
                    }
                    _ => self.instruction(inst, region, mask),
                }
                self.plan.attribute(older, Some(inst));
            }
        }
        for phi in function.phis(data.header) {
            let next = self.incoming(phi, latch);
            self.plan.set_operand(self.values[&phi], 1, next);
        }
        Ok(())
    }

    fn inner_loop(&mut self, id: Loop, parent: Region, local: Node, mask: Node) -> Result<(), Refusal> {
        let (function, loops) = (self.function, &self.cx.env.analyses.loops);
        let region = self.plan.new_region(parent);
        self.plan.features.insert(Feature::OuterLoop);
        let back_edge = loops[id].latch.map(|latch| function.terminator(latch));
        let owner =
            self.plan.standing_for(back_edge, |plan| plan.append(parent, Kind::Loop(region), Type::VOID, &[mask]));
        let active = self.plan.append(region, Kind::Active, Type::BOOL, &[mask]);
        self.region(id, region, active)?;

        let latch = loops[id].latch.ok_or(Reason::Irregular)?;
        let mut repeat = vec![self.edges[&(latch, loops[id].header)]];
        let mut leave = |plan: &mut Plan, value: Node| {
            repeat.push(value);
            plan.float(Kind::Part(repeat.len() as u32 - 2), plan[value].ty, &[owner])
        };
        let mut exits =
            loops.exits(function, id).filter(|edge| self.cx.scalar.planned.contains(&edge.1)).unique().collect_vec();
        // Where all ways out meet, the loop itself chooses between their values.
        let meeting = exits.iter().map(|edge| edge.1).all_equal_value().ok();
        if let Some(to) = meeting.filter(|&to| exits.len() > 1 && function[to].preds.len() == exits.len()) {
            for phi in function.phis(to) {
                self.blend(phi, &exits);
                self.values.insert(phi, leave(&mut self.plan, self.values[&phi]));
            }
            self.edges.extend(exits.drain(..).map(|edge| (edge, local)));
        }
        let carried_out = exits
            .iter()
            .flat_map(|&(from, to)| function.phis(to).flat_map(move |phi| function.incoming_from(phi, from)));
        for value in carried_out.unique().filter(|&value| loops.defines(function, id, value)) {
            let inside = self.value(value);
            self.values.insert(value, leave(&mut self.plan, inside));
        }
        for edge in &exits {
            let taken = if exits.len() == 1 { self.plan.truth(true) } else { leave(&mut self.plan, self.edges[edge]) };
            self.edges.insert(*edge, self.plan.and_then(local, taken));
        }
        self.plan.append(region, Kind::Repeat, Type::VOID, &repeat);
        Ok(())
    }

    fn blend(&mut self, phi: Value, entries: &[(Block, Block)]) {
        let mut choices = entries.iter().map(|edge| (self.edges[edge], self.incoming(phi, edge.0))).collect_vec();
        // The last choice needs no mask, so let it be the one with the most edges, or the longest condition.
        let uses = choices.iter().counts_by(|choice| choice.1);
        choices.sort_by_key(|choice| {
            (
                uses[&choice.1],
                self.plan.conjuncts(choice.0, true).len(),
                !matches!(self.plan[choice.1].kind, Kind::Op(_)),
            )
        });
        let (_, otherwise) = choices.pop().expect("a planned block has a planned predecessor");
        let blend = choices.into_iter().rfold(otherwise, |rest, (mask, value)| self.plan.select(mask, value, rest));
        self.values.insert(phi, blend);
    }

    fn branch(&mut self, block: Block, region: Region, local: Node, mask: Node) {
        let targets = self.function[block].succs.iter().copied().unique();
        let (planned, pruned): (Vec<_>, Vec<_>) = targets.partition(|to| self.cx.scalar.planned.contains(to));
        for to in pruned {
            let taken = self.condition(block, to);
            self.guard(region, self.cause(block, to), mask, taken);
        }
        for &to in &planned {
            let taken = if planned.len() == 1 { self.plan.truth(true) } else { self.condition(block, to) };
            self.edges.insert((block, to), self.plan.and_then(local, taken));
        }
    }

    fn guard(&mut self, region: Region, cause: Cause, mask: Node, condition: Node) {
        let fails = self.plan.and_then(mask, condition);
        // Any one of several alternatives is enough, and each may be discharged in its own way.
        for (part, value) in self.plan.conjuncts(fails, false) {
            let part = if value { self.plan.not(part) } else { part };
            self.plan.append(region, Kind::Guard(cause), Type::VOID, &[part]);
        }
    }

    /// When the block's terminator goes to `to`.
    fn condition(&mut self, block: Block, to: Block) -> Node {
        let (terminator, succs) = (&self.function[self.function.terminator(block)], &self.function[block].succs);
        let (tested, is_first) = (self.value(terminator.args[0]), succs[0] == to);
        if terminator.op == Op::Branch {
            return if is_first { tested } else { self.plan.not(tested) };
        }
        let mut matches = self.plan.truth(false);
        for (&case, _) in terminator.args.iter().zip(succs).skip(1).filter(|case| (*case.1 == to) != is_first) {
            let case = self.value(case);
            let is_case = self.plan.icmp(IntPred::Eq, tested, case);
            matches = self.plan.binary(BinOp::Or, matches, is_case);
        }
        if is_first { self.plan.not(matches) } else { matches }
    }

    fn cause(&self, from: Block, to: Block) -> Cause {
        let function = self.function;
        if self.cx.env.analyses.loops.contains(self.cx.scalar.id, to) {
            Cause::Rare
        } else if function.leads_to_panic(to) {
            Cause::Panic
        } else if from == self.cx.scalar.latch && function[function.terminator(from)].op == Op::Branch {
            Cause::Latch
        } else {
            Cause::Exit
        }
    }

    fn instruction(&mut self, inst: Value, region: Region, mask: Node) {
        let data = &self.function[inst];
        let mut args = data.args.iter().map(|&arg| self.value(arg)).collect_vec();
        let masked = [&args[..], &[mask]].concat();
        let (plan, flags, reach) = (&mut self.plan, data.flags & Flags::PERMISSIONS, Reach::Certain);
        let node = match &data.op {
            &Op::Load { align } => plan.append(region, Kind::Load(Access { align, reach }), data.ty, &masked),
            &Op::Store { align } => plan.append(region, Kind::Store(Access { align, reach }), data.ty, &masked),
            Op::Call(callee) => {
                match args.first().and_then(|&first| calls::exact_form(plan, self.function, inst, first)) {
                    Some((result, is_special)) => {
                        self.guard(region, Cause::Detour, mask, is_special);
                        result
                    }
                    None => plan.append(region, Kind::Call(callee.clone()), data.ty, &masked),
                }
            }
            Op::Binary(BinOp::Or) if data.flags.contains(Flags::DISJOINT) && data.ty != Type::BOOL => {
                plan.add(args[0], args[1])
            }
            op => {
                if matches!(op, Op::Index(_)) {
                    args[1] = plan.resize(args[1], data.ty.bits(), Sign::Signed);
                }
                plan.make(Kind::Op(op.clone()), data.ty, &args, flags)
            }
        };
        self.values.insert(inst, node);
    }

    fn copy(&mut self, inst: Value, region: Region, mask: Node) {
        let [to, from, bytes] = [0, 1, 2].map(|index| self.value(self.function[inst].args[index]));
        let (plan, access) = (&mut self.plan, Access { align: 1, reach: Reach::Certain });
        let loads = (0..plan.small(bytes).expect("only short copies are planned")).map(|offset| {
            let from = plan.advance_imm(from, offset);
            plan.append(region, Kind::Load(access), Type::I8, &[from, mask])
        });
        for (offset, byte) in (0..).zip(loads.collect_vec()) {
            let to = plan.advance_imm(to, offset);
            plan.append(region, Kind::Store(access), Type::VOID, &[to, byte, mask]);
        }
    }

    /// Two arrays differ if their first or their last bytes do. Those that agree in both are a rare case.
    fn assume_unequal(&mut self, call: Value, region: Region, mask: Node) {
        let [a, b, length] = [0, 1, 2].map(|index| self.value(self.function[call].args[index]));
        let is_empty = self.plan.icmp_imm(IntPred::Eq, length, 0);
        self.guard(region, Cause::Rare, mask, is_empty);
        let (plan, load) = (&mut self.plan, Kind::Load(Access { align: 1, reach: Reach::Certain }));
        let length = plan.resize(length, plan.count_type().bits(), Sign::Unsigned);
        let [first, last] = [plan.int_like(length, 0), plan.advance_imm(length, -1)].map(|offset| {
            let [a, b] = [a, b].map(|array| {
                let address = plan.index(array, offset, 1);
                plan.append(region, load.clone(), Type::I8, &[address, mask])
            });
            plan.icmp(IntPred::Eq, a, b)
        });
        let may_be_equal = plan.binary(BinOp::And, first, last);
        self.guard(region, Cause::Rare, mask, may_be_equal);
        self.values.insert(call, self.plan.int(self.function[call].ty, 1));
    }

    fn resume(&mut self) {
        let (function, scalar) = (self.function, &self.cx.scalar);
        let exit = function[scalar.latch].succs.iter().find(|&&to| to != scalar.header);
        if let Some(&exit) = exit.filter(|&&exit| self.cause(scalar.latch, exit) == Cause::Latch) {
            // The latch's guards say when, as they become caps.
            let mut args = vec![self.plan.truth(false)];
            for phi in function.phis(exit) {
                let value = self.incoming(phi, scalar.latch);
                let carrier = scalar.phis.iter().map(|phi| self.values[phi]).find(|&phi| self.plan.next(phi) == value);
                args.push(self.plan.float(
                    carrier.map_or(Kind::Last, |_| Kind::Final),
                    function[phi].ty,
                    &[carrier.unwrap_or(value)],
                ));
            }
            self.plan.append(Region::RESUME, Kind::Finish, Type::VOID, &args);
        }
        let finals = scalar.phis.iter().map(|phi| self.plan.float(Kind::Final, function[*phi].ty, &[self.values[phi]]));
        let finals = finals.collect_vec();
        self.plan.append(Region::RESUME, Kind::Resume, Type::VOID, &finals);
    }
}
