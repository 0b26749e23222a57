"""Features that branch: conditions, switches, exits, checks and inner loops."""

from fuzz.generate import memory
from fuzz.generate.scope import Feature, Scope, binary, cast, compare, const, increase, select
from fuzz.model import (
    BOOL,
    POSITION,
    SMALL,
    U8,
    U32,
    Assign,
    Block,
    Break,
    Case,
    Expr,
    If,
    Loop,
    Overflows,
    Switch,
    Var,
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


def _inner_counter(scope: Scope) -> Var:
    return Var(scope.counter.type, f"j{len(scope.variables)}")


def inner_sum(scope: Scope) -> Block:
    """A filter or a matrix product, whose inner loop is uniform, triangular or as long as the data says."""
    if scope.depth > 0:
        return memory.store(scope)
    type_, i, j = scope.any_type(), scope.counter, _inner_counter(scope)
    total = scope.variable(const(type_, 0))
    ends = {cast(i.type, SMALL): 6.0, const(i.type, 37): 0.7, i: 1.5, binary("sub", scope.n, i): 0.5}
    end = scope.weighted(ends) if scope.chance(0.8) else cast(i.type, binary("and", scope.load(U8), 7))
    column, row = scope.offset(scope.scaled(j, scope.n), i), scope.offset(scope.scaled(i, SMALL), j)
    term = scope.load(type_, scope.pick(scope.offset(i, j), scope.offset(i, j), column, row, j))
    step = scope.pick(
        increase(total, term),
        increase(total, binary("mul", term, scope.load(type_, j))),
        Assign(total, binary("add", binary("mul", total, scope.leaf(type_)), term)),
    )
    body: Block = (If(compare(">", term, 50), (step,)),) if scope.chance(0.2) else (step,)
    if scope.chance(0.15):
        body += (scope.output(total, column),)
    inner = Loop(j, 0, end, body, style=scope.weighted({"plain": 5, "reversed": 1, "inclusive": 1}))
    return (Assign(total, scope.invariant(type_)), inner, scope.output(total))


def inner_columns(scope: Scope) -> Block:
    """Each column of a matrix carries a dependence down its rows."""
    if scope.depth > 0:
        return memory.store(scope)
    i, j, matrix = scope.counter, _inner_counter(scope), scope.array(scope.any_type())
    width = scope.pick(scope.n, const(i.type, 320), cast(i.type, POSITION))
    skew = scope.weighted({0: 6, 1: 1, 4: 1})
    above = scope.element(matrix, scope.offset(scope.offset(scope.scaled(j, width), i), skew))
    below = scope.element(matrix, scope.offset(scope.scaled(scope.offset(j, 1), width), i))
    step = scope.write(below, binary("add", above, scope.value(above.type, 0)))
    return (Loop(j, 0, scope.pick(cast(i.type, SMALL), cast(i.type, SMALL), binary("and", i, 15)), (step,)),)


def inner_triangle(scope: Scope) -> Block:
    """Each column starts at the diagonal."""
    if scope.depth > 0:
        return memory.store(scope)
    type_, i, j = scope.any_type(), scope.counter, _inner_counter(scope)
    place = scope.offset(scope.scaled(scope.offset(j, i), scope.pick(scope.n, const(i.type, 64))), i)
    total = scope.variable(const(type_, 0))
    body: Block = (increase(total, scope.load(type_, place)),)
    if scope.chance(0.6):
        body += (scope.output(total, place),)
    end = scope.pick(binary("sub", scope.n, i), binary("sub", scope.n, i), cast(i.type, SMALL))
    return (Assign(total, const(type_, 0)), Loop(j, 0, end, body), scope.output(total))


def inner_iteration(scope: Scope) -> Block:
    """Each element iterates until it converges."""
    if scope.depth > 0:
        return memory.store(scope)
    type_, j = scope.any_type(), Var(U32, f"j{len(scope.variables)}")
    state, steps = scope.variable(const(type_, 0)), scope.variable(const(U32, 0))
    if type_.is_float:
        done, following = compare("<", state, 3), binary("add", binary("mul", state, 0.5), 0.375)
    else:
        halved, odd = binary("shr", state, 1), compare("!=", binary("and", state, 1), 0)
        done = compare("<=", state, 1)
        following = scope.pick(halved, binary("and", state, binary("sub", state, 1)))
        following = binary("sub", following, select(odd, const(type_, 1), 0)) if scope.chance(0.3) else following
    end = scope.pick(cast(U32, SMALL), const(U32, 20), const(U32, 20), None)
    inner = Loop(j, 0, end, (If(done, (Break(j.name),)), Assign(state, following), increase(steps)))
    start = (Assign(state, scope.value(type_)), Assign(steps, const(U32, 0)))
    return (*start, inner, scope.output(scope.pick(state, steps, steps)))


FEATURES: dict[Feature, float] = {
    conditional: 8,
    switch: 2,
    search: 8,
    search_and_store: 4,
    bounds_check: 2,
    checked_arithmetic: 2.5,
    inner_sum: 4,
    inner_columns: 1.5,
    inner_triangle: 1.5,
    inner_iteration: 2,
}
