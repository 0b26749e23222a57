"""Features about addresses: dependences, strides, groups, rings, packing and growth."""

from fuzz.generate.scope import Feature, Scope, binary, cast, compare, const, increase, select
from fuzz.model import (
    POSITION,
    SMALL,
    U8,
    U16,
    U32,
    U64,
    WILD,
    Assign,
    Block,
    Copy,
    Expr,
    If,
    Load,
    Push,
    Stmt,
    Transfer,
    Type,
    Visit,
    nodes,
)


def store(scope: Scope) -> Block:
    value = scope.value(scope.any_type())
    if scope.chance(0.3):
        target = scope.element(scope.input(value.type))
        return (scope.write(target, binary(scope.pick("add", "sub", "mul"), target, value)),)
    return (scope.output(cast(scope.any_type(), value)),)


def _distance(scope: Scope) -> Expr | int:
    return scope.operand(0, 0, 1, 1, 1, 2, 3, 4, 7, 8, 16, 33, SMALL)


def dependence(scope: Scope) -> Block:
    """Statements that read and write the same arrays a few elements apart, in either direction."""
    type_ = scope.any_type()
    arrays = [scope.array(type_) for _ in range(scope.pick(1, 2, 2))]
    statements = []
    for k in range(scope.pick(1, 2, 2, 3)):
        source = scope.element(scope.pick(*arrays), scope.offset(scope.counter, _distance(scope)))
        target = scope.element(arrays[k % len(arrays)], scope.offset(scope.counter, _distance(scope)))
        other = scope.element(scope.pick(*arrays)) if scope.chance(0.2) else scope.value(type_, 0)
        statement = scope.write(target, binary(scope.pick("add", "add", "sub", "mul"), source, other))
        statements.append(If(scope.condition(), (statement,)) if scope.chance(0.1) else statement)
    return tuple(statements)


def _mirrored(scope: Scope) -> Expr:
    return binary("sub", scope.n, scope.counter, scope.index_flag(scope.counter))


def crossing(scope: Scope) -> Block:
    """Reads from the far end, or from one fixed place, of the array that it writes."""
    array = scope.array(scope.any_type())
    source = scope.element(array, scope.pick(_mirrored(scope), _mirrored(scope), POSITION, const(U64, 0)))
    return (scope.write(scope.element(array), binary("add", source, scope.value(source.type, 0))),)


def _moved(scope: Scope, index: Expr) -> Block:
    """Loads or stores at an unusual index."""
    type_ = scope.any_type()
    if scope.chance(0.4):
        return (scope.output(scope.value(type_), index),)
    loaded = scope.load(type_, index)
    scope.known.append(loaded)
    return (scope.output(binary("add", loaded, scope.invariant(type_))),)


def strided(scope: Scope) -> Block:
    i = scope.counter
    strides = [scope.scaled(i, stride) for stride in (2, 3, 5, SMALL, SMALL)]
    return _moved(scope, scope.pick(*strides, _mirrored(scope), _mirrored(scope), binary("shr", i, 1)))


def indexed(scope: Scope) -> Block:
    """A gather, a scatter or a histogram."""
    index = binary("and", scope.load(scope.pick(U8, U32)), scope.pick(7, 63, 255))
    if scope.chance(0.2):
        bucket = scope.element(scope.array(scope.any_type()), index)
        return (scope.write(bucket, binary("add", bucket, 1)),)
    return _moved(scope, index)


def interleaved(scope: Scope) -> Block:
    """Groups of neighbouring elements, with gaps at any position."""
    type_, size = scope.any_type(), scope.pick(2, 2, 3, 3, 4, 4, 5, 8)

    def members() -> list[Expr]:
        offsets = scope.rng.sample(range(size), min(4, scope.pick(size, size, scope.rng.randint(1, size))))
        return [scope.offset(scope.scaled(scope.counter, size), offset) for offset in offsets]

    source = scope.array(type_)
    loads = [scope.element(source, index) for index in members()]
    copies = [scope.variable(const(load.type, 0)) for load in loads]
    statements: list[Stmt] = [Assign(copy, load) for copy, load in zip(copies, loads, strict=True)]
    total: Expr = copies[0]
    for copy in copies[1:]:
        total = binary(scope.pick("add", "sub"), total, copy)
    if scope.chance(0.4):
        return (*statements, scope.output(total))
    target = source if scope.chance(0.4) else scope.array(type_)
    for index in members():
        statements.append(scope.write(scope.element(target, index), scope.pick(*copies, total, scope.leaf(type_))))
    return tuple(statements)


