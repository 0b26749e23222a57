//! `lathe_abi::Placement` as C structs.

use crate::owned::{List, Text};
use abi::Location;

/// What follows a portion in its register or slot: anything, copies of its highest bit, zeros or ones.
#[repr(C)]
pub enum Fill {
    Undefined,
    Sign,
    Zeros,
    Ones,
}

/// Some bytes of a value, as they are in memory, and where they go.
#[repr(C)]
pub struct Portion {
    offset: u64,
    size: u64,
    /// The register at whose least significant end they are, or null if they are on the stack.
    register_name: Text,
    /// That register's number in DWARF.
    dwarf: u16,
    /// How far above the stack pointer they are, before the call pushes any return address.
    stack_offset: u64,
    fill: Fill,
    /// The size with the fill.
    filled_size: u64,
}

/// Where one argument or result goes.
#[repr(C)]
pub struct Place {
    /// The portions are those of the value's address, as in the mode `REFERENCE`.
    by_address: bool,
    /// Win64 wants a float of a variadic call in two registers, so portions may repeat bytes.
    portions: List<Portion>,
}

/// Where every value of a signature goes.
#[repr(C)]
pub struct Placement {
    result: Place,
    /// The fixed and then the variadic arguments.
    arguments: List<Place>,
    /// How many bytes above the stack pointer belong to the callee, Win64's home area included.
    stack_size: u64,
    /// The alignment of the stack pointer before the call.
    stack_align: u64,
    /// The register in which the callee hands back the address of its result, or null.
    returned_address: Text,
    /// What a variadic call on x86-64 System V puts in `al`; otherwise -1.
    vector_count: i32,
}

impl From<abi::Placement> for Placement {
    fn from(placement: abi::Placement) -> Self {
        Self {
            result: placement.result.into(),
            arguments: placement.arguments.into_iter().map(Place::from).collect(),
            stack_size: placement.stack_size,
            stack_align: placement.stack_align,
            returned_address: Text::optional(placement.returned_address.map(|register| register.name)),
            vector_count: placement.vector_count.map_or(-1, i32::from),
        }
    }
}

impl From<abi::Place> for Place {
    fn from(place: abi::Place) -> Self {
        Self { by_address: place.by_address, portions: place.portions.into_iter().map(Portion::from).collect() }
    }
}

impl From<abi::Portion> for Portion {
    fn from(abi::Portion { offset, size, location, fill, .. }: abi::Portion) -> Self {
        let (name, dwarf, stack_offset) = match location {
            Location::Register(register) => (Some(register.name), register.dwarf, 0),
            Location::Stack(offset) => (None, 0, offset),
        };
        let (fill, filled_size) = match fill {
            None => (Fill::Undefined, size),
            Some(abi::Fill::Sign(size)) => (Fill::Sign, size),
            Some(abi::Fill::Zero(size)) => (Fill::Zeros, size),
            Some(abi::Fill::Ones(size)) => (Fill::Ones, size),
        };
        Self { offset, size, register_name: Text::optional(name), dwarf, stack_offset, fill, filled_size }
    }
}
