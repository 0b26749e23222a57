"""One small language of loops, which the printers turn into C, Rust and LLVM IR.

A program need not be defined for every input: the probe (printers/probe.py) rejects the inputs on which it is not.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from enum import IntFlag, auto
from functools import cached_property
from typing import Any, Literal, TypeVar

Language = Literal["c", "rust", "ir"]
LANGUAGES: tuple[Language, ...] = ("c", "rust", "ir")
# These two must equal the constants in runtime/frame.h.
ARRAYS = 8
RESULTS = 8
# The functions of libm that runtime/library.h replaces.
OWN_LIBRARY = ("sqrt", "lrint", "lround", "floor", "sin")


@dataclass(frozen=True)
class Type:
    kind: Literal["i", "u", "f"]
    bits: int

    def __str__(self) -> str:
        return f"{self.kind}{self.bits}"

    @property
    def is_float(self) -> bool:
        return self.kind == "f"

    @property
    def signed(self) -> bool:
        return self.kind == "i"

    @property
    def least(self) -> int:
        return -(1 << (self.bits - 1)) if self.signed else 0

    @property
    def greatest(self) -> int:
        return self.least + (1 << self.bits) - 1


BOOL = Type("u", 1)
I8, I16, I32, I64 = (Type("i", bits) for bits in (8, 16, 32, 64))
U8, U16, U32, U64 = (Type("u", bits) for bits in (8, 16, 32, 64))
I128, U128 = Type("i", 128), Type("u", 128)
F32, F64 = Type("f", 32), Type("f", 64)


class Promise(IntFlag):
    """What the flags let the compiler assume. runtime/probe.h has the same values."""

    NONE = 0
    NO_NANS = 1
    NO_INFINITIES = 2
    UNSIGNED_ZEROS = 4
    EXACT = 8  # float arithmetic is on whole numbers so small that every order gives the same result
    NO_ERRNO = 16
    NO_FLOATS = 32


class Extra(IntFlag):
    """What only some programs have."""

    NONE = 0
    MARKERS = auto()  # prefetches, nontemporal stores and loop pragmas
    SCOPED_LOCALS = auto()
    LIBRARY_CALLS = auto()
    OWN_LIBRARY = auto()  # the program defines functions with libm's names
    SEGMENTS = auto()
    WIDE_INTEGERS = auto()
    FLOAT_TRAPS = auto()  # it must raise no floating-point exception that programs trap
    SIGNALLING_NANS = auto()  # among its inputs


@dataclass(frozen=True)
class Dialect:
    promises: Promise = Promise.NONE
    extras: Extra = Extra.NONE
    attributes: str = ""  # of each function, in the program's language


PLAIN = Dialect()


@dataclass(frozen=True)
class Node:
    pass


@dataclass(frozen=True)
class Expr(Node):
    type: Type


@dataclass(frozen=True)
class Const(Expr):
    value: float


@dataclass(frozen=True)
class Var(Expr):
    name: str


@dataclass(frozen=True)
class StoredCount(Expr):
    """`n` again, but read from memory each time."""


@dataclass(frozen=True)
class Load(Expr):
    """An element; or, with `byte`, an integer of any size that starts so far into an element of integers."""

    array: int
    index: Expr
    byte: int | None = None


@dataclass(frozen=True)
class Lookup(Expr):
    table: tuple[int, ...]
    index: Expr


@dataclass(frozen=True)
class Unary(Expr):
    """On floats neg, abs, floor, ceil, trunc, sqrt, sin, cos, exp, log, lrint and lround.

    On integers popcount, clz, ctz and bswap.
    "pure" calls an unknown function on a u32, which touches no memory and traps on 0.
    """

    op: str
    value: Expr


@dataclass(frozen=True)
class Call(Expr):
    """Of one of the program's own functions of a float, which runtime/library.h defines."""

    name: str
    value: Expr


@dataclass(frozen=True)
class Binary(Expr):
    op: str  # add, sub, mul, div, min, max; on integers they wrap, and also rem, and, or, xor, shl, shr, addsat, subsat
    left: Expr
    right: Expr
    flag: str = ""  # nowrap, disjoint, nnan, nsz or reassoc


@dataclass(frozen=True)
class Compare(Expr):
    op: str  # as in C
    left: Expr
    right: Expr
    flag: str = ""  # samesign


@dataclass(frozen=True)
class Overflows(Expr):
    op: str
    left: Expr
    right: Expr


@dataclass(frozen=True)
class Cast(Expr):
    value: Expr
    flag: str = ""  # "fits" promises that an integer keeps its value; "saturate" clamps a float


@dataclass(frozen=True)
class Select(Expr):
    """Evaluates only the side that it takes."""

    condition: Expr
    taken: Expr
    otherwise: Expr


@dataclass(frozen=True)
class Stmt(Node):
    pass


Block = tuple[Stmt, ...]


@dataclass(frozen=True)
class Assign(Stmt):
    target: Var
    value: Expr


@dataclass(frozen=True)
class Store(Stmt):
    target: Load
    value: Expr
    streaming: bool = False  # nontemporal


@dataclass(frozen=True)
class Prefetch(Stmt):
    array: int
    index: Expr


@dataclass(frozen=True)
class Local(Stmt):
    """A buffer of bytes on the stack, which lives while the body runs."""

    name: str
    size: int
    body: Block


@dataclass(frozen=True)
class Fill(Stmt):
    """Calls an unknown function, which sets every byte of a `Local`."""

    name: str
    value: Expr


