"""Signatures of one language that go through the compilers together."""

import copy
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from . import print_c, print_ir
from .configs import Target
from .exclusions import Case, Exclusion
from .generate import Generator
from .layout import Layouts
from .llvm_types import round_up
from .model import Form, Record, Signature, VaList, Value, is_nontrivial

MOST_FIELDS = 16


@dataclass
class Tally:
    """What one check found on one configuration."""

    failures: list[tuple[str, str]] = field(default_factory=list)  # a key that similar failures share, and the text
    counts: Counter[str] = field(default_factory=Counter)
    excluded: Counter[str] = field(default_factory=Counter)

    def fail_tool(self, text: str) -> None:
        self.counts["tool failures"] += 1
        self.failures.append((text, text))


class Batch:
    def __init__(self, target: Target, signatures: list[Signature], folder: Path) -> None:
        self.target, self.config, self.signatures, self.folder = target, target.config, signatures, folder
        self.suffix = "cpp" if signatures[0].cxx else "c"
        folder.mkdir(parents=True)
        types = list(dict.fromkeys([target.scalars["i32"], *print_c.types_of(signatures)]))
        self.layouts = Layouts(target, types, folder / f"layouts.{self.suffix}")
        self.size = 0

    def settle(self, exclusions: list[Exclusion], tally: Tally) -> None:
        """Puts an `int` in the place of each excluded value, and gives every value its form and its offset."""
        for signature in self.signatures:
            start = self.size
            for value in signature.values:
                case = Case(self.layouts, signature, value)
                if exclusion := next((exclusion for exclusion in exclusions if exclusion.matches(case)), None):
                    tally.excluded[exclusion.name] += 1
                    value.type = self.target.scalars["i32"]
                value.form = self._possible_form(value)
                # A base's copy constructor counts on its own alignment, even in a class that is packed.
                value.offset = round_up(self.size, 64 if is_nontrivial(value.type) else self.layouts.align(value.type))
                self.size = value.offset + self.layouts.size(value.type)
            signature.span = range(start, self.size)
            tally.counts["values"] += len(signature.values)

    def _possible_form(self, value: Value) -> Form:
        ty = value.type
        if is_nontrivial(ty) or isinstance(ty, VaList):
            return Form.MEMORY
        if value.form == Form.MEMORY and self.config.convention == "amdgpu_kernel":
            return Form.WHOLE  # LLVM forbids `byval` there
        if value.form != Form.FIELDS:
            return value.form
        is_plain = isinstance(ty, Record) and self.layouts.implied_type(ty)
        return Form.FIELDS if is_plain and len(print_c.scalar_paths(ty)) <= MOST_FIELDS else Form.WHOLE

    def halves(self) -> list["Batch"]:
        middle = len(self.signatures) // 2
        halves = [copy.copy(self), copy.copy(self)]
        for half, signatures in zip(halves, (self.signatures[:middle], self.signatures[middle:]), strict=True):
            half.signatures = signatures
        return halves

    def write_c(self, *sides: str) -> Path:
        path = self.folder / f"{'-'.join(sides)}.{self.suffix}"
        path.write_text(print_c.source(self.config, self.signatures, list(sides)))
        return path

    def write_ir(self, *sides: str) -> Path:
        path = self.folder / f"{'-'.join(sides)}.ll"
        path.write_text(print_ir.module(self.layouts, self.signatures, list(sides)))
        return path


def batches(target: Target, seed: int, numbers: range, folder: Path, size: int) -> list[Batch]:
    signatures = [Generator(target, seed, number).signature() for number in numbers]
    languages = [[signature for signature in signatures if signature.cxx == cxx] for cxx in (False, True)]
    groups = [language[start : start + size] for language in languages for start in range(0, len(language), size)]
    return [Batch(target, group, folder / str(group[0].number)) for group in groups]
