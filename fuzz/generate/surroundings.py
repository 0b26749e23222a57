"""What a dialect adds to a program: library calls, locals with scopes, hints to the compiler and address spaces."""

from dataclasses import replace

from fuzz import model as m
from fuzz.generate import evolution, recurrences
from fuzz.generate.scope import ORDERINGS, Feature, Header, Scope, binary, cast, compare, const, increase
from fuzz.model import POSITION, SMALL, U8, Assign, Block, Break, Extra, If, Loop, Promise

# Functions of the program's own whose names are close to libm's. The driver defines them.
LOOKALIKES = {m.F32: ("sqrtff", "sqrtf_", "sinff", "floorff"), m.F64: ("sqrtd", "sqrtfff", "sin_")}
# LLVM takes these as leave to reorder float arithmetic.
REORDERING_PRAGMAS = ("vectorize(enable)", "vectorize_width(4)", "vectorize_width(16)", "vectorize_predicate(enable)")
PRAGMAS = ("vectorize(disable)", "interleave_count(2)", "interleave(disable)", "unroll(disable)", "unroll_count(3)")


def library_function(scope: Scope) -> Block:
    """The result goes to memory or into a selection, where the vectorizer is free to pick its width."""
    value = scope.value(scope.float_type())
    others = () if Extra.OWN_LIBRARY in scope.dialect.extras else ("cos", "exp", "log")
    called: m.Expr = m.Unary(value.type, scope.pick("sin", "sin", "sqrt", *others), value)
    if scope.chance(0.25):
        called = m.Call(value.type, scope.pick(*LOOKALIKES[value.type]), value)
    if scope.chance(0.5):
        return (scope.output(called),)
    best, at = scope.result(const(value.type, 0)), scope.result(const(scope.counter.type, 0))
    return (If(compare(scope.pick(*ORDERINGS), called, best), (Assign(best, called), Assign(at, scope.counter))),)


def variable_division(scope: Scope) -> Block:
    """Vector units do it with floats, if at all."""
    type_ = scope.int_type()
    divisor = scope.leaf(type_)
    quotient = binary(scope.pick("div", "rem"), scope.leaf(type_), divisor)
    return (If(compare(scope.pick("!=", ">"), divisor, 0), (scope.output(quotient),)),)


def scoped_local(scope: Scope) -> Block:
    """A buffer that lives for one step, and is used on the way out of the loop, perhaps beside a second one."""
    name = f"text{len(scope.variables)}"
    total = scope.result(const(scope.counter.type, 0))
    size, verbose = scope.pick(8, 32, 32, 100), compare(">", SMALL, scope.pick(1, 9))
    mark = binary("mul", scope.counter, scope.pick(1, 1, 3))
    found = compare(scope.pick("==", "==", ">="), mark, POSITION)
    second: Block = (m.Fill("other", cast(U8, SMALL)), m.Fill(name, cast(U8, scope.counter)), m.Show("other"))
    last: Block = scope.pick((m.Local("other", size, second),), (m.Fill(name, const(U8, 3)), m.Show(name)))
    body: Block = ()
    if scope.chance(0.8):
        # A use on the usual path keeps the start of the lifetime there, even in the copy of the loop without the use.
        body = (If(verbose, (m.Fill(name, const(U8, 200)),)),)
        last = (If(verbose, (m.Show(name), Break(scope.counter.name))), *last)
    body += (If(found, (*last, *scope.leave())),)
    return (m.Local(name, size, body), *((increase(total, scope.counter),) if scope.chance(0.4) else ()))


def loop_of_locals(scope: Scope) -> Loop:
    """Nothing else in it has an effect, so it can be replaced by its exit."""
    rest = scope.pick(*evolution.FORMS)(scope) if scope.chance(0.3) else ()
    return Loop(scope.counter, 0, scope.n, scoped_local(scope) + rest)


FEATURES_OF: dict[Extra, dict[Feature, float]] = {
    Extra.LIBRARY_CALLS: {library_function: 60},
    Extra.OWN_LIBRARY: {library_function: 60},
    Extra.SCOPED_LOCALS: {scoped_local: 15},
    Extra.SIGNALLING_NANS: {recurrences.unordered_extreme: 15},
    Extra.FLOAT_TRAPS: {variable_division: 20},
}
LOOPS_OF: dict[Extra, dict[Header, float]] = {
    Extra.SCOPED_LOCALS: {loop_of_locals: 20},
    Extra.WIDE_INTEGERS: {evolution.self_contained: 50},
}


def _with_markers(scope: Scope, program: m.Program) -> m.Program:
    may_reorder = Promise.EXACT in program.dialect.promises or not m.has_floats(program)
    pragmas = PRAGMAS + REORDERING_PRAGMAS * may_reorder

    def mark(node: m.Node) -> m.Node:
        if isinstance(node, m.Store) and node.target.byte is None and scope.chance(0.25):
            return replace(node, streaming=True)
        if isinstance(node, Loop) and scope.chance(0.4):
            return replace(node, pragma=scope.pick(*pragmas))
        if isinstance(node, Loop) and program.arrays and scope.chance(0.4):
            hint = m.Prefetch(scope.rng.randrange(len(program.arrays)), binary("add", node.counter, 16))
            return replace(node, body=scope.pick((hint, *node.body), (If(compare(">", SMALL, 1), (hint,)), *node.body)))
        return node

    return m.rewrite(program, mark)


def _in_segments(scope: Scope, program: m.Program) -> m.Program:
    """Moves arrays to another address space, unless something needs their plain address."""
    pinned = set(program.overlap or ())
    for node in m.nodes(program):
        if isinstance(node, m.Transfer | m.Visit | m.Copy):
            pinned |= {part.array for part in vars(node).values() if isinstance(part, m.Load)}
        elif isinstance(node, m.Prefetch) or (isinstance(node, m.Load) and node.byte is not None):
            pinned.add(node.array)
    arrays = tuple(
        replace(array, segment=k not in pinned and array.access in ("plain", "restrict") and scope.chance(0.6))
        for k, array in enumerate(program.arrays)
    )
    return replace(program, arrays=arrays)


def _own_function(node: m.Node) -> m.Node:
    """Without builtins, libm's names are the program's to define."""
    if isinstance(node, m.Unary) and node.op in m.OWN_LIBRARY:
        return m.Call(node.type, node.op + "f" * (node.value.type == m.F32), node.value)
    return node


def decorate(scope: Scope, program: m.Program) -> m.Program:
    extras = program.dialect.extras
    if Extra.OWN_LIBRARY in extras:
        program = m.rewrite(program, _own_function)
    if Extra.MARKERS in extras:
        program = _with_markers(scope, program)
    return _in_segments(scope, program) if Extra.SEGMENTS in extras else program
