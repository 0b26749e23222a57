//! AAPCS64, and the variants of Darwin, Windows and processors without floating point.

use super::{Argument, Call, Classifier, Family, INT32, va_list_struct, with_system_records};
use crate::error::Result;
use crate::layout::{Emptiness, Homogeneous, HomogeneousRules, Kind, Speller};
use crate::model::{BitFields, HALVES, Model};
use crate::placement::{AArch64Allocator, Allocator, unknown_registers};
use crate::{
    Bank, Content, Convention, Layout, Mode, Part, Passing, Piece, Repr, Scalar, Slot, Target, Type, VaArg, VaList,
    VaSource,
};

const ABIS: &[&str] = &["aapcs", "aapcs-soft", "darwinpcs"];

pub(super) const FAMILY: Family = Family { options: ABIS, conventions: &[Convention::Win64], classifier };

#[derive(Clone, Copy, PartialEq, Eq)]
enum Variant {
    Standard,
    Soft,
    Darwin,
    Windows,
}

fn classifier(target: &Target, call: Call) -> Box<dyn Classifier> {
    let variant = match target.choice(ABIS) {
        Some("darwinpcs") => Variant::Darwin,
        None if target.is_darwin() => Variant::Darwin,
        _ if target.is_windows() => Variant::Windows,
        Some("aapcs-soft") => Variant::Soft,
        _ => Variant::Standard,
    };
    let watch = target.arch.ends_with("_32");
    let bit_fields = match () {
        () if watch => BitFields::ZeroWidthAligns(4),
        () if target.is_darwin() => BitFields::NamedAlign,
        () => BitFields::AllAlign,
    };
    let model = Model {
        big_endian: target.arch == "aarch64_be",
        int128: Some(16),
        quad: Some(16),
        floats: HALVES,
        wide_bit_int_align: 16,
        max_vector_align: 16,
        bit_fields,
        modern_pod: target.is_darwin() || target.is(&["fuchsia"]),
        ..Model::natural(if watch || target.environment_ends_with("ilp32") { 4 } else { 8 })
    };
    Box::new(AArch64 {
        model: with_system_records(target, model),
        variant,
        watch,
        android: target.is(&["android", "ohos"]),
        variadic: call.variadic,
        slots: 0,
        windows_varargs: variant == Variant::Windows || call.convention == Convention::Win64,
    })
}

struct AArch64 {
    model: Model,
    variant: Variant,
    /// `arm64_32`, which stays compatible with 32-bit watchOS.
    watch: bool,
    android: bool,
    variadic: bool,
    windows_varargs: bool,
    /// How many eight-byte slots the arguments of such a variadic call have filled.
    slots: u64,
}

