//! Adds up what the cost model says of a tree, as LLVM would compile it and with a block, and picks the block's sizes.

use super::block::{Band, Block, Kernel, Relay, Sizes};
use super::tree::{Def, Item, Kind, Loop, Nest, Node, descend};
use crate::analysis::affine::Counter;
use crate::cost::Costs;
use crate::host::{Measure, Operand, Target};
use crate::ir::{BinOp, Flags, Function, Lanes, MAX_SCRATCH_BYTES, Op, Type};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// Assumed for a loop whose count is not known.
pub const TYPICAL_TRIPS: u64 = 128;

const LOOP_ENTRY_CYCLES: f32 = 6.0;
/// Going on to the next strip, where no loop is in between.
const STRIP_CYCLES: f32 = 1.5;
/// Each line that a strip stores far from the last is waited for with no prefetch, and holds up the stores behind it.
const FAR_STORE_CYCLES: f32 = 3.0;
/// Moving the lanes of a vector up by one.
const SHIFT_CYCLES: f32 = 4.0;
const LINE_BYTES: f32 = 64.0;

/// A panel stays in the first cache beside the rows that stream past it.
const PANEL_BYTES: u32 = 16 << 10;
const MAX_DEPTH: u32 = 256;
const MAX_TILE: u32 = 256;
/// Room to align scratch memory and its parts.
const SLACK_BYTES: u32 = 1 << 10;
/// The most accesses of a record that LLVM vectorizes with shuffles.
const MAX_INTERLEAVE: i128 = 4;

pub struct Model<'a, 'b> {
    pub target: &'a dyn Target,
    pub host: &'a Function,
    pub trips: SecondaryMap<Counter, f32>,
    pub costs: &'a Costs<'b>,
}

/// The type that a node computes, loads or stores.
pub fn data_type(nest: &Nest, node: Node) -> Type {
    let def = &nest.nodes[node];
    if def.kind == Kind::Store { nest.nodes[def.args[0]].ty } else { def.ty }
}

/// Whether a panel is filled, or emptied, by transposing.
pub fn is_transposed(def: &Def, lanes: Counter, kernel: Counter) -> bool {
    let access = &def.accesses[0];
    !access.is_contiguous(lanes) && access.is_contiguous(kernel)
}

impl Model<'_, '_> {
    fn price(&self, nest: &Nest, def: &Def, lanes: u32, measure: Measure) -> f32 {
        let widen = |ty: Type| if lanes > 1 { ty.vector(Lanes::fixed(lanes)) } else { ty };
        let op = match &def.kind {
            Kind::Op(op, _) => op,
            _ => return 1.0,
        };
        let operand = |&arg: &Node| {
            let constant =
                if let Kind::Host(value) = nest.nodes[arg].kind { self.host.constant(value).cloned() } else { None };
            Operand { ty: widen(nest.nodes[arg].ty), constant, is_splat: false }
        };
        self.costs.operation(op, widen(def.ty), &Vec::from_iter(def.args.iter().map(operand)), measure) as f32
    }

    fn issue(&self) -> f32 {
        self.costs.core.vector_issue
    }

    /// The time from one value of an iteration to another that depends on it; otherwise 0.
    fn chain(&self, nest: &Nest, inner: &Loop, (from, to): (Node, Node), lanes: u32) -> f32 {
        let mut ready = FxHashMap::from_iter([(from, 0.0f32)]);
        for node in inner.body.iter().filter_map(Item::node) {
            let start = nest.nodes[node].args.iter().filter_map(|arg| ready.get(arg)).copied().reduce(f32::max);
            ready.extend(
                start.map(|start| (node, start + self.price(nest, &nest.nodes[node], lanes, Measure::Latency))),
            );
        }
        ready.get(&to).copied().unwrap_or(0.0)
    }

    /// The longest chain from a carried value to its next.
    fn latency(&self, nest: &Nest, inner: &Loop, lanes: u32) -> f32 {
        inner
            .carried
            .iter()
            .map(|carried| self.chain(nest, inner, (carried.inside, carried.next), lanes))
            .fold(0.0, f32::max)
    }

    /// The lanes of the widest type in these items that fill a register.
    fn natural_lanes(&self, nest: &Nest, items: &[Item]) -> u32 {
        let widest = descend(items).into_iter().filter_map(Item::node).map(|node| data_type(nest, node).bits()).max();
        let unit = self.target.unit();
        (unit.bits / widest.unwrap_or(64).max(8)).clamp(1, unit.max_lanes())
    }

