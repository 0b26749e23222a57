//! Hexagon: aggregates of up to eight bytes travel as integers, in six registers or on the stack.

use super::{Argument, Call, Classifier, Family, Registers, scalar_or_reference, scalar_or_stack};
use crate::error::Result;
use crate::layout::Emptiness;
use crate::model::Model;
use crate::{Layout, Mode, Passing, Repr, Scalar, Slot, Target, Type, VaArg, VaList, VaSource};

pub(super) const FAMILY: Family = Family::new(classifier);

fn classifier(target: &Target, _: Call) -> Box<dyn Classifier> {
    let hvx =
        [("hvx-length128b", 128), ("hvx-length64b", 64)].into_iter().find(|(feature, _)| target.has_feature(feature));
    Box::new(Hexagon { hvx_size: hvx.map(|(_, size)| size), musl: target.is(&["musl"]), free: Registers(6) })
}

struct Hexagon {
    hvx_size: Option<u64>,
    /// With musl, variadic arguments use registers too.
    musl: bool,
    free: Registers,
}

impl Hexagon {
    /// Claims a register, or an even pair.
    fn claim(&mut self, ty: &Layout) -> bool {
        self.free.drain(if ty.size <= 4 { 1 } else { 2 + self.free.0 % 2 })
    }
}

fn as_integer(ty: &Layout) -> Passing {
    Repr::bytes(ty.size.next_power_of_two()).into()
}

impl Classifier for Hexagon {
    fn model(&self) -> Model {
        Model::natural(4)
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        let is_hvx = ty.is_vector() && self.hvx_size.is_some_and(|size| ty.size == size || ty.size == 2 * size);
        match ty.size {
            _ if is_hvx => Passing::from(Mode::Direct).in_register_if(true),
            _ if ty.is_empty(Emptiness::Arrays) => Mode::Ignore.into(),
            9.. => Mode::Reference.into(),
            _ if ty.is_aggregate() => as_integer(ty),
            _ => scalar_or_reference(ty, &self.model()),
        }
    }

    fn class_argument(&mut self) -> Passing {
        Mode::Reference.into()
    }

    fn argument(&mut self, Argument { ty, named }: &Argument) -> Passing {
        if ty.is_empty(Emptiness::Arrays) {
            return Mode::Ignore.into();
        }
        // On the stack an integer is aligned to its size, so it stands in only for a value that is too.
        // `va_arg` cannot know which was chosen, so a variadic one is always the integer.
        let as_good_as_integer = ty.size <= 8 && (self.claim(ty) || !named || ty.size <= ty.align);
        if ty.is_aggregate() && as_good_as_integer { as_integer(ty) } else { scalar_or_stack(ty, &self.model()) }
    }

    fn va_list(&self) -> VaList {
        if self.musl { VaList::Array } else { VaList::Value(Type::Scalar(Scalar::Pointer)) }
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        // What travels as a pair of words is aligned as one.
        let slot = Slot::new(ty.size, 4).aligned(if matches!(ty.size, 5..=8) { 8 } else { ty.align });
        Ok(match ty.size {
            _ if !self.musl => slot.into(),
            9.. => slot.behind(8).into(),
            _ => VaSource::Window(slot).into(),
        })
    }
}
