"""Random declarations for XCore, in C and as marked IR, whose type strings must be equal."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from testbed.toolchain import llvm_tool, plugin, run

from .batch import Tally
from .configs import Config

# C's spelling, the description and the LLVM type.
SCALARS = [
    ("_Bool", "bool", "i1"),
    ("char", "u8", "i8"),
    ("signed char", "i8", "i8"),
    ("unsigned char", "u8", "i8"),
    ("short", "i16", "i16"),
    ("unsigned short", "u16", "i16"),
    ("int", "i32", "i32"),
    ("unsigned", "u32", "i32"),
    ("long", "long i32", "i32"),
    ("unsigned long", "long u32", "i32"),
    ("long long", "i64", "i64"),
    ("unsigned long long", "u64", "i64"),
    ("float", "f32", "float"),
    ("double", "f64", "double"),
    ("long double", "long f64", "double"),
]
WITHOUT_STRING = [("_Complex float", "complex f32", "{float, float}"), ("_BitInt(7)", "bitint(7)", "i7")]
# Some are keywords of descriptions, and some sort in a surprising order.
NAMES = ["a", "a1", "a10", "a2", "a_", "a$", "A", "b", "_z", "next", "base", "pad", "i32", "ptr", "fn", "packed", "é"]


@dataclass(eq=False)
class CType:
    """A type has a typedef, except that a tag is used as it is, so that it can be used before its definition."""

    c: str
    describe: Callable[["Describer"], str]
    llvm: str | None = None  # where it cannot be a value
    is_array: bool = False


@dataclass
class Describer:
    """Spells a record behind a pointer once, or as often as it likes; both must give the same string."""

    random: random.Random
    spelled: set[str] = field(default_factory=set)
    open: list[str] = field(default_factory=list)
    pointers: int = 0

    def pointee(self, ty: CType) -> str:
        self.pointers += 1
        text = ty.describe(self)
        self.pointers -= 1
        return text

    def tagged(self, head: str, body: Callable[[], str]) -> str:
        if self.pointers and (head in self.open or (head in self.spelled and self.random.random() < 0.9)):
            return head
        self.spelled.add(head)
        self.open.append(head)
        text = head + body()
        self.open.pop()
        return text


class Declaration:
    def __init__(self, seed: int, number: int) -> None:
        self.random, self.name = random.Random(f"{seed}:{number}"), f"d{number}"
        self.lines: list[str] = []
        self.count = 0
        self.bodies: dict[str, Callable[[Describer], str]] = {}
        self.tags = [self.tag() for _ in range(self.random.randint(0, 4))]
        self.complete: list[CType] = []
        for tag in self.tags:
            if self.chance(85):
                self.define(tag)
        self.is_function = self.chance(70)
        self.type, self.result, self.parameters, self.tail = self.function(0)
        if not self.is_function:
            self.type = self.qualified(self.array(None, self.object(0))) if self.chance(15) else self.object(0)

    def chance(self, percent: int) -> bool:
        return self.random.randrange(100) < percent

    def fresh(self) -> str:
        self.count += 1
        return f"{self.name}_{self.count}"

    def typedef(self, declaration: str) -> str:
        """`declaration` has `@` in the place of the name."""
        name = self.fresh()
        self.lines.append(f"typedef {declaration.replace('@', name)};")
        return name

    def tag(self) -> CType:
        keyword, name = self.random.choice(["struct", "struct", "union"]), self.fresh()
        self.lines.append(f"{keyword} {name};")
        head, c = f"{keyword}({name})", f"{keyword} {name}"
        return CType(c, lambda d: d.tagged(head, lambda: self.bodies[c](d)) if c in self.bodies else head)

    def define(self, tag: CType) -> None:
        c, self.bodies[tag.c] = self.members(tag.c.startswith("union"), 1, self.names())
        self.lines.append(f"{tag.c} {c};")
        self.complete.append(tag)

    def names(self) -> list[str]:
        return self.random.sample(NAMES, len(NAMES))

    def members(self, union: bool, depth: int, names: list[str]) -> tuple[str, Callable[[Describer], str]]:
        """Bit-fields come first and fit one word, so their offsets are plain."""
        c, bit_fields, offset = [], [], 0
        for _ in range(self.random.choice([0, 0, 0, 1, 3]) if len(names) > 8 else 0):
            spelling, text, _ = self.random.choice(SCALARS[6:10])
            width, name = self.random.randint(1, 9), names.pop() if self.chance(80) else ""
            qualifier = "volatile " * self.chance(10)
            c.append(f"{qualifier}{spelling} {name}: {width};")
            bit_fields.append(f"{name + ':' if name else 'pad'} {qualifier}{text}:{width}@{offset // 8}.{offset % 8}")
            offset += 0 if union else width
        fields: list[tuple[str, Callable[[Describer], str]]] = []
        for _ in range(self.random.choice([0, 1, 1, 2, 2, 3, 4])):
            if self.chance(10) and depth < 3:
                keyword = self.random.choice(["struct", "union"])
                body, describe = self.members(keyword == "union", depth + 1, names)
                c.append(f"{keyword} {body};")
                fields.append((keyword, describe))
            elif names:
                ty, name = self.object(depth + 1), names.pop()
                c.append(f"{ty.c} {name};")
                fields.append((f"{name}: ", ty.describe))
        if self.chance(5) and depth == 1 and not union and fields and names and not fields[-1][0].isalpha():
            ty, name = self.array(None, self.scalar()), names.pop()
            c.append(f"{ty.c} {name};")
            fields.append((f"{name}: ", ty.describe))
        return f"{{ {' '.join(c)} }}", lambda d: f"{{{', '.join([*bit_fields, *(h + f(d) for h, f in fields)])}}}"

    def scalar(self) -> CType:
        c, text, llvm = self.random.choice(WITHOUT_STRING if self.chance(1) else SCALARS)
        return CType(c, lambda _: text, llvm)

    def enum(self) -> CType:
        tag, prefix = self.fresh() if self.chance(70) else "", self.fresh()
        values = {f"{prefix}{name}": self.random.randint(-3, 120) for name in self.names()[: self.random.randint(1, 4)]}
        body = ", ".join(f"{name} = {value}" for name, value in values.items())
        head = f"enum({tag})" if tag else "enum"
        text = f" {'i32' if min(values.values()) < 0 else 'u32'} {{{body}}}"
        c = self.typedef(f"enum {tag} {{ {body} }} @")
        return CType(c, lambda d: d.tagged(head, lambda: text) if tag else head + text, "i32")

    def array(self, length: int | None, element: CType) -> CType:
        size = "" if length is None else length
        return CType(self.typedef(f"{element.c} @[{size}]"), lambda d: f"[{size}]{element.describe(d)}", is_array=True)

    def qualified(self, ty: CType, more: str = "") -> CType:
        words = "".join(word for word in ("const ", "volatile ", more) if self.chance(15))
        return CType(self.typedef(f"{words}{ty.c} @"), lambda d: words + ty.describe(d), ty.llvm, ty.is_array)

    def pointer(self, depth: int) -> CType:
        if self.chance(15):
            pointee, restrict = self.function(depth + 1)[0], ""
        else:
            void = CType("void", lambda _: "void")
            pointee = self.random.choice([*self.tags * 3, void]) if self.chance(65) else self.object(depth + 1)
            pointee = self.array(None, self.scalar()) if self.chance(3) else pointee
            pointee, restrict = self.qualified(pointee), "restrict "
        return self.qualified(
            CType(self.typedef(f"{pointee.c} *@"), lambda d: "*" + d.pointee(pointee), "ptr"), restrict
        )

    def anonymous(self, depth: int) -> CType:
        keyword = self.random.choice(["struct", "union"])
        body, describe = self.members(keyword == "union", depth + 2, self.names())
        return CType(self.typedef(f"{keyword} {body} @"), lambda d: keyword + describe(d))

    def object(self, depth: int) -> CType:
        nests = depth < 3
        options: list[tuple[int, Callable[[], CType]]] = [
            (8, self.scalar),
            (2, self.enum),
            (8 * nests, lambda: self.pointer(depth)),
            (3 * nests, lambda: self.array(self.random.choice([0, 1, 2, 12]), self.object(depth + 1))),
            (1 * nests, lambda: self.anonymous(depth)),
            (4 * bool(self.complete), lambda: self.random.choice(self.complete)),
        ]
        return self.qualified(self.random.choices([make for _, make in options], [n for n, _ in options])[0]())

    def value(self, depth: int) -> CType:
        while (ty := self.object(depth)).is_array:
            pass
        return ty

    def function(self, depth: int) -> tuple[CType, CType | None, list[CType], str]:
        """Also its result, its parameters, and `...` or `?` if it has one."""
        result = self.value(depth) if self.chance(70) else None
        parameters = [self.value(depth) for _ in range(self.random.randint(0, 3))]
        tail = "..." * self.chance(20) if parameters else "?" * self.chance(30)
        c = ", ".join([ty.c for ty in parameters] + [tail] * (tail == "...")) or "void" * (not tail)

        def describe(d: Describer) -> str:
            listed = [ty.describe(d) for ty in parameters] + [tail] * bool(tail)
            return f"fn {result.describe(d) if result else 'void'}({', '.join(listed)})"

        return CType(self.typedef(f"{result.c if result else 'void'} @({c})"), describe), result, parameters, tail

    def records(self) -> list[CType]:
        """The values whose size the IR needs."""
        return [ty for ty in [self.result, *self.parameters] if ty and not ty.llvm] if self.is_function else []

    def c(self) -> str:
        sizes = [f"int size_{ty.c} = sizeof({ty.c});" for ty in self.records()]
        use = f"extern {self.type.c} {self.name}; void *use_{self.name} = (void *)&{self.name};"
        return "\n".join([*self.lines, *sizes, use])

    def ir(self, sizes: dict[str, str]) -> str:
        describer = Describer(self.random)
        if not self.is_function:
            return f'@{self.name} = external global i8, !c-type !{{!"{self.type.describe(describer)}"}}'

        def marked(ty: CType, in_memory: str) -> tuple[str, str]:
            return ty.llvm or f"ptr {in_memory}([{sizes[ty.c]} x i8])", f'"c-type"="{ty.describe(describer)}"'

        result, parameters = "void", [" ".join(marked(ty, "byval")) for ty in self.parameters]
        if self.result and self.result.llvm:
            result = " ".join(reversed(marked(self.result, "")))
        elif self.result:
            parameters.insert(0, " ".join(marked(self.result, "sret")))
        parameters += ["..."] * bool(self.tail)
        return f'declare {result} @{self.name}({", ".join(parameters)}) "c-abi"="{"unprototyped" * (self.tail == "?")}"'


def _strings(module: str) -> dict[str, str]:
    return dict(re.findall(r'^!\d+ = !\{ptr @(d\d+), !"(.*)"\}', module, re.MULTILINE))


def compare(config: Config, seed: int, numbers: range, folder: Path) -> Tally:
    declarations, tally = [Declaration(seed, number) for number in numbers], Tally()
    (source := folder / "declarations.c").write_text("\n".join(d.c() for d in declarations), encoding="utf-8")
    module = run([*config.clang(), "-S", "-emit-llvm", "-o-", source]).stdout
    sizes = dict(re.findall(r"^@size_(\w+) = .*?i32 (\d+)", module, re.MULTILINE))
    header = [line for line in module.splitlines() if line.startswith("target ")]
    marked = {declaration.name: declaration.ir(sizes) for declaration in declarations}
    (source := folder / "declarations.ll").write_text("\n".join([*header, *marked.values()]), encoding="utf-8")
    lowered = run([llvm_tool("opt"), f"-load-pass-plugin={plugin()}", "-passes=lathe-lower-calls", "-S", source]).stdout
    theirs, ours = _strings(module), _strings(lowered)
    for name, line in marked.items():
        if theirs.get(name) == ours.get(name):
            tally.counts["equal" if name in theirs else "without a string from either"] += 1
        else:
            tally.failures.append(("", f"{line}\n  clang: {theirs.get(name)}\n  Lathe: {ours.get(name)}"))
    return tally
