"""Features that carry a value from one step to the next."""

import math

from fuzz.generate.scope import ORDERINGS, Feature, Scope, binary, cast, compare, const, increase, select
from fuzz.model import BOOL, I8, I16, I32, I64, SMALL, U8, U16, U32, U64, Assign, Block, Expr, If, Overflows, Unary, Var


def _sometimes_guarded(scope: Scope, block: Block) -> Block:
    return (If(scope.condition(), block),) if scope.chance(0.2) else block


def _accumulate(scope: Scope) -> tuple[Var, Block]:
    type_ = scope.float_type() if scope.chance(0.15) else scope.register_type()
    total = scope.result(scope.invariant(type_))
    ops = ("add", "add", "sub", "mul") + (() if type_.is_float else ("add", "min", "max", "xor", "or", "and"))
    op = scope.pick(*ops)
    flag = "nowrap" if op == "add" and type_ in (I32, I64) and scope.chance(0.4) else ""
    steps = [Assign(total, binary(op, total, scope.value(type_), flag)) for _ in range(scope.weighted({1: 6, 2: 1}))]
    return total, _sometimes_guarded(scope, tuple(steps))


def reduction(scope: Scope) -> Block:
    return _accumulate(scope)[1]


def scan(scope: Scope) -> Block:
    total, step = _accumulate(scope)
    scope.known.append(total)
    return (*step, scope.output(total)) if scope.chance(0.6) else (scope.output(total), *step)


def widening_sum(scope: Scope) -> Block:
    """Narrow data in a wide accumulator: counts, sums, dot products and absolute differences."""
    wide, narrow = scope.pick(I32, U32, I64, U64), scope.pick(U8, U8, I8, U16, I16)
    total = scope.result(scope.invariant(wide))
    left, right = scope.leaf(narrow), scope.leaf(scope.pick(narrow, narrow, I8))
    difference = binary("sub", cast(I32, left), right)
    distance = select(compare("<", difference, 0), binary("sub", const(I32, 0), difference), difference)
    if scope.chance(0.3):
        return (If(compare(scope.pick(*ORDERINGS, "!="), left, scope.pick(10, 64)), (increase(total),)),)
    return (increase(total, scope.pick(left, binary("mul", cast(wide, left), right), distance)),)


def reassociated_sum(scope: Scope) -> Block:
    """Small integers add exactly, so the sum is the same in any order."""
    total = scope.result(const(scope.float_type(), 3))
    return _sometimes_guarded(scope, (Assign(total, binary("add", total, scope.load(I8), "reassoc")),))


def any_of(scope: Scope) -> Block:
    seen = scope.result(const(scope.register_type(), scope.pick(0, 1)))
    return (If(scope.outlier(scope.leaf(scope.any_type())), (Assign(seen, scope.invariant(seen.type)),)),)


def _extreme(scope: Scope, key: Expr) -> tuple[Var, Expr]:
    """The best key so far, and whether this one beats it, with either tie rule."""
    op, type_ = scope.pick(*ORDERINGS), key.type
    low, high = (-math.inf, math.inf) if type_.is_float else (type_.least, type_.greatest)
    worst = const(type_, high if "<" in op else low)
    best = scope.result(scope.pick(worst, worst, scope.invariant(type_), scope.load(type_, const(U64, 0))))
    if scope.chance(0.15):
        # On floats this takes NaN too.
        return best, binary("xor", compare(op, best, key), 1)
    return best, compare(op, key, best)


def float_extreme(scope: Scope) -> Block:
    key = scope.value(scope.float_type())
    best, better = _extreme(scope, key)
    return (scope.pick(If(better, (Assign(best, key),)), Assign(best, select(better, key, best))),)


def both_extremes(scope: Scope) -> Block:
    """The least and the greatest, with an `else` between their tests."""
    key = scope.value(scope.any_type())
    (first, beats_first), (second, beats_second) = _extreme(scope, key), _extreme(scope, key)
    return (If(beats_first, (Assign(first, key),), (If(beats_second, (Assign(second, key),)),)),)


def cut_sum(scope: Scope) -> Block:
    """A wide variable that is masked or clamped to fewer bits in each step."""
    type_, most = scope.pick(U32, U64), scope.pick(255, 65535, 65535, 1023)
    total = scope.result(scope.pick(const(type_, 1), scope.invariant(type_)))
    scope.known.append(total)
    grown = binary("add", total, scope.leaf(scope.pick(U8, U8, U16)))
    return (Assign(total, binary(scope.pick("and", "min"), grown, most)),)


