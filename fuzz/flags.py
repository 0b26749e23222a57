"""Named sets of compiler flags and function attributes, what each asks of a program, and how a batch draws them."""

import functools
import operator
import random
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from fuzz.model import LANGUAGES, OWN_LIBRARY, Dialect, Extra, Language, Promise

ADDRESS_SANITIZER = "-fsanitize=address"
VECTOR_LIBRARY = "-fveclib=libmvec"
FINITE = Promise.NO_NANS | Promise.NO_INFINITIES
FAST = FINITE | Promise.UNSIGNED_ZEROS | Promise.EXACT | Promise.NO_ERRNO
C: tuple[Language, ...] = ("c",)
IR: tuple[Language, ...] = ("ir",)
RUST: tuple[Language, ...] = ("rust",)
CLANG = C + IR
# The chance that a batch draws from each group. It takes at most one set from a group.
GROUPS = {
    "cpu": 0.8,
    "float": 0.6,
    "level": 0.35,
    "library": 0.3,
    "checks": 0.35,
    "attribute": 0.3,
    "markers": 0.3,
    "locals": 0.2,
    "segments": 0.12,
    "wide": 0.15,
    "debug": 0.75,
}
# A build that is only compiled shows less than one that runs.
UNRUNNABLE_WEIGHT = 0.6


@dataclass(frozen=True)
class FlagSet:
    name: str
    groups: str
    clang: str = ""
    rustc: str = ""
    languages: tuple[Language, ...] = CLANG
    weight: float = 1
    promises: Promise = Promise.NONE
    extras: Extra = Extra.NONE
    attributes: dict[Language, str] = field(default_factory=dict, hash=False)
    # The flags change what the program means, so the unoptimized builds need them too.
    semantic: bool = False
    # It is for x86-64 Linux alone, on a processor with these features. On another processor it is only compiled.
    needs: str | None = None
    # With LTO: the flags of another file, whose functions call the generated ones.
    callers: str | None = None
    # The build runs under each of the emulated processors too.
    emulated: bool = False

    @property
    def shapes_programs(self) -> bool:
        return bool(self.promises or self.extras or self.attributes)


def _cpu(name: str, needs: str, weight: float = 1) -> FlagSet:
    return FlagSet(name, "cpu", f"-march={name}", f"-Ctarget-cpu={name}", LANGUAGES, weight, needs=needs)


def _features(features: str, needs: str) -> FlagSet:
    names = features.split("+")
    clang, rustc = " ".join(f"-m{name}" for name in names), ",".join(f"+{name}" for name in names)
    return FlagSet(features, "cpu", clang, f"-Ctarget-feature={rustc}", LANGUAGES, 0.6, needs=needs)


def _without_floats(name: str, clang: str) -> FlagSet:
    return FlagSet(name, "cpu float library attribute", clang, languages=C, promises=Promise.NO_FLOATS, needs="")


def _lto(name: str, kind: str, loops: str, callers: str, needs: str) -> FlagSet:
    lto = f"-flto={kind}"
    return FlagSet(name, "cpu", f"{lto} {loops}", languages=C, needs=needs, callers=f"{lto} {callers}")


def _float(name: str, clang: str, promises: Promise = Promise.NONE, weight: float = 1) -> FlagSet:
    return FlagSet(name, "float", clang, languages=C, weight=weight, promises=promises)


def _float_attributes(name: str, promises: Promise, *attributes: str) -> FlagSet:
    text = " ".join(f'"{attribute}-fp-math"="true"' for attribute in attributes)
    return FlagSet(name, "float", languages=IR, promises=promises, attributes={"ir": text})


def _attribute(name: str, c: str, ir: str, needs: str | None = None) -> FlagSet:
    spellings: dict[Language, str] = {"c": c and f"__attribute__(({c}))", "ir": ir}
    languages = tuple(language for language, text in spellings.items() if text)
    return FlagSet(name, "attribute", languages=languages, attributes=spellings, needs=needs)


