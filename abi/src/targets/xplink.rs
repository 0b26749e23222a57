//! XPLINK, the 64-bit linkage of z/OS. Arguments lie in a list of doublewords, whose start the backend keeps in registers.

use super::systemz::{members, unwrapped};
use super::{Argument, Classifier};
use crate::error::{Result, unsupported};
use crate::model::Model;
use crate::{Layout, Mode, Passing, Repr, VaArg};

/// A longer result goes through memory.
const RESULT_REGISTER_BYTES: u64 = 24;

pub(super) struct Xplink {
    pub model: Model,
    pub vector: bool,
}

/// The float that a struct wraps, or that the type is.
fn wrapped_float(ty: &Layout) -> Option<&Layout> {
    Some(unwrapped(ty)).filter(|content| content.float().is_some())
}

/// The part of a complex float, or of a struct that counts as one: two floats of one format, side by side.
fn complex_part(ty: &Layout) -> Option<&Layout> {
    let [real, imaginary] = members(ty)[..] else { return ty.complex_part().and_then(wrapped_float) };
    let (part, other) = (wrapped_float(real)?, wrapped_float(imaginary)?);
    (part.float() == other.float() && ty.size == 2 * part.size).then_some(part)
}

fn as_complex(part: &Layout) -> Passing {
    Repr::structure(vec![Repr::of(part); 2]).into()
}

impl Classifier for Xplink {
    fn model(&self) -> Model {
        self.model.clone()
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        match ty.complex_part().or_else(|| complex_part(ty)) {
            Some(part) => as_complex(part),
            None if !ty.is_aggregate() => Passing::extended_to(64, ty),
            None if ty.size <= RESULT_REGISTER_BYTES => Passing::from(Repr::words(ty.size, 8)).in_register_if(true),
            None => Mode::Reference.into(),
        }
    }

    fn argument(&mut self, Argument { ty, named }: &Argument) -> Passing {
        match complex_part(ty).filter(|_| *named) {
            Some(part) => as_complex(part),
            None if ty.is_vector() && !(self.vector && ty.size <= 16) => Mode::Reference.into(),
            None if !ty.is_aggregate() => Passing::extended_to(64, ty),
            None if ty.size <= 8 => Repr::Int(64).into(),
            None => Repr::words(ty.size, 8).into(),
        }
    }

    fn va_arg(&self, _ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        unsupported("the va_list of z/OS is not known")
    }
}
