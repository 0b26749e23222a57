"""Prints programs as Rust, with checked indexing, ranges and iterators."""

import math

from fuzz import model as m
from fuzz.printers import OPERATORS, RUNTIME, braces, own_calls

METHODS = {"min": "min", "max": "max", "addsat": "saturating_add", "subsat": "saturating_sub"}


def literal(type_: m.Type, value: float) -> str:
    if type_ == m.BOOL:
        return "true" if value else "false"
    if math.isinf(value):
        return f"{type_}::{'NEG_' if value < 0 else ''}INFINITY"
    text = f"{value!r}{type_}"
    return f"({text})" if text.startswith("-") else text


class RustPrinter:
    def __init__(self, program: m.Program) -> None:
        self.program = program
        self.walking: dict[int, m.Loop] = {}
        self.counters: tuple[str, ...] = ()

    def function(self) -> list[str]:
        program = self.program
        arrays = ["_: *mut [u8]"] * m.ARRAYS
        for k, array in enumerate(program.arrays):
            if array.access in ("plain", "restrict"):
                arrays[k] = f"a{k}: &{'mut ' * program.writes(k)}[{array.type}]"
        scalars = [f"{parameter.name}: u64" for parameter in m.PARAMETERS]
        parameters = ", ".join([*arrays, *scalars, "frame: *mut Frame", "pushed: &mut Vec<u32>"])
        lines = [
            f"let mut a{k} = [0{each.type}; {each.length}];" for k, each in enumerate(program.arrays) if each.length
        ]
        lines += [f"let mut {each.target.name} = {self.expr(each.value)};" for each in program.variables]
        lines += self.block(program.body)
        for k, result in enumerate(program.results):
            lines.append(f"(*frame).{'reals' if result.type.is_float else 'results'}[{k}] = {result.name} as _;")
        return ["#[no_mangle]", *braces(f"pub unsafe fn {program.name}({parameters})", lines)]

    def block(self, block: m.Block) -> list[str]:
        return [line for statement in block for line in self.statement(statement)]

    def statement(self, statement: m.Stmt) -> list[str]:
        match statement:
            case m.Assign(target, value) | m.Store(target, value):
                return [f"{self.expr(target)} = {self.expr(value)};"]
            case m.Transfer(target, source, addend):
                total = binary(m.Binary(target.type, "add", source, addend), "(*from)", "addend")
                helper = f"fn transfer(to: &mut {target.type}, from: &{target.type}, addend: {target.type})"
                # Both pointers come from one slice, which only raw pointers can express.
                operands = f"({self.expr(addend)}, &raw const {self.expr(source)}, &raw mut {self.expr(target)})"
                lines = [f"{helper} {{ *to = {total}; }}", f"let (addend, from, to) = {operands};"]
                return braces("unsafe", [*lines, "transfer(&mut *to, &*from, addend);"])
            case m.Copy(target, source):
                size = target.type.bits // 8
                return [f"std::ptr::copy_nonoverlapping({self.bytes(source)}, {self.bytes(target)}, {size});"]
            case m.Push(value):
                return [f"pushed.push({self.expr(value)});"]
            case m.Visit(target):
                return [f"fuzz_visit((&raw mut {self.expr(target)}).cast());"]
            case m.Local(name, size, body):
                return braces(
                    "", [f"let mut {name} = [std::mem::MaybeUninit::<u8>::uninit(); {size}];", *self.block(body)]
                )
            case m.Fill(name, value):
                return [f"fuzz_fill({name}.as_mut_ptr().cast(), {self.expr(value)}, {name}.len() as i32);"]
            case m.Show(name):
                return [f"fuzz_show({name}.as_ptr().cast(), {name}.len() as i32);"]
            case m.Assume(condition):
                return [f"std::hint::assert_unchecked({self.expr(condition)});"]
            case m.If(condition, taken, otherwise):
                lines = braces(f"if {self.expr(condition)}", self.block(taken))
                return lines[:-1] + braces("} else", self.block(otherwise)) if otherwise else lines
            case m.Switch(value, cases, otherwise):
                arms = [(" | ".join(map(str, case.labels)), case.body) for case in cases] + [("_", otherwise)]
                lines = [line for labels, body in arms for line in braces(f"{labels} =>", self.block(body))]
                return braces(f"match {self.expr(value)}", lines)
            case m.Break(counter):
                return [f"break '{counter};"]
            case m.Panic(code):
                # A message points to its variables, which puts them on the stack.
                shown = "".join(f" at {{{counter}}}" for counter in self.counters) * (code % 2)
                return [f'panic!("check {code}{shown}");']
            case m.Loop():
                self.counters += (statement.counter.name,)
                lines = self.loop(statement)
                self.counters = self.counters[:-1]
                return lines
        raise AssertionError(statement)

    def loop(self, loop: m.Loop) -> list[str]:
        i, start = loop.counter.name, literal(loop.counter.type, loop.start)
        end = self.expr(loop.end) if loop.end else ""
        inclusive = "=" if loop.style == "inclusive" else ""
        reloads = loop.end and any(isinstance(node, m.Load | m.StoredCount) for node in m.nodes(loop.end))
        if loop.style == "reversed":
            return braces(f"'{i}: for {i} in ({start}..{end}).rev()", self.block(loop.body))
        if reloads or not end:
            header = f"while {i} <{inclusive} {end}" if end else "loop"
            return [
                f"let mut {i} = {start};",
                *braces(f"'{i}: {header}", [*self.block(loop.body), f"{i} += {loop.step};"]),
            ]
        if walked := m.walked_arrays(self.program, loop):
            return self.walk(loop, walked, end)
        steps = f"({start}..{inclusive}{end})" + (f".step_by({loop.step})" if loop.step > 1 else "")
        return braces(f"'{i}: for {i} in {steps}", self.block(loop.body))

    def walk(self, loop: m.Loop, walked: list[int], end: str) -> list[str]:
        """Zips the arrays' iterators, or their chunks."""
        pattern = iterator = ""
        for k in walked:
            suffix = "_mut" * self.program.writes(k)
            items = f"a{k}[..{end} as usize]." + (
                f"chunks{suffix}({loop.step})" if loop.step > 1 else f"iter{suffix}()"
            )
            pattern, iterator = (f"({pattern}, p{k})", f"{iterator}.zip({items})") if pattern else (f"p{k}", items)
        self.walking = dict.fromkeys(walked, loop)
        body = [f"let {loop.counter.name} = (step * {loop.step}) as {loop.counter.type};", *self.block(loop.body)]
        self.walking = {}
        return braces(f"'{loop.counter.name}: for (step, {pattern}) in {iterator}.enumerate()", body)

    def array(self, k: int) -> str:
        array = self.program.arrays[k]
        return f"(&mut *stored::<{array.type}>(frame, {k}))" if array.access == "indirect" else f"a{k}"

    def bytes(self, access: m.Load) -> str:
        elements = f"{self.array(access.array)}[{self.expr(access.index)} as usize..][..{self.program.span(access)}]"
        borrow = "mut" if self.program.writes(access.array) else "const"
        return f"((&raw {borrow} {elements}) as *mut u8).add({access.byte})"

    def expr(self, expr: m.Expr) -> str:
        match expr:
            case m.Const(type_, value):
                return literal(type_, value)
            case m.Var(_, name):
                return name
            case m.StoredCount():
                return "(*frame).count"
            case m.Load(_, k, index) if k in self.walking:
                loop = self.walking[k]
                return f"p{k}[{m.walk_offset(loop, index)}]" if loop.step > 1 else f"(*p{k})"
            case m.Load(type_, byte=int()):
                return f"(*{self.bytes(expr)}.cast::<Loose<{type_}>>()).0"
            case m.Load(_, k, index):
                return f"{self.array(k)}[{self.expr(index)} as usize]"
            case m.Lookup(type_, table, index):
                constant = f"static TABLE: [{type_}; {len(table)}] = {list(table)};"
                return f"({{ {constant} &TABLE }})[{self.expr(index)} as usize]"
            case m.Compare(_, op, left, right):
                return f"({self.expr(left)} {op} {self.expr(right)})"
            case m.Overflows(_, op, left, right):
                return f"{self.expr(left)}.checked_{op}({self.expr(right)}).is_none()"
            case m.Cast(type_, value):
                return f"({self.expr(value)} as {type_})"
            case m.Select(_, condition, taken, otherwise):
                return f"(if {self.expr(condition)} {{ {self.expr(taken)} }} else {{ {self.expr(otherwise)} }})"
            case m.Call(_, name, value):
                return f"{name}({self.expr(value)})"
            case m.Unary(type_, op, value):
                forms = {
                    "neg": "(-{})",
                    "log": "{}.ln()",
                    "lrint": "({}.round_ties_even() as i64)",
                    "lround": "({}.round() as i64)",
                    "popcount": f"({{}}.count_ones() as {type_})",
                    "clz": f"({{}}.leading_zeros() as {type_})",
                    "ctz": f"({{}}.trailing_zeros() as {type_})",
                    "bswap": "{}.swap_bytes()",
                    "pure": "fuzz_pure({})",
                }
                return forms.get(op, f"{{}}.{op}()").format(self.expr(value))
            case m.Binary(_, _, left, right):
                return binary(expr, self.expr(left), self.expr(right))
        raise AssertionError(expr)


