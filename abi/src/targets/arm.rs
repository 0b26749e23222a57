//! 32-bit Arm: the old APCS, the AAPCS with and without VFP registers, and watchOS's AAPCS16.

use super::{Argument, Call, Classifier, Family, va_list_struct, with_system_records};
use crate::error::Result;
use crate::layout::{Emptiness, Homogeneous, HomogeneousRules, Kind, Speller};
use crate::model::{BitFields, HALVES, Model};
use crate::{Convention, Float, Layout, Mode, Passing, Repr, Role, Scalar, Slot, Target, Type, VaArg, VaList};

const ABIS: &[&str] = &["apcs-gnu", "aapcs", "aapcs-linux", "aapcs-vfp", "aapcs16"];

pub(super) const FAMILY: Family = Family {
    options: &[ABIS[0], ABIS[1], ABIS[2], ABIS[3], ABIS[4], "soft-float", "hard-float"],
    conventions: &[Convention::Apcs, Convention::Aapcs, Convention::AapcsVfp],
    classifier,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standard {
    Apcs,
    Aapcs,
    Aapcs16,
}

fn standard(target: &Target) -> Standard {
    let microcontroller = target.arch.ends_with('m') && target.arch != "arm" || target.arch.contains("m.");
    match target.choice(ABIS) {
        Some("apcs-gnu") => Standard::Apcs,
        Some("aapcs16") => Standard::Aapcs16,
        Some(_) => Standard::Aapcs,
        None if target.arch.ends_with("v7k") => Standard::Aapcs16,
        None if target.is(&["eabi"]) || microcontroller => Standard::Aapcs,
        None if target.is_darwin() || target.is(&["netbsd"]) => Standard::Apcs,
        None => Standard::Aapcs,
    }
}

fn classifier(target: &Target, call: Call) -> Box<dyn Classifier> {
    let standard = standard(target);
    let hard_triple = target.environment_ends_with("eabihf") || target.arch.ends_with("v7k");
    let hard_float = match target.choice(&["soft-float", "hard-float", "aapcs-vfp"]) {
        Some(choice) => choice != "soft-float",
        None => hard_triple || target.is_windows(),
    };
    let default = match standard {
        Standard::Apcs => Convention::Apcs,
        Standard::Aapcs if !hard_float => Convention::Aapcs,
        Standard::Aapcs | Standard::Aapcs16 => Convention::AapcsVfp,
    };
    let implied = match () {
        () if hard_triple => Convention::AapcsVfp,
        () if target.environment_ends_with("eabi") || target.is(&["android", "ohos"]) => Convention::Aapcs,
        () => Convention::Apcs,
    };
    let convention = if call.convention == Convention::C { default } else { call.convention };
    let model = Model {
        big_endian: target.arch.contains("eb"),
        floats: HALVES,
        modern_pod: standard == Standard::Aapcs16,
        max_vector_align: if standard == Standard::Aapcs && !target.is(&["android"]) { 8 } else { u64::MAX },
        bit_fields: if standard == Standard::Aapcs { BitFields::AllAlign } else { BitFields::ZeroWidthAligns(4) },
        ..Model::aligned_to(4, if standard == Standard::Apcs { 4 } else { 8 })
    };
    Box::new(Arm {
        model: with_system_records(target, model),
        standard,
        vfp: convention == Convention::AapcsVfp && !call.variadic,
        hard_float,
        native_half: target.has_feature("fullfp16"),
        android: target.is(&["android"]),
        pointer_va_list: standard != Standard::Aapcs || target.is_windows(),
        explicit: (call.convention == Convention::C && default != implied).then_some(default),
    })
}

struct Arm {
    model: Model,
    standard: Standard,
    /// This call passes floats in VFP registers.
    vfp: bool,
    /// Calls do so by default.
    hard_float: bool,
    native_half: bool,
    android: bool,
    pointer_va_list: bool,
    explicit: Option<Convention>,
}

fn homogeneous(ty: &Layout) -> Option<Homogeneous<'_>> {
    let is_base = |ty: &Layout| {
        matches!(ty.float(), Some(Float::Single | Float::Double)) || (ty.is_vector() && matches!(ty.size, 8 | 16))
    };
    ty.homogeneous(&HomogeneousRules { is_base: &is_base, skips_zero_width: true }).filter(|found| found.count <= 4)
}

/// The APCS returns a record in a register if it is one word whose addressable parts all start at 0.
fn is_integer_like(ty: &Layout) -> bool {
    ty.size <= 4
        && match &ty.kind {
            Kind::Scalar(_) => ty.float().is_none() && !ty.is_bit_int(),
            Kind::Complex(part) => is_integer_like(part),
            Kind::Vector(..) | Kind::Array(..) => false,
            Kind::Record(record) => {
                record.members.iter().filter(|m| m.role != Role::Base).enumerate().all(|(index, member)| {
                    let leads = member.bit_offset == 0 && (record.union || index == 0);
                    (leads || member.width.is_some()) && is_integer_like(&member.ty)
                })
            }
        }
}

/// A vector that the backend would pass differently from processor to processor.
fn as_integers(ty: &Layout) -> Passing {
    match ty.size {
        ..=4 => Repr::Int(32).into(),
        8 | 16 => Repr::vector(ty.size / 4, Repr::Int(32)).into(),
        _ => Mode::Reference.into(),
    }
}

