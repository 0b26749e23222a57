//! C-SKY ABI version 2.

use super::{Argument, Call, Classifier, Family};
use crate::error::Result;
use crate::model::{BitFields, Model};
use crate::{Layout, Mode, Passing, Repr, Slot, Target, VaArg};

pub(super) const FAMILY: Family = Family { options: &["soft-float", "hard-float"], ..Family::new(classifier) };

fn classifier(target: &Target, _: Call) -> Box<dyn Classifier> {
    let hard =
        target.choice(FAMILY.options).map_or_else(|| target.has_feature("hard-float-abi"), |abi| abi == "hard-float");
    let has_double = ["fpuv2_df", "fpuv3_df"].iter().any(|feature| target.has_feature(feature));
    Box::new(CSky { float_size: hard.then_some(if has_double { 8 } else { 4 }) })
}

struct CSky {
    /// Of a float register, if arguments use those.
    float_size: Option<u64>,
}

/// A union keeps no type of its own, even with a single member.
fn unwrapped(ty: &Layout) -> Option<Passing> {
    super::wasm::unwrapped(ty).filter(|passing| passing.mode == Mode::Ignore || ty.struct_members().is_some())
}

fn in_words(ty: &Layout) -> Passing {
    unwrapped(ty).unwrap_or_else(|| match ty.size {
        _ if !ty.is_aggregate() => Passing::promoted(ty),
        ..=4 => Repr::Int(32).into(),
        _ => Repr::words(ty.size, 4).into(),
    })
}

impl Classifier for CSky {
    fn model(&self) -> Model {
        Model { bit_fields: BitFields::AllAlign, ..Model::aligned_to(4, 4) }
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        if ty.is_aggregate() && ty.size > 8 && unwrapped(ty).is_none() { Mode::Reference.into() } else { in_words(ty) }
    }

    fn argument(&mut self, Argument { ty, .. }: &Argument) -> Passing {
        match ty.complex_part() {
            Some(part) if part.float().is_some() && self.float_size.is_some_and(|size| part.size <= size) => {
                Passing::complex(part)
            }
            _ => in_words(ty),
        }
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        Ok(Slot::new(ty.size, 4).into())
    }
}
