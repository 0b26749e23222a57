"""The state of one program while it is generated, and its random expressions.

The driver's most common data is "calm": values from 32 to 95 with rare outliers. Exits and guards are written to
fire on the outliers alone, so that loops run long, and flags hold until the lane that a guard turns off.
"""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, TypeVar

from fuzz import model
from fuzz.model import (
    BOOL,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    Array,
    Assign,
    Binary,
    Block,
    Break,
    Cast,
    Compare,
    Const,
    Expr,
    Language,
    Load,
    Panic,
    Select,
    Type,
    Unary,
    Var,
)

Item = TypeVar("Item")
Feature = Callable[["Scope"], Block]
Header = Callable[["Scope"], model.Loop]

INTEGERS = {U8: 4, I8: 1.5, U16: 2, I16: 2, U32: 4, I32: 4, U64: 1.5, I64: 1.5}
FLOATS = {F32: 4.0, F64: 2.0}
ORDERINGS = ("<", "<=", ">", ">=")


def const(type_: Type, value: float) -> Const:
    return Const(type_, value if type_.is_float else (int(value) - type_.least) % (1 << type_.bits) + type_.least)


def _like(left: Expr, right: Expr | float) -> Expr:
    return cast(left.type, right) if isinstance(right, Expr) else const(left.type, right)


def binary(op: str, left: Expr, right: Expr | float, flag: str = "") -> Binary:
    return Binary(left.type, op, left, _like(left, right), flag)


def compare(op: str, left: Expr, right: Expr | float, flag: str = "") -> Compare:
    return Compare(BOOL, op, left, _like(left, right), flag)


def select(condition: Expr, taken: Expr, otherwise: Expr | float) -> Select:
    return Select(taken.type, condition, taken, _like(taken, otherwise))


def cast(type_: Type, value: Expr) -> Expr:
    if value.type == type_:
        return value
    return Cast(type_, value, "saturate" if value.type.is_float and not type_.is_float else "")


def increase(variable: Var, amount: Expr | float = 1) -> Assign:
    return Assign(variable, binary("add", variable, amount))


def _of_unknown_range(type_: Type, value: Expr) -> Expr:
    """Widens to 128 bits with a high half that is zero, which the compiler cannot know."""
    return binary("or", binary("shl", cast(type_, binary("and", model.SMALL, -16)), 64), value)


