"""Features about single operations: library calls, casts, division, tables, and operations that need their guard."""

from fuzz.generate.scope import Feature, Scope, binary, cast, compare, const, increase, select
from fuzz.model import (
    BOOL,
    I32,
    I64,
    POSITION,
    SMALL,
    U8,
    U16,
    U32,
    U64,
    WILD,
    Assume,
    Block,
    Cast,
    Expr,
    If,
    Lookup,
    Unary,
)


def _use(scope: Scope, value: Expr) -> Block:
    if scope.chance(0.15):
        return (increase(scope.result(const(value.type, 0)), value),)
    return (scope.output(value),)


def library_call(scope: Scope) -> Block:
    value = scope.value(scope.float_type())
    rounded = cast(scope.pick(I32, I64), Unary(I64, scope.pick("lrint", "lround"), value))
    return _use(scope, Unary(value.type, "sqrt", value) if scope.chance(0.7) else rounded)


def saturating_cast(scope: Scope) -> Block:
    scaled = binary("mul", scope.value(scope.float_type()), scope.pick(1, 2, 3, -2, 512, 33554432))
    return _use(scope, cast(scope.register_type(), scaled))


def invariant_division(scope: Scope) -> Block:
    value = scope.value(scope.register_type())
    divisor = cast(value.type, scope.pick(WILD, WILD, SMALL, POSITION))
    use = _use(scope, binary(scope.pick("div", "rem"), value, divisor))
    return (If(scope.pick(compare(">", divisor, 0), scope.condition()), use),) if scope.chance(0.3) else use


def table(scope: Scope) -> Block:
    type_, size = scope.pick(U8, U8, scope.int_type()), scope.pick(4, 8, 16, 16, 32, 64, 256, 10)
    entries = tuple(scope.rng.randint(type_.least, type_.greatest) for _ in range(size))
    key = scope.leaf(scope.pick(U8, U8, U16, U32))
    if scope.chance(0.3):
        # Behind a pointer, only the entries that are used can be read.
        return _use(scope, scope.load(type_, cast(U64, binary("and", key, scope.pick(3, 7, 15, 31)))))
    if size == 10:
        digit = binary("sub", key, 48)
        return _use(scope, select(compare("<", digit, size), Lookup(type_, entries, digit), 0))
    return _use(scope, Lookup(type_, entries, binary("and", binary("shr", key, scope.pick(0, 0, 4)), size - 1)))


def byte_class(scope: Scope) -> Block:
    """Whether a byte is in a set, given as a table of flags, a bit mask or many comparisons."""
    byte, share = scope.leaf(U8), scope.pick(0.02, 0.1, 0.5, 0.97)
    entries = tuple(scope.rng.randint(1, 7) * scope.chance(share) for _ in range(256))
    in_table = compare("!=", binary("and", Lookup(scope.pick(U8, U8, U16), entries, byte), scope.pick(7, 2)), 0)
    bit = binary("and", binary("shr", const(U64, scope.rng.getrandbits(64)), binary("and", cast(U64, byte), 63)), 1)
    in_list: Expr = compare("==", byte, 64)
    for _ in range(6):
        in_list = binary("or", in_list, compare("==", byte, scope.rng.randrange(128)))
    if scope.chance(0.3):
        in_table = compare("==", binary("and", scope.load(U8, cast(U64, byte)), scope.pick(255, 6)), 2)
    is_member = scope.pick(in_table, in_table, binary("and", compare("<", byte, 64), compare("!=", bit, 0)), in_list)
    return (If(is_member, scope.leave() if scope.chance(0.5) else (scope.output(byte),)),)


def _fragile_int(scope: Scope, value: Expr) -> Expr:
    """Defined for values from 32 to 95, and poison or worse for some others."""
    type_ = value.type
    return scope.pick(
        binary("add", value, type_.greatest - 95, "nowrap"),
        binary("sub", value, 32, "nowrap"),
        binary("or", value, 128, "disjoint"),
        binary(scope.pick("div", "rem"), scope.leaf(type_), value),
        binary(scope.pick("shl", "shr"), cast(U64, scope.leaf(type_)), binary("sub", value, 32)),
        Cast(U8 if type_.bits > 8 else U32, value, "fits"),
        Cast(U64 if type_ != U64 else U16, value, "fits"),
        cast(type_, compare(">", value, 64, "samesign")),
        scope.load(scope.any_type(), value),
        Unary(U32, "pure", cast(U32, value)),
    )


def guarded_operation(scope: Scope) -> Block:
    """An operation that is safe only because of the exit or the branch in front of it."""
    value = scope.leaf(scope.any_type())
    safe = select(compare(">=", value, 32), compare("<=", value, 95), 0)
    if value.type.is_float:
        fragile = scope.pick(Cast(scope.int_type(), value), binary("mul", value, 3, "nnan"))
    else:
        fragile = _fragile_int(scope, value)
    use = _use(scope, fragile)
    if scope.chance(0.25):
        use = (If(compare("==", fragile, scope.pick(63, 7)), scope.leave()),)
    if scope.chance(0.1):
        use = (Assume(compare(">", value, 0)), *use)
    return scope.pick(
        (If(safe, use),),
        (If(binary("xor", safe, const(BOOL, 1)), scope.leave()), *use),
        _use(scope, select(safe, fragile, 0)),
    )


FEATURES: dict[Feature, float] = {
    byte_class: 2.5,
    library_call: 2,
    saturating_cast: 2,
    invariant_division: 2.5,
    table: 2.5,
    guarded_operation: 6,
}
