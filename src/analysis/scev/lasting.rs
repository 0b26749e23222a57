//! For how many steps, from any start, something certainly holds of values that move by constants.
//!
//! Unlike a loop's count, such a number may be too low, and needs no proof about the place where it is used. So it is
//! given as code.

use crate::ir::{BinOp, Emit, Int, IntPred, Intrinsic, Sign, Type};

#[derive(Clone, Copy)]
pub struct Line<Value> {
    pub start: Value,
    pub stride: i64,
}

pub trait Lasting: Emit {
    /// The width of the answers. The largest stands for no end.
    fn count_bits(&self) -> u32;

    fn steps_while(&mut self, pred: IntPred, a: Line<Self::Value>, b: Line<Self::Value>) -> Option<Self::Value> {
        let [none, once, all] = [0, 1, -1].map(|count| self.int(Type::int(self.count_bits()), count));
        let mut closing =
            Int::new(self.type_of(a.start).bits(), i128::from(a.stride) - i128::from(b.stride)).to_i64()?;
        let is_reversed = match pred {
            IntPred::Ne => closing < 0,
            _ => matches!(pred, IntPred::Ugt | IntPred::Uge | IntPred::Sgt | IntPred::Sge),
        };
        let (pred, low, high) = if is_reversed { (pred.swapped(), b, a) } else { (pred, a, b) };
        if is_reversed {
            closing = closing.checked_neg()?;
        }
        let gap = self.sub(high.start, low.start);
        let Some(sign) = pred.sign() else {
            if closing == 0 || pred == IntPred::Eq {
                let holds = self.icmp(pred, low.start, high.start);
                return Some(self.select(holds, if closing == 0 { all } else { once }, none));
            }
            let steps = self.binary_imm(BinOp::UDiv, gap, closing);
            return Some(self.as_count(steps));
        };
        (i128::from(closing) == i128::from(low.stride) - i128::from(high.stride)).then_some(())?;
        let mut count = all;
        if closing > 0 {
            let room = self.binary_imm(BinOp::Sub, gap, u8::from(pred == IntPred::less(sign)));
            count = self.steps_within(room, closing.unsigned_abs());
        }
        // Moving towards the other operand, neither can wrap first.
        for line in
            [Some(low).filter(|low| low.stride < 0), Some(high).filter(|high| high.stride > 0)].into_iter().flatten()
        {
            let steps = self.steps_before_wrap(line, sign);
            count = self.intrinsic(Intrinsic::UMin, &[count, steps]);
        }
        let holds = self.icmp(pred, low.start, high.start);
        Some(self.select(holds, count, none))
    }

    /// The iterations in which a value that moves by `stride` has moved by at most `room`.
    fn steps_within(&mut self, room: Self::Value, stride: u64) -> Self::Value {
        let steps = self.binary_imm(BinOp::UDiv, room, stride);
        let steps = self.as_count(steps);
        self.one_more(steps)
    }

    /// The largest count wraps to 0 at run time, which is too low, and cheaper than saturating.
    fn one_more(&mut self, count: Self::Value) -> Self::Value {
        if self.as_constant(count).is_some_and(Int::is_all_ones) { count } else { self.advance_imm(count, 1) }
    }

    fn steps_before_wrap(&mut self, Line { start, stride }: Line<Self::Value>, sign: Sign) -> Self::Value {
        let bits = self.type_of(start).bits();
        let end = if stride > 0 { Int::max_value(bits, sign) } else { Int::min_value(bits, sign) };
        let end = self.int_like(start, end.value(sign));
        let room = if stride > 0 { self.sub(end, start) } else { self.sub(start, end) };
        // Here the largest count is a common one.
        if bits >= self.count_bits() {
            let steps = self.binary_imm(BinOp::UDiv, room, stride.unsigned_abs());
            return self.as_count(steps);
        }
        self.steps_within(room, stride.unsigned_abs())
    }

    /// An unsigned number of any width as a count, or the largest count.
    fn as_count(&mut self, mut number: Self::Value) -> Self::Value {
        let bits = self.count_bits();
        if self.type_of(number).bits() > bits {
            let largest = self.int_like(number, Int::max_value(bits, Sign::Unsigned).value(Sign::Unsigned));
            number = self.intrinsic(Intrinsic::UMin, &[number, largest]);
        }
        self.resize(number, bits, Sign::Unsigned)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Builder, fold};
    use IntPred::*;

    impl Lasting for Builder {
        fn count_bits(&self) -> u32 {
            16
        }
    }

    #[test]
    fn a_comparison_holds_for_as_long_as_is_said() {
        let (mut code, mut exact) = (Builder::new(Default::default()), 0);
        let preds = [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge];
        for (pred, x, y, p, q) in itertools::iproduct!(preds, 0..16, 0..16, -3..=3, -3..=3) {
            let [a, b] = [(x, p), (y, q)].map(|(start, stride)| Line { start: code.int(Type::int(4), start), stride });
            let said = code.steps_while(pred, a, b).expect("the strides are small");
            let said = code.as_constant(said).and_then(Int::to_u64).expect("all is constant") as i64;
            let holds = |k: &i64| fold::compare(pred, &Int::new(4, x + p * k), &Int::new(4, y + q * k));
            let failure = (0..32).find(|k| !holds(k));
            assert!(failure.is_none_or(|first| said <= first), "{x} + {p}k {pred} {y} + {q}k");
            exact += usize::from(said > 0 && failure == Some(said));
        }
        assert!(exact > 20_000, "only {exact} answers are exact");
    }
}
