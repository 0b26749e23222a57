//! The s390x ELF ABI. Up to version 22, clang classifies for z/OS by the same rules.

use super::xplink::Xplink;
use super::{Argument, Call, Classifier, Family};
use crate::error::{Result, unsupported};
use crate::layout::Emptiness;
use crate::model::{BitFields, Model};
use crate::{Bank, Extension, Float, Layout, Mode, Passing, Repr, Role, Slot, Target, VaArg, VaList, VaSource};

pub(super) const FAMILY: Family =
    Family { options: &["vector", "soft-float", "hard-float"], ..Family::new(classifier) };

fn classifier(target: &Target, _: Call) -> Box<dyn Classifier> {
    let soft_float = target.is_soft_float();
    let vector = !soft_float && (target.has_option("vector") || target.has_feature("vector"));
    let elf = SystemZ { vector, soft_float, zos: target.is(&["zos"]) };
    if elf.zos && target.clang >= 23 { Box::new(Xplink { model: elf.model(), vector }) } else { Box::new(elf) }
}

struct SystemZ {
    vector: bool,
    soft_float: bool,
    zos: bool,
}

/// The members of a struct, apart from its empty bases.
pub(super) fn members(ty: &Layout) -> Vec<&Layout> {
    let members = ty.struct_members().unwrap_or_default().iter();
    members.filter(|m| m.role != Role::Base || !m.is_empty(Emptiness::Arrays)).map(|member| &member.ty).collect()
}

/// What is left after peeling structs with exactly one member. Arrays and empty members count here.
pub(super) fn unwrapped(ty: &Layout) -> &Layout {
    if let [only] = members(ty)[..] { unwrapped(only) } else { ty }
}

impl SystemZ {
    fn in_vector_register(&self, ty: &Layout) -> bool {
        let content = unwrapped(ty);
        self.vector && content.is_vector() && content.size == ty.size && ty.size <= 16
    }

    fn in_float_register(&self, ty: &Layout) -> bool {
        !self.soft_float && unwrapped(ty).float().is_some()
    }
}

impl Classifier for SystemZ {
    fn model(&self) -> Model {
        Model {
            big_endian: true,
            int128: Some(8),
            quad: Some(8),
            floats: &[Float::Half],
            max_vector_align: if self.vector || self.zos { 8 } else { u64::MAX },
            bit_fields: if self.zos { BitFields::LaterZeroWidthAligns } else { BitFields::NamedAlign },
            ..Model::natural(8)
        }
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        let direct = if ty.is_vector() { self.in_vector_register(ty) } else { !ty.is_aggregate() && ty.size <= 8 };
        if direct { Passing::extended_to(64, ty) } else { Mode::Reference.into() }
    }

    fn argument(&mut self, Argument { ty, .. }: &Argument) -> Passing {
        match ty.size {
            _ if self.in_vector_register(ty) => Repr::of(unwrapped(ty)).into(),
            1 | 2 | 4 | 8 if ty.scalar().is_some() => Passing::extended_to(64, ty),
            _ if ty.record().is_none() || ty.is_flexible() => Mode::Reference.into(),
            2 if self.in_float_register(ty) => Repr::Float(Float::Half).into(),
            4 if self.in_float_register(ty) => Repr::Float(Float::Single).into(),
            8 if self.in_float_register(ty) => Repr::Float(Float::Double).into(),
            1 | 2 | 4 => Passing { extension: Some(Extension::Garbage), ..Repr::bytes(ty.size).into() },
            8 => Repr::Int(64).into(),
            _ => Mode::Reference.into(),
        }
    }

    fn va_list(&self) -> VaList {
        VaList::Array
    }

    fn has_variadic_vector(&self, _ty: &Layout) -> bool {
        true
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        if self.zos {
            return unsupported("the va_list of z/OS is not known");
        }
        let slot = Slot::new(ty.size, 8).behind(16);
        if self.in_vector_register(ty) {
            return Ok(slot.into());
        }
        let stacked = slot.clone().right_justified_if(true);
        // A short float sits at the start of its register, but at the end of its stack slot.
        let (counter, last, bias, parts) =
            if self.in_float_register(ty) { (8, 3, 128, slot.parts) } else { (0, 4, 16, stacked.parts.clone()) };
        let bank = Bank {
            counter,
            counter_size: 8,
            round: 1,
            last,
            step: 1,
            exhausted: None,
            area: 24,
            bias,
            scale: 8,
            parts,
        };
        Ok(VaSource::Registers(vec![bank], stacked).into())
    }
}
