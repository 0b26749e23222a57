//! Targets that count no registers: scalars travel directly, aggregate arguments as copies and
//! aggregate results through a pointer. Each target lists only its exceptions.

use super::{Argument, Classifier, Family, scalar_or_reference, scalar_or_stack};
use crate::error::{Result, unsupported};
use crate::layout::Speller;
use crate::model::{BitFields, HALVES, Model};
use crate::{Convention, Float, Layout, Mode, Passing, Repr, Scalar, Slot, Type, VaArg, VaList};

type Exception = fn(&Layout, &Model) -> Option<Passing>;

struct Plain {
    model: Model,
    argument: Exception,
    result: Exception,
    /// Where variadic arguments lie, if the target has them.
    variadic: Option<Variadic>,
}

#[derive(Clone, Copy)]
struct Variadic {
    unit: u64,
    max_align: u64,
    /// The backend passes a pointer to its copy of an aggregate.
    copies_by_pointer: bool,
    list_is_array: bool,
}

impl Variadic {
    /// Whole units with no further alignment, behind a plain pointer.
    fn in_units(unit: u64) -> Self {
        Self { unit, max_align: unit, copies_by_pointer: false, list_is_array: false }
    }
}

impl Plain {
    fn new(model: Model, variadic: Option<Variadic>) -> Self {
        Self { model, argument: |_, _| None, result: |_, _| None, variadic }
    }
}

fn complex_parts(ty: &Layout) -> Option<Passing> {
    ty.complex_part().map(Passing::complex)
}

pub(super) const SPARC: Family = Family::new(|target, _| {
    fn is_quad(ty: &Layout) -> bool {
        ty.float() == Some(Float::Quad)
    }
    let model = Model { big_endian: target.arch == "sparc", quad: Some(8), ..Model::natural(4) };
    Box::new(Plain {
        result: |ty, _| match ty.complex_part() {
            Some(part) => Some(Passing::complex(part).in_register_if(is_quad(part))),
            // The backend's own pointer for a long vector lacks the mark that the callee expects after the call.
            None => (is_quad(ty) || ty.vector().is_some_and(|(lanes, _)| lanes > 4 || ty.size > 16))
                .then(|| Mode::Reference.into()),
        },
        argument: |ty, _| is_quad(ty).then(|| Passing::on_stack(ty.align)),
        ..Plain::new(model, Some(Variadic { copies_by_pointer: true, ..Variadic::in_units(4) }))
    })
});

pub(super) const SPIRV: Family = Family {
    conventions: &[Convention::Kernel],
    ..Family::new(|target, _| {
        let pointer = if target.arch.starts_with("spirv64") { 8 } else { 4 };
        Box::new(Plain::new(Model { int128: None, floats: HALVES, ..Model::natural(pointer) }, None))
    })
};

pub(super) const BPF: Family = Family::new(|target, _| {
    fn short_aggregate(ty: &Layout, _: &Model) -> Option<Passing> {
        match ty.size {
            _ if !ty.is_aggregate() => None,
            0 => Some(Mode::Ignore.into()),
            1..=8 => Some(Repr::bytes(ty.size).into()),
            9..=16 => Some(Repr::words(16, 8).into()),
            _ => None,
        }
    }
    fn unextended(ty: &Layout, model: &Model) -> Option<Passing> {
        (!super::needs_memory(ty, model)).then(|| Mode::Direct.into())
    }
    Box::new(Plain {
        argument: short_aggregate,
        result: match target.clang {
            23.. => |ty, model| short_aggregate(ty, model).or_else(|| unextended(ty, model)),
            _ => unextended,
        },
        ..Plain::new(Model { big_endian: target.arch == "bpfeb", ..Model::natural(8) }, None)
    })
});

/// `unprototyped` changes only a function's type string.
pub(super) const XCORE: Family = Family {
    options: &["unprototyped"],
    ..Family::new(|_, _| {
        let model = Model { bit_fields: BitFields::AllAlign, ..Model::aligned_to(4, 4) };
        Box::new(Plain::new(model, Some(Variadic { copies_by_pointer: true, ..Variadic::in_units(4) })))
    })
};

pub(super) const MSP430: Family = Family::new(|_, _| {
    fn narrow_int(ty: &Layout) -> Option<Passing> {
        ty.integer().filter(|&(bits, _)| bits <= 64).map(|_| Passing::extended_to(16, ty))
    }
    Box::new(Plain {
        argument: |ty, model| {
            if ty.is_complex() { Some(Speller::new(model.clone()).whole(ty).into()) } else { narrow_int(ty) }
        },
        result: |ty, _| complex_parts(ty).or_else(|| narrow_int(ty)),
        ..Plain::new(Model::aligned_to(2, 2), Some(Variadic::in_units(2)))
    })
});

pub(super) const VE: Family = Family::new(|_, _| {
    let exception: Exception = |ty, _| {
        complex_parts(ty).or_else(|| (ty.size < 8 && ty.scalar().is_some()).then(|| Passing::extended_to(64, ty)))
    };
    let model = Model { quad: Some(16), bit_fields: BitFields::AllAlign, ..Model::natural(8) };
    let variadic = Variadic { max_align: 16, copies_by_pointer: true, ..Variadic::in_units(8) };
    Box::new(Plain { argument: exception, result: exception, ..Plain::new(model, Some(variadic)) })
});

pub(super) const M68K: Family = Family::new(|_, _| {
    Box::new(Plain::new(Model { big_endian: true, word_align: 2, ..Model::natural(4) }, Some(Variadic::in_units(4))))
});

/// Portable Native Client: the plain rules with no exception.
pub(super) const LE32: Family = Family::new(|_, _| {
    let variadic = Variadic { max_align: 8, list_is_array: true, ..Variadic::in_units(4) };
    Box::new(Plain::new(Model::natural(4), Some(variadic)))
});

impl Classifier for Plain {
    fn model(&self) -> Model {
        self.model.clone()
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        (self.result)(ty, &self.model).unwrap_or_else(|| scalar_or_reference(ty, &self.model))
    }

    fn argument(&mut self, Argument { ty, .. }: &Argument) -> Passing {
        (self.argument)(ty, &self.model).unwrap_or_else(|| scalar_or_stack(ty, &self.model))
    }

    fn is_variadic_pointer(&self, passing: &Passing) -> bool {
        passing.is_in_memory() && self.variadic.is_some_and(|variadic| variadic.copies_by_pointer)
    }

    fn va_list(&self) -> VaList {
        let is_array = self.variadic.is_some_and(|variadic| variadic.list_is_array);
        if is_array { VaList::Array } else { VaList::Value(Type::Scalar(Scalar::Pointer)) }
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        let Some(Variadic { unit, max_align, .. }) = self.variadic else {
            return unsupported("this target cannot define variadic functions");
        };
        Ok(Slot::holding(ty, unit, &self.model).aligned(ty.align.min(max_align)).into())
    }
}
