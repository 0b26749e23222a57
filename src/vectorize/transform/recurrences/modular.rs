//! Sums that are reduced by a constant modulus in each step, as in Adler's and Fletcher's checksums.
//!
//! They become plain sums, which are reduced where they are used. The fast path pauses before one can wrap.

use crate::ir::{BinOp, CastOp, Emit, IntPred, Op, Sign, Type};
use crate::plan::{Feature, Kind, Limit, Mapping, Node, Plan, Retry};
use crate::vectorize::context::Context;
use itertools::Itertools;
use std::collections::BTreeSet;

/// The iterations between two pauses.
const MIN_RUN: u64 = 512;
const MAX_RUN: u64 = 1 << 13;
const MAX_DEPTH: u32 = 12;

/// A value that is congruent to the sum of some phis and of terms that need none of them.
#[derive(Default)]
struct Sum {
    /// Places in `Family::phis`.
    phis: Vec<usize>,
    /// Each with its largest value.
    terms: Vec<(Node, u128)>,
    /// Of the value itself.
    largest: u128,
}

/// The phis that have one modulus.
struct Family {
    modulus: u64,
    phis: Vec<Node>,
    dependents: BTreeSet<Node>,
}

pub fn defer_modulo(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    let modulus = modulus_of(plan, plan.next(phi))?;
    let phis = plan.phis().into_iter().filter(|&phi| modulus_of(plan, plan.next(phi)) == Some(modulus)).collect_vec();
    let family = Family { modulus, dependents: phis.iter().flat_map(|&phi| plan.dependents(phi)).collect(), phis };
    let sums: Vec<_> =
        family.phis.iter().map(|&phi| family.sum(plan, cx, plan.next(phi), MAX_DEPTH)).collect::<Option<_>>()?;
    sums.iter().all(|sum| sum.largest < modulus.into()).then_some(())?;
    let (bits, run) =
        [32, 64].into_iter().map(|bits| (bits, family.longest_run(&sums, bits))).find(|&(_, run)| run >= MIN_RUN)?;
    // Composing remainders is cheaper than taking one of a wide sum in each lane.
    (bits == 32 || family.phis.len() > 1 || modulus >= 1 << 31 || super::serves_only(plan, phi, phi)).then_some(())?;

    let widen = |plan: &mut Plan, &phi: &Node| {
        let start = plan.start(phi);
        let is_reduced = plan.icmp_imm(IntPred::Ult, start, modulus);
        plan.require(is_reduced, Retry::Later);
        let start = plan.resize(start, bits, Sign::Unsigned);
        plan.insert_before(phi, Kind::Phi, Type::int(bits), &[start, start])
    };
    let plain = family.phis.iter().map(|phi| widen(plan, phi)).collect_vec();
    let mut reduced = Mapping::default();
    for ((&phi, &own), sum) in family.phis.iter().zip(&plain).zip(&sums) {
        let parts = sum.phis.iter().map(|&place| plain[place]).chain(sum.terms.iter().map(|&(term, _)| term));
        let next = parts.fold(plan.int_like(own, 0), |total, part| {
            let part = plan.resize(part, bits, Sign::Unsigned);
            plan.add(total, part)
        });
        plan.set_operand(own, 1, next);
        let rest = plan.binary_imm(BinOp::URem, own, modulus);
        reduced.insert(phi, plan.resize(rest, plan[phi].ty.bits(), Sign::Unsigned));
    }
    plan.substitute_all(reduced);
    family.phis.into_iter().for_each(|phi| plan.erase(phi));
    let run = plan.int(plan.count_type(), run);
    plan.cap(run, Limit::Pause);
    plan.features.insert(Feature::Checksum);
    Some(())
}

fn modulus_of(plan: &Plan, node: Node) -> Option<u64> {
    let fits = |&modulus: &u64| (2..=1 << 32).contains(&modulus) && u128::from(modulus) <= most(plan, node);
    match plan.op(node)? {
        (Op::Binary(BinOp::URem | BinOp::SRem), &[_, modulus]) => plan.as_constant(modulus)?.to_u64().filter(fits),
        (Op::Cast(CastOp::ZExt | CastOp::Trunc), &[inner]) => modulus_of(plan, inner).filter(fits),
        _ => None,
    }
}

/// The largest unsigned value of the node's type, as far as 64 bits.
fn most(plan: &Plan, node: Node) -> u128 {
    (1 << plan[node].ty.bits().min(64)) - 1
}

impl Family {
    /// Gives nothing if a step may wrap or be negative, since that would change the remainder.
    fn sum(&self, plan: &Plan, cx: &Context, node: Node, depth: u32) -> Option<Sum> {
        let reduced = u128::from(self.modulus) - 1;
        if let Some(place) = self.phis.iter().position(|&phi| phi == node) {
            return Some(Sum { phis: vec![place], largest: reduced, ..Sum::default() });
        } else if !self.dependents.contains(&node) {
            let largest =
                cx.range(plan, node, Sign::Unsigned).1.try_into().ok().filter(|_| plan[node].ty.bits() <= 64)?;
            return Some(Sum { terms: vec![(node, largest)], largest, ..Sum::default() });
        }
        let of = |node: Node| self.sum(plan, cx, node, depth.checked_sub(1)?);
        let sum = match plan.op(node)? {
            (Op::Cast(CastOp::ZExt | CastOp::Trunc), &[inner]) => of(inner)?,
            (Op::Binary(BinOp::And), &[inner, mask]) => {
                let mask = u128::from(plan.as_constant(mask)?.to_u64()?);
                of(inner).filter(|sum| (mask + 1).is_power_of_two() && sum.largest <= mask)?
            }
            (Op::Binary(BinOp::Add), &[a, b]) => {
                let (a, b) = (of(a)?, of(b)?);
                Sum {
                    phis: [a.phis, b.phis].concat(),
                    terms: [a.terms, b.terms].concat(),
                    largest: a.largest + b.largest,
                }
            }
            (Op::Binary(op), &[inner, _]) if modulus_of(plan, node) == Some(self.modulus) => {
                let is_positive = |sum: &Sum| sum.largest.max(self.modulus.into()) <= most(plan, node) / 2;
                Sum { largest: reduced, ..of(inner).filter(|sum| *op == BinOp::URem || is_positive(sum))? }
            }
            _ => return None,
        };
        (sum.largest <= most(plan, node)).then_some(sum)
    }

    /// The iterations for which the plain sums certainly fit in `bits`.
    fn longest_run(&self, sums: &[Sum], bits: u32) -> u64 {
        let step = |values: &Vec<u128>| {
            let next = |sum: &Sum| -> u128 {
                sum.phis.iter().map(|&place| values[place]).chain(sum.terms.iter().map(|&(_, largest)| largest)).sum()
            };
            Some(sums.iter().map(next).collect_vec()).filter(|values| values.iter().all(|value| value >> bits == 0))
        };
        let start = vec![u128::from(self.modulus) - 1; sums.len()];
        let has_room = u128::from(self.modulus) >> bits == 0;
        std::iter::successors(has_room.then_some(start), step).skip(1).take(MAX_RUN as usize).count() as u64
    }
}