def modular_sums(scope: Scope) -> Block:
    """One sum, or a sum of sums too, reduced in each step. With some types and moduli a step wraps first."""
    type_ = scope.pick(U16, U32, U32, I32, U64)
    modulus = scope.pick(*(prime for prime in (255, 65521, 1_000_000_007) if prime <= type_.greatest))
    low, high = (scope.result(scope.pick(const(type_, 1), scope.invariant(type_))) for _ in range(2))
    steps = [(low, scope.leaf(scope.pick(U8, U8, U16, I8, U32))), (high, low)][: scope.pick(1, 2, 2)]
    scope.known.append(low)
    return tuple(Assign(total, binary("rem", binary("add", total, term), modulus)) for total, term in steps)


def whole_float_steps(scope: Scope) -> Block:
    """Exact until the sum passes 2^24."""
    type_ = scope.float_type()
    value = scope.result(scope.pick(*(const(type_, start) for start in (0, -0.0, -40, 0.5, 2**23 - 9, 2**24 - 50))))
    return (scope.output(binary("mul", scope.leaf(type_), value)), increase(value, scope.pick(1, 1, 3, -2)))


def _payload(scope: Scope) -> Block:
    values = [scope.counter if scope.chance(0.6) else scope.value(scope.any_type()) for _ in range(scope.pick(1, 1, 2))]
    return tuple(Assign(scope.result(scope.invariant(value.type)), value) for value in values)


def arg_extreme(scope: Scope) -> Block:
    if scope.chance(0.3):
        # As in std::min_element, only the position is carried and its key is loaded again.
        keys, at = scope.input(scope.any_type()), scope.result(const(scope.counter.type, 0))
        beats = compare(scope.pick(*ORDERINGS), scope.element(keys, scope.counter), scope.element(keys, at))
        scope.may_point(at, scope.element(keys, at))
        return (If(beats, (Assign(at, scope.counter),)),)
    key = scope.value(scope.any_type())
    best, better = _extreme(scope, key)
    return _sometimes_guarded(scope, (If(better, (Assign(best, key), *_payload(scope))),))


def best_by_key(scope: Scope) -> Block:
    """Only the best value is carried, and its key is computed again."""
    value = scope.leaf(scope.any_type())
    best, bound = scope.result(scope.invariant(value.type)), scope.invariant(value.type)

    def key(of: Expr) -> Expr:
        return Unary(of.type, "abs", binary("sub", of, bound)) if of.type.is_float else binary("and", of, bound)

    payload = _payload(scope) if scope.chance(0.3) else ()
    return (If(compare(scope.pick(*ORDERINGS), key(value), key(best)), (Assign(best, value), *payload)),)


def ordered_extreme(scope: Scope) -> Block:
    """`fmin` or `fmax`. The zeros among the terms have one sign, so a tie between them shows nothing."""
    type_ = scope.float_type()
    best, term = scope.result(const(type_, 50)), binary("add", Unary(type_, "abs", scope.value(type_)), 1)
    flag = scope.pick("", "", "nsz")
    if not flag and scope.chance(0.6):
        term = binary("mul", Unary(type_, "abs", scope.value(type_)), scope.pick(-1, 2))
    step = Assign(best, binary(scope.pick("min", "max"), best, term, flag))
    return _sometimes_guarded(scope, (step, scope.output(best)) if scope.chance(0.3) else (step,))


def unordered_extreme(scope: Scope) -> Block:
    """`fmin` or `fmax` of values as they were loaded, which no arithmetic has made quiet or rid of a negative zero."""
    type_ = scope.float_type()
    best, term = scope.variable(const(type_, 50)), scope.load(type_)
    shown = scope.result(const(type_, 0))
    step = Assign(best, binary(scope.pick("min", "max"), best, scope.pick(term, Unary(type_, "abs", term))))
    # Adding 0 hides which zero won a tie.
    return (*_sometimes_guarded(scope, (step,)), Assign(shown, binary("add", best, 0.0)))


def run_length(scope: Scope) -> Block:
    """A counter that starts again, and perhaps the longest that it gets."""
    type_ = scope.register_type()
    length = scope.result(scope.invariant(type_))
    restart = scope.pick(const(type_, 0), scope.invariant(type_))
    step = If(scope.condition(), (Assign(length, restart),), (increase(length, scope.pick(1, 1, 3)),))
    if scope.chance(0.5):
        return (step,)
    longest = scope.result(const(type_, 0))
    return (step, scope.pick(Assign(longest, binary("max", longest, length)), scope.output(length)))


