//! RISC-V, and LoongArch, whose convention is RISC-V's with a few corners changed.

use super::{Argument, Call, Classifier, Family, Registers};
use crate::error::{Result, unsupported};
use crate::layout::{Emptiness, Kind, Member};
use crate::model::{HALVES, Model};
use crate::placement::{Allocator, RiscVAllocator, unknown_registers};
use crate::{Content, Layout, Mode, Passing, Piece, Repr, Scalar, Slot, Target, VaArg};

pub(super) const RISCV32: Family = Family {
    options: &["ilp32", "ilp32f", "ilp32d", "ilp32e"],
    ..Family::new(|target, _| riscv(target, 4, RISCV32.options))
};
pub(super) const RISCV64: Family = Family {
    options: &["lp64", "lp64f", "lp64d", "lp64e"],
    ..Family::new(|target, _| riscv(target, 8, RISCV64.options))
};
pub(super) const LOONGARCH32: Family = Family {
    options: &["ilp32s", "ilp32f", "ilp32d"],
    ..Family::new(|target, _| loongarch(target, 4, LOONGARCH32.options))
};
pub(super) const LOONGARCH64: Family = Family {
    options: &["lp64s", "lp64f", "lp64d"],
    ..Family::new(|target, _| loongarch(target, 8, LOONGARCH64.options))
};

fn riscv(target: &Target, xlen: u64, abis: &[&str]) -> Box<dyn Classifier> {
    // Without a name the backend takes the richest ABI that the extensions allow.
    let by_extension = || ["e", "d", "f"].into_iter().find(|extension| target.has_feature(extension));
    let abi = target.choice(abis).or_else(by_extension);
    let undecided = abi.is_none() && !target.has_features();
    Box::new(RiscV {
        undecided,
        extends_bit_ints: target.clang >= 22,
        ..RiscV::new(Dialect::RiscV, xlen, abi.unwrap_or_default())
    })
}

fn loongarch(target: &Target, xlen: u64, abis: &[&str]) -> Box<dyn Classifier> {
    let by_environment =
        [("sf", "s"), ("f32", "f")].into_iter().find(|(suffix, _)| target.environment_ends_with(suffix));
    let abi = target.choice(abis).unwrap_or(by_environment.map_or("d", |(_, abi)| abi));
    Box::new(RiscV::new(Dialect::LoongArch, xlen, abi))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    RiscV,
    LoongArch,
}

#[derive(Clone)]
struct RiscV {
    dialect: Dialect,
    /// The sizes of an integer and of a floating-point argument register.
    xlen: u64,
    flen: u64,
    /// ILP32E aligns its stack, and so its variadic arguments, to four bytes only.
    aligns_pairs: bool,
    /// A `_BitInt` is extended at any width, not only where a standard integer would be.
    extends_bit_ints: bool,
    /// Nothing says whether there are floating-point registers.
    undecided: bool,
    integer: Registers,
    float: Registers,
}

impl RiscV {
    /// The last letter of the ABI's name says which registers it uses.
    fn new(dialect: Dialect, xlen: u64, abi: &str) -> Self {
        let flen = match abi.chars().last() {
            Some('d') => 8,
            Some('f') => 4,
            _ => 0,
        };
        let embedded = abi.ends_with('e');
        let integer = Registers(if embedded { 6 } else { 8 });
        Self {
            dialect,
            extends_bit_ints: false,
            xlen,
            flen,
            aligns_pairs: !(embedded && xlen == 4),
            undecided: false,
            integer,
            float: Registers(8),
        }
    }

    /// Adds the scalars of `ty` to `found`, or fails if it cannot be part of a pair of registers.
    fn flatten(&self, ty: &Layout, offset: u64, found: &mut Vec<Piece>) -> Option<()> {
        let mut push = |offset, scalar: &Layout, limit| {
            found.push(Piece::new(offset, Repr::of(scalar)));
            (scalar.size <= limit && found.len() <= 2).then_some(())
        };
        match &ty.kind {
            Kind::Scalar(_) if ty.float().is_some() => push(offset, ty, self.flen),
            Kind::Scalar(_) if ty.integer().is_some() => push(offset, ty, self.xlen),
            Kind::Complex(part) if part.float().is_some() => {
                push(offset, part, self.flen).and(push(offset + part.size, part, self.flen))
            }
            Kind::Array(Some(0), _) => Some(()),
            Kind::Array(Some(_), element) if element.is_cxx() && element.is_empty(Emptiness::Classes) => None,
            Kind::Array(Some(length), element) => {
                let length = if element.size == 0 { 1 } else { *length };
                (0..length).try_for_each(|index| self.flatten(element, offset + index * element.size, found))
            }
            Kind::Record(record) if ty.is_empty(Emptiness::Classes) => {
                (self.dialect == Dialect::RiscV || !(record.union && record.cxx)).then_some(())
            }
            Kind::Record(record) if !record.union => self.flatten_members(&record.members, offset, found),
            _ => None,
        }
    }

