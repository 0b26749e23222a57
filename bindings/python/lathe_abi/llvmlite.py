"""Emits calls and definitions with the C calling convention through llvmlite's builder.

    div = CSignature(module, "{i32,i32}(i32, i32)")
    quotient = div.call(builder, div.declare("div"), [x, y], ir.LiteralStructType([i32, i32]))

A scalar or vector is a value of its own type. A record or complex number is a value of any type of the same size and
with no padding where C has data, or is `InMemory`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from llvmlite import ir

from . import Error, Extension, Kind, Mode, Passing, Repr, classify

POINTER, BYTE = ir.PointerType(), ir.IntType(8)
FLOATS = {"half": ir.HalfType(), "float": ir.FloatType(), "double": ir.DoubleType()}
FLOAT_DESCRIPTIONS = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64", "x86_fp80": "f80"}
FLOAT_DESCRIPTIONS |= {"fp128": "f128", "ppc_fp128": "ppcf128"}
EXTENSIONS = {Extension.SIGN: "signext", Extension.ZERO: "zeroext", Extension.GARBAGE: "noext"}
CONVENTIONS = {
    "c": "",
    "stdcall": "x86_stdcallcc",
    "fastcall": "x86_fastcallcc",
    "thiscall": "x86_thiscallcc",
    "vectorcall": "x86_vectorcallcc",
    "regcall": "x86_regcallcc",
    "sysv64": "x86_64_sysvcc",
    "win64": "win64cc",
    "apcs": "arm_apcscc",
    "aapcs": "arm_aapcscc",
    "aapcs_vfp": "arm_aapcs_vfpcc",
}
# No piece reaches further than this past the end of its value.
SLACK = 16


@dataclass(frozen=True)
class InMemory:
    """A C value that lies at a pointer. Large values and non-trivial C++ objects take this form."""

    pointer: ir.Value


class OtherFloat(ir.Type):  # type: ignore[misc]
    """A format that llvmlite lacks, by its name in LLVM, such as `x86_fp80`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _to_string(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OtherFloat) and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)


class _Attributes(ir.values.ArgumentAttributes):  # type: ignore[misc]
    """Also takes the attributes that llvmlite does not know, or cannot spell for an opaque pointer."""

    def __init__(self, words: list[str]) -> None:
        super().__init__()
        set.update(self, words)


class _Callee(ir.Value):  # type: ignore[misc]
    """llvmlite calls only what knows its function type, which an opaque pointer does not."""

    def __init__(self, pointer: ir.Value, function_type: ir.FunctionType) -> None:
        self.type, self.get_reference, self.function_type = pointer.type, pointer.get_reference, function_type


def llvm_type(repr: Repr) -> ir.Type:
    """The llvmlite type of a piece."""
    parts = [llvm_type(part) for part in repr.parts]
    match repr.kind:
        case Kind.INT:
            return ir.IntType(repr.count)
        case Kind.FLOAT:
            return FLOATS.get(repr.text, OtherFloat(repr.text))
        case Kind.POINTER:
            return POINTER
        case Kind.VECTOR:
            return ir.VectorType(parts[0], repr.count)
        case Kind.ARRAY:
            return ir.ArrayType(parts[0], repr.count)
        case Kind.STRUCT | Kind.PACKED_STRUCT:
            return ir.LiteralStructType(parts, packed=repr.kind == Kind.PACKED_STRUCT)


def _description(ty: ir.Type) -> str:
    """A C type of the same size."""
    match ty:
        case ir.IntType():
            return f"i{ty.width}" if ty.width in (8, 16, 32, 64, 128) else f"ubitint({ty.width})"
        case ir.PointerType():
            return "ptr"
        case ir.VectorType():
            return f"<{ty.count} x {_description(ty.element)}>"
        case ir.ArrayType():
            return f"[{ty.count}]{_description(ty.element)}"
        case ir.BaseStructType() if ty.elements is not None:
            return f"{'packed' * ty.packed}{{{','.join(map(_description, ty.elements))}}}"
    if str(ty) not in FLOAT_DESCRIPTIONS:
        raise Error(f"no C value has the LLVM type {ty}")
    return FLOAT_DESCRIPTIONS[str(ty)]


