"""Compares the lowered definitions and calls with clang's, in everything that affects passing."""

import functools
import re
from collections.abc import Iterator

from testbed.toolchain import llvm_tool, llvm_version, plugin, run

from .batch import Batch, Tally
from .configs import Config
from .exclusions import X86_64
from .llvm_types import DataLayout, TypeReader

_DEFINITION = re.compile(
    r'^define (.*?) @"?(?:\\01)?(calle[er]\d+)"?\((.*?)\)(?: addrspace\(\d\))?(?: [^(),]*)? #\d+[^(),]*\{\n'
    r"((?:.+\n|\n(?!\}))*?)\}",
    re.M,
)
_CALL = re.compile(r'^  (?:%\S+ = )?(?:tail )?call (.*?) (?:@"?(?:\\01)?callee\d+"?|%[\w.]+)\((.*)\)', re.M)
_BEFORE_TYPE = re.compile(
    r"(?:(?:dso_local|hidden|protected|noundef|signext|zeroext|noext|inreg"
    r"|\w+cc|\w+_kernel|spir_func|addrspace\(\d\)) )*"
)
_CONVENTION = re.compile(r"\w+cc|\w+_kernel|spir_func")
_FLAG = re.compile(r"\b(?:signext|zeroext|noext|inreg|inalloca|alignstack\(\d+\))")
_POINTEE = re.compile(r"\b(byval|byref|sret)\(")
_OPERAND = re.compile(r" %[v\d]\d*(?=, |$)")
_BRACKET = re.compile(r"[\[\](){}<>,]")

_ALIKE = [
    # Each takes one SSE register or one stack slot.
    (X86_64, r"<2 x float>|<[24] x (?:half|bfloat)>|(?<!x )\b(?:half|bfloat|float|double)\b", "sse"),
    # The fields of a returned struct go to registers one by one.
    (r"rv|la\d|sparc64|mips", r"^((?:inreg )?)<?\{([^{}]*)\}>?", r"\1\2"),
]
# Other versions give a short record only as many bits of its register as it fills.
_ALIKE_IN_VERSION = {
    21: [("aarch64|winarm64", r"(?<!x )\bi8\b(?! (?:sign|zero)ext)", "i64")],
    23: [
        ("rv32", r"(?<!x )\bi(?:1|8|16|24)\b(?! (?:sign|zero)ext)", "i32"),
        ("rv64", r"(?<!x )\bi(?:1|8|16|24|32|40|48|56)\b(?! (?:sign|zero)ext)", "i64"),
    ],
}


def _split(arguments: str) -> Iterator[str]:
    depth, start = 0, 0
    for found in _BRACKET.finditer(arguments):
        depth += (found[0] in "[({<") - (found[0] in "])}>")
        if found[0] == "," and depth == 0:
            yield arguments[start : found.start()]
            start = found.end()
    yield from filter(None, [arguments[start:]])


class Module:
    """The signature of each `calleeN`, and of the call in each `callerN`."""

    def __init__(self, text: str, layout: DataLayout) -> None:
        self.types, self.layout = TypeReader(text), layout
        self.signatures = {}
        argument = functools.cache(self._argument)
        for head, name, parameters, body in _DEFINITION.findall(text):
            if name.startswith("caller"):
                [(head, parameters)] = _CALL.findall(body)
            arguments = map(argument, _split(_OPERAND.sub("", parameters)))
            self.signatures[name] = f"{self._result(head)} ({', '.join(arguments)})"

    def _result(self, head: str) -> str:
        words = _BEFORE_TYPE.match(head)
        assert words
        ty, prototype = self.types.read(head[words.end() :])
        fixed = [f"fixed({len(list(_split(prototype.strip()[1:-1]))) - 1})"] if "..." in prototype else []
        return " ".join([*_CONVENTION.findall(words[0]), *sorted(_FLAG.findall(words[0])), str(ty), *fixed])

    def _argument(self, text: str) -> str:
        ty, rest = self.types.read(text)
        words = [str(ty), *sorted(_FLAG.findall(rest))]
        if pointee := _POINTEE.search(rest):
            words.append(f"{pointee[1]}({self.layout.size(self.types.read(rest[pointee.end() :])[0])} bytes)")
            words += re.findall(r"\balign \d+", rest)
        return " ".join(words)


def _blurred(config: Config, signature: str) -> str:
    """Removes the differences between types that the backend passes alike."""
    for configs, pattern, replacement in _ALIKE + _ALIKE_IN_VERSION.get(llvm_version(), []):
        if re.match(configs, config.name):
            signature = re.sub(pattern, replacement, signature)
    return signature


def compare(batch: Batch, tally: Tally) -> None:
    sides = ["callee"] if batch.config.is_kernel else ["callee", "caller"]
    clang = [*batch.config.clang(), "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-fno-exceptions", "-o-"]
    opt = [llvm_tool("opt"), f"-load-pass-plugin={plugin()}", "-passes=lathe-lower-calls", "-S"]
    theirs = Module(run([*clang, batch.write_c("stub", *sides[1:])]).stdout, batch.target.layout).signatures
    ours = Module(run([*opt, batch.write_ir(*sides)]).stdout, batch.target.layout).signatures
    for signature in batch.signatures:
        names = [f"{side}{signature.number}" for side in sides]
        differing = [
            name for name in names if _blurred(batch.config, theirs[name]) != _blurred(batch.config, ours[name])
        ]
        tally.counts["equal"] += not differing
        tally.counts["of them in the same types"] += all(theirs[name] == ours[name] for name in names)
        for name in differing[-1:]:
            words = [set(re.findall(r"[a-z_]+", side[name])) for side in (theirs, ours)]
            text = f"{signature}\n  clang: {theirs[name]}\n  Lathe: {ours[name]}"
            tally.failures.append((f"{sorted(words[0] - words[1])} {sorted(words[1] - words[0])}", text))
