//! AMDGPU functions and kernels.

use super::wasm::unwrapped;
use super::{Argument, Call, Classifier, Family, Registers, scalar_or_reference, scalar_or_stack};
use crate::error::{Result, unsupported};
use crate::layout::{Kind, Speller};
use crate::model::{HALVES, Model};
use crate::{Convention, Layout, Mode, Passing, Repr, Role, Slot, Target, VaArg};

pub(super) const FAMILY: Family = Family { conventions: &[Convention::Kernel], ..Family::new(classifier) };

/// How many registers the arguments, or the result, may fill with aggregates.
const REGISTERS: u64 = 16;
const CONSTANT_SPACE: u32 = 4;
const PRIVATE_SPACE: u32 = 5;

fn classifier(target: &Target, call: Call) -> Box<dyn Classifier> {
    Box::new(AmdGpu {
        kernel: call.convention == Convention::Kernel,
        builds_classes_anywhere: target.clang >= 23,
        free: Registers(REGISTERS),
    })
}

struct AmdGpu {
    kernel: bool,
    /// The address for a non-trivial result is a generic pointer, not one into the stack.
    builds_classes_anywhere: bool,
    free: Registers,
}

fn registers(ty: &Layout) -> u64 {
    match &ty.kind {
        Kind::Vector(lanes, lane) if lane.size == 2 => lanes.div_ceil(2),
        Kind::Vector(lanes, lane) => lanes * lane.size.div_ceil(4),
        Kind::Record(record) => record.members.iter().filter(|m| m.role != Role::Base).map(|m| registers(&m.ty)).sum(),
        _ => ty.size.div_ceil(4),
    }
}

fn packed(ty: &Layout) -> Passing {
    match ty.size {
        ..=2 => Repr::Int(16).into(),
        3 | 4 => Repr::Int(32).into(),
        _ => Repr::words(8, 4).into(),
    }
}

impl AmdGpu {
    fn speller(&self) -> Speller {
        Speller::with_wide_int_align(self.model(), 8)
    }

    fn kernel_argument(ty: &Layout) -> Passing {
        match ty.sole_element() {
            Some(sole) => Repr::of(sole).into(),
            None if ty.is_aggregate() => Mode::Borrowed { address_space: CONSTANT_SPACE }.into(),
            None => Mode::Direct.into(),
        }
    }

    fn function_argument(&mut self, ty: &Layout) -> Passing {
        if !ty.is_aggregate() || ty.is_flexible() {
            let passing = scalar_or_stack(ty, &self.model());
            self.free.drain(if passing.is_in_memory() { 0 } else { registers(ty) });
            passing
        } else if ty.size <= 8 {
            self.free.drain(ty.size.div_ceil(4));
            packed(ty)
        } else if self.free.has(1) && self.free.take(registers(ty)) {
            self.speller().flattened(ty).into()
        } else {
            Mode::Borrowed { address_space: PRIVATE_SPACE }.into()
        }
    }
}

impl Classifier for AmdGpu {
    fn model(&self) -> Model {
        Model { floats: HALVES, ..Model::natural(8) }
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        unwrapped(ty).unwrap_or_else(|| match ty.size {
            _ if !ty.is_aggregate() || ty.is_flexible() => scalar_or_reference(ty, &self.model()),
            ..=8 => packed(ty),
            _ if registers(ty) <= REGISTERS => self.speller().whole(ty).into(),
            _ => Mode::Reference.into(),
        })
    }

    fn check_result(&self, ty: &Layout) -> Result<()> {
        if self.builds_classes_anywhere && ty.is_nontrivial() {
            return unsupported(
                "AMDGPU returns a non-trivial class through a generic pointer; pass one as the first parameter",
            );
        }
        Ok(())
    }

    fn class_argument(&mut self) -> Passing {
        Mode::Reference.into()
    }

    fn argument(&mut self, Argument { ty, named }: &Argument) -> Passing {
        match () {
            () if self.kernel => Self::kernel_argument(ty),
            () if !named => self.speller().whole(ty).into(),
            () => unwrapped(ty).unwrap_or_else(|| self.function_argument(ty)),
        }
    }

    fn has_variadic_vector(&self, _ty: &Layout) -> bool {
        true
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        Ok(Slot::new(ty.size, 4).into())
    }
}