def rising_edges(scope: Scope) -> Block:
    """A wide flag from the step before, as in counting words."""
    type_ = scope.pick(U32, U64, I32)
    was_set, count = scope.result(scope.pick(const(type_, 0), scope.invariant(type_))), scope.result(const(type_, 0))
    is_set = cast(type_, scope.condition())
    return (increase(count, binary("and", is_set, binary("xor", was_set, 1))), Assign(was_set, is_set))


def last_match(scope: Scope) -> Block:
    block: Block = (If(scope.condition(), _payload(scope)),)
    return (*block, scope.output(scope.results[-1])) if scope.chance(0.15) else block


def last_value(scope: Scope) -> Block:
    value = scope.value(scope.any_type())
    latest = scope.result(scope.invariant(value.type))
    scope.known.append(latest)
    return (Assign(latest, value), scope.output(latest))


def polynomial_hash(scope: Scope) -> Block:
    state = scope.result(scope.invariant(scope.register_type()))
    unit = scope.leaf(scope.pick(U8, scope.int_type()))
    factor = scope.operand(31, 33, 2, -1, scope.invariant(state.type))
    following = scope.pick(
        binary("add", binary("mul", state, factor), unit),
        binary("mul", binary("add", state, unit), factor),
        binary("add", binary("sub", binary("shl", state, 2), state), unit),
        binary(scope.pick("xor", "sub"), binary("mul", state, factor), unit),
    )
    return _sometimes_guarded(scope, (Assign(state, following),))


def sums_of_sums(scope: Scope) -> Block:
    type_ = scope.register_type()
    terms = [scope.leaf(scope.pick(U8, scope.int_type()))]
    sums = [scope.result(scope.invariant(type_)) for _ in range(scope.pick(2, 2, 3))]
    steps = [increase(total, term) for total, term in zip(sums, terms + sums, strict=False)]
    return tuple(steps if scope.chance(0.7) else reversed(steps))


def limited_sum(scope: Scope) -> Block:
    """A sum that saturates, or that ends the loop when it overflows or passes a limit."""
    type_ = scope.pick(U16, U32, U32, U64, U8, I32, I16)
    total, term = scope.result(scope.pick(const(type_, 0), scope.invariant(type_))), scope.leaf(type_)
    if scope.chance(0.4):
        return (Assign(total, binary(scope.pick("addsat", "addsat", "subsat"), total, term)),)
    if scope.chance(0.2):
        return (increase(total, term), If(compare(">", total, 9000), scope.leave()))
    wraps = compare("<", binary("add", total, term), total)
    overflow = Overflows(BOOL, "add", total, term) if type_.signed or scope.chance(0.7) else wraps
    return (If(overflow, scope.leave()), increase(total, term))


def delayed(scope: Scope) -> Block:
    """Values from one to three steps ago; a delayed counter is a wrap-around index."""
    wraps_around = scope.chance(0.25)
    value = scope.counter if wraps_around else scope.value(scope.any_type())
    keep = scope.result if scope.chance(0.5) else scope.variable
    history = [keep(scope.n if wraps_around else scope.invariant(value.type)) for _ in range(scope.pick(1, 1, 2, 3))]
    oldest = scope.load(scope.any_type(), history[0]) if wraps_around else history[0]
    use = scope.output(binary("sub", scope.pick(cast(oldest.type, value), scope.leaf(oldest.type)), oldest))
    return (use, *(Assign(older, newer) for older, newer in zip(history, [*history[1:], value], strict=True)))


def induction(scope: Scope) -> Block:
    type_ = scope.float_type() if scope.chance(0.2) else scope.register_type()
    value = scope.result(scope.invariant(type_))
    scope.known.append(value)
    step = increase(value, scope.pick(scope.invariant(type_), scope.invariant(type_), SMALL, scope.counter))
    use = scope.output(binary("add", scope.leaf(type_), value))
    return (step, use) if scope.chance(0.5) else (use, step)


FEATURES: dict[Feature, float] = {
    reduction: 7,
    scan: 3,
    widening_sum: 3,
    reassociated_sum: 1,
    any_of: 1.5,
    float_extreme: 2,
    both_extremes: 1.5,
    modular_sums: 1.5,
    run_length: 1.5,
    rising_edges: 1,
    cut_sum: 1.5,
    whole_float_steps: 0.7,
    arg_extreme: 4,
    best_by_key: 1,
    ordered_extreme: 0.7,
    unordered_extreme: 0.4,
    last_match: 2.5,
    last_value: 1.5,
    polynomial_hash: 2,
    sums_of_sums: 1.5,
    limited_sum: 2.5,
    delayed: 3,
    induction: 2.5,
}
