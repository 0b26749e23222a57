//! A target's data model: which scalars it has, and their sizes and alignments in bytes.

use crate::error::{Result, unsupported};
use crate::{Float, Scalar};

/// How bit-fields shape their record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BitFields {
    /// Named bit-fields align the record as their type would.
    NamedAlign,
    /// Unnamed ones do too.
    AllAlign,
    /// Only those of width zero align the record, to at least this many bytes.
    ZeroWidthAligns(u64),
    /// z/OS: the same with four bytes, unless the bit-field leads a struct.
    LaterZeroWidthAligns,
    /// AIX: all align it as `int` would, or `long` if they are wider.
    Word,
    /// Microsoft's: each run of bit-fields fills whole objects of its type.
    Units,
}

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub pointer: u64,
    pub big_endian: bool,
    /// Scalars of up to eight bytes are aligned to their size or to this, whichever is less.
    pub scalar_align: u64,
    /// The same for `int` and pointers only.
    pub word_align: u64,
    /// The same for `double` only. Where it is less than `scalar_align`, AIX's "power" rule holds.
    pub double_align: u64,
    /// The alignment of `__int128`, where it exists.
    pub int128: Option<u64>,
    /// The alignment of binary128, where it exists.
    pub quad: Option<u64>,
    /// The alignment of the x87's format, where it exists.
    pub x87: Option<u64>,
    /// Which of the remaining formats exist, besides `float` and `double`.
    pub floats: &'static [Float],
    /// The alignment of a `_BitInt` of more than 64 bits.
    pub wide_bit_int_align: u64,
    pub max_vector_align: u64,
    pub bit_fields: BitFields,
    /// Records are laid out, and C++ classes returned, as MSVC does it.
    pub microsoft: bool,
    /// `packed` also applies to members that are not plain old data.
    pub packs_classes: bool,
    /// It also applies to bases.
    pub packs_bases: bool,
    /// And to the units that hold bit-fields under `BitFields::Units`.
    pub packs_units: bool,
    /// Plain old data, which never lends its tail padding, has C++11's meaning and not C++03's.
    pub modern_pod: bool,
}

pub(crate) const HALVES: &[Float] = &[Float::Half, Float::BFloat];

impl Model {
    /// A little-endian target with naturally aligned scalars and no extra floating-point formats.
    pub fn natural(pointer: u64) -> Self {
        Self::aligned_to(pointer, 8)
    }

    /// The same with no scalar aligned to more than `align`.
    pub fn aligned_to(pointer: u64, align: u64) -> Self {
        Self {
            pointer,
            big_endian: false,
            scalar_align: align,
            word_align: align,
            double_align: align,
            int128: (pointer == 8).then_some(16),
            quad: None,
            x87: None,
            floats: &[],
            wide_bit_int_align: align,
            max_vector_align: u64::MAX,
            bit_fields: BitFields::NamedAlign,
            microsoft: false,
            packs_classes: false,
            packs_bases: false,
            packs_units: false,
            modern_pod: false,
        }
    }

    /// The size and alignment of a scalar.
    pub fn measure(&self, scalar: Scalar) -> Result<(u64, u64)> {
        let aligned = |size: u64, limit: u64| Some((size, size.min(limit)));
        let measure = match scalar {
            Scalar::Bool => Some((1, 1)),
            Scalar::Pointer => aligned(self.pointer, self.word_align),
            Scalar::Int { bits: 32, .. } => aligned(4, self.word_align),
            Scalar::Int { bits: bits @ (8 | 16 | 64), .. } => aligned(u64::from(bits / 8), self.scalar_align),
            Scalar::Int { bits: 128, .. } => self.int128.map(|align| (16, align)),
            Scalar::Int { bits, .. } => {
                return unsupported(format!("C has no integer of {bits} bits; describe it as bitint({bits})"));
            }
            Scalar::BitInt { bits: bits @ 1..=64, signed } => {
                return self.measure(Scalar::Int { bits: bits.next_power_of_two().max(8), signed });
            }
            Scalar::BitInt { bits: bits @ 65..=0x80_0000, .. } => {
                let align = self.wide_bit_int_align;
                Some((u64::from(bits).div_ceil(8).next_multiple_of(align), align))
            }
            Scalar::BitInt { .. } => None,
            Scalar::Float(Float::Single) => aligned(4, self.scalar_align),
            Scalar::Float(Float::Double) => aligned(8, self.double_align),
            Scalar::Float(Float::X87) => self.x87.map(|align| (Float::X87.bytes().next_multiple_of(align), align)),
            Scalar::Float(Float::Quad) => self.quad.map(|align| (16, align)),
            Scalar::Float(format) => self.floats.contains(&format).then(|| (format.bytes(), format.bytes())),
        };
        measure.map_or_else(|| unsupported(format!("this target's C has no type {scalar}")), Ok)
    }
}
