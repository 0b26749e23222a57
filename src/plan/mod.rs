//! The plan: one loop's fast path as a graph of recipes in nested regions.
//!
//! A plan describes one iteration, in scalar types, that all lanes run in step. It has no width;
//! `vectorize::codegen` gives it one.
//!
//! A recipe with an effect or a carried value is *placed*: it has a position in a region. A pure one
//! *floats* until the plan is scheduled. Floating recipes never change, are unique, and are
//! simplified as they are made, so replacing a value simplifies all that follows from it.

mod algebra;
mod edit;
#[cfg(test)]
pub mod evaluate;
mod logic;
mod memory;
mod operands;
#[cfg(test)]
mod parse;
mod print;
mod query;
mod recipe;
mod shape;
mod simplify;

pub use algebra::{Algebra, BitMatrix, Composer, Step};
pub use edit::Mapping;
pub use memory::{Conflict, Member, Memory, Stream};
pub use print::Dot;
pub use recipe::{Access, BitOrder, Cause, Fold, Group, Kind, Limit, Order, Pace, Reach, Retry};
pub use shape::{Shape, Shapes};

use crate::analysis::scev::{Expr, Lasting};
use crate::ir::{Block, Flags, Layout, Loop, Sign, Type, Value};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::{collections::BTreeSet, ops::Index};

/// A recipe, and its first result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);
entity_impl!(Node, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(u32);
entity_impl!(Region, "region");

impl Region {
    /// Runs each time the fast path is entered. Its values are the invariants.
    pub const ENTRY: Self = Self(0);
    /// Runs once for each block of iterations.
    pub const BODY: Self = Self(1);
    /// Runs after the last block, and hands over to the scalar loop.
    pub const RESUME: Self = Self(2);
}

pub type Args = SmallVec<[Node; 3]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Floating,
    Placed,
    Erased,
}

#[derive(Clone, Debug)]
pub struct Recipe {
    pub kind: Kind,
    pub ty: Type,
    pub args: Args,
    /// Fast-math permissions only: nothing in a plan promises away a case.
    pub flags: Flags,
    /// The instruction of the scalar loop that this stands for.
    pub origin: Option<Value>,
    /// For a floating recipe, the outermost region in which its operands exist.
    pub region: Region,
    pub status: Status,
    /// Once per use.
    pub users: Vec<Node>,
}

/// Straight-line recipes: one entry, and one exit apart from guards.
#[derive(Clone, Debug, Default)]
pub struct RegionData {
    pub nodes: Vec<Node>,
    /// The recipe that runs a nested region.
    pub owner: Option<Node>,
    pub depth: u32,
}

/// What a plan does that LLVM's vectorizer would not.
#[derive(Clone, Copy, Debug, strum::Display, PartialEq, Eq, PartialOrd, Ord)]
#[strum(serialize_all = "lowercase")]
pub enum Feature {
    #[strum(serialize = "early exit")]
    EarlyExit,
    #[strum(serialize = "rare case")]
    RareCase,
    #[strum(serialize = "hidden induction")]
    HiddenInduction,
    #[strum(serialize = "conditional check")]
    ConditionalCheck,
    #[strum(serialize = "value in memory")]
    ValueInMemory,
    #[strum(serialize = "delayed value")]
    DelayedValue,
    Scan,
    Selection,
    Checksum,
    #[strum(serialize = "state machine")]
    StateMachine,
    #[strum(serialize = "checked sum")]
    CheckedSum,
    #[strum(serialize = "saturating sum")]
    SaturatingSum,
    Packing,
    Reordering,
    Forwarding,
    Crossing,
    #[strum(serialize = "serial part")]
    SerialPart,
    #[strum(serialize = "re-rolled")]
    Rerolled,
    #[strum(serialize = "outer loop")]
    OuterLoop,
    #[strum(serialize = "conditional access")]
    ConditionalAccess,
    #[strum(serialize = "narrow sum")]
    NarrowSum,
    #[strum(serialize = "saturating cast")]
    SaturatingCast,
    Division,
    Table,
    #[strum(serialize = "packed fields")]
    PackedFields,
    #[strum(serialize = "fractional stride")]
    FractionalStride,
    Bitmap,
    Period,
    #[strum(serialize = "conflict test")]
    ConflictTest,
    #[strum(serialize = "likely value")]
    LikelyValue,
    #[strum(serialize = "first-fault loads")]
    FirstFault,
}

/// The loop that a plan stands for. It has one way in and one back edge.
#[derive(Clone, Debug)]
pub struct ScalarLoop {
    pub id: Loop,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub phis: Vec<Value>,
    /// The blocks that the plan stands for. It leaves the others to the scalar loop.
    pub planned: Vec<Block>,
    /// Found only for a loop that gets a scalar start.
    pub counted: Option<CountedExit>,
}

#[derive(Clone, Copy, Debug)]
pub struct CountedExit {
    /// Ends in a branch between the loop and the exit.
    pub from: Block,
    /// The back edges that are taken before it, in 64 bits.
    pub edges: Expr,
    /// The same as an end and a cursor, where it is their distance, or 0 if the cursor is beyond the end.
    pub gap: Option<(Sign, Expr, Expr)>,
}

#[derive(Clone)]
pub struct Plan {
    pub recipes: PrimaryMap<Node, Recipe>,
    pub regions: PrimaryMap<Region, RegionData>,
    pub layout: Layout,
    /// Every recipe is placed, after its operands.
    pub is_scheduled: bool,
    /// More lanes than this would break a dependence, or read too far.
    pub max_lanes: u32,
    /// A vector needs at least this many lanes.
    pub min_lanes: u32,
    /// The plan's iterations in one of the scalar loop, which is more than one after re-rolling.
    pub rolled: u32,
    /// The scalar loop's iterations in one of the plan, which is more than one after unrolling by a period.
    pub period: u32,
    /// Empty until the transform `separate-streams`.
    pub memory: Memory,
    /// The inner loops that may never end.
    pub endless: Vec<Node>,
    /// The value that an unknown factor of a stride is guessed to have.
    pub guessed_stride: Option<u32>,
    /// The unknown that is assumed to be the number of fields in a record.
    pub record_size: Option<Value>,
    /// For the remark only.
    pub features: BTreeSet<Feature>,
    floating: FxHashMap<(Kind, Type, Args, Flags), Node>,
}

impl Plan {
    pub fn new(layout: Layout) -> Self {
        let region = |depth| RegionData { depth, ..RegionData::default() };
        Self {
            recipes: PrimaryMap::new(),
            regions: [0, 1, u32::MAX].into_iter().map(region).collect(),
            layout,
            is_scheduled: false,
            max_lanes: u32::MAX,
            min_lanes: 1,
            rolled: 1,
            period: 1,
            memory: Memory::default(),
            endless: Vec::new(),
            guessed_stride: None,
            record_size: None,
            features: BTreeSet::new(),
            floating: FxHashMap::default(),
        }
    }

    /// The plan's iterations for each of the scalar loop's.
    pub fn density(&self) -> f32 {
        self.rolled as f32 / self.period as f32
    }

    /// The type of iteration counts.
    pub fn count_type(&self) -> Type {
        self.layout.pointer.as_int()
    }
}

impl Lasting for Plan {
    fn count_bits(&self) -> u32 {
        self.count_type().bits()
    }
}

impl Index<Node> for Plan {
    type Output = Recipe;
    fn index(&self, node: Node) -> &Recipe {
        &self.recipes[node]
    }
}

impl Index<Region> for Plan {
    type Output = RegionData;
    fn index(&self, region: Region) -> &RegionData {
        &self.regions[region]
    }
}
