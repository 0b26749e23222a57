//! The processors that loops get versions for, and how each is recognized.

use crate::host::{Features, VectorUnit};

/// The second level of an architecture has all that its first has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Avx2,
    Avx512,
    DotProduct,
    Sve,
}

/// A register that `cpuid` fills for some leaf, the one in which the system says which state it saves, or Linux's `AT_HWCAP`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Word {
    Leaf1Ecx,
    Leaf7Ebx,
    Leaf7Ecx,
    ExtendedEcx,
    Xcr0,
    Hwcap,
}

/// An instruction set under LLVM's name, or with an empty one a condition that has none.
type Need = (&'static str, Word, u32);

const AVX2: &[Need] = {
    use Word::*;
    &[
        ("sse3", Leaf1Ecx, 0),
        ("pclmul", Leaf1Ecx, 1),
        ("ssse3", Leaf1Ecx, 9),
        (FMA, Leaf1Ecx, 12),
        ("sse4.1", Leaf1Ecx, 19),
        ("sse4.2", Leaf1Ecx, 20),
        ("movbe", Leaf1Ecx, 22),
        ("popcnt", Leaf1Ecx, 23),
        // The system has enabled `xgetbv`, and saves the XMM and YMM registers.
        ("", Leaf1Ecx, 27),
        ("", Xcr0, 1),
        ("", Xcr0, 2),
        ("avx", Leaf1Ecx, 28),
        ("f16c", Leaf1Ecx, 29),
        ("bmi", Leaf7Ebx, 3),
        ("avx2", Leaf7Ebx, 5),
        ("bmi2", Leaf7Ebx, 8),
        ("lzcnt", ExtendedEcx, 5),
    ]
};

const AVX512: &[Need] = {
    use Word::*;
    &[
        // The system saves the mask registers and both halves of the ZMM state.
        ("", Xcr0, 5),
        ("", Xcr0, 6),
        ("", Xcr0, 7),
        ("avx512f", Leaf7Ebx, 16),
        ("avx512dq", Leaf7Ebx, 17),
        ("avx512cd", Leaf7Ebx, 28),
        ("avx512bw", Leaf7Ebx, 30),
        ("avx512vl", Leaf7Ebx, 31),
        ("avx512vbmi", Leaf7Ecx, 1),
        ("avx512vbmi2", Leaf7Ecx, 6),
        ("avx512bitalg", Leaf7Ecx, 12),
        ("avx512vpopcntdq", Leaf7Ecx, 14),
    ]
};

const DOT_PRODUCT: Need = ("dotprod", Word::Hwcap, 20);
const SVE: Need = ("sve", Word::Hwcap, 22);

const FMA: &str = "fma";

/// Whether a version may use fused multiplication and addition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    Forbidden,
    Harmless,
}

impl Level {
    /// The levels that are better than a function's own, and use no feature that its `features` turn off.
    pub fn above(triple: &str, unit: VectorUnit, features: &str) -> Vec<Self> {
        let (levels, base) = match triple.split('-').next() {
            Some("x86_64") => ([Self::Avx2, Self::Avx512], Features::SSE2),
            Some("aarch64") if triple.contains("-linux") => ([Self::DotProduct, Self::Sve], Features::NEON),
            _ => return Vec::new(),
        };
        let is_off = |name: &str| features.split(',').any(|feature| feature.strip_prefix('-') == Some(name));
        let is_open = |level: &Self| !unit.features.contains(level.mark()) && !level.names().any(is_off);
        levels.into_iter().filter(|_| unit.has_system && unit.features.contains(base)).filter(is_open).collect()
    }

    /// The detection's result, in which 1 is any other processor.
    pub fn number(self) -> u8 {
        match self {
            Self::Avx2 | Self::DotProduct => 2,
            Self::Avx512 | Self::Sve => 3,
        }
    }

    /// Whether so few processors lack it that they get no fast path of their own.
    pub fn is_usual(self) -> bool {
        self == Self::Avx2
    }

    fn mark(self) -> Features {
        match self {
            Self::Avx2 => Features::AVX2,
            Self::Avx512 => Features::AVX512BW,
            Self::DotProduct => Features::DOT_PRODUCT,
            Self::Sve => Features::SVE,
        }
    }

    fn needs(self) -> impl Iterator<Item = Need> {
        let lists: &[&[Need]] = match self {
            Self::Avx2 => &[AVX2],
            Self::Avx512 => &[AVX2, AVX512],
            Self::DotProduct => &[&[DOT_PRODUCT]],
            Self::Sve => &[&[DOT_PRODUCT, SVE]],
        };
        lists.iter().copied().flatten().copied()
    }

    fn names(self) -> impl Iterator<Item = &'static str> {
        self.needs().map(|need| need.0).filter(|name| !name.is_empty())
    }

    /// What goes into `target-features`.
    pub fn features(self, fusion: Fusion) -> String {
        let names = self.names().filter(|&name| name != FMA || fusion == Fusion::Harmless);
        itertools::join(names.map(|name| format!("+{name}")), ",")
    }

    /// The bits of `word` that must be set.
    pub fn bits(self, word: Word) -> u32 {
        self.needs().filter(|need| need.1 == word).map(|need| 1 << need.2).sum()
    }

    /// The processor to tune for. That for AVX-512 keeps to 256 bits, which lower no processor's clock.
    pub fn processor(self) -> &'static str {
        match self {
            Self::Avx2 => "x86-64-v3",
            Self::Avx512 => "x86-64-v4",
            Self::DotProduct | Self::Sve => "generic",
        }
    }

    /// The end of a version's name.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::DotProduct => "dotprod",
            Self::Sve => "sve",
        }
    }
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Avx2 => "x86-64-v3",
            Self::Avx512 => "AVX-512 with VBMI2",
            Self::DotProduct => "the dot product extension",
            Self::Sve => "SVE",
        })
    }
}
