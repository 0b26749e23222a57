//! WebAssembly's basic C ABI, and the experimental one for multiple values.

use std::cell::Cell;

use super::{Argument, Call, Classifier, Family, scalar_or_reference, scalar_or_stack};
use crate::error::{Result, unsupported};
use crate::layout::{Emptiness, Speller};
use crate::model::Model;
use crate::{Layout, Mode, Passing, Repr, Slot, Target, VaArg};

const ABIS: &[&str] = &["mvp", "experimental-mv"];

/// LLVM cannot compile more, and a short description can ask for millions.
const MOST_SCALARS: u64 = 65_535;

pub(super) const FAMILY: Family = Family { options: ABIS, ..Family::new(classifier) };

fn classifier(target: &Target, _: Call) -> Box<dyn Classifier> {
    let quad = Some(if target.is(&["emscripten"]) { 8 } else { 16 });
    let model = Model {
        int128: Some(16),
        quad,
        modern_pod: true,
        ..Model::natural(if target.arch == "wasm64" { 8 } else { 4 })
    };
    Box::new(Wasm {
        model,
        simd: target.has_feature("simd128"),
        multi_value: target.choice(ABIS) == Some("experimental-mv"),
        scalars: Cell::new(0),
    })
}

struct Wasm {
    model: Model,
    multi_value: bool,
    simd: bool,
    /// How many the arguments checked so far expand to.
    scalars: Cell<u64>,
}

/// An empty record vanishes, and one that wraps a single value travels as that value.
pub(super) fn unwrapped(ty: &Layout) -> Option<Passing> {
    if ty.is_empty(Emptiness::Arrays) {
        Some(Mode::Ignore.into())
    } else {
        ty.sole_element().map(|sole| Repr::of(sole).into())
    }
}

fn has_bit_field(ty: &Layout) -> bool {
    ty.record().is_some_and(|record| record.members.iter().any(|member| member.width.is_some()))
}

fn has_inner_bit_field(ty: &Layout) -> bool {
    let mut members = ty.innermost_element().record().into_iter().flat_map(|record| &record.members);
    members.any(|member| member.width.is_some_and(|width| width != 0) || has_inner_bit_field(&member.ty))
}

impl Wasm {
    fn expands(&self, ty: &Layout) -> bool {
        self.multi_value && ty.is_aggregate() && !has_bit_field(ty)
    }
}

impl Classifier for Wasm {
    fn model(&self) -> Model {
        self.model.clone()
    }

    fn check(&self, Argument { ty, named }: &Argument) -> Result<()> {
        if *named
            && self.expands(ty)
            && (ty.is_flexible() || has_inner_bit_field(ty))
            && !ty.is_nontrivial()
            && unwrapped(ty).is_none()
        {
            return unsupported(
                "the multi-value ABI does not say how to pass a flexible array member or a nested bit-field",
            );
        }
        if *named && self.expands(ty) && !ty.is_nontrivial() {
            self.scalars.update(|earlier| earlier + ty.expanded_count());
            if self.scalars.get() > MOST_SCALARS {
                return unsupported(format!(
                    "the multi-value ABI would give the call more than {MOST_SCALARS} scalars"
                ));
            }
        }
        if !named && ty.sole_element().is_some_and(|sole| sole.is_vector() && !self.has_variadic_vector(sole)) {
            return unsupported(
                "a struct that holds only this vector is the vector, which LLVM has no fixed place for after `...`",
            );
        }
        Ok(())
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        unwrapped(ty).unwrap_or_else(|| {
            if self.multi_value && ty.is_aggregate() {
                Speller::with_unaligned_units(self.model(), self.model.pointer).whole(ty).into()
            } else {
                scalar_or_reference(ty, &self.model)
            }
        })
    }

    fn argument(&mut self, Argument { ty, named }: &Argument) -> Passing {
        // clang's callers expand a variadic struct too, but its `va_arg` expects the basic ABI's pointer.
        let expands = *named && self.expands(ty);
        unwrapped(ty).unwrap_or_else(|| if expands { ty.expanded().into() } else { scalar_or_stack(ty, &self.model) })
    }

    fn is_variadic_pointer(&self, passing: &Passing) -> bool {
        passing.is_in_memory()
    }

    fn has_variadic_vector(&self, ty: &Layout) -> bool {
        self.simd && ty.size == 16
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        // The backend aligns a `_BitInt` as it does the standard integer of that size.
        let content = ty.sole_element().unwrap_or(ty);
        let align = if content.is_bit_int() && ty.size <= 16 { ty.size } else { content.align };
        Ok(Slot::new(ty.size, 4).aligned(align).into())
    }
}
