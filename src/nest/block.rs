//! The order in which a block runs, and whether the dependences allow it.
//!
//! A *point* is one iteration of the *lane loop*, in one iteration of the *row loop* around it if there is one. Some
//! loops of its body are *kernels*, and the code before, between and after them is cut into *stages*:
//!
//! ```text
//! for each tile of rows:
//!     for each row: what comes before the lane loop
//!     for each strip of lanes:
//!         for each point: stage 0
//!         kernel 0, for all points at once
//!         for each point: stage 1, and so on
//!     for each row: what comes after the lane loop
//! ```
//!
//! A loop that has been moved innermost has no kernel, and is one stage.
//!
//! A kernel runs the iterations that all its points have. The stages beside it run the others. So a wavefront is only a
//! kernel whose counter has been shifted by a multiple of the lane's.

use super::build::errors_commute;
use super::refusal::Reason;
use super::tree::{Condition, Def, Item, Kind, Loop, Nest, Node, descend};
use crate::analysis::affine::{Counter, Poly};
use crate::ir::{Effects, Function, Op};
use itertools::Itertools;
use std::ops::Range;

/// Bounds are evaluated at the corners of a tile, where steeper ones might overflow.
const MAX_SLOPE: i128 = 1 << 10;

#[derive(Clone, Debug)]
pub struct Block {
    pub rows: Option<Counter>,
    pub lanes: Counter,
    pub kernels: Vec<Kernel>,
    /// One more than there are kernels.
    pub stages: Vec<Stage>,
    /// What a stage hands to later ones, for each point. A value that a kernel carries is named as it is inside.
    pub point_slots: Vec<Node>,
    /// The same for each row, with the values that the lane loop carries.
    pub row_slots: Vec<Node>,
    pub sizes: Sizes,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Sizes {
    /// Lanes in a vector, and vectors side by side.
    pub lanes: u32,
    pub parts: u32,
    /// Rows in registers, and in a tile.
    pub rows: u32,
    pub tile: u32,
    /// Iterations of a kernel in a panel.
    pub depth: u32,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its place in the lane loop's body.
    pub item: usize,
    /// Whether points start it, or end it, at different iterations.
    pub is_ragged: [bool; 2],
    /// The accesses that go through scratch memory, where their lanes are side by side.
    pub panels: Vec<Node>,
    pub relays: Vec<Relay>,
    /// It cannot repeat a lane in place of one that is past the end.
    pub needs_all_lanes: bool,
    pub stores: bool,
}

/// A load of what the lane before has stored, `delay` iterations earlier. The value stays in registers.
#[derive(Clone, Copy, Debug)]
pub struct Relay {
    pub load: Node,
    pub store: Node,
    pub delay: u32,
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub items: Range<usize>,
    /// A whole strip of a row runs it as vectors.
    pub is_vector: bool,
}

/// The loops of a block, in their nest.
#[derive(Clone, Copy)]
pub struct Band<'a> {
    pub nest: &'a Nest,
    /// The row loop, and the lane loop's place in its body.
    pub rows: Option<(&'a Loop, usize)>,
    pub lanes: &'a Loop,
}

impl Sizes {
    pub fn width(&self) -> u32 {
        self.lanes * self.parts
    }
}

impl<'a> Band<'a> {
    pub fn new(nest: &'a Nest, rows: Option<Counter>, lanes: Counter) -> Self {
        let is_lanes = |item: &Item| item.as_loop().is_some_and(|inner| inner.counter == lanes);
        let rows = rows
            .map(|rows| nest.find(rows))
            .map(|outer| (outer, outer.body.iter().position(is_lanes).expect("it is a child")));
        Self { nest, rows, lanes: nest.find(lanes) }
    }

    pub fn counters(&self) -> Vec<Counter> {
        self.row().into_iter().chain([self.lanes.counter]).collect()
    }

    pub fn row(&self) -> Option<Counter> {
        self.rows.map(|rows| rows.0.counter)
    }

    pub fn before(&self) -> &'a [Item] {
        self.rows.map_or(&[], |(outer, place)| &outer.body[..place])
    }

