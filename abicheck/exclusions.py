"""The values on which a reference compiler is no oracle. docs/call-lowering-checks.md gives the rule for each."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

from testbed.toolchain import llvm_version

from .configs import Config
from .layout import Layouts, Leaf
from .model import Record, Signature, Value, Vector, describe, parts


@dataclass(frozen=True)
class Case:
    """One value of one signature."""

    layouts: Layouts
    signature: Signature
    value: Value

    @property
    def size(self) -> int:
        return self.layouts.size(self.value.type)

    @property
    def align(self) -> int:
        return self.layouts.align(self.value.type)

    @property
    def leaves(self) -> list[Leaf]:
        return list(self.layouts.leaves(self.value.type, None))

    @property
    def is_one_register(self) -> bool:
        """It wraps one float or one vector."""
        return (len(self.leaves) == 1 and self.leaves[0].scalar.is_float) or (
            self.size == 16 and "<" in describe(self.value.type)
        )

    def is_aligned_after(self, pattern: str) -> bool:
        """It is aligned beyond a word, and the description of an earlier argument starts like this."""
        earlier = takewhile(lambda value: value is not self.value, self.signature.arguments)
        return self.align > 8 and any(re.match(pattern, describe(value.type)) for value in earlier)

    @property
    def place(self) -> str:
        if self.value is self.signature.result:
            return "result"
        return "fixed" if any(self.value is value for value in self.signature.fixed) else "variadic"


@dataclass(frozen=True)
class Exclusion:
    name: str
    checks: str
    configs: str  # a pattern for the start of the configuration's name
    description: str  # a pattern to find in the value's "c-type"
    places: str = "result fixed variadic"
    condition: Callable[[Case], bool] = lambda _: True
    versions: range = range(sys.maxsize)  # of clang

    def matches(self, case: Case) -> bool:
        found = case.place in self.places and re.search(self.description, describe(case.value.type))
        return bool(found) and self.condition(case)


CLANG = "compare run cost place"
EVERY = f"{CLANG} run-gcc"
UP_TO_21, FROM_23 = range(22), range(23, sys.maxsize)
ARGUMENTS = "fixed variadic"
NO_VARIADIC_VECTORS = "ppc32|sparc32|hexagon|wasm|m68k|xtensa|avr|msp430|lanai|ve|xcore|arc|csky"
X86_64 = "x86_64(?!-ms)|x32|darwin-x64|win64-sysv"


def _starts_with_short_floats(case: Case) -> bool:
    """Of two eightbytes the first starts with a 16-bit float, and has nothing at offset 4."""
    low = {(leaf.scalar.name, leaf.bit_offset) for leaf in case.leaves if leaf.bit_offset < 48}
    starts = ("bf16", 0) in low or (("f16", 0) in low and any(offset == 16 for _, offset in low))
    return 8 < case.size <= 16 and starts and all(offset < 32 for _, offset in low)


def _is_sum_of_members(case: Case) -> bool:
    ty = case.value.type
    sizes = [case.layouts.size(member.type) for member in ty.fields] if isinstance(ty, Record) else []
    return len(sizes) > 1 and sum(sizes) == case.size <= 16


def _vectors(case: Case) -> list[Vector]:
    return [part for part in parts(case.value.type) if isinstance(part, Vector)]


def _lacks_vectorcall_register(case: Case) -> bool:
    has_odd_float = any(leaf.scalar.name in ("f16", "bf16", "f80", "f128") for leaf in case.leaves)
    return has_odd_float or any(case.layouts.size(vector) > 16 for vector in _vectors(case))


def _has_odd_vector(case: Case) -> bool:
    return any(vector.lanes == 1 or case.layouts.size(vector) < 8 for vector in _vectors(case))


def _has_float_within_bit_field(case: Case) -> bool:
    """It has two scalars, and the float starts within the width of the bit-field's type."""
    match case.leaves:
        case [first, second] if first.width and second.scalar.is_float:
            return second.bit_offset < first.bit_offset + first.scalar.bits
    return False


def _exceeds(size: int) -> Callable[[Case], bool]:
    return lambda case: case.size > size


def _may_straddle(case: Case) -> bool:
    """Roughly, it has two words and starts in the eighth."""
    earlier = takewhile(lambda value: value is not case.value, case.signature.arguments)
    words = sum(2 if 8 < case.layouts.size(value.type) <= 16 else 1 for value in earlier)
    return 8 < case.size <= 16 and 5 <= words <= 9


