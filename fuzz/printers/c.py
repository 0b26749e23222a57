"""Prints programs as C."""

import math

from fuzz import model as m
from fuzz.printers import OPERATORS, RUNTIME, braces, indent, own_calls


def c_type(type_: m.Type) -> str:
    if type_ == m.BOOL:
        return "_Bool"
    if type_.is_float or type_.bits in (8, 16, 32, 64, 128):
        return str(type_)
    return f"{'signed' if type_.signed else 'unsigned'} _BitInt({type_.bits})"


def literal(type_: m.Type, value: float) -> str:
    if math.isinf(value):
        return f"({type_})({'-' if value < 0 else ''}__builtin_inf())"
    if type_.is_float:
        return f"({type_})({float(value)!r})"
    if type_ == m.I32 and 0 <= value < 1 << 31:
        return str(value)
    if type_.bits > 64 and abs(value) >= 1 << 31:
        return f"({type_})((u128){int(value) >> 64 & m.U64.greatest:#x}ull << 64 | {int(value) & m.U64.greatest:#x}ull)"
    return f"({c_type(type_)}){value if abs(value) < 1 << 31 else f'{int(value) % (1 << 64):#x}ull'}"


class CPrinter:
    def __init__(self, program: m.Program) -> None:
        self.program = program
        self.walking: dict[int, m.Loop] = {}
        self.cursors: dict[m.Expr, int] = dict(program.cursors)

    def function(self) -> list[str]:
        program = self.program
        arrays = [
            f"{'' if program.writes(k) else 'const '}{self.element_type(k)} *"
            f"{'restrict ' * (array.access == 'restrict')}a{k}"
            if array.access != "local"
            else "void *"
            for k, array in enumerate(program.arrays)
        ]
        arrays += ["void *"] * (m.ARRAYS - len(arrays))
        parameters = [*arrays, *(f"u64 {parameter.name}" for parameter in m.PARAMETERS), "struct frame *frame"]
        lines = [f"{array.type} a{k}[{array.length}] = {{}};" for k, array in enumerate(program.arrays) if array.length]
        for each in program.variables:
            home = self.cursors.get(each.target)
            declared = f"{c_type(each.target.type)} " if home is None else f"__typeof__(a{home} + 0) "
            lines.append(declared + " ".join(self.statement(each)))
        lines += self.block(program.body)
        for k, result in enumerate(program.results):
            lines.append(f"frame->{'reals' if result.type.is_float else 'results'}[{k}] = {self.expr(result)};")
        return braces(f"{self.attributes()} void {program.name}({', '.join(parameters)})".lstrip(), lines)

    def attributes(self) -> str:
        return self.program.dialect.attributes

    def element_type(self, k: int) -> str:
        array = self.program.arrays[k]
        return f"{array.type}{' __seg_gs' * array.segment}"

    def block(self, block: m.Block) -> list[str]:
        return [line for statement in block for line in self.statement(statement)]

    def statement(self, statement: m.Stmt) -> list[str]:
        match statement:
            case m.Assign(target, m.Binary(_, "add", left, step)) if target == left and target in self.cursors:
                return [f"{target.name} += {self.expr(step)};"]
            case m.Assign(target, value) if target in self.cursors:
                return [f"{target.name} = a{self.cursors[target]} + {self.expr(value)};"]
            case m.Assign(target, value):
                return [f"{target.name} = {self.expr(value)};"]
            case m.Store(target, value, streaming=True):
                return [f"__builtin_nontemporal_store(({target.type}){self.expr(value)}, &{self.written(target)});"]
            case m.Prefetch(k, index):
                array = self.program.arrays[k]
                return [f"__builtin_prefetch((void *)((u64)a{k} + (u64){self.expr(index)} * sizeof({array.type})));"]
            case m.Local(name, size, body):
                return ["{", *indent([f"u8 {name}[{size}];", *self.block(body)]), "}"]
            case m.Fill(name, value):
                return [f"fuzz_fill({name}, {self.expr(value)}, sizeof {name});"]
            case m.Show(name):
                return [f"fuzz_show({name}, sizeof {name});"]
            case m.Store(target, value):
                return [f"{self.written(target)} = {self.expr(value)};"]
            case m.Transfer(target, source, addend):
                return [f"transfer_{target.type}(&{self.written(target)}, &{self.expr(source)}, {self.expr(addend)});"]
            case m.Copy(target, source):
                return [f"__builtin_memcpy({self.bytes(target)}, {self.bytes(source)}, {target.type.bits // 8});"]
            case m.Push(value):
                return [f"push(frame, {self.expr(value)});"]
            case m.Visit(target):
                return [f"fuzz_visit(&{self.written(target)});"]
            case m.Assume(condition):
                return [f"if (!{self.expr(condition)}) __builtin_unreachable();"]
            case m.If(condition, taken, otherwise):
                lines = braces(f"if ({self.expr(condition)})", self.block(taken))
                return lines[:-1] + braces("} else", self.block(otherwise)) if otherwise else lines
            case m.Switch(value, cases, otherwise):
                arms = [(" ".join(f"case {label}:" for label in case.labels), case.body) for case in cases]
                arms.append(("default:", otherwise))
                lines = [line for labels, body in arms for line in [labels, *indent([*self.block(body), "break;"])]]
                return braces(f"switch ({self.expr(value)})", lines)
            case m.Break(counter):
                return [f"goto after_{counter};"]
            case m.Panic(code):
                return [f"fuzz_panic({code});"]
            case m.Loop(counter):
                return [
                    "{",
                    *indent([f"__label__ after_{counter.name};", *self.loop(statement)]),
                    f"after_{counter.name}:;",
                    "}",
                ]
        raise AssertionError(statement)

    def loop(self, loop: m.Loop) -> list[str]:
        i, type_ = loop.counter.name, loop.counter.type
        end = loop.end and self.expr(loop.end)
        pragma = [f"#pragma clang loop {loop.pragma}"] if loop.pragma else []
        if loop.style == "reversed":
            header = f"for ({type_} {i} = {end}; {i} > {loop.start};)"
            return pragma + braces(header, [f"{i}--;", *self.loop_body(loop)])
        test = f"{i} {'<=' if loop.style == 'inclusive' else '<'} {end}" if end else ""
        walked = self.walked(loop)
        pointers = [f"{self.element_type(k)} *p{k} = ({self.element_type(k)} *)a{k};" for k in walked]
        if walked and end:
            test = f"p{walked[0]} {'!=' if loop.step == 1 else '<'} a{walked[0]} + {end}"
        steps = ", ".join(f"{name} += {loop.step}" for name in [i, *(f"p{k}" for k in walked)])
        self.walking |= dict.fromkeys(walked, loop)
        body = self.loop_body(loop)
        for k in walked:
            del self.walking[k]
        return pointers + pragma + braces(f"for ({type_} {i} = {loop.start}; {test}; {steps})", body)

    def walked(self, loop: m.Loop) -> list[int]:
        return m.walked_arrays(self.program, loop)

    def loop_body(self, loop: m.Loop) -> list[str]:
        return self.block(loop.body)

    def written(self, target: m.Load) -> str:
        return self.expr(target)

    def bytes(self, access: m.Load) -> str:
        return f"&{self.expr(self.program.element(access))}"

    def expr(self, expr: m.Expr) -> str:
        match expr:
            case m.Const(type_, value):
                return literal(type_, value)
            case m.Var(_, name):
                return f"(u64)({name} - a{self.cursors[expr]})" if expr in self.cursors else name
            case m.StoredCount():
                return "frame->count"
            case m.Load(type_, byte=int(byte)):
                return f"LOOSE({type_}, &{self.expr(self.program.element(expr))}, {byte})"
            case m.Load(_, k, m.Var(_, name) as index) if self.cursors.get(index) == k:
                return f"{name}[0]"
            case m.Load(_, k, index) if k in self.walking:
                return f"p{k}[{m.walk_offset(self.walking[k], index)}]"
            case m.Load(type_, k, index):
                indirect = self.program.arrays[k].access == "indirect"
                return f"{f'(({type_} *)frame->base[{k}])' if indirect else f'a{k}'}[{self.expr(index)}]"
            case m.Lookup(type_, table, index):
                entries = ", ".join(f"{entry % (1 << 64 if entry < -999 else 1 << type_.bits)}u" for entry in table)
                return f"({{ static const {type_} table[] = {{{entries}}}; table[{self.expr(index)}]; }})"
            case m.Compare(_, op, left, right):
                return f"({self.expr(left)} {op} {self.expr(right)})"
            case m.Overflows(_, op, left, right):
                return f"OVERFLOWS({op}, {c_type(left.type)}, {self.expr(left)}, {self.expr(right)})"
            case m.Cast(type_, value, "saturate"):
                bounds = f"{literal(type_, type_.least)}, {literal(type_, type_.greatest)}"
                return f"SATURATE({c_type(type_)}, {bounds}, {self.expr(value)})"
            case m.Cast(type_, value):
                return f"({c_type(type_)}){self.expr(value)}"
            case m.Select(type_, condition, taken, otherwise):
                return f"({c_type(type_)})({self.expr(condition)} ? {self.expr(taken)} : {self.expr(otherwise)})"
            case m.Call(type_, name, value):
                return f"({type_}){name}({self.expr(value)})"
            case m.Unary(_, _, value):
                return unary(expr, self.expr(value))
            case m.Binary(_, _, left, right):
                return binary(expr, self.expr(left), self.expr(right))
        raise AssertionError(expr)


