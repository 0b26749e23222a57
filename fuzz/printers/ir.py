"""Prints programs as LLVM IR, with every poison flag that the model allows. Variables are stack slots."""

import struct

from fuzz import model as m
from fuzz.printers import own_calls

LIBM = ("sqrt", "sin", "cos", "exp", "log")
_FRAME_FIELDS = f"[{m.ARRAYS} x ptr], [{m.ARRAYS} x i64], i64, [{m.RESULTS} x i64], [{m.RESULTS} x double]"
PRELUDE = f"""\
%frame = type {{ {_FRAME_FIELDS}, ptr, i64, i64 }}
declare void @fuzz_panic(i32 signext) cold noreturn
declare void @fuzz_grow(ptr) cold
declare void @fuzz_visit(ptr)
declare i32 @fuzz_pure(i32 signext) nounwind willreturn memory(none)
declare void @fuzz_fill(ptr, i8 zeroext, i32 signext)
declare void @fuzz_show(ptr, i32 signext)
""" + "".join(
    f"declare {type_} @{name}{suffix}({type_}) nounwind willreturn memory(errnomem: write)\n"
    for name in LIBM
    for type_, suffix in (("float", "f"), ("double", ""))
)
# The metadata that clang makes of each pragma.
HINTS = {
    "vectorize(disable)": '"llvm.loop.vectorize.width", i32 1',
    "vectorize(enable)": '"llvm.loop.vectorize.enable", i1 true',
    "vectorize_width(4)": '"llvm.loop.vectorize.width", i32 4',
    "vectorize_width(16)": '"llvm.loop.vectorize.width", i32 16',
    "vectorize_predicate(enable)": '"llvm.loop.vectorize.predicate.enable", i1 true',
    "interleave(disable)": '"llvm.loop.interleave.count", i32 1',
    "interleave_count(2)": '"llvm.loop.interleave.count", i32 2',
    "unroll(disable)": '"llvm.loop.unroll.disable"',
    "unroll_count(3)": '"llvm.loop.unroll.count", i32 3',
}
BASE, _LENGTH, COUNT, RESULTS, REALS, PUSHED, PUSHED_LENGTH, PUSHED_CAPACITY = range(8)
PREDICATES = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}


def ir_type(type_: m.Type) -> str:
    return {m.F32: "float", m.F64: "double"}.get(type_, f"i{type_.bits}")


def _sign(type_: m.Type) -> str:
    return "s" if type_.signed else "u"


def _transfer_function(name: str) -> str:
    return f"""\
define internal void @transfer.{name}(ptr noalias %to, ptr noalias %from, {name} %addend) alwaysinline {{
  %old = load {name}, ptr %from
  %new = {"add" if name.startswith("i") else "fadd"} {name} %old, %addend
  store {name} %new, ptr %to
  ret void
}}
"""


def _cast_opcode(cast: m.Cast) -> str | None:
    source, target, fits = cast.value.type, cast.type, cast.flag == "fits"
    if source.is_float and target.is_float:
        return "fpext" if target.bits > source.bits else "fptrunc"
    if source.is_float or target.is_float:
        return f"fpto{_sign(target)}i" if source.is_float else f"{_sign(source)}itofp"
    if target.bits < source.bits:
        return f"trunc n{_sign(target)}w" if fits else "trunc"
    if target.bits == source.bits:
        return None
    if fits and source.signed and not target.signed:
        return "zext nneg"
    return "sext" if source.signed else "zext"


def _binary_opcode(expr: m.Binary) -> str:
    type_ = expr.type
    if type_.is_float:
        return f"f{expr.op} {expr.flag}"
    if expr.op in ("div", "rem"):
        return _sign(type_) + expr.op
    if expr.op == "shr":
        return "ashr" if type_.signed else "lshr"
    return f"{expr.op} " + (f"n{_sign(type_)}w" if expr.flag == "nowrap" else expr.flag)


def _speculatable(expr: m.Expr) -> bool:
    """Whether evaluating it can at worst give poison."""
    return not any(
        isinstance(node, m.Load | m.Lookup | m.Call)
        or (isinstance(node, m.Binary | m.Unary) and node.op in ("div", "rem", "pure", *LIBM))
        for node in m.nodes(expr)
    )


