//! The System V ABI for 32-bit PowerPC.
//!
//! Complex numbers travel in general registers, as the ABI's Linux supplement says and gcc does.
//! clang passes them like structs, and so cannot call the C library's complex functions.

use super::powerpc64::Aix;
use super::{Argument, Call, Classifier, Family, Registers, scalar_or_reference, scalar_or_stack};
use crate::error::Result;
use crate::model::Model;
use crate::{Bank, Float, Layout, Mode, Part, Passing, Piece, Repr, Slot, Target, VaArg, VaList, VaSource};

pub(super) const FAMILY: Family = Family {
    options: &["reg-struct-return", "pcc-struct-return", "soft-float", "hard-float"],
    ..Family::new(classifier)
};

fn classifier(target: &Target, _: Call) -> Box<dyn Classifier> {
    if target.is(&["aix"]) {
        return Box::new(Aix { word: 4 });
    }
    let choice = target.choice(&["reg-struct-return", "pcc-struct-return"]);
    Box::new(SystemV {
        big_endian: !target.arch.ends_with("le"),
        small_results_in_registers: choice.map_or(!target.is(&["linux"]), |choice| choice == "reg-struct-return"),
        soft_float: target.is_soft_float() || target.has_feature("spe"),
        altivec: target.has_feature("altivec"),
        general: Registers(8),
    })
}

struct SystemV {
    big_endian: bool,
    small_results_in_registers: bool,
    soft_float: bool,
    altivec: bool,
    general: Registers,
}

fn complex_words(ty: &Layout) -> Passing {
    if ty.size <= 8 { Repr::bytes(ty.size).into() } else { Piece::words(ty.size, 4).into() }
}

impl SystemV {
    fn uses_float_registers(&self, ty: &Layout) -> bool {
        ty.float().is_some() && !self.soft_float
    }

    /// Claims registers for `words` words. If they don't fit, returns how many registers go unused.
    fn claim(&mut self, words: u64) -> u64 {
        let left = self.general.0;
        let skipped = if words == 2 { left % 2 } else { 0 };
        if self.general.drain(skipped + words) { 0 } else { left }
    }
}

impl Classifier for SystemV {
    fn model(&self) -> Model {
        Model { big_endian: self.big_endian, floats: &[Float::DoubleDouble], ..Model::natural(4) }
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        let passing = match ty.size {
            _ if ty.is_complex() => complex_words(ty),
            0 if self.small_results_in_registers => Mode::Ignore.into(),
            1..=8 if self.small_results_in_registers && ty.is_aggregate() => Repr::bytes(ty.size).into(),
            _ => scalar_or_reference(ty, &self.model()),
        };
        if passing.is_in_memory() { self.class_result(ty) } else { passing }
    }

    fn class_result(&mut self, _ty: &Layout) -> Passing {
        self.claim(1);
        Mode::Reference.into()
    }

    fn argument(&mut self, Argument { ty, .. }: &Argument) -> Passing {
        if ty.is_complex() {
            // The backend would split separate words between registers and the stack.
            let unused = self.claim(ty.size.div_ceil(4));
            let padding = vec![Repr::Int(32); if ty.size > 8 { unused as usize } else { 0 }];
            return Passing { padding, ..complex_words(ty) };
        }
        let passing = scalar_or_stack(ty, &self.model());
        if passing.is_in_memory() {
            self.claim(1);
        } else if !self.uses_float_registers(ty) && !ty.is_vector() {
            self.claim(ty.size.div_ceil(4));
        }
        passing
    }

    fn is_variadic_pointer(&self, passing: &Passing) -> bool {
        passing.is_in_memory()
    }

    fn va_list(&self) -> VaList {
        VaList::Array
    }

    fn has_variadic_vector(&self, ty: &Layout) -> bool {
        self.altivec && ty.size == 16
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        let slot = Slot::new(ty.size, 4).right_justified_if(self.big_endian).behind(4);
        if ty.is_vector() {
            return Ok(slot.aligned(ty.align).into());
        }
        let floats = self.uses_float_registers(ty);
        let (counter, bias, scale) = if floats { (1, 32, 8) } else { (0, 0, 4) };
        let step = ty.size.div_ceil(scale);
        let round = if !floats && step == 2 { 2 } else { 1 };
        let parts = Part::whole(slot.parts[0].from, ty.size);
        let bank = Bank {
            counter,
            counter_size: 1,
            round,
            last: 8 - step as i64,
            step,
            exhausted: Some(8),
            area: 8,
            bias,
            scale,
            parts,
        };
        Ok(VaSource::Registers(
            vec![bank],
            slot.aligned(if step == 2 || (ty.scalar().is_some() && ty.size >= 8) { 8 } else { 4 }),
        )
        .into())
    }
}
