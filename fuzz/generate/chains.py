"""Long chains of arithmetic from step to step, whose copies for many lanes are hard on the passes after Lathe."""

from fuzz.generate import memory
from fuzz.generate.scope import Feature, Scope, binary, cast, increase
from fuzz.model import SMALL, U8, U16, Assign, Block, Loop, Var


def forward_differences(scope: Scope) -> Block:
    """A polynomial of degree two to four, by additions alone."""
    type_ = scope.pick(U8, U8, scope.register_type())
    terms = [scope.variable(scope.invariant(type_)) for _ in range(scope.pick(2, 3, 3, 4))]
    steps = map(increase, terms, [*terms[1:], scope.invariant(type_)])
    return (scope.output(terms[0]), *steps)


def carried_through_inner_loop(scope: Scope) -> Block:
    """The inner loop has a closed form, which then stands in a serial chain."""
    if scope.depth > 1:
        return memory.store(scope)
    state = scope.result(scope.invariant(scope.pick(U16, scope.int_type())))
    j = Var(scope.counter.type, f"j{len(scope.variables)}")
    term = scope.pick(j, j, binary("mul", j, j))
    inner = Loop(j, 0, scope.pick(scope.counter, scope.counter, cast(j.type, SMALL)), (increase(state, term),))
    mixed = scope.pick(binary("rem", state, 101), binary("xor", state, binary("shr", state, 3)))
    quotient = binary("div", scope.load(U8), binary("or", cast(U8, SMALL), 1))
    beside = (scope.output(quotient),) if scope.chance(0.5) else memory.store(scope)
    return (*beside, Assign(state, mixed), inner)


FEATURES: dict[Feature, float] = {forward_differences: 1, carried_through_inner_loop: 0.7}
