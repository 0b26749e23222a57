//! Steps that compose.
//!
//! A step is a function from a recurrence's state to its next one, given by a few *coefficients* that may differ in
//! each iteration. Two steps in a row are one step of the same kind, so a block needs only logarithmic depth. All that
//! is here works alike on constants, scalars and vectors.

use crate::ir::{BinOp, Emit, Int, IntPred, Intrinsic, Op, Sign, Type};
use smallvec::{SmallVec, smallvec};
use std::fmt;

/// The coefficients, all of the state's type.
pub type Step<Value> = SmallVec<[Value; 3]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Algebra {
    /// `[keep, term]`: an associative operation on `term` and the state. Where `keep` is 0 and not all ones, the
    /// state starts again from the neutral element.
    Segmented(Op),
    /// `[factor, term]`: `state * factor + term`, wrapping.
    Affine,
    /// `[factor, term]`: the same modulo a number up to 2^31, on 32 bits. All values are below it.
    Modular(u32),
    /// `[term, bounds..]`: `state + term`, limited by each of these extremes in turn. The steps compose only while
    /// nothing wraps, so a plan has to check the results.
    Clamp(&'static [Intrinsic]),
    /// `[targets]`: a function on as many states as the type has bytes. Byte `s` is the state that follows `s`.
    Automaton,
}

/// What composing needs besides arithmetic.
pub trait Composer: Emit {
    /// Whether what is computed from this value alone costs nothing in the loop.
    fn is_fixed(&self, value: Self::Value) -> bool;

    /// The bytes of `table` that the bytes of `places` name, if there is a quick way.
    fn pick_bytes(&mut self, table: Self::Value, places: Self::Value) -> Option<Self::Value>;
}

impl Algebra {
    /// The coefficients of the step that changes nothing.
    pub fn identity(&self, bits: u32) -> Step<Int> {
        let int = |value: i64| Int::new(bits, value);
        match self {
            Self::Segmented(op) => smallvec![int(-1), neutral(op, bits)],
            Self::Affine | Self::Modular(_) => smallvec![int(1), int(0)],
            // Half way to the end of the range, which leaves room to add to them.
            Self::Clamp(extremes) => {
                let bound = |which: &Intrinsic| int((if *which == Intrinsic::SMin { 1 } else { -1 }) << (bits - 2));
                std::iter::once(int(0)).chain(extremes.iter().map(bound)).collect()
            }
            Self::Automaton => smallvec![int(0x0706_0504_0302_0100)],
        }
    }

    /// The state after the step.
    pub fn apply<C: Composer>(&self, code: &mut C, step: &[C::Value], state: C::Value) -> C::Value {
        let ty = code.type_of(state);
        match self {
            Self::Segmented(op) => {
                let neutral = code.emit(Op::Const(neutral(op, ty.bits())), ty, &[]);
                let own = code.binary(BinOp::Xor, state, neutral);
                let kept = code.binary(BinOp::And, own, step[0]);
                let kept = code.binary(BinOp::Xor, kept, neutral);
                code.emit(op.clone(), ty, &[kept, step[1]])
            }
            Self::Affine => {
                let product = code.mul(state, step[0]);
                code.add(product, step[1])
            }
            &Self::Modular(modulus) => {
                let product = product_modulo(code, state, step[0], modulus);
                let sum = code.add(product, step[1]);
                if sum == product { sum } else { subtract_excess(code, sum, modulus) }
            }
            Self::Clamp(extremes) => {
                let sum = code.add(state, step[0]);
                extremes
                    .iter()
                    .zip(&step[1..])
                    .fold(sum, |value, (&which, &bound)| code.intrinsic(which, &[value, bound]))
            }
            Self::Automaton => {
                let place = code.binary_imm(BinOp::Shl, state, 3);
                let target = code.binary(BinOp::LShr, step[0], place);
                code.binary_imm(BinOp::And, target, ty.bytes() - 1)
            }
        }
    }

    /// The step that does `first` and then `second`.
    pub fn compose<C: Composer>(&self, code: &mut C, first: &[C::Value], second: &[C::Value]) -> Step<C::Value> {
        let (a, b) = (first[0], second[0]);
        let leading = match self {
            Self::Segmented(_) => code.binary(BinOp::And, a, b),
            Self::Affine => code.mul(a, b),
            &Self::Modular(modulus) => product_modulo(code, a, b, modulus),
            Self::Clamp(_) => code.add(a, b),
            Self::Automaton => code.pick_bytes(b, a).unwrap_or_else(|| {
                (0..code.type_of(a).bytes()).fold(code.int_like(a, 0), |targets, state| {
                    let state_place = code.int_like(a, state);
                    let between = self.apply(code, first, state_place);
                    let target = self.apply(code, second, between);
                    let target = code.binary_imm(BinOp::Shl, target, 8 * state);
                    code.binary(BinOp::Or, targets, target)
                })
            }),
        };
        // The other coefficients are states that the first step can give.
        std::iter::once(leading).chain(first[1..].iter().map(|&state| self.apply(code, second, state))).collect()
    }

    /// Whether the algebra is defined on this type.
    pub fn fits(&self, ty: Type) -> bool {
        ty.is_int()
            && match self {
                Self::Segmented(op) => op.neutral(ty).is_some(),
                Self::Affine => true,
                Self::Modular(modulus) => ty == Type::I32 && (2..=1 << 31).contains(modulus),
                Self::Clamp(_) => matches!(ty.bits(), 16 | 32),
                Self::Automaton => matches!(ty.bits(), 32 | 64),
            }
    }
}

impl fmt::Display for Algebra {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Segmented(op) => write!(f, "segmented {op}"),
            Self::Affine => f.write_str("affine"),
            Self::Modular(modulus) => write!(f, "affine modulo {modulus}"),
            Self::Clamp(extremes) => {
                f.write_str("add")?;
                extremes.iter().try_for_each(|which| write!(f, " {}", which.name()))
            }
            Self::Automaton => f.write_str("automaton"),
        }
    }
}

