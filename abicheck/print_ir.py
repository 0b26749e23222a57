"""The same callers and callees as `print_c` makes, as a front end would write them for Lathe."""

from collections.abc import Iterator

from .configs import CONVENTIONS
from .layout import Layouts
from .llvm_types import LlvmType, Repeated, Struct
from .model import Complex, Form, Scalar, Signature, VaList, Value, Vector, describe, is_nontrivial


class Spelling:
    """The LLVM type and the attributes of one value."""

    def __init__(self, value: Value, layouts: Layouts) -> None:
        self.value = value
        ty = value.type
        self.size, self.align = layouts.size(ty), layouts.align(ty)
        self.is_address = is_nontrivial(ty) or isinstance(ty, VaList)
        self.in_memory = value.form == Form.MEMORY
        implied = layouts.implied_type(ty)
        self.held = implied or self._stand_in(layouts)
        self.stored = f"i{8 * self.size}" if isinstance(ty, Scalar) and ty.llvm[0] == "i" else str(self.held)
        self.attributes = ""
        if value.described or not implied or (self.in_memory and isinstance(ty, Scalar)):
            self.attributes = f'"c-type"="{describe(ty)}"'
        elif isinstance(ty, Scalar) and ty.name[0] == "u":
            self.attributes = "zeroext"

    def _stand_in(self, layouts: Layouts) -> LlvmType:
        match self.value.type:
            case Scalar() as scalar if not self.in_memory:
                return scalar.llvm
            case Complex(part) if not self.in_memory:
                return Struct((part.llvm, part.llvm))
            case Vector(lanes, lane) if not self.in_memory:
                return Repeated(lanes, lane.llvm, vector=True)
        word = min(self.align, 4) if self.size % self.align == 0 else 1
        return Repeated(self.size // word, f"i{8 * word}")

    def as_argument(self) -> str:
        if self.is_address:
            return f"ptr {self.attributes}"
        return self._pointer("byval") if self.in_memory else f"{self.held} {self.attributes}"

    def as_result(self) -> tuple[str, list[str]]:
        """The return type, and the `sret` parameter if there is one."""
        return ("void", [self._pointer("sret")]) if self.in_memory else (f"{self.attributes} {self.held}", [])

    def _pointer(self, kind: str) -> str:
        return f"ptr {kind}({self.held}) align {self.align} {self.attributes}"

    @property
    def passed_type(self) -> str:
        return "ptr" if self.in_memory or self.is_address else str(self.held)


class Body:
    def __init__(self, layouts: Layouts) -> None:
        self.layout = layouts.target.layout
        self.lines: list[str] = []

    def define(self, instruction: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {instruction}")
        return f"%v{len(self.lines) - 1}"

    def slot(self, size: int, align: int) -> str:
        space = self.layout.stack_space
        slot = self.define(f"alloca [{size} x i8], align {align}, addrspace({space})")
        return self.define(f"addrspacecast ptr addrspace({space}) {slot} to ptr") if space else slot

    def copy(self, spelling: Spelling, target: str, source: str) -> None:
        to, size = f"ptr align {spelling.align}", spelling.size
        self.lines.append(f"call void @llvm.memcpy.p0.p0.i32({to} {target}, {to} {source}, i32 {size}, i1 false)")

    def _fields(self, ty: LlvmType, offset: int, path: str = "") -> Iterator[tuple[str, LlvmType, int]]:
        match ty:
            case Struct(fields):
                for i, (field, start) in enumerate(zip(fields, self.layout.offsets(ty), strict=False)):
                    yield from self._fields(field, offset + start, f"{path}, {i}")
            case Repeated(count, element, False):
                for i in range(count):
                    yield from self._fields(element, offset + i * self.layout.size(element), f"{path}, {i}")
            case _:
                yield path, ty, offset

    def _load(self, held: str, stored: str, offset: int) -> str:
        loaded = self.define(f"load {stored}, ptr {_at('sent', offset)}, align {_alignment(offset)}")
        return loaded if held == stored else self.define(f"trunc {'nuw' * (held == 'i1')} {stored} {loaded} to {held}")

    def _store(self, name: str, held: str, stored: str, offset: int, extension: str = "zext") -> None:
        name = name if held == stored else self.define(f"{extension} {held} {name} to {stored}")
        self.lines.append(f"store {stored} {name}, ptr {_at('received', offset)}, align {_alignment(offset)}")

    def sent(self, spelling: Spelling) -> str:
        value = spelling.value
        if spelling.is_address and not isinstance(value.type, VaList):
            self.copy(spelling, temporary := self.slot(spelling.size, spelling.align), _at("sent", value.offset))
            return temporary
        if spelling.in_memory or spelling.is_address:
            return _at("sent", value.offset)
        if value.form == Form.WHOLE:
            return self._load(str(spelling.held), spelling.stored, value.offset)
        whole = "poison"
        for path, ty, offset in self._fields(spelling.held, value.offset):
            field = self._load(str(ty), "i8" if ty == "i1" else str(ty), offset)
            whole = self.define(f"insertvalue {spelling.held} {whole}, {ty} {field}{path}")
        return whole

    def receive(self, spelling: Spelling, name: str) -> None:
        value = spelling.value
        if isinstance(value.type, VaList):
            return
        if spelling.in_memory or spelling.is_address:
            self.copy(spelling, _at("received", value.offset), name)
        elif value.form == Form.WHOLE:
            extension = "sext" if isinstance(value.type, Scalar) and value.type.is_signed else "zext"
            self._store(name, str(spelling.held), spelling.stored, value.offset, extension)
        else:
            for path, ty, offset in self._fields(spelling.held, value.offset):
                field = self.define(f"extractvalue {spelling.held} {name}{path}")
                self._store(field, str(ty), "i8" if ty == "i1" else str(ty), offset)

    def call(self, head: str, result: Spelling | None, tail: str, arguments: list[str], attributes: str = "") -> None:
        """Calls, and receives the result."""
        returned, hidden = result.as_result() if result else ("void", [])
        place = self.slot(result.size, result.align) if result and hidden else ""
        text = f"call {head} {returned} {tail}({', '.join([f'{p} {place}' for p in hidden] + arguments)}) {attributes}"
        if returned == "void":
            self.lines.append(text)
        if result:
            self.receive(result, place or self.define(text))

    def text(self, head: str) -> str:
        return "\n  ".join([f"define {head} {{", *self.lines]) + "\n}"


def _at(array: str, offset: int) -> str:
    return f'getelementptr inbounds (i8, ptr @"\\01{array}", i32 {offset})'


def _alignment(offset: int) -> int:
    return min(offset & -offset or 64, 64)


class Functions:
    """The declaration, the callee and the caller of one signature."""

    def __init__(self, signature: Signature, layouts: Layouts) -> None:
        self.signature, self.layouts = signature, layouts
        config = layouts.target.config
        self.convention = CONVENTIONS[config.convention][1]
        if config.is_method and config.triple.startswith("i686") and signature.variadic is None:
            self.convention = "x86_thiscallcc"
        self.mark = f'"c-abi"="{config.mark}"'
        self.name = f'@"\\01callee{signature.number}"'
        self.arguments = [Spelling(value, layouts) for value in signature.arguments]
        self.fixed = self.arguments[: len(signature.fixed)]
        self.dots = ["..."] * (signature.variadic is not None)
        self.result = Spelling(signature.result, layouts) if signature.result else None

    def head(self) -> str:
        returned, hidden = self.result.as_result() if self.result else ("void", [])
        parameters = [f"{parameter} %result" for parameter in hidden]
        parameters += [f"{spelling.as_argument()} %a{i}" for i, spelling in enumerate(self.fixed)]
        return f"dso_local {self.convention} {returned} {self.name}({', '.join(parameters + self.dots)}) #0 {self.mark}"

    def callee(self) -> str:
        body = Body(self.layouts)
        for i, spelling in enumerate(self.fixed):
            body.receive(spelling, f"%a{i}")
        if self.dots:
            self._read_variadic(body)
        if self.result and not self.result.in_memory:
            body.lines.append(f"ret {self.result.held} {body.sent(self.result)}")
        else:
            if self.result:
                body.copy(self.result, "%result", _at("sent", self.result.value.offset))
            body.lines.append("ret void")
        return body.text(self.head())

    def _read_variadic(self, body: Body) -> None:
        va_list = body.slot(32, 8)
        body.lines.append(f"call void @llvm.va_start.p0(ptr {va_list})")
        for spelling in self.arguments[len(self.fixed) :]:
            if spelling.in_memory or "c-type" in spelling.attributes or spelling.attributes:
                body.call("", spelling, "@c.va_arg", [f"ptr {va_list}"])
            else:
                body.receive(spelling, body.define(f"va_arg ptr {va_list}, {spelling.held}"))
        body.lines.append(f"call void @llvm.va_end.p0(ptr {va_list})")

    def caller(self) -> str:
        body = Body(self.layouts)
        arguments = [f"{spelling.as_argument()} {body.sent(spelling)}" for spelling in self.arguments]
        callee, mark = self.name, ""
        if self.signature.indirect:
            slot, pointer = body.slot(8, 8), f"ptr addrspace({body.layout.code_space})"
            body.lines.append(f"store volatile {pointer} {self.name}, ptr {slot}")
            callee, mark = body.define(f"load volatile {pointer}, ptr {slot}"), self.mark
        hidden = ["ptr"] if self.result and self.result.in_memory else []
        prototype = ", ".join(hidden + [spelling.passed_type for spelling in self.fixed] + self.dots)
        body.call(self.convention, self.result, f"({prototype}) {callee}", arguments, mark)
        body.lines.append("ret void")
        return body.text(f'dso_local void @"\\01caller{self.signature.number}"() #0 "c-abi"')


def module(layouts: Layouts, signatures: list[Signature], sides: list[str]) -> str:
    target = layouts.target
    lines = [target.module_header, f"attributes #0 = {{ {target.function_attributes} }}", "declare void @c.va_arg()"]
    lines += [f'@"\\01{name}" = external dso_local global [0 x i8], align 64' for name in ("sent", "received")]
    for functions in (Functions(signature, layouts) for signature in signatures):
        lines.append(functions.callee() if "callee" in sides else f"declare {functions.head()}")
        lines += [functions.caller()] if "caller" in sides else []
    return "\n".join([*lines, ""])
