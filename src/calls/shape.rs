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

    /// Every scalar and vector lane with its bytes, were the value at `start`. Lanes must fill whole bytes.
    pub fn leaves(&self, start: u64) -> Vec<(Range<u64>, &Self)> {
        match &self.kind {
            // LLVM leaves no padding between lanes.
            ShapeKind::Vector(lanes, lane) => {
                (0..*lanes).flat_map(|i| lane.leaves(start + i * lane.store_size)).collect()
            }
            _ if self.is_aggregate() => {
                self.parts().into_iter().flat_map(|(at, part)| part.leaves(start + at)).collect()
            }
            _ => vec![(start..start + self.store_size, self)],
        }
    }

    pub fn is_bit(&self) -> bool {
        self.kind == ShapeKind::Int(1)
    }

    /// Whether it or any type inside it passes `test`.
    pub fn contains(&self, test: fn(&Self) -> bool) -> bool {
        test(self)
            || match &self.kind {
                ShapeKind::Int(_) | ShapeKind::Float(_) | ShapeKind::Pointer => false,
                ShapeKind::Vector(_, element) | ShapeKind::Array(_, element) => element.contains(test),
                ShapeKind::Struct { fields, .. } => fields.iter().any(|(_, field)| field.contains(test)),
            }
    }
}
