"""Reads LLVM's types and data layouts, as far as comparing signatures needs."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass

FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128, "ppc_fp128": 128}


@dataclass(frozen=True)
class Struct:
    fields: tuple["LlvmType", ...]
    packed: bool = False

    def __str__(self) -> str:
        text = f"{{{', '.join(map(str, self.fields))}}}"
        return f"<{text}>" if self.packed else text


@dataclass(frozen=True)
class Repeated:
    count: int
    element: "LlvmType"
    vector: bool = False

    def __str__(self) -> str:
        return f"<{self.count} x {self.element}>" if self.vector else f"[{self.count} x {self.element}]"


LlvmType = str | Struct | Repeated

_SIMPLE = re.compile(r'ptr addrspace\(\d+\)|%"[^"]*"|[%\w.]+')
_COUNT = re.compile(r"[\[<](\d+) x ")


class TypeReader:
    """Reads the types of one module, with the names of structs resolved."""

    def __init__(self, module: str) -> None:
        self._named = dict(re.findall(r"^(%\S+) = type (.*)$", module, re.MULTILINE))

    def read(self, text: str) -> tuple[LlvmType, str]:
        """The type at the start of `text`, and what follows it."""
        text = text.lstrip()
        if text.startswith(("{", "<{")):
            packed = text[0] == "<"
            fields, text = [], text[1 + packed :].lstrip()
            while text[0] != "}":
                field, text = self.read(text)
                fields.append(field)
                text = text.lstrip(", ")
            return Struct(tuple(fields), packed), text[1 + packed :]
        if count := _COUNT.match(text):
            element, rest = self.read(text[count.end() :])
            return Repeated(int(count[1]), element, text[0] == "<"), rest[1:]
        word = _SIMPLE.match(text)
        assert word, f"no type at: {text}"
        return self.read(self._named[word[0]])[0] if word[0] in self._named else word[0], text[word.end() :]


def round_up(size: int, align: int) -> int:
    return -(-size // align) * align


class DataLayout:
    def __init__(self, text: str) -> None:
        entries = text.split("-")
        self.big_endian = "E" in entries
        self.stack_space, self.code_space = (next((int(e[1:]) for e in entries if e[0] == key), 0) for key in "AP")
        self._aligns = {"i8": 1, "i16": 2, "i32": 4, "i64": 4, "f16": 2, "f32": 4, "f64": 8, "f128": 16}
        self._aligns |= {m[1]: int(m[2]) // 8 for e in entries if (m := re.match(r"([ifv]\d+|a):(\d+)", e))}
        pointer = next((e.split(":") for e in entries if re.match("p0?:", e)), ["p", "64", "64"])
        self._pointer_bits, self._pointer_align = int(pointer[1]), int(pointer[2]) // 8
        self.size: Callable[[LlvmType], int] = functools.cache(self._size)
        self.align: Callable[[LlvmType], int] = functools.cache(self._align)

    def _align(self, ty: LlvmType) -> int:
        match ty:
            case Struct(fields, packed):
                return 1 if packed else max([1, self._aligns.get("a", 1), *map(self.align, fields)])
            case Repeated(_, element, False):
                return self.align(element)
            case str() if ty.startswith("ptr"):
                return self._pointer_align
            case str() if ty not in FLOAT_BITS:
                widths = sorted(int(key[1:]) for key in self._aligns if key[0] == "i")
                return self._aligns[f"i{next((w for w in widths if w >= int(ty[1:])), widths[-1])}"]
        bits = self._bits(ty)
        return self._aligns.get(f"{'f' if isinstance(ty, str) else 'v'}{bits}", 1 << (bits // 8 - 1).bit_length())

    def offsets(self, ty: Struct) -> list[int]:
        """Where each field starts, and last where the fields end."""
        found, end = [], 0
        for field in ty.fields:
            found.append(end if ty.packed else round_up(end, self.align(field)))
            end = found[-1] + self.size(field)
        return [*found, end]

    def _size(self, ty: LlvmType) -> int:
        return round_up(round_up(self._bits(ty), 8) // 8, self.align(ty))

    def _bits(self, ty: LlvmType) -> int:
        match ty:
            case Struct():
                return 8 * self.offsets(ty)[-1]
            case Repeated(count, element, vector):
                return count * (self._bits(element) if vector else 8 * self.size(element))
            case str():
                return self._pointer_bits if ty.startswith("ptr") else FLOAT_BITS.get(ty) or int(ty[1:])
