//! Xtensa, as clang 22 has it: aggregates are copied to the stack.

use super::{Argument, Classifier, Family, INT32, scalar_or_reference, scalar_or_stack, va_list_struct};
use crate::error::Result;
use crate::model::{BitFields, Model};
use crate::{Layout, Passing, Scalar, Slot, VaArg, VaList, VaSource};

pub(super) const FAMILY: Family = Family::new(|_, _| Box::new(Xtensa));

struct Xtensa;

impl Classifier for Xtensa {
    fn model(&self) -> Model {
        Model { bit_fields: BitFields::AllAlign, ..Model::natural(4) }
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        scalar_or_reference(ty, &self.model())
    }

    fn argument(&mut self, Argument { ty, .. }: &Argument) -> Passing {
        scalar_or_stack(ty, &self.model())
    }

    fn va_list(&self) -> VaList {
        va_list_struct(&[Scalar::Pointer, Scalar::Pointer, INT32])
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        Ok(VaSource::Indexed(Slot::new(ty.size, 4).aligned(ty.align.min(16)).behind(8)).into())
    }
}
