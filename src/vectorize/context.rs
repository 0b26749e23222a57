//! What the transforms know about the loop and its surroundings.

use super::Refusal;
use crate::analysis::Analyses;
use crate::analysis::scev::Scev;
use crate::host::{Aliasing, Target};
use crate::ir::{Attributes, Block, Function, Loop, Value};
use crate::options::Options;
use crate::plan::Node;
use crate::vectorize::memory::{Memory, Slots};
use cranelift_entity::SecondaryMap;

/// What is the same for all loops of a function.
pub struct Surroundings<'a> {
    pub analyses: &'a Analyses,
    pub options: &'a Options,
    pub target: &'a dyn Target,
    pub aliasing: &'a dyn Aliasing,
    pub scev: Scev<'a>,
    pub users: SecondaryMap<Value, Vec<Value>>,
    pub slots: Slots,
}

impl<'a> Surroundings<'a> {
    pub fn new(
        analyses: &'a Analyses,
        options: &'a Options,
        target: &'a dyn Target,
        aliasing: &'a dyn Aliasing,
    ) -> Self {
        let users = analyses.function.users();
        let slots = Slots::new(&analyses.function, &users);
        Self { analyses, options, target, aliasing, scev: Scev::new(analyses), users, slots }
    }

    pub fn function(&self) -> &'a Function {
        &self.analyses.function
    }

    /// Whether code at `block` may use `Op::Scratch`.
    pub fn has_scratch(&self, block: Block) -> bool {
        self.target.unit().has_system && !self.analyses.is_in_funclet(block)
    }

    pub fn has_floats(&self, id: Loop) -> bool {
        let function = self.function();
        let mut insts = self.analyses.loops[id].blocks.iter().flat_map(|&block| &function[block].insts);
        insts.any(|inst| function[*inst].args.iter().chain([inst]).any(|&value| function[value].ty.is_float()))
    }

    /// Whether memory may be read that the scalar loop might not have read.
    pub fn may_speculate(&self) -> bool {
        !self.options.no_speculate && !self.function().attributes.contains(Attributes::SANITIZED)
    }
}

/// A loop with one way in and one back edge.
#[derive(Clone, Debug)]
pub struct ScalarLoop {
    pub id: Loop,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub phis: Vec<Value>,
    /// The blocks that the plan stands for. It leaves the others to the scalar loop.
    pub planned: Vec<Block>,
}

pub struct Context<'a, 'b> {
    pub around: &'b mut Surroundings<'a>,
    pub scalar: ScalarLoop,
    /// Empty until the transform `separate-streams`.
    pub memory: Memory,
    /// Why part of the plan runs one lane at a time, which is the likely cause if it does not pay.
    pub handicap: Option<Refusal>,
    /// The inner loops that may never end.
    pub endless: Vec<Node>,
    /// The plan rests on a guess about a run-time stride.
    pub is_guess: bool,
    pub first_fault: FirstFault,
}

/// Whether reading ahead may rest on first-fault loads, which only a scalable form has.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum FirstFault {
    #[default]
    Allowed,
    Tried,
    Forbidden,
}