class Scope:
    def __init__(
        self,
        rng: random.Random,
        language: Language,
        counter: Var,
        features: Mapping[Feature, float],
        dialect: model.Dialect = model.PLAIN,
    ) -> None:
        self.dialect = dialect
        self.rng, self.language, self.counter, self.features = rng, language, counter, features
        self.n = cast(counter.type, model.N) if counter.type.bits <= 64 else _of_unknown_range(counter.type, model.N)
        self.step = 1
        self.depth = 0
        self.arrays: list[Array] = []
        self.inputs: list[int] = []
        self.variables: list[Assign] = []
        self.results: list[Var] = []
        # Values that later features may use, which is how features combine.
        self.known: list[Expr] = []
        # The results of earlier loops.
        self.finished: list[Var] = []
        self.cursors: list[tuple[Var, int]] = []
        self.types = INTEGERS if model.Promise.NO_FLOATS in dialect.promises else INTEGERS | FLOATS
        self.main_type = self.weighted(self.types)
        self.restrict = self.chance(0.6)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, *choices: Item) -> Item:
        return self.rng.choice(choices)

    def operand(self, *choices: Expr | int) -> Expr | int:
        return self.pick(*choices)

    def weighted(self, weights: Mapping[Item, float]) -> Item:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def feature(self) -> Block:
        return self.weighted(self.features)(self)

    @contextmanager
    def nested(self) -> Iterator[None]:
        """A branch or an inner loop, whose values are not offered to the code after it."""
        known = len(self.known)
        self.depth += 1
        yield
        self.depth -= 1
        del self.known[known:]

    def any_type(self) -> Type:
        return self.main_type if self.chance(0.75) else self.weighted(self.types)

    def int_type(self) -> Type:
        return self.main_type if not self.main_type.is_float and self.chance(0.75) else self.weighted(INTEGERS)

    def float_type(self) -> Type:
        return self.main_type if self.main_type.is_float else self.weighted(FLOATS)

    def register_type(self) -> Type:
        """An integer type that need not be stored, so in IR it may have any width."""
        if model.Extra.WIDE_INTEGERS in self.dialect.extras and self.chance(0.6):
            return self.pick(model.I128, model.U128)
        if self.language == "ir" and self.chance(0.25):
            return Type(self.pick("i", "u"), self.pick(3, 7, 9, 12, 17, 24, 31, 33, 48, 63))
        return self.int_type()

    def array(self, type_: Type, content: Literal["data", "terminated", "count"] = "data") -> int:
        """A new array. When all are taken it is an old one, of whatever type."""
        if len(self.arrays) == model.ARRAYS:
            return self.rng.randrange(model.ARRAYS)
        indirect = self.chance(0.06)
        self.arrays.append(Array(type_, "indirect" if indirect else "restrict" if self.restrict else "plain", content))
        return len(self.arrays) - 1

    def input(self, type_: Type) -> int:
        same = [k for k in self.inputs if self.arrays[k].type == type_]
        if not same or self.chance(0.6):
            self.inputs.append(self.array(type_))
            return self.inputs[-1]
        return self.pick(*same)

    def element(self, array: int, index: Expr | None = None) -> Load:
        return Load(self.arrays[array].type, array, index or self.index())

    def offset(self, index: Expr, amount: Expr | int) -> Expr:
        return binary("add", index, amount, self.index_flag(index)) if amount else index

    def scaled(self, index: Expr, factor: Expr | int) -> Expr:
        return binary("mul", index, factor, self.index_flag(index))

    def index_flag(self, index: Expr) -> str:
        return "nowrap" if index.type.signed and self.language != "rust" else ""

    def index(self) -> Expr:
        if self.step > 1:
            return self.offset(self.counter, self.rng.randrange(self.step))
        return self.counter if self.chance(0.92) else self.offset(self.counter, self.operand(1, 2, 5, model.SMALL))

    def load(self, type_: Type, index: Expr | None = None) -> Expr:
        return cast(type_, self.element(self.input(type_), index))

    def write(self, target: Load, value: Expr) -> model.Store:
        return model.Store(target, cast(target.type, value))

    def output(self, value: Expr, index: Expr | None = None) -> model.Store:
        storable = value.type in INTEGERS or value.type in FLOATS
        return self.write(self.element(self.array(value.type if storable else U64), index), value)

    def variable(self, initial: Expr) -> Var:
        variable = Var(initial.type, f"v{len(self.variables)}")
        self.variables.append(Assign(variable, initial))
        return variable

    def result(self, initial: Expr) -> Var:
        """A variable that is live after the loop."""
        self.results.append(self.variable(initial))
        return self.results[-1]

    def may_point(self, index: Var, access: Expr) -> None:
        """Now and then holds an index as a pointer into the array that it is used for."""
        if isinstance(access, Load) and index.type == U64 and self.chance(0.5):
            self.cursors.append((index, access.array))

    def constant(self, type_: Type) -> Const:
        if type_.is_float:
            return const(type_, self.pick(0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 3.0, 0.375, 64.0, -47.25, 1048576.0))
        edges = (type_.least, type_.greatest, -1, self.rng.getrandbits(64))
        return const(type_, self.pick(*edges) if self.chance(0.2) else self.pick(0, 1, 2, 3, 5, 8, 15, 31, 64, 100))

    def invariant(self, type_: Type) -> Expr:
        if self.finished and self.chance(0.4):
            return cast(type_, self.pick(*self.finished))
        if self.chance(0.5):
            return self.constant(type_)
        if type_.bits > 64 and self.chance(0.6):
            return binary("xor", binary("shl", cast(type_, model.WILD), 64), self.pick(model.WILD, model.SMALL))
        return cast(type_, cast(I16, model.WILD) if type_.is_float else self.pick(model.WILD, model.WILD, model.SMALL))

    def leaf(self, type_: Type) -> Expr:
        """A value that changes from step to step."""
        if self.known and self.chance(0.4):
            return cast(type_, self.pick(*self.known))
        if self.chance(0.07):
            return cast(type_, self.counter)
        if type_ not in INTEGERS and not type_.is_float:
            return cast(type_, self.load(self.int_type()))
        return self.load(type_) if self.chance(0.85) else cast(type_, self.load(self.int_type()))

    def value(self, type_: Type, depth: int | None = None) -> Expr:
        depth = self.weighted({0: 4, 1: 4, 2: 2, 3: 0.5}) if depth is None else depth
        if depth == 0:
            return self.leaf(type_)
        left = self.value(type_, depth - 1)
        right = self.invariant(type_) if self.chance(0.55) else self.value(type_, self.rng.randrange(depth))
        if self.chance(0.1):
            return select(self.condition(), left, right)
        return self._float_operation(left, right) if type_.is_float else self._int_operation(left, right)

    def _float_operation(self, left: Expr, right: Expr) -> Expr:
        op = self.weighted(
            {"add": 4, "sub": 2, "mul": 4, "div": 0.7, "neg": 0.5, "abs": 1, "round": 0.4, "extreme": 0.5}
        )
        if op == "extreme":
            # Either zero may be the lesser, and adding 0 hides which it was.
            return binary("add", binary(self.pick("min", "max"), left, right), 0.0)
        op = self.pick("floor", "ceil", "trunc") if op == "round" else op
        return binary(op, left, right) if op in ("add", "sub", "mul", "div") else Unary(left.type, op, left)

    def _int_operation(self, left: Expr, right: Expr) -> Expr:
        type_ = left.type
        rare = dict.fromkeys(("min", "max", "shl", "shr", "widen", "or"), 1.0)
        rarest = dict.fromkeys(("addsat", "subsat", "div", "rem", "bits", "rotate"), 0.3)
        match op := self.weighted({"add": 4.0, "sub": 2, "mul": 2, "and": 1.5, "xor": 2} | rare | rarest):
            case "shl" | "shr":
                mask = (1 << type_.bits.bit_length() - 1) - 1
                return binary(op, left, self.operand(binary("and", right, mask), self.rng.randrange(type_.bits)))
            case "div" | "rem":
                return binary(op, left, self.pick(2, 3, 7, 10) % type_.greatest or 1)
            case "bits":
                swap = ("bswap",) if type_.bits in (16, 32, 64) else ()
                return Unary(type_, self.pick("popcount", "clz", "ctz", *swap), left)
            case "rotate":
                amount = self.rng.randrange(1, type_.bits)
                return binary("or", binary("shl", left, amount), binary("shr", left, type_.bits - amount))
            case "widen":
                wide = self.register_type()
                return cast(type_, binary("shr", binary(self.pick("add", "mul"), cast(wide, left), right), 1))
        roomy = op in ("add", "sub", "mul") and type_.signed and type_.bits >= 32 and self.language != "rust"
        small = not isinstance(right, Const) or abs(right.value) <= 100
        return binary(op, left, right, "nowrap" if roomy and small and self.chance(0.25) else "")

    def condition(self) -> Expr:
        """True for a fair share of the lanes."""
        value = self.leaf(self.any_type())
        match self.weighted({"threshold": 6, "pair": 2, "rare": 2, "counter": 0.7, "uniform": 0.7, "both": 1}):
            case "threshold":
                return compare(self.pick(*ORDERINGS), value, self.pick(0, 1, 40, 64, 64, 90))
            case "pair":
                return compare(self.pick(*ORDERINGS, "==", "!="), value, self.leaf(value.type))
            case "rare":
                return self.outlier(value)
            case "counter":
                return self.pick(
                    compare("==", binary("and", self.counter, 1), 0), compare("<", self.counter, model.POSITION)
                )
            case "uniform":
                return compare(">", model.SMALL, 1)
        first, second = self.condition(), self.condition()
        return self.pick(binary(self.pick("and", "or"), first, second), select(first, second, 0))

    def outlier(self, value: Expr) -> Expr:
        """False on calm data."""
        tests: list[Expr] = [compare(op, value, limit) for op, limit in (("==", 0), ("==", 7), (">", 100), ("<", 32))]
        tests.append(binary("or", tests[2], tests[3]))
        if value.type.is_float:
            tests.append(compare("!=", value, value))
        return self.pick(*tests)

    def leave(self) -> Block:
        """Ends the loop, and lets the caller see where and why."""
        if self.chance(0.2):
            return (Panic(self.rng.randrange(1, 100)),)
        seen = self.pick(*self.known) if self.known and self.chance(0.25) else self.counter
        report = self.result(const(seen.type, -1))
        return (Assign(report, const(seen.type, 1) if self.chance(0.1) else seen), Break(self.counter.name))
