//! Seeded property tests against concrete evaluation, on all inputs where the width is small.
//!
//! `LATHE_TEST_SCALE=50 cargo test --release scev` runs fifty times as many cases.

mod algebra;
mod loops;
mod programs;

use crate::analysis::Analyses;
use crate::ir::{Function, Int, IntPred, Op, Sign, Value};
use crate::verify::interpreter::{Ending, Machine};
use dashu_int::IBig;
use fastrand::Rng;
use itertools::Itertools;

const PREDICATES: [IntPred; 10] = {
    use IntPred::*;
    [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge]
};
const SIGNS: [Sign; 2] = [Sign::Unsigned, Sign::Signed];

fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("LATHE_TEST_SCALE").map_or(1, |scale| scale.parse().expect("a number"))
}

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// Small numbers, and those next to where a range ends.
fn number(random: &mut Rng, bits: u32) -> Int {
    let value = match random.u8(..10) {
        0 => IBig::from(random.u128(..)),
        1 => (IBig::ONE << random.usize(..bits as usize)) - random.u8(..2),
        2 => (IBig::ONE << (bits as usize - 1)) + random.i8(-3..3),
        3 => IBig::from(random.i8(-4..0)),
        4 | 5 => IBig::from(random.u8(..40)),
        _ => IBig::from(random.u8(..5)),
    };
    Int::new(bits, value)
}

/// Every assignment to `count` numbers if there are at most 512, and otherwise a sample.
fn assignments(random: &mut Rng, bits: u32, count: usize) -> Vec<Vec<Int>> {
    if bits as usize * count <= 9 {
        return (0..count).map(|_| (0..1 << bits).map(|n| Int::new(bits, n))).multi_cartesian_product().collect();
    }
    (0..150).map(|_| (0..count).map(|_| number(random, bits)).collect()).collect()
}

/// What a function or fragment returns, if it does. Poison is `None`.
fn results(analyses: &Analyses, steps: usize, mut oracle: impl FnMut(Value) -> IBig) -> Option<Vec<Option<Int>>> {
    let (function, mut results): (&Function, _) = (&analyses.function, None);
    let ending = Machine::run(analyses, steps, &mut oracle, |machine, block| {
        let terminator = &function[function.terminator(block)];
        if terminator.op == Op::Return {
            results = Some(terminator.args.iter().map(|&arg| machine.value(arg)).collect());
        }
    });
    results.filter(|_| ending == Ending::Finished)
}
