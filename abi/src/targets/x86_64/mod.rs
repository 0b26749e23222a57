//! The System V ABI for x86-64 and x32.

mod regcall;

use std::ops::Range;

use self::regcall::Regcall;
use super::win64::Win64;
use super::{Argument, Call, Classifier, Family, Registers, with_system_records};
use crate::error::Result;
use crate::layout::{Kind, Member, RecordLayout, Speller};
use crate::model::{HALVES, Model};
use crate::placement::{Allocator, SystemVAllocator, unknown_registers};
use crate::{
    Bank, Convention, Float, Layout, Mode, Part, Passing, Piece, Repr, Role, Scalar, Slot, Target, VaArg, VaList,
    VaSource,
};

pub(super) const FAMILY: Family = Family {
    options: &["avx", "avx512"],
    conventions: &[Convention::SysV64, Convention::Win64, Convention::Vectorcall, Convention::Regcall],
    classifier,
};

fn classifier(target: &Target, call: Call) -> Box<dyn Classifier> {
    let vector_size = if target.has_option("avx512") || target.has_feature("avx512f") {
        64
    } else if target.has_option("avx") || target.has_feature("avx") {
        32
    } else {
        16
    };
    let model = Model {
        int128: Some(16),
        quad: Some(16),
        x87: Some(16),
        floats: HALVES,
        max_vector_align: if target.is_darwin() { vector_size } else { u64::MAX },
        ..Model::natural(if target.environment_ends_with("x32") { 4 } else { 8 })
    };
    let model = with_system_records(target, model);
    if call.convention == Convention::Win64 || (target.is_windows() && call.convention != Convention::SysV64) {
        return Box::new(Win64::new(model, call.convention, target, vector_size));
    }
    let system = SystemV {
        speller: Speller::with_unaligned_units(model.clone(), 8),
        model,
        vector_size,
        darwin: target.is_darwin(),
        splits_int128: target.clang < 22,
        mmx_is_integer: target.is_darwin() || target.is(&["freebsd", "ps4", "ps5"]),
        integer: Registers(6),
        sse: Registers(8),
    };
    if call.convention == Convention::Regcall { Box::new(Regcall::new(system, target)) } else { Box::new(system) }
}

/// The psABI's class of an eightbyte.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    None,
    Integer,
    Sse,
    SseUp,
    X87,
    X87Up,
    Memory,
}

/// The classes of the first eightbyte and of all the others.
type Classes = [Class; 2];

const IN_MEMORY: Classes = [Class::Memory; 2];

fn merge(left: Classes, right: Classes) -> Classes {
    [0, 1].map(|half| match (left[half], right[half]) {
        (a, b) if a == b => a,
        (Class::None, other) | (other, Class::None) => other,
        (Class::Memory, _) | (_, Class::Memory) => Class::Memory,
        (Class::Integer, _) | (_, Class::Integer) => Class::Integer,
        (Class::X87 | Class::X87Up, _) | (_, Class::X87 | Class::X87Up) => Class::Memory,
        _ => Class::Sse,
    })
}

/// `class` for each eightbyte that the bytes `start..end` touch.
fn spanning(class: Class, start: u64, end: u64) -> Classes {
    [start < 8, end > 8].map(|touched| if touched { class } else { Class::None })
}

/// How many integer and SSE registers a value takes.
fn demand(classes: Classes) -> (u64, u64) {
    let count = |class| classes.iter().filter(|&&found| found == class).count() as u64;
    (count(Class::Integer), count(Class::Sse))
}

fn is_stack_argument(classes: Classes) -> bool {
    matches!(classes[0], Class::Memory | Class::X87)
}

