"""How each target's C calling convention passes each C type.

>>> [piece.repr.text for piece in classify("x86_64-linux-gnu", "void({f64,i32})").arguments[0].pieces]
['double', 'i32']
>>> [portion.register for portion in place("x86_64-linux-gnu", "void({f64,i32})").arguments[0].portions]
['xmm0', 'rdi']

The fields mean what those of `lathe_abi.h` do. `lathe_abi.llvmlite` emits calls and definitions.
"""

import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from ._native import ffi, lib

T = TypeVar("T")


class Error(ValueError):
    """A target or a signature that has no answer."""


class Kind(enum.Enum):
    INT = lib.LATHE_ABI_KIND_INT
    FLOAT = lib.LATHE_ABI_KIND_FLOAT
    POINTER = lib.LATHE_ABI_KIND_POINTER
    VECTOR = lib.LATHE_ABI_KIND_VECTOR
    ARRAY = lib.LATHE_ABI_KIND_ARRAY
    STRUCT = lib.LATHE_ABI_KIND_STRUCT
    PACKED_STRUCT = lib.LATHE_ABI_KIND_PACKED_STRUCT


class Mode(enum.Enum):
    IGNORE = lib.LATHE_ABI_MODE_IGNORE
    DIRECT = lib.LATHE_ABI_MODE_DIRECT
    PIECES = lib.LATHE_ABI_MODE_PIECES
    STACK = lib.LATHE_ABI_MODE_STACK
    REFERENCE = lib.LATHE_ABI_MODE_REFERENCE
    BORROWED = lib.LATHE_ABI_MODE_BORROWED


class Extension(enum.Enum):
    NONE = lib.LATHE_ABI_EXTENSION_NONE
    SIGN = lib.LATHE_ABI_EXTENSION_SIGN
    ZERO = lib.LATHE_ABI_EXTENSION_ZERO
    GARBAGE = lib.LATHE_ABI_EXTENSION_GARBAGE


class Fill(enum.Enum):
    UNDEFINED = lib.LATHE_ABI_FILL_UNDEFINED
    SIGN = lib.LATHE_ABI_FILL_SIGN
    ZEROS = lib.LATHE_ABI_FILL_ZEROS
    ONES = lib.LATHE_ABI_FILL_ONES


@dataclass(frozen=True)
class Repr:
    """An LLVM type."""

    kind: Kind
    text: str
    count: int
    parts: tuple["Repr", ...]


@dataclass(frozen=True)
class Piece:
    """Some bytes of a value, as if loaded from its memory."""

    offset: int
    repr: Repr


@dataclass(frozen=True)
class Passing:
    """How one argument or result travels."""

    description: str
    size: int
    align: int
    plain: Repr | None
    is_signed: bool
    nontrivial: bool
    mode: Mode
    pieces: tuple[Piece, ...]
    copy_align: int
    address_space: int
    extension: Extension
    in_register: bool
    slot_align: int
    padding: tuple[Repr, ...]
    padding_in_register: bool


@dataclass(frozen=True)
class Lowering:
    """How every value of a signature travels."""

    convention: str
    result: Passing
    result_position: int
    arguments: tuple[Passing, ...]
    fixed: int
    variadic: bool


@dataclass(frozen=True)
class Portion:
    """Some bytes of a value, in a register or else on the stack."""

    offset: int
    size: int
    register: str | None
    dwarf: int | None
    stack_offset: int | None
    fill: Fill
    filled_size: int


@dataclass(frozen=True)
class Place:
    """Where one argument or result goes."""

    by_address: bool
    portions: tuple[Portion, ...]


@dataclass(frozen=True)
class Placement:
    """Where every value of a signature goes."""

    result: Place
    arguments: tuple[Place, ...]
    stack_size: int
    stack_align: int
    returned_address: str | None
    vector_count: int | None


def classify(triple: str, signature: str, options: str = "") -> Lowering:
    """Says how each value of a signature such as `{i32,i32}(i32, i32)` travels, in the terms of LLVM's backends."""
    c = ffi.gc(_ask(lib.lathe_abi_classify, triple, options, signature), lib.lathe_abi_free_lowering)
    arguments = _each(_passing, c.arguments)
    return Lowering(_text(c.convention), _passing(c.result), c.result_position, arguments, c.fixed, c.variadic)


def place(triple: str, signature: str, options: str = "") -> Placement:
    """Says in which register or stack slot each byte goes."""
    c = ffi.gc(_ask(lib.lathe_abi_place, triple, options, signature), lib.lathe_abi_free_placement)
    return Placement(
        _place(c.result),
        _each(_place, c.arguments),
        c.stack_size,
        c.stack_align,
        _text(c.returned_address) if c.returned_address else None,
        c.vector_count if c.vector_count >= 0 else None,
    )


def _ask(function: Any, *texts: str) -> Any:
    if any("\0" in text for text in texts):
        raise Error("the text has a null character")
    error = ffi.new("char **")
    if answer := function(*(text.encode(errors="surrogatepass") for text in texts), error):
        return answer
    raise Error(_text(ffi.gc(error[0], lib.lathe_abi_free_error)))


def _text(c: Any) -> str:
    return str(ffi.string(c), "utf-8")


def _each(convert: Callable[[Any], T], c: Any) -> tuple[T, ...]:
    return tuple(convert(c.items[index]) for index in range(c.count))


def _repr(c: Any) -> Repr:
    return Repr(Kind(c.kind), _text(c.text), c.count, _each(_repr, c.parts))


def _passing(c: Any) -> Passing:
    return Passing(
        description=_text(c.description),
        size=c.size,
        align=c.align,
        plain=_repr(c.plain) if c.plain else None,
        is_signed=c.is_signed,
        nontrivial=c.nontrivial,
        mode=Mode(c.mode),
        pieces=_each(lambda piece: Piece(piece.offset, _repr(piece.repr)), c.pieces),
        copy_align=c.copy_align,
        address_space=c.address_space,
        extension=Extension(c.extension),
        in_register=c.in_register,
        slot_align=c.slot_align,
        padding=_each(_repr, c.padding),
        padding_in_register=c.padding_in_register,
    )


def _portion(c: Any) -> Portion:
    if c.register_name:
        return Portion(c.offset, c.size, _text(c.register_name), c.dwarf, None, Fill(c.fill), c.filled_size)
    return Portion(c.offset, c.size, None, None, c.stack_offset, Fill(c.fill), c.filled_size)


def _place(c: Any) -> Place:
    return Place(c.by_address, _each(_portion, c.portions))