    pub fn after(&self) -> &'a [Item] {
        self.rows.map_or(&[], |(outer, place)| &outer.body[place + 1..])
    }

    /// When a row runs the lane loop.
    pub fn guard(&self) -> &'a [Condition] {
        self.rows.map_or(&[], |(outer, place)| &outer.body[place].guard)
    }

    pub fn kernel(&self, kernel: &Kernel) -> &'a Loop {
        self.lanes.body[kernel.item].as_loop().expect("a kernel is a loop")
    }

    pub fn varies_by_row(&self, def: &Def) -> bool {
        self.row().is_some_and(|row| def.accesses.iter().any(|access| access.address.mentions(row)))
    }

    pub fn varies_by_lane(&self, def: &Def) -> bool {
        def.accesses.iter().any(|access| access.address.mentions(self.lanes.counter))
    }

    /// Whether rows have kernels of different lengths, so that a tall tile would share few iterations.
    pub fn is_ragged_by_row(&self, kernel: &Kernel) -> bool {
        let guard = self.lanes.body[kernel.item].guard.iter().filter_map(Condition::affine);
        self.row().is_some_and(|row| guard.chain(self.kernel(kernel).bounds()).any(|bound| bound.mentions(row)))
    }

    /// Whether all lanes can run the item at once. `fixed` are the counters that its conditions must not depend on.
    fn has_vector_form(&self, host: &Function, item: &Item, fixed: &[Counter]) -> bool {
        let is_uniform = item.guard.iter().all(|condition| condition.ignores(fixed));
        let Some(node) = item.node() else {
            let is_counted =
                |inner: &Loop| !inner.bounds().any(|bound| fixed.iter().any(|&counter| bound.mentions(counter)));
            return is_uniform && item.as_loop().is_some_and(is_counted);
        };
        let def = &self.nest.nodes[node];
        match &def.kind {
            Kind::Load => is_uniform,
            Kind::Store => is_uniform && self.varies_by_lane(def),
            Kind::Op(Op::Call(_), _) => false,
            // Lanes that are not wanted may hold anything.
            Kind::Op(op, _) if op.effects().contains(Effects::TRAPS) => match self.nest.nodes[def.args[1]].kind {
                Kind::Host(divisor) => host.constant(divisor).is_some_and(|int| !int.is_zero() && !int.is_all_ones()),
                _ => false,
            },
            Kind::Op(..) => true,
            _ => false,
        }
    }

    fn as_kernel(&self, host: &Function, place: usize) -> Option<Kernel> {
        let (item, counters) = (&self.lanes.body[place], self.counters());
        let inner = item.as_loop()?;
        let guard: Vec<_> = item.guard.iter().map(Condition::affine).collect::<Option<_>>()?;
        let is_gentle =
            |poly: &Poly| counters.iter().all(|&counter| poly.step(counter).constant_term().abs() <= MAX_SLOPE);
        let has_vector_forms = descend(&inner.body).into_iter().all(|item| self.has_vector_form(host, item, &counters));
        (has_vector_forms && guard.into_iter().chain(inner.bounds()).all(is_gentle)).then_some(())?;
        let stores = self.nest.defs(&inner.body).any(Def::writes);
        // Of a triangle's bounding box, only whole rows and whole columns are known to exist.
        let is_triangle = self.row().is_some_and(|row| self.lanes.bounds().any(|bound| bound.mentions(row)));
        let has_own_cells = self.nest.defs(&inner.body).any(|def| self.varies_by_row(def) && self.varies_by_lane(def));
        (!(stores && self.rows.is_some() || is_triangle && has_own_cells)).then_some(())?;
        let varies = |bound: &Poly| counters.iter().any(|&counter| bound.mentions(counter));
        let is_ragged = [varies(&inner.low), inner.highs.iter().any(varies)];
        let is_read_whole = |def: &Def| def.accesses.iter().any(|access| access.is_contiguous(self.lanes.counter));
        let needs_all_lanes = stores || self.nest.defs(&inner.body).any(is_read_whole);
        Some(Kernel { item: place, is_ragged, panels: Vec::new(), relays: Vec::new(), needs_all_lanes, stores })
    }

    /// The sets of kernels to try: all loops that can be one, and each alone, with the others left to the stages.
    pub fn kernel_sets(&self, host: &Function) -> Vec<Vec<Kernel>> {
        let all = (0..self.lanes.body.len()).filter_map(|place| self.as_kernel(host, place)).collect_vec();
        let alone = all.iter().filter(|_| all.len() > 1).map(|kernel| vec![kernel.clone()]).collect();
        [vec![all], alone].concat()
    }

    /// The block without its sizes and panels, if the loops have the right form.
    pub fn outline(&self, host: &Function, kernels: Vec<Kernel>) -> Result<Block, Reason> {
        let (nest, body) = (self.nest, &self.lanes.body);
        let before_last_stage = &body[..kernels.last().map_or(0, |kernel| kernel.item + 1)];
        let starts = std::iter::once(0).chain(kernels.iter().map(|kernel| kernel.item + 1));
        let ends = kernels.iter().map(|kernel| kernel.item).chain([body.len()]);
        let mut stages =
            starts.zip(ends).map(|(start, end)| Stage { items: start..end, is_vector: true }).collect_vec();
        for (index, stage) in stages.iter_mut().enumerate() {
            let is_simple =
                |item: &Item| item.node().is_some() && self.has_vector_form(host, item, &[self.lanes.counter]);
            stage.is_vector = body[stage.items.clone()].iter().all(is_simple)
                && kernels.get(index).map_or(self.lanes.carried.is_empty(), |next| !next.is_ragged[0])
                && index.checked_sub(1).is_none_or(|previous| !kernels[previous].is_ragged[1]);
        }

        // Rows next to each other must leave no gap between their lanes.
        let is_smooth = |row| self.lanes.bounds().all(|bound| bound.step(row).constant_term().abs() <= 1);
        if !self.row().is_none_or(is_smooth) || self.guard().iter().any(|condition| condition.affine().is_none()) {
            return Err(Reason::Control);
        }
        // Only the last stage, and the code after the lane loop, see their iterations in order and complete.
        let reads_state =
            |of: &Loop, items| nest.inputs(items).iter().any(|&node| of.carried.iter().any(|c| c.inside == node));
        if reads_state(self.lanes, before_last_stage)
            || self.rows.is_some_and(|(outer, place)| reads_state(outer, &outer.body[..=place]))
        {
            return Err(Reason::Dependence);
        }
        let has_calls = |stage: &&Stage| nest.defs(&body[stage.items.clone()]).any(Def::sets_errno);
        let calls_keep_order = self.rows.is_none() && stages.iter().filter(has_calls).count() <= 1;
        if !calls_keep_order && !errors_commute(nest.defs(self.rows.map_or(body, |rows| &rows.0.body))) {
            return Err(Reason::Dependence);
        }

        let nexts = |of: &Loop| of.carried.iter().map(|carried| carried.next).collect_vec();
        let mut point_slots = Vec::new();
        for (index, kernel) in kernels.iter().enumerate() {
            let inner = self.kernel(kernel);
            let later =
                [nest.inputs(&inner.body), nexts(inner), nest.inputs(&body[kernel.item + 1..]), nexts(self.lanes)]
                    .concat();
            let first = index.checked_sub(1).map_or(0, |previous| kernels[previous].item);
            point_slots
                .extend(body[first..kernel.item].iter().flat_map(Item::outputs).filter(|node| later.contains(node)));
            point_slots.extend(inner.carried.iter().map(|carried| carried.inside));
        }
        let later = self.rows.map(|(outer, place)| [nest.inputs(&outer.body[place..]), nexts(outer)].concat());
        let kept = self.before().iter().flat_map(Item::outputs).filter(|node| later.iter().flatten().contains(node));
        let row_slots = kept.chain(self.lanes.carried.iter().map(|carried| carried.inside)).collect();
        Ok(Block {
            rows: self.row(),
            lanes: self.lanes.counter,
            kernels,
            stages,
            point_slots,
            row_slots,
            sizes: Sizes::default(),
        })
    }
}
