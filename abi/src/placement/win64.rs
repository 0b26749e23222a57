//! The registers of Microsoft's x64 convention, where an argument's position chooses its register.

use super::x86_64::{check_fits, is_x87, rax, result, vector_register};
use super::{Allocator, Leaf, Portion, Register, Stack, Value, WORD, disputed};
use crate::Repr;
use crate::error::Result;

const INTEGERS: [(&str, u16); 4] = [("rcx", 2), ("rdx", 1), ("r8", 8), ("r9", 9)];

pub(crate) struct Win64Allocator {
    vector_size: u64,
    variadic: bool,
    position: usize,
}

impl Win64Allocator {
    pub fn new(vector_size: u64, variadic: bool) -> Self {
        Self { vector_size, variadic, position: 0 }
    }
}

/// A vector of one lane travels as that lane, unless it is a 16-bit float, which the backend widens to eight lanes.
fn scalarized(value: &Value) -> Vec<Leaf> {
    let scalar = |leaf: &Leaf| match &leaf.repr {
        Repr::Vector(1, lane) if leaf.size != 2 || **lane == Repr::Int(16) => Leaf { repr: (**lane).clone(), ..*leaf },
        _ => leaf.clone(),
    };
    value.leaves.iter().map(scalar).collect()
}

impl Allocator for Win64Allocator {
    fn takes_address(&self, value: &Value) -> Result<bool> {
        let leaves = scalarized(value);
        leaves.iter().try_for_each(|leaf| check_fits(leaf, self.vector_size))?;
        Ok(leaves.iter().any(|leaf| is_x87(leaf) || matches!(leaf.repr, Repr::Vector(..))))
    }

    fn argument(&mut self, value: &Value, stack: &mut Stack) -> Result<Vec<Portion>> {
        let [leaf] = &scalarized(value)[..] else { return disputed("this value") };
        let position = self.position;
        self.position += 1;
        let Some(&(name, dwarf)) = INTEGERS.get(position) else {
            return Ok(vec![leaf.at(stack.take_words(WORD, WORD))]);
        };
        // `va_start` saves only the integer registers.
        let integer = (leaf.is_integer() || self.variadic).then(|| Register::new(name, dwarf));
        let float = (!leaf.is_integer()).then(|| vector_register(position, leaf));
        Ok(float.into_iter().chain(integer).map(|register| leaf.at(register)).collect())
    }

    fn result(&self, value: &Value) -> Result<Vec<Portion>> {
        result(&scalarized(value), self.vector_size)
    }

    fn home_area(&self) -> u64 {
        INTEGERS.len() as u64 * WORD
    }

    fn returned_address(&self) -> Option<Register> {
        Some(rax())
    }
}
