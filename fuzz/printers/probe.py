"""Prints the probe: a program in C, whatever its language, with every access and every promise checked.

The driver runs it first. It rejects an input on which the program is undefined, and it measures which elements the
program touches, so that the real run gets buffers of exactly that size.
"""

from dataclasses import replace

from fuzz import model as m
from fuzz.printers import OPERATORS, RUNTIME, c


class ProbePrinter(c.CPrinter):
    def __init__(self, program: m.Program) -> None:
        super().__init__(program)
        self.cursors = {}

    def attributes(self) -> str:
        return ""

    def element_type(self, k: int) -> str:
        return str(self.program.arrays[k].type)

    def statement(self, statement: m.Stmt) -> list[str]:
        match statement:
            case m.Assume(condition):
                return [f"REQUIRE({self.expr(condition)});"]
            case m.Transfer(target, source, addend):
                apart = f"REQUIRE({self.address(target, write=True)} != {self.address(source, write=False)});"
                return [apart, *self.statement(m.Store(target, m.Binary(target.type, "add", source, addend)))]
            case m.Assign(target) if target in dict(self.program.cursors):
                return [*super().statement(statement), f"probe_cursor({target.name});"]
            case m.Copy(target, source):
                places = f"char *to = {self.address(target, write=True)}, *from = {self.address(source, write=False)};"
                size = target.type.bits // 8
                return [
                    f"{{ {places} REQUIRE(__builtin_labs(to - from) >= {size}); __builtin_memcpy(to, from, {size}); }}"
                ]
            case m.Store(streaming=True):
                return super().statement(replace(statement, streaming=False))
            case m.Prefetch(_, index):
                return [f"(void){self.expr(index)};"]
            case m.Local(name):
                return ["{", f"int {name}_is_filled = 0;", *super().statement(statement), "}"]
            case m.Fill(name):
                return [*super().statement(statement), f"{name}_is_filled = 1;"]
            case m.Show(name):
                return [f"REQUIRE({name}_is_filled);", *super().statement(statement)]
            case m.Push():
                return ["probe_step();", *super().statement(statement)]
        return super().statement(statement)

    def loop(self, loop: m.Loop) -> list[str]:
        """Whole arrays must exist for a loop that takes their end or slices them."""
        loop = replace(loop, pragma="")
        if loop.end is None:
            return super().loop(loop)
        end = self.expr(loop.end)
        walked = m.walked_arrays(self.program, loop)
        reach = [f"REQUIRE({end} >= 0); if ({end} > 0) probe_touch({k}, {end} - 1, 0);" for k in walked]
        return reach + super().loop(loop)

    def walked(self, loop: m.Loop) -> list[int]:
        return []

    def loop_body(self, loop: m.Loop) -> list[str]:
        lines = ["probe_step();", *super().loop_body(loop)]
        counter = loop.counter
        may_wrap = not counter.type.signed and self.program.language != "rust" and loop.style != "walk"
        return (
            lines if may_wrap else [*lines, f"REQUIRE(!OVERFLOWS(add, {counter.type}, {counter.name}, {loop.step}));"]
        )

    def written(self, target: m.Load) -> str:
        return self.access(target, write=True)

    def address(self, access: m.Load, write: bool) -> str:
        k, index, span = access.array, self.expr(access.index), self.program.span(access)
        if access.index.type.bits > 64:
            index = self.checked(access.index, None, "REQUIRE(!OVERFLOWS(add, i32, x, 0))", "(i64)x")
        if self.program.language == "c" and access.index.type == m.U64:
            # In C, an unsigned index that has wrapped is a huge one, not a negative one.
            index = f"({{ i64 index_ = (i64)({index}); REQUIRE(index_ >= 0); index_; }})"
        if length := self.program.arrays[k].length:
            return f"(void *)(a{k} + probe_inside({index}, {span}, {length}))"
        return f"probe_touch_all({k}, {index}, {span}, {int(write)})"

    def access(self, access: m.Load, write: bool) -> str:
        type_, address = access.type, self.address(access, write)
        return f"(*({type_} *){address})" if access.byte is None else f"LOOSE({type_}, {address}, {access.byte})"

    def expr(self, expr: m.Expr) -> str:
        promises = self.program.dialect.promises
        if not (promises and expr.type.is_float):
            return self.defined(expr)
        if isinstance(expr, m.Binary) and expr.op not in ("min", "max") and m.Promise.EXACT in promises:
            check = f"probe_exact('{OPERATORS[expr.op]}', x, y)"
            return self.checked(expr.left, expr.right, check, c.binary(expr, "x", "y"))
        if isinstance(expr, m.Binary) and expr.op == "div" and m.Promise.UNSIGNED_ZEROS in promises:
            return f"({expr.type})probe_float({self.checked(expr.left, expr.right, 'REQUIRE(y != 0)', 'x / y')})"
        return f"({expr.type})probe_float({self.defined(expr)})"

    def defined(self, expr: m.Expr) -> str:
        match expr:
            case m.Load():
                return self.access(expr, write=False)
            case m.Lookup(type_, table, index):
                inside = super().expr(m.Lookup(type_, table, m.Var(index.type, "x")))
                return self.checked(index, None, f"DEFINED((u64)x < {len(table)})", inside)
            case m.Binary(type_, _, left, right) if check := _binary_check(expr):
                return self.checked(left, right, check, c.binary(expr, "x", "y"))
            case m.Compare(_, op, left, right, "samesign"):
                return self.checked(left, right, f"REQUIRE(!((x ^ y) >> {left.type.bits - 1}))", f"x {op} y")
            case m.Cast(type_, value, "fits"):
                check = f"REQUIRE(!OVERFLOWS(add, {c.c_type(type_)}, x, 0))"
                return self.checked(value, None, check, f"({c.c_type(type_)})x")
            case m.Cast(type_, value, "") if value.type.is_float and not type_.is_float:
                check = f"REQUIRE(x >= {type_.least}.0 && x < {type_.greatest}.0)"
                return self.checked(value, None, check, f"({c.c_type(type_)})x")
            case m.Unary(_, "pure", value):
                return self.checked(value, None, "REQUIRE(x != 0)", c.unary(expr, "x"))
            case m.Unary(_, "lrint" | "lround", value):
                return self.checked(value, None, "REQUIRE(__builtin_fabs(x) < __LONG_MAX__ / 2)", c.unary(expr, "x"))
        return super().expr(expr)

    def checked(self, x: m.Expr, y: m.Expr | None, check: str, result: str) -> str:
        operands = f"x = {self.expr(x)}" + (f", y = {self.expr(y)}" if y else "")
        return f"({{ {c.c_type(x.type)} {operands}; {check}; {result}; }})"


