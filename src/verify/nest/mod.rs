//! Checks a restructured nest by running it in both orders, on symbols, for samples of its parameters.
//!
//! A value is a hash of the operations that made it, so the two runs agree only if each load got its value from the
//! same store, and each sum kept its order. Nothing here asks the dependence analysis.
//!
//! - Both orders leave the same symbols in memory, and give the same results.
//! - Each access's subscripts and rest add up to its offset, but for a distance that its whole array shares.
//! - The lowered code passes the checks of `code`.

mod machine;
mod order;

use super::code::{self, Seam};
use super::ensure;
use crate::analysis::Analyses;
use crate::analysis::affine::Poly;
use crate::ir::Loop;
use crate::nest::block::{Block, Sizes};
use crate::nest::tree::Nest;
use crate::nest::{Choice, arrays::Arrays, exit_of};
use machine::{Machine, Sample};
use std::collections::BTreeMap;

/// About how many statements one run may execute.
const STEPS: f64 = 6000.0;
const SAMPLES: u64 = 2;
const THOROUGH_SAMPLES: u64 = 6;

pub fn check(analyses: &Analyses, id: Loop, choice: &Choice, is_thorough: bool) -> Result<(), String> {
    check_places(&choice.original, &choice.arrays)?;
    check_order(&choice.original, &choice.nest, &choice.block, if is_thorough { THOROUGH_SAMPLES } else { SAMPLES })?;
    let (preheader, exit) =
        analyses.loops[id].preheader.zip(exit_of(analyses, id)).ok_or("a nest has no way in or out")?;
    let live_outs = analyses.function.phis(exit).collect();
    code::check_at(&choice.code, &Seam { analyses, preheader, resumed: Vec::new(), live_outs, is_thorough })
}

fn check_places(nest: &Nest, arrays: &Arrays) -> Result<(), String> {
    let mut distances = BTreeMap::new();
    for site in nest.sites() {
        let place = site.access.place();
        // The first subscript of a table's array is the number of the row.
        let dimensions = arrays.list[place.array].dimensions.iter().rev().zip(place.subscripts.iter().rev());
        let whole: Poly = dimensions.map(|(dimension, subscript)| dimension.stride.clone() * subscript).sum();
        let distance = site.access.address.offset.clone() - whole - &place.rest;
        let is_shared =
            distance.is_invariant() && *distances.entry(place.array).or_insert(distance.clone()) == distance;
        ensure!(is_shared, format!("the subscripts of {} do not add up to its offset", site.node));
    }
    Ok(())
}

fn check_order(original: &Nest, nest: &Nest, block: &Block, samples: u64) -> Result<(), String> {
    let levels = original.sites().iter().map(|site| site.loops.len()).max().unwrap_or(1);
    let side = (STEPS / original.nodes.len() as f64).powf(1.0 / levels as f64).clamp(3.0, 9.0) as i128;
    for seed in 0..samples {
        // Small blocks show their edges in few iterations.
        let (lanes, parts) =
            [(2, 1), (block.sizes.width().min(4), 1), (block.sizes.lanes, block.sizes.parts)][seed as usize % 3];
        let sizes = Sizes { lanes, parts, rows: block.sizes.rows.min(2), tile: block.sizes.tile.min(3), depth: 3 };
        let sample = Sample::new(original, block, i128::from(sizes.width()), side, seed);
        // Two loops that were fused have to be cut at the same place, though only one is left in the new order.
        let sample = sample.reaching(original).reaching(nest).reaching(original);
        let expected = Machine::new(original, &sample, None).finish();
        let found = Machine::new(nest, &sample, Some(&Block { sizes, ..block.clone() })).finish();
        ensure!(
            found == expected,
            format!("the new order of a nest breaks a dependence, for {sample:?}, in {block:?}")
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests;
