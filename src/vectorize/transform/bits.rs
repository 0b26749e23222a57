//! Evaluates integer recipes bit by bit, on polynomials over GF(2).
//!
//! The form is canonical, so it shows what an expression does however it is spelled: with shifts, masks, choices or a
//! constant table.

use crate::ir::{BinOp, CastOp, Int, IntPred, Intrinsic, Op, Sign, fold};
use crate::plan::{Kind, Node, Plan};
use crate::vectorize::context::Context;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

const MAX_PRODUCTS: usize = 256;
const MAX_RECIPES: usize = 400;
const MAX_INDEX_BITS: usize = 8;

/// An exclusive or of products of variables, in order; `None` if nothing is known. A product is the set of its factors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bit(Option<SmallVec<[u128; 1]>>);

/// The least significant bit first.
pub type Word = Vec<Bit>;

impl Bit {
    pub const UNKNOWN: Self = Self(None);

    pub fn constant(value: bool) -> Self {
        Self(Some(if value { smallvec![0] } else { smallvec![] }))
    }

    pub fn variable(index: u32) -> Self {
        Self(Some(smallvec![1 << index]))
    }

    pub fn products(&self) -> Option<&[u128]> {
        self.0.as_deref()
    }

    pub fn as_constant(&self) -> Option<bool> {
        match self.products()? {
            [] => Some(false),
            [0] => Some(true),
            _ => None,
        }
    }

    fn sum(products: impl Iterator<Item = u128>) -> Self {
        let counted = products.sorted_unstable().dedup_with_count();
        Self(Some(counted.filter(|(count, _)| count % 2 == 1).map(|(_, product)| product).collect()))
    }

    pub fn xor(&self, other: &Self) -> Self {
        let both = self.products().zip(other.products()).filter(|(a, b)| a.len() + b.len() <= MAX_PRODUCTS);
        both.map_or(Self::UNKNOWN, |(a, b)| Self::sum(a.iter().chain(b).copied()))
    }

    fn and(&self, other: &Self) -> Self {
        match (self.products(), other.products()) {
            (Some([]), _) | (_, Some([0])) => self.clone(),
            (_, Some([])) | (Some([0]), _) => other.clone(),
            (Some(a), Some(b)) if a == b => self.clone(),
            (Some(a), Some(b)) if a.len() * b.len() <= MAX_PRODUCTS => {
                Self::sum(a.iter().cartesian_product(b).map(|(a, b)| a | b))
            }
            _ => Self::UNKNOWN,
        }
    }

    fn not(&self) -> Self {
        self.xor(&Self::constant(true))
    }

    fn or(&self, other: &Self) -> Self {
        self.not().and(&other.not()).not()
    }

    fn choose(&self, a: &Self, b: &Self) -> Self {
        self.as_constant().map_or_else(|| self.and(&a.xor(b)).xor(b), |holds| if holds { a } else { b }.clone())
    }
}

pub fn constant(int: &Int) -> Word {
    use dashu_int::ops::BitTest;
    (0..int.bits() as usize).map(|bit| Bit::constant(int.unsigned().bit(bit))).collect()
}

fn number(word: &[Bit]) -> Option<u64> {
    (word.len() <= 64).then_some(())?;
    word.iter().rev().try_fold(0, |high, bit| Some(high << 1 | u64::from(bit.as_constant()?)))
}

/// The sum, and then the carry out of it.
fn add(a: &[Bit], b: &[Bit], carry: bool) -> Word {
    let (mut carry, mut sum) = (Bit::constant(carry), Word::new());
    for (a, b) in a.iter().zip(b) {
        let differs = a.xor(b);
        sum.push(differs.xor(&carry));
        carry = differs.choose(&carry, a);
    }
    sum.push(carry);
    sum
}

fn subtract(a: &[Bit], b: &[Bit]) -> Word {
    add(a, &b.iter().map(Bit::not).collect_vec(), true)
}