EXCLUSIONS = [
    # Lathe refuses these.
    Exclusion("in-place class", EVERY, "win32-msvc", "nontrivial", "fixed"),
    Exclusion("GPU class", EVERY, "nvptx|.*kernel", "nontrivial", "fixed"),
    Exclusion("GPU class", EVERY, "amdgcn", "nontrivial", "result", versions=FROM_23),
    Exclusion(
        "displaced member",
        EVERY,
        "x86_64-regcall",
        r"(pack|align|cxx).*\{|\{.*([{:<\[]|align|complex|bitint|f80)",
        versions=FROM_23,
    ),
    Exclusion("multi-value member", EVERY, "wasm32-mv", r"\[\]|\{.*\{[^}]*:[1-9]|\{.*\{.*\}.*:[1-9].*\}.*\}", "fixed"),
    Exclusion("variadic vector refused", EVERY, NO_VARIADIC_VECTORS, "^<", "variadic"),
    Exclusion(
        "variadic vector refused",
        EVERY,
        "wasm",
        "<",
        "variadic",
        lambda case: case.size in map(case.layouts.size, _vectors(case)),
    ),
    Exclusion("variadic vector refused", EVERY, "aix", "^<", "variadic", lambda case: case.size != 16),
    Exclusion(
        "vector wider than the registers", "place", "x86_64$|darwin-x64|win64-sysv", "^<", "result", _exceeds(16)
    ),
    Exclusion("vector wider than the registers", "place", "x86_64-avx", "^<", "result", _exceeds(32)),
    Exclusion(
        "vector wider than the registers", "place", "x86_64-ms|win64-(?!sysv)", "^<", "result fixed", _exceeds(16)
    ),
    Exclusion("short vector result", "place", "aarch64|darwin-arm64", "^<", "result", lambda case: case.size < 8),
    Exclusion("variadic half refused", "place", "darwin-arm64", "^b?f16", "variadic"),
    # clang departs from the ABI's document, on both sides of the call.
    Exclusion("class in registers", CLANG, "ppc64", "nontrivial", "fixed", lambda case: case.is_one_register),
    Exclusion("class in registers", CLANG, "x86_64-regcall|win64-vectorcall|avr|bpf", "nontrivial", "fixed"),
    Exclusion("class in registers", CLANG, "bpf", "nontrivial", "result", versions=FROM_23),
    Exclusion("ppc32 complex", CLANG, "ppc32", "^complex"),
    Exclusion("short floats", CLANG, X86_64, "f16", condition=_starts_with_short_floats),
    Exclusion(
        "wide union",
        CLANG,
        "x86_64-avx",
        r"union(?=.*\[).*(<|f128)",
        condition=lambda case: 16 < case.size <= 64,
    ),
    Exclusion("padded union", CLANG, "i386|win32|iamcu|darwin-i386", "^union", ARGUMENTS, _is_sum_of_members),
    Exclusion("complex integer member", CLANG, r"rv|la\d", r".complex i", condition=lambda case: len(case.leaves) == 2),
    Exclusion("float beside a bit-field", "run cost place", r"rv|la\d", r"[iu](64|128):\d+@0\.0,f(16|32)\}"),
    Exclusion("float beside a bit-field", "place", "rv", "pack.*:", condition=_has_float_within_bit_field),
    Exclusion("aligned empty record", CLANG, "mips", "", ARGUMENTS, lambda case: case.size == 0 and case.align > 4),
    Exclusion("aligned pair", CLANG, "mips.*-n", "^[iu]128", ARGUMENTS),
    Exclusion(
        "aligned pair",
        CLANG,
        "sparc64",
        r"\{",
        ARGUMENTS,
        lambda case: case.size <= 16 and case.is_aligned_after("f32|<|[fiu]128|u?bitint"),
    ),
    Exclusion("aligned pair", CLANG, "mips.*-n", "", ARGUMENTS, lambda case: case.is_aligned_after("complex f32")),
    # clang crashes.
    Exclusion("empty record", CLANG, "x86_64-regcall|avr", "", ARGUMENTS, lambda case: case.size == 0),
    Exclusion(
        "variadic half", CLANG, "winarm64", "^b?f16", ARGUMENTS, lambda case: case.signature.variadic is not None
    ),
    Exclusion("multi-value member", CLANG, "wasm32-mv", r"\[\]", "variadic"),
    Exclusion("multi-value record", CLANG, "wasm32-mv", r"\{|complex", ARGUMENTS, versions=UP_TO_21),
    Exclusion("complex member", CLANG, "wasm32-mv", "complex f128", "fixed"),
    Exclusion(
        "vectorcall without registers",
        "run cost",
        ".*vectorcall",
        "f16|f80|f128|<",
        condition=_lacks_vectorcall_register,
    ),
    Exclusion(
        "long vector result", CLANG, "sparc32", "^<", "result", lambda case: len(case.leaves) > 4 or case.size > 16
    ),
    Exclusion("quad float popped", "run cost", "i386-(std|fast|this|vector)call|win32-msvc-", "^f128", "fixed"),
    Exclusion(
        "long vector result",
        "run cost",
        "sparc64",
        "^<",
        "result",
        lambda case: len(case.leaves) > 4 and case.signature.variadic is not None,
    ),
    # clang's callers do not put the value where its `va_arg` looks. Lathe's do.
    Exclusion(
        "variadic vector",
        "compare",
        "x86_64-ms|aarch64-soft|i386|win|iamcu|darwin-i386|arm(?!64)|thumb|sparc64",
        "^<",
        "variadic",
    ),
    Exclusion("variadic floats", "compare", "sparc64", r"(\{|complex ).*f\d", "variadic", lambda case: case.size <= 16),
    Exclusion("variadic vector", "compare", "ppc64-", "<", "variadic", lambda case: case.size % 16 == 0),
    Exclusion("variadic floats", "compare", "mips.*-n", "^complex f(32|128)", "variadic"),
    Exclusion("variadic floats", "compare", "ppc64-elfv2", "union.*f32", "variadic", lambda case: case.size == 4),
    Exclusion(
        "variadic flexible", "compare", "x86_64-ms|win64-(?!sysv)", r"\[\]", "variadic", lambda case: case.size <= 8
    ),
    Exclusion("multi-value variadic", "compare", "wasm32-mv", r"\{|complex", "variadic"),
    Exclusion("last register", "compare", "winarm64", r"\{|complex", "variadic", _may_straddle),
    # clang moves the pointer to the global address space, which is for a front end to choose.
    Exclusion("kernel pointer", "compare", "spirv64-kernel", "^(ptr|valist)", versions=FROM_23),
    # The same bytes, but clang's type spells out the padding at their end.
    Exclusion("padded result", "compare", "nvptx", r"\{", "result variadic", lambda case: case.align > 16, UP_TO_21),
    # One register either way, but clang's type leaves out the padding.
    Exclusion("bit-field union", "compare", "win64-sysv", "union.*:", condition=lambda case: case.size <= 16),
    # clang's `va_arg` does not look where its callers, and the ABI's document, put the value.
    Exclusion("variadic _BitInt pair", "place", "rv64", "^u?bitint", "variadic", lambda case: case.size == 16),
    Exclusion("variadic empty class", "place", "rv64", "cxx", "variadic", lambda case: not case.leaves),
    # Neither side of clang is right.
    Exclusion(
        "record before variadic",
        "run cost",
        "hexagon-musl",
        r"\{|complex|<|bitint|64",
        "fixed",
        lambda case: case.size > 4 and case.signature.variadic is not None,
    ),
    Exclusion(
        "short variadic record", CLANG, "hexagon", r"\{|complex", "variadic", lambda case: case.align < case.size <= 8
    ),
    Exclusion(
        "wide vector before variadic",
        "run cost run-gcc place",
        "x86_64-avx",
        "<",
        "fixed",
        lambda case: case.size > 16 and case.signature.variadic is not None,
    ),
    Exclusion("multi-value union", "run cost", "wasm32-mv", "union.*(bool|bitint)", "fixed"),
    # gcc 12 has no such type.
    Exclusion("not in gcc", "run-gcc", "", "<3 x|bf16"),
    # gcc and clang disagree, and Lathe follows clang.
    Exclusion("gcc: flexible member", "run-gcc", "x86_64|i386|rv", r"\[\]"),
    Exclusion("gcc: odd vector", "run-gcc", "", "<", condition=_has_odd_vector),
    Exclusion("gcc: odd vector", "run-gcc", "x86_64$", "^<", condition=lambda case: case.size > 16),
    Exclusion("gcc: odd vector", "run-gcc", "x86_64-avx", "^<", condition=lambda case: case.size > 32),
    Exclusion("gcc: odd vector", "run-gcc", "x86_64-avx", r"(union|\{\}).*<|<.*\{\}"),
    Exclusion("gcc: odd vector", "run-gcc", "i386", "<", condition=lambda case: case.size != 16),
    Exclusion("gcc: aligned record", "run-gcc", "i386", r"\{.*(<|f128)|complex f128", ARGUMENTS),
    Exclusion("gcc: complex", "run-gcc", "mips", "^complex", "result fixed"),
    Exclusion("gcc: SPARC record", "run-gcc", "sparc64", r"pack|union|align|:|complex i|\[|\{\}"),
    Exclusion("gcc: odd vector", "run-gcc", "ppc32|mips|sparc64", "<"),
    Exclusion("gcc: empty member", "run-gcc", "", r"pad |\[0\]"),
]


def applying(check: str, config: Config) -> list[Exclusion]:
    current = (e for e in EXCLUSIONS if llvm_version() in e.versions)
    return [e for e in current if check in e.checks.split() and re.match(e.configs, config.name)]
