//! Turns expressions back into instructions.
//!
//! The new code has no flags and cannot trap: leaves are frozen, and divisors and shift amounts are
//! guarded. So it may run where the original would not have, and every minimum is "sequential".

use super::crossing::inverse;
use super::fold::log2;
use super::{COUNTER_BITS, Expr, Func, Node, Scev};
use crate::ir::{BinOp, Builder, Emit, Function, Int, IntPred, Intrinsic, Loop, Op, Sign, Type, Value};
use cranelift_entity::EntityRef;
use dashu_int::UBig;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The `Op::Host` that stands for a loop's iteration number. Whoever emits the fragment must supply it.
pub fn counter_of(function: &Function, target: Loop) -> Value {
    Value::new(function.values.len() + target.index())
}

/// Remembers what it has built, so each expansion must be dominated by those before it. Clone it at a fork.
#[derive(Clone, Default)]
pub struct Expander {
    built: FxHashMap<Expr, Value>,
    powers: FxHashMap<Vec<Value>, Vec<Value>>,
}

impl Expander {
    /// Makes an expression stand for a value of the fragment.
    pub fn bind(&mut self, e: Expr, value: Value) {
        self.built.insert(e, value);
    }

    /// An integer of the width of `e`, which must have no symbols. The builder may move on to a new block.
    pub fn expand(&mut self, scev: &Scev, b: &mut Builder, e: Expr) -> Value {
        if let Some(&known) = self.built.get(&e) {
            return known;
        }
        let ty = Type::int(scev.bits(e));
        let value = match scev.node(e) {
            Node::Const(int) => b.emit(Op::Const(int.clone()), ty, &[]),
            Node::Value(value) => {
                let host = b.host(scev.function, *value);
                let frozen = b.freeze(host);
                b.resize(frozen, ty.bits(), Sign::Unsigned)
            }
            Node::Symbol(_) => panic!("a symbol has no value"),
            Node::Binomial(target, degree) => {
                let counter = b.emit(Op::Host(counter_of(scev.function, *target)), Type::int(COUNTER_BITS), &[]);
                choose(b, counter, *degree, ty)
            }
            Node::Sum(offset, terms) => self.sum(scev, b, offset, terms),
            Node::Product(factors) => self.product(scev, b, factors, &Int::new(ty.bits(), 1)),
            Node::Apply(func, args) => {
                let args = args.iter().map(|&arg| self.expand(scev, b, arg)).collect_vec();
                self.application(b, *func, ty, &args)
            }
        };
        self.built.insert(e, value);
        value
    }

    /// Terms that share an indicator are added up under one select.
    fn sum(&mut self, scev: &Scev, b: &mut Builder, offset: &Int, terms: &[(Expr, Int)]) -> Value {
        let terms = terms.iter().map(|(monomial, scale)| (scev.factors(*monomial).to_vec(), scale.clone()));
        self.grouped_sum(scev, b, terms.chain([(Vec::new(), offset.clone())]).collect())
    }

    fn grouped_sum(&mut self, scev: &Scev, b: &mut Builder, terms: Vec<(Vec<Expr>, Int)>) -> Value {
        let zero = b.int(Type::int(terms[0].1.bits()), 0);
        let latest = terms.iter().flat_map(|term| &term.0).filter_map(|&e| Some((e, scev.indicated(e)?))).max();
        let Some((indicator, condition)) = latest else {
            let ordered = terms.iter().sorted_by_key(|(factors, scale)| (factors.is_empty(), scale.is_negative()));
            return ordered.fold(zero, |sum, (factors, scale)| {
                let subtracts = scale.is_negative() && !factors.is_empty();
                let scale = if subtracts { Int::new(scale.bits(), 0).sub(scale) } else { scale.clone() };
                let term = self.product(scev, b, factors, &scale);
                b.binary(if subtracts { BinOp::Sub } else { BinOp::Add }, sum, term)
            });
        };
        let (mut switched, always): (Vec<_>, Vec<_>) = terms.into_iter().partition(|term| term.0.contains(&indicator));
        switched.iter_mut().for_each(|term| term.0.retain(|&factor| factor != indicator));
        let condition = self.expand(scev, b, condition);
        // Terms that cancel when the condition holds belong to the other side of the select.
        let cancels = |x: &(Vec<Expr>, Int), y: &(Vec<Expr>, Int)| x.0 == y.0 && x.1.add(&y.1).is_zero();
        let (otherwise, always): (Vec<_>, Vec<_>) =
            always.into_iter().partition(|x| switched.iter().any(|y| cancels(x, y)));
        switched.retain(|y| !otherwise.iter().any(|x| cancels(x, y)));
        let [switched, otherwise, always] = [switched, otherwise, always]
            .map(|terms| if terms.is_empty() { zero } else { self.grouped_sum(scev, b, terms) });
        let chosen = b.select(condition, switched, otherwise);
        b.add(always, chosen)
    }

