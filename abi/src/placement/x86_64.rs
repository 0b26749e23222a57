//! The registers of System V on x86-64. The classifier has already sent to memory what does not fit as a whole.

use super::{Allocator, Leaf, Portion, Register, Stack, Value, disputed};
use crate::error::Result;
use crate::{Float, Mode, Repr, Scalar};

const INTEGERS: [(&str, u16); 6] = [("rdi", 5), ("rsi", 4), ("rdx", 1), ("rcx", 2), ("r8", 8), ("r9", 9)];
const RESULTS: [(&str, u16); 2] = [("rax", 0), ("rdx", 1)];
const VECTORS: usize = 8;

pub(super) fn vector_register(index: usize, leaf: &Leaf) -> Register {
    let prefix = match leaf.size {
        ..=16 => "xmm",
        17..=32 => "ymm",
        _ => "zmm",
    };
    Register::numbered(prefix, index, 17)
}

pub(super) fn is_x87(leaf: &Leaf) -> bool {
    leaf.repr == Repr::Float(Float::X87)
}

pub(super) fn rax() -> Register {
    Register::new(RESULTS[0].0, RESULTS[0].1)
}

pub(super) fn check_fits(leaf: &Leaf, vector_size: u64) -> Result<()> {
    if leaf.size > vector_size {
        return disputed("a vector that is wider than the registers; the options avx and avx512 widen them");
    }
    Ok(())
}

/// The result's registers, which Win64 has too.
pub(super) fn result(leaves: &[Leaf], vector_size: u64) -> Result<Vec<Portion>> {
    let (mut integers, mut vectors, mut x87, mut portions) = (RESULTS.iter(), 0.., 0.., Vec::new());
    for leaf in leaves {
        check_fits(leaf, vector_size)?;
        if leaf.is_integer() {
            let words = leaf.words().zip(&mut integers);
            portions.extend(words.map(|(word, &(name, dwarf))| word.at(Register::new(name, dwarf))));
        } else if is_x87(leaf) {
            portions.extend(x87.next().map(|index| leaf.at(Register::numbered("st", index, 33))));
        } else {
            portions.extend(vectors.next().map(|index| leaf.at(vector_register(index, leaf))));
        }
    }
    Ok(portions)
}

pub(crate) struct SystemVAllocator {
    vector_size: u64,
    /// Darwin's callers rely on the extension of a narrow result.
    extends_results: bool,
    integers: usize,
    vectors: usize,
}

impl SystemVAllocator {
    pub fn new(vector_size: u64, extends_results: bool) -> Self {
        Self { vector_size, extends_results, integers: 0, vectors: 0 }
    }

    fn leaf(&mut self, leaf: &Leaf, stack: &mut Stack) -> Vec<Portion> {
        if leaf.is_integer() && self.integers + leaf.words().count() <= INTEGERS.len() {
            let free = &INTEGERS[self.integers..];
            self.integers += leaf.words().count();
            leaf.words().zip(free).map(|(word, &(name, dwarf))| word.at(Register::new(name, dwarf))).collect()
        } else if !leaf.is_integer() && !is_x87(leaf) && self.vectors < VECTORS {
            self.vectors += 1;
            vec![leaf.at(vector_register(self.vectors - 1, leaf))]
        } else {
            let size = leaf.size.next_power_of_two();
            vec![leaf.at(stack.take_words(size, size))]
        }
    }
}

impl Allocator for SystemVAllocator {
    fn argument(&mut self, value: &Value, stack: &mut Stack) -> Result<Vec<Portion>> {
        if let Mode::Stack { align } = value.passing.mode {
            return Ok(value.whole(stack.take_words(value.ty.size.max(1), align)));
        }
        // Only a fixed parameter gets more of a register than `va_start` saves.
        if !value.named && value.leaves.iter().any(|leaf| leaf.size > 16) {
            return Ok(value.whole(stack.take_words(value.ty.size, value.ty.size)));
        }
        let portions = value.leaves.iter().flat_map(|leaf| self.leaf(leaf, stack));
        Ok(portions.map(|portion| portion.extended(value.passing.extension, 4)).collect())
    }

    fn result(&self, value: &Value) -> Result<Vec<Portion>> {
        let extends = self.extends_results && value.ty.scalar() != Some(Scalar::Bool);
        let extension = value.passing.extension.filter(|_| extends);
        Ok(result(&value.leaves, self.vector_size)?.into_iter().map(|portion| portion.extended(extension, 4)).collect())
    }

    fn returned_address(&self) -> Option<Register> {
        Some(rax())
    }

    fn vector_count(&self) -> Option<u8> {
        Some(self.vectors as u8)
    }
}
