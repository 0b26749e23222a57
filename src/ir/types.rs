//! Value types.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatKind {
    Half,
    BFloat,
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    Void,
    Int(u32),
    Float(FloatKind),
    /// A pointer that is a plain address of `bits` bits.
    Ptr {
        space: u32,
        bits: u32,
    },
    /// Aggregates, tokens, long doubles, fat pointers: nothing that Lathe computes with.
    Other,
}

/// A lane count: `min`, times the run-time `vscale` if `scalable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lanes {
    pub min: u32,
    pub scalable: bool,
}

impl Lanes {
    pub const fn fixed(min: u32) -> Self {
        Self { min, scalable: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type {
    pub element: Scalar,
    /// `None` for a scalar.
    pub lanes: Option<Lanes>,
}

impl Type {
    pub const VOID: Self = Self::scalar(Scalar::Void);
    pub const BOOL: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);

    pub const fn scalar(element: Scalar) -> Self {
        Self { element, lanes: None }
    }

    pub const fn int(bits: u32) -> Self {
        Self::scalar(Scalar::Int(bits))
    }

    pub const fn vector(self, lanes: Lanes) -> Self {
        Self { lanes: Some(lanes), ..self }
    }

    /// This type's lane count with the element type of `other`.
    pub const fn with_element(self, other: Self) -> Self {
        Self { element: other.element, ..self }
    }

    pub const fn lane(self) -> Self {
        Self::scalar(self.element)
    }

    /// The least number of lanes; 1 for a scalar.
    pub fn lane_count(self) -> u32 {
        self.lanes.map_or(1, |lanes| lanes.min)
    }

    /// The width of one lane; 0 for `Void` and `Other`.
    pub const fn bits(self) -> u32 {
        match self.element {
            Scalar::Int(bits) | Scalar::Ptr { bits, .. } => bits,
            Scalar::Float(FloatKind::Half | FloatKind::BFloat) => 16,
            Scalar::Float(FloatKind::Single) => 32,
            Scalar::Float(FloatKind::Double) => 64,
            Scalar::Void | Scalar::Other => 0,
        }
    }

    /// The bytes that a store of one lane writes.
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The integer type of the same width and lane count.
    pub const fn as_int(self) -> Self {
        self.with_element(Self::int(self.bits()))
    }

    pub const fn is_vector(self) -> bool {
        self.lanes.is_some()
    }

    /// Whether the lanes are integers. Like `is_float` and `is_ptr`, true of vectors too.
    pub const fn is_int(self) -> bool {
        matches!(self.element, Scalar::Int(_))
    }

    pub const fn is_float(self) -> bool {
        matches!(self.element, Scalar::Float(_))
    }

    pub const fn is_ptr(self) -> bool {
        matches!(self.element, Scalar::Ptr { .. })
    }
}

impl fmt::Display for Lanes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.scalable { "vscale x " } else { "" }, self.min)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(lanes) = self.lanes {
            return write!(f, "<{lanes} x {}>", self.lane());
        }
        match self.element {
            Scalar::Void => f.write_str("void"),
            Scalar::Int(bits) => write!(f, "i{bits}"),
            Scalar::Float(FloatKind::Half) => f.write_str("half"),
            Scalar::Float(FloatKind::BFloat) => f.write_str("bfloat"),
            Scalar::Float(FloatKind::Single) => f.write_str("float"),
            Scalar::Float(FloatKind::Double) => f.write_str("double"),
            Scalar::Ptr { space: 0, .. } => f.write_str("ptr"),
            Scalar::Ptr { space, .. } => write!(f, "ptr addrspace({space})"),
            Scalar::Other => f.write_str("other"),
        }
    }
}
