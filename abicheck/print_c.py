"""The C or C++ side: callers read their arguments from `sent`, and callees copy theirs to `received`."""

import re
from collections.abc import Sequence

from .configs import CONVENTIONS, Config
from .model import Array, Complex, Field, Form, Record, Scalar, Signature, Type, VaList, Value, Vector, describe, parts

PRELUDE = """#ifndef __cplusplus
#define bool _Bool
#endif
#ifdef __clang__
#define QUAD __float128
#else
#define QUAD _Float128
#endif"""


def name_of(ty: Type) -> str:
    return ty.name if isinstance(ty, Record) else "T_" + re.sub(r"\W", "_", describe(ty))


def _declarator(ty: Type, name: str) -> str:
    if isinstance(ty, Array):
        return _declarator(ty.element, f"{name}[{'' if ty.length is None else ty.length}]")
    return f"{name_of(ty)} {name}"


def _aligned(align: int | None) -> str:
    return f" __attribute__((aligned({align})))" if align else ""


def _member(index: int, member: Field) -> str:
    declarator = _declarator(member.type, "" if member.role == "pad" else f"m{index}")
    return f"{declarator}{'' if member.width is None else f':{member.width}'}{_aligned(member.align)};"


def _record(ty: Record) -> str:
    tag, name = "union" if ty.union else "struct", ty.name
    bases = "".join(f" : {name_of(member.type)}" for member in ty.fields if member.role == "base")
    body = [_member(index, member) for index, member in enumerate(ty.fields) if member.role != "base"]
    if ty.nontrivial:
        copy = "__builtin_memcpy((void *)this, &from, sizeof from);"
        body += [f"{name}() = default;", f"__attribute__((always_inline)) {name}(const {name} &from) {{ {copy} }}"]
    attributes = " __attribute__((packed))" * ty.packed + _aligned(ty.align)
    text = f"typedef {tag}{attributes} {name}{bases} {{ {' '.join(body)} }} {name};"
    return f"#pragma pack(push, {ty.pack})\n{text}\n#pragma pack(pop)" if ty.pack else text


def _definition(ty: Type) -> str:
    match ty:
        case Scalar():
            return f"typedef {ty.c} {name_of(ty)};"
        case Complex(part) if part.c == "__float128":
            return f"typedef _Complex QUAD {name_of(ty)};"
        case Complex(part):
            return f"typedef _Complex {part.c} {name_of(ty)};"
        case Vector(lanes, lane):
            return f"typedef {lane.c} {name_of(ty)} __attribute__((vector_size({lanes * lane.bits // 8})));"
        case VaList():
            return f"typedef __builtin_va_list {name_of(ty)};"
        case Record():
            return _record(ty)
        case Array():
            return ""


def types_of(signatures: list[Signature]) -> list[Type]:
    found = (part for signature in signatures for value in signature.values for part in parts(value.type))
    return [ty for ty in dict.fromkeys(found) if not isinstance(ty, Array)]


def type_definitions(types: list[Type]) -> str:
    return "\n".join([PRELUDE, *map(_definition, types), ""])


def scalar_paths(ty: Type, path: str = "") -> list[str]:
    """The C designators of the scalars and vectors in a plain record."""
    match ty:
        case Record():
            return [found for i, member in enumerate(ty.fields) for found in scalar_paths(member.type, f"{path}.m{i}")]
        case Array(length, element):
            return [found for i in range(length or 0) for found in scalar_paths(element, f"{path}[{i}]")]
    return [path]


def _in(array: str, value: Value) -> str:
    return f"(*({name_of(value.type)} *)({array} + {value.offset}))"


def _copy(value: Value, target: str, source: str) -> str:
    paths = scalar_paths(value.type) if value.form == Form.FIELDS else [""]
    return "" if isinstance(value.type, VaList) else " ".join(f"{target}{path} = {source}{path};" for path in paths)


def _sent(value: Value, name: str, statements: list[str]) -> str:
    if value.form != Form.FIELDS:
        return _in("sent", value)
    statements.append(f"{name_of(value.type)} {name}; {_copy(value, name, _in('sent', value))}")
    return name


def _head(config: Config, signature: Signature, scope: str = "") -> str:
    parameters = [f"{name_of(value.type)} a{i}" for i, value in enumerate(signature.fixed)][config.is_method :]
    parameters += ["..."] * (signature.variadic is not None)
    attribute = CONVENTIONS[config.convention][0]
    result = name_of(signature.result.type) if signature.result else "void"
    return f"__attribute__(({attribute})) {result} {scope}callee{signature.number}({', '.join(parameters) or 'void'})"


def prototype(config: Config, signature: Signature) -> str:
    declaration = f'{_head(config, signature)} __asm__("callee{signature.number}");'
    return f"struct Owner{signature.number} {{ {declaration} }};" if config.is_method else declaration


def _definition_of(config: Config, signature: Signature, body: list[str]) -> str:
    scope = f"Owner{signature.number}::" if config.is_method else ""
    return f"{_head(config, signature, scope)} {{ {' '.join(body)} }}"


def callee(config: Config, signature: Signature, checks: Sequence[str] = ()) -> str:
    names = [f"a{i}" for i in range(len(signature.arguments))]
    if config.is_method:
        names[0] = "this"
    body = [_copy(value, _in("received", value), name) for value, name in zip(signature.fixed, names, strict=False)]
    body += checks
    if signature.variadic is not None:
        body.append(f"__builtin_va_list list; __builtin_va_start(list, {names[len(signature.fixed) - 1]});")
        for value, name in zip(signature.variadic, names[len(signature.fixed) :], strict=True):
            ty = name_of(value.type)
            body.append(f"{ty} {name} = __builtin_va_arg(list, {ty}); {_copy(value, _in('received', value), name)}")
        body.append("__builtin_va_end(list);")
    if signature.result:
        returned = _sent(signature.result, "result", body)
        body.append(f"return {returned};")
    return _definition_of(config, signature, body)


def stub(config: Config, signature: Signature) -> str:
    """A callee with no work to do, for when only its signature matters."""
    return _definition_of(config, signature, ["__builtin_unreachable();"])


def caller(config: Config, signature: Signature) -> str:
    number = signature.number
    body: list[str] = []
    arguments = [_sent(value, f"a{i}", body) for i, value in enumerate(signature.arguments)]
    function = f"callee{number}"
    if config.is_method:
        function = f"((Owner{number} *){arguments.pop(0)})->{function}"
    if signature.indirect:
        body.append(f"__typeof__({function}) *volatile pointer = {function};")
        function = "pointer"
    call = f"{function}({', '.join(arguments)});"
    if result := signature.result:
        call = f"{name_of(result.type)} result = {call} {_copy(result, _in('received', result), 'result')}"
    return (
        f'void caller{number}(void) __asm__("caller{number}");\nvoid caller{number}(void) {{ {" ".join(body)} {call} }}'
    )


def source(config: Config, signatures: list[Signature], sides: list[str]) -> str:
    arrays = [f'extern char {name}[] __asm__("{name}"){_aligned(64)};' for name in ("sent", "received")]
    functions = [prototype(config, signature) for signature in signatures]
    printers = {"caller": caller, "callee": callee, "stub": stub}
    for side in sides:
        functions += [printers[side](config, signature) for signature in signatures]
    return "\n".join([type_definitions(types_of(signatures)), *arrays, *functions, ""])