def ring(scope: Scope) -> Block:
    """An index that wraps: by mask, by remainder, by overflow or by being reset."""
    type_ = scope.pick(U32, U64)
    moving = binary("add", cast(type_, scope.counter), scope.operand(0, WILD, POSITION))
    capacity = binary("add", cast(type_, POSITION), 1)
    match scope.pick("mask", "remainder", "overflow", "reset"):
        case "mask":
            power = binary("sub", binary("shl", const(type_, 1), SMALL), 1)
            return _moved(scope, binary("and", moving, scope.operand(15, 63, power, power, POSITION)))
        case "remainder":
            return _moved(scope, binary("rem", moving, scope.operand(capacity, capacity, 3, 48)))
        case "overflow":
            return _moved(scope, cast(U8, moving))
    at = scope.result(binary("rem", cast(type_, WILD), capacity))
    wrap = If(compare(scope.pick("==", ">="), at, capacity), (Assign(at, const(type_, 0)),))
    access = _moved(scope, at)
    scope.may_point(at, next(node for node in nodes(access[0]) if isinstance(node, Load) and node.index == at))
    return (*access, increase(at), wrap)


def clamped(scope: Scope) -> Block:
    """A stencil's index, which stops at an edge."""
    i, reach = scope.counter, scope.operand(1, 2, 5, SMALL)
    ahead, behind = scope.offset(i, reach), binary("sub", binary("max", i, reach), reach)
    return _moved(scope, scope.pick(binary("min", ahead, scope.n), binary("min", ahead, POSITION), behind))


def chosen_array(scope: Scope) -> Block:
    """The same access on both branches, which LLVM turns into one through a chosen pointer."""
    type_, index = scope.any_type(), scope.index()
    first, second = (scope.element(scope.array(type_), index) for _ in range(2))
    if scope.chance(0.5):
        return (scope.output(select(scope.condition(), first, second)),)
    value = scope.value(type_)
    return (If(scope.condition(), (scope.write(first, value),), (scope.write(second, value),)),)


def short_copy(scope: Scope) -> Block:
    """Moves records whose size is no power of two."""
    type_, count = scope.pick((U8, 3), (U8, 3), (U8, 5), (U8, 7), (U16, 3))
    source = scope.array(type_)
    target = source if scope.chance(0.2) else scope.array(type_)
    if any(scope.arrays[k].type != type_ for k in (source, target)):
        return store(scope)

    def record(array: int, skipped: int) -> Load:
        index = scope.offset(scope.scaled(scope.counter, count + scope.pick(0, 0, 1)), skipped)
        return Load(Type("u", type_.bits * count), array, index, 0)

    copy = Copy(record(target, 0), record(source, count * scope.pick(1, 2, 9) if source == target else 0))
    return (If(scope.condition(), (copy,)) if scope.chance(0.2) else copy,)


def compress(scope: Scope) -> Block:
    kept, keep = scope.result(const(scope.pick(U64, U32, scope.counter.type), 0)), scope.condition()
    value = scope.value(scope.any_type())
    in_place = scope.chance(0.2)
    write = scope.write(scope.element(scope.input(value.type), kept), value) if in_place else scope.output(value, kept)
    scope.may_point(kept, write.target)
    if scope.chance(0.15):
        return (write, increase(kept, cast(kept.type, keep)))
    return (If(keep, scope.pick((write, increase(kept)), (write, increase(kept)), (increase(kept), write))),)


def expand(scope: Scope) -> Block:
    taken, present = scope.result(const(scope.pick(U64, U32), 0)), scope.condition()
    packed = scope.load(scope.any_type(), taken)
    scope.may_point(taken, packed)
    if scope.chance(0.5):
        return (If(present, (scope.output(packed), increase(taken))),)
    return (scope.output(select(present, packed, 0)), If(present, (increase(taken),)))