def unary(expr: m.Unary, value: str) -> str:
    if expr.op == "neg":
        return f"(-{value})"
    if expr.op == "pure":
        return f"fuzz_pure({value})"
    if not expr.value.type.is_float:
        bits, unsigned = expr.type.bits, f"({c_type(m.Type('u', expr.type.bits))}){value}"
        calls = {"popcount": f"popcountg({unsigned})", "bswap": f"bswap{bits}({unsigned})"}
        return f"({c_type(expr.type)})__builtin_" + calls.get(expr.op, f"{expr.op}g({unsigned}, {bits})")
    name = ("fabs" if expr.op == "abs" else expr.op) + ("f" if expr.value.type == m.F32 else "")
    return f"({expr.type})__builtin_{name}({value})"


def binary(expr: m.Binary, left: str, right: str) -> str:
    type_, name = expr.type, c_type(expr.type)
    if expr.op in ("min", "max") and type_.is_float:
        return f"__builtin_f{expr.op}{'f' * (type_ == m.F32)}({left}, {right})"
    if expr.op in ("min", "max"):
        return f"{expr.op.upper()}({name}, {left}, {right})"
    if expr.op in ("addsat", "subsat"):
        return f"__builtin_elementwise_{expr.op[:3]}_sat(({name}){left}, ({name}){right})"
    if expr.flag == "reassoc":
        return f"reassociable_add_{type_}({left}, {right})"
    may_wrap = expr.op in ("add", "sub", "mul", "shl") and not (expr.flag == "nowrap" and type_.signed)
    if may_wrap and not type_.is_float and type_ not in (m.U32, m.U64):
        unsigned = m.U32 if type_.bits <= 32 else m.U64 if type_.bits <= 64 else m.U128
        left, right = f"({unsigned}){left}", f"({unsigned}){right}"
    text = f"({left} {OPERATORS[expr.op]} {right})"
    return text if type_.is_float or type_ in (m.U32, m.U64) else f"({name}){text}"


def prelude(programs: list[m.Program]) -> str:
    declarations = [
        f"[[gnu::const]] {call.type if call.type.is_float else 'long'} {call.name}({call.value.type});\n"
        for call in own_calls(programs)
    ]
    return (RUNTIME / "frame.h").read_text() + "".join(declarations)


def print_c(programs: list[m.Program]) -> str:
    functions = ["\n".join(CPrinter(program).function()) for program in programs]
    return "\n\n".join([prelude(programs), *functions]) + "\n"


def print_callers(programs: list[m.Program]) -> str:
    """Another file, for LTO to inline the programs into. The driver calls these in their place."""
    types = ["void *"] * m.ARRAYS + ["__UINT64_TYPE__ "] * len(m.PARAMETERS) + ["void *"]
    parameters = ", ".join(f"{type_}x{k}" for k, type_ in enumerate(types))
    arguments = ", ".join(f"x{k}" for k in range(len(types)))
    return "".join(
        f'[[gnu::visibility("hidden")]] void {name}({parameters});\n'
        f"void calling_{name}({parameters}) {{ {name}({arguments}); }}\n"
        for name in (program.name for program in programs)
    )