/// Whether the declared type of any member touches these bits. A bit-field's does beyond its width.
fn is_declared(ty: &Layout, bits: Range<u64>) -> bool {
    let in_part =
        |part, start: u64| start < bits.end && is_declared(part, bits.start.saturating_sub(start)..bits.end - start);
    match &ty.kind {
        _ if bits.is_empty() || bits.start >= 8 * ty.size => false,
        Kind::Array(_, element) => (0..ty.size).step_by(element.size as usize).any(|at| in_part(element, 8 * at)),
        Kind::Record(record) => record.members.iter().any(|member| in_part(&member.ty, member.bit_offset)),
        _ => true,
    }
}

struct SystemV {
    model: Model,
    speller: Speller,
    /// The widest vector register.
    vector_size: u64,
    /// Darwin predates the rule that half of a `long double` sends a union to memory.
    darwin: bool,
    mmx_is_integer: bool,
    /// The same two registers are named as two integers.
    splits_int128: bool,
    integer: Registers,
    sse: Registers,
}

impl SystemV {
    /// The classes of a whole value.
    fn classes(&self, ty: &Layout, widest: u64) -> Classes {
        match self.classify(ty, 0, widest) {
            [low, Class::X87Up] if low != Class::X87 => [low, Class::Sse],
            classes => classes,
        }
    }

    /// Classifies `ty` at `offset` in a value. Vectors beyond `widest` bytes go to memory.
    fn classify(&self, ty: &Layout, offset: u64, widest: u64) -> Classes {
        let all = |class| spanning(class, offset, offset + ty.size);
        match &ty.kind {
            Kind::Scalar(Scalar::Float(Float::X87)) => [Class::X87, Class::X87Up],
            Kind::Scalar(Scalar::Float(Float::Quad)) => [Class::Sse, Class::SseUp],
            Kind::Scalar(_) | Kind::Complex(_) if ty.size > 16 => IN_MEMORY,
            Kind::Scalar(Scalar::Float(_)) => all(Class::Sse),
            Kind::Complex(part) if part.float().is_some() => all(Class::Sse),
            Kind::Scalar(_) | Kind::Complex(_) => all(Class::Integer),
            Kind::Vector(_, lane) => match ty.size {
                ..8 => all(Class::Integer),
                8 if lane.float() == Some(Float::Double) => IN_MEMORY,
                8 if lane.size == 8 && self.mmx_is_integer => all(Class::Integer),
                8 => all(Class::Sse),
                size if size > widest => IN_MEMORY,
                _ => [Class::Sse, Class::SseUp],
            },
            Kind::Array(..) | Kind::Record(_) if ty.size > self.vector_size => IN_MEMORY,
            Kind::Array(..) if ty.size == 0 => [Class::None; 2],
            Kind::Array(_, element) if ty.size > 16 && ty.size != element.size => IN_MEMORY,
            Kind::Array(_, element) => {
                let offsets = (offset..offset + ty.size).step_by(element.size as usize);
                self.settle(ty, offsets.map(|offset| self.classify(element, offset, widest)))
            }
            Kind::Record(record) if record.flexible => IN_MEMORY,
            Kind::Record(record) => {
                let members =
                    record.members.iter().filter(|member| member.role != Role::Pad && member.width != Some(0));
                self.settle(ty, members.map(|member| self.classify_member(ty, record, member, offset, widest)))
            }
        }
    }

    fn classify_member(&self, ty: &Layout, record: &RecordLayout, member: &Member, base: u64, widest: u64) -> Classes {
        let offset = base + member.offset();
        if ty.size > 16 && !record.union && member.ty.size != ty.size {
            IN_MEMORY
        } else if member.width.is_some() {
            spanning(Class::Integer, offset, base + member.end())
        } else if offset.is_multiple_of(member.ty.align) {
            self.classify(&member.ty, offset, widest)
        } else {
            IN_MEMORY
        }
    }