def _own_library(name: str, clang: str, needs: str | None = None) -> FlagSet:
    wraps = " ".join(f"-Wl,--wrap={function}{suffix}" for function in OWN_LIBRARY for suffix in ("", "f"))
    extras = Extra.OWN_LIBRARY
    return FlagSet(
        name, "library", f"{clang} {wraps}", languages=C, weight=0.7, extras=extras, semantic=True, needs=needs
    )


_WIDEST = '"prefer-vector-width"="512" "min-legal-vector-width"="512"'
_NARROWER = '"prefer-vector-width"="256" "min-legal-vector-width"="0"'
_REASSOCIATE = "-fassociative-math -fno-signed-zeros -fno-trapping-math"
# LLVM would turn loops into calls that its backend cannot make in another address space.
_NO_MEMORY_IDIOMS: dict[Language, str] = {
    "c": '__attribute__((no_builtin("memset", "memcpy", "memmove")))',
    "ir": '"no-builtin-memset" "no-builtin-memcpy" "no-builtin-memmove"',
}
_UNDEFINED = "signed-integer-overflow,integer-divide-by-zero,shift-exponent,array-bounds"

_ALL = [
    FlagSet("default-cpu", "cpu", languages=LANGUAGES, weight=7, needs=""),
    FlagSet("every-cpu", "cpu", languages=LANGUAGES, weight=3, needs="", emulated=True),
    # Without an instruction for it nothing is fused, so the results are those of strict arithmetic.
    FlagSet("contract-without-fma", "cpu float attribute", "-ffp-contract=on", languages=C, needs=""),
    FlagSet("fast-contract-without-fma", "cpu float attribute", "-ffp-contract=fast", languages=C, needs=""),
    _cpu("core2", "ssse3", 0.5),
    _cpu("x86-64-v2", "sse4_2"),
    _cpu("sandybridge", "avx"),
    _cpu("skylake", "avx2"),
    _cpu("znver2", "avx2 sse4a", 0.5),
    _cpu("skylake-avx512", "avx512vl"),
    _cpu("icelake-server", "avx512_vbmi2"),
    _cpu("sapphirerapids", "avx512_fp16", 0.5),
    _cpu("znver4", "avx512_vbmi2 sse4a", 3),
    _cpu("znver5", "avx512_vp2intersect sse4a"),
    FlagSet("tuned-for-znver5", "cpu", "-march=znver4 -mtune=znver5", needs="avx512_vbmi2 sse4a"),
    FlagSet("v4-512", "cpu", "-march=x86-64-v4 -mprefer-vector-width=512", languages=C, weight=2, needs="avx512vl"),
    FlagSet("v4-128", "cpu", "-march=x86-64-v4 -mprefer-vector-width=128", languages=C, needs="avx512vl"),
    FlagSet("v3-without-avx2", "cpu", "-march=x86-64-v3 -mno-avx2", languages=C, weight=0.5, needs="avx2"),
    _features("sse4.1", "sse4_1"),
    _features("avx2", "avx2"),
    _features("avx512f", "avx512f"),
    _features("avx512bw", "avx512bw"),
    _features("avx512vl+avx512vbmi", "avx512vbmi"),
    _without_floats("no-sse2", "-mno-sse2"),
    _without_floats("general-registers", "-march=x86-64 -mgeneral-regs-only"),
    _without_floats("soft-float", "-mssse3 -Xclang -target-feature -Xclang +soft-float"),
    _lto("lto-default-into-v3", "full", "", "-march=x86-64-v3", "avx2"),
    _lto("lto-v3-into-v4", "full", "-march=x86-64-v3", "-march=x86-64-v4", "avx512vl"),
    _lto("lto-512-into-256", "full", "-mavx512bw -mavx512vl", "-march=x86-64-v4", "avx512vl"),
    _lto("thin-lto-512-into-256", "thin", "-mavx512bw -mavx512vl", "-march=x86-64-v4", "avx512vl"),
    _lto("thin-lto-default", "thin", "", "", ""),
    _float("fast-math", "-ffast-math", FAST, 4),
    _float("finite-math", "-ffinite-math-only", FINITE, 2),
    _float("no-nans", "-fno-honor-nans", Promise.NO_NANS),
    _float("no-infinities", "-fno-honor-infinities", Promise.NO_INFINITIES),
    _float("no-signed-zeros", "-fno-signed-zeros", Promise.UNSIGNED_ZEROS),
    _float("reassociate", _REASSOCIATE, FAST & ~Promise.NO_ERRNO, 2),
    _float("unsafe-math", "-funsafe-math-optimizations", FAST),
    _float("reciprocal", "-freciprocal-math", FINITE | Promise.EXACT, 0.5),
    _float("approximate-functions", "-fapprox-func", FAST, 0.5),
    _float("contract", "-ffp-contract=fast", FINITE | Promise.EXACT),
    _float("flush-denormals", "-fdenormal-fp-math=preserve-sign", FINITE | Promise.EXACT, 0.5),
    _float("no-errno", "-fno-math-errno", Promise.NO_ERRNO),
    _float("strict-floats", "-ffp-model=strict", weight=0.5),
    _float("rounding-math", "-frounding-math", weight=0.5),
    _float_attributes("no-nans-attribute", Promise.NO_NANS, "no-nans"),
    _float_attributes("finite-attributes", FINITE, "no-nans", "no-infs"),
    _float_attributes("no-signed-zeros-attribute", Promise.UNSIGNED_ZEROS, "no-signed-zeros"),
    FlagSet("float-traps", "float", languages=LANGUAGES, promises=Promise.NO_FLOATS, extras=Extra.FLOAT_TRAPS),
    FlagSet("signalling-nans", "float", languages=C, extras=Extra.SIGNALLING_NANS),
    FlagSet("O2", "level", "-O2", "-Copt-level=2", LANGUAGES, 3),
    FlagSet("Os", "level", "-Os", "-Copt-level=s", LANGUAGES, 0.4, attributes={"ir": "optsize"}),
    FlagSet("Oz", "level", "-Oz", "-Copt-level=z", LANGUAGES, 0.1, attributes={"ir": "minsize"}),
    FlagSet("O1", "level", "-O1", "-Copt-level=1", LANGUAGES, 0.1),
    FlagSet("no-unrolling", "level", "-fno-unroll-loops"),
    FlagSet("library-calls", "library", languages=LANGUAGES, extras=Extra.LIBRARY_CALLS),
    FlagSet(
        "vector-library",
        "library",
        f"-fno-math-errno {VECTOR_LIBRARY}",
        languages=C,
        weight=2,
        promises=Promise.NO_ERRNO,
        extras=Extra.LIBRARY_CALLS,
        needs="",
    ),
    _own_library("no-builtin", "-fno-builtin"),
    _own_library("freestanding", "-ffreestanding"),
    _own_library("no-builtin-with-vector-library", f"-fno-builtin {VECTOR_LIBRARY}", needs=""),
    FlagSet(
        "address-sanitizer",
        "checks locals",
        ADDRESS_SANITIZER,
        weight=2,
        extras=Extra.SCOPED_LOCALS,
        attributes={"ir": "sanitize_address"},
        needs="",
    ),
    FlagSet("overflow-checks", "checks", rustc="-Coverflow-checks=on", languages=RUST, weight=3, semantic=True),
    FlagSet("trap-undefined", "checks", f"-fsanitize={_UNDEFINED} -fsanitize-trap=all", languages=C),
    FlagSet("trapv", "checks", "-ftrapv", languages=C),
    FlagSet("wrapv", "checks", "-fwrapv -fwrapv-pointer -fno-strict-aliasing", languages=C),
    FlagSet("hardened", "checks", "-fstack-protector-all -ftrivial-auto-var-init=pattern", languages=C),
    _attribute("hot", "hot", "hot"),
    _attribute("cold", "cold", "cold"),
    _attribute("no-builtin-attribute", "no_builtin", '"no-builtins"'),
    _attribute("no-implicit-float", "", "noimplicitfloat"),
    _attribute("512-bit-vectors", "min_vector_width(512)", _WIDEST, needs=""),
    _attribute("256-bit-vectors", "", _NARROWER, needs=""),
    _attribute("target-avx2", 'target("avx2")', '"target-features"="+avx2"', needs="avx2"),
    _attribute("target-no-ssse3", 'target("no-ssse3")', '"target-features"="-ssse3"', needs=""),
    FlagSet("markers", "markers", extras=Extra.MARKERS),
    FlagSet("scoped-locals", "locals", languages=LANGUAGES, weight=4, extras=Extra.SCOPED_LOCALS),
    FlagSet("segments", "segments", extras=Extra.SEGMENTS, attributes=_NO_MEMORY_IDIOMS, needs=""),
    FlagSet("128-bit-integers", "wide", languages=LANGUAGES, extras=Extra.WIDE_INTEGERS, needs=""),
    FlagSet("no-debug-info", "debug", "-g0", "-Cdebuginfo=0", C + RUST),
]
FLAG_SETS = {flags.name: flags for flags in _ALL}


