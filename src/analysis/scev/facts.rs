//! The conditions that are known to hold at a place.

use super::cache::Key;
use super::logic::AND;
use super::values::{MAX_FLAG_DEPTH, MAX_SIZE, no_wrap};
use super::{COUNTER_BITS, Expr, Func, Node, Scev};
use crate::ir::{BinOp, Block, CastOp, Flags, Int, IntPred, Intrinsic, Marker, Op, Sign, Value};
use smallvec::SmallVec;
use std::rc::Rc;

/// How many dominators are searched for conditions, nearest first.
const MAX_DOMINATORS: usize = 96;
const MAX_CASES: usize = 8;
/// The most comparisons of one condition whose operands' flags are read.
const MAX_TESTS: usize = 8;
/// The most exits whose counts bound the iteration number in a proof.
const MAX_LIMITS: usize = 6;

impl Scev<'_> {
    /// When the terminator of `from` goes to `to`.
    pub fn edge_condition(&mut self, from: Block, to: Block) -> Option<Expr> {
        let (inst, succs) = (&self.function[self.function.terminator(from)], &self.function[from].succs);
        match inst.op {
            _ if succs.iter().all(|&succ| succ == to) => Some(self.truth(true)),
            Op::Branch => {
                let condition = self.expr(inst.args[0]);
                Some(if succs[0] == to { condition } else { self.not(condition) })
            }
            Op::Switch if let Some(condition) = self.three_way_condition(from, to) => Some(condition),
            Op::Switch => {
                let is_default = succs[0] == to;
                let cases: Vec<_> = (1..succs.len()).filter(|&case| (succs[case] == to) != is_default).collect();
                (cases.len() <= MAX_CASES).then_some(())?;
                let value = self.expr(inst.args[0]);
                let matches = |case: usize| {
                    let label = self.expr(inst.args[case]);
                    self.compare(IntPred::Eq, value, label)
                };
                let matches: Vec<_> = cases.into_iter().map(matches).collect();
                let any = self.any(&matches);
                Some(if is_default { self.not(any) } else { any })
            }
            _ => None,
        }
    }

    /// The same for a switch on a three-way comparison, which is how Rust matches on an `Ordering`.
    fn three_way_condition(&mut self, from: Block, to: Block) -> Option<Expr> {
        let function = self.function;
        let (args, succs) = (&function[function.terminator(from)].args, &function[from].succs);
        let less = IntPred::less(match function[args[0]].op {
            Op::Intrinsic(Intrinsic::UCmp) => Sign::Unsigned,
            Op::Intrinsic(Intrinsic::SCmp) => Sign::Signed,
            _ => return None,
        });
        let goes = |outcome: i64| {
            let has_label = |&case: &usize| function.constant(args[case]).and_then(Int::to_i64) == Some(outcome);
            succs[(1..succs.len()).find(has_label).unwrap_or(0)] == to
        };
        let pred = match [-1, 0, 1].map(goes) {
            [true, false, false] => less,
            [false, true, true] => less.inverse(),
            [false, false, true] => less.swapped(),
            [true, true, false] => less.swapped().inverse(),
            [false, true, false] => IntPred::Eq,
            [true, false, true] => IntPred::Ne,
            [always, ..] => return Some(self.truth(always)),
        };
        let [a, b] = [0, 1].map(|index| self.expr(function[args[0]].args[index]));
        Some(self.compare(pred, a, b))
    }

    /// What taking an edge shows: its condition, and that the condition was not poison.
    pub(super) fn edge_facts(&mut self, from: Block, to: Block) -> Vec<Expr> {
        let mut facts = Vec::from_iter(self.edge_condition(from, to));
        for test in self.tests_passed(from, to) {
            self.flag_facts(test, MAX_FLAG_DEPTH, &mut facts);
        }
        facts.iter().flat_map(|&fact| self.flattened(AND, fact)).filter(|&fact| !self.is_one(fact)).collect()
    }

    /// The parts of the condition of `from` that cannot have been poison when it goes to `to`.
    pub(super) fn tests_passed(&self, from: Block, to: Block) -> Vec<Value> {
        let inst = &self.function[self.function.terminator(from)];
        if inst.op != Op::Branch {
            return Vec::from_iter((inst.op == Op::Switch).then(|| inst.args[0]));
        }
        let (mut tests, mut work) = (Vec::new(), vec![(inst.args[0], Some(self.function[from].succs[0] == to))]);
        for _ in 0..2 * MAX_TESTS {
            let Some((value, outcome)) = work.pop() else { break };
            let inst = &self.function[value];
            let is = |arg: Value| self.function.constant(arg).map(|int| int.is_one());
            match (&inst.op, &inst.args[..]) {
                (Op::Select, &[a, b, no]) if outcome == Some(true) && is(no) == Some(false) => {
                    work.extend([(a, outcome), (b, outcome)]);
                }
                (Op::Select, &[a, yes, b]) if outcome == Some(false) && is(yes) == Some(true) => {
                    work.extend([(a, outcome), (b, outcome)]);
                }
                (Op::Select, &[a, ..]) => work.push((a, None)),
                (Op::Binary(BinOp::And | BinOp::Or), &[a, b]) => {
                    let outcome = outcome.filter(|&outcome| outcome == (inst.op == Op::Binary(BinOp::And)));
                    work.extend([(a, outcome), (b, outcome)]);
                }
                _ => tests.push(value),
            }
        }
        tests
    }

    /// What the flags of `value` and of its operands promise, if it is not poison.
    pub fn unless_poison(&mut self, value: Value) -> Vec<Expr> {
        let mut facts = Vec::new();
        self.flag_facts(value, MAX_FLAG_DEPTH, &mut facts);
        facts
    }

    fn flag_facts(&mut self, value: Value, depth: u32, facts: &mut Vec<Expr>) {
        let inst = &self.function[value];
        let spreads_poison = matches!(inst.op, Op::Binary(_) | Op::ICmp(_) | Op::Cast(_) | Op::Index(_));
        if depth == 0 || !self.is_integer(value) {
            return;
        }
        if spreads_poison && inst.args.iter().all(|&arg| self.is_integer(arg)) {
            let broken = self.broken_promises(value);
            facts.extend(broken.into_iter().map(|broken| self.not(broken)));
            inst.args.iter().for_each(|&arg| self.flag_facts(arg, depth - 1, facts));
        } else if let (Some(target), Some((start, _))) = (self.loop_of_phi(value), self.start_and_next(value)) {
            for sign in [Sign::Unsigned, Sign::Signed] {
                if let Some(step) = self.exact_step(value, inst.ty.bits() + 1, sign) {
                    let args = [self.expr(start), step, self.iteration(target, COUNTER_BITS)];
                    let overshoots = self.apply(Func::Overshoots(sign), 1, &args);
                    facts.push(self.not(overshoots));
                }
            }
        }
    }

    /// The conditions under which the flags of `value` make it poison.
    fn broken_promises(&mut self, value: Value) -> SmallVec<[Expr; 2]> {
        let inst = &self.function[value];
        let mut broken = SmallVec::new();
        if inst.flags.is_empty() {
            return broken;
        }
        let (a, b) = (self.expr(inst.args[0]), self.expr(inst.args[inst.args.len() - 1]));
        match inst.op {
            Op::Binary(op @ (BinOp::Add | BinOp::Sub | BinOp::Mul)) => {
                for sign in [Sign::Unsigned, Sign::Signed].into_iter().filter(|&s| inst.flags.contains(no_wrap(s))) {
                    broken.push(self.apply(Func::Overflow(op, sign), 1, &[a, b]));
                }
            }
            Op::Binary(BinOp::LShr | BinOp::AShr) => {
                if let Some(amount) = self.as_constant(b).and_then(|amount| u32::try_from(amount.unsigned()).ok()) {
                    let lost = self.low_bits(a, amount);
                    broken.push(self.compare_imm(IntPred::Ne, lost, 0));
                }
            }
            Op::Binary(op @ (BinOp::UDiv | BinOp::SDiv)) if let Some(sign) = op.division() => {
                let lost = self.binary(Func::Rem(sign), a, b);
                broken.push(self.compare_imm(IntPred::Ne, lost, 0));
            }
            Op::Cast(CastOp::ZExt) => broken.push(self.compare_imm(IntPred::Slt, a, 0)),
            Op::ICmp(pred) if inst.flags.contains(Flags::SAMESIGN) && pred.sign().is_some() => {
                let (unsigned, signed) = (self.compare(IntPred::Ult, a, b), self.compare(IntPred::Slt, a, b));
                if !self.is_non_negative(a) || !self.is_non_negative(b) {
                    broken.push(self.compare(IntPred::Ne, unsigned, signed));
                }
            }
            _ => {}
        }
        broken
    }

    /// What holds where `block` starts, and did not yet where its immediate dominator starts.
    fn guards(&mut self, block: Block) -> Rc<[Expr]> {
        if let Some(known) = self.cache.guards.get(&block) {
            return known.clone();
        }
        let Some(parent) = self.analyses.dominators.parent(block) else { return Rc::default() };
        let mut preds = self.function[block].preds.iter();
        let has_one_way_in = preds.all(|&pred| pred == parent || self.dominates(block, pred));
        let mut facts = if has_one_way_in { self.edge_facts(parent, block) } else { Vec::new() };
        for &inst in &self.function[parent].insts {
            if self.function[inst].op == Op::Marker(Marker::Assume) {
                let assumed = self.expr(self.function[inst].args[0]);
                facts.extend(self.flattened(AND, assumed));
            }
        }
        self.cache.log.push(Key::Guards(block));
        self.cache.guards.entry(block).insert_entry(facts.into()).get().clone()
    }

    /// The conditions that hold where `block` starts, nearest first.
    pub(super) fn dominating_facts(&mut self, block: Block) -> Vec<Expr> {
        self.facts_between(self.function.entry(), block)
    }

    /// Those of them that arise after `top`, which dominates `block`, has started.
    pub(super) fn facts_between(&mut self, top: Block, block: Block) -> Vec<Expr> {
        let dominators = &self.analyses.dominators;
        let chain = std::iter::successors(Some(block), |&below| dominators.parent(below));
        let mut facts = Vec::new();
        for current in chain.take_while(|&current| current != top).take(MAX_DOMINATORS) {
            facts.extend_from_slice(&self.guards(current));
        }
        facts
    }

    /// What is known of a leaf wherever it has a value.
    pub(super) fn leaf_facts(&mut self, leaf: Expr) -> Vec<Expr> {
        match *self.node(leaf) {
            Node::Binomial(target, _) => {
                let counts = self.counts(target);
                let limits = counts.exits.iter().filter_map(|exit| exit.count.at_most()).take(MAX_LIMITS);
                let within = |limit| {
                    let iteration = self.iteration(target, COUNTER_BITS);
                    let (iteration, limit) = self.matched(iteration, limit);
                    self.compare(IntPred::Ule, iteration, limit)
                };
                limits.map(within).collect()
            }
            Node::Value(value) if let Some(target) = self.loop_of_phi(value) => self.known_invariants(target).to_vec(),
            Node::Value(value) => Vec::from_iter(self.definition(value)),
            _ => Vec::new(),
        }
    }

    /// That a phi outside a header came by one of its edges, with the value and the conditions of that edge.
    fn definition(&mut self, phi: Value) -> Option<Expr> {
        let (inst, dominators) = (&self.function[phi], &self.analyses.dominators);
        let block = inst.block.filter(|_| matches!(inst.op, Op::Phi(_)) && inst.args.len() <= MAX_CASES)?;
        if let Some(&known) = self.cache.definitions.get(&phi) {
            return Some(known);
        }
        if self.function[block].preds.iter().any(|&pred| dominators.rank(pred) >= dominators.rank(block)) {
            return None;
        }
        let fork = dominators.parent(block)?;
        let ways = self.within_budget(|scev| {
            let ways = scev.function.incoming(phi).map(|(from, value)| scev.arrival(phi, value, fork, from, block));
            ways.collect::<Vec<_>>()
        })?;
        let definition = self.any(&ways);
        let definition = if self.size(definition) <= 2 * MAX_SIZE { definition } else { self.truth(true) };
        self.cache.log.push(Key::Definition(phi));
        self.cache.definitions.insert(phi, definition);
        Some(definition)
    }

    fn arrival(&mut self, phi: Value, value: Value, fork: Block, from: Block, block: Block) -> Expr {
        let (leaf, e) = (self.opaque(phi), self.expr(value));
        let mut facts = vec![self.compare(IntPred::Eq, leaf, e)];
        facts.extend(self.edge_condition(from, block));
        let on_the_way = self.facts_between(fork, from);
        facts.extend(
            on_the_way.into_iter().filter(|&fact| self.leaves(fact).iter().any(|&leaf| self.mentions(e, leaf))),
        );
        // The leaves that exist on this way only.
        for inner in self.leaves(e).to_vec() {
            if !self.is_available(inner, block) {
                facts.extend(self.leaf_facts(inner));
            }
        }
        self.all(&facts)
    }
}
