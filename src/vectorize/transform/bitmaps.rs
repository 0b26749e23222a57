//! Loads and stores of words of which each iteration uses one bit.
//!
//! The uses are evaluated bit by bit for each place in the word, so shifts, masks and tables of masks are all alike.

use super::bits::{self, Bit, Word};
use super::paces::Quotient;
use crate::ir::{BinOp, Emit, Int, IntPred, Op, Sign, Type};
use crate::plan::{BitOrder, Cause, Feature, Kind, Limit, Mapping, Node, Pace, Plan, Region, Retry};
use crate::vectorize::context::Context;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The most uses of a word that are tried.
const MAX_USES: usize = 24;

/// A word and the inductions around it, as the position goes through the word's bits.
struct Sweep {
    word: Node,
    bits: u32,
    /// Each with its step, and its value at the word's first bit. Only the bits that number a place count.
    inductions: Vec<(Node, i64, i64)>,
}

impl Sweep {
    fn new(plan: &mut Plan, cx: &Context, word: Node, roots: &[Node], pace: Pace, quotient: &Quotient) -> Option<Self> {
        let (ty, [start, step]) = (plan[word].ty, plan.args(quotient.dividend));
        let is_whole = ty.is_int() && pace == Pace { divisor: ty.bits(), scale: ty.bytes() };
        (is_whole && matches!(ty.bits(), 8 | 16 | 32 | 64) && plan.small(step)? == 1 && !plan.layout.big_endian)
            .then_some(())?;
        let mut inductions = Vec::new();
        for node in plan.slice(roots) {
            if plan[node].kind == Kind::Induction(Region::BODY) && plan[node].ty.is_int() && plan[node].ty.bits() >= 8 {
                let Some(step) = plan.small(plan.step(node)) else { continue };
                let [own, first] =
                    [plan.start(node), start].map(|value| plan.resize(value, ty.bits().ilog2(), Sign::Unsigned));
                let first = plan.binary_imm(BinOp::Mul, first, step);
                inductions.extend(cx.difference(plan, own, first).map(|offset| (node, step, offset)));
            }
        }
        Some(Self { word, bits: ty.bits(), inductions })
    }

    fn orders(&self) -> impl Iterator<Item = BitOrder> {
        [BitOrder::Lowest, BitOrder::Highest].into_iter().take(if self.bits == 8 { 2 } else { 1 })
    }

    /// What is given at a place. The place's own bit is variable 0, and the word's others follow.
    fn given(&self, plan: &Plan, place: u32, order: BitOrder) -> FxHashMap<Node, Word> {
        let low_bits = |&(node, step, offset): &(Node, i64, i64)| {
            let value = step.wrapping_mul(place.into()).wrapping_add(offset);
            let bit = |bit| if bit < self.bits.ilog2() { Bit::constant(value >> bit & 1 == 1) } else { Bit::UNKNOWN };
            (node, (0..plan[node].ty.bits()).map(bit).collect())
        };
        let own = if order == BitOrder::Lowest { place } else { self.bits - 1 - place };
        let word = (0..self.bits).map(|bit| Bit::variable(bit ^ own)).collect();
        self.inductions.iter().map(low_bits).chain([(self.word, word)]).collect()
    }

    /// The recipe's values where the bit is clear and where it is set, if they depend on nothing else.
    fn outcomes(&self, plan: &Plan, cx: &Context, node: Node, order: BitOrder) -> Option<[u64; 2]> {
        let at = |place| {
            let word = bits::evaluate(plan, cx, node, self.given(plan, place, order));
            word.iter().rev().try_fold([0, 0], |[clear, set]: [u64; 2], bit| {
                let products = bit.products().filter(|products| products.iter().all(|&product| product <= 1))?;
                Some([clear << 1 | u64::from(products.contains(&0)), set << 1 | (products.len() as u64 % 2)])
            })
        };
        let first = at(0)?;
        (1..self.bits).all(|place| at(place) == Some(first)).then_some(first)
    }
}

