"""Whole nests over matrices, as C or Rust, for `lathe-nest`.

They have what the language of fuzz/model.py lacks: rows behind pointers, rows of different lengths, and sizes beyond a
tile. No subscript is negative and each has a known bound, from which runtime/matrices.c makes buffers that just fit.
"""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")
SIZES = ("n", "m", "p")
C_TYPES = {"f32": "float", "f64": "double", "u8": "uint8_t", "u16": "uint16_t", "u32": "uint32_t", "u64": "uint64_t"}
# As in runtime/matrices.h.
FIXED_PITCH = 44


@dataclass(frozen=True)
class Index:
    text: str
    # An expression in the sizes that is greater.
    limit: str


@dataclass
class Matrix:
    name: str
    # vector, flat, shared (the pitch is a size), fixed, variable (a C array type), or table (of row pointers).
    layout: str
    is_written: bool
    limits: set[tuple[str, str]] = field(default_factory=set)


class Nest:
    def __init__(self, seed: int, is_rust: bool) -> None:
        self.rng, self.name, self.is_rust = random.Random(f"matrices {seed}"), f"loop_{seed}", is_rust
        self.type = self.weighted({"f32": 5, "f64": 5, "u32": 2, "u64": 1, "u16": 0.7, "u8": 0.7})
        self.is_float = self.type[0] == "f"
        self.index_type = self.weighted({"int": 5, "size_t": 4, "long": 1, "unsigned": 0.5})
        self.is_restrict = is_rust or self.chance(0.3)
        layouts = {"flat": 3, "shared": 3, "fixed": 1, "table": 4} | ({} if is_rust else {"variable": 2})
        usual = self.weighted(layouts)
        kinds = [usual if self.chance(0.8) else self.weighted(layouts) for _ in range(4)] + ["vector"] * 2
        self.matrices = [Matrix(f"a{k}", kind, is_written=k in (0, 1, 4)) for k, kind in enumerate(kinds)]
        self.levels = self.weighted({2: 4, 3: 6, 4: 1})
        self.sizes = self.pick(SIZES, SIZES, SIZES[:1])
        self.names, self.walks_columns = 0, self.chance(0.12)
        self.body = [self.declare("total", self.constant()), *self.loop([], [])]

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, *choices: Item) -> Item:
        return self.rng.choice(choices)

    def weighted(self, weights: Mapping[Item, float]) -> Item:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def constant(self) -> str:
        number = self.pick("0.0", "0.5", "1.0", "0.375") if self.is_float else self.pick("0", "1", "3", "77")
        return self.convert(number)

    def convert(self, value: str) -> str:
        return f"({value} as {self.type})" if self.is_rust else f"(T){value}"

    def declare(self, name: str, value: str) -> str:
        return f"let mut {name}: {self.type} = {value};" if self.is_rust else f"T {name} = {value};"

    def combine(self, op: str, a: str, b: str) -> str:
        if op in "<>":
            return f"(if {a} {op} {b} {{ {a} }} else {{ {b} }})" if self.is_rust else f"({a} {op} {b} ? {a} : {b})"
        if self.is_float:
            return f"({a} {op} {b})"
        op = "^" if op == "/" else op
        if self.is_rust and op != "^":
            return f"{a}.wrapping_{ {'+': 'add', '-': 'sub', '*': 'mul'}[op] }({b})"
        return f"({a} {op} {b})" if self.is_rust else f"(T)((0u + {a}) {op} {b})"

    def subscript(self, counters: list[Index], index: Index) -> Index:
        other = self.pick(*counters)
        match self.weighted({"plain": 30, "next": 4, "sum": 1.5, "twice": 0.5, "first": 1, "mirror": 0.7}):
            case "next":
                return self.shifted(index, self.pick(1, 1, 2))
            case "sum":
                return Index(f"{index.text} + {other.text}", f"{index.limit} + {other.limit} - 1")
            case "twice":
                return Index(f"2 * {index.text}", f"2 * ({index.limit}) - 1")
            case "first":
                return Index("0", "1")
            case "mirror":
                return Index(f"{index.limit} - 1 - {index.text}", index.limit)
        return index

    @staticmethod
    def shifted(index: Index, amount: int) -> Index:
        return Index(f"{index.text} + {amount}", f"{index.limit} + {amount}") if amount else index

    def cell(self, matrix: Matrix, row: Index, column: Index) -> str:
        matrix.limits.add(("1" if matrix.layout == "vector" else row.limit, column.limit))
        pitch = {"flat": f"{matrix.name}_pitch", "shared": "m", "fixed": FIXED_PITCH if self.is_rust else None}
        if matrix.layout == "vector":
            return f"{matrix.name}[{column.text}]"
        if pitch.get(matrix.layout):
            return f"{matrix.name}[({row.text}) * {pitch[matrix.layout]} + {column.text}]"
        return f"{matrix.name}[{row.text}][{column.text}]"

    def anywhere(self, matrix: Matrix, counters: list[Index]) -> str:
        pair = [self.pick(*(counters[-3:-1] or counters)), counters[-1]]
        pair = pair if self.chance(0.1 if self.walks_columns else 0.6) else pair[::-1]
        return self.cell(matrix, *(self.subscript(counters, index) for index in pair))

    def near(self, matrix: Matrix, home: tuple[Index, Index]) -> str:
        return self.cell(matrix, *(self.shifted(index, self.pick(0, 0, 1, 1, 2)) for index in home))

    def read(self, counters: list[Index]) -> str:
        matrix = self.weighted(dict(zip(range(6), (1.2, 0.3, 4, 3, 0.4, 2), strict=True)))
        return self.anywhere(self.matrices[matrix], counters)

    def value(self, counters: list[Index], scalars: list[str], depth: int = 1) -> str:
        if depth:
            op = self.weighted({"*": 5, "+": 2, "-": 2, "/": 0.3, "<": 0.4})
            return self.combine(op, self.read(counters), self.value(counters, scalars, self.chance(0.15)))
        kind = self.weighted({"read": 10, "scalar": 2 * bool(scalars), "counter": 0.4, "constant": 1})
        if kind == "counter":
            return self.convert(self.pick(*counters).text)
        return self.read(counters) if kind == "read" else self.pick(*scalars) if kind == "scalar" else self.constant()

    def target(self, counters: list[Index]) -> tuple[Matrix, tuple[Index, Index]]:
        """Mostly one cell for each iteration of the last two of these loops."""
        is_vector = self.chance(0.8 if len(counters) == 1 else 0.08)
        matrix = self.matrices[4 if is_vector else self.pick(0, 0, 0, 1)]
        pair = (counters[-2:] * 2)[:2]
        pair = pair if self.chance(0.05 if self.walks_columns else 0.8) else pair[::-1]
        return matrix, (self.subscript(counters, pair[0]), self.subscript(counters, pair[1]))

    def accumulate(self, into: str, counters: list[Index], scalars: list[str]) -> str:
        op = self.weighted({"+": 8, "-": 2, "<": 1, ">": 1})
        before = self.combine("*", into, self.constant()) if self.chance(0.1) else into
        return f"{into} = {self.combine(op, before, self.value(counters, scalars))};"

    def recurrence(self, counters: list[Index], scalars: list[str]) -> str:
        """A store that depends on its neighbours."""
        matrix, home = self.target(counters)
        value = self.value(counters, scalars, 0)
        for _ in range(self.pick(1, 1, 2, 3)):
            value = self.combine(self.pick("+", "-", "-", "<"), self.near(matrix, home), value)
        row, column = (self.shifted(index, self.pick(0, 1, 1)) for index in home)
        return f"{self.cell(matrix, row, column)} = {self.combine('*', value, self.constant())};"

    def guarded(self, counters: list[Index], lines: list[str]) -> list[str]:
        if not self.chance(0.1):
            return lines
        a, b = self.pick(*counters).text, self.pick(*counters, Index("p", ""), Index("3", "")).text
        test = self.pick(f"{a} {self.pick('<', '>=', '!=', '==')} {b}", f"{self.read(counters)} > {self.constant()}")
        return [f"if ({test}) {{", *lines, "}"]

    def finish(self, counters: list[Index], scalars: list[str]) -> list[str]:
        """Uses what an inner loop has summed."""
        value, (matrix, home) = scalars[-1], self.target(counters)
        if self.chance(0.3):
            value = self.combine(self.pick("*", "+", "/"), value, self.pick(self.near(matrix, home), self.constant()))
        if self.is_float and self.chance(0.15):
            call = self.pick("sqrt", "sqrt", "exp", "log")
            suffix = "f" * (self.type == "f32")
            value = f"{value}.{call.replace('log', 'ln')}()" if self.is_rust else f"{call}{suffix}({value})"
        if self.chance(0.2):
            state = self.pick("total", *scalars[:-1], *scalars[:-1])
            return [f"{state} = {self.combine(self.pick('+', '<'), value, state)};"]
        return [f"{self.cell(matrix, *home)} = {value};"]

    def innermost(self, counters: list[Index], scalars: list[str]) -> list[str]:
        match self.weighted({"memory": 3, "recurrence": 3, "store": 1.5}):
            case "memory":
                matrix, home = self.target(self.pick(counters[:-1], [*counters[:-2], counters[-1]]))
                return [self.accumulate(self.cell(matrix, *home), counters, scalars)]
            case "recurrence":
                return [self.recurrence(counters, scalars)]
        matrix, home = self.target(counters)
        return [f"{self.cell(matrix, *home)} = {self.value(counters, scalars)};"]

    def header(self, outer: list[Index]) -> tuple[str, Index]:
        name, size = self.fresh("i"), self.pick(*self.sizes)
        low, high, limit = self.pick("0", "0", "0", "0", "1"), size, size
        if outer and self.chance(0.25):
            a, b = self.pick(*outer), self.pick(*outer)
            least = f"{a.text}.min({b.text})" if self.is_rust else f"({a.text} < {b.text} ? {a.text} : {b.text})"
            below = [(low, end, a.limit) for end in (a.text, f"{a.text} + 1", least)]
            low, high, limit = self.pick(*below, (a.text, size, size), (f"{a.text} + 1", size, size))
        elif self.chance(0.06):
            high = limit = self.pick("17", "24", "33")
        is_reversed = self.chance(0.1)
        if self.is_rust:
            text = f"for {name} in ({low}..{high}){'.rev()' * is_reversed} {{"
        elif is_reversed:
            text = f"for (I {name} = {high}; {name}-- > {low};) {{"
        else:
            text = f"for (I {name} = {low}; {name} < {high}; {name}++) {{"
        return text, Index(name, limit)

    def loop(self, outer: list[Index], scalars: list[str], summed: str | None = None) -> list[str]:
        """`summed` is a variable that the innermost loop is to add to."""
        header, counter = self.header(outer)
        counters, lines = [*outer, counter], []
        if len(counters) == self.levels:
            lines += [self.accumulate(summed, counters, scalars)] if summed else []
            if summed and self.chance(0.15):
                lines += self.finish(counters, [*scalars, summed])
            elif not summed or self.chance(0.08):
                lines += self.innermost(counters, scalars)
            return [header, *self.guarded(counters, lines), "}"]
        if self.chance(0.15):
            lines += self.guarded(counters, self.finish(counters, [self.value(counters, scalars, 0)]))
        if len(counters) + 1 == self.levels and self.chance(0.1):
            return [header, *lines, *self.twin_loops(counters, scalars), "}"]
        for _ in range(self.weighted({1: 6, 2: 1})):
            if not summed and self.chance(0.6 if len(counters) + 1 == self.levels else 0.15):
                name = self.fresh("s")
                lines.append(self.declare(name, self.value(counters, scalars, 0)))
                goes_on = len(counters) + 1 == self.levels or self.chance(0.5)
                inner = self.loop(counters, scalars, name) if goes_on else self.loop(counters, [*scalars, name])
                scalars = [*scalars, name]
                lines += self.guarded(counters, inner) + self.guarded(counters, self.finish(counters, scalars))
            else:
                lines += self.guarded(counters, self.loop(counters, scalars, summed))
        return [header, *lines, "}"]

    def twin_loops(self, outer: list[Index], scalars: list[str]) -> list[str]:
        """Two loops over one range with a load in common, which may be fused unless a result is in the way."""
        header, counter = self.header(outer)
        counters, lines = [*outer, counter], []
        common = self.read(counters)
        for _ in range(2):
            name = self.fresh("s")
            body = [f"{name} = {self.combine('+', name, self.combine('*', common, self.value(counters, scalars, 0)))};"]
            body += self.innermost(counters, scalars) if self.chance(0.3) else []
            lines += [self.declare(name, self.constant()), header, *body, "}", *self.finish(outer, [*scalars, name])]
            scalars = [*scalars, name] if self.chance(0.2) else scalars
        return lines

    def source(self) -> str:
        """The nest, and a function that takes its arguments from the driver's frame."""
        return self._rust() if self.is_rust else self._c()

    def _c(self) -> str:
        parameters, arguments = [f"I {size}" for size in SIZES], [f"frame->sizes[{k}]" for k in range(len(SIZES))]
        for k, matrix in enumerate(self.matrices):
            name, pointer = matrix.name, f"*{'restrict ' * self.is_restrict}{matrix.name}"
            forms = {"table": f"*{pointer}", "fixed": f"({pointer})[{FIXED_PITCH}]"}
            forms["variable"] = f"({pointer})[{name}_pitch]"
            parameters += [f"I {name}_pitch", f"T {forms.get(matrix.layout, pointer)}"]
            view = f"frame->views[{k}]"
            arguments += [f"{view}.pitch", f"(void *){view}.{'rows' if matrix.layout == 'table' else 'cells'}"]
        lines = [f"#define T {C_TYPES[self.type]}", f"#define I {self.index_type}"]
        lines += [f"__attribute__((noinline)) T {self.name}({', '.join(parameters)}) {{", *self.body, "return total; }"]
        call = f"*(T *)&frame->result = {self.name}({', '.join(arguments)});"
        return "\n".join([*lines, f"void run_{self.name}(struct frame *frame) {{ {call} }}", "#undef T", "#undef I\n"])

    def _rust(self) -> str:
        parameters, arguments = [f"{size}: usize" for size in SIZES], [f"frame.sizes[{k}]" for k in range(len(SIZES))]
        for k, matrix in enumerate(self.matrices):
            element, method = (f"Vec<{self.type}>", "rows") if matrix.layout == "table" else (self.type, "cells")
            parameters += [f"{matrix.name}_pitch: usize", f"{matrix.name}: &{'mut ' * matrix.is_written}[{element}]"]
            arguments += [f"frame.views[{k}].pitch", f"frame.views[{k}].{method}()"]
        lines = [f"#[inline(never)] #[no_mangle] pub fn {self.name}({', '.join(parameters)}) -> {self.type} {{"]
        call = f"frame.record(|frame| {self.name}({', '.join(arguments)}))"
        run = f'#[no_mangle] unsafe extern "C" fn run_{self.name}(frame: &mut Frame) {{ {call} }}\n'
        return "\n".join([*lines, *self.body, "total }", run])

    def description(self) -> str:
        """What the driver needs to know, as C."""
        reaches = [
            f"reach(&shapes[{k}], {rows}, {columns});"
            for k, matrix in enumerate(self.matrices)
            for rows, columns in sorted(matrix.limits)
        ]
        layouts = ", ".join(matrix.layout.upper() for matrix in self.matrices)
        traits = int(self.type[1:]) // 8, self.is_float, self.is_restrict, self.is_rust, self.levels
        return (
            f'NEST("{self.name}", {", ".join(str(int(trait)) for trait in traits)}, {" ".join(reaches)}, {layouts})\n'
        )
