//! Proves conditions: picks the facts that bear on one, and has the solver refute its negation.

use super::{Expr, Func, Node, Scev, solver};
use crate::ir::{Block, IntPred, Loop, Sign};

/// The most facts in one proof.
const MAX_FACTS: usize = 40;
/// How many times the facts that share a leaf with those taken so far are added.
const MAX_ROUNDS: usize = 4;

/// What two leaves must share to be related.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Leaf(Expr),
    Iteration(Loop),
}

impl Scev<'_> {
    /// Whether `a pred b` certainly holds where `at` starts.
    pub fn prove(&mut self, pred: IntPred, a: Expr, b: Expr, at: Block) -> bool {
        let goal = self.compare(pred, a, b);
        self.holds_by_induction(goal, at, &[])
    }

    /// Whether `goal` certainly holds in `at`, if the conditions `given` do.
    pub fn holds(&mut self, goal: Expr, at: Block, given: &[Expr]) -> bool {
        if let Some(known) = self.decide_by_ranges(goal) {
            return known;
        }
        let proof = self.within_budget(|scev| {
            let mut facts = scev.relevant_facts(goal, at, given);
            let is_known = facts.contains(&goal);
            facts.insert(0, scev.not(goal));
            is_known || solver::contradict(scev, &facts)
        });
        proof.unwrap_or(false)
    }

    /// Whether the terminator of `from` certainly never goes to `to`.
    pub fn never_goes(&mut self, from: Block, to: Block) -> bool {
        let Some(condition) = self.edge_condition(from, to) else { return false };
        let (goal, given) = (self.not(condition), self.edge_facts(from, to));
        self.holds_by_induction(goal, from, &given)
    }

    pub(super) fn decide_by_ranges(&mut self, goal: Expr) -> Option<bool> {
        let Some((Func::Compare(pred), [a, b])) = self.application(goal) else {
            return self.as_constant(goal).map(|int| int.is_one());
        };
        let sign = pred.sign().unwrap_or(Sign::Unsigned);
        let (x, y) = (self.bounds(a, sign), self.bounds(b, sign));
        match pred {
            IntPred::Eq | IntPred::Ne => (x.high < y.low || y.high < x.low).then_some(pred == IntPred::Ne),
            _ if x.high < y.low => Some(pred == IntPred::less(sign)),
            _ => (x.low >= y.high).then_some(pred != IntPred::less(sign)),
        }
    }

    fn subject(&self, leaf: Expr) -> Subject {
        if let Node::Binomial(target, _) = *self.node(leaf) { Subject::Iteration(target) } else { Subject::Leaf(leaf) }
    }

    fn relevant_facts(&mut self, goal: Expr, at: Block, given: &[Expr]) -> Vec<Expr> {
        let mut waiting = given.to_vec();
        waiting.extend(self.dominating_facts(at));
        let (mut subjects, mut taken, mut fresh) = (Vec::new(), Vec::new(), vec![goal]);
        for _ in 0..MAX_ROUNDS {
            let leaves: Vec<_> = fresh.drain(..).flat_map(|fact| self.leaves(fact)).copied().collect();
            for leaf in leaves {
                if !subjects.contains(&self.subject(leaf)) {
                    subjects.push(self.subject(leaf));
                    if self.home(leaf).is_some_and(|home| self.dominates(home, at)) {
                        waiting.splice(0..0, self.leaf_facts(leaf));
                    }
                }
            }
            let is_related = |fact: &mut Expr| self.leaves(*fact).iter().any(|&e| subjects.contains(&self.subject(e)));
            for fact in waiting.extract_if(.., is_related) {
                if taken.len() < MAX_FACTS && !taken.contains(&fact) {
                    taken.push(fact);
                    fresh.push(fact);
                }
            }
        }
        taken
    }
}
