//! Two's-complement integers of any width.

use super::{FloatKind, Scalar, Sign, Type};
use dashu_int::{IBig, UBig, ops::BitTest};
use std::fmt;

/// An integer modulo `2^bits`. Binary operations need operands of one width.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Int {
    bits: u32,
    value: UBig,
}

impl Int {
    /// `value` reduced modulo `2^bits`.
    pub fn new(bits: u32, value: impl Into<IBig>) -> Self {
        let value = value.into();
        match i128::try_from(&value) {
            Ok(small) if bits <= u128::BITS => Self::from_low_bits(bits, small as u128),
            _ => Self { bits, value: value & ((UBig::ONE << bits as usize) - UBig::ONE) },
        }
    }

    /// Nearly all numbers fit a machine word, where reducing them is much cheaper.
    fn from_low_bits(bits: u32, value: u128) -> Self {
        Self { bits, value: (value & u128::MAX.unbounded_shr(u128::BITS - bits)).into() }
    }

    /// The bits of a `float` or `double` constant, rounded to nearest.
    pub fn from_float(ty: Type, value: f64) -> Option<Self> {
        match ty.element {
            Scalar::Float(FloatKind::Single) => Some(Self::new(32, (value as f32).to_bits())),
            Scalar::Float(FloatKind::Double) => Some(Self::new(64, value.to_bits())),
            _ => None,
        }
    }

    /// The `float` or `double` that has these bits.
    pub fn to_float(&self) -> Option<f64> {
        match self.bits {
            32 => Some(f32::from_bits(self.to_u64()? as u32).into()),
            64 => Some(f64::from_bits(self.to_u64()?)),
            _ => None,
        }
    }

    pub fn min_value(bits: u32, sign: Sign) -> Self {
        match sign {
            Sign::Unsigned => Self::new(bits, 0),
            Sign::Signed => Self::new(bits, UBig::ONE << (bits as usize - 1)),
        }
    }

    pub fn max_value(bits: u32, sign: Sign) -> Self {
        Self::min_value(bits, sign).not()
    }

    pub fn bits(&self) -> u32 {
        self.bits
    }

    pub fn unsigned(&self) -> &UBig {
        &self.value
    }

    /// The number that these bits stand for when read with `sign`.
    pub fn value(&self, sign: Sign) -> IBig {
        let value = IBig::from(self.value.clone());
        if sign == Sign::Signed && self.is_negative() { value - (IBig::ONE << self.bits as usize) } else { value }
    }

    pub fn to_u64(&self) -> Option<u64> {
        u64::try_from(&self.value).ok()
    }

    pub fn to_i64(&self) -> Option<i64> {
        i64::try_from(self.value(Sign::Signed)).ok()
    }

    pub fn is_zero(&self) -> bool {
        self.value.is_zero()
    }

    pub fn is_one(&self) -> bool {
        self.value.is_one()
    }

    pub fn is_all_ones(&self) -> bool {
        self.value.count_ones() == self.bits as usize
    }

    pub fn is_negative(&self) -> bool {
        self.value.bit(self.bits as usize - 1)
    }

    /// Truncated, or extended according to `sign`.
    pub fn resize(&self, bits: u32, sign: Sign) -> Self {
        Self::new(bits, self.value(sign))
    }

    pub fn add(&self, other: &Self) -> Self {
        Self::new(self.bits, &self.value + &other.value)
    }

    pub fn sub(&self, other: &Self) -> Self {
        Self::new(self.bits, self.value(Sign::Unsigned) - &other.value)
    }

    pub fn mul(&self, other: &Self) -> Self {
        Self::new(self.bits, &self.value * &other.value)
    }

    pub fn not(&self) -> Self {
        Self::new(self.bits, !self.value(Sign::Unsigned))
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bits {
            1 => self.is_one().fmt(f),
            _ => self.value(Sign::Signed).fmt(f),
        }
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.bits)
    }
}