def _flags(passing: Passing) -> list[str]:
    words = [EXTENSIONS.get(passing.extension), "inreg" if passing.in_register else None]
    return [word for word in words if word] + [f"alignstack({passing.slot_align})"] * bool(passing.slot_align)


def _parameters(passing: Passing) -> list[tuple[ir.Type, list[str]]]:
    """The LLVM parameters of one C argument, with their attributes."""
    padding = [(llvm_type(repr), ["inreg"] * passing.padding_in_register) for repr in passing.padding]
    match passing.mode:
        case Mode.STACK:
            copy = f"byval([{passing.size} x i8]) align {passing.copy_align}"
            return [*padding, (POINTER, [copy, *_flags(passing)])]
        case Mode.REFERENCE:
            return [*padding, (POINTER, _flags(passing))]
    return [*padding, *((llvm_type(piece.repr), _flags(passing)) for piece in passing.pieces)]


def _copy(builder: ir.IRBuilder, target: ir.Value, source: ir.Value, size: int) -> None:
    length = ir.IntType(32)(size)
    memcpy = builder.module.declare_intrinsic("llvm.memcpy", [POINTER, POINTER, length.type])
    builder.call(memcpy, [target, source, length, ir.IntType(1)(0)])


class _Slot:
    """Stack memory in which a value changes form. The optimizer removes it."""

    def __init__(self, builder: ir.IRBuilder, passing: Passing) -> None:
        self.builder, self.passing, self.align = builder, passing, max(passing.align, passing.copy_align)
        # Only the entry block's memory is not allocated again each time round a loop.
        entry = builder.function.entry_basic_block
        allocator = builder if builder.block is entry else ir.IRBuilder(entry)
        if allocator is not builder and entry.terminator:
            allocator.position_before(entry.terminator)
        self.pointer = allocator.alloca(ir.ArrayType(BYTE, passing.size + SLACK))
        self.pointer.type, self.pointer.align = POINTER, self.align

    def _at(self, offset: int) -> ir.Value:
        return self.builder.gep(self.pointer, [ir.IntType(32)(offset)], inbounds=True, source_etype=BYTE)

    def load(self, ty: ir.Type, offset: int = 0) -> ir.Value:
        if ty == _scalar_type(self.passing) and (padded := self._padded_integer()):
            return self.builder.trunc(self.load(padded), ty)
        return self.builder.load(self._at(offset), typ=ty, align=math.gcd(self.align, offset))

    def store(self, value: ir.Value | InMemory, offset: int = 0) -> "_Slot":
        if isinstance(value, InMemory):
            _copy(self.builder, self.pointer, value.pointer, self.passing.size)
            return self
        if value.type == _scalar_type(self.passing) and (padded := self._padded_integer()):
            value = (self.builder.sext if self.passing.is_signed else self.builder.zext)(value, padded)
        self.builder.store(value, self._at(offset), align=math.gcd(self.align, offset))
        return self

    def _padded_integer(self) -> ir.Type | None:
        """C keeps a `bool` or a `_BitInt` in memory as an integer of its whole size."""
        plain, bits = self.passing.plain, 8 * self.passing.size
        return ir.IntType(bits) if plain and plain.kind == Kind.INT and plain.count < bits else None

    def load_pieces(self) -> list[ir.Value]:
        return [self.load(llvm_type(piece.repr), piece.offset) for piece in self.passing.pieces]

    def store_pieces(self, values: Sequence[ir.Value]) -> "_Slot":
        for piece, value in zip(self.passing.pieces, values, strict=True):
            self.store(value, piece.offset)
        return self

    def held_as(self, ty: ir.Type | None) -> ir.Value | InMemory:
        ty = _scalar_type(self.passing) if ty is None else ty
        return InMemory(self.pointer) if ty is None else self.load(ty)