def _binary_check(expr: m.Binary) -> str:
    type_ = expr.type
    if expr.flag == "nowrap":
        return f"REQUIRE(!OVERFLOWS({expr.op}, {c.c_type(type_)}, x, y))"
    if expr.flag == "disjoint":
        return "REQUIRE(!(x & y))"
    if expr.flag == "nnan":
        return f"REQUIRE(x == x && y == y && !__builtin_isnan({c.binary(expr, 'x', 'y')}))"
    if expr.op in ("shl", "shr"):
        return f"REQUIRE(y >= 0 && y < {type_.bits})"
    if expr.op in ("div", "rem") and not type_.is_float:
        overflow = f" && (x != {c.literal(type_, type_.least)} || y != -1)" if type_.signed else ""
        return f"DEFINED(y != 0{overflow})"
    return ""


def _description(program: m.Program) -> str:
    arrays = ", ".join(
        f"{{{array.type.bits // 8}, {int(array.type.is_float)}, CONTENT_{array.content.upper()}, {int(array.segment)}}}"
        for array in program.arrays
    )
    first, second = program.overlap or (0, 0)
    fields = f"{program.seed}u, {int(program.language == 'rust')}, {int(program.dialect.promises)}, "
    fields += "".join(
        f"{int(each in program.dialect.extras)}, " for each in (m.Extra.FLOAT_TRAPS, m.Extra.SIGNALLING_NANS)
    )
    fields += f"{first}, {second}, {len(program.arrays)}"
    return f'    {{"{program.name}", {fields}, {{{arrays}}}}},'


def print_probe(programs: list[m.Program]) -> str:
    lines = [c.prelude(programs), (RUNTIME / "probe.h").read_text()]
    lines += [line for program in programs for line in ProbePrinter(program).function()]
    lines += ["const struct program programs[] = {", *map(_description, programs), "    {0},", "};"]
    return "\n".join(lines) + "\n"