class IrPrinter:
    def __init__(self, program: m.Program, metadata: list[str]) -> None:
        self.program, self.metadata = program, metadata
        # The slot and the size of each buffer that is in scope.
        self.locals: dict[str, tuple[str, int]] = {}
        self.tables: list[str] = []
        self.slots: dict[str, str] = {}
        self.lines: list[str] = []
        self.exits: dict[str, str] = {}
        self.cursors: dict[m.Expr, int] = dict(program.cursors)
        self.names = 0

    def function(self) -> list[str]:
        program = self.program
        restrict = [k for k, array in enumerate(program.arrays) if array.access == "restrict"]
        parameters = [f"{self.pointer(k)} {'noalias ' * (k in restrict)}%a{k}" for k in range(m.ARRAYS)]
        for k, array in enumerate(program.arrays):
            if array.length:
                parameters[k], self.slots[f"a{k}"] = f"ptr %unused{k}", f"[{array.length} x {ir_type(array.type)}]"
                self.emit(f"call void @llvm.memset(ptr %a{k}, i8 0, i64 {array.length * array.type.bits // 8}, i1 0)")
        parameters += [f"i64 %{parameter.name}" for parameter in m.PARAMETERS] + ["ptr %frame"]
        self.block(program.variables + program.body)
        for k, result in enumerate(program.results):
            type_, field = (m.F64, REALS) if result.type.is_float else (m.U64, RESULTS)
            self.store(result if result.type == type_ else m.Cast(type_, result), self.field(field, k))
        slots = [f"  %{name} = alloca {type_}" for name, type_ in self.slots.items()]
        return [
            *self.tables,
            f"define void @{program.name}({', '.join(parameters)}) {program.dialect.attributes} {{",
            *slots,
            *self.lines,
            "  ret void",
            "}",
        ]

    def pointer(self, k: int) -> str:
        """The type of a pointer into an array."""
        return "ptr addrspace(256)" if k < len(self.program.arrays) and self.program.arrays[k].segment else "ptr"

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def emit(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}")

    def compute(self, instruction: str) -> str:
        name = self.fresh("%t")
        self.emit(f"{name} = {instruction}")
        return name

    def end_block(self, terminator: str, following: str | None = None) -> None:
        self.emit(terminator)
        self.lines.append(f"{following or self.fresh('dead')}:")

    def field(self, *path: int) -> str:
        return self.compute("getelementptr inbounds %frame, ptr %frame, i32 0" + "".join(f", i32 {k}" for k in path))

    def slot(self, variable: m.Var) -> str:
        # Two loops in a row may have counters of one name and different types.
        name = f"{variable.name}.{ir_type(variable.type)}"
        self.slots[name] = self.pointer(self.cursors[variable]) if variable in self.cursors else ir_type(variable.type)
        return f"%{name}"

    def typed(self, expr: m.Expr) -> str:
        return f"{ir_type(expr.type)} {self.expr(expr)}"

    def store(self, value: m.Expr, address: str) -> None:
        self.emit(f"store {self.typed(value)}, ptr {address}")

    def element(self, type_: m.Type, base: str, index: m.Expr) -> str:
        """`base` comes with its type."""
        return self.compute(f"getelementptr inbounds {ir_type(type_)}, {base}, {self.typed(m.Cast(m.I64, index))}")

    def cursor(self, cursor: m.Var) -> str:
        return self.compute(f"load {self.pointer(self.cursors[cursor])}, ptr {self.slot(cursor)}")

    def address(self, access: m.Load) -> str:
        if isinstance(access.index, m.Var) and self.cursors.get(access.index) == access.array and not access.byte:
            return self.cursor(access.index)
        indirect = self.program.arrays[access.array].access == "indirect"
        base = self.compute(f"load ptr, ptr {self.field(BASE, access.array)}") if indirect else f"%a{access.array}"
        element = self.element(
            self.program.arrays[access.array].type, f"{self.pointer(access.array)} {base}", access.index
        )
        return self.compute(f"getelementptr inbounds i8, ptr {element}, i64 {access.byte}") if access.byte else element

    def place(self, access: m.Load) -> str:
        return f"{self.pointer(access.array)} {self.address(access)}" + ("" if access.byte is None else ", align 1")

    def move_cursor(self, cursor: m.Var, value: m.Expr) -> None:
        k = self.cursors[cursor]
        base = f"%a{k}"
        if isinstance(value, m.Binary) and value.op == "add" and value.left == cursor:
            base, value = self.cursor(cursor), value.right
        moved = self.element(self.program.arrays[k].type, f"{self.pointer(k)} {base}", value)
        self.emit(f"store {self.pointer(k)} {moved}, ptr {self.slot(cursor)}")

    def cursor_index(self, cursor: m.Var) -> str:
        k, pointer = self.cursors[cursor], self.cursor(cursor)
        here, start = (self.compute(f"ptrtoint {self.pointer(k)} {each} to i64") for each in (pointer, f"%a{k}"))
        distance = self.compute(f"sub i64 {here}, {start}")
        return self.compute(f"sdiv exact i64 {distance}, {self.program.arrays[k].type.bits // 8}")

    def intrinsic(self, result: str, name: str, *arguments: m.Expr) -> str:
        """The parser declares intrinsics and completes their names."""
        return self.compute(f"call {result} @llvm.{name}({', '.join(map(self.typed, arguments))})")

    def block(self, block: m.Block) -> None:
        for statement in block:
            self.statement(statement)

    def statement(self, statement: m.Stmt) -> None:
        match statement:
            case m.Assign(target, value) if target in self.cursors:
                self.move_cursor(target, value)
            case m.Assign(target, value):
                self.store(value, self.slot(target))
            case m.Store(place, value, streaming):
                address = self.place(place)
                self.emit(f"store {self.typed(value)}, {address}" + ", !nontemporal !{i32 1}" * streaming)
            case m.Prefetch(k, index):
                element, offset = ir_type(self.program.arrays[k].type), self.typed(m.Cast(m.I64, index))
                address = self.compute(f"getelementptr {element}, ptr %a{k}, {offset}")
                self.emit(f"call void @llvm.prefetch(ptr {address}, i32 0, i32 3, i32 1)")
            case m.Local():
                self.local(statement)
            case m.Fill(name, value):
                arguments = f"ptr %{self.locals[name][0]}, i8 zeroext {self.expr(value)}"
                self.emit(f"call void @fuzz_fill({arguments}, i32 signext {self.locals[name][1]})")
            case m.Show(name):
                self.emit("call void @fuzz_show(ptr %{}, i32 signext {})".format(*self.locals[name]))
            case m.Transfer(place, source, addend):
                arguments = f"ptr {self.address(place)}, ptr {self.address(source)}, {self.typed(addend)}"
                self.emit(f"call void @transfer.{ir_type(place.type)}({arguments})")
            case m.Copy(place, source):
                ends = f"ptr {self.address(place)}, ptr {self.address(source)}"
                self.emit(f"call void @llvm.memcpy({ends}, i64 {place.type.bits // 8}, i1 0)")
            case m.Push(value):
                self.push(self.typed(value))
            case m.Visit(place):
                self.emit(f"call void @fuzz_visit(ptr {self.address(place)})")
            case m.Assume(condition):
                self.emit(f"call void @llvm.assume({self.typed(condition)})")
            case m.If(condition, taken, otherwise):
                labels = [self.fresh("then"), self.fresh("else")]
                branch = f"br {self.typed(condition)}, label %{labels[0]}, label %{labels[1]}"
                self.branch(branch, labels, [taken, otherwise])
            case m.Switch():
                self.switch(statement)
            case m.Break(counter):
                self.end_block(f"br label %{self.exits[counter]}")
            case m.Panic(code):
                self.emit(f"call void @fuzz_panic(i32 signext {code})")
                self.end_block("unreachable")
            case m.Loop():
                self.loop(statement)

    def local(self, local: m.Local) -> None:
        slot = self.fresh(f"{local.name}.")
        self.slots[slot], self.locals[local.name] = f"[{local.size} x i8]", (slot, local.size)
        # LLVM 21 needs the size, and later versions drop it as they read.
        self.emit(f"call void @llvm.lifetime.start.p0(i64 {local.size}, ptr %{slot})")
        self.block(local.body)
        self.emit(f"call void @llvm.lifetime.end.p0(i64 {local.size}, ptr %{slot})")

    def hints(self, loop: m.Loop) -> str:
        """What goes on the loop's back edge."""
        if not loop.pragma:
            return ""
        name = f"!{len(self.metadata)}"
        self.metadata.append(f"{name} = distinct !{{{name}, !{{!{HINTS[loop.pragma]}}}}}")
        return f", !llvm.loop {name}"

    def branch(self, terminator: str, labels: list[str], bodies: list[m.Block]) -> None:
        join = self.fresh("join")
        for label, body in zip(labels, bodies, strict=True):
            self.end_block(terminator, label)
            self.block(body)
            terminator = f"br label %{join}"
        self.end_block(terminator, join)

    def switch(self, switch: m.Switch) -> None:
        labels = [self.fresh("case") for _ in range(len(switch.cases) + 1)]
        targets = " ".join(
            f"{ir_type(switch.value.type)} {value}, label %{label}"
            for case, label in zip(switch.cases, labels, strict=False)
            for value in case.labels
        )
        terminator = f"switch {self.typed(switch.value)}, label %{labels[-1]} [{targets}]"
        self.branch(terminator, labels, [*(case.body for case in switch.cases), switch.otherwise])

    def push(self, value: str) -> None:
        grow, room, length_field = self.fresh("grow"), self.fresh("room"), self.field(PUSHED_LENGTH)
        length = self.compute(f"load i64, ptr {length_field}")
        capacity = self.compute(f"load i64, ptr {self.field(PUSHED_CAPACITY)}")
        self.end_block(f"br i1 {self.compute(f'icmp eq i64 {length}, {capacity}')}, label %{grow}, label %{room}", grow)
        self.emit("call void @fuzz_grow(ptr %frame)")
        self.end_block(f"br label %{room}", room)
        data = self.compute(f"load ptr, ptr {self.field(PUSHED)}")
        self.emit(f"store {value}, ptr {self.compute(f'getelementptr inbounds i32, ptr {data}, i64 {length}')}")
        self.emit(f"store i64 {self.compute(f'add nuw i64 {length}, 1')}, ptr {length_field}")

    def loop(self, loop: m.Loop) -> None:
        i, type_ = loop.counter, loop.counter.type
        start, step = m.Const(type_, loop.start), m.Const(type_, loop.step)
        flag = "nowrap" if type_.signed else ""
        test: m.Expr = m.Const(m.BOOL, 1)
        first: m.Expr = start
        body = (*loop.body, m.Assign(i, m.Binary(type_, "add", i, step, flag)))
        if loop.end and loop.style == "reversed":
            first, test = loop.end, m.Compare(m.BOOL, ">", i, start)
            body = (m.Assign(i, m.Binary(type_, "sub", i, step, flag)), *loop.body)
        elif loop.end:
            test = m.Compare(m.BOOL, "<=" if loop.style == "inclusive" else "<", i, loop.end)
        header, inside, after = self.fresh("header"), self.fresh("body"), self.fresh("after")
        self.exits[i.name] = after
        self.store(first, self.slot(i))
        self.end_block(f"br label %{header}", header)
        self.end_block(f"br {self.typed(test)}, label %{inside}, label %{after}", inside)
        self.block(body)
        self.end_block(f"br label %{header}{self.hints(loop)}", after)

    def expr(self, expr: m.Expr) -> str:
        type_ = ir_type(expr.type)
        match expr:
            case m.Const(_, value):
                return "0x" + struct.pack(">d", value).hex() if expr.type.is_float else str(value)
            case m.Var() if expr in self.cursors:
                return self.cursor_index(expr)
            case m.Var(_, name):
                return f"%{name}" if expr in m.PARAMETERS else self.compute(f"load {type_}, ptr {self.slot(expr)}")
            case m.StoredCount():
                return self.compute(f"load i64, ptr {self.field(COUNT)}")
            case m.Load():
                return self.compute(f"load {type_}, {self.place(expr)}, !noundef !{{}}")
            case m.Lookup(_, table, index):
                name, entries = self.fresh(f"@{self.program.name}.table"), ", ".join(f"{type_} {e}" for e in table)
                self.tables.append(f"{name} = private unnamed_addr constant [{len(table)} x {type_}] [{entries}]")
                return self.compute(f"load {type_}, ptr {self.element(expr.type, f'ptr {name}', index)}")
            case m.Compare():
                return self.compare(expr)
            case m.Overflows(_, op, left, right):
                pair = f"{{{ir_type(left.type)}, i1}}"
                both = self.intrinsic(pair, f"{_sign(left.type)}{op}.with.overflow", left, right)
                return self.compute(f"extractvalue {pair} {both}, 1")
            case m.Cast(_, operand, "saturate"):
                return self.intrinsic(type_, f"fpto{_sign(expr.type)}i.sat", operand)
            case m.Cast(_, operand):
                opcode = _cast_opcode(expr)
                return self.compute(f"{opcode} {self.typed(operand)} to {type_}") if opcode else self.expr(operand)
            case m.Select():
                return self.select(expr)
            case m.Call(_, name, value):
                return self.compute(f"call {type_} @{name}({self.typed(value)})")
            case m.Unary():
                return self.unary(expr)
            case m.Binary(_, "min" | "max" as op, left, right, flag) if expr.type.is_float:
                return self.intrinsic(f"{flag} {type_}", f"{op}num", left, right)
            case m.Binary(_, "min" | "max" | "addsat" | "subsat" as op, left, right):
                return self.intrinsic(type_, _sign(expr.type) + op.replace("sat", ".sat"), left, right)
            case m.Binary(_, _, left, right):
                return self.compute(f"{_binary_opcode(expr)} {self.typed(left)}, {self.expr(right)}")
        raise AssertionError(expr)

    def compare(self, expr: m.Compare) -> str:
        type_, predicate = expr.left.type, PREDICATES[expr.op]
        if type_.is_float:
            opcode = "fcmp " + ("u" if expr.op == "!=" else "o")
        else:
            opcode = f"icmp {expr.flag} " + ("" if expr.op in ("==", "!=") else _sign(type_))
        return self.compute(f"{opcode}{predicate} {self.typed(expr.left)}, {self.expr(expr.right)}")

    def select(self, expr: m.Select) -> str:
        if _speculatable(expr.taken) and _speculatable(expr.otherwise):
            return self.compute(f"select {', '.join(map(self.typed, (expr.condition, expr.taken, expr.otherwise)))}")
        chosen = m.Var(expr.type, self.fresh("chosen"))
        self.statement(m.If(expr.condition, (m.Assign(chosen, expr.taken),), (m.Assign(chosen, expr.otherwise),)))
        return self.expr(chosen)

    def unary(self, expr: m.Unary) -> str:
        type_ = ir_type(expr.type)
        if expr.op == "neg":
            return self.compute(f"fneg {self.typed(expr.value)}")
        if expr.op in LIBM:
            return self.compute(f"call {type_} @{expr.op}{'f' * (expr.type == m.F32)}({self.typed(expr.value)})")
        if expr.op == "pure":
            return self.compute(f"call i32 @fuzz_pure(i32 signext {self.expr(expr.value)})")
        if expr.op in ("clz", "ctz"):
            return self.intrinsic(type_, f"ct{expr.op[1:]}", expr.value, m.Const(m.BOOL, 0))
        # LLVM lowers lrint and lround to C's, whose `long` leaves half of an i64 undefined on 32-bit targets.
        names = {"abs": "fabs", "popcount": "ctpop", "lrint": "llrint", "lround": "llround"}
        return self.intrinsic(type_, names.get(expr.op, expr.op), expr.value)


def print_ir(programs: list[m.Program]) -> str:
    transfers = (node for program in programs for node in m.nodes(program) if isinstance(node, m.Transfer))
    helpers = map(_transfer_function, sorted({ir_type(transfer.target.type) for transfer in transfers}))
    own = [f"declare {ir_type(call.type)} @{call.name}({ir_type(call.value.type)})" for call in own_calls(programs)]
    metadata: list[str] = []
    functions = ["\n".join(IrPrinter(program, metadata).function()) + "\n" for program in programs]
    return "\n".join([PRELUDE, *own, *helpers, *functions, *metadata])
