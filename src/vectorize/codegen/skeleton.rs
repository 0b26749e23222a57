//! All that is around the vector loops.
//!
//! ```text
//! first test          too short -> leave
//! scalar start        searches only
//! again:  entry       too short, or a lasting assumption fails -> leave;  a passing one fails -> pause
//!         main loop, tail loop
//!         resume      last iteration done -> the loop's exit;  little left -> leave, or a copy of the loop
//! pause:              more lost than gained -> leave;  some scalar iterations -> again
//! leave:              the original loop, as LLVM compiles it
//! ```

use super::control::{Merge, Odds};
use super::{Generator, Rest, Stakes, Tuning, Width};
use crate::ir::{BinOp, Block, Emit, IntPred, Intrinsic, LoopHints, Op, Type, Value};
use crate::plan::{Cause, Kind, Limit, Node, Region, Retry};

/// Attempts that fail may cost a long loop one part in 2 to this power, and a short one in 2 to the next.
const LONG_STAKE: u32 = 5;
const SHORT_STAKE: u32 = 3;
/// So that a bound far beyond the loop's real count allows no great loss.
const MAX_STAKE: u32 = 1 << 14;

/// The ways out of the fast path.
struct Ways {
    leave: Merge,
    /// Takes the carried values, the iterations that are needed, and those that the fast path ran.
    pause: Option<Merge>,
}

/// The least of the caps so far: of those that last, and of all.
#[derive(Clone, Copy, PartialEq)]
struct Caps {
    lasting: Value,
    all: Value,
    /// The scalar steps that get past the least of all.
    beyond: Value,
}

impl Generator<'_, '_> {
    /// Gives the main loop's header.
    pub(super) fn skeleton(&mut self, tuning: Tuning) -> Block {
        let (plan, scalar, function) = (self.plan, self.scalar, self.env.function());
        let starts = scalar
            .phis
            .iter()
            .map(|&phi| function.incoming_from(phi, scalar.preheader).expect("the preheader is a predecessor"));
        let mut state: Vec<_> = starts.map(|start| self.builder.host(function, start)).collect();

        let pauses = plan.pauses();
        let (entry, zero, stakes) = (&plan[Region::ENTRY].nodes[..], self.done, tuning.stakes);
        let mut ways = Ways { leave: self.new_merge(&state), pause: None };

        let first_test = entry.split_inclusive(|&node| plan[node].kind == Kind::TestCaps).next().unwrap_or_default();
        let break_even = stakes.break_even.max(tuning.narrowest().total()) + stakes.start;
        let in_steps = |iterations: u32| iterations.div_ceil(plan.rolled) * plan.period;
        // One test of a search's count does for both its start and its attempt.
        let has_room = (stakes.start > 0)
            .then(|| scalar.has_room_to_start(&self.env.scev(), &mut self.builder, in_steps(break_even)))
            .flatten();
        let mut count = None;
        if let Some(has_room) = has_room {
            let is_short = self.not(has_room);
            self.go_to_if(is_short, Odds::Even, &ways.leave, &state);
        } else if (pauses || stakes.start > 0) && !first_test.iter().any(|&node| plan[node].kind.pauses()) {
            let tuning = Tuning { stakes: Stakes { break_even, ..stakes }, ..tuning };
            count = Some(self.entry(first_test, &state, &ways, tuning).lasting);
        }
        if stakes.start > 0 {
            state = scalar.start(&mut self.builder, in_steps(stakes.start), &state);
        }
        let mut again = None;
        if pauses {
            // A search's bound says little about its length.
            let credit = self
                .first_credit(count.filter(|_| plan.find(|kind| *kind == Kind::Guard(Cause::Exit)).is_empty()), tuning);
            let again = again.insert(self.new_merge(&[&state[..], &[credit]].concat()));
            state = self.enter(again, &[&state[..], &[credit]].concat());
            state.pop();
            ways.pause = Some(self.new_merge(&[&state[..], &[zero, zero]].concat()));
        }

        let caps = self.entry(entry, &state, &ways, tuning);
        let main_header = self.keeping_float_status(|this| this.vector_loops(caps.all, tuning));
        self.resume(&ways, caps, tuning);
        if let Some((pause, again)) = ways.pause.zip(again) {
            self.pause(&pause, &ways.leave, &again, stakes);
        }
        self.builder.block = ways.leave.block;
        self.builder.terminate(Op::Return, &ways.leave.phis, &[]);
        main_header
    }

    fn scalar_run(&mut self, steps: Value, state: &[Value]) -> Vec<Value> {
        let run = self.emit(Op::ScalarRun, Type::VOID, &[&[steps], state].concat());
        (0..).zip(state).map(|(index, &value)| self.emit(Op::Result(index), self.type_of(value), &[run])).collect()
    }

