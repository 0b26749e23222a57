"""Values that scalar evolution has a closed form or an invariant for, and near misses of each."""

from fuzz.generate.scope import ORDERINGS, Feature, Header, Scope, binary, cast, compare, const, increase, select
from fuzz.model import POSITION, SMALL, U32, U64, Assign, Block, Expr, If, Loop, Var


def _state(scope: Scope) -> Var:
    type_ = scope.counter.type if scope.chance(0.5) else scope.register_type()
    return scope.result(scope.invariant(type_))


def _term(scope: Scope, like: Var) -> Expr:
    """A polynomial in the counter, or an earlier value of this kind."""
    i, fixed = cast(like.type, scope.counter), scope.invariant(like.type)
    earlier = [cast(like.type, result) for result in scope.results if result != like and not result.type.is_float]
    return scope.pick(fixed, const(like.type, 1), i, binary("add", i, fixed), binary("mul", i, i), *earlier[-2:])


def geometric(scope: Scope) -> Block:
    x = _state(scope)
    scaled = binary("mul", x, scope.operand(2, 3, 4, -1, scope.invariant(x.type)))
    return (Assign(x, binary("add", scaled, _term(scope, x)) if scope.chance(0.5) else scaled),)


def shifting(scope: Scope) -> Block:
    x = _state(scope)
    moved = binary(scope.pick("shl", "shr"), x, scope.rng.randrange(1, min(x.type.bits, 9)))
    return (Assign(x, scope.pick(moved, moved, binary("or", moved, 1), binary("and", x, binary("sub", x, 1)))),)


def coupled(scope: Scope) -> Block:
    """Values that take each other's places, with or without being mixed."""
    first = _state(scope)
    ring = [first, *(scope.result(scope.invariant(first.type)) for _ in range(scope.pick(1, 1, 2)))]
    held = scope.variable(const(first.type, 0))
    mixed = binary(scope.pick("add", "sub", "xor"), first, binary("mul", ring[1], scope.pick(1, 1, 3)))
    moves = (Assign(a, b) for a, b in zip(ring, [*ring[1:], held], strict=True))
    return (Assign(held, scope.pick(first, mixed, mixed)), *moves)


def modular(scope: Scope) -> Block:
    type_ = scope.pick(U32, U64, scope.register_type())
    modulus = scope.pick(const(type_, scope.pick(2, 3, 3, 60)), binary("add", cast(type_, SMALL), 1))
    start = scope.invariant(type_)
    x, laps = scope.result(scope.pick(start, const(type_, 0), binary("rem", start, modulus))), _state(scope)
    step = scope.operand(1, 1, 1, 2, SMALL)
    if scope.chance(0.3):
        return (Assign(x, binary("rem", binary("add", x, step), modulus)),)
    restart = (Assign(x, const(type_, scope.pick(0, 0, 1))), increase(laps, _term(scope, laps)))
    return (increase(x, step), If(compare(scope.pick("==", ">=", ">"), x, modulus), restart))


def lagging(scope: Scope) -> Block:
    previous = _state(scope)
    total = scope.result(const(previous.type, 0))
    return (increase(total, previous), Assign(previous, _term(scope, previous)))


def saturating(scope: Scope) -> Block:
    x = _state(scope)
    step, limit = scope.operand(1, 3, SMALL), scope.pick(scope.invariant(x.type), cast(x.type, POSITION))
    stepped = binary(scope.pick("add", "sub"), x, step)
    choices = (
        binary(scope.pick("addsat", "subsat"), x, step),
        binary(scope.pick("min", "max"), stepped, limit),
        select(compare(scope.pick(*ORDERINGS, "!="), x, limit), stepped, scope.pick(x, limit)),
    )
    return (Assign(x, scope.pick(*choices)),)


def piecewise(scope: Scope) -> Block:
    total, i = _state(scope), binary("add", scope.counter, scope.operand(0, 0, 2, SMALL))
    when = scope.pick(
        compare(scope.pick(*ORDERINGS, "==", "!="), i, scope.pick(POSITION, scope.invariant(i.type))),
        compare(scope.pick("==", "!="), binary("rem", i, scope.pick(2, 4, 5)), scope.pick(0, 1, 4)),
    )
    return (If(when, (increase(total, _term(scope, total)),)),)


def stop(scope: Scope) -> Block:
    """An exit that depends on the counter, or on a value that is shifted or scaled."""
    step = scope.pick(shifting, shifting, geometric)(scope) if scope.chance(0.6) else ()
    x = scope.results[-1] if step else scope.counter
    tested = x if step else scope.pick(x, binary("mul", x, x), binary("mul", x, 3))
    limit = scope.pick(const(x.type, 0), cast(x.type, POSITION), scope.invariant(x.type))
    return (*step, If(compare(scope.pick(*ORDERINGS, "=="), tested, limit), scope.leave()))


def cursor(scope: Scope) -> Block:
    """A check that an inductive relation makes redundant, unless it is off by one."""
    type_, slip = scope.counter.type, scope.pick(0, 0, 1)
    limit = binary("add", cast(type_, POSITION), 1)
    low, high = scope.result(const(type_, 0)), scope.result(limit)
    middle = binary("add", low, binary("shr", binary("sub", high, low), 1))
    wraps = If(compare("==", low, binary("add", limit, slip)), (Assign(low, const(type_, 0)),))
    halves = If(scope.condition(), (Assign(low, binary("add", middle, 1)),), (Assign(high, middle),))
    ends = If(compare(">" if slip else ">=", low, high), scope.leave())
    index, bound, step = scope.pick(
        (low, limit, (increase(low), wraps)),
        (low, scope.n, (If(scope.condition(), (increase(low, 1 + slip),)),)),
        (low, scope.n, (If(scope.condition(), (Assign(low, binary("add", scope.counter, 2 * slip)),)),)),
        (middle, limit, (halves, ends)),
    )
    return (If(compare(">=", index, bound), scope.leave()), *step)


FORMS = (geometric, shifting, coupled, modular, lagging, saturating, piecewise)


def observed(scope: Scope) -> Block:
    """One of the forms in a loop that stays."""
    step = scope.pick(*FORMS)(scope)
    return (*step, scope.output(scope.results[-1])) if scope.chance(0.5) else step


def self_contained(scope: Scope) -> Loop:
    """A loop that touches no memory, so that closed forms can replace it."""
    steps = [scope.pick(*FORMS, stop)(scope) for _ in range(scope.pick(1, 1, 2, 3))]
    style = scope.weighted({"plain": 4, "inclusive": 1, "reversed": 1})
    return Loop(scope.counter, scope.pick(0, 0, 1), scope.n, sum(steps, ()), style=style)


FEATURES: dict[Feature, float] = {observed: 2, cursor: 3}
LOOPS: dict[Header, float] = {self_contained: 9}