    /// Merges the classes of an aggregate's parts, with the psABI's "post merger cleanup".
    fn settle(&self, ty: &Layout, parts: impl Iterator<Item = Classes>) -> Classes {
        match parts.fold([Class::None; 2], merge) {
            [Class::Memory, _] | [_, Class::Memory] => IN_MEMORY,
            [low, Class::X87Up] if low != Class::X87 && !self.darwin => IN_MEMORY,
            classes @ [Class::Sse, Class::SseUp] => classes,
            _ if ty.size > 16 => IN_MEMORY,
            [low, Class::SseUp] => [low, Class::Sse],
            classes => classes,
        }
    }

    fn in_registers(&self, ty: &Layout, classes: Classes) -> Passing {
        let whole = self.speller.value(ty);
        let first = self.speller.leaf_at(&whole, 0);
        let piece = |offset, class| match class {
            Class::None => None,
            Class::Integer => Some(Piece::new(offset, self.integer_at(ty, &whole, offset))),
            _ => Some(Piece::new(offset, self.floats_at(ty, &whole, offset))),
        };
        match classes {
            [Class::None, Class::None] => Mode::Ignore.into(),
            [Class::Integer, Class::Integer] if ty.scalar().is_some() && self.splits_int128 => {
                Piece::words(16, 8).into()
            }
            _ if ty.scalar().is_some() && !ty.is_bit_int_over(32) => Passing::promoted(ty),
            [Class::X87, _] => Repr::Float(Float::X87).into(),
            [_, Class::SseUp] => match ty.sole_element().unwrap_or(ty) {
                element if element.is_aggregate() => Repr::vector(ty.size / 8, Repr::Float(Float::Double)).into(),
                element => Repr::of(element).into(),
            },
            [Class::Integer, Class::Integer] if first == Some(Repr::Int(128)) && !self.splits_int128 => {
                Repr::Int(128).into()
            }
            [low, high] => match (piece(0, low), piece(8, high)) {
                (Some(low), Some(high)) => vec![self.widened(low, &high), high].into(),
                (low, high) => low.into_iter().chain(high).collect::<Vec<_>>().into(),
            },
        }
    }

    /// The low piece of a pair, grown if the two as a struct would not put the high piece at 8.
    fn widened(&self, low: Piece, high: &Piece) -> Piece {
        match low.repr {
            _ if self.speller.place(false, &[low.repr.clone(), high.repr.clone()])[1].offset == 8 => low,
            Repr::Int(_) | Repr::Pointer => Piece::new(0, Repr::Int(64)),
            _ => Piece::new(0, Repr::Float(Float::Double)),
        }
    }

    /// Whether the eightbyte at `offset` holds no data beyond its first `used` bytes.
    fn ends_within(ty: &Layout, offset: u64, used: u64) -> bool {
        used == 8 || ty.data().iter().all(|range| range.end <= offset + used || range.start >= offset + 8)
    }

    fn integer_at(&self, ty: &Layout, whole: &Repr, offset: u64) -> Repr {
        let leaf = self.speller.leaf_at(whole, offset);
        let leaf = leaf.filter(|leaf| matches!(leaf, Repr::Pointer | Repr::Int(8 | 16 | 32 | 64)));
        leaf.filter(|leaf| !is_declared(ty, 8 * (offset + self.speller.size(leaf))..8 * (offset + 8)))
            .unwrap_or_else(|| Repr::bytes((ty.size - offset).min(8)))
    }

    fn floats_at(&self, ty: &Layout, whole: &Repr, offset: u64) -> Repr {
        let at = |bytes| match self.speller.leaf_at(whole, offset + bytes) {
            Some(Repr::Float(format)) if format.bytes() <= 4 => Some(format),
            _ => None,
        };
        let lanes = |count, format| Repr::vector(count, Repr::Float(format));
        let narrowest = match (at(0), at(2), at(4)) {
            (None, ..) => Repr::Float(Float::Double),
            (Some(only), None, None) => Repr::Float(only),
            (Some(Float::Single), _, Some(Float::Single)) => lanes(2, Float::Single),
            (Some(Float::Single), ..) | (_, None, Some(Float::Single)) => lanes(4, Float::Half),
            (Some(half), _, None) => lanes(2, half),
            (Some(half), _, Some(_)) => lanes(4, half),
        };
        // A union is spelled as one of its members, which may be shorter than another.
        let covers = Self::ends_within(ty, offset, self.speller.size(&narrowest));
        if covers { narrowest } else { Repr::Float(Float::Double) }
    }