    /// Whether a vectorizer can put an innermost loop in lanes as it is.
    fn is_parallel(&self, nest: &Nest, inner: &Loop) -> bool {
        let inputs = nest.inputs(&inner.body);
        let is_reduction = |inside: Node, next: Node| {
            let mut chain = Some(next);
            while let Some(node) = chain.filter(|&node| node != inside) {
                let def = &nest.nodes[node];
                let Kind::Op(op, flags) = &def.kind else { return false };
                let is_free = !def.ty.is_float()
                    || flags.contains(Flags::REASSOC)
                    || op.neutral(def.ty).is_some() && !matches!(op, Op::Binary(_));
                let is_step = op.neutral(def.ty).is_some()
                    || matches!(op, Op::Select | Op::Intrinsic(_) | Op::Binary(BinOp::Sub | BinOp::FSub));
                let leads_back = |arg: &&Node| depends_on(nest, **arg, inside);
                chain = def.args.iter().rfind(leads_back).copied().filter(|_| is_free && is_step);
            }
            chain.is_some()
        };
        let is_near = |def: &Def| {
            def.accesses.iter().all(|access| {
                let limit = access.bytes.as_constant().map(|bytes| MAX_INTERLEAVE * bytes);
                access.address.step(inner.counter).zip(limit).is_some_and(|(step, limit)| step.abs() <= limit)
            })
        };
        let has_cycle = |c: &&super::tree::Carried| inputs.contains(&c.inside) && depends_on(nest, c.next, c.inside);
        inner.body.iter().all(|item| {
            item.node().is_some_and(|node| {
                is_near(&nest.nodes[node]) && !matches!(nest.nodes[node].kind, Kind::Op(Op::Call(_), _))
            })
        }) && inner.carried.iter().filter(has_cycle).all(|c| is_reduction(c.inside, c.next))
    }

    /// The time for the lines that an access brings in, when `bytes` of it are used at each step of the counter.
    fn traffic(&self, def: &Def, counter: Counter, bytes: f32) -> f32 {
        let lines = bytes / LINE_BYTES;
        let stall = if def.kind == Kind::Store { FAR_STORE_CYCLES * lines } else { 0.0 };
        let time = |step: Option<i128>| match step.map(|step| step.abs() as f32) {
            Some(step) if step <= LINE_BYTES.max(bytes) => self.costs.core.next_line * step / LINE_BYTES,
            _ => self.costs.core.far_line + self.costs.core.next_line * (lines - 1.0).max(0.0) + stall,
        };
        def.accesses.iter().map(|access| time(access.address.step(counter))).sum()
    }

    /// Running the items once, with `lanes` iterations of the loop around them at a time; for each of those.
    fn items(&self, nest: &Nest, items: &[Item], around: Option<Counter>, lanes: u32, block: Option<&Block>) -> f32 {
        let time = |item: &Item| match (item.node(), item.as_loop()) {
            (Some(node), _) => {
                let def = &nest.nodes[node];
                let traffic = around.map_or(0.0, |counter| self.traffic(def, counter, 0.0));
                let is_scattered =
                    around.is_some_and(|c| def.accesses.iter().any(|a| a.address.mentions(c) && !a.is_contiguous(c)));
                let issue =
                    if is_scattered && lanes > 1 { 3.0 } else { self.price(nest, def, lanes, Measure::Throughput) };
                issue / self.issue() / lanes as f32 + traffic
            }
            (_, Some(inner)) => match block.filter(|block| block.rows.unwrap_or(block.lanes) == inner.counter) {
                Some(block) => self.block(Band::new(nest, block.rows, block.lanes), block),
                None => LOOP_ENTRY_CYCLES + self.trips[inner.counter] * self.iteration(nest, inner, block),
            },
            _ => 0.0,
        };
        items.iter().map(time).sum()
    }

    fn iteration(&self, nest: &Nest, inner: &Loop, block: Option<&Block>) -> f32 {
        if self.is_parallel(nest, inner) {
            let lanes = self.natural_lanes(nest, &inner.body).min(self.trips[inner.counter] as u32).max(1);
            return self.items(nest, &inner.body, Some(inner.counter), 1 << lanes.ilog2(), block);
        }
        // The chains of short loops overlap.
        let overlap = (self.trips[inner.counter] / 32.0).min(1.0);
        self.items(nest, &inner.body, Some(inner.counter), 1, block).max(self.latency(nest, inner, 1) * overlap)
    }

    pub fn whole(&self, nest: &Nest, block: Option<&Block>) -> f32 {
        self.items(nest, &nest.body, None, 1, block)
    }

