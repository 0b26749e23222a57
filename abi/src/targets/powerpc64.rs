//! 64-bit PowerPC ELF, versions 1 and 2, and AIX at both widths.

use super::{Argument, Call, Classifier, Family};
use crate::error::Result;
use crate::layout::{Homogeneous, HomogeneousRules};
use crate::model::{BitFields, Model};
use crate::{Float, Layout, Mode, Part, Passing, Piece, Repr, Slot, Target, VaArg};

pub(super) const FAMILY: Family =
    Family { options: &["elfv1", "elfv2", "soft-float", "hard-float"], ..Family::new(classifier) };

fn classifier(target: &Target, _: Call) -> Box<dyn Classifier> {
    if target.is(&["aix"]) {
        return Box::new(Aix { word: 8 });
    }
    let big_endian = !target.arch.ends_with("le");
    let old_freebsd = target.is(&["freebsd10", "freebsd11", "freebsd12"]);
    let v2_by_default = !big_endian || (target.is(&["musl", "openbsd", "freebsd"]) && !old_freebsd);
    let v2 = target.choice(&["elfv1", "elfv2"]).map_or(v2_by_default, |abi| abi == "elfv2");
    Box::new(Elf { v2, big_endian, soft_float: target.is_soft_float(), vsx: target.has_feature("vsx") || !big_endian })
}

struct Elf {
    v2: bool,
    big_endian: bool,
    soft_float: bool,
    vsx: bool,
}

fn is_altivec(ty: &Layout) -> bool {
    ty.is_vector() && ty.size == 16
}

/// The float or vector that a record wraps: such a record travels as its content does.
fn wrapped_register(ty: &Layout) -> Option<&Layout> {
    ty.sole_element().filter(|sole| sole.float().is_some() || is_altivec(sole))
}

impl Elf {
    fn homogeneous<'a>(&self, ty: &'a Layout) -> Option<Homogeneous<'a>> {
        let is_base = |ty: &Layout| (ty.float().is_some() && !self.soft_float) || is_altivec(ty);
        let found = ty.homogeneous(&HomogeneousRules { is_base: &is_base, skips_zero_width: false })?;
        let registers_each = if found.base.float() == Some(Float::DoubleDouble) { 2 } else { 1 };
        (self.v2 && found.count * registers_each <= 8).then_some(found)
    }

    fn holds_only_vectors(&self, ty: &Layout) -> bool {
        wrapped_register(ty).or_else(|| self.homogeneous(ty).map(|found| found.base)).is_some_and(is_altivec)
    }

    /// Its alignment in the parameter save area.
    fn slot_align(&self, ty: &Layout) -> u64 {
        let ty = ty.complex_part().unwrap_or(ty);
        let element = wrapped_register(ty).or_else(|| self.homogeneous(ty).map(|found| found.base)).unwrap_or(ty);
        let quadword = if element.is_aggregate() {
            ty.align >= 16
        } else {
            is_altivec(element) || element.float() == Some(Float::Quad)
        };
        if quadword { 16 } else { 8 }
    }

    /// The rules that arguments and results share; `None` leaves a plain record or a huge integer.
    fn common(&self, ty: &Layout) -> Option<Passing> {
        Some(match (ty.complex_part(), ty.size) {
            (Some(part), _) => Passing::complex(part),
            (_, 17..) if ty.is_vector() => Mode::Reference.into(),
            (_, ..=8) if ty.is_vector() => Repr::bytes(ty.size).into(),
            _ if ty.is_bit_int_over(128) => return None,
            _ if !ty.is_aggregate() => Passing::extended_to(64, ty),
            _ => self.homogeneous(ty).map(|found| Repr::array(found.count, Repr::of_base(found.base)))?.into(),
        })
    }
}

/// Each part of a small complex number has a word of its own.
fn slot(ty: &Layout, word: u64, big_endian: bool) -> Slot {
    let Some(&Layout { size, .. }) = ty.complex_part().filter(|part| part.size < word) else {
        return Slot::new(ty.size, word).right_justified_if(big_endian);
    };
    let parts = vec![Part { from: 0, to: 0, size }, Part { from: word, to: size, size }];
    Slot { parts, ..Slot::new(2 * word, word) }.right_justified_if(big_endian)
}

impl Classifier for Elf {
    fn model(&self) -> Model {
        Model { big_endian: self.big_endian, quad: Some(16), floats: &[Float::DoubleDouble], ..Model::natural(8) }
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        self.common(ty).unwrap_or_else(|| match ty.size {
            0 if self.v2 => Mode::Ignore.into(),
            1..=8 if self.v2 => Repr::bytes(ty.size).into(),
            9..=16 if self.v2 => Piece::words(16, 8).into(),
            _ => Mode::Reference.into(),
        })
    }

    fn argument(&mut self, Argument { ty, named }: &Argument) -> Passing {
        // Without VSX the backend splits some vectors into doublewords, and forgets their alignment.
        if !named && !self.vsx && (is_altivec(ty) || self.holds_only_vectors(ty)) {
            return Repr::words(ty.size, 16).into();
        }
        // A lone float of an array would go to the wrong end of its doubleword.
        if !named && self.big_endian && ty.size == 4 && ty.record().is_some() && wrapped_register(ty).is_none() {
            return Repr::bytes(ty.size).into();
        }
        if let Some(sole) = wrapped_register(ty) {
            return Passing::from(Repr::of(sole)).in_register_if(true);
        }
        self.common(ty).unwrap_or_else(|| match ty.size {
            _ if ty.is_bit_int() => Passing::on_stack(ty.align),
            1..=8 => Repr::bytes(ty.size).into(),
            9..=64 => Repr::words(ty.size, self.slot_align(ty)).into(),
            _ => Passing::on_stack(self.slot_align(ty)),
        })
    }

    fn has_variadic_vector(&self, _ty: &Layout) -> bool {
        true
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        Ok(slot(ty, 8, self.big_endian).aligned(self.slot_align(ty)).into())
    }
}

pub(super) struct Aix {
    pub word: u64,
}

impl Aix {
    fn slot_align(&self, ty: &Layout) -> u64 {
        if ty.is_vector() || ty.holds_simd_vector() { 16 } else { self.word }
    }

    fn in_registers(&self, ty: &Layout) -> Option<Passing> {
        match ty.complex_part() {
            Some(part) => Some(Passing::complex(part)),
            None if ty.is_bit_int() => Some(Mode::Direct.into()),
            None => (!ty.is_aggregate()).then(|| Passing::extended_to(self.word as u32 * 8, ty)),
        }
    }
}

impl Classifier for Aix {
    fn model(&self) -> Model {
        Model {
            big_endian: true,
            double_align: 4,
            bit_fields: BitFields::Word,
            packs_classes: true,
            packs_bases: true,
            ..Model::natural(self.word)
        }
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        self.in_registers(ty).unwrap_or(Mode::Reference.into())
    }

    fn argument(&mut self, Argument { ty, .. }: &Argument) -> Passing {
        self.in_registers(ty).unwrap_or_else(|| Passing::on_stack(self.slot_align(ty)))
    }

    fn has_variadic_vector(&self, ty: &Layout) -> bool {
        is_altivec(ty)
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        // Unlike ELF, AIX keeps a small record at the start of its word.
        Ok(slot(ty, self.word, ty.record().is_none()).aligned(self.slot_align(ty)).into())
    }
}
