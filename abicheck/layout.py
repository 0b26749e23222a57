"""Where clang puts each field. Nothing here works a C layout out for itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from testbed.toolchain import run

from .configs import Target
from .llvm_types import LlvmType, Repeated, Struct
from .model import Array, Complex, Record, Scalar, Type, VaList, Vector
from .print_c import name_of, type_definitions

_HEAD = re.compile(r"\| (?:struct|union) (\w+)")
_MEMBER = re.compile(r"^ *(\d+)(?::(\d*)-\d*)? \|   \S", re.MULTILINE)
_TAIL = re.compile(r"sizeof=(\d+).*?\balign=(\d+)")


@dataclass(frozen=True)
class Leaf:
    """One scalar of a value."""

    path: str
    scalar: Scalar
    bit_offset: int
    width: int | None = None


class Layouts:
    def __init__(self, target: Target, types: list[Type], source: Path) -> None:
        """Also fills in the offsets of the fields of `types`."""
        self.target = target
        lines = [
            f"char use_{name}[sizeof({name}) + 1];"
            if isinstance(ty, Record)
            else f"struct Z{name} {{ char size[sizeof({name})], align[_Alignof({name})]; }} use_{name};"
            for ty, name in zip(types, map(name_of, types), strict=True)
        ]
        source.write_text(type_definitions(types) + "\n".join(lines))
        dump = run(
            [*target.config.clang(), "-S", "-emit-llvm", "-o", "/dev/null", "-Xclang", "-fdump-record-layouts", source]
        )
        blocks = (block.split("*** Dumping")[0] for block in dump.stdout.split("*** Dumping AST Record Layout"))
        by_name = {head[1]: block for block in blocks if (head := _HEAD.search(block))}
        self._measures = {ty: self._read(ty, by_name) for ty in types}

    @staticmethod
    def _read(ty: Type, blocks: dict[str, str]) -> tuple[int, int]:
        block = blocks[ty.name if isinstance(ty, Record) else f"Z{name_of(ty)}"]
        offsets = [8 * int(byte) + int(bit or 0) for byte, bit in _MEMBER.findall(block)]
        size, align = map(int, _TAIL.findall(block)[0])
        if not isinstance(ty, Record):
            return offsets[1] // 8, size - offsets[1] // 8
        for member, offset in zip(ty.fields, offsets, strict=True):
            member.bit_offset = offset
        return size, align

    def size(self, ty: Type) -> int:
        return (ty.length or 0) * self.size(ty.element) if isinstance(ty, Array) else self._measures[ty][0]

    def align(self, ty: Type) -> int:
        return self.align(ty.element) if isinstance(ty, Array) else self._measures[ty][1]

    def leaves(self, ty: Type, random: Random | None, start: int = 0, path: str = "") -> Iterator[Leaf]:
        """Every scalar that holds data; of a union those of one member, or without `random` of all."""
        match ty:
            case Scalar():
                yield Leaf(path, ty, start)
            case Complex(part):
                yield from self.leaves(Array(2, part), random, start, path)
            case Vector(lanes, lane):
                yield from self.leaves(Array(lanes, lane), random, start, path)
            case Array(length, element):
                for i in range(length or 0):
                    yield from self.leaves(element, random, start + 8 * i * self.size(element), f"{path}[{i}]")
            case Record():
                members = [(i, member) for i, member in enumerate(ty.fields) if member.role != "pad"]
                for i, member in [random.choice(members)] if random and ty.union and members else members:
                    if member.width and isinstance(member.type, Scalar):
                        yield Leaf(f"{path}.m{i}", member.type, start + member.bit_offset, member.width)
                    else:
                        yield from self.leaves(member.type, random, start + member.bit_offset, f"{path}.m{i}")

    def implied_type(self, ty: Type) -> LlvmType | None:
        """The LLVM type that stands for a member of this type with no description, if there is one."""
        found: LlvmType | None = None
        match ty:
            case Scalar() if not ty.is_bit_int:
                found = ty.llvm
            case Vector(lanes, lane):
                found = Repeated(lanes, lane.llvm, vector=True)
            case Array(int(length), element) if inner := self.implied_type(element):
                found = Repeated(length, inner)
            case Record() if not (ty.union or ty.pack or ty.align or ty.nontrivial or (ty.cxx and not self.size(ty))):
                found = self._implied_struct(ty)
            case VaList():
                return None
        return found if found and self.target.layout.size(found) == self.size(ty) else None

    def _implied_struct(self, ty: Record) -> Struct | None:
        plain = [member for member in ty.fields if not member.role and not member.align and member.width is None]
        struct = Struct(tuple(filter(None, (self.implied_type(member.type) for member in plain))), ty.packed)
        same = self.target.layout.offsets(struct)[:-1] == [member.bit_offset // 8 for member in ty.fields]
        return struct if same else None