    fn entry(&mut self, nodes: &[Node], state: &[Value], ways: &Ways, tuning: Tuning) -> Caps {
        let (plan, zero, unbounded) = (self.plan, self.done, self.int_like(self.done, -1));
        let mut caps = Caps { lasting: unbounded, all: unbounded, beyond: unbounded };
        let mut tested = caps;
        for &node in nodes {
            self.builder.origin = plan[node].origin;
            match plan[node].kind {
                Kind::State(index) => self.scalars[node] = Some(state[index as usize]),
                Kind::Width => {
                    let lanes = self.iterations(tuning.main);
                    self.scalars[node] = Some(self.resize(lanes, plan[node].ty.bits(), crate::ir::Sign::Unsigned));
                }
                Kind::Require(retry) => {
                    let holds = self.frozen_operand(node);
                    let fails = self.not(holds);
                    match ways.pause.as_ref().filter(|_| retry == Retry::Later) {
                        Some(pause) => self.go_to_if(fails, Odds::Unlikely, pause, &[state, &[zero, zero]].concat()),
                        None => self.go_to_if(fails, Odds::Unlikely, &ways.leave, state),
                    }
                }
                Kind::Cap(limit) => {
                    let count = self.frozen_operand(node);
                    let (is_same, before) = (caps.lasting == caps.all, caps.all);
                    caps.all = self.intrinsic(Intrinsic::UMin, &[caps.all, count]);
                    let one = self.count(1);
                    let beyond =
                        if limit == Limit::Rare { self.intrinsic(Intrinsic::UAddSat, &[count, one]) } else { count };
                    let is_plain = caps.beyond == before && beyond == count;
                    caps.beyond =
                        if is_plain { caps.all } else { self.intrinsic(Intrinsic::UMin, &[caps.beyond, beyond]) };
                    if !limit.passes() {
                        caps.lasting =
                            if is_same { caps.all } else { self.intrinsic(Intrinsic::UMin, &[caps.lasting, count]) };
                    }
                }
                Kind::TestCaps => {
                    let block = self.least_iterations(tuning.narrowest());
                    if caps.lasting != tested.lasting {
                        let break_even = self.count(tuning.stakes.break_even);
                        let least = self.intrinsic(Intrinsic::UMax, &[block, break_even]);
                        let is_short = self.icmp(IntPred::Ult, caps.lasting, least);
                        self.go_to_if(
                            is_short,
                            if tested.lasting == unbounded { Odds::Even } else { Odds::Rare },
                            &ways.leave,
                            state,
                        );
                    }
                    if let Some(pause) =
                        ways.pause.as_ref().filter(|_| caps.all != tested.all && caps.all != caps.lasting)
                    {
                        let is_short = self.icmp(IntPred::Ult, caps.all, block);
                        self.go_to_if(is_short, Odds::Unlikely, pause, &[state, &[caps.beyond, zero]].concat());
                    }
                    tested = caps;
                }
                _ => self.invariant(node),
            }
        }
        caps
    }

    /// The scalar loop might never have branched on it.
    fn frozen_operand(&mut self, node: Node) -> Value {
        let operand = self.scalar(self.plan.operand(node));
        self.freeze(operand)
    }

    /// A recipe of the entry or the resume region.
    fn invariant(&mut self, node: Node) {
        let recipe = &self.plan[node];
        self.scalars[node] = match recipe.kind {
            Kind::Done => Some(self.done),
            Kind::Final => {
                let carried = self.plan.operand(node);
                match self.plan[carried].kind {
                    Kind::Part(index) => Some(self.states[&self.plan.operand(carried)][index as usize]),
                    _ => Some(self.states[&carried][0]),
                }
            }
            _ => {
                let args: Vec<_> = recipe.args.iter().map(|&arg| self.scalar(arg)).collect();
                self.one_lane(node, &args)
            }
        };
    }

    fn vector_loops(&mut self, mut limit: Value, tuning: Tuning) -> Block {
        self.start_recurrences();
        let Some(tail) = tuning.tail else { return self.vector_loop(tuning.main, limit).0 };
        let mut main_header = None;
        for width in [tuning.main, tail] {
            let (left, block) = (self.sub(limit, self.done), self.least_iterations(width));
            let has_room = self.icmp(IntPred::Uge, left, block);
            let progress = |this: &Self, limit| {
                this.states.values().flatten().copied().chain([this.done, limit]).collect::<Vec<_>>()
            };
            let merged = self.when(has_room, Odds::Even, &progress(self, limit), |this| {
                let (header, limit) = this.vector_loop(width, limit);
                main_header.get_or_insert(header);
                progress(this, limit)
            });
            self.states
                .values_mut()
                .flatten()
                .chain([&mut self.done, &mut limit])
                .zip(merged)
                .for_each(|(old, new)| *old = new);
        }
        main_header.expect("the main loop was made")
    }