fn neutral(op: &Op, bits: u32) -> Int {
    op.neutral(Type::int(bits)).expect("the operation has a neutral element")
}

/// Reduces a value that is below twice the modulus.
fn subtract_excess<C: Composer>(code: &mut C, value: C::Value, modulus: u32) -> C::Value {
    let less = code.binary_imm(BinOp::Sub, value, modulus);
    code.intrinsic(Intrinsic::UMin, &[value, less])
}

/// Vector units cannot divide, so the quotient is estimated: by Shoup's method for a fixed factor, else by Barrett's.
fn product_modulo<C: Composer>(code: &mut C, a: C::Value, b: C::Value, modulus: u32) -> C::Value {
    let (a, b) = if code.is_fixed(a) { (b, a) } else { (a, b) };
    let is_trivial = |value| code.as_constant(value).is_some_and(|int| int.is_zero() || int.is_one());
    if is_trivial(a) || is_trivial(b) {
        return code.mul(a, b);
    }
    let [wide_a, wide_b] = [a, b].map(|value| code.resize(value, 64, Sign::Unsigned));
    if code.is_fixed(b) && !code.is_fixed(a) {
        let scaled = code.binary_imm(BinOp::Shl, wide_b, 32);
        let ratio = code.binary_imm(BinOp::UDiv, scaled, modulus);
        let ratio = low_half(code, ratio);
        let quotient = code.mul(wide_a, ratio);
        let quotient = code.binary_imm(BinOp::LShr, quotient, 32);
        let quotient = code.resize(quotient, 32, Sign::Unsigned);
        let (product, multiple) = (code.mul(a, b), code.binary_imm(BinOp::Mul, quotient, modulus));
        let rest = code.sub(product, multiple);
        return subtract_excess(code, rest, modulus);
    }
    let product = code.mul(wide_a, wide_b);
    if code.is_fixed(a) {
        let rest = code.binary_imm(BinOp::URem, product, modulus);
        return code.resize(rest, 32, Sign::Unsigned);
    }
    let bits = (modulus - 1).ilog2() + 1;
    let top = code.binary_imm(BinOp::LShr, product, bits - 1);
    let top = low_half(code, top);
    let quotient = code.binary_imm(BinOp::Mul, top, (1_u64 << (2 * bits)) / u64::from(modulus));
    let quotient = code.binary_imm(BinOp::LShr, quotient, bits + 1);
    let multiple = code.binary_imm(BinOp::Mul, quotient, modulus);
    // The estimate is at most 2 short.
    let rest = code.sub(product, multiple);
    let (is_over, less) = (code.icmp_imm(IntPred::Sge, rest, modulus), code.binary_imm(BinOp::Sub, rest, modulus));
    let rest = code.select(is_over, less, rest);
    let rest = code.resize(rest, 32, Sign::Unsigned);
    subtract_excess(code, rest, modulus)
}

/// Shows the backend that a factor has 32 bits.
fn low_half<C: Composer>(code: &mut C, value: C::Value) -> C::Value {
    code.binary_imm(BinOp::And, value, u32::MAX)
}