impl Arm {
    fn has_foreign_lanes(&self, ty: &Layout) -> bool {
        match ty.vector().and_then(|(_, lane)| lane.float()) {
            Some(Float::Half) => !self.native_half,
            Some(Float::BFloat) => !self.hard_float,
            _ => false,
        }
    }

    fn is_native_vector(&self, ty: &Layout, lanes: u64) -> bool {
        let shape =
            if self.android { lanes.is_power_of_two() || lanes == 3 } else { lanes.is_power_of_two() && ty.size > 4 };
        shape && !self.has_foreign_lanes(ty)
    }

    fn in_vfp_registers(&self, ty: &Layout, Homogeneous { base, count }: Homogeneous) -> Passing {
        if base.is_vector() && !self.native_half && has_half_vectors(ty) {
            return Repr::array(count, Repr::vector(base.size / 4, Repr::Int(32))).into();
        }
        let over_aligned = self.standard == Standard::Aapcs && ty.member_align() > base.align && ty.member_align() >= 8;
        Passing { stack_align: over_aligned.then_some(8), ..Speller::new(self.model()).whole(ty).into() }
    }

    fn argument_align(&self, ty: &Layout) -> u64 {
        if self.standard == Standard::Aapcs { ty.member_align() } else { ty.align }
    }

    fn stack_align(&self, ty: &Layout) -> u64 {
        let most = match self.standard {
            Standard::Apcs => 4,
            Standard::Aapcs => 8,
            Standard::Aapcs16 => 16,
        };
        self.argument_align(ty).clamp(4, most)
    }

    fn apcs_result(ty: &Layout) -> Passing {
        match () {
            () if ty.is_empty(Emptiness::Strict) => Mode::Ignore.into(),
            () if ty.is_complex() => Repr::bytes(ty.size).into(),
            () if is_integer_like(ty) => Repr::bytes(ty.size.next_power_of_two()).into(),
            () => Mode::Reference.into(),
        }
    }
}

fn has_half_vectors(ty: &Layout) -> bool {
    match &ty.innermost_element().kind {
        Kind::Vector(_, lane) => matches!(lane.float(), Some(Float::Half | Float::BFloat)),
        Kind::Record(record) => record.members.iter().any(|member| has_half_vectors(&member.ty)),
        _ => false,
    }
}

impl Classifier for Arm {
    fn model(&self) -> Model {
        self.model.clone()
    }

    fn convention(&self) -> Option<Convention> {
        self.explicit
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        match (homogeneous(ty).filter(|_| self.vfp), ty.size) {
            (_, 17..) if ty.is_vector() => Mode::Reference.into(),
            _ if self.has_foreign_lanes(ty) => as_integers(ty),
            _ if ty.is_bit_int_over(64) => Mode::Reference.into(),
            _ if !ty.is_aggregate() => Passing::promoted(ty),
            _ if self.standard == Standard::Apcs => Self::apcs_result(ty),
            (_, size) if size == 0 || ty.is_empty(Emptiness::Arrays) => Mode::Ignore.into(),
            (Some(found), _) => Passing { stack_align: None, ..self.in_vfp_registers(ty, found) },
            (_, ..=4) if self.model.big_endian => Repr::Int(32).into(),
            (_, ..=4) => Repr::bytes(ty.size.next_power_of_two()).into(),
            (_, ..=16) if self.standard == Standard::Aapcs16 => Repr::words(ty.size, 4).into(),
            _ => Mode::Reference.into(),
        }
    }

    fn argument(&mut self, Argument { ty, named }: &Argument) -> Passing {
        let watch = self.standard == Standard::Aapcs16;
        let foreign_vector = ty.vector().is_some_and(|(lanes, _)| !self.is_native_vector(ty, lanes));
        let ignores_empty = !ty.is_cxx() || watch;
        match homogeneous(ty) {
            // Without NEON the backend would give each lane a word.
            _ if ty.is_vector() && !named && (ty.size <= 16 || !foreign_vector) => {
                Repr::words(ty.size, self.stack_align(ty).min(8)).into()
            }
            _ if foreign_vector => as_integers(ty),
            _ if ty.is_bit_int_over(64) => Passing::on_stack(ty.align),
            _ if !ty.is_aggregate() => Passing::promoted(ty),
            _ if ty.size == 0 || (ignores_empty && ty.is_empty(Emptiness::Arrays)) => Mode::Ignore.into(),
            _ if ty.is_empty(Emptiness::Arrays) => Repr::Int(8).into(),
            Some(Homogeneous { base, count }) if watch => Repr::array(count, Repr::of_base(base)).into(),
            Some(found) if self.vfp => self.in_vfp_registers(ty, found),
            _ if watch && ty.size > 16 => Mode::Reference.into(),
            _ if ty.size > 64 => Passing::on_stack(self.stack_align(ty)),
            _ => Repr::words(ty.size, self.argument_align(ty).clamp(4, 8)).into(),
        }
    }

    fn va_list(&self) -> VaList {
        if self.pointer_va_list {
            VaList::Value(Type::Scalar(Scalar::Pointer))
        } else {
            va_list_struct(&[Scalar::Pointer])
        }
    }

    fn has_variadic_vector(&self, _ty: &Layout) -> bool {
        true
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        Ok(Slot::holding(ty, 4, &self.model).aligned(self.stack_align(ty)).into())
    }
}
