//! NVPTX. The backend lays every argument out in parameter space, so values keep their own types.

use super::{Argument, Call, Classifier, Family, scalar_or_stack};
use crate::error::{Result, unsupported};
use crate::layout::Speller;
use crate::model::{HALVES, Model};
use crate::{Convention, Layout, Passing, Slot, Target, VaArg};

pub(super) const FAMILY: Family = Family { conventions: &[Convention::Kernel], ..Family::new(classifier) };

fn classifier(target: &Target, _: Call) -> Box<dyn Classifier> {
    Box::new(Nvptx { pointer: if target.arch == "nvptx64" { 8 } else { 4 } })
}

struct Nvptx {
    pointer: u64,
}

impl Nvptx {
    fn speller(&self) -> Speller {
        Speller::with_wide_int_align(self.model(), 32)
    }
}

impl Classifier for Nvptx {
    fn model(&self) -> Model {
        Model { floats: HALVES, ..Model::natural(self.pointer) }
    }

    fn check(&self, argument: &Argument) -> Result<()> {
        if argument.ty.is_nontrivial() {
            return unsupported("NVPTX copies every class as bytes, so it cannot pass a non-trivial one");
        }
        Ok(())
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        if ty.is_aggregate() { self.speller().whole(ty).into() } else { Passing::promoted(ty) }
    }

    fn argument(&mut self, Argument { ty, named }: &Argument) -> Passing {
        if *named { scalar_or_stack(ty, &self.model()) } else { self.speller().flattened(ty).into() }
    }

    fn has_variadic_vector(&self, _ty: &Layout) -> bool {
        true
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        Ok(Slot::new(ty.size, 1).aligned(ty.align).into())
    }
}