    fn product(&mut self, scev: &Scev, b: &mut Builder, factors: &[Expr], scale: &Int) -> Value {
        let ty = Type::int(scale.bits());
        let (one, scale) = (b.int(ty, 1), b.emit(Op::Const(scale.clone()), ty, &[]));
        let product = factors.iter().fold(one, |product, &factor| {
            let factor = self.expand(scev, b, factor);
            b.mul(product, factor)
        });
        b.mul(product, scale)
    }

    fn application(&mut self, b: &mut Builder, func: Func, ty: Type, args: &[Value]) -> Value {
        let mut reduce = |op: Op| args.iter().copied().reduce(|x, y| b.emit(op.clone(), ty, &[x, y])).expect("some");
        match func {
            Func::Min(Sign::Unsigned) if ty == Type::BOOL => reduce(Op::Binary(BinOp::And)),
            Func::Max(Sign::Unsigned) if ty == Type::BOOL => reduce(Op::Binary(BinOp::Or)),
            Func::Min(sign) => reduce(Op::Intrinsic(Intrinsic::min(sign))),
            Func::Max(sign) => reduce(Op::Intrinsic(Intrinsic::max(sign))),
            Func::Mul => reduce(Op::Binary(BinOp::Mul)),
            Func::And => reduce(Op::Binary(BinOp::And)),
            Func::Or => reduce(Op::Binary(BinOp::Or)),
            Func::Xor => reduce(Op::Binary(BinOp::Xor)),
            Func::Extend(sign) => b.resize(args[0], ty.bits(), sign),
            Func::Trunc => b.resize(args[0], ty.bits(), Sign::Unsigned),
            Func::Div(sign) => divide(b, sign, args[0], args[1]),
            Func::Rem(sign) => {
                let quotient = divide(b, sign, args[0], args[1]);
                let divisor = at_least_one(b, args[1]);
                let taken = b.mul(quotient, divisor);
                b.sub(args[0], taken)
            }
            Func::Compare(pred) => b.icmp(pred, args[0], args[1]),
            Func::Overflow(op, sign) => b.emit(Op::Overflow(op, sign), ty, args),
            Func::Overshoots(sign) => overshoots(b, sign, args),
            Func::Pow2 => {
                let (one, zero) = (b.int(ty, 1), b.int(ty, 0));
                shift(b, BinOp::Shl, one, args[0], zero)
            }
            Func::ShiftRight(Sign::Unsigned) => {
                let zero = b.int(ty, 0);
                shift(b, BinOp::LShr, args[0], args[1], zero)
            }
            Func::ShiftRight(Sign::Signed) => {
                let signs = b.binary_imm(BinOp::AShr, args[0], ty.bits() - 1);
                shift(b, BinOp::AShr, args[0], args[1], signs)
            }
            Func::Ctlz => b.intrinsic(Intrinsic::Ctlz, args),
            Func::Cttz => b.intrinsic(Intrinsic::Cttz, args),
            Func::Ctpop => b.intrinsic(Intrinsic::Ctpop, args),
            Func::Sqrt => square_root(b, args[0]),
            Func::Choose(degree) => choose(b, args[0], degree, ty),
            Func::Power { size, row } => {
                let (start, matrix) = args[1..].split_at(size.into());
                self.powers.entry(args.to_vec()).or_insert_with(|| power(b, matrix, args[0], start))[usize::from(row)]
            }
            Func::VScale => b.emit(Op::Intrinsic(Intrinsic::VScale), ty, &[]),
        }
    }
}

