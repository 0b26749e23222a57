//! The meaning of each function on constants, and substitution.

use super::{COUNTER_BITS, Expr, Func, Node, Scev};
use crate::ir::{Int, Intrinsic, Loop, Op, Sign, Type, fold};
use dashu_int::ops::{BitTest, SquareRoot};
use dashu_int::{IBig, UBig};
use smallvec::SmallVec;

pub fn choose(n: &IBig, degree: u32) -> IBig {
    (0..degree).fold(IBig::ONE, |ways, taken| ways * (n - taken) / (taken + 1))
}

impl Func {
    /// `None` only for `VScale`.
    pub fn evaluate(self, bits: u32, args: &[Int]) -> Option<Int> {
        let arg = |index: usize, sign| args[index].value(sign);
        let plain = |index| arg(index, Sign::Unsigned);
        let divisor = |sign| if args[1].is_zero() { IBig::ONE } else { arg(1, sign) };
        let amount = |index| usize::try_from(plain(index).min(bits.into())).expect("widths are small");
        let like = |op| fold::constant(&op, Type::int(bits), &Vec::from_iter(args));
        let value = match self {
            Self::Extend(sign) => arg(0, sign),
            Self::Trunc => plain(0),
            Self::Div(sign) => arg(0, sign) / divisor(sign),
            Self::Rem(sign) => arg(0, sign) % divisor(sign),
            Self::Min(sign) => args.iter().map(|arg| arg.value(sign)).min()?,
            Self::Max(sign) => args.iter().map(|arg| arg.value(sign)).max()?,
            Self::Compare(pred) => fold::compare(pred, &args[0], &args[1]).into(),
            Self::Overflow(op, sign) => return like(Op::Overflow(op, sign)),
            Self::Overshoots(sign) => {
                let exact = arg(0, sign) + arg(1, Sign::Signed) * plain(2);
                (Int::new(args[0].bits(), exact.clone()).value(sign) != exact).into()
            }
            Self::Mul => plain(0) * plain(1),
            Self::And => plain(0) & plain(1),
            Self::Or => plain(0) | plain(1),
            Self::Xor => plain(0) ^ plain(1),
            Self::Pow2 => IBig::ONE << amount(0),
            Self::ShiftRight(sign) => arg(0, sign) >> amount(1),
            Self::Ctlz => return like(Op::Intrinsic(Intrinsic::Ctlz)),
            Self::Cttz => return like(Op::Intrinsic(Intrinsic::Cttz)),
            Self::Ctpop => return like(Op::Intrinsic(Intrinsic::Ctpop)),
            Self::Sqrt => args[0].unsigned().sqrt().into(),
            Self::Choose(degree) => choose(&plain(0), degree),
            Self::Power { size, row } => {
                let (start, matrix) = args[1..].split_at(size.into());
                return Some(power(matrix, args[0].unsigned(), start).swap_remove(row.into()));
            }
            Self::VScale => return None,
        };
        Some(Int::new(bits, value))
    }
}

/// `matrix^exponent * start`.
fn power(matrix: &[Int], exponent: &UBig, start: &[Int]) -> Vec<Int> {
    let size = start.len();
    let times = |left: &[Int], right: &[Int]| -> Vec<Int> {
        let width = right.len() / size;
        let cell = |at: usize| (0..size).map(move |k| (at / width * size + k, k * width + at % width));
        let dot = |at| cell(at).map(|(l, r)| left[l].mul(&right[r])).reduce(|a, b| a.add(&b));
        (0..right.len()).filter_map(dot).collect()
    };
    let (mut square, mut vector) = (matrix.to_vec(), start.to_vec());
    for bit in 0..exponent.bit_len() {
        if exponent.bit(bit) {
            vector = times(&square, &vector);
        }
        square = times(&square, &square);
    }
    vector
}

impl Scev<'_> {
    /// The value of `e`, given those of its leaves.
    pub fn evaluate(&self, e: Expr, leaf: &impl Fn(Expr) -> Option<Int>) -> Option<Int> {
        match self.node(e) {
            Node::Const(int) => Some(int.clone()),
            Node::Sum(offset, terms) => terms.iter().try_fold(offset.clone(), |sum, (monomial, coefficient)| {
                Some(sum.add(&self.evaluate(*monomial, leaf)?.mul(coefficient)))
            }),
            Node::Product(factors) => factors.iter().try_fold(Int::new(self.bits(e), 1), |product, &factor| {
                Some(product.mul(&self.evaluate(factor, leaf)?))
            }),
            Node::Apply(func, args) => {
                let args: Option<SmallVec<[_; 2]>> = args.iter().map(|&arg| self.evaluate(arg, leaf)).collect();
                func.evaluate(self.bits(e), &args?)
            }
            _ => leaf(e),
        }
    }

    /// `e` with the parts for which `replace` has an answer replaced, outermost first, and folded again.
    pub fn rewrite(&mut self, e: Expr, replace: &mut impl FnMut(&mut Self, Expr) -> Option<Expr>) -> Expr {
        if let Some(new) = replace(self, e) {
            return new;
        }
        let node = self.node(e).clone();
        let operands: SmallVec<[Expr; 4]> = node.operands().map(|operand| self.rewrite(operand, replace)).collect();
        if node.operands().eq(operands.iter().copied()) {
            return e;
        }
        match node {
            Node::Sum(offset, terms) => {
                self.combine(offset, operands.into_iter().zip(terms.iter().map(|t| t.1.clone())))
            }
            Node::Apply(func, _) => self.apply(func, self.bits(e), &operands),
            _ => operands.into_iter().reduce(|a, b| self.mul(a, b)).expect("a product has factors"),
        }
    }

    pub fn substitute(&mut self, e: Expr, pairs: &[(Expr, Expr)]) -> Expr {
        self.rewrite(e, &mut |_, part| pairs.iter().find(|pair| pair.0 == part).map(|pair| pair.1))
    }

    /// `e` in the iteration with this unsigned number. Other leaves of the loop stay as they are.
    pub fn at_iteration(&mut self, e: Expr, target: Loop, number: Expr) -> Expr {
        self.rewrite(e, &mut |scev, part| match *scev.node(part) {
            Node::Binomial(of, degree) if of == target => Some(scev.choose(number, degree, scev.bits(part))),
            _ => scev.is_invariant(part, target).then_some(part),
        })
    }

    /// `n choose degree` for an unsigned `n`.
    pub(super) fn choose(&mut self, n: Expr, degree: u32, bits: u32) -> Expr {
        let n = self.resize(n, if degree == 1 { bits } else { COUNTER_BITS }, Sign::Unsigned);
        if degree == 1 { n } else { self.apply(Func::Choose(degree), bits, &[n]) }
    }

    /// `e` one iteration later, where `carried` gives the next values of the loop's other leaves.
    pub(super) fn in_next_iteration(&mut self, e: Expr, target: Loop, carried: &[(Expr, Expr)]) -> Expr {
        self.rewrite(e, &mut |scev, part| match *scev.node(part) {
            Node::Binomial(of, 1) if of == target => Some(scev.offset(part, 1)),
            Node::Binomial(of, degree) if of == target => {
                let lower = scev.intern(scev.bits(part), Node::Binomial(of, degree - 1));
                Some(scev.add(part, lower))
            }
            _ => carried.iter().find(|pair| pair.0 == part).map(|pair| pair.1),
        })
    }
}
