//! Runs a block on symbols, in the order that `nest::block` describes.

use super::machine::{Machine, Point};
use crate::nest::block::{Band, Block, Kernel};
use crate::nest::tree::Loop;
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::slice::from_mut;

/// What a carried value is where it is not ready yet.
const TOO_EARLY: u64 = 0xEA51;

struct Row {
    point: Point,
    lanes: Range<i128>,
    /// Its points in the current strip.
    points: Vec<Point>,
}

fn chunks(span: Range<i128>, size: u32) -> impl Iterator<Item = Range<i128>> {
    span.clone().step_by(size as usize).map(move |first| first..span.end.min(first + i128::from(size)))
}

fn hide_state(of: &Loop, point: &mut Point) {
    of.carried.iter().for_each(|carried| point.values[carried.inside] = TOO_EARLY);
}

fn copy_state(of: &Loop, from: &Point, to: &mut Point) {
    of.carried.iter().for_each(|carried| to.values[carried.inside] = from.values[carried.inside]);
}

impl Machine<'_> {
    /// The block's outer loop has been entered.
    pub fn run_block(&mut self, block: &Block, outside: &mut Point) {
        let band = Band::new(self.nest, block.rows, block.lanes);
        let outer = band.rows.map(|rows| rows.0);
        for tile in chunks(outer.map_or(0..1, |outer| self.span(outer, outside)), block.sizes.tile) {
            let mut rows = Vec::new();
            for row in tile {
                let mut point = outside.clone();
                if let Some(outer) = outer {
                    point.counters[outer.counter] = row;
                    hide_state(outer, &mut point);
                    self.run(band.before(), from_mut(&mut point));
                    self.enter(band.lanes, from_mut(&mut point));
                }
                let lanes = if self.holds(band.guard(), &point) { self.span(band.lanes, &point) } else { 0..0 };
                rows.push(Row { point, lanes, points: Vec::new() });
            }
            let lanes = rows.iter().flat_map(|row| row.lanes.clone()).minmax().into_option();
            for strip in chunks(lanes.map_or(0..0, |(first, last)| first..last + 1), block.sizes.width()) {
                self.run_strip(band, block, &mut rows, strip);
            }
            for Row { mut point, .. } in rows {
                if let Some(outer) = outer {
                    Self::leave(band.lanes, from_mut(&mut point));
                    copy_state(outer, outside, &mut point);
                    self.run(band.after(), from_mut(&mut point));
                    self.go_round(outer, &mut point);
                }
                copy_state(outer.unwrap_or(band.lanes), &point, outside);
            }
        }
    }

    /// The iterations of a kernel that all points of the strip's bounding box have.
    fn common(&self, band: Band, kernel: &Kernel, rows: &[Row], strip: &Range<i128>) -> Option<Range<i128>> {
        let mut common = i128::MIN..i128::MAX;
        for row in rows {
            let mut point = row.point.clone();
            for lane in strip.clone() {
                point.counters[band.lanes.counter] = lane;
                self.holds(&band.lanes.body[kernel.item].guard, &point).then_some(())?;
                let own = self.span(band.kernel(kernel), &point);
                common = common.start.max(own.start)..common.end.min(own.end);
            }
        }
        Some(common).filter(|common| !common.is_empty())
    }

    fn run_strip(&mut self, band: Band, block: &Block, rows: &mut [Row], strip: Range<i128>) {
        let is_whole = strip.end - strip.start == block.sizes.width().into();
        let common = |kernel: &Kernel| self.common(band, kernel, rows, &strip).filter(|_| is_whole || !kernel.stores);
        let commons = block.kernels.iter().map(common).collect_vec();
        for row in rows.iter_mut() {
            let point = |lane| {
                let mut point = row.point.clone();
                point.counters[block.lanes] = lane;
                hide_state(band.lanes, &mut point);
                point
            };
            row.points = strip.clone().filter(|lane| row.lanes.contains(lane)).map(point).collect();
        }
        for (index, stage) in block.stages.iter().enumerate() {
            let previous = index.checked_sub(1).map(|previous| (&block.kernels[previous], &commons[previous]));
            let next = block.kernels.get(index).zip(commons.get(index));
            for Row { point: state, points, .. } in rows.iter_mut() {
                let is_vector = stage.is_vector
                    && points.len() == block.sizes.width() as usize
                    && previous.is_none_or(|kernel| kernel.1.is_some());
                let group = if is_vector { points.len() } else { 1 };
                for points in points.chunks_mut(group) {
                    if let Some((kernel, common)) = previous {
                        self.leftovers(band, kernel, points, |own| {
                            common.as_ref().map_or(own.start, |common| common.end)..own.end
                        });
                        Self::leave(band.kernel(kernel), points);
                    }
                    if next.is_none() {
                        points.iter_mut().for_each(|point| copy_state(band.lanes, state, point));
                    }
                    self.run(&band.lanes.body[stage.items.clone()], points);
                    let Some((kernel, common)) = next else {
                        self.go_round(band.lanes, &mut points[0]);
                        copy_state(band.lanes, &points[0], state);
                        continue;
                    };
                    self.enter(band.kernel(kernel), points);
                    self.leftovers(band, kernel, points, |own| {
                        own.start..common.as_ref().map_or(own.start, |common| common.start)
                    });
                }
            }
            if let Some((kernel, Some(common))) = next {
                for span in chunks(common.clone(), if kernel.panels.is_empty() { u32::MAX } else { block.sizes.depth })
                {
                    self.run_panel(band, block, kernel, rows, span);
                }
            }
        }
    }

    fn leftovers(
        &mut self,
        band: Band,
        kernel: &Kernel,
        points: &mut [Point],
        part: impl Fn(Range<i128>) -> Range<i128>,
    ) {
        let inner = band.kernel(kernel);
        for point in points {
            if self.holds(&band.lanes.body[kernel.item].guard, point) {
                self.iterate(inner, part(self.span(inner, point)), from_mut(point));
            }
        }
    }

    fn run_panel(&mut self, band: Band, block: &Block, kernel: &Kernel, rows: &mut [Row], span: Range<i128>) {
        let (nest, inner) = (self.nest, band.kernel(kernel));
        let (stores, loads): (Vec<_>, Vec<_>) =
            kernel.panels.iter().copied().partition(|&node| nest.nodes[node].writes());
        let loads = loads.into_iter().chain(kernel.relays.iter().map(|relay| relay.load)).collect_vec();
        let mut early = FxHashMap::default();
        for mut point in rows.iter().flat_map(|row| &row.points).unique_by(|point| point.counters[block.lanes]).cloned()
        {
            for (counter, &load) in iproduct!(span.clone(), &loads) {
                point.counters[inner.counter] = counter;
                early.insert(
                    (counter, load, point.counters[block.lanes]),
                    self.load(&nest.nodes[load].accesses[0], &point),
                );
            }
        }
        self.late.0 = stores;
        for group in rows.chunks_mut(block.sizes.rows as usize) {
            let mut points = group.iter_mut().flat_map(|row| row.points.iter_mut().map(std::mem::take)).collect_vec();
            for counter in span.clone().take_while(|_| !points.is_empty()).collect_vec() {
                let lanes = points.iter().map(|point| point.counters[block.lanes]).collect_vec();
                self.early = iproduct!(&loads, lanes)
                    .map(|(&load, lane)| ((load, lane), early[&(counter, load, lane)]))
                    .collect();
                points.iter_mut().for_each(|point| point.counters[inner.counter] = counter);
                self.run(&inner.body, &mut points);
                for (relay, point) in iproduct!(&kernel.relays, &points) {
                    let stored = self.value(nest.nodes[relay.store].args[0], point);
                    early.insert(
                        (counter + i128::from(relay.delay), relay.load, point.counters[block.lanes] + 1),
                        stored,
                    );
                }
                points.iter_mut().for_each(|point| self.go_round(inner, point));
            }
            group.iter_mut().flat_map(|row| &mut row.points).zip(points).for_each(|(place, point)| *place = point);
        }
        self.early.clear();
        std::mem::take(&mut self.late).1.into_iter().for_each(|(cells, value)| self.store(cells, value));
    }
}
