"""Recurrences whose steps compose, and close relatives whose steps do not."""

from collections.abc import Callable

from fuzz.generate.scope import Feature, Scope, binary, cast, compare, const, increase, select
from fuzz.model import I8, I16, I32, I64, U8, U16, U32, U64, Assign, Block, Expr, If, Lookup, Type, Var

Step = Callable[[Expr], Expr]


def _carried(scope: Scope, start: Expr, step: Step) -> Block:
    """The step under a condition or not, as a reduction or a scan, in a variable or at a distance in memory."""
    if scope.chance(0.15) and start.type.bits in (8, 16, 32, 64):
        cells, ahead = scope.array(start.type), scope.offset(scope.counter, scope.pick(1, 2, 3, 4, 4, 8))
        earlier = cast(start.type, scope.element(cells, scope.counter))
        return (scope.write(scope.element(cells, ahead), step(earlier)),)
    state = scope.result(start)
    block: Block = (Assign(state, step(state)),)
    if scope.chance(0.4):
        restart: Block = (Assign(state, scope.pick(start, scope.leaf(state.type))),)
        block = (If(scope.condition(), block, restart if scope.chance(0.3) else ()),)
    return _used(scope, state, block)


def _used(scope: Scope, state: Var, block: Block) -> Block:
    match scope.weighted({"last": 4, "after": 3, "before": 1, "counted": 1, "offered": 1}):
        case "after":
            return (*block, scope.output(state))
        case "before":
            return (scope.output(state), *block)
        case "counted":
            return (*block, If(compare(">", state, 1), (increase(scope.result(const(U32, 0))),)))
        case "offered":
            scope.known.append(state)
    return block


def _start(scope: Scope, type_: Type) -> Expr:
    return scope.pick(const(type_, 0), const(type_, 1), scope.invariant(type_))


def affine(scope: Scope) -> Block:
    type_ = scope.register_type()
    factor = scope.operand(31, 33, -3, 1103515245, scope.invariant(type_), scope.leaf(type_))
    term, mask = scope.operand(12345, scope.leaf(U8), scope.leaf(type_)), scope.pick(-1, -1, -1, 0x7FFFFFFF, 63, 0xFE)
    return _carried(
        scope, _start(scope, type_), lambda s: binary("and", binary("add", binary("mul", s, factor), term), mask)
    )


def modular(scope: Scope) -> Block:
    """With some types and factors a step wraps before it is reduced."""
    type_, modulus = scope.pick(U64, U64, I64, U32, I32), scope.pick(97, 65521, 1_000_000_007, 2**31 - 1, 2**31 + 11)
    factor = scope.operand(
        1,
        131,
        48271,
        2**31 - 2,
        scope.leaf(U16),
        scope.leaf(type_),
        scope.invariant(type_),
        cast(U16, scope.invariant(U32)),
    )
    term = scope.operand(0, 11, scope.leaf(U8), scope.leaf(I8), scope.leaf(U32))
    return _carried(
        scope, _start(scope, type_), lambda s: binary("rem", binary("add", binary("mul", s, factor), term), modulus)
    )


def subtracted_modulus(scope: Scope) -> Block:
    type_, modulus = scope.pick(U16, U32, I32, U64), scope.pick(100, 360, 30000, 65521)
    term, test = scope.leaf(scope.pick(U8, U8, I8, type_)), scope.pick(">=", ">=", ">=", ">")

    def step(state: Expr) -> Expr:
        total = binary("add", state, term)
        return select(compare(test, total, modulus), binary("sub", total, modulus), total)

    return _carried(scope, _start(scope, type_), step)


def segmented(scope: Scope) -> Block:
    type_ = scope.register_type()
    op, term, goes_on = (
        scope.pick("add", "sub", "xor", "min", "max", "or", "mul"),
        scope.value(type_),
        scope.condition(),
    )
    restart = scope.pick(const(type_, 0), term, scope.invariant(type_))
    return _carried(scope, _start(scope, type_), lambda state: select(goes_on, binary(op, state, term), restart))