impl AArch64 {
    fn homogeneous<'a>(&self, ty: &'a Layout) -> Option<Homogeneous<'a>> {
        let is_base = |ty: &Layout| ty.float().is_some() || (ty.is_vector() && matches!(ty.size, 8 | 16));
        let found = ty.homogeneous(&HomogeneousRules { is_base: &is_base, skips_zero_width: true })?;
        let permitted = self.variant != Variant::Soft && !(self.model.microsoft && has_empty_base(ty));
        (found.count <= 4 && permitted).then_some(found)
    }

    fn scalar(&self, ty: &Layout) -> Passing {
        match self.variant {
            _ if ty.is_bit_int_over(128) => Mode::Reference.into(),
            Variant::Darwin => Passing::promoted(ty),
            _ => Mode::Direct.into(),
        }
    }

    fn vector_argument(&self, ty: &Layout, lanes: u64) -> Passing {
        let native = if self.watch { ty.size > 4 } else { ty.size == 8 || (ty.size == 16 && lanes > 1) };
        match ty.size {
            _ if native && lanes.is_power_of_two() => Mode::Direct.into(),
            ..=2 if self.android => Repr::Int(16).into(),
            ..=4 => Repr::Int(32).into(),
            8 | 16 => Repr::vector(ty.size / 4, Repr::Int(32)).into(),
            _ => Mode::Reference.into(),
        }
    }

    fn in_general_registers(&self, ty: &Layout) -> Passing {
        let unit = match self.variant {
            Variant::Standard => ty.member_align().clamp(8, 16),
            _ => ty.align.max(self.model.pointer),
        };
        let word =
            if unit == 8 && self.model.pointer == 8 && is_all_pointers(ty) { Repr::Pointer } else { Repr::bytes(unit) };
        if ty.size <= unit { word.into() } else { Repr::array(ty.size.div_ceil(unit), word).into() }
    }

    fn ordinary_argument(&self, Argument { ty, named }: &Argument) -> Passing {
        // Without vector registers the backend would give each lane a slot.
        if self.variant == Variant::Soft && !named && ty.is_vector() && ty.size <= 16 {
            return self.in_general_registers(ty);
        }
        if let Some((lanes, _)) = ty.vector() {
            return self.vector_argument(ty, lanes);
        }
        if !ty.is_aggregate() {
            return self.scalar(ty);
        }
        if ty.size == 0 || (ty.is_empty(Emptiness::Arrays) && (!ty.is_cxx() || self.variant == Variant::Darwin)) {
            return Mode::Ignore.into();
        }
        match self.homogeneous(ty).filter(|_| !(self.windows_varargs && self.variadic)) {
            Some(Homogeneous { base, count }) => {
                let stack_align = (self.variant == Variant::Standard).then(|| ty.member_align().clamp(8, 16));
                Passing { stack_align, ..Repr::array(count, Repr::of_base(base)).into() }
            }
            None if ty.size <= 16 => self.in_general_registers(ty),
            None => Mode::Reference.into(),
        }
    }

    /// On Windows a variadic function's arguments form one block, whose first eight slots are the general registers.
    fn in_windows_slots(&mut self, argument: &Argument) -> Passing {
        let ty = &argument.ty;
        // The backend moves only `float` and `double` to those registers.
        let needs_moving =
            (ty.is_vector() && !argument.named && ty.size <= 16) || (ty.float().is_some() && ty.size == 2);
        let passing = if needs_moving { Repr::words(ty.size, 8).into() } else { self.ordinary_argument(argument) };
        let (count, align) = match passing.mode {
            Mode::Ignore => (0, 1),
            Mode::Reference => (1, 1),
            _ if ty.is_vector() && argument.named && ty.size >= 8 => (0, 1),
            _ => (ty.size.div_ceil(8), windows_slot_align(ty) / 8),
        };
        self.slots = self.slots.next_multiple_of(align) + count;
        // It would not split an array between the last register and the stack.
        let straddles = count == 2 && self.slots == 9 && !argument.named && passing.mode != Mode::Direct;
        if straddles { Piece::words(16, 8).into() } else { passing }
    }

    fn standard_va_arg(&self, ty: &Layout, passing: &Passing) -> VaArg {
        let pointer = self.model.pointer;
        let as_integer = passing.mode == Passing::from(Repr::Int(32)).mode;
        let floats = self.homogeneous(ty).filter(|_| !as_integer);
        let justify = |size: u64, register: u64| if self.model.big_endian { register.saturating_sub(size) } else { 0 };
        let paired = if self.variant == Variant::Soft { ty.align } else { ty.member_align() } >= 16;
        let (counter, area, round, step, parts) = match floats {
            Some(Homogeneous { base: &Layout { size, .. }, count }) => {
                let parts = (0..count).map(|i| Part { from: 16 * i + justify(size, 16), to: size * i, size });
                (3 * pointer + 4, 2 * pointer, 1, 16 * count, parts.collect())
            }
            None => {
                let from = if ty.is_aggregate() { 0 } else { justify(if as_integer { 4 } else { ty.size }, 8) };
                (
                    3 * pointer,
                    pointer,
                    if paired { 16 } else { 1 },
                    ty.size.next_multiple_of(8),
                    Part::whole(from, ty.size),
                )
            }
        };
        let slot = Slot::new(ty.size, 8).aligned(if paired { 16 } else { 8 });
        let slot = match floats {
            Some(_) => slot.right_justified_if(self.model.big_endian && !ty.is_aggregate()),
            None => Slot { parts: parts.clone(), ..slot },
        };
        let last = -(step as i64);
        let bank =
            Bank { counter, counter_size: 4, round, last, step, exhausted: Some(0), area, bias: 0, scale: 1, parts };
        VaSource::Registers(vec![bank], slot).into()
    }
}