    /// One run of a block's outer loop.
    fn block(&self, band: Band, block: &Block) -> f32 {
        let (nest, sizes, lane) = (band.nest, block.sizes, block.lanes);
        let (rows, points, width) =
            (band.row().map_or(1.0, |row| self.trips[row]), self.trips[lane], sizes.width() as f32);
        let rounded_up = |count: f32, step: f32| {
            if count < TYPICAL_TRIPS as f32 { (count / step).ceil() * step } else { count + step / 4.0 }
        };
        let mut point = 0.0;
        for stage in &block.stages {
            let lanes = if stage.is_vector { sizes.lanes } else { 1 };
            let items = &band.lanes.body[stage.items.clone()];
            let is_scattered = |def: &&Def| band.varies_by_lane(def) && !def.accesses[0].is_contiguous(lane);
            point += self.items(nest, items, Some(lane), lanes, None)
                + nest.defs(items).filter(is_scattered).count() as f32 / self.issue();
            point += block.point_slots.len() as f32 * 2.0 / self.issue() / lanes as f32;
        }
        point += match block.kernels.len() {
            // A last short strip is scalar.
            0 => STRIP_CYCLES / width + width / 2.0 / points * self.items(nest, &band.lanes.body, Some(lane), 1, None),
            kernels => (kernels + 1) as f32 * LOOP_ENTRY_CYCLES / width,
        };
        for kernel in &block.kernels {
            let inner = band.kernel(kernel);
            let trips = self.trips[inner.counter];
            let waste = rounded_up(points, width) / points * rounded_up(rows, sizes.rows as f32) / rows;
            let lockstep =
                (trips * self.lockstep(band, inner, kernel, sizes) + LOOP_ENTRY_CYCLES) / (width * sizes.rows as f32);
            let packing: f32 = kernel.panels.iter().map(|&node| self.packing(band, node, inner.counter, sizes)).sum();
            point += waste * (lockstep + trips * packing / width / rows.min(sizes.tile as f32));
            // Stores cannot be repeated, so a last short strip is scalar. So is each point's part of a ragged end.
            let short = if kernel.stores || kernel.needs_all_lanes && points < width {
                1.0 - points.div_euclid(rounded_up(1.0, width)) * width / points
            } else {
                0.0
            };
            let short =
                if points < TYPICAL_TRIPS as f32 { short } else { f32::from(kernel.stores) * width / 8.0 / points };
            let slopes =
                inner.bounds().map(|bound| bound.step(lane).constant_term().abs()).max().unwrap_or(0).max(1) as f32;
            let left = slopes
                * width
                * match kernel.is_ragged {
                    [true, true] => 1.0,
                    [false, false] => 0.0,
                    _ => 0.25,
                };
            point += (short * trips + left)
                * self.items(nest, &inner.body, Some(inner.counter), 1, None).max(self.latency(nest, inner, 1) / 2.0);
        }
        let outside: f32 =
            [band.before(), band.after()].map(|items| self.items(nest, items, band.row(), 1, None)).iter().sum();
        rows * (outside + points * point)
    }

    /// One iteration of a loop in a kernel, for all points in registers.
    fn lockstep(&self, band: Band, inner: &Loop, kernel: &Kernel, sizes: Sizes) -> f32 {
        let (nest, mut time) = (band.nest, 1.0 / self.issue());
        let mut forms = FxHashMap::<Node, (bool, bool)>::default();
        for item in &inner.body {
            let Some(node) = item.node() else {
                let below = item.as_loop().expect("the nest is pruned");
                time += LOOP_ENTRY_CYCLES + self.trips[below.counter] * self.lockstep(band, below, kernel, sizes);
                continue;
            };
            let def = &nest.nodes[node];
            let form = |arg: &Node| {
                forms.get(arg).copied().unwrap_or([!matches!(nest.nodes[*arg].kind, Kind::Host(_)); 2].into())
            };
            let own = (band.varies_by_row(def), band.varies_by_lane(def));
            let (by_row, by_lane) = def.args.iter().map(form).fold(own, |a, b| (a.0 || b.0, a.1 || b.1));
            forms.insert(node, (by_row, by_lane));
            let (rows, parts) =
                (if by_row { sizes.rows } else { 1 } as f32, if by_lane { sizes.parts } else { 1 } as f32);
            let mut issue = self.price(nest, def, if by_lane { sizes.lanes } else { 1 }, Measure::Throughput);
            if kernel.relays.iter().any(|relay| relay.load == node) {
                issue = 2.0;
            } else if own.1 && !kernel.panels.contains(&node) {
                let bytes = (data_type(nest, node).bytes() * sizes.width()) as f32;
                if def.accesses[0].is_contiguous(band.lanes.counter) {
                    time += rows * self.traffic(def, inner.counter, bytes);
                    issue += f32::from(def.accesses[0].address.step(band.lanes.counter) < Some(0));
                } else {
                    issue = 2.5 * sizes.lanes as f32;
                }
            }
            time += rows * parts * issue / self.issue();
        }
        let round = |relay: &Relay| {
            (self.chain(nest, inner, (relay.load, relay.store), sizes.lanes) + SHIFT_CYCLES) / relay.delay as f32
        };
        kernel.relays.iter().map(round).fold(time.max(self.latency(nest, inner, sizes.lanes)), f32::max)
    }

