"""Bitmaps and fractional strides, values that are guessed, cursors that take turns, and conflicts within a block."""

from fuzz.generate.scope import Feature, Header, Scope, binary, cast, compare, const, increase, select
from fuzz.model import (
    POSITION,
    SMALL,
    U8,
    U16,
    U32,
    U64,
    Assign,
    Block,
    Break,
    Expr,
    If,
    Load,
    Lookup,
    Loop,
    Var,
)


def _position(scope: Scope) -> Expr:
    return scope.offset(scope.counter, scope.operand(0, 0, 3, POSITION))


def _bit(scope: Scope, array: int) -> tuple[Load, Expr]:
    """The word of an iteration's bit, and its mask. Now and then the two do not belong together."""
    type_, position = scope.arrays[array].type, _position(scope)
    if type_.is_float:
        return scope.element(array), const(type_, 1)
    place = binary("and", _position(scope) if scope.chance(0.1) else position, type_.bits - 1)
    if scope.chance(0.3):
        place = binary("sub", const(place.type, type_.bits - 1), place)
    index = scope.pick(binary("div", position, type_.bits), binary("shr", position, type_.bits.bit_length() - 1))
    mask: Expr = binary("shl", const(type_, 3 if scope.chance(0.05) else 1), place)
    if type_ == U8 and scope.chance(0.2):
        mask = Lookup(U8, tuple(1 << bit for bit in range(8)), cast(U64, place))
    return scope.element(array, index), mask


def read_bit(scope: Scope) -> Block:
    word, mask = _bit(scope, scope.input(scope.pick(U8, U8, U8, U16, U32, U64)))
    is_set = compare("!=", binary("sub" if word.type.is_float else "and", word, mask), 0)
    scope.known.append(cast(U8, is_set))
    value = scope.value(scope.any_type())
    return scope.pick(
        (scope.output(select(is_set, value, 0)),),
        (increase(scope.result(const(U32, 0)), is_set),),
        (If(is_set, (scope.output(value),)),),
    )


def write_bit(scope: Scope) -> Block:
    word, mask = _bit(scope, scope.array(scope.pick(U8, U8, U8, U32, U64)))
    if word.type.is_float:
        return (scope.write(word, mask),)
    holds = scope.condition()
    sets, flips = (scope.write(word, binary(op, word, mask)) for op in ("or", "xor"))
    clears = scope.write(word, binary("and", word, binary("xor", mask, -1)))
    return scope.pick(
        (If(holds, (scope.pick(sets, clears, flips),)),),
        (If(holds, (sets,), (clears,)),),
        (If(holds, (sets,), (If(scope.condition(), (flips,)),)),),
        (scope.write(word, binary("or", word, select(holds, mask, 0))),),
        (clears, If(holds, (sets,))),
    )


def fraction(scope: Scope) -> Block:
    """Upsampling, a scale for each block, and packed fields whose width may be known only at run time."""
    position = scope.scaled(_position(scope), scope.operand(1, 1, 1, 3, 12, SMALL, SMALL))
    divisor = scope.pick(2, 3, 4, 8, 8, 8, 32, 100)
    index = scope.offset(
        scope.scaled(binary("div", position, divisor), scope.pick(1, 1, 1, 2)), scope.operand(0, 1, SMALL)
    )
    element = scope.element(scope.input(scope.pick(U8, U8, scope.any_type())), index)
    value: Expr = element
    if element.type == U8 and scope.chance(0.6):
        word = Load(scope.pick(U16, U32, U64), element.array, index, 0)
        value = binary("shr", word, binary("and", position, 7))
    scope.known.append(value)
    return (scope.output(value),)


def periodic(scope: Scope) -> Block:
    """Gathers a few values, in memory or in a variable, and moves on once in a period."""
    period, value = scope.pick(2, 3, 4, 8, 8), scope.value(scope.int_type())
    cells, position = scope.array(value.type), scope.offset(scope.counter, scope.operand(0, 0, 0, 1, SMALL))
    if scope.chance(0.3):
        cell = scope.element(cells, binary("div", position, period))
        return (scope.write(cell, binary("add", cell, binary("mul", value, binary("rem", position, period)))),)
    total, out, phase = (
        scope.result(scope.invariant(value.type)),
        scope.result(const(U64, 0)),
        scope.result(const(U32, 0)),
    )
    flush = (scope.write(scope.element(cells, out), total), increase(out), Assign(total, const(total.type, 0)))
    gather = Assign(total, binary("xor", binary("mul", total, 3), value))
    if scope.chance(0.5):
        return (gather, If(compare("==", binary("rem", position, period), scope.rng.randrange(period)), flush))
    return (gather, increase(phase), If(compare("==", phase, period), (*flush, Assign(phase, const(U32, 0)))))


