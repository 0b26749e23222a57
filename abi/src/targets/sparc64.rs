//! SPARC V9. A small struct fills whole 8-byte slots, and each float in it takes its slot's register.

use super::{Argument, Classifier, Family};
use crate::error::Result;
use crate::layout::Speller;
use crate::model::Model;
use crate::{Layout, Mode, Passing, Piece, Repr, Slot, VaArg};

pub(super) const FAMILY: Family = Family::new(|_, _| Box::new(Sparc64 { slots: 0 }));

struct Sparc64 {
    /// How many slots the arguments so far have filled.
    slots: u64,
}

/// The aligned floats and pointers of a struct, outside any array.
fn typed_pieces(speller: &Speller, piece: Piece) -> Vec<Piece> {
    match &piece.repr {
        Repr::Struct { packed, fields } => {
            let fields = speller.place(*packed, fields).into_iter();
            fields
                .flat_map(|field| typed_pieces(speller, Piece::new(piece.offset + field.offset, field.repr)))
                .collect()
        }
        Repr::Float(_) | Repr::Pointer if piece.offset.is_multiple_of(speller.size(&piece.repr)) => vec![piece],
        _ => Vec::new(),
    }
}

/// Covers the bytes `from..to` with integers that cross no slot boundary.
fn fill(pieces: &mut Vec<Piece>, mut from: u64, to: u64) {
    while from < to {
        let end = (from + 1).next_multiple_of(8).min(to);
        pieces.push(Piece::new(from, Repr::bytes(end - from)));
        from = end;
    }
}

fn slot_align(ty: &Layout) -> u64 {
    if ty.scalar().is_some() { ty.size } else { ty.align.min(16) }
}

impl Sparc64 {
    fn classify(&self, ty: &Layout, most_bytes: u64) -> Passing {
        if ty.size > most_bytes {
            return Mode::Reference.into();
        }
        if !ty.is_aggregate() {
            return Passing::extended_to(64, ty);
        }
        let speller = Speller::new(self.model());
        let (mut pieces, mut end, mut shares_slot) = (Vec::new(), 0, false);
        for piece in typed_pieces(&speller, Piece::new(0, speller.value(ty))) {
            fill(&mut pieces, end, piece.offset);
            let size = speller.size(&piece.repr);
            shares_slot |= size < 8;
            end = piece.offset + size;
            pieces.push(piece);
        }
        fill(&mut pieces, end, ty.size.max(1).next_multiple_of(8));
        Passing::from(pieces).in_register_if(shares_slot)
    }
}

impl Classifier for Sparc64 {
    fn model(&self) -> Model {
        Model { big_endian: true, quad: Some(16), ..Model::natural(8) }
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        let passing = self.classify(ty, 32);
        if passing.is_in_memory() { self.class_result(ty) } else { passing }
    }

    fn class_result(&mut self, _ty: &Layout) -> Passing {
        self.slots = 1;
        Mode::Reference.into()
    }

    fn argument(&mut self, Argument { ty, named }: &Argument) -> Passing {
        let mut passing = self.classify(ty, 16);
        if passing.is_in_memory() {
            self.slots += 1;
            return passing;
        }
        let has_floats = matches!(&passing.mode, Mode::Pieces(pieces) if pieces.iter().any(|piece| matches!(piece.repr, Repr::Float(_))));
        if !named && (has_floats || ty.is_vector()) {
            // `va_arg` sees only the integer registers.
            passing = if ty.is_vector() && ty.size < 8 {
                Repr::bytes(ty.size).into()
            } else {
                Piece::words(ty.size, 8).into()
            };
        }
        if slot_align(ty) > 8 && self.slots % 2 == 1 && !(ty.is_vector() && *named) {
            // The backend aligns a scalar itself.
            passing.padding.extend(ty.scalar().is_none().then_some(Repr::Int(64)));
            self.slots += 1;
        }
        self.slots += ty.size.div_ceil(8).max(1);
        passing
    }

    fn has_variadic_vector(&self, _ty: &Layout) -> bool {
        true
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        let slot = Slot::new(ty.size, 8).right_justified_if(!ty.is_aggregate()).aligned(slot_align(ty));
        Ok(Slot { size: slot.size.max(8), ..slot }.into())
    }
}