    /// Moving one iteration's lanes to or from a panel.
    fn packing(&self, band: Band, node: Node, kernel: Counter, sizes: Sizes) -> f32 {
        let (def, size) = (&band.nest.nodes[node], data_type(band.nest, node).bytes());
        let bytes = (size * sizes.width()) as f32;
        let vectors = (bytes * 8.0 / self.target.unit().bits as f32).max(1.0);
        if def.accesses[0].is_contiguous(band.lanes.counter) {
            2.0 * vectors / self.issue() + self.traffic(def, kernel, bytes)
        } else if is_transposed(def, band.lanes.counter, kernel) {
            let loads = (self.target.unit().bits / 128).max(1);
            vectors * (1 + loads + (16 / size).ilog2()) as f32 / self.issue()
                + self.costs.core.next_line * bytes / LINE_BYTES
        } else {
            sizes.width() as f32 * (3.0 / self.issue() + self.traffic(def, kernel, 0.0))
        }
    }

    /// The sizes that fit the registers and the scratch memory. `lanes` and `parts` are the user's wishes.
    pub fn sizes(&self, band: Band, block: &Block, lanes: Option<u32>, parts: Option<u32>) -> Vec<Sizes> {
        let (nest, registers) = (band.nest, self.target.unit().registers);
        let natural = block.kernels.iter().map(|kernel| self.natural_lanes(nest, &band.kernel(kernel).body)).min();
        let natural = natural.unwrap_or_else(|| self.natural_lanes(nest, &band.lanes.body));
        let lanes =
            lanes.filter(|lanes| lanes.is_power_of_two()).unwrap_or(natural).min(self.target.unit().max_lanes());
        let live = |kernel: &Kernel| {
            let (inner, inputs) = (band.kernel(kernel), nest.inputs(&band.kernel(kernel).body));
            let is_own = |node: &Node| inner.carried.iter().any(|carried| carried.inside == *node);
            inner.carried.len()
                + block.point_slots.iter().filter(|node| inputs.contains(node) && !is_own(node)).count()
                + kernel.relays.iter().map(|relay| relay.delay as usize).sum::<usize>()
        };
        let live = block.kernels.iter().map(live).max().unwrap_or(0).max(1) as u32;
        let bytes = |nodes: &[Node]| nodes.iter().map(|&node| data_type(nest, node).bytes()).sum::<u32>();
        let is_tall = block.kernels.iter().any(|kernel| !kernel.panels.is_empty())
            && !block.kernels.iter().any(|kernel| band.is_ragged_by_row(kernel));
        let heights: &[u32] = if band.rows.is_some() { &[4, 2] } else { &[1] };
        let mut found = Vec::new();
        for (&rows, parts) in itertools::iproduct!(heights, parts.map_or(vec![1, 2, 4, 8], |parts| vec![parts])) {
            let (width, shared) = (lanes * parts, if rows > 1 { parts } else { 0 });
            let across = block.kernels.iter().map(|kernel| bytes(&kernel.panels) * width).max().unwrap_or(0);
            let depth = (PANEL_BYTES / across.max(1)).min(MAX_DEPTH) / 16 * 16;
            let per_row = bytes(&block.point_slots) * width + 8 * block.row_slots.len() as u32;
            let room = (MAX_SCRATCH_BYTES as u32 - SLACK_BYTES - depth * across) / per_row.max(1);
            let tile = if is_tall && rows > 1 { room.min(MAX_TILE) / rows * rows } else { rows };
            let fits = parts == 1 || rows * parts * live + shared + 2 <= registers;
            if lanes > 1 && fits && depth > 0 && (1..=room).contains(&tile) {
                found.push(Sizes { lanes, parts, rows, tile, depth });
            }
        }
        found
    }
}

fn depends_on(nest: &Nest, node: Node, source: Node) -> bool {
    let (mut seen, mut work) = (rustc_hash::FxHashSet::default(), vec![node]);
    while let Some(next) = work.pop() {
        if seen.insert(next) {
            work.extend(&nest.nodes[next].args);
        }
    }
    seen.contains(&source)
}
