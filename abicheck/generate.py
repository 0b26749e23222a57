"""Random signatures, dense in the shapes at which calling conventions change their mind."""

import random
from collections.abc import Callable
from typing import TypeVar

from .configs import Target
from .model import Array, Complex, Field, Form, Record, Scalar, Signature, Type, VaList, Value, Vector, is_nontrivial

T = TypeVar("T")


class Generator:
    """Makes the signature with one number, whatever others are made."""

    def __init__(self, target: Target, seed: int, number: int) -> None:
        self.random = random.Random(f"{seed}:{number}")
        self.target = target
        self.number = number
        self.cxx = (number % 4 == 3 and target.has_cxx) or target.config.is_method
        self.records = 0

    def chance(self, percent: int) -> bool:
        return self.random.randrange(100) < percent

    def one_of(self, *options: tuple[int, Callable[[], T]]) -> T:
        return self.random.choices([make for _, make in options], [weight for weight, _ in options])[0]()

    def type_among(self, *options: tuple[int, Callable[[], Type]]) -> Type:
        return self.one_of(*options)

    def named(self, names: str) -> Scalar:
        return self.random.choice([self.target.scalars[name] for name in names.split() if name in self.target.scalars])

    def floating(self) -> Scalar:
        return self.named("f32 f64" if self.chance(75) else "f16 bf16 f32 f80 f128 ppcf128")

    def integer(self) -> Scalar:
        return self.named("i8 u8 i16 u16 i32 u32 i64 u64" if self.chance(90) else "i64 i128 u128")

    def bit_int(self) -> Scalar:
        return self.random.choice(
            [scalar for scalar in self.target.scalars.values() if scalar.is_bit_int] or [self.integer()]
        )

    def scalar(self) -> Scalar:
        return self.one_of(
            (8, self.integer), (8, self.floating), (3, lambda: self.named("ptr ptr bool")), (1, self.bit_int)
        )

    def complex(self) -> Complex:
        part = self.floating() if self.chance(85) else self.named("i8 i16 i32 i64")
        return Complex(self.named("f32") if part.name == "bf16" else part)

    def vector(self) -> Vector:
        lane = self.named("i8 u16 i32 i64 f32 f32 f64 f16")
        size = self.random.choice([2, 4, 8, 8, 8, 16, 16, 16, 16, 32, 32, 64])
        lanes = max(1, size * 8 // lane.bits)
        return Vector(3 if lanes == 4 and self.chance(10) else lanes, lane)

    def leaf(self) -> Type:
        return self.type_among((17, self.scalar), (1, self.complex), (2, self.vector))

    def record(self, fields: list[Field]) -> Record:
        self.records += 1
        return Record(f"S{self.number}_{self.records}", fields, self.cxx)

    def empty(self) -> Record:
        return self.record([Field(self.empty()) for _ in range(self.random.choice([0, 0, 0, 1]))])

    def nothing(self) -> Field:
        """A field that holds no data, which some conventions overlook and others don't."""
        return self.one_of(
            (3, lambda: Field(self.empty())),
            (1, lambda: Field(Array(self.random.choice([1, 2]), self.empty()))),
            (2, lambda: Field(Array(0, self.scalar()))),
            (3, lambda: Field(self.named("i8 i32 i64"), "pad", width=0)),
        )

    def bit_fields(self) -> list[Field]:
        types = [self.named("u8 i16 i32 u32 u32 u64 bool") for _ in range(self.random.randint(1, 3))]
        return [Field(ty, "pad" if self.chance(15) else "", width=self.random.randint(1, ty.bits)) for ty in types]

    def members(self, depth: int) -> list[Field]:
        nests = 3 if depth < 3 else 0
        return self.one_of(
            (16, lambda: [Field(self.leaf())]),
            (2, lambda: [Field(Array(self.random.randint(1, 4), self.leaf()))]),
            (1, lambda: [Field(Array(self.random.randint(1, 2), Array(2, self.scalar())))]),
            (nests, lambda: [Field(self.mixed(depth + 1))]),
            (nests // 3, lambda: [Field(Array(self.random.randint(1, 2), self.mixed(depth + 1)))]),
            (2, self.bit_fields),
        )

    def mixed(self, depth: int = 0) -> Record:
        count = self.random.choice([1, 1, 2, 2, 2, 2, 3, 3, 4] if depth == 0 else [1, 1, 2])
        return self.decorated([member for _ in range(count) for member in self.members(depth)])

    def homogeneous(self, base: Type, count: int) -> Record:
        fields = []
        while count > 0:
            taken = self.random.randint(1, count) if self.chance(40) else 1
            count -= taken
            if taken == 2 and isinstance(base, Scalar) and base.is_float and base.name != "bf16" and self.chance(40):
                fields.append(Field(Complex(base)))
            elif self.chance(15):
                fields.append(Field(self.homogeneous(base, taken)))
            else:
                fields.append(Field(Array(taken, base) if taken > 1 or self.chance(10) else base))
        return self.decorated(fields)

    def decorated(self, fields: list[Field]) -> Record:
        if self.chance(12):
            fields.insert(self.random.randint(0, len(fields)), self.nothing())
        record = self.record(fields)
        record.union = self.chance(12) and not is_nontrivial(record)
        record.packed = self.chance(7)
        record.pack = self.random.choice([1, 2, 4, 8]) if self.chance(4) else None
        record.align = self.random.choice([2, 4, 8, 16, 16, 32]) if self.chance(7) else None
        if self.chance(6) and (member := self.random.choice(fields)).width is None:
            member.align = self.random.choice([2, 4, 8, 16, 16, 32])
        if self.cxx and not record.union:
            record.nontrivial = self.chance(8)
            if isinstance(first := fields[0].type, Record) and not first.union and self.chance(60):
                fields[0] = Field(first, "base")
            elif self.chance(8):
                fields.insert(0, Field(self.record([]), "base"))
        return record

    def flexible(self) -> Record:
        return self.record([Field(self.scalar()), Field(Array(None, self.scalar()))])

    def large(self) -> Record:
        return self.decorated([Field(self.scalar()), Field(Array(self.random.randint(5, 40), self.scalar()))])

    def uniform(self) -> Record:
        base = self.type_among((7, self.floating), (2, self.vector), (1, lambda: self.named("ptr i8 i64")))
        return self.homogeneous(base, self.random.choice([1, 1, 2, 2, 3, 3, 4, 4, 5, 8, 9]))

    def any_type(self) -> Type:
        return self.type_among(
            (24, self.scalar),
            (2, self.bit_int),
            (5, self.complex),
            (6, self.vector),
            (35, self.mixed),
            (20, self.uniform),
            (2, self.empty),
            (1, lambda: self.record([self.nothing()])),
            (2, self.flexible),
            (3, self.large),
        )

    def promoted_type(self) -> Type:
        while True:
            ty = self.any_type()
            narrow = isinstance(ty, Scalar) and (ty.is_int or ty.name == "bool") and ty.bits < self.target.int_bits
            if not narrow and not is_nontrivial(ty) and ty != self.target.scalars["f32"]:
                return ty

    def value(self, ty: Type) -> Value:
        weights = [2, 2, 2] if isinstance(ty, Record) else [9, 0, 1]
        return Value(ty, self.random.choices(list(Form), weights)[0], described=self.chance(30))

    def crowd(self) -> list[Type]:
        """Scalars that use up most or all of a class of registers."""
        integers = [self.named("i32 i64 ptr")] * self.random.randint(2, 8) if self.chance(25) else []
        floats = [self.named("f32 f64")] * self.random.choice([3, 5, 6, 7, 8, 12, 15]) if self.chance(20) else []
        return [*integers, *floats]

    def signature(self) -> Signature:
        config = self.target.config
        types = self.crowd() + [self.any_type() for _ in range(self.random.randint(0, 5))]
        if self.chance(2):
            types.append(VaList())
        if config.is_method or config.convention == "thiscall":
            types.insert(0, self.named("ptr"))
        result = self.value(self.any_type()) if self.chance(85) and not config.is_kernel else None
        signature = Signature(self.number, self.cxx, result, [self.value(ty) for ty in types])
        if config.has_variadics and self.chance(25):
            # `va_start` needs a last parameter that no promotion would change.
            signature.fixed.append(self.value(self.named("i32 i64 ptr")))
            signature.variadic = [self.value(self.promoted_type()) for _ in range(self.random.randint(1, 7))]
        signature.indirect = self.chance(15) and config.has_indirect_calls
        return signature