fn at_least_one(b: &mut Builder, divisor: Value) -> Value {
    let one = b.int_like(divisor, 1);
    b.intrinsic(Intrinsic::UMax, &[divisor, one])
}

fn divide(b: &mut Builder, sign: Sign, x: Value, divisor: Value) -> Value {
    let divisor = at_least_one(b, divisor);
    if sign == Sign::Unsigned {
        return match b.as_constant(divisor).and_then(log2) {
            Some(exponent) => b.binary_imm(BinOp::LShr, x, exponent),
            None => b.binary(BinOp::UDiv, x, divisor),
        };
    }
    if b.type_of(x) == Type::BOOL {
        return x;
    }
    let (negates, one) = (b.icmp_imm(IntPred::Eq, divisor, -1), b.int_like(x, 1));
    let safe = b.select(negates, one, divisor);
    let (negated, quotient) = (b.neg(x), b.binary(BinOp::SDiv, x, safe));
    b.select(negates, negated, quotient)
}

fn overshoots(b: &mut Builder, sign: Sign, args: &[Value]) -> Value {
    let bits = b.type_of(args[0]).bits();
    let wide = bits + COUNTER_BITS + 2;
    let [start, step, count] =
        [(0, sign), (1, Sign::Signed), (2, Sign::Unsigned)].map(|(index, sign)| b.resize(args[index], wide, sign));
    let moved = b.mul(step, count);
    let exact = b.add(start, moved);
    let wrapped = b.resize(exact, bits, sign);
    let wrapped = b.resize(wrapped, wide, sign);
    b.icmp(IntPred::Ne, exact, wrapped)
}

/// `x` shifted by an amount of any width, or `beyond` if that is too large.
fn shift(b: &mut Builder, op: BinOp, x: Value, amount: Value, beyond: Value) -> Value {
    let bits = b.type_of(x).bits();
    let wide = b.resize(amount, b.type_of(amount).bits().max(32), Sign::Unsigned);
    let (fits, narrow) = (b.icmp_imm(IntPred::Ult, wide, bits), b.resize(amount, bits, Sign::Unsigned));
    let shifted = b.binary(op, x, narrow);
    b.select(fits, shifted, beyond)
}

fn choose(b: &mut Builder, n: Value, degree: u32, ty: Type) -> Value {
    let narrow = |b: &mut Builder, value| b.resize(value, ty.bits(), Sign::Unsigned);
    if degree == 1 {
        return narrow(b, n);
    }
    if degree == 2 {
        let (half, less) = (b.binary_imm(BinOp::LShr, n, 1), b.binary_imm(BinOp::Sub, n, 1));
        let odd = b.binary_imm(BinOp::Or, less, 1);
        let (half, odd) = (narrow(b, half), narrow(b, odd));
        return b.mul(half, odd);
    }
    // The factorial's twos are shifted out of a wider product, and its odd part has an inverse.
    let factorial: UBig = (1..=degree).map(UBig::from).product();
    let twos = factorial.trailing_zeros().unwrap_or(0);
    let wide = b.resize(n, ty.bits() + twos as u32, Sign::Unsigned);
    let product = (1..degree).fold(wide, |product, taken| {
        let factor = b.binary_imm(BinOp::Sub, wide, taken);
        b.mul(product, factor)
    });
    let halved = b.binary_imm(BinOp::LShr, product, twos);
    let halved = narrow(b, halved);
    b.binary_imm(BinOp::Mul, halved, inverse(&Int::new(ty.bits(), factorial >> twos)).value(Sign::Unsigned))
}