def channels_at_a_distance(scope: Scope) -> Block:
    cells, distance = scope.array(scope.any_type()), scope.operand(2, 3, 4, 6, 8, SMALL, SMALL)
    earlier = scope.element(cells, scope.counter)
    mean = binary("div", binary("add", earlier, scope.value(earlier.type)), 2)
    return (scope.write(scope.element(cells, scope.offset(scope.counter, distance)), mean),)


def computed_neighbour(scope: Scope) -> Block:
    """A gather or a scatter in the array that the loop also walks."""
    cells = scope.array(scope.any_type())
    own, other = (
        scope.element(cells),
        scope.element(cells, binary("mul", cast(U64, scope.load(U8)), scope.pick(1, 1, 4))),
    )
    source, target = scope.pick((own, other), (other, own), (other, own))
    step = scope.write(target, binary("add", source, scope.leaf(source.type)))
    return (If(scope.condition(), (step,)),) if scope.chance(0.2) else (step,)


def turns(scope: Scope) -> Block:
    """Reads one array up to a point and then another, as `chain` does."""
    type_ = scope.any_type()
    first, second = (scope.result(const(U64, 0)) for _ in range(2))
    value = scope.variable(const(type_, 0))
    back: Block
    front, back = (
        (Assign(value, scope.load(type_, at)), increase(at, scope.pick(1, 1, 1, 2))) for at in (first, second)
    )
    is_in_front: Expr = compare(scope.pick("<", "!="), first, POSITION)
    if scope.chance(0.5):
        is_over = scope.result(const(U8, 0))
        is_in_front, back = select(compare("==", is_over, 0), is_in_front, 0), (*back, Assign(is_over, const(U8, 1)))
    return (If(is_in_front, front, back), scope.output(value))


def records(scope: Scope) -> Loop:
    """An inner loop over the few fields of a record."""
    field, type_ = Var(scope.counter.type, "field"), scope.any_type()
    width = cast(field.type, SMALL)
    packed = scope.offset(scope.scaled(scope.counter, width), field)
    planar = scope.offset(scope.scaled(field, scope.n), scope.counter)
    source, target = scope.pick((packed, planar), (planar, packed), (packed, packed))
    value = binary("add", scope.load(type_, source), scope.pick(scope.invariant(type_), scope.load(type_, field)))
    body: Block = (Loop(field, 0, width, (scope.output(value, target),)),)
    if scope.chance(0.3):
        total = scope.variable(const(type_, 0))
        body = (Assign(total, const(type_, 0)), Loop(field, 0, width, (increase(total, value),)), scope.output(total))
    return Loop(scope.counter, 0, scope.n, body)


def phrase(scope: Scope) -> Loop:
    """A search for a few elements in a row, or a count of them. They are cut to few bits, so that they match."""
    at, type_ = Var(scope.counter.type, "matched"), scope.pick(U8, U8, U16, U32)
    length, bits = cast(at.type, SMALL), scope.pick(1, 3, 7, 255)
    text, wanted = (binary("and", scope.load(type_, index), bits) for index in (scope.offset(scope.counter, at), at))
    on_match = scope.leave() if scope.chance(0.6) else (increase(scope.result(const(U32, 0))),)
    found = If(compare("==", binary("add", at, 1), length), on_match)
    inner = Loop(at, 0, length, (If(compare("!=", text, wanted), (Break(at.name),)), found))
    return Loop(scope.counter, 0, scope.n, (inner,))


def varints(scope: Scope) -> Loop:
    at, shift = scope.result(const(U64, 0)), Var(U32, "shift")
    value, byte = scope.variable(const(U32, 0)), scope.variable(const(U8, 0))
    gathered = binary("or", value, binary("shl", cast(U32, byte), binary("and", binary("mul", shift, 7), 31)))
    ends = If(compare("<", byte, scope.pick(128, 128, 90)), (Break(shift.name),))
    inner = Loop(shift, 0, None, (Assign(byte, scope.load(U8, at)), increase(at), Assign(value, gathered), ends))
    return Loop(scope.counter, 0, scope.n, (Assign(value, const(U32, 0)), inner, scope.output(value)))


FEATURES: dict[Feature, float] = {
    read_bit: 1.5,
    write_bit: 1.5,
    fraction: 2,
    periodic: 1.5,
    channels_at_a_distance: 1,
    computed_neighbour: 1,
    turns: 1,
}
LOOPS: dict[Header, float] = {records: 0.8, phrase: 0.4, varints: 0.3}