/// Whether it or a member has an empty base, with which MSVC does not count it as homogeneous.
fn has_empty_base(ty: &Layout) -> bool {
    let mut members = ty.innermost_element().record().into_iter().flat_map(|record| &record.members);
    members.any(|member| member.is_empty_base() || (!member.is_empty(Emptiness::Arrays) && has_empty_base(&member.ty)))
}

fn windows_slot_align(ty: &Layout) -> u64 {
    if ty.size <= 16 && !ty.is_vector() { ty.align.max(8) } else { 8 }
}

/// Pointers stay pointers in registers, which keeps their provenance.
fn is_all_pointers(ty: &Layout) -> bool {
    match &ty.kind {
        Kind::Array(_, element) => is_all_pointers(element),
        Kind::Record(record) => {
            !ty.is_empty(Emptiness::Arrays) && record.members.iter().all(|m| is_all_pointers(&m.ty))
        }
        _ => ty.is_pointer(),
    }
}

impl Classifier for AArch64 {
    fn model(&self) -> Model {
        self.model.clone()
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        match ty.size {
            17.. if ty.is_vector() => Mode::Reference.into(),
            _ if !ty.is_aggregate() => self.scalar(ty),
            size if size == 0 || ty.is_empty(Emptiness::Arrays) => Mode::Ignore.into(),
            _ if self.homogeneous(ty).is_some() && !(self.watch && self.variadic) => {
                Speller::new(self.model()).whole(ty).into()
            }
            ..=8 if self.model.big_endian => Repr::Int(64).into(),
            ..=8 => Repr::bytes(ty.size).into(),
            9..=16 if ty.align < 16 => Repr::words(16, 8).into(),
            9..=16 => Repr::Int(128).into(),
            _ => Mode::Reference.into(),
        }
    }

    fn ignores_bases_of_result(&self, ty: &Layout) -> bool {
        !self.model.microsoft || self.homogeneous(ty).is_some_and(|found| found.base.is_vector())
    }

    fn class_result(&mut self, _ty: &Layout) -> Passing {
        // MSVC passes this pointer in x0 or x1, not in x8.
        self.slots += u64::from(self.model.microsoft);
        Passing::from(Mode::Reference).in_register_if(self.model.microsoft)
    }

    fn argument(&mut self, argument: &Argument) -> Passing {
        if self.windows_varargs && self.variadic {
            self.in_windows_slots(argument)
        } else {
            self.ordinary_argument(argument)
        }
    }

    fn va_list(&self) -> VaList {
        if self.windows_varargs || self.variant == Variant::Darwin {
            return VaList::Value(Type::Scalar(Scalar::Pointer));
        }
        va_list_struct(&[Scalar::Pointer, Scalar::Pointer, Scalar::Pointer, INT32, INT32])
    }

    fn allocator(&self, _call: Call) -> Result<Box<dyn Allocator>> {
        if self.windows_varargs || self.variant == Variant::Soft {
            return unknown_registers();
        }
        Ok(Box::new(AArch64Allocator::new(self.variant == Variant::Darwin)))
    }

    fn has_variadic_vector(&self, _ty: &Layout) -> bool {
        true
    }

    fn va_arg(&self, ty: &Layout, passing: &Passing) -> Result<VaArg> {
        Ok(match self.variant {
            _ if self.windows_varargs => Slot::new(ty.size, 8).aligned(windows_slot_align(ty)).into(),
            Variant::Darwin if ty.float().is_some() && ty.size == 2 => {
                let slot = Slot::new(8, self.model.pointer).aligned(8);
                VaArg { content: Content::Double, ..slot.into() }
            }
            Variant::Darwin => {
                // The backend aligns no block of floats or vectors to more than eight bytes.
                let block = self.homogeneous(ty).filter(|_| ty.is_aggregate());
                let align = block.map_or(ty.align, |found| found.base.align.min(8));
                Slot::new(ty.size, self.model.pointer).aligned(align).into()
            }
            _ => self.standard_va_arg(ty, passing),
        })
    }
}
