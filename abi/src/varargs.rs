//! Where `va_arg` finds a value. All offsets and sizes are in bytes.

use crate::model::Model;
use crate::{Layout, Type};

/// What a parameter of type `va_list` is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VaList {
    /// `va_list` is an array, so the parameter is a pointer to the caller's list.
    Array,
    /// It is a value of this type, passed like any other.
    Value(Type),
}

/// How to fetch the next variadic argument of one type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VaArg {
    /// Where to look.
    pub source: VaSource,
    /// What is found there.
    pub content: Content,
}

/// What stands for a variadic argument in its slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// The value's own bytes.
    Value,
    /// A pointer to the value.
    Pointer,
    /// The same number as a `double`.
    Double,
}

/// Where a variadic argument lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VaSource {
    /// Nowhere: the type takes no room.
    Nothing,
    /// On the stack.
    Stack(Slot),
    /// Among the saved registers if each bank has enough left, and on the stack if not.
    Registers(Vec<Bank>, Slot),
    /// Hexagon's list `{next, end, overflow}`: at `next` if the slot ends by `end`. If not, at
    /// `overflow`, and then `next` follows `overflow`.
    Window(Slot),
    /// Xtensa's list `{stack, registers, index}`: the slot's cursor is an index, not a pointer. It
    /// selects from `registers` if the slot ends by 24, and if not from `stack`, starting at 32 or later.
    Indexed(Slot),
}

/// Bytes to copy from where the argument was passed into the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// The offset from the start of the slot, or of the first register.
    pub from: u64,
    /// The offset in the value.
    pub to: u64,
    /// How many bytes.
    pub size: u64,
}

/// An argument's place on the stack.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slot {
    /// The offset in the `va_list` of the pointer to the next argument.
    pub cursor: u64,
    /// That pointer is always a multiple of this.
    pub unit: u64,
    /// It is first rounded up to a multiple of this.
    pub align: u64,
    /// Afterwards it advances by this much.
    pub size: u64,
    /// What to copy.
    pub parts: Vec<Part>,
}

/// The saved registers of one class. The argument starts at `area + bias + counter * scale`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bank {
    /// The offset in the `va_list` of the signed counter of used registers.
    pub counter: u64,
    /// The size of that counter.
    pub counter_size: u64,
    /// The counter is first rounded up to a multiple of this.
    pub round: u64,
    /// The argument is in registers if the counter is then at most this.
    pub last: i64,
    /// If so, the counter advances by this much.
    pub step: u64,
    /// If not, the counter is set to this, where later arguments may not use the registers left over.
    pub exhausted: Option<i64>,
    /// The offset in the `va_list` of the pointer to the saved registers.
    pub area: u64,
    /// Where this class's registers start in that area.
    pub bias: u64,
    /// The bytes for which one step of the counter stands.
    pub scale: u64,
    /// What to copy.
    pub parts: Vec<Part>,
}

impl Part {
    /// The whole of a value of `size` bytes that lies `from` bytes in.
    pub(crate) fn whole(from: u64, size: u64) -> Vec<Self> {
        vec![Self { from, to: 0, size }]
    }
}

impl Slot {
    /// Whole units that hold `size` bytes at their start, behind a list that is a plain pointer.
    pub(crate) fn new(size: u64, unit: u64) -> Self {
        Self { cursor: 0, unit, align: unit, size: size.next_multiple_of(unit), parts: Part::whole(0, size) }
    }

    /// The usual slot: a big-endian target keeps a small scalar at the far end of its unit.
    pub(crate) fn holding(ty: &Layout, unit: u64, model: &Model) -> Self {
        Self::new(ty.size, unit).right_justified_if(model.big_endian && ty.scalar().is_some())
    }

    pub(crate) fn aligned(self, align: u64) -> Self {
        Self { align: align.max(self.unit), ..self }
    }

    pub(crate) fn behind(self, cursor: u64) -> Self {
        Self { cursor, ..self }
    }

    pub(crate) fn right_justified_if(mut self, condition: bool) -> Self {
        if condition {
            self.parts.iter_mut().for_each(|part| part.from += self.unit.saturating_sub(part.size));
        }
        self
    }
}

impl From<VaSource> for VaArg {
    fn from(source: VaSource) -> Self {
        Self { source, content: Content::Value }
    }
}

impl From<Slot> for VaArg {
    fn from(slot: Slot) -> Self {
        VaSource::Stack(slot).into()
    }
}
