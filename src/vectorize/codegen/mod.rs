//! Turns a scheduled plan into code of a given width.
//!
//! Each value is made in the form that its shape allows: a strided one as its first lane, a varying one
//! as one vector for each part of the block. Forms that nothing uses are removed at the end.

mod carryless;
mod composition;
mod control;
mod float_status;
mod folding;
mod forms;
mod hoisting;
mod lanes;
mod live;
mod memory;
mod nested;
mod paces;
mod packing;
mod predicated;
mod reductions;
mod scalable;
mod selection;
mod shuffles;
mod skeleton;
mod values;
mod vector_loop;

pub use forms::has_predicated_form;

use super::context::Environment;
use crate::host::VectorUnit;
use crate::ir::{Block, Builder, Emit, Function, Int, Lanes, Op, Type, Value};
use crate::plan::{Node, Plan, ScalarLoop, Shapes};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use std::{collections::BTreeMap, fmt};

/// The shape of a block: `parts` vectors of `lanes` iterations each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Width {
    pub lanes: Lanes,
    pub parts: u32,
    pub blocks: Blocks,
}

/// Whether a loop's blocks may be short, and how the target then keeps to their live lanes. Such a block has one part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocks {
    Whole,
    /// By a mask of the active lanes.
    Masked,
    /// By an explicit vector length.
    Counted,
}

impl Width {
    /// The least number of iterations.
    pub fn total(self) -> u32 {
        self.lanes.min * self.parts
    }
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "vf={}, uf={}", self.lanes, self.parts)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    pub main: Width,
    /// A narrower loop for what the main one leaves.
    pub tail: Option<Width>,
    pub stakes: Stakes,
    pub rest: Rest,
}

/// What runs the iterations that the vector loops leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    /// The original loop, since they may be many.
    Original,
    /// A copy that stays rolled. The original keeps its first values, without which LLVM may not unroll or vectorize it.
    Copy,
    /// The original loop, kept rolled, since nothing makes it run for long.
    Rolled,
}

/// What keeps the loss small where the data is unfriendly. All counts are of the plan's iterations.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stakes {
    /// Fewer iterations than this do not pay for entering the fast path.
    pub break_even: u32,
    /// A search takes this many scalar steps first.
    pub start: u32,
    /// Leaving and entering the vector loops takes as long as this many scalar iterations.
    pub pause: u32,
    /// The eighths of a scalar iteration's time that the vector loops save.
    pub saving: u32,
    /// The eighths that a scalar step in a pause loses against the original loop.
    pub step_loss: u32,
}

pub struct FastPath {
    /// Goes between the scalar loop's preheader and its header, and returns the values of the header's phis.
    pub code: Function,
    pub main_header: Block,
}

/// One vector for each part.
type Wide = SmallVec<[Value; 4]>;

struct Generator<'a, 'b> {
    plan: &'a Plan,
    shapes: &'a Shapes,
    env: &'a Environment<'b>,
    scalar: &'a ScalarLoop,
    unit: VectorUnit,
    builder: Builder,
    /// An invariant's value, or the first lane's.
    scalars: SecondaryMap<Node, Option<Value>>,
    /// What each recurrence has reached, outside the vector loops.
    states: BTreeMap<Node, Vec<Value>>,
    /// The iterations run so far; in a vector loop, before the current block.
    done: Value,
    width: Width,
    current: vector_loop::VectorLoop,
}

pub fn generate(plan: &Plan, shapes: &Shapes, env: &Environment, scalar: &ScalarLoop, tuning: Tuning) -> FastPath {
    let mut builder = Builder::new(plan.layout);
    let (done, unit) = (builder.int(plan.count_type(), 0), env.target.unit());
    let (scalars, states, current) = Default::default();
    let mut lowering =
        Generator { plan, shapes, env, scalar, unit, builder, scalars, states, done, width: tuning.main, current };
    let main_header = lowering.skeleton(tuning);
    let mut code = lowering.builder.function;
    code.remove_dead_code();
    FastPath { code, main_header }
}

impl Emit for Generator<'_, '_> {
    type Value = Value;

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.builder.emit(op, ty, args)
    }

    fn type_of(&self, value: Value) -> Type {
        self.builder.type_of(value)
    }

    fn as_constant(&self, value: Value) -> Option<&Int> {
        self.builder.as_constant(value)
    }
}
