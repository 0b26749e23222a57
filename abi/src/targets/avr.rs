//! AVR. The backend assigns registers byte by byte, so values keep their own types.

use super::{Argument, Call, Classifier, Family, Registers};
use crate::error::Result;
use crate::layout::Speller;
use crate::model::{BitFields, Model};
use crate::{Layout, Mode, Passing, Slot, Target, VaArg};

pub(super) const FAMILY: Family = Family { options: &["avrtiny"], ..Family::new(classifier) };

fn classifier(target: &Target, call: Call) -> Box<dyn Classifier> {
    let tiny = target.has_option("avrtiny") || target.has_feature("avrtiny");
    let (arguments, result_size) = if tiny { (6, 4) } else { (18, 8) };
    Box::new(Avr { result_size, free: Registers(if call.variadic { 0 } else { arguments }) })
}

struct Avr {
    result_size: u64,
    free: Registers,
}

impl Classifier for Avr {
    fn model(&self) -> Model {
        Model { bit_fields: BitFields::NamedAlign, ..Model::aligned_to(2, 1) }
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        if ty.size > self.result_size {
            self.free.drain(2);
            return Mode::Reference.into();
        }
        Speller::new(self.model()).whole(ty).into()
    }

    fn argument(&mut self, Argument { ty, .. }: &Argument) -> Passing {
        let in_registers = self.free.drain(ty.size.next_multiple_of(2));
        match ty.scalar() {
            Some(_) if in_registers => Passing::extended_to(9, ty),
            Some(_) => Mode::Direct.into(),
            None => Speller::new(self.model()).flattened(ty).into(),
        }
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        Ok(Slot::new(ty.size, 1).into())
    }
}
