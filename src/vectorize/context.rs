//! What the transforms know about the loop and its surroundings.

use super::Refusal;
use crate::analysis::{Analyses, Slots};
use crate::analysis::{profile::Outlook, scev::Scev};
use crate::host::{Aliasing, Target};
use crate::ir::{Attributes, BinOp, Block, CastOp, Function, Loop, Op, Type, Value};
use crate::options::Options;
use crate::plan::{Node, ScalarLoop};
use crate::vectorize::memory::Memory;
use crate::verify::plan::Subject;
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

    /// Whether the value is a stack slot that nothing observes, not even a sanitizer.
    pub fn is_private(&self, value: Value) -> bool {
        matches!(self.function()[value].op, Op::Alloca { .. })
            && self.slots.is_unobserved(value)
            && !self.function().attributes.contains(Attributes::SANITIZED)
    }

    pub fn has_floats(&self, id: Loop) -> bool {
        let function = self.function();
        let mut insts = self.analyses.loops[id].blocks.iter().flat_map(|&block| &function[block].insts);
        insts.any(|inst| function[*inst].args.iter().chain([inst]).any(|&value| function[value].ty.is_float()))
    }

    /// Whether the loop carries a sum of bytes, or of products of two, which is what a dot product instruction computes.
    pub fn sums_bytes(&self, id: Loop) -> bool {
        let (function, data) = (self.function(), &self.analyses.loops[id]);
        let is_byte = |value: &Value| {
            matches!(function[*value].op, Op::Cast(CastOp::ZExt | CastOp::SExt))
                && function[function[*value].args[0]].ty == Type::I8
        };
        let is_term = |value: &Value| {
            is_byte(value) || function[*value].op == Op::Binary(BinOp::Mul) && function[*value].args.iter().all(is_byte)
        };
        function.phis(data.header).filter(|&phi| function[phi].ty == Type::I32).any(|phi| {
            let next = data.latch.and_then(|latch| function.incoming_from(phi, latch)).map(|next| &function[next]);
            next.is_some_and(|next| {
                next.op == Op::Binary(BinOp::Add) && next.args.contains(&phi) && next.args.iter().any(is_term)
            })
        })
    }

    /// Whether memory may be read that the scalar loop might not have read.
    pub fn may_speculate(&self) -> bool {
        !self.options.no_speculate && !self.function().attributes.contains(Attributes::SANITIZED)
    }
}

pub struct Context<'a, 'b> {
    pub around: &'b mut Surroundings<'a>,
    pub scalar: ScalarLoop,
    pub outlook: Outlook,
    /// Empty until the transform `separate-streams`.
    pub memory: Memory,
    /// Why part of the plan runs one lane at a time, which is the likely cause if it does not pay.
    pub handicap: Option<Refusal>,
    /// The inner loops that may never end.
    pub endless: Vec<Node>,
    /// The plan rests on a guess about a run-time stride.
    pub is_guess: bool,
    pub first_fault: FirstFault,
    /// The plan is one of several for its loop.
    pub version: Option<Version>,
}

impl<'a, 'b> Context<'a, 'b> {
    pub fn new(around: &'b mut Surroundings<'a>, scalar: ScalarLoop) -> Self {
        let outlook = Outlook::new(&mut around.scev, scalar.id, &scalar.planned);
        let (memory, handicap, endless, is_guess, first_fault, version) = Default::default();
        Self { around, scalar, outlook, memory, handicap, endless, is_guess, first_fault, version }
    }

    /// Whether the user has asked for vectors, whatever they are worth.
    pub fn is_forced(&self) -> bool {
        self.around.options.force || self.around.function()[self.scalar.latch].hints.vectorize == Some(true)
    }
}

/// A value for the unknown that says how many fields a record has.
#[derive(Clone, Copy)]
pub struct Version {
    pub fields: u32,
    /// The unknown, once the assumption is made.
    pub unknown: Option<Value>,
}

/// Whether reading ahead may rest on first-fault loads, which only a scalable form has.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum FirstFault {
    #[default]
    Allowed,
    Tried,
    Forbidden,
}

impl Context<'_, '_> {
    /// What the verifier checks plans against.
    pub fn subject(&self) -> Subject<'_> {
        Subject {
            analyses: self.around.analyses,
            scalar: &self.scalar,
            slots: &self.around.slots,
            may_speculate: self.around.may_speculate(),
            readable_span: self.around.target.unit().readable_span,
            is_thorough: self.around.options.verify,
        }
    }
}