class CSignature:
    """A C signature on the target of a module. For a variadic function it is the signature of one call."""

    def __init__(self, module: ir.Module, signature: str, options: str = "") -> None:
        self.module, self.options = module, options
        self.lowering = lowering = classify(module.triple, signature, options)
        if lowering.convention not in CONVENTIONS or module.triple.startswith(("amdgcn", "spirv")):
            raise Error("kernels, AMDGPU and SPIR-V need the pass lathe-lower-calls")
        self._convention, result = CONVENTIONS[lowering.convention], lowering.result
        self._has_sret = result.mode == Mode.REFERENCE
        groups = [_parameters(passing) for passing in lowering.arguments]
        self._sret_index = sum(map(len, groups[: lowering.result_position]))
        self._parameters = [parameter for group in groups for parameter in group]
        if self._has_sret:
            sret = f"sret([{result.size} x i8]) align {result.align}"
            self._parameters.insert(self._sret_index, (POINTER, [sret, *_flags(result)]))
        self._result_flags = _flags(result) if result.pieces else []
        returned = [llvm_type(piece.repr) for piece in result.pieces] or [ir.VoidType()]
        fixed = self._parameters[: sum(map(len, groups[: lowering.fixed])) + self._has_sret]
        self.function_type = ir.FunctionType(
            returned[0] if len(returned) == 1 else ir.LiteralStructType(returned),
            [ty for ty, _ in fixed],
            var_arg=lowering.variadic,
        )

    def declare(self, name: str) -> ir.Function:
        """Adds the function to the module, unless it is there."""
        function = self.module.globals.get(name) or ir.Function(self.module, self.function_type, name)
        self._check_callee(function)
        function.calling_convention = self._convention
        function.return_value.attributes = _Attributes(self._result_flags)
        for parameter, (_, words) in zip(function.args, self._parameters, strict=False):
            parameter.attributes = _Attributes(words)
        return function

    def call(
        self,
        builder: ir.IRBuilder,
        callee: ir.Value,
        arguments: Sequence[ir.Value | InMemory],
        result: ir.Type | InMemory | None = None,
    ) -> ir.Value | InMemory | None:
        """Calls a function or a pointer to one.

        `result` is the type in which to return the result, or the memory to put it in. Without it a scalar or
        vector has its own type, and anything else is `InMemory` in the caller's frame.
        """
        passings, returning = self.lowering.arguments, self.lowering.result
        if isinstance(callee, ir.GlobalValue):
            self._check_callee(callee)
        self._check_all([None if isinstance(value, InMemory) else value.type for value in arguments], passings)
        if returning.description != "void":
            self._check("the result", None if isinstance(result, InMemory) else result, returning)

        values = []
        for value, passing in zip(arguments, passings, strict=True):
            values += [llvm_type(repr)(ir.Undefined) for repr in passing.padding]
            values += _send(builder, value, passing)
        slot = _Slot(builder, returning) if self._has_sret else None
        if slot:
            # The callee may also reach the caller's memory through an argument, so only a class is built there.
            memory = result if isinstance(result, InMemory) and returning.nontrivial else slot
            values.insert(self._sret_index, memory.pointer)
        # llvmlite has no other place for the attributes of a call's result.
        head = " ".join([self._convention, *self._result_flags]).strip()
        call = builder.call(_Callee(callee, self.function_type), values, cconv=head)
        call.arg_attributes = {index: _Attributes(words) for index, (_, words) in enumerate(self._parameters)}

        if returning.description == "void":
            return None
        if returning.mode == Mode.DIRECT and not isinstance(result, InMemory):
            return call
        count = len(returning.pieces)
        pieces = [call] if count == 1 else [builder.extract_value(call, index) for index in range(count)]
        slot = slot or _Slot(builder, returning).store_pieces(pieces)
        if not isinstance(result, InMemory):
            return slot.held_as(result)
        if not returning.nontrivial:
            _copy(builder, result.pointer, slot.pointer, returning.size)
        return result

    def define(self, name: str, types: Sequence[ir.Type | None] | None = None) -> "Definition":
        """Starts a function that C can call. `types` are those of its fixed parameters, as for the result of `call`."""
        passings = self.lowering.arguments[: self.lowering.fixed]
        types = [None] * len(passings) if types is None else types
        self._check_all(types, passings)
        function = self.declare(name)
        if function.blocks:
            raise Error(f"'{name}' is already defined")
        builder, incoming = ir.IRBuilder(function.append_basic_block("entry")), list(function.args)
        result = InMemory(incoming.pop(self._sret_index)) if self._has_sret else None
        arguments = []
        for ty, passing in zip(types, passings, strict=True):
            count = len(_parameters(passing))
            values, incoming = incoming[len(passing.padding) : count], incoming[count:]
            arguments.append(_receive(builder, values, passing, ty))
        return Definition(self, function, builder, arguments, result)

    def _check_callee(self, function: ir.GlobalValue) -> None:
        if not isinstance(function, ir.Function):
            raise Error(f"'{function.name}' is not a function")
        if function.ftype != self.function_type:
            raise Error(f"'{function.name}' has the type {function.ftype}, and not {self.function_type}")

    def _check_all(self, types: Sequence[ir.Type | None], passings: Sequence[Passing]) -> None:
        if len(types) != len(passings):
            raise Error(f"the signature has {len(passings)} arguments, and not {len(types)}")
        for number, (ty, passing) in enumerate(zip(types, passings, strict=True), 1):
            self._check(f"parameter {number}", ty, passing)

    def _check(self, place: str, ty: ir.Type | None, passing: Passing) -> None:
        """`ty` is None for a value in memory."""
        if ty is None:
            return
        if passing.nontrivial:
            raise Error(f"{place}: a non-trivial class cannot be copied, so it must be InMemory")
        if needed := _scalar_type(passing):
            if ty != needed:
                raise Error(f"{place}: {passing.description} needs the LLVM type {needed}, and not {ty}")
        elif (size := classify(self.module.triple, f"{_description(ty)}()", self.options).result.size) != passing.size:
            raise Error(f"{place}: {passing.description} has {passing.size} bytes, but {ty} has {size}")


