//! MIPS o32, n32 and n64. The arguments form one struct whose first words travel in registers.

use super::{Argument, Call, Classifier, Family, needs_memory};
use crate::error::Result;
use crate::layout::Member;
use crate::model::Model;
use crate::{Float, Layout, Mode, Passing, Piece, Repr, Role, Slot, Target, VaArg};

const ABIS: &[&str] = &["o32", "n32", "n64"];

/// clang gives every word of a record a parameter, which for longer ones than this exhausts the compiler.
const LONGEST_IN_WORDS: u64 = 4096;
/// How many words of n32's and n64's arguments travel in registers.
const REGISTER_WORDS: u64 = 8;

pub(super) const FAMILY: Family = Family { options: ABIS, ..Family::new(classifier) };

fn classifier(target: &Target, _: Call) -> Box<dyn Classifier> {
    let abi = target.choice(ABIS).unwrap_or(match () {
        () if !target.arch.contains("64") => "o32",
        () if target.environment_ends_with("abin32") => "n32",
        () => "n64",
    });
    let wide = (abi != "o32").then_some(16);
    let model = Model {
        big_endian: !target.arch.ends_with("el"),
        int128: wide,
        quad: wide,
        ..Model::natural(if abi == "n64" { 8 } else { 4 })
    };
    Box::new(Mips { model, word: if abi == "o32" { 4 } else { 8 }, offset: 0 })
}

struct Mips {
    model: Model,
    word: u64,
    /// The size of the arguments so far.
    offset: u64,
}

fn own_members(ty: &Layout) -> impl Iterator<Item = &Member> {
    ty.struct_members().unwrap_or_default().iter().filter(|member| member.role != Role::Base)
}

impl Mips {
    fn is_o32(&self) -> bool {
        self.word == 4
    }

    fn slot_align(&self, ty: &Layout) -> u64 {
        ty.align.clamp(self.word, 2 * self.word)
    }

    /// Whole words, and a shorter integer for the rest.
    fn words(&self, ty: &Layout) -> Vec<Piece> {
        let offsets = (0..ty.size).step_by(self.word as usize);
        offsets.map(|offset| Piece::new(offset, Repr::bytes(self.word.min(ty.size - offset)))).collect()
    }

    /// In n32 and n64 an aligned `double` directly in a struct takes a floating-point register.
    fn double_offsets(&self, ty: &Layout) -> impl Iterator<Item = u64> {
        let doubles = own_members(ty).filter(|member| !self.is_o32() && member.ty.float() == Some(Float::Double));
        doubles.map(Member::offset).filter(|offset| offset.is_multiple_of(8))
    }

    fn aggregate(&self, ty: &Layout) -> Passing {
        if let Some(part) = ty.complex_part().filter(|part| !self.is_o32() && part.float().is_some()) {
            return Passing::complex(part);
        }
        let mut pieces = self.words(ty);
        self.double_offsets(ty).for_each(|offset| pieces[offset as usize / 8].repr = Repr::Float(Float::Double));
        pieces.into()
    }

    /// The same words in a few parameters. The backend's copy starts in the integer registers, so
    /// it serves unless a `double` needs one of the others.
    fn long_aggregate(&self, ty: &Layout, named: bool, first_word: u64) -> Passing {
        let is_in_register = |offset: u64| first_word + offset / 8 < REGISTER_WORDS;
        let doubles: Vec<_> = self.double_offsets(ty).filter(|&offset| named && is_in_register(offset)).collect();
        let Some(&last) = doubles.last() else { return Passing::on_stack(self.slot_align(ty)) };
        let (head, whole_words) = (last + 8, ty.size - ty.size % 8);
        let mut pieces = Piece::words(head, 8);
        doubles.iter().for_each(|offset| pieces[*offset as usize / 8].repr = Repr::Float(Float::Double));
        pieces.push(Piece::new(head, Repr::words(whole_words - head, 8)));
        pieces.extend((whole_words < ty.size).then(|| Piece::new(whole_words, Repr::bytes(ty.size % 8))));
        Passing::from(pieces).in_register_if(true)
    }

    /// A struct of one or two floats returns in floating-point registers.
    fn small_result(&self, ty: &Layout) -> Passing {
        let floats: Option<Vec<_>> =
            own_members(ty).map(|m| Some(Piece::new(m.offset(), Repr::Float(m.ty.float()?)))).collect();
        let floats = floats.filter(|floats| matches!(floats.len(), 1 | 2) && floats[0].offset == 0);
        match &floats.unwrap_or_else(|| self.words(ty))[..] {
            [only] => Repr::structure(vec![only.repr.clone()]).into(),
            pieces => pieces.to_vec().into(),
        }
    }
}

impl Classifier for Mips {
    fn model(&self) -> Model {
        self.model.clone()
    }

    fn result(&mut self, ty: &Layout) -> Passing {
        let integer_vector = ty.vector().is_some_and(|(_, lane)| lane.float().is_none());
        match (ty.complex_part(), ty.size) {
            (_, 0) if !self.is_o32() => Mode::Ignore.into(),
            _ if ty.integer().is_some_and(|(bits, _)| bits < 32) => Passing::promoted(ty),
            _ if ty.scalar().is_some() && !needs_memory(ty, &self.model) => {
                Passing::extended_signing_words(if self.is_o32() { 32 } else { 33 }, ty)
            }
            (Some(part), ..=16) => Passing::complex(part),
            (_, ..=16) if !self.is_o32() || integer_vector => self.small_result(ty).in_register_if(true),
            _ => self.class_result(ty),
        }
    }

    fn class_result(&mut self, _ty: &Layout) -> Passing {
        self.offset = self.word;
        Mode::Reference.into()
    }

    fn argument(&mut self, Argument { ty, named }: &Argument) -> Passing {
        let align = self.slot_align(ty);
        let gap = self.offset.next_multiple_of(align) - self.offset;
        let first_word = (self.offset + gap) / self.word;
        self.offset += gap + ty.size.next_multiple_of(align);
        if *named && !self.is_o32() && ty.complex_part().and_then(Layout::float) == Some(Float::Single) {
            // Each part has a slot of its own.
            self.offset += self.word;
        }
        let passing = match ty.scalar() {
            None if ty.size == 0 => Mode::Ignore.into(),
            None if ty.size > LONGEST_IN_WORDS => self.long_aggregate(ty, *named, first_word),
            // The backend would give a `float` part a whole slot, and misplace a quad one.
            None if !named && ty.is_complex() && ty.size != 16 => Passing::from(self.words(ty)).in_register_if(true),
            None => self.aggregate(ty).in_register_if(true),
            Some(_) if needs_memory(ty, &self.model) => return Passing::on_stack(ty.align),
            Some(_) => Passing::extended_signing_words(u32::MAX, ty),
        };
        // The backend aligns o32's scalars itself. clang leaves `__int128` unaligned; gcc and the ABI don't.
        let padded = gap > 0 && !(self.is_o32() && ty.scalar().is_some());
        Passing { padding: padded.then(|| Repr::bytes(gap)).into_iter().collect(), ..passing }
    }

    fn has_variadic_vector(&self, _ty: &Layout) -> bool {
        true
    }

    fn va_arg(&self, ty: &Layout, _passing: &Passing) -> Result<VaArg> {
        Ok(Slot::holding(ty, self.word, &self.model).aligned(self.slot_align(ty)).into())
    }
}
