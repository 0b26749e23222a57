"""C types and signatures, as the generator makes them and the printers spell them."""

import enum
from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Scalar:
    name: str  # as in a "c-type" description
    c: str
    llvm: str
    bits: int

    @property
    def is_float(self) -> bool:
        return self.name[0] == "f" or self.name in ("bf16", "ppcf128")

    @property
    def is_bit_int(self) -> bool:
        return "bitint" in self.name

    @property
    def is_int(self) -> bool:
        return self.name[0] in "iu" and not self.is_bit_int

    @property
    def is_signed(self) -> bool:
        return self.name.startswith(("i", "bitint"))


@dataclass(frozen=True)
class Complex:
    part: Scalar


@dataclass(frozen=True)
class Vector:
    lanes: int
    lane: Scalar


@dataclass(frozen=True)
class Array:
    length: int | None
    element: "Type"


@dataclass(frozen=True)
class VaList:
    pass


@dataclass
class Field:
    type: "Type"
    role: str = ""  # or "base" or "pad"
    align: int | None = None
    width: int | None = None
    bit_offset: int = 0  # filled in from the reference compiler


@dataclass(eq=False)
class Record:
    name: str
    fields: list[Field]
    cxx: bool
    union: bool = False
    packed: bool = False
    pack: int | None = None
    align: int | None = None
    nontrivial: bool = False


Type = Scalar | Complex | Vector | Array | Record | VaList


class Form(enum.Enum):
    """How the front end holds a value."""

    WHOLE = enum.auto()  # an SSA value that is loaded and stored in one piece
    FIELDS = enum.auto()  # an SSA value that is built and taken apart field by field
    MEMORY = enum.auto()  # `byval` or `sret`


@dataclass
class Value:
    type: Type
    form: Form
    described: bool  # it has a "c-type" even if it needs none
    offset: int = 0  # where it lies in the arrays `sent` and `received`


@dataclass
class Signature:
    number: int
    cxx: bool
    result: Value | None
    fixed: list[Value]
    variadic: list[Value] | None = None
    indirect: bool = False
    span: range = field(default=range(0))  # the offsets of all its values

    @property
    def arguments(self) -> list[Value]:
        return self.fixed + (self.variadic or [])

    @property
    def values(self) -> list[Value]:
        return self.arguments + ([self.result] if self.result else [])

    def __str__(self) -> str:
        arguments = [describe(value.type) for value in self.fixed]
        if self.variadic is not None:
            arguments += ["...", *(describe(value.type) for value in self.variadic)]
        return f"#{self.number} {describe(self.result.type) if self.result else 'void'} ({'; '.join(arguments)})"


def parts(ty: Type) -> Iterator[Type]:
    """Everything that a type is made of, innermost first, and then the type itself."""
    match ty:
        case Complex(inner) | Vector(_, inner):
            yield inner
        case Array(_, element):
            yield from parts(element)
        case Record():
            for member in ty.fields:
                yield from parts(member.type)
    yield ty


def is_nontrivial(ty: Type) -> bool:
    return any(isinstance(part, Record) and part.nontrivial for part in parts(ty))


def is_flexible(ty: Type) -> bool:
    return any(isinstance(part, Array) and part.length is None for part in parts(ty))


def describe(ty: Type) -> str:
    """The text of its "c-type". Only bit-fields give their offset, so that Lathe's own layout is tested."""
    match ty:
        case Scalar():
            return ty.name
        case Complex(part):
            return f"complex {part.name}"
        case Vector(lanes, lane):
            return f"<{lanes} x {lane.name}>"
        case Array(length, element):
            return f"[{'' if length is None else length}]{describe(element)}"
        case VaList():
            return "valist"
        case Record():
            words = [word for word in ("union", "packed", "cxx", "nontrivial") if getattr(ty, word)]
            words += [f"{word}({size})" for word in ("pack", "align") if (size := getattr(ty, word))]
            return f"{' '.join(words)}{{{','.join(map(_describe_field, ty.fields))}}}"


def _describe_field(member: Field) -> str:
    text = " ".join(
        filter(None, [member.role, f"alignas({member.align})" if member.align else "", describe(member.type)])
    )
    return text if member.width is None else f"{text}:{member.width}@{member.bit_offset // 8}.{member.bit_offset % 8}"