/// Builds a loop that runs at least once. `body` gives the next state and whether to go on.
fn repeat(
    b: &mut Builder,
    start: &[Value],
    body: impl FnOnce(&mut Builder, &[Value]) -> (Vec<Value>, Value),
) -> Vec<Value> {
    let (before, header, after) = (b.block, b.new_block(), b.new_block());
    b.jump(header);
    b.block = header;
    let state = start.iter().map(|&value| b.phi(header, b.type_of(value))).collect_vec();
    let (next, goes_on) = body(b, &state);
    for ((&phi, &start), &next) in state.iter().zip(start).zip(&next) {
        b.add_incoming(phi, before, start);
        b.add_incoming(phi, header, next);
    }
    b.branch(goes_on, header, after);
    b.function[header].hints.is_vectorized = true;
    b.function[header].hints.keep_rolled = true;
    b.block = after;
    next
}

/// One bit of the root per iteration, from its highest.
fn square_root(b: &mut Builder, x: Value) -> Value {
    let (zero, one, odd) = (b.int_like(x, 0), b.int_like(x, 1), b.binary_imm(BinOp::Or, x, 1));
    let (zeros, top) = (b.intrinsic(Intrinsic::Ctlz, &[odd]), b.int_like(x, b.type_of(x).bits() - 1));
    let highest = b.sub(top, zeros);
    let highest = b.binary_imm(BinOp::LShr, highest, 1);
    let first_bit = b.binary(BinOp::Shl, one, highest);
    repeat(b, &[zero, first_bit], |b, state| {
        let trial = b.add(state[0], state[1]);
        let square = b.mul(trial, trial);
        let too_large = b.emit(Op::Overflow(BinOp::Mul, Sign::Unsigned), Type::BOOL, &[trial, trial]);
        let above = b.icmp(IntPred::Ugt, square, x);
        let above = if b.type_of(x).bits().is_multiple_of(2) { above } else { b.binary(BinOp::Or, above, too_large) };
        let (root, bit) = (b.select(above, state[0], trial), b.binary_imm(BinOp::LShr, state[1], 1));
        (vec![root, bit], b.icmp_imm(IntPred::Ne, bit, 0))
    })[0]
}

/// `matrix^exponent * start`, by repeated squaring.
fn power(b: &mut Builder, matrix: &[Value], exponent: Value, start: &[Value]) -> Vec<Value> {
    let size = start.len();
    let times = |b: &mut Builder, left: &[Value], right: &[Value]| {
        let width = right.len() / size;
        let cell = |at: usize| {
            (0..size).fold(b.int_like(left[0], 0), |sum, k| {
                let term = b.mul(left[at / width * size + k], right[k * width + at % width]);
                b.add(sum, term)
            })
        };
        (0..right.len()).map(cell).collect_vec()
    };
    // Constant cells that squaring leaves alone stay constants, and fold away.
    let mut is_fixed = matrix.iter().map(|&cell| b.as_constant(cell).is_some()).collect_vec();
    let with_fixed = |is_fixed: &[bool], cells: &[Value]| {
        (0..cells.len()).map(|at| if is_fixed[at] { matrix[at] } else { cells[at] }).collect_vec()
    };
    for _ in matrix {
        let unknown = matrix.iter().map(|&cell| b.poison(b.type_of(cell))).collect_vec();
        let cells = with_fixed(&is_fixed, &unknown);
        let square = times(b, &cells, &cells);
        (0..matrix.len()).for_each(|at| is_fixed[at] &= square[at] == matrix[at]);
    }
    let mut result = repeat(b, &[start, matrix, &[exponent]].concat(), |b, state| {
        let (vector, cells, exponent) = (&state[..size], &state[size..state.len() - 1], state[state.len() - 1]);
        let cells = with_fixed(&is_fixed, cells);
        let (applied, is_odd) = (times(b, &cells, vector), b.resize(exponent, 1, Sign::Unsigned));
        let vector = applied.iter().zip(vector).map(|(&new, &old)| b.select(is_odd, new, old)).collect_vec();
        let (square, rest) = (times(b, &cells, &cells), b.binary_imm(BinOp::LShr, exponent, 1));
        ([vector, square, vec![rest]].concat(), b.icmp_imm(IntPred::Ne, rest, 0))
    });
    result.truncate(size);
    result
}