def clamped(scope: Scope) -> Block:
    type_ = scope.pick(U8, I8, I16, U16, I32, I32, U32, I64)
    op, change = (
        scope.pick("add", "add", "sub", "addsat", "subsat"),
        scope.operand(1, 3, scope.leaf(I8), scope.leaf(type_)),
    )
    limits = [
        (scope.pick("min", "max"), scope.operand(0, 100, scope.leaf(type_))) for _ in range(scope.pick(0, 1, 1, 2))
    ]

    def step(state: Expr) -> Expr:
        state = binary(op, state, change)
        for extreme, bound in limits:
            state = binary(extreme, state, bound)
        return state

    return _carried(scope, _start(scope, type_), step)


def crc(scope: Scope) -> Block:
    """By bits or by a table, reflected or not. A table may have one wrong entry."""
    type_, is_reflected = scope.pick(U8, U16, U32, U32, U64), scope.chance(0.5)
    polynomial, top = scope.rng.getrandbits(type_.bits), type_.bits - 1
    state, unit = scope.result(_start(scope, type_)), cast(type_, scope.leaf(U8))
    shift, width = "shr" if is_reflected else "shl", scope.pick(4, 4, 8) if top > 7 else 4
    absorb = Assign(state, binary("xor", state, unit if is_reflected else binary("shl", unit, top - 7)))
    if scope.chance(0.5):
        falls_out = compare("!=", binary("and", state, 1 if is_reflected else 1 << top), 0)
        moved = binary(shift, state, 1)
        step = Assign(state, select(falls_out, binary("xor", moved, polynomial), moved))
        return _used(scope, state, (absorb, *[step] * scope.pick(1, 8, 8)))

    def entry(value: int) -> int:
        value <<= 0 if is_reflected else top + 1 - width
        for _ in range(width):
            is_set = value & 1 if is_reflected else value >> top & 1
            value = (value >> 1 if is_reflected else value << 1) ^ polynomial * is_set
        return value & type_.greatest

    table = [entry(value) for value in range(1 << width)]
    table[scope.rng.randrange(len(table))] ^= scope.chance(0.1)
    index = binary("and", state, len(table) - 1) if is_reflected else binary("shr", state, top + 1 - width)
    step = Assign(state, binary("xor", binary(shift, state, width), Lookup(type_, tuple(table), cast(U64, index))))
    return (absorb, *[step] * (8 // width))


def xorshift(scope: Scope) -> Block:
    state = scope.result(scope.invariant(scope.pick(U8, U16, U32, U32, U64, I32)))
    shifts = [binary(scope.pick("shl", "shr"), state, scope.rng.randrange(1, state.type.bits)) for _ in range(3)]
    return _used(scope, state, tuple(Assign(state, binary(scope.pick(*["xor"] * 9, "add"), state, s)) for s in shifts))


def flags(scope: Scope) -> Block:
    """One to three flags that set, clear and toggle each other, as in quoting and escaping."""
    type_, unit = scope.pick(U8, I32, U64), scope.leaf(scope.pick(U8, U8, I32))
    states = [
        scope.result(scope.pick(const(type_, 0), const(type_, 0), _start(scope, type_)))
        for _ in range(scope.pick(1, 2, 2, 3))
    ]
    block: Block = (increase(scope.result(const(U64, 0)), scope.pick(*states)),)
    for _ in range(scope.pick(2, 3, 4)):
        flag, other = scope.pick(*states), scope.pick(*states)
        value = scope.pick(const(type_, 0), const(type_, 1), cast(type_, compare("==", other, 0)))
        test = scope.pick(compare("!=", other, 0), compare(scope.pick("==", "<", ">"), unit, scope.pick(40, 64, 90)))
        block = (If(test, (Assign(flag, value),), block),)
    return _used(scope, states[0], block)


def automaton(scope: Scope) -> Block:
    count, type_ = scope.pick(2, 3, 4, 5, 8, 9), scope.pick(U8, U32, U64)
    state = scope.result(scope.pick(const(type_, 0), binary("rem", scope.invariant(type_), count)))
    table = tuple(scope.rng.randrange(count) for _ in range(4 * count))
    index = binary("add", binary("mul", cast(U64, state), 4), binary("and", scope.leaf(U8), 3))
    return _used(scope, state, (Assign(state, cast(type_, Lookup(U8, table, index))),))


FEATURES: dict[Feature, float] = {
    affine: 1.5,
    modular: 1.5,
    subtracted_modulus: 1,
    segmented: 1.5,
    clamped: 2,
    crc: 1.5,
    xorshift: 0.7,
    flags: 1.5,
    automaton: 1,
}
