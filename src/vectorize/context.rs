//! What the transforms know about the loop and its function. They change none of it.

use crate::analysis::{Analyses, Slots, profile::Outlook, scev::Scev};
use crate::cost::Costs;
use crate::host::{Aliasing, Target};
use crate::ir::{Attributes, BinOp, Block, CastOp, Function, Loop, Op, Type, Value};
use crate::options::Options;
use crate::plan::ScalarLoop;
use crate::verify::plan::Subject;
use cranelift_entity::SecondaryMap;
use std::cell::{RefCell, RefMut};
use std::rc::Rc;

/// What is the same for all loops of a function.
pub struct Environment<'a> {
    pub analyses: &'a Analyses,
    pub options: &'a Options,
    pub target: &'a dyn Target,
    pub aliasing: &'a dyn Aliasing,
    pub costs: Costs<'a>,
    scev: Rc<RefCell<Scev<'a>>>,
    pub users: SecondaryMap<Value, Vec<Value>>,
    pub slots: Slots,
}

impl<'a> Environment<'a> {
    pub fn new(
        analyses: &'a Analyses,
        options: &'a Options,
        target: &'a dyn Target,
        aliasing: &'a dyn Aliasing,
    ) -> Self {
        let users = analyses.function.users();
        let slots = Slots::new(&analyses.function, &users);
        Self {
            analyses,
            options,
            target,
            aliasing,
            costs: Costs::new(target),
            scev: Rc::new(Scev::new(analyses).into()),
            users,
            slots,
        }
    }

    /// The two share what scalar evolution works out.
    pub fn for_target(&self, target: &'a dyn Target) -> Self {
        Self { scev: self.scev.clone(), ..Self::new(self.analyses, self.options, target, self.aliasing) }
    }

    /// It works its answers out on demand, so only one caller may hold it at a time.
    pub fn scev(&self) -> RefMut<'_, Scev<'a>> {
        self.scev.borrow_mut()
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
        let mut insts = self.analyses.instructions(id);
        insts.any(|inst| function[inst].args.iter().chain([&inst]).any(|&value| function[value].ty.is_float()))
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

#[derive(Clone)]
pub struct Context<'a, 'b> {
    pub env: &'b Environment<'a>,
    pub scalar: ScalarLoop,
    pub outlook: Outlook,
    /// Reading ahead may rest on first-fault loads, which only a scalable form has.
    pub tries_first_fault: bool,
    /// The plan is one of several for its loop: that for records with this many fields.
    pub fields: Option<u32>,
}

impl<'a, 'b> Context<'a, 'b> {
    pub fn new(env: &'b Environment<'a>, scalar: ScalarLoop) -> Self {
        let outlook = Outlook::new(&mut env.scev(), scalar.id, &scalar.planned);
        Self { env, scalar, outlook, tries_first_fault: true, fields: None }
    }

    /// Whether the user has asked for vectors, whatever they are worth.
    pub fn is_forced(&self) -> bool {
        self.env.options.force || self.env.function()[self.scalar.latch].hints.vectorize == Some(true)
    }

    /// What the verifier checks plans against.
    pub fn subject(&self) -> Subject<'_> {
        Subject {
            analyses: self.env.analyses,
            scalar: &self.scalar,
            slots: &self.env.slots,
            may_speculate: self.env.may_speculate(),
            readable_span: self.env.target.unit().readable_span,
            is_thorough: self.env.options.verify,
        }
    }
}
