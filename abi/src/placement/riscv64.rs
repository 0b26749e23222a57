//! The registers of RISC-V 64. The classifier has already chosen between the float and the integer convention for records.

use super::{Allocator, Fill, Leaf, Portion, Register, Stack, Value, WORD};
use crate::error::Result;

const REGISTERS: usize = 8;

pub(crate) struct RiscVAllocator {
    /// The size of a floating-point argument register.
    flen: u64,
    integers: usize,
    floats: usize,
}

impl RiscVAllocator {
    pub fn new(flen: u64) -> Self {
        Self { flen, integers: 0, floats: 0 }
    }

    fn in_float_register(&mut self, leaf: &Leaf) -> Portion {
        self.floats += 1;
        let fill = (leaf.size < WORD).then_some(Fill::Ones(WORD));
        Portion { fill, ..leaf.at(Register::numbered("fa", self.floats - 1, 42)) }
    }

    /// A pair may be split between the last register and the stack.
    fn in_words(&mut self, leaf: &Leaf, named: bool, stack: &mut Stack) -> Vec<Portion> {
        if !named && leaf.size > WORD {
            self.integers = self.integers.next_multiple_of(2);
        }
        if self.integers >= REGISTERS {
            return vec![leaf.at(stack.take_words(leaf.size, leaf.size))];
        }
        let place = |word: Leaf| {
            self.integers += 1;
            match self.integers {
                ..=REGISTERS => word.at(Register::numbered("a", self.integers - 1, 10)),
                _ => word.at(stack.take_words(WORD, WORD)),
            }
        };
        leaf.words().map(place).collect()
    }
}

impl Allocator for RiscVAllocator {
    fn argument(&mut self, value: &Value, stack: &mut Stack) -> Result<Vec<Portion>> {
        let mut portions = Vec::new();
        for leaf in &value.leaves {
            if value.named && !leaf.is_integer() && leaf.size <= self.flen && self.floats < REGISTERS {
                portions.push(self.in_float_register(leaf));
            } else {
                let words = self.in_words(leaf, value.named, stack);
                portions.extend(words.into_iter().map(|word| word.extended(value.passing.extension, WORD)));
            }
        }
        Ok(portions)
    }

    /// A result is where it would be as the first argument.
    fn result(&self, value: &Value) -> Result<Vec<Portion>> {
        Self::new(self.flen).argument(value, &mut Stack::default())
    }
}