/// A step that is linear over GF(2), and the same in each iteration but for one input: the next state is the exclusive
/// or of the constant and a column for each bit that is set.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BitMatrix {
    pub of_state: Vec<u64>,
    pub of_input: Vec<u64>,
    pub constant: u64,
}

impl BitMatrix {
    /// The exclusive or of the columns that `bits` names.
    pub fn combine(columns: &[u64], bits: u64) -> u64 {
        (0..).zip(columns).filter(|(bit, _)| bits >> bit & 1 == 1).fold(0, |sum, (_, column)| sum ^ column)
    }

    /// What a difference between two states has become after this many steps.
    pub fn carry(&self, difference: u64, steps: u32) -> u64 {
        (0..steps).fold(difference, |bits, _| Self::combine(&self.of_state, bits))
    }

    /// The state after this many steps from 0, with no input.
    pub fn drift(&self, steps: u32) -> u64 {
        (0..steps).fold(0, |state, _| self.carry(state, 1) ^ self.constant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Builder, Value};

    /// Folds constants, and takes those that are not in `varying` as fixed.
    struct Constants {
        builder: Builder,
        varying: Vec<Value>,
    }

    impl Emit for Constants {
        type Value = Value;

        fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
            self.builder.emit(op, ty, args)
        }

        fn type_of(&self, value: Value) -> Type {
            self.builder.type_of(value)
        }

        fn as_constant(&self, value: Value) -> Option<&Int> {
            self.builder.as_constant(value)
        }
    }

    impl Composer for Constants {
        fn is_fixed(&self, value: Value) -> bool {
            !self.varying.contains(&value)
        }

        fn pick_bytes(&mut self, _: Value, _: Value) -> Option<Value> {
            None
        }
    }

    fn constants() -> Constants {
        Constants { builder: Builder::new(Default::default()), varying: Vec::new() }
    }

    /// `draw` gives a step, and `states` bounds the state.
    fn check_laws(algebra: &Algebra, states: i64, draw: impl Fn(&mut fastrand::Rng) -> Vec<i64>) {
        let (mut code, mut random) = (constants(), fastrand::Rng::with_seed(1));
        for _ in 0..200 {
            let [first, second] =
                [(); 2].map(|()| Vec::from_iter(draw(&mut random).into_iter().map(|value| code.int(Type::I32, value))));
            let state = code.int(Type::I32, random.i64(0..states));
            let (between, both) =
                (algebra.apply(&mut code, &first, state), algebra.compose(&mut code, &first, &second));
            assert_eq!(algebra.apply(&mut code, &both, state), algebra.apply(&mut code, &second, between), "{algebra}");
            let identity =
                Vec::from_iter(algebra.identity(32).into_iter().map(|int| code.emit(Op::Const(int), Type::I32, &[])));
            assert_eq!(algebra.apply(&mut code, &identity, state), state, "{algebra}");
        }
    }

    #[test]
    fn two_steps_are_their_composition() {
        for op in [Op::Binary(BinOp::Add), Op::Intrinsic(Intrinsic::SMin)] {
            check_laws(&Algebra::Segmented(op), 1 << 32, |random| vec![random.i64(-1..=0), random.i64(..)]);
        }
        check_laws(&Algebra::Affine, 1 << 32, |random| vec![random.i64(..), random.i64(..)]);
        check_laws(&Algebra::Modular(65521), 65521, |random| vec![random.i64(0..65521), random.i64(0..65521)]);
        let both = Algebra::Clamp(&[Intrinsic::SMax, Intrinsic::SMin]);
        check_laws(&both, 50, |random| Vec::from([(); 3].map(|()| random.i64(-50..50))));
        check_laws(&Algebra::Automaton, 4, |random| vec![random.i64(..) & 0x0303_0303]);
    }

    #[test]
    fn each_way_to_multiply_gives_the_remainder() {
        let mut random = fastrand::Rng::with_seed(1);
        for modulus in [3, 255, 65537, 1_000_000_007, (1 << 30) + 1, (1 << 31) - 1] {
            for round in 0..600 {
                let mut code = constants();
                let [x, y] =
                    [(); 2].map(|()| if random.bool() { modulus - random.u32(1..3) } else { random.u32(..modulus) });
                let [a, b] = [x, y].map(|value| code.int(Type::I32, value));
                code.varying = [a, b][..round % 3].to_vec();
                let expected = code.int(Type::I32, u64::from(x) * u64::from(y) % u64::from(modulus));
                assert_eq!(product_modulo(&mut code, a, b, modulus), expected, "{x} * {y} % {modulus}");
            }
        }
    }
}