def binary(expr: m.Binary, left: str, right: str) -> str:
    """The operators wrap, or panic where overflow checks are on."""
    if expr.flag == "nowrap":
        return f"{left}.unchecked_{expr.op}({right})"
    if expr.op in METHODS:
        return f"{left}.{METHODS[expr.op]}({right})"
    return f"({left} {OPERATORS[expr.op]} {right})"


PRELUDE = """
extern "C" {
    fn fuzz_visit(byte: *mut u8);
    fn fuzz_fill(bytes: *mut u8, value: u8, size: i32);
    fn fuzz_show(bytes: *const u8, size: i32);
    fn fuzz_pure(divisor: u32) -> u32;
}

#[repr(C, packed)]
struct Loose<T>(T);

#[inline(always)]
unsafe fn stored<T>(frame: *mut Frame, array: usize) -> *mut [T] {
    std::ptr::slice_from_raw_parts_mut((*frame).base[array].cast(), (*frame).length[array] as usize)
}
"""


def print_rust(programs: list[m.Program]) -> str:
    functions = ["\n".join(RustPrinter(program).function()) for program in programs]
    own = [f'extern "C" {{ fn {call.name}(x: {call.value.type}) -> {call.type}; }}' for call in own_calls(programs)]
    return "\n".join([(RUNTIME / "frame.rs").read_text() + PRELUDE, *own, *functions]) + "\n"
