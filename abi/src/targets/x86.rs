//! 32-bit x86: System V, Darwin, Win32 and the Intel MCU, with their register conventions.

use super::{Argument, Call, Classifier, Family, Registers, with_system_records};
use crate::error::{Result, unsupported};
use crate::layout::{Emptiness, HomogeneousRules, Kind, Member, Speller};
use crate::model::{HALVES, Model};
use crate::{Convention, Float, Layout, Mode, Passing, Piece, Repr, Role, Slot, Target, VaArg};

const REGPARM: [&str; 4] = ["regparm=0", "regparm=1", "regparm=2", "regparm=3"];

pub(super) const FAMILY: Family = Family {
    options: &[
        "reg-struct-return",
        "pcc-struct-return",
        "soft-float",
        "hard-float",
        "avx",
        "avx512",
        REGPARM[0],
        REGPARM[1],
        REGPARM[2],
        REGPARM[3],
    ],
    conventions: &[
        Convention::Stdcall,
        Convention::Fastcall,
        Convention::Thiscall,
        Convention::Vectorcall,
        Convention::Regcall,
    ],
    classifier,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum System {
    Linux,
    Darwin,
    Win32,
    Mcu,
    Other,
}

fn classifier(target: &Target, call: Call) -> Box<dyn Classifier> {
    let system = match () {
        () if target.is(&["elfiamcu"]) => System::Mcu,
        () if target.is_darwin() => System::Darwin,
        () if target.is_windows() && !target.is_gnu_windows() => System::Win32,
        () if target.is(&["linux"]) || target.is_gnu_windows() => System::Linux,
        () => System::Other,
    };
    let regparm = REGPARM.iter().position(|&option| Some(option) == target.choice(&REGPARM)).unwrap_or(0);
    let (integer, sse) = match call.convention {
        _ if system == System::Mcu => (3, 0),
        Convention::Fastcall => (2, 3),
        Convention::Vectorcall => (2, 6),
        Convention::Regcall => (5, 8),
        _ => (regparm as u64, 3),
    };
    let small_results_by_default = matches!(system, System::Darwin | System::Mcu)
        || target.is_windows()
        || target.is(&["freebsd", "openbsd", "dragonfly"]);
    let choice = target.choice(&["reg-struct-return", "pcc-struct-return"]);
    Box::new(X86 {
        model: model(target, system),
        system,
        convention: call.convention,
        small_results_in_registers: choice.map_or(small_results_by_default, |choice| choice == "reg-struct-return"),
        soft_float: target.is_soft_float(),
        integer: Registers(integer),
        sse: Registers(sse),
    })
}

fn model(target: &Target, system: System) -> Model {
    let has = |option, feature| target.has_option(option) || target.has_feature(feature);
    let max_vector_align = match system {
        System::Darwin if has("avx512", "avx512f") => 64,
        System::Darwin if has("avx", "avx") => 32,
        System::Darwin => 16,
        _ => u64::MAX,
    };
    let model = Model {
        quad: Some(if system == System::Mcu { 4 } else { 16 }),
        x87: Some(if system == System::Darwin { 16 } else { 4 }),
        floats: HALVES,
        max_vector_align,
        ..Model::aligned_to(4, if target.is_windows() { 8 } else { 4 })
    };
    with_system_records(target, model)
}

/// How many floats or SSE vectors make up a "homogeneous vector aggregate", or 1 for one of them alone.
pub(super) fn vector_aggregate_size(ty: &Layout) -> Option<u64> {
    let is_base = |ty: &Layout| match ty.float() {
        Some(format) => format != Float::X87,
        None => ty.is_vector() && matches!(ty.size, 16 | 32 | 64),
    };
    let found = ty.homogeneous(&HomogeneousRules { is_base: &is_base, skips_zero_width: false })?;
    (found.count <= 4 && !ty.is_nontrivial()).then_some(found.count)
}

struct X86 {
    model: Model,
    system: System,
    convention: Convention,
    small_results_in_registers: bool,
    soft_float: bool,
    integer: Registers,
    sse: Registers,
}

impl X86 {
    fn vector_registers(&self, ty: &Layout) -> Option<u64> {
        vector_aggregate_size(ty).filter(|_| matches!(self.convention, Convention::Vectorcall | Convention::Regcall))
    }

    /// The conventions that keep their integer registers for integers and pointers.
    fn reserves_registers(&self) -> bool {
        matches!(self.convention, Convention::Fastcall | Convention::Vectorcall | Convention::Regcall)
    }

    fn whole(&self, ty: &Layout) -> Passing {
        Speller::new(self.model.clone()).whole(ty).into()
    }

    fn by_reference(&mut self) -> Passing {
        let in_register = self.integer.take(1) && self.system != System::Mcu;
        Passing::from(Mode::Reference).in_register_if(in_register)
    }

    /// `fastcall` and `vectorcall` keep their registers for the arguments.
    fn result_in_memory(&mut self) -> Passing {
        if matches!(self.convention, Convention::Fastcall | Convention::Vectorcall) {
            Mode::Reference.into()
        } else {
            self.by_reference()
        }
    }

    fn stack_align(&self, ty: &Layout) -> u64 {
        match self.system {
            System::Linux if ty.is_vector() && matches!(ty.align, 16 | 32 | 64) => ty.align,
            System::Darwin if ty.align >= 16 && ty.holds_simd_vector() => 16,
            _ => 4,
        }
    }

    fn fits_result_registers(&self, ty: &Layout) -> bool {
        let size_fits = if self.system == System::Mcu { ty.size <= 8 } else { matches!(ty.size, 1 | 2 | 4 | 8) };
        let member_fits =
            |m: &Member| m.role == Role::Base || m.is_empty(Emptiness::Arrays) || self.fits_result_registers(&m.ty);
        size_fits
            && match &ty.kind {
                Kind::Scalar(_) | Kind::Complex(_) => !ty.is_bit_int(),
                Kind::Vector(..) => ty.size != 8,
                Kind::Array(_, element) => self.fits_result_registers(element),
                Kind::Record(record) => record.members.iter().all(member_fits),
            }
    }

    fn aggregate_result(&mut self, ty: &Layout) -> Passing {
        if ty.is_flexible() || !(self.small_results_in_registers || ty.is_complex()) {
            return self.result_in_memory();
        }
        let keeps_its_type =
            |sole: &&Layout| sole.is_pointer() || (sole.float().is_some() && self.system != System::Win32);
        match ty.complex_part().and_then(Layout::float) {
            _ if ty.is_empty(Emptiness::Arrays) => Mode::Ignore.into(),
            Some(Float::Half) => Repr::vector(2, Repr::Float(Float::Half)).into(),
            _ if self.fits_result_registers(ty) => {
                Repr::of(ty.sole_element().filter(keeps_its_type).unwrap_or(ty)).into()
            }
            _ => self.result_in_memory(),
        }
    }

    /// Darwin treats a small vector as an integer.
    fn is_darwin_integer(&self, ty: &Layout) -> bool {
        self.system == System::Darwin
            && ty.vector().is_some_and(|(lanes, _)| ty.size < 8 || (ty.size == 8 && lanes == 1))
    }

    /// Claims integer registers for a value, and says whether it got them.
    fn claim(&mut self, ty: &Layout) -> bool {
        let is_float = matches!(ty.sole_element().unwrap_or(ty).float(), Some(Float::Single | Float::Double));
        match ty.size.div_ceil(4) {
            _ if is_float && !self.soft_float => false,
            words if self.system == System::Mcu => words <= 2 && self.integer.take(words),
            words => self.integer.drain(words),
        }
    }

    fn aggregate_argument(&mut self, Argument { ty, named }: &Argument) -> Passing {
        let win32 = self.system == System::Win32;
        if ty.is_flexible() {
            return Passing::on_stack(self.stack_align(ty));
        }
        if ty.size == 0 || (!win32 && ty.is_empty(Emptiness::Arrays)) {
            return Mode::Ignore.into();
        }
        let claimed = !win32 && self.claim(ty);
        if claimed && (self.system == System::Mcu || !self.reserves_registers()) {
            return Passing::from(Piece::words(ty.size, 4)).in_register_if(self.system != System::Mcu);
        }
        if win32 && *named && ty.written_align() > 4 {
            return self.by_reference();
        }
        // Separate scalars land on the stack exactly as the copy would, and optimize better.
        if ty.size <= 16
            && (self.system != System::Mcu || !self.integer.has(1))
            && self.scalar_bytes(ty) == Some(ty.size)
        {
            let skips_register = claimed && ty.size <= 4 && self.integer.has(1);
            let padding = if skips_register { vec![Repr::Int(32)] } else { Vec::new() };
            return Passing { padding, padding_in_register: skips_register, ..ty.expanded().into() };
        }
        Passing::on_stack(self.stack_align(ty))
    }

    /// The total size of a record's members, if all are scalars that fill their stack slots.
    fn scalar_bytes(&self, ty: &Layout) -> Option<u64> {
        let bytes = |member: &Member| {
            if member.role == Role::Base {
                return self.scalar_bytes(&member.ty).filter(|_| self.system == System::Win32);
            }
            let part = member.ty.complex_part().unwrap_or(&member.ty);
            let fills = part.scalar().is_some() && !part.is_bit_int() && matches!(part.size, 4 | 8);
            (fills && member.width.is_none()).then_some(member.ty.size)
        };
        let record = ty.record().filter(|record| !record.union || record.members.len() == 1)?;
        record.members.iter().map(bytes).sum()
    }

    fn vector_argument(&mut self, ty: &Layout, lanes: u64, lane: &Layout) -> Passing {
        let is_mmx = lanes * lane.size == 8 && lane.size < 8 && lane.float().is_none();
        match self.system {
            System::Win32 if ty.size <= 64 && self.sse.take(1) => Passing::from(Mode::Direct).in_register_if(true),
            System::Win32 => self.by_reference(),
            _ if is_mmx || self.is_darwin_integer(ty) => Repr::bytes(ty.size).into(),
            _ => Mode::Direct.into(),
        }
    }

    fn scalar_argument(&mut self, ty: &Layout) -> Passing {
        let is_word = ty.size <= 4 && ty.float().is_none();
        let in_register = match self.convention {
            Convention::Fastcall | Convention::Vectorcall => is_word && self.claim(ty),
            Convention::Regcall => self.claim(ty) && is_word,
            _ => self.claim(ty),
        };
        if ty.is_bit_int_over(64) {
            return self.by_reference();
        }
        Passing::promoted(ty).in_register_if(in_register && self.system != System::Mcu)
    }
}

impl Classifier for X86 {
    fn model(&self) -> Model {
        self.model.clone()
    }

    fn check(&self, argument: &Argument) -> Result<()> {
        if self.model.microsoft && argument.ty.is_nontrivial() {
            return unsupported(
                "32-bit MSVC builds a non-trivial argument in place, so it cannot be passed by pointer",
            );
        }
        Ok(())
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        match ty.kind {
            _ if self.vector_registers(ty).is_some() => self.whole(ty),
            _ if self.is_darwin_integer(ty) => Repr::bytes(ty.size).into(),
            Kind::Vector(..) if self.system == System::Darwin && ty.size == 16 => Repr::vector(2, Repr::Int(64)).into(),
            Kind::Vector(..) if self.system == System::Darwin => self.result_in_memory(),
            _ if ty.is_aggregate() => self.aggregate_result(ty),
            _ if ty.is_bit_int_over(64) => self.result_in_memory(),
            _ => Passing::promoted(ty),
        }
    }

    fn class_result(&mut self, _ty: &Layout) -> Passing {
        self.by_reference()
    }

    fn argument(&mut self, argument: &Argument) -> Passing {
        let ty = &argument.ty;
        match (self.vector_registers(ty), ty.vector()) {
            (Some(count), _) if !self.sse.take(count) => {
                let stacked = self.convention == Convention::Vectorcall && ty.scalar().is_some();
                if stacked { Mode::Direct.into() } else { self.by_reference() }
            }
            (Some(_), _) if self.convention == Convention::Vectorcall => self.whole(ty).in_register_if(true),
            (Some(_), _) => ty.expanded().into(),
            (None, Some(_)) if !argument.named => Passing::on_stack(self.stack_align(ty)),
            (None, Some((lanes, lane))) => self.vector_argument(ty, lanes, lane),
            (None, None) if ty.is_aggregate() => self.aggregate_argument(argument),
            (None, None) => self.scalar_argument(ty),
        }
    }

    fn arguments(&mut self, arguments: &[Argument]) -> Vec<Passing> {
        // Under `vectorcall` plain floats and vectors choose their registers before aggregates do.
        let mut goes_first = |Argument { ty, .. }: &Argument| {
            self.convention == Convention::Vectorcall
                && !ty.is_aggregate()
                && vector_aggregate_size(ty).is_some()
                && self.sse.take(1)
        };
        let first: Vec<_> = arguments.iter().map(&mut goes_first).collect();
        let pass = |(argument, first)| {
            if first { Passing::from(Mode::Direct).in_register_if(true) } else { self.any_argument(argument) }
        };
        arguments.iter().zip(first).map(pass).collect()
    }

    fn has_variadic_vector(&self, _ty: &Layout) -> bool {
        true
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        let align = if ty.float() == Some(Float::Quad) { ty.align } else { self.stack_align(ty) };
        Ok(Slot::new(ty.size, 4).aligned(align).into())
    }
}