@dataclass(frozen=True)
class Show(Stmt):
    """Calls an unknown function, which records the bytes of a `Local`."""

    name: str


@dataclass(frozen=True)
class Transfer(Stmt):
    """`target = source + addend` in an inlined function whose two pointers do not alias."""

    target: Load
    source: Load
    addend: Expr


@dataclass(frozen=True)
class Copy(Stmt):
    """A `memcpy` of as many bytes as the accesses' type has."""

    target: Load
    source: Load


@dataclass(frozen=True)
class Push(Stmt):
    """Appends a u32 to a vector that grows."""

    value: Expr


@dataclass(frozen=True)
class Visit(Stmt):
    """Calls an unknown function, which records and then changes the first byte of an integer."""

    target: Load


@dataclass(frozen=True)
class Assume(Stmt):
    condition: Expr


@dataclass(frozen=True)
class If(Stmt):
    condition: Expr
    taken: Block
    otherwise: Block = ()


@dataclass(frozen=True)
class Case(Node):
    labels: tuple[int, ...]
    body: Block


@dataclass(frozen=True)
class Switch(Stmt):
    value: Expr
    cases: tuple[Case, ...]
    otherwise: Block


@dataclass(frozen=True)
class Break(Stmt):
    """Leaves the loop that counts with this variable."""

    counter: str


@dataclass(frozen=True)
class Panic(Stmt):
    code: int


@dataclass(frozen=True)
class Loop(Stmt):
    """Counts from `start` up to `end`, which is evaluated before each step; without one, until a `Break`.

    The style "inclusive" takes `end` too, "reversed" counts down, and "walk" steps pointers or iterators.
    """

    counter: Var
    start: int
    end: Expr | None
    body: Block
    step: int = 1
    style: str = "plain"
    pragma: str = ""  # what follows `#pragma clang loop`


@dataclass(frozen=True)
class Array:
    type: Type
    access: Literal["plain", "restrict", "indirect", "local"]  # an indirect array's address is read from memory
    content: Literal["data", "terminated", "count"] = "data"  # ends in zeros from n on; starts with n
    length: int = 0  # of a local array, which is on the stack and starts as zeros
    segment: bool = False  # addressed from x86's GS register


@dataclass(frozen=True)
class Program(Node):
    seed: int
    language: Language
    arrays: tuple[Array, ...]
    overlap: tuple[int, int] | None
    variables: tuple[Assign, ...]
    body: Block
    results: tuple[Var, ...]
    # These u64 variables are small indices, and C and IR hold each as a pointer into this array.
    cursors: tuple[tuple[Var, int], ...] = ()
    revision: int = 0  # tells apart the shrinker's candidates
    dialect: Dialect = PLAIN

    @property
    def name(self) -> str:
        return f"loop_{self.seed}" + (f"_{self.revision}" if self.revision else "")

    def writes(self, array: int) -> bool:
        return array in self._written

    @cached_property
    def _written(self) -> set[int]:
        return {node.target.array for node in nodes(self) if isinstance(node, Store | Transfer | Copy | Visit)}

    def element(self, access: Load) -> Load:
        """The first element that an access touches."""
        return Load(self.arrays[access.array].type, access.array, access.index)

    def span(self, access: Load) -> int:
        """How many elements it touches."""
        return -(-(8 * (access.byte or 0) + access.type.bits) // self.arrays[access.array].type.bits)


# The scalar arguments: a length, a number below 13 that is often 1, a number up to about n, and any bits at all.
PARAMETERS = N, SMALL, POSITION, WILD = tuple(Var(U64, name) for name in ("n", "small", "position", "wild"))

AnyNode = TypeVar("AnyNode", bound=Node)


def parts(node: Node) -> dict[str, Any]:
    return {field.name: getattr(node, field.name) for field in fields(node)}


def nodes(root: Node) -> Iterator[Node]:
    """A node and everything below it."""
    yield root
    for part in vars(root).values():
        for child in part if isinstance(part, tuple) else (part,):
            if isinstance(child, Node):
                yield from nodes(child)


def has_floats(program: Program) -> bool:
    types = [node.type for node in nodes(program) if isinstance(node, Expr)]
    return any(type_.is_float for type_ in types + [array.type for array in program.arrays])


def rewrite(root: AnyNode, change: Callable[[Node], Node]) -> AnyNode:
    """Applies `change` to everything below a node, leaves first."""

    def visit(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(visit, part))
        return change(rewrite(part, change)) if isinstance(part, Node) else part

    return replace(root, **{name: visit(part) for name, part in parts(root).items()})


def walk_offset(loop: Loop, index: Expr) -> int | None:
    """Where an index lies inside the current step of a loop, if that is a constant."""
    match index:
        case Binary(op="add", left=loop.counter, right=Const(value=offset)) if 0 <= offset < loop.step:
            return int(offset)
    return 0 if index == loop.counter else None


def walked_arrays(program: Program, loop: Loop) -> list[int]:
    """The arrays that a loop can reach through a pointer or iterator that moves with its counter."""
    if loop.style != "walk":
        return []
    accesses = [node for node in nodes(loop) if isinstance(node, Load)]
    others = {access.array for access in accesses if walk_offset(loop, access.index) is None or access.byte is not None}
    walked = {access.array for access in accesses} - others
    return sorted(k for k in walked if program.arrays[k].access in ("plain", "restrict"))