    fn resume(&mut self, ways: &Ways, caps: Caps, tuning: Tuning) {
        let plan = self.plan;
        for &node in &plan[Region::RESUME].nodes {
            self.builder.origin = plan[node].origin;
            if !matches!(plan[node].kind, Kind::Finish | Kind::Resume) {
                self.invariant(node);
                continue;
            }
            let values: Vec<_> = plan[node].args.iter().map(|&arg| self.scalar(arg)).collect();
            if plan[node].kind == Kind::Finish {
                let (finish, finished) = (self.new_merge(&[]), self.freeze(values[0]));
                self.go_to_if(finished, Odds::Even, &finish, &[]);
                self.in_block(finish.block, |this| this.builder.terminate(Op::Finish, &values[1..], &[]));
                continue;
            }
            if let Some(pause) = &ways.pause {
                let block = self.iterations(tuning.narrowest());
                let (left, before_cap) = (self.sub(caps.lasting, self.done), self.sub(caps.beyond, self.done));
                let (has_room, needed) =
                    (self.icmp(IntPred::Uge, left, block), self.intrinsic(Intrinsic::UMin, &[before_cap, block]));
                self.go_to_if(has_room, Odds::Even, pause, &[&values[..], &[needed, self.done]].concat());
            }
            // An original that no test leads to has no start to keep.
            if tuning.rest == Rest::Copy && !self.builder.function[ways.leave.block].preds.is_empty() {
                self.builder.terminate(Op::ScalarRest, &values, &[]);
            } else {
                self.go_to(&ways.leave, &values);
            }
        }
    }

    /// What may be lost, in scalar iterations, before the fast path is given up: at least two pauses at a page's end.
    fn first_credit(&mut self, count: Option<Value>, tuning: Tuning) -> Value {
        let base = 2 * tuning.stakes.pause + tuning.narrowest().total();
        let Some(count) = count.filter(|&count| self.as_constant(count).is_none_or(|count| !count.is_all_ones()))
        else {
            return self.count(base);
        };
        let [long, short] = [LONG_STAKE, SHORT_STAKE].map(|shift| self.binary_imm(BinOp::LShr, count, shift));
        let (long, most) = (self.advance_imm(long, base.into()), self.count(MAX_STAKE));
        let credit = self.intrinsic(Intrinsic::UMin, &[long, short]);
        self.intrinsic(Intrinsic::UMin, &[credit, most])
    }

    /// Runs the scalar loop past the trouble, as long as the attempts have lost no more than their credit.
    fn pause(&mut self, pause: &Merge, leave: &Merge, again: &Merge, stakes: Stakes) {
        self.builder.block = pause.block;
        let ([state @ .., needed, progress], [.., credit]) = (&pause.phis[..], &again.phis[..]) else {
            unreachable!("the merges have these phis")
        };
        let saved = self.binary_imm(BinOp::Mul, *progress, stakes.saving);
        let counting = self.binary_imm(BinOp::Mul, *needed, stakes.step_loss);
        let [saved, counting] = [saved, counting].map(|eighths| self.binary_imm(BinOp::LShr, eighths, 3));
        let (credit, lost) = (self.add(*credit, saved), self.advance_imm(counting, stakes.pause.into()));
        let credit = self.sub(credit, lost);
        let is_spent = self.icmp_imm(IntPred::Slt, credit, 0);
        self.go_to_if(is_spent, Odds::Unlikely, leave, state);

        let one = self.count(1);
        let steps = self.intrinsic(Intrinsic::UMax, &[*needed, one]);
        let steps = self.advance_imm(steps, i64::from(self.plan.rolled) - 1);
        let steps = self.binary_imm(BinOp::UDiv, steps, self.plan.rolled);
        let steps = self.binary_imm(BinOp::Mul, steps, self.plan.period);
        let state = self.scalar_run(steps, state);
        // A second run of the pass, as in LTO, must not take the way back for one of the user's loops.
        self.builder.function[self.builder.block].hints =
            LoopHints { is_vectorized: true, keep_small: true, ..LoopHints::default() };
        self.go_to(again, &[&state[..], &[credit]].concat());
    }
}

impl Tuning {
    pub fn narrowest(self) -> Width {
        self.tail.unwrap_or(self.main)
    }
}
