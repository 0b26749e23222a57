"""Features that branch: conditions, switches, exits, checks and inner loops."""

from fuzz.generate import memory
from fuzz.generate.scope import Feature, Scope, binary, compare, const
from fuzz.model import (
    BOOL,
    POSITION,
    Block,
    Case,
    Expr,
    If,
    Overflows,
    Switch,
)


def _branch(scope: Scope) -> Block:
    with scope.nested():
        return scope.feature() if scope.depth <= 2 and scope.chance(0.5) else memory.store(scope)


def conditional(scope: Scope) -> Block:
    return (If(scope.condition(), _branch(scope), _branch(scope) if scope.chance(0.3) else ()),)


def switch(scope: Scope) -> Block:
    type_ = scope.int_type()
    target, subject = scope.element(scope.array(type_)), scope.leaf(scope.int_type())
    masked = scope.chance(0.5)
    labels = scope.rng.sample(range(8) if masked else (0, 1, 7, 10, 33, 47, 64, 65, 90, 127), 6)

    def arm() -> Block:
        if scope.chance(0.15):
            return _branch(scope)
        return (scope.write(target, scope.constant(type_) if scope.chance(0.6) else scope.value(type_, 1)),)

    groups = [labels[:1], labels[1:3], labels[3:4], labels[4:]][: scope.pick(2, 3, 4)]
    cases = tuple(Case(tuple(group), arm()) for group in groups)
    return (Switch(binary("and", subject, 7) if masked else subject, cases, arm() if scope.chance(0.7) else ()),)


def stop_characters(scope: Scope, unit: Expr) -> Block:
    return (Switch(unit, (Case((0, *scope.rng.sample((1, 7, 10, 127), scope.pick(1, 2, 3))), scope.leave()),), ()),)


def search(scope: Scope) -> Block:
    value = scope.leaf(scope.any_type())
    scope.known.append(value)
    if not value.type.is_float and scope.chance(0.15):
        return stop_characters(scope, value)
    if scope.chance(0.15):
        # The second element is read only where the first passes its test.
        other = scope.pick(scope.counter, scope.offset(scope.counter, 1))
        second = If(scope.outlier(scope.load(value.type, other)), scope.leave())
        return (If(compare(">", value, 50), (second,)),)
    mismatch = scope.chance(0.2)
    found = compare("!=", value, scope.load(value.type, scope.counter)) if mismatch else scope.outlier(value)
    return (If(found, scope.leave()),)


def search_and_store(scope: Scope) -> Block:
    first, second = scope.rng.sample((search, memory.store), 2)
    return first(scope) + second(scope)


def bounds_check(scope: Scope) -> Block:
    index = scope.index()
    checked = (If(compare(">=", index, POSITION), scope.leave()), scope.output(scope.value(scope.any_type()), index))
    return (If(scope.condition(), checked),) if scope.chance(0.3) else checked


def checked_arithmetic(scope: Scope) -> Block:
    left, op = scope.leaf(scope.int_type()), scope.pick("add", "add", "sub", "mul")
    right = const(left.type, 2) if op == "mul" or scope.chance(0.3) else binary("shr", scope.leaf(left.type), 2)
    answer = binary(op, left, right, scope.pick("", "nowrap"))
    return (If(Overflows(BOOL, op, left, right), scope.leave()), scope.output(answer))


FEATURES: dict[Feature, float] = {
    conditional: 8,
    switch: 2,
    search: 8,
    search_and_store: 4,
    bounds_check: 2,
    checked_arithmetic: 2.5,
}