@functools.cache
def host_features() -> frozenset[str]:
    return frozenset(Path("/proc/cpuinfo").read_text().split())


@dataclass(frozen=True)
class Flags:
    """The sets that one batch is built with."""

    sets: tuple[FlagSet, ...] = ()

    def __str__(self) -> str:
        return ",".join(each.name for each in self.sets) or "none"

    def has_group(self, group: str) -> bool:
        return any(group in each.groups.split() for each in self.sets)

    def admits(self, other: FlagSet) -> bool:
        sets = (*self.sets, other)
        beyond_emulators = any(each.emulated for each in sets) and any(
            each.needs or ADDRESS_SANITIZER in each.clang for each in sets
        )
        return not beyond_emulators and not any(map(self.has_group, other.groups.split()))

    def without(self, dropped: FlagSet) -> "Flags":
        return Flags(tuple(each for each in self.sets if each != dropped))

    @property
    def semantic(self) -> "Flags":
        return Flags(tuple(each for each in self.sets if each.semantic))

    @property
    def clang(self) -> list[str]:
        return [flag for each in self.sets for flag in each.clang.split()]

    @property
    def rustc(self) -> list[str]:
        return [flag for each in self.sets for flag in each.rustc.split()]

    @property
    def callers(self) -> list[str]:
        return [flag for each in self.sets for flag in (each.callers or "").split()]

    @property
    def emulated(self) -> bool:
        return any(each.emulated for each in self.sets)

    @property
    def runnable(self) -> bool:
        return all(host_features().issuperset((each.needs or "").split()) for each in self.sets)

    def dialect(self, language: Language) -> Dialect:
        return Dialect(
            functools.reduce(operator.or_, (each.promises for each in self.sets), Promise.NONE),
            functools.reduce(operator.or_, (each.extras for each in self.sets), Extra.NONE),
            " ".join(filter(None, (each.attributes.get(language) for each in self.sets))),
        )


def draw(rng: random.Random, given: Flags, candidates: Iterable[FlagSet]) -> Flags:
    """Adds to the given sets some of the candidates that go with them."""
    flags, candidates = given, list(candidates)
    for group, chance in GROUPS.items():
        # All sets take part, so that one is no more likely in a language that has few others.
        members = [each for each in _ALL if each.groups.split()[0] == group]
        weights = [each.weight * (1 if Flags((each,)).runnable else UNRUNNABLE_WEIGHT) for each in members]
        (drawn,) = rng.choices(members, weights)
        if rng.random() < chance and drawn in candidates and flags.admits(drawn):
            flags = Flags((*flags.sets, drawn))
    return flags