    fn flatten_members(&self, members: &[Member], base: u64, found: &mut Vec<Piece>) -> Option<()> {
        let mut after_zero_width = false;
        for member in members {
            let offset = base + member.offset();
            match member.width {
                Some(0) => {
                    after_zero_width = self.dialect == Dialect::RiscV;
                    continue;
                }
                Some(width) if member.ty.size > self.xlen && u64::from(width) <= self.xlen * 8 => {
                    found.push(Piece::new(offset, Repr::bytes(self.xlen)));
                }
                _ => self.flatten(&member.ty, offset, found)?,
            }
            if found.len() > if after_zero_width { 1 } else { 2 } {
                return None;
            }
        }
        (!found.is_empty()).then_some(())
    }

    /// The hardware floating-point convention: one float, two floats, or a float and an integer.
    fn in_float_registers(&mut self, ty: &Layout) -> Option<Passing> {
        let mut pieces = Vec::new();
        self.flatten(ty, 0, &mut pieces)?;
        let is_float = |piece: &&Piece| matches!(piece.repr, Repr::Float(_));
        let floats = pieces.iter().filter(is_float).count() as u64;
        let integers = pieces.len() as u64 - floats;
        let fits = floats > 0 && self.integer.has(integers) && self.float.take(floats) && self.integer.take(integers);
        fits.then(|| if ty.is_aggregate() { pieces.into() } else { Mode::Direct.into() })
    }

    fn in_integer_registers(&mut self, Argument { ty, named }: &Argument) -> Passing {
        let xlen = self.xlen;
        let skipped = if !named && ty.align == 2 * xlen && self.aligns_pairs { self.integer.0 % 2 } else { 0 };
        self.integer.drain(skipped + if ty.size > xlen && ty.size <= 2 * xlen { 2 } else { 1 });
        match ty.scalar() {
            Some(_) if ty.is_bit_int() && ty.size > 2 * xlen => Mode::Reference.into(),
            Some(Scalar::BitInt { bits, .. }) if self.extends_bit_ints && (bits, xlen) != (32, 8) => {
                Passing::extended_to(u32::MAX, ty)
            }
            Some(_) if xlen == 4 => Passing::promoted(ty),
            Some(_) => Passing::extended_signing_words(64, ty),
            None if ty.size <= xlen => Repr::bytes(xlen).into(),
            None if ty.size > 2 * xlen => Mode::Reference.into(),
            None if ty.align == 2 * xlen => Repr::bytes(2 * xlen).into(),
            None => Repr::words(2 * xlen, xlen).into(),
        }
    }
}

impl Classifier for RiscV {
    fn model(&self) -> Model {
        let wide_bit_int_align = if self.dialect == Dialect::LoongArch { 16 } else { 8 };
        Model { int128: Some(16), quad: Some(16), floats: HALVES, wide_bit_int_align, ..Model::natural(self.xlen) }
    }

    fn check_decided(&self, ty: &Layout) -> Result<()> {
        if self.undecided
            && ty.is_aggregate()
            && Self::new(self.dialect, self.xlen, "d").in_float_registers(ty).is_some()
        {
            return unsupported(
                "the float ABI decides how this is passed; name one, such as lp64d or ilp32, or give target features",
            );
        }
        Ok(())
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        let passing = self.clone().argument(&Argument { ty: ty.clone(), named: true });
        // The backend adds a pointer of its own for a scalar beyond two registers.
        if passing.mode == Mode::Reference || (ty.scalar().is_some() && ty.size > 2 * self.xlen) {
            self.integer.take(1);
        }
        passing
    }

    fn class_result(&mut self, _ty: &Layout) -> Passing {
        self.integer.take(1);
        Mode::Reference.into()
    }

    fn argument(&mut self, argument: &Argument) -> Passing {
        let Argument { ty, named } = argument;
        if ty.size == 0 && (self.dialect == Dialect::LoongArch || ty.is_empty(Emptiness::Arrays)) {
            return Mode::Ignore.into();
        }
        let in_floats = if *named && self.flen > 0 { self.in_float_registers(ty) } else { None };
        in_floats.unwrap_or_else(|| self.in_integer_registers(argument))
    }

    fn allocator(&self, _call: Call) -> Result<Box<dyn Allocator>> {
        if self.dialect != Dialect::RiscV || self.xlen != 8 || !self.integer.has(8) {
            return unknown_registers();
        }
        if self.undecided {
            return unsupported("the float ABI decides which registers are used; name lp64, lp64f or lp64d");
        }
        Ok(Box::new(RiscVAllocator::new(self.flen)))
    }

    fn has_variadic_vector(&self, _ty: &Layout) -> bool {
        true
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        if ty.size > 2 * self.xlen {
            return Ok(VaArg { content: Content::Pointer, ..Slot::new(self.xlen, self.xlen).into() });
        }
        // The backend aligns a `_BitInt` as it does the standard integer of that size.
        let align = if ty.is_bit_int() { ty.size } else { ty.align };
        let slot = Slot::new(ty.size, self.xlen).aligned(if self.aligns_pairs && ty.size > 0 { align } else { 1 });
        Ok(Slot { size: slot.size.max(self.xlen), ..slot }.into())
    }
}