/// `bits` bits from `first`, with zeros below the word and its extension above.
fn window(word: &[Bit], first: i64, bits: usize, sign: Sign) -> Word {
    let above = if sign == Sign::Signed { word[word.len() - 1].clone() } else { Bit::constant(false) };
    let bit =
        |place| usize::try_from(place).map_or(Bit::constant(false), |place| word.get(place).unwrap_or(&above).clone());
    (first..).take(bits).map(bit).collect()
}

fn multiply(word: &[Bit], factor: u64) -> Word {
    let shifts = (0..64).filter(|shift| factor >> shift & 1 == 1);
    shifts.fold(vec![Bit::constant(false); word.len()], |sum, shift| {
        add(&sum, &window(word, -shift, word.len(), Sign::Unsigned), false)[..word.len()].to_vec()
    })
}

fn compare(pred: IntPred, a: &[Bit], b: &[Bit]) -> Bit {
    use IntPred::*;
    let biased = |word: &[Bit]| [&word[..word.len() - 1], &[word[word.len() - 1].not()]].concat();
    match pred {
        Eq => a.iter().zip(b).fold(Bit::constant(true), |same, (a, b)| same.and(&a.xor(b).not())),
        Uge => subtract(a, b)[a.len()].clone(),
        Sge => compare(Uge, &biased(a), &biased(b)),
        Ule | Sle => compare(pred.swapped(), b, a),
        _ => compare(pred.inverse(), a, b).not(),
    }
}

/// `root` in terms of the words that are `given`. Other inputs are unknown.
pub fn evaluate(plan: &Plan, cx: &Context, root: Node, given: FxHashMap<Node, Word>) -> Word {
    Evaluator { plan, cx, known: given }.word(root)
}

struct Evaluator<'a, 'b, 'c> {
    plan: &'a Plan,
    cx: &'a Context<'b, 'c>,
    known: FxHashMap<Node, Word>,
}

