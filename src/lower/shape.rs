//! An LLVM type with the module's data layout filled in.

use std::ops::Range;

use lathe_abi::Float;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// With tail padding.
    pub size: u64,
    pub align: u64,
    /// Without it.
    pub store_size: u64,
    pub kind: ShapeKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ShapeKind {
    Int(u32),
    Float(Float),
    Pointer,
    Vector(u64, Box<Shape>),
    Array(u64, Box<Shape>),
    /// Each field with its offset.
    Struct {
        packed: bool,
        fields: Vec<(u64, Shape)>,
    },
}

impl Shape {
    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, ShapeKind::Array(..) | ShapeKind::Struct { .. })
    }

    /// The elements or fields of an aggregate that has any bytes, with their offsets.
    pub fn parts(&self) -> Vec<(u64, &Self)> {
        match &self.kind {
            _ if self.size == 0 => Vec::new(),
            ShapeKind::Array(length, element) => (0..*length).map(|index| (index * element.size, &**element)).collect(),
            ShapeKind::Struct { fields, .. } => fields.iter().map(|(offset, field)| (*offset, field)).collect(),
            _ => Vec::new(),
        }
    }

    /// The bytes of every scalar and vector lane, were the value at `start`.
    pub fn leaves(&self, start: u64) -> Vec<Range<u64>> {
        match &self.kind {
            ShapeKind::Vector(lanes, lane) => (0..*lanes).flat_map(|i| lane.leaves(start + i * lane.size)).collect(),
            _ if self.is_aggregate() => {
                self.parts().into_iter().flat_map(|(at, part)| part.leaves(start + at)).collect()
            }
            _ => std::iter::once(start..start + self.store_size).collect(),
        }
    }

    /// Whether it is or contains an integer whose width passes `test`.
    pub fn has_int(&self, test: fn(u32) -> bool) -> bool {
        match &self.kind {
            ShapeKind::Int(bits) => test(*bits),
            ShapeKind::Float(_) | ShapeKind::Pointer => false,
            ShapeKind::Vector(_, element) | ShapeKind::Array(_, element) => element.has_int(test),
            ShapeKind::Struct { fields, .. } => fields.iter().any(|(_, field)| field.has_int(test)),
        }
    }
}
