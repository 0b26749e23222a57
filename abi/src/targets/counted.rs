//! Lanai and ARC, whose backends put in registers exactly the words that are marked `inreg`.

use super::{Argument, Classifier, Family, Registers, scalar_or_reference};
use crate::error::Result;
use crate::layout::Emptiness;
use crate::model::{BitFields, Model};
use crate::{Layout, Mode, Passing, Piece, Repr, Slot, VaArg};

pub(super) const LANAI: Family = Family::new(|_, _| Box::new(Lanai { free: Registers(4) }));
pub(super) const ARC: Family = Family::new(|_, _| Box::new(Arc { free: Registers(8) }));

/// The arguments that take no register on either target.
fn outside_registers(ty: &Layout) -> Option<Passing> {
    if ty.is_flexible() || ty.is_bit_int_over(64) {
        return Some(Passing::on_stack(4));
    }
    ty.is_empty(Emptiness::Arrays).then(|| Mode::Ignore.into())
}

struct Lanai {
    free: Registers,
}

impl Classifier for Lanai {
    fn model(&self) -> Model {
        Model { big_endian: true, ..Model::natural(4) }
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        scalar_or_reference(ty, &self.model())
    }

    fn argument(&mut self, Argument { ty, .. }: &Argument) -> Passing {
        if ty.is_bit_int_over(64) {
            self.free.drain(ty.size.div_ceil(4));
        }
        outside_registers(ty).unwrap_or_else(|| match (self.free.drain(ty.size.div_ceil(4)), ty.is_aggregate()) {
            (true, true) => Passing::from(Piece::words(ty.size, 4)).in_register_if(true),
            (true, false) => Passing::from(Mode::Direct).in_register_if(true),
            (false, true) => Passing::on_stack(4),
            (false, false) => Passing::promoted(ty),
        })
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        Ok(Slot::holding(ty, 4, &self.model()).into())
    }
}

struct Arc {
    free: Registers,
}

impl Classifier for Arc {
    fn model(&self) -> Model {
        Model { bit_fields: BitFields::AllAlign, ..Model::aligned_to(4, 4) }
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        match ty.complex_part() {
            Some(part) => {
                self.free.drain(ty.size.div_ceil(4));
                Passing::complex(part).in_register_if(true)
            }
            None if ty.size > 16 => Passing::from(Mode::Reference).in_register_if(self.free.take(1)),
            None => scalar_or_reference(ty, &self.model()),
        }
    }

    fn argument(&mut self, Argument { ty, .. }: &Argument) -> Passing {
        // clang marks an integer that it extends, but does not count it.
        if ty.integer().is_some_and(|(bits, _)| bits < 32) {
            return Passing::promoted(ty).in_register_if(self.free.has(1));
        }
        outside_registers(ty).unwrap_or_else(|| match (self.free.take(ty.size.div_ceil(4)), ty.is_aggregate()) {
            (true, true) => Passing::from(Piece::words(ty.size, 4)).in_register_if(true),
            (false, true) => {
                Repr::structure(Piece::words(ty.size, 4).into_iter().map(|word| word.repr).collect()).into()
            }
            (in_register, false) => Passing::promoted(ty).in_register_if(in_register),
        })
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        Ok(Slot::new(ty.size, 4).into())
    }
}
