//! Selections. The best so far is seldom beaten, so a block is only compared with it, and searched if it wins.

use super::control::Odds;
use super::{Generator, Wide};
use crate::ir::{BinOp, Emit, Flags, FloatPred, Int, IntPred, Intrinsic, Op, Value};
use crate::plan::{Node, Order, Region};

impl Generator<'_, '_> {
    pub(super) fn selection(&mut self, node: Node, order: Option<Order>, region: Region) {
        let [mask, key] = self.plan.args(node).map(|arg| {
            let parts = self.vector(arg);
            self.map(&parts, Self::freeze)
        });
        let starts = self.states[&node].clone();
        let mut phis: Vec<_> = starts.iter().map(|&start| self.hold(node, |_| start)).collect();
        let mut hits = mask.clone();
        if let Some(order) = order {
            let best = self.carry(|this| {
                let start = this.freeze(starts[0]);
                this.splat(start)
            });
            phis.push(best);
            hits = self.zip(&mask, &key, |this, mask, key| {
                let wins = this.beats(order, key, best);
                this.binary(BinOp::And, wins, mask)
            });
        }
        let has_hit = self.any(&hits);
        let nexts = self.when(has_hit, if order.is_some() { Odds::Unlikely } else { Odds::Even }, &phis, |this| {
            let (mask, hits) = (this.only_live(&mask), this.only_live(&hits));
            let best = order.map(|order| this.best_key(order, &mask, &key));
            let winners = best.map_or(hits, |best| this.lanes_with(best, &mask, &key));
            let winner = if order.is_none_or(|order| order.last_wins_tie) {
                this.last_lane(&winners)
            } else {
                this.first_lane(&winners)
            };
            this.run_for_lane(region, winner);
            let values: Vec<_> = this.plan[this.plan.terminator(region)]
                .args
                .iter()
                .map(|&value| this.lane(value, winner))
                .chain(best)
                .collect();
            this.current.lane.clear();
            values
        });
        phis.into_iter().zip(nexts).for_each(|(phi, next)| self.carry_on(phi, next));
    }

    fn beats(&mut self, order: Order, key: Value, best: Value) -> Value {
        let (low, high) = if order.prefers_less { (key, best) } else { (best, key) };
        match (order.sign, order.last_wins_tie) {
            (Some(sign), false) => self.icmp(IntPred::less(sign), low, high),
            (Some(sign), true) => self.icmp(IntPred::less(sign).inverse(), high, low),
            (None, false) => self.fcmp(FloatPred::LESS, low, high),
            (None, true) => self.fcmp(FloatPred::LESS | FloatPred::EQUAL, low, high),
        }
    }

    /// The block's best key, in all lanes. Of equal floats any will do, since it is only compared.
    fn best_key(&mut self, order: Order, mask: &[Value], key: &[Value]) -> Value {
        let ty = self.type_of(key[0]);
        let extreme = order
            .sign
            .map(|sign| Op::Intrinsic(if order.prefers_less { Intrinsic::min(sign) } else { Intrinsic::max(sign) }));
        let infinity = || Int::from_float(ty, if order.prefers_less { f64::INFINITY } else { f64::NEG_INFINITY });
        let worst = extreme
            .as_ref()
            .map_or_else(infinity, |op| op.neutral(ty))
            .expect("a key is an integer, a float or a double");
        let worst = self.emit(Op::Const(worst), ty, &[]);
        let candidates = self.zip(mask, key, |this, mask, key| this.select(mask, key, worst));
        let best = match extreme {
            Some(op) => self.horizontal(&op, &candidates, Flags::empty()),
            None => {
                // A NaN loses to what is there, and so is gone after this.
                let mut keep_better = |this: &mut Self, best, other| {
                    let wins = this.beats(Order { last_wins_tie: false, ..order }, other, best);
                    this.select(wins, other, best)
                };
                let numbers = candidates.into_iter().fold(worst, |best, other| keep_better(self, best, other));
                if self.width.lanes.scalable {
                    let op = Op::Intrinsic(if order.prefers_less { Intrinsic::MinNum } else { Intrinsic::MaxNum });
                    self.reduce_floats(&op, numbers, Flags::empty())
                } else {
                    self.by_halving(numbers, &mut keep_better)
                }
            }
        };
        self.splat(best)
    }

    fn lanes_with(&mut self, best: Value, mask: &[Value], key: &[Value]) -> Wide {
        self.zip(mask, key, |this, mask, key| {
            let is_best = if this.type_of(key).is_float() {
                this.fcmp(FloatPred::EQUAL, key, best)
            } else {
                this.icmp(IntPred::Eq, key, best)
            };
            this.binary(BinOp::And, is_best, mask)
        })
    }
}