def escape(scope: Scope) -> Block:
    """A cursor that takes a longer step for some elements, through what is read or what is written."""
    at, key = scope.result(const(scope.pick(U64, U32), 0)), scope.any_type()
    value = scope.load(key, at) if scope.chance(0.5) else scope.leaf(key)
    is_special = scope.outlier(value)
    if scope.chance(0.3):
        return (scope.output(value), increase(at, select(is_special, const(at.type, scope.pick(2, 3)), 1)))
    write = scope.output(value, at)
    extra = (scope.write(write.target, scope.invariant(write.target.type)), increase(at))
    return scope.pick((If(is_special, extra), write, increase(at)), (write, If(is_special, extra[1:]), increase(at)))


def stored_accumulator(scope: Scope) -> Block:
    """A sum, or just the latest value, at one fixed address."""
    cell = scope.element(scope.array(scope.any_type()), scope.pick(const(U64, 0), SMALL))
    value = scope.value(cell.type)
    update = scope.write(cell, binary("add", cell, value) if scope.chance(0.8) else value)
    return (update,) + (store(scope) if scope.chance(0.5) else ())


def push(scope: Scope) -> Block:
    pushed = Push(cast(U32, scope.value(scope.int_type())))
    return (If(scope.condition(), (pushed,)) if scope.chance(0.25) else pushed,)


def inlined_restrict(scope: Scope) -> Block:
    """The no-alias promise holds within one step, and is false between steps."""
    array = scope.array(scope.any_type())
    places = scope.rng.sample((0, 1, scope.pick(2, 4, 9)), 2)
    target = scope.element(array, scope.offset(scope.counter, places[0]))
    other = scope.array(target.type) if scope.chance(0.5) else array
    other = other if scope.arrays[other].type == target.type else array
    source = scope.element(other, scope.offset(scope.counter, places[1]))
    return (Transfer(target, source, scope.value(target.type, 0)),)


def reinterpreted(scope: Scope) -> Block:
    """Parts of elements, or words that straddle them, among accesses to whole elements."""
    array = scope.array(scope.int_type())
    type_ = scope.arrays[array].type
    if type_.is_float:
        return store(scope)
    stride = scope.pick(1, 1, 1, 2, 4)

    def place() -> Load:
        index = scope.offset(scope.scaled(scope.counter, stride), scope.pick(0, 0, 0, 1, 2, 5, 9))
        if scope.chance(0.3):
            return Load(type_, array, index)
        return Load(scope.pick(U8, U8, U16, U32, U64), array, index, scope.rng.randrange(type_.bits // 8))

    def statement() -> Stmt:
        source = place()
        match scope.pick("read", "read", "write", "move", "test"):
            case "read":
                return scope.output(source)
            case "write":
                return scope.write(source, scope.value(source.type))
            case "move":
                return scope.write(place(), binary("add", source, 1))
        return If(scope.outlier(source), scope.leave())

    return tuple(statement() for _ in range(scope.pick(1, 2, 2, 3)))


def rare_call(scope: Scope) -> Block:
    """A call off the usual path, which sees the stores so far and changes what the loop reads later."""
    rare = scope.outlier(scope.leaf(scope.any_type()))
    before = scope.feature() if scope.depth == 0 and scope.chance(0.5) else ()
    arrays = [k for k, array in enumerate(scope.arrays) if not array.type.is_float]
    if not arrays:
        return before + store(scope)
    index = scope.pick(scope.counter, scope.offset(scope.counter, scope.pick(1, 3)), const(U64, 0), SMALL)
    changes = [Assign(each, scope.invariant(each.type)) for each in scope.results[-1:] if scope.chance(0.3)]
    return (*before, If(rare, (Visit(scope.element(scope.pick(*arrays), index)), *changes)))


FEATURES: dict[Feature, float] = {
    store: 12,
    dependence: 5,
    crossing: 1.2,
    strided: 3,
    indexed: 1.2,
    interleaved: 4,
    ring: 2.5,
    clamped: 1.5,
    chosen_array: 1.5,
    short_copy: 1,
    compress: 3,
    expand: 1.5,
    escape: 3,
    stored_accumulator: 2,
    push: 2,
    inlined_restrict: 1.5,
    reinterpreted: 4,
    rare_call: 4,
}
