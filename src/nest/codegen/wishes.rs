//! Emits the tests that leave a nest to the original where it is too small to gain. Nothing rests on them but speed.

use super::Emitter;
use crate::analysis::affine::{Extent, Param, Poly, Var};
use crate::ir::IntPred;
use crate::nest::block::{Band, Block, Kernel};
use crate::nest::tree::{Item, Loop, descend};
use itertools::Itertools;
use std::collections::BTreeMap;

/// With fewer iterations than these the original is as fast.
const LEAST_LANES: u32 = 12;
const LEAST_DEPTH: u32 = 8;
const LEAST_SHARED_DEPTH: u32 = 4;

/// The loops of a block, each with the iterations that it should have.
pub fn least_trips<'a>(band: Band<'a>, block: &Block) -> Vec<(&'a Loop, u32)> {
    let width = block.sizes.width();
    let lanes = if block.rows.is_none() || block.kernels.iter().any(|kernel| kernel.needs_all_lanes) {
        width
    } else {
        width / 2
    };
    let depth = |kernel: &Kernel| match band.rows {
        _ if kernel.is_ragged == [true; 2] => 3 * width,
        Some(_) => LEAST_SHARED_DEPTH,
        // Each point runs half a strip's iterations by itself.
        None if kernel.is_ragged != [false; 2] => 4 * width,
        None => LEAST_DEPTH,
    };
    let mut kernels = block.kernels.iter().map(|kernel| (band.kernel(kernel), depth(kernel)));
    let innermost = kernels.find(|entry| entry.0.body.iter().all(|item| item.node().is_some()));
    let rows = band.rows.map(|rows| (rows.0, block.sizes.rows));
    [Some((band.lanes, lanes.max(LEAST_LANES))), rows, innermost].into_iter().flatten().collect()
}

impl Emitter<'_> {
    /// Invariants that are negative if the nest is too small.
    pub(super) fn wishes(&self) -> Vec<Poly> {
        let holds = |outer: &Loop, inner: &Loop| {
            descend(&outer.body).into_iter().filter_map(Item::as_loop).any(|other| other.counter == inner.counter)
        };
        let mut wishes = BTreeMap::<Poly, i128>::new();
        for (inner, least) in least_trips(self.band, self.block) {
            let around = self.nest.loops().filter(|outer| holds(outer, inner));
            let domain = around.flat_map(Loop::constraints).collect_vec();
            let extents = inner.highs.iter().filter_map(|high| Extent::new(&(high.clone() - &inner.low), &domain));
            for most in extents
                .flat_map(|extent| extent.parts)
                .flat_map(|part| part.high)
                .filter(|most| most.as_constant().is_none())
            {
                let (constant, key) = (most.constant_term() - i128::from(least), most.clone() - most.constant_term());
                wishes.entry(key).and_modify(|known| *known = constant.min(*known)).or_insert(constant);
            }
        }
        wishes.into_iter().sorted_by_key(|wish| wish.1).map(|(poly, constant)| poly + constant).collect()
    }

    /// Those whose only parameter that is loaded, if any, is this one.
    pub(super) fn test_wishes(&mut self, wishes: &[Poly], loaded: Option<Param>) {
        let is_loaded = |var: &Var| matches!(*var, Var::Param(param) if !self.nest.params[param].loads.is_empty());
        for wish in
            wishes.iter().filter(|wish| wish.vars().filter(is_loaded).dedup().eq(loaded.map(Var::Param))).collect_vec()
        {
            let value = self.poly(&(wish.clone() - wish.constant_term()));
            self.require_imm(IntPred::Sge, value, -wish.constant_term());
        }
    }
}