/// Replaces a load by a `LoadBit`, if all that the loop asks of the word is the position's bit.
pub fn load_bit(plan: &mut Plan, cx: &Context, load: Node, base: Node, pace: Pace, quotient: &Quotient) -> Option<()> {
    let is_use = |&node: &Node| plan.op(node).is_some() && plan[node].ty.is_int() && plan[node].region == Region::BODY;
    let uses = plan.dependents(load).into_iter().filter(is_use).take(MAX_USES).collect_vec();
    let sweep = Sweep::new(plan, cx, load, &uses, pace, quotient)?;
    let convert = |order| {
        let mut trial = plan.clone();
        let bit = trial.insert_before(load, Kind::LoadBit(order), Type::BOOL, &[base, quotient.position]);
        let mut mapping = Mapping::default();
        for &node in &uses {
            if let Some(outcomes) = sweep.outcomes(plan, cx, node, order) {
                let [clear, set] = outcomes.map(|value| trial.int_like(node, value));
                mapping.insert(node, trial.select(bit, set, clear));
            }
        }
        trial.substitute_all(mapping);
        // A sweep would take the quotient's recipes too, which later accesses need.
        let others = trial.placed().into_iter().filter(|&node| node != load).collect_vec();
        (!trial.slice(&others).contains(&load)).then(|| trial.erase(load))?;
        Some(trial)
    };
    *plan = sweep.orders().find_map(convert)?;
    plan.features.insert(Feature::Bitmap);
    Some(())
}

/// Replaces the accesses at a store's address by a `StoreBit`, if between them they change the position's bit alone.
pub fn store_bit(
    plan: &mut Plan,
    cx: &Context,
    store: Node,
    base: Node,
    pace: Pace,
    quotient: &Quotient,
) -> Option<()> {
    let (address, ty) = (plan.address(store), plan.accessed_type(store));
    let mut accesses = plan.find(|kind| matches!(kind, Kind::Load(_) | Kind::Store(_)));
    accesses.retain(|&access| plan.address(access) == address);
    let is_alike = |&access: &Node| plan[access].region == Region::BODY && plan.accessed_type(access) == ty;
    let (&word, &last) = (accesses.first()?, accesses.last()?);
    (accesses.iter().all(is_alike) && !plan[word].kind.writes() && plan[last].kind.writes()).then_some(())?;
    // Alias questions are asked of the last store for all.
    let others =
        plan.placed().into_iter().filter(|node| plan[*node].kind.access().is_some() && !accesses.contains(node));
    let mut pairs = others.cartesian_product(&accesses);
    pairs.all(|(other, &own)| !cx.may_alias(plan, own, other) || cx.may_alias(plan, last, other)).then_some(())?;

    let (mut current, mut masks, mut loaded) = (word, Vec::new(), Mapping::default());
    for &access in &accesses {
        if let [_, value, mask] = plan[access].args[..] {
            let [value, mask] = [value, mask].map(|node| plan.substitute(node, &mut loaded.clone()));
            current = plan.select(mask, value, current);
            masks.push(mask);
        } else {
            loaded.insert(access, current);
        }
    }
    let sweep = Sweep::new(plan, cx, word, &[current], pace, quotient)?;
    let data = data_bits(plan, cx, current, word);
    (sweep.bits as usize + data.len() <= u128::BITS as usize).then_some(())?;
    let (order, products) =
        sweep.orders().find_map(|order| Some((order, new_bit(plan, cx, &sweep, current, &data, order)?)))?;

    // The new bit is `old & !clears ^ flips`.
    let (with_old, without): (Vec<_>, Vec<_>) = products.into_iter().partition(|product| product & 1 == 1);
    let [keeps, flips] = [with_old, without].map(|products| sum_of_products(plan, &products, sweep.bits, &data));
    let (clears, all) = (plan.not(keeps), plan.truth(true));
    let mask = if plan.implies_any(all, &masks) { all } else { masks.into_iter().reduce(|a, b| plan.or_else(a, b))? };
    start_at_a_byte(plan, cx, quotient);
    plan.insert_before(last, Kind::StoreBit(order), Type::VOID, &[base, quotient.position, clears, flips, mask]);
    plan.min_lanes = plan.min_lanes.max(8);
    plan.features.insert(Feature::Bitmap);
    let used = plan.slice(&plan.placed().into_iter().filter(|node| !accesses.contains(node)).collect_vec());
    (!accesses.iter().any(|access| used.contains(access))).then_some(())?;
    accesses.into_iter().for_each(|access| plan.erase(access));
    Some(())
}