impl Evaluator<'_, '_, '_> {
    fn word(&mut self, node: Node) -> Word {
        if let Some(known) = self.known.get(&node) {
            return known.clone();
        }
        let bits = self.plan[node].ty.bits() as usize;
        let computed = (self.known.len() < MAX_RECIPES && (1..=64).contains(&bits)).then(|| self.compute(node, bits));
        let mut word = computed.flatten().unwrap_or_else(|| vec![Bit::UNKNOWN; bits]);
        word.truncate(bits);
        self.known.insert(node, word.clone());
        word
    }

    fn compute(&mut self, node: Node, bits: usize) -> Option<Word> {
        use BinOp::*;
        if let Kind::Load(_) = self.plan[node].kind {
            return self.look_up(node, bits);
        }
        let (op, operands) = self.plan.op(node).filter(|_| self.plan[node].ty.is_int())?;
        operands.iter().all(|&operand| self.plan[operand].ty.is_int()).then_some(())?;
        let args = operands.iter().map(|&operand| self.word(operand)).collect_vec();
        if let Some(ints) =
            args.iter().map(|arg| Some(Int::new(arg.len() as u32, number(arg)?))).collect::<Option<Vec<_>>>()
            && let Some(int) = fold::constant(op, self.plan[node].ty, &ints.iter().collect_vec())
        {
            return Some(constant(&int));
        }
        let each = |a: &Word, b: &Word, f: &dyn Fn(&Bit, &Bit) -> Bit| a.iter().zip(b).map(|(a, b)| f(a, b)).collect();
        let amount = |word: &Word| number(word).filter(|&amount| amount < bits as u64).map(|amount| amount as i64);
        Some(match (op, &args[..]) {
            (Op::Const(int), _) => constant(int),
            (Op::Freeze, [a]) => a.clone(),
            (Op::Cast(CastOp::Trunc | CastOp::ZExt), [a]) => window(a, 0, bits, Sign::Unsigned),
            (Op::Cast(CastOp::SExt), [a]) => window(a, 0, bits, Sign::Signed),
            (Op::Binary(And), [a, b]) => each(a, b, &Bit::and),
            (Op::Binary(Or), [a, b]) => each(a, b, &Bit::or),
            (Op::Binary(Xor), [a, b]) => each(a, b, &Bit::xor),
            (Op::Binary(Add), [a, b]) => add(a, b, false),
            (Op::Binary(Sub), [a, b]) => subtract(a, b),
            (Op::Binary(Mul), [a, b]) => multiply(a, number(b)?),
            (Op::Binary(Shl), [a, b]) => window(a, -amount(b)?, bits, Sign::Unsigned),
            (Op::Binary(LShr), [a, b]) => window(a, amount(b)?, bits, Sign::Unsigned),
            (Op::Binary(AShr), [a, b]) => window(a, amount(b)?, bits, Sign::Signed),
            (Op::ICmp(pred), [a, b]) => vec![compare(*pred, a, b)],
            (Op::Select, [condition, a, b]) => each(a, b, &|a, b| condition[0].choose(a, b)),
            (Op::Intrinsic(Intrinsic::Fshl), [a, b, c]) => [&b[..], a].concat().split_off(bits - amount(c)? as usize),
            (Op::Intrinsic(Intrinsic::Fshr), [a, b, c]) => [&b[..], a].concat().split_off(amount(c)? as usize),
            (Op::Intrinsic(Intrinsic::BitReverse), [a]) => a.iter().rev().cloned().collect(),
            (Op::Intrinsic(Intrinsic::Bswap), [a]) => a.chunks(8).rev().flatten().cloned().collect(),
            (Op::Intrinsic(Intrinsic::Ctpop), [a]) => {
                let parity = a.iter().fold(Bit::constant(false), |sum, bit| sum.xor(bit));
                std::iter::once(parity).chain(std::iter::repeat_n(Bit::UNKNOWN, bits - 1)).collect()
            }
            _ => return None,
        })
    }

    /// How far an address is into its constant table.
    fn offset(&mut self, address: Node) -> Option<Word> {
        let bits = self.plan[address].ty.bits();
        match self.plan.op(address)? {
            (&Op::Host(value), _) => {
                self.cx.env.function().facts[value].contents.as_ref().map(|_| constant(&Int::new(bits, 0)))
            }
            (&Op::Index(scale), &[base, index]) => {
                let scaled = multiply(&self.word(index), scale as u64);
                Some(add(&self.offset(base)?, &scaled, false)[..bits as usize].to_vec())
            }
            _ => None,
        }
    }

    /// An element of a constant table, if each bit of the index that varies changes it in a way of its own.
    fn look_up(&mut self, load: Node, bits: usize) -> Option<Word> {
        let (table, offset) = (self.cx.constant_table(self.plan, load)?, self.offset(self.plan.address(load))?);
        let varying = offset.iter().positions(|bit| bit.as_constant().is_none()).collect_vec();
        (varying.len() <= MAX_INDEX_BITS).then_some(())?;
        let fixed: usize = offset.iter().positions(|bit| bit.as_constant() == Some(true)).map(|bit| 1 << bit).sum();
        let entry = |index: usize| {
            let place: usize = (0..).zip(&varying).map(|(from, to)| (index >> from & 1) << to).sum();
            let bytes = table.get(fixed + place..)?.get(..bits.div_ceil(8))?;
            Some(bytes.iter().rev().fold(0_u64, |high, &byte| high << 8 | u64::from(byte)))
        };
        let entries: Vec<_> = (0..1 << varying.len()).map(entry).collect::<Option<_>>()?;
        let columns = (0..varying.len()).map(|bit| entries[1 << bit] ^ entries[0]).collect_vec();
        let expected = |index| crate::plan::BitMatrix::combine(&columns, index) ^ entries[0];
        (0..).zip(&entries).all(|(index, &entry)| entry == expected(index)).then_some(())?;
        let bit = |bit: usize| {
            let changes = varying.iter().zip(&columns).filter(|(_, column)| *column >> bit & 1 == 1);
            changes.fold(Bit::constant(entries[0] >> bit & 1 == 1), |sum, (&place, _)| sum.xor(&offset[place]))
        };
        Some((0..bits).map(bit).collect())
    }
}
