//! Microsoft's x64 convention, with `vectorcall` and `regcall`.

use super::x86::vector_aggregate_size;
use super::{Argument, Call, Classifier, Registers};
use crate::error::Result;
use crate::layout::Speller;
use crate::model::Model;
use crate::placement::{Allocator, Win64Allocator, unknown_registers};
use crate::{Content, Convention, Float, Layout, Mode, Passing, Repr, Scalar, Slot, Target, VaArg};

/// `vectorcall` gives vector registers to this many leading arguments.
const VECTORCALL_POSITIONS: usize = 6;

pub(super) struct Win64 {
    model: Model,
    convention: Convention,
    /// Only MinGW passes an x87 number as it does a struct of that size.
    mingw: bool,
    /// A 128-bit float is returned like a 128-bit integer, and not through memory.
    returns_quad_in_register: bool,
    /// The widest vector register.
    vector_size: u64,
    sse: Registers,
}

impl Win64 {
    pub fn new(model: Model, convention: Convention, target: &Target, vector_size: u64) -> Self {
        let sse = match convention {
            Convention::Vectorcall => 6,
            Convention::Regcall => 16,
            _ => 0,
        };
        Self {
            model,
            convention,
            mingw: target.is_gnu_windows(),
            returns_quad_in_register: target.clang < 23,
            vector_size,
            sse: Registers(sse),
        }
    }

    /// How many vector registers the value fills, under a convention that has them.
    fn vector_registers(&self, ty: &Layout) -> Option<u64> {
        vector_aggregate_size(ty).filter(|_| matches!(self.convention, Convention::Vectorcall | Convention::Regcall))
    }

    fn whole(&self, ty: &Layout) -> Passing {
        Speller::new(self.model.clone()).whole(ty).into()
    }

    /// A value travels in one register if it is exactly as large as an integer, and by reference if not.
    fn in_one_slot(&self, ty: &Layout) -> Passing {
        match ty.size {
            _ if ty.is_vector() || (ty.float() == Some(Float::X87) && !self.mingw) => Mode::Direct.into(),
            _ if ty.scalar() == Some(Scalar::Bool) => Passing::promoted(ty),
            1 | 2 | 4 | 8 if !ty.is_aggregate() => Mode::Direct.into(),
            1 | 2 | 4 | 8 if !ty.is_flexible() => Repr::bytes(ty.size).into(),
            _ => Mode::Reference.into(),
        }
    }
}

impl Classifier for Win64 {
    fn model(&self) -> Model {
        self.model.clone()
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        match ty.scalar() {
            _ if self.vector_registers(ty).is_some() => self.whole(ty),
            Some(Scalar::Float(Float::Quad)) if !self.returns_quad_in_register => Mode::Reference.into(),
            Some(Scalar::Int { bits: 128, .. } | Scalar::Float(Float::Quad)) => Repr::vector(2, Repr::Int(64)).into(),
            _ => self.in_one_slot(ty),
        }
    }

    fn argument(&mut self, Argument { ty, named }: &Argument) -> Passing {
        match (self.vector_registers(ty), self.convention) {
            _ if ty.is_vector() && !named && ty.size <= 8 => Repr::bytes(ty.size).into(),
            _ if ty.is_vector() && !named => Mode::Reference.into(),
            // clang's callers pass its address, but every `va_arg` goes by the size alone.
            _ if ty.is_flexible() && !named && matches!(ty.size, 1 | 2 | 4 | 8) => Repr::bytes(ty.size).into(),
            (Some(count), Convention::Regcall) if self.sse.take(count) => ty.expanded().into(),
            (Some(_), Convention::Regcall) => Mode::Reference.into(),
            (Some(_), _) if ty.is_aggregate() => Mode::Reference.into(),
            _ => self.in_one_slot(ty),
        }
    }

    fn arguments(&mut self, arguments: &[Argument]) -> Vec<Passing> {
        let mut passings: Vec<_> = arguments.iter().map(|argument| self.any_argument(argument)).collect();
        if self.convention != Convention::Vectorcall {
            return passings;
        }
        // Plain vectors own the register of their position; aggregates share out the rest.
        for (Argument { ty, .. }, passing) in arguments.iter().zip(&mut passings).take(VECTORCALL_POSITIONS) {
            if !ty.is_aggregate() && self.vector_registers(ty).is_some_and(|count| self.sse.take(count)) {
                *passing = Mode::Direct.into();
            }
        }
        for (Argument { ty, .. }, passing) in arguments.iter().zip(&mut passings) {
            if ty.is_aggregate() && self.vector_registers(ty).is_some_and(|count| self.sse.take(count)) {
                *passing = self.whole(ty).in_register_if(true);
            }
        }
        passings
    }

    fn allocator(&self, call: Call) -> Result<Box<dyn Allocator>> {
        match call.convention {
            Convention::C | Convention::Win64 => Ok(Box::new(Win64Allocator::new(self.vector_size, call.variadic))),
            _ => unknown_registers(),
        }
    }

    fn has_variadic_vector(&self, _ty: &Layout) -> bool {
        true
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        // The backend, not the classifier, turns an x87 number into a pointer.
        let content = if ty.size > 8 { Content::Pointer } else { Content::Value };
        Ok(VaArg { content, ..Slot::new(ty.size.min(8), 8).into() })
    }
}