/// The bits that come into the stored word from elsewhere: conditions on data, and the integers that are loaded.
fn data_bits(plan: &Plan, cx: &Context, stored: Node, word: Node) -> Vec<(Node, u32)> {
    let (dependents, mut seen, mut work, mut found) =
        (plan.dependents(word), BTreeSet::from([word]), vec![stored], Vec::new());
    let is_mask_table = |node: Node| cx.constant_table(plan, node).is_some() && plan.is_plain_load(node);
    while let Some(node) = work.pop() {
        let is_data = || plan.is_invariant(node) || !plan.inputs(node).into_iter().all(is_mask_table);
        match plan.op(node) {
            _ if !seen.insert(node) || !plan[node].ty.is_int() || plan.as_constant(node).is_some() => {}
            Some((Op::ICmp(_) | Op::FCmp(_), _)) if !dependents.contains(&node) && is_data() => found.push((node, 0)),
            Some((_, args @ [_, ..])) => work.extend(args),
            _ if is_data() => found.extend((0..significant_bits(plan, cx, node)).map(|bit| (node, bit))),
            _ => {}
        }
    }
    found
}

/// A `bool` in memory has one.
fn significant_bits(plan: &Plan, cx: &Context, node: Node) -> u32 {
    let (bits, function) = (plan[node].ty.bits(), cx.env.function());
    let load = plan[node]
        .origin
        .filter(|&inst| matches!((&plan[node].kind, &function[inst].op), (Kind::Load(_), Op::Load { .. })));
    let range = load.and_then(|load| function.facts[load].range.clone());
    if range == Some((Int::new(bits, 0), Int::new(bits, 2))) { 1 } else { bits }
}

/// The products whose exclusive or is the position's new bit, if they are the same at each place and no other bit changes.
fn new_bit(
    plan: &Plan,
    cx: &Context,
    sweep: &Sweep,
    stored: Node,
    data: &[(Node, u32)],
    order: BitOrder,
) -> Option<Vec<u128>> {
    let others = (1_u128 << sweep.bits) - 2;
    let at = |place| {
        let mut given = sweep.given(plan, place, order);
        for (variable, &(node, bit)) in (sweep.bits..).zip(data) {
            let unset = || vec![Bit::constant(false); plan[node].ty.bits() as usize];
            given.entry(node).or_insert_with(unset)[bit as usize] = Bit::variable(variable);
        }
        let (old, new) = (given[&sweep.word].clone(), bits::evaluate(plan, cx, stored, given));
        let (own, rest): (Vec<_>, Vec<_>) = old.iter().zip(&new).partition(|(old, _)| **old == Bit::variable(0));
        let products = own[0].1.products().filter(|products| products.iter().all(|product| product & others == 0))?;
        rest.iter().all(|(old, new)| old == new).then(|| products.to_vec())
    };
    let first = at(0)?;
    (1..sweep.bits).all(|place| at(place).as_ref() == Some(&first)).then_some(first)
}

/// The data is frozen, since the scalar loop may look at some of it only under a condition.
fn sum_of_products(plan: &mut Plan, products: &[u128], first: u32, data: &[(Node, u32)]) -> Node {
    products.iter().fold(plan.truth(false), |sum, product| {
        let factors = (first..).zip(data).filter(|(variable, _)| product >> variable & 1 == 1);
        let product = factors.fold(plan.truth(true), |product, (_, &(node, bit))| {
            let moved = plan.binary_imm(BinOp::LShr, node, bit);
            let factor = plan.resize(moved, 1, Sign::Unsigned);
            let factor = plan.freeze(factor);
            plan.binary(BinOp::And, product, factor)
        });
        plan.binary(BinOp::Xor, sum, product)
    })
}

/// The scalar loop takes the bits up to a byte's start, unless it begins at one and is not entered again.
fn start_at_a_byte(plan: &mut Plan, cx: &Context, quotient: &Quotient) {
    let back = plan.neg(plan.start(quotient.dividend));
    let missing = plan.binary_imm(BinOp::And, back, 7);
    let is_aligned = plan.icmp_imm(IntPred::Eq, missing, 0);
    let pauses = |&node: &Node| {
        matches!(
            plan[node].kind,
            Kind::Cap(Limit::Pause | Limit::Rare)
                | Kind::Require(Retry::Later)
                | Kind::Guard(Cause::Rare | Cause::Detour)
        )
    };
    let may_pause = plan.placed().iter().any(pauses);
    let at_first = cx.on_first_entry(plan, is_aligned);
    if plan.is_true(at_first) && !may_pause {
        return plan.require(is_aligned, Retry::Never);
    }
    let (missing, all) =
        (plan.resize(missing, plan.count_type().bits(), Sign::Unsigned), plan.int(plan.count_type(), -1));
    let count = plan.select(is_aligned, all, missing);
    plan.cap(count, Limit::Pause);
}