@dataclass(frozen=True)
class Definition:
    """A function whose `builder` stands after the code that has rebuilt its `arguments`."""

    signature: CSignature
    function: ir.Function
    builder: ir.IRBuilder
    arguments: list[ir.Value | InMemory]
    # The caller's memory for the result, if the target has it supply that. A non-trivial result is built there.
    result: InMemory | None

    def ret(self, value: ir.Value | InMemory | None = None) -> None:
        """Returns from where the builder stands. A result that is already in `result` is given as that."""
        builder, passing = self.builder, self.signature.lowering.result
        if (value is None) != (passing.description == "void"):
            raise Error(f"the function returns {passing.description}")
        if value is None or value is self.result:
            builder.ret_void()
            return
        if passing.nontrivial:
            raise Error("a non-trivial result cannot be copied; build it in the definition's `result`")
        self.signature._check("the result", None if isinstance(value, InMemory) else value.type, passing)
        pieces = _send(builder, value, passing)
        if self.result:
            _copy(builder, self.result.pointer, pieces.pop(), passing.size)
        if len(pieces) > 1:
            whole = self.function.ftype.return_type(ir.Undefined)
            for index, piece in enumerate(pieces):
                whole = builder.insert_value(whole, piece, index)
            pieces = [whole]
        if pieces:
            builder.ret(*pieces)
        else:
            builder.ret_void()


def _scalar_type(passing: Passing) -> ir.Type | None:
    """The one type that can hold a scalar or a vector."""
    return llvm_type(passing.plain) if passing.plain else None


def _send(builder: ir.IRBuilder, value: ir.Value | InMemory, passing: Passing) -> list[ir.Value]:
    if isinstance(value, InMemory) and passing.nontrivial:
        return [value.pointer]
    if not isinstance(value, InMemory) and passing.mode == Mode.DIRECT:
        return [value]
    slot = _Slot(builder, passing).store(value)
    return [slot.pointer] if passing.mode in (Mode.STACK, Mode.REFERENCE) else slot.load_pieces()


def _receive(
    builder: ir.IRBuilder, values: list[ir.Value], passing: Passing, ty: ir.Type | None
) -> ir.Value | InMemory:
    if passing.nontrivial:
        return InMemory(values[0])
    if passing.mode == Mode.DIRECT:
        return values[0]
    slot = _Slot(builder, passing)
    if passing.mode in (Mode.STACK, Mode.REFERENCE):
        return slot.store(InMemory(values[0])).held_as(ty)
    return slot.store_pieces(values).held_as(ty)
