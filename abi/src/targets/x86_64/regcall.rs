//! `regcall` outside Windows: System V with more registers, and with structs passed member by member.
//! clang 23 changed how, so the rule is chosen by version.

use std::collections::BTreeSet;

use super::{Class, SystemV, demand, is_stack_argument};
use crate::error::{Result, unsupported};
use crate::layout::{Emptiness, Kind};
use crate::model::Model;
use crate::targets::{Argument, Classifier, Registers};
use crate::{Float, Layout, Mode, Passing, Piece, Repr, Target, VaArg};

const INTEGER_REGISTERS: u64 = 11;
const SSE_REGISTERS: u64 = 16;

pub(super) struct Regcall {
    system: SystemV,
    /// Each member has the type that it would have as an argument, not the one that it has in memory.
    coerces_members: bool,
}

/// A struct, taken apart.
#[derive(Default)]
struct Members {
    reprs: Vec<Repr>,
    integer: u64,
    sse: u64,
}

impl Regcall {
    pub fn new(system: SystemV, target: &Target) -> Self {
        Self {
            system: SystemV { integer: Registers(INTEGER_REGISTERS), sse: Registers(SSE_REGISTERS), ..system },
            coerces_members: target.clang >= 23,
        }
    }

    /// Adds `ty` to `members`, unless it sends the whole struct to memory.
    fn gather(&self, ty: &Layout, members: &mut Members) -> Option<()> {
        if let Some(inner) = ty.struct_members() {
            if self.coerces_members && ty.is_empty(Emptiness::Arrays) {
                return Some(());
            }
            return inner.iter().try_for_each(|member| self.gather(&member.ty, members)).filter(|_| !ty.is_flexible());
        }
        let (length, element) = match &ty.kind {
            Kind::Array(length, element) if self.coerces_members => (*length, &**element),
            _ => (None, ty),
        };
        let widest = self.system.vector_size;
        // clang counts no register for a long array, and leaves its elements to the backend.
        if let Kind::Array(_, inner) = &element.kind
            && element.size > 16
            && (element.size != inner.size || element.size > widest)
        {
            return Some(());
        }
        let classes = self.system.classes(element, widest);
        if is_stack_argument(classes) && element.float().is_none() {
            return None;
        }
        if classes == [Class::None; 2] {
            return Some(());
        }
        let (integer, sse) = demand(classes);
        members.integer += integer * length.unwrap_or(1);
        members.sse += sse * length.unwrap_or(1);
        let repr = one_repr(self.system.in_registers(element, classes).pieces(element));
        members.reprs.push(length.map_or(repr.clone(), |length| Repr::array(length, repr)));
        Some(())
    }

    fn members(&self, ty: &Layout) -> Option<Members> {
        let mut members = Members::default();
        self.gather(ty, &mut members).map(|()| members)
    }

    /// Adds the bytes that a value of this type holds.
    fn bytes_of(&self, repr: &Repr, offset: u64, bytes: &mut BTreeSet<u64>) {
        let speller = &self.system.speller;
        match repr {
            Repr::Array(length, element) => {
                (0..*length).for_each(|index| self.bytes_of(element, offset + index * speller.size(element), bytes));
            }
            Repr::Struct { packed, fields } => {
                speller
                    .place(*packed, fields)
                    .iter()
                    .for_each(|field| self.bytes_of(&field.repr, offset + field.offset, bytes));
            }
            Repr::Int(bits) => bytes.extend(offset..offset + u64::from(bits.div_ceil(8))),
            Repr::Float(format) => bytes.extend(offset..offset + format.bytes()),
            _ => bytes.extend(offset..offset + speller.size(repr)),
        }
    }
}

fn one_repr(pieces: Vec<Piece>) -> Repr {
    let mut reprs: Vec<_> = pieces.into_iter().map(|piece| piece.repr).collect();
    if reprs.len() == 1 { reprs.remove(0) } else { Repr::structure(reprs) }
}

impl Classifier for Regcall {
    fn model(&self) -> Model {
        self.system.model()
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        if ty.complex_part().is_some_and(|part| part.float() == Some(Float::X87)) {
            return self.class_result(ty);
        }
        if ty.struct_members().is_none() {
            return self.system.result(ty);
        }
        let sse = self.system.sse.0;
        match self.members(ty).filter(|members| self.system.take((members.integer, members.sse))) {
            None => self.class_result(ty),
            Some(_) if !self.coerces_members => self.system.speller.whole(ty).into(),
            Some(members) => {
                self.system.sse = Registers(sse);
                if members.reprs.is_empty() { Mode::Ignore.into() } else { Repr::structure(members.reprs).into() }
            }
        }
    }

    /// clang 23 loads the members from where a struct of their new types would have them, which may miss some data.
    fn check_decided(&self, ty: &Layout) -> Result<()> {
        if !self.coerces_members || ty.struct_members().is_none() {
            return Ok(());
        }
        let Some(members) = self.members(ty).filter(|it| it.integer <= INTEGER_REGISTERS && it.sse <= SSE_REGISTERS)
        else {
            return Ok(());
        };
        let mut passed = BTreeSet::new();
        self.bytes_of(&Repr::structure(members.reprs), 0, &mut passed);
        if ty.data().into_iter().flatten().all(|byte| passed.contains(&byte)) {
            return Ok(());
        }
        unsupported("under regcall, clang 23 loses part of a struct with this layout; pass a pointer to it")
    }

    fn class_result(&mut self, ty: &Layout) -> Passing {
        self.system.class_result(ty)
    }

    fn argument(&mut self, argument: &Argument) -> Passing {
        let ty = &argument.ty;
        if ty.struct_members().is_none() {
            return self.system.argument(argument);
        }
        match self.members(ty) {
            None => Passing::on_stack(ty.align),
            Some(members) if !self.system.take((members.integer, members.sse)) => self.system.on_stack(ty),
            Some(_) if !self.coerces_members => self.system.speller.flattened(ty).into(),
            Some(members) if members.reprs.is_empty() => Mode::Ignore.into(),
            Some(members) => self.system.speller.place(false, &members.reprs).into(),
        }
    }

    fn va_arg(&self, ty: &Layout, passing: &Passing) -> Result<VaArg> {
        self.system.va_arg(ty, passing)
    }
}
