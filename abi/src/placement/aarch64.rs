//! The registers of AAPCS64, and Darwin's changes to it.

use super::{Allocator, Leaf, Portion, Register, Stack, Value, WORD, disputed};
use crate::Repr;
use crate::error::{Result, unsupported};

const REGISTERS: usize = 8;

fn general(index: usize) -> Register {
    Register::numbered("x", index, 0)
}

fn vector(index: usize) -> Register {
    Register::numbered("v", index, 64)
}

pub(crate) struct AArch64Allocator {
    darwin: bool,
    integers: usize,
    vectors: usize,
}

impl AArch64Allocator {
    pub fn new(darwin: bool) -> Self {
        Self { darwin, integers: 0, vectors: 0 }
    }

    /// A value gets consecutive registers of one class or none, and then no later value gets one of that class.
    fn in_registers(&mut self, value: &Value, first: &Leaf) -> Option<Vec<Portion>> {
        let (next, register, parts): (_, fn(usize) -> Register, Vec<_>) = match first.is_integer() {
            true => (&mut self.integers, general, value.leaves.iter().flat_map(Leaf::words).collect()),
            false => (&mut self.vectors, vector, value.leaves.clone()),
        };
        let is_aligned_pair = first.is_integer() && first.size > WORD && !self.darwin;
        let start = if is_aligned_pair { next.next_multiple_of(2) } else { *next };
        *next = start + parts.len();
        let place = |(part, index): (&Leaf, _)| part.at(register(index)).extended(value.passing.extension, 4);
        (*next <= REGISTERS).then(|| parts.iter().zip(start..).map(place).collect())
    }
}

impl Allocator for AArch64Allocator {
    fn argument(&mut self, value: &Value, stack: &mut Stack) -> Result<Vec<Portion>> {
        let Some(first) = value.leaves.first() else { return Ok(Vec::new()) };
        let size = value.leaves.iter().map(|leaf| leaf.size).sum();
        if self.darwin && !value.named {
            if value.ty.float().is_some() && size == 2 {
                return unsupported("Darwin passes a variadic 16-bit float as a double; convert it, and write f64");
            }
            // `va_arg` aligns a homogeneous aggregate as its type asks, though LLVM's callers stop at a word.
            let is_block = value.ty.is_aggregate() && !first.is_integer();
            return Ok(value.whole(stack.take_words(size, if is_block { value.ty.align } else { first.size })));
        }
        Ok(self.in_registers(value, first).unwrap_or_else(|| {
            let align = value.passing.stack_align.unwrap_or(first.size);
            match first.repr {
                _ if !self.darwin => value.whole(stack.take_words(size, align)),
                // Darwin packs the stack, but a narrow `_BitInt` of no standard width becomes an `int` first.
                Repr::Int(2..=7 | 9..=15) => vec![first.at(stack.take(4, 4)).extended(value.passing.extension, 4)],
                _ => value.whole(stack.take(size, align)),
            }
        }))
    }

    fn result(&self, value: &Value) -> Result<Vec<Portion>> {
        if value.ty.is_vector() && value.ty.size < WORD {
            return disputed("a vector result of fewer than 8 bytes");
        }
        let portions = value.leaves.first().and_then(|first| Self::new(self.darwin).in_registers(value, first));
        Ok(portions.unwrap_or_default())
    }

    fn result_address(&mut self, address: &Value, _stack: &mut Stack) -> Result<Vec<Portion>> {
        Ok(address.whole(general(8).into()))
    }
}