    fn on_stack(&self, ty: &Layout) -> Passing {
        let backend_places_it = match ty.kind {
            Kind::Scalar(_) => !ty.is_bit_int(),
            Kind::Vector(..) => ty.size > 8 && ty.size <= self.vector_size,
            _ => false,
        };
        if backend_places_it {
            Passing::promoted(ty)
        } else if !self.integer.has(1) && ty.align <= 8 && (1..=8).contains(&ty.size) {
            // With no register left to land in, an integer is the same copy and cheaper.
            Repr::bytes(ty.size).into()
        } else {
            Passing::on_stack(ty.align.max(8))
        }
    }

    fn take(&mut self, (integer, sse): (u64, u64)) -> bool {
        self.integer.has(integer) && self.sse.take(sse) && self.integer.take(integer)
    }

    fn bank(&self, class: Class, parts: Vec<Part>) -> Option<Bank> {
        let (counter, register, end) = if class == Class::Integer { (0, 8, 48) } else { (4, 16, 176) };
        let step = register * parts.len() as u64;
        let area = 8 + self.model.pointer;
        let last = end - step as i64;
        (step > 0).then_some(Bank {
            counter,
            counter_size: 4,
            round: 1,
            last,
            step,
            exhausted: None,
            area,
            bias: 0,
            scale: 1,
            parts,
        })
    }
}

impl Classifier for SystemV {
    fn model(&self) -> Model {
        self.model.clone()
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        match (ty.complex_part(), self.classes(ty, self.vector_size)) {
            (Some(part), _) if part.float() == Some(Float::X87) => Passing::complex(part),
            (_, IN_MEMORY) if ty.is_vector() => Mode::Direct.into(),
            (_, IN_MEMORY) => self.class_result(ty),
            (_, classes) => self.in_registers(ty, classes),
        }
    }

    fn class_result(&mut self, _ty: &Layout) -> Passing {
        self.integer.take(1);
        Mode::Reference.into()
    }

    fn argument(&mut self, Argument { ty, named }: &Argument) -> Passing {
        let classes = self.classes(ty, if *named { self.vector_size } else { 16 });
        let in_registers = !is_stack_argument(classes) && self.take(demand(classes));
        if in_registers { self.in_registers(ty, classes) } else { self.on_stack(ty) }
    }

    fn va_list(&self) -> VaList {
        VaList::Array
    }

    fn allocator(&self, call: Call) -> Result<Box<dyn Allocator>> {
        match call.convention {
            Convention::C | Convention::SysV64 => Ok(Box::new(SystemVAllocator::new(self.vector_size, self.darwin))),
            _ => unknown_registers(),
        }
    }

    fn has_variadic_vector(&self, _ty: &Layout) -> bool {
        true
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        let slot = Slot::new(ty.size, 8).aligned(ty.align).behind(8);
        let classes = self.classes(ty, 16);
        if is_stack_argument(classes) {
            return Ok(slot.into());
        }
        let longest = if classes[1] == Class::SseUp { 16 } else { 8 };
        let banks = [(Class::Integer, 8), (Class::Sse, 16)].into_iter().filter_map(|(class, register)| {
            let offsets = [0, 8].into_iter().zip(classes).filter(|&(_, found)| found == class);
            let parts = offsets.zip(0..).map(|((to, _), index)| Part {
                from: index * register,
                to,
                size: longest.min(ty.size - to),
            });
            self.bank(class, parts.collect())
        });
        Ok(VaSource::Registers(banks.collect(), slot).into())
    }
}
