"""Makes a random program from a seed: a loop header around one to four features."""

import importlib
import itertools
import random
from dataclasses import replace
from typing import TypeVar

from fuzz.generate import control, memory, promises, surroundings
from fuzz.generate.scope import FLOATS, Feature, Header, Scope, binary, cast, compare, const
from fuzz.model import (
    ARRAYS,
    I32,
    I64,
    I128,
    PLAIN,
    POSITION,
    RESULTS,
    U8,
    U16,
    U32,
    U64,
    U128,
    Assign,
    Block,
    Const,
    Dialect,
    Expr,
    Extra,
    If,
    Language,
    Load,
    Loop,
    N,
    Node,
    Program,
    Promise,
    StoredCount,
    Var,
    has_floats,
    rewrite,
)

# The modules of this package that give weights to parts of a loop's body in FEATURES, or to whole loops in LOOPS.
TOPICS = (
    "addresses",
    "chains",
    "compositions",
    "control",
    "evolution",
    "memory",
    "nests",
    "recurrences",
    "values",
)
_MODULES = {topic: vars(importlib.import_module(f"{__name__}.{topic}")) for topic in TOPICS}
_FEATURES: dict[str, dict[Feature, float]] = {topic: names.get("FEATURES", {}) for topic, names in _MODULES.items()}
_LOOPS: dict[str, dict[Header, float]] = {topic: names.get("LOOPS", {}) for topic, names in _MODULES.items()}
# How many times as likely the topic in focus is.
FOCUS = 50
# Run S has the programs numbered from S times this.
SEEDS_PER_RUN = 1_000_000
Choice = TypeVar("Choice")


def _weights(by_topic: dict[str, dict[Choice, float]], focus: str | None) -> dict[Choice, float]:
    return {
        choice: weight * (FOCUS if topic == focus else 1)
        for topic, weights in by_topic.items()
        for choice, weight in weights.items()
    }


def _added(by_extra: dict[Extra, dict[Choice, float]], dialect: Dialect) -> dict[Choice, float]:
    return {
        choice: weight for extra in by_extra if extra in dialect.extras for choice, weight in by_extra[extra].items()
    }


FEATURES = _weights(_FEATURES, None)


def _body(scope: Scope) -> Block:
    count = scope.weighted({1: 55, 2: 30, 3: 11, 4: 4})
    return tuple(statement for _ in range(count) for statement in scope.feature())


def _counted(scope: Scope) -> Loop:
    style = scope.weighted({"plain": 6, "inclusive": 1.5, "reversed": 1.5})
    start = scope.weighted({0: 8, 1: 1, 3: 0.5})
    return Loop(scope.counter, start, scope.n, _body(scope), style=style)


def _fixed(scope: Scope) -> Loop:
    """A count that the compiler knows."""
    scope.n = const(scope.counter.type, scope.pick(31, 32, 33, 48, 63, 64, 65, 100, 128, 131, 255))
    return _counted(scope)


def _walking(scope: Scope) -> Loop:
    return Loop(scope.counter, 0, scope.n, _body(scope), style="walk")


def _stepping(scope: Scope) -> Loop:
    """`step_by`, or `chunks` when it walks."""
    scope.step = scope.pick(2, 2, 3, 4, 4, 8)
    end = scope.pick(scope.n, binary("mul", scope.n, scope.step))
    return Loop(scope.counter, 0, end, _body(scope), scope.step, scope.pick("plain", "walk"))


def _reloading(scope: Scope) -> Loop:
    end: Expr = StoredCount(U64)
    if scope.chance(0.5):
        end = scope.element(scope.array(scope.int_type(), content="count"), const(U64, 0))
    body = memory.store(scope) + (scope.feature() if scope.chance(0.4) else ())
    return Loop(scope.counter, 0, cast(scope.counter.type, end), body)


def _sentinel(scope: Scope) -> Loop:
    backwards = scope.language != "rust" and scope.chance(0.2)
    index = binary("sub", const(I64, 0), cast(I64, scope.counter)) if backwards else scope.counter
    unit = scope.element(scope.array(scope.int_type(), content="terminated"), index)
    scope.known.append(unit)
    is_switch = scope.chance(0.5) and not unit.type.is_float
    end = control.stop_characters(scope, unit) if is_switch else (If(compare("==", unit, 0), scope.leave()),)
    rest = _body(scope) if scope.chance(0.5) else ()
    style = "walk" if scope.language == "c" and scope.chance(0.5) else "plain"
    return Loop(scope.counter, 0, None, rest + end if scope.chance(0.3) else end + rest, style=style)


def _unrolled(scope: Scope) -> Loop:
    """A body repeated by hand, exits included."""
    factor, counter = scope.pick(2, 4, 4), scope.counter
    scope.depth += 1
    template = Loop(counter, 0, None, control.search(scope) if scope.chance(0.4) else scope.feature())

    def copy(offset: int) -> Block:
        def shift(node: Node) -> Node:
            return binary("add", counter, offset) if node == counter and offset else node

        return rewrite(template, shift).body

    body = tuple(statement for offset in range(factor) for statement in copy(offset))
    return Loop(counter, 0, binary("and", scope.n, -factor), body, factor, scope.pick("plain", "walk"))


def _repeated(scope: Scope) -> Loop:
    """The loop of interest inside a short outer one, which shifts its indices by a row."""
    inner, row = _counted(scope), Var(scope.counter.type, "row")
    shift = binary("mul", row, scope.pick(scope.n, cast(row.type, POSITION)))

    def in_row(node: Node) -> Node:
        moves = isinstance(node, Load) and node.index.type == row.type and not isinstance(node.index, Const)
        return replace(node, index=binary("add", shift, node.index)) if moves and isinstance(node, Load) else node

    return Loop(row, 0, binary("and", cast(row.type, N), 3), (rewrite(inner, in_row),))


def _overlap(scope: Scope) -> tuple[int, int] | None:
    """Lets two arrays of one type share memory."""
    arrays = scope.arrays
    pairs = [(j, k) for k in range(len(arrays)) for j in range(k) if arrays[j].type == arrays[k].type]
    if not pairs or scope.chance(0.7):
        return None
    pair = scope.pick(*pairs)
    for k in pair:
        in_memory = scope.language == "rust" or arrays[k].access == "indirect"
        arrays[k] = replace(arrays[k], access="indirect" if in_memory else "plain")
    return pair


def _make_local(scope: Scope, k: int) -> tuple[Block, Block]:
    """Moves an array to the stack, where its size is known. Gives the loops that copy it in and out."""
    home, index = len(scope.arrays), Var(U64, "at")
    array, length = scope.arrays[k], scope.pick(8, 40, 64, 330, 330, 330, 330, 330)
    scope.arrays.append(array)
    scope.arrays[k] = replace(array, access="local", content="data", length=length)

    def copy(target: int, source: int) -> Block:
        step = scope.write(scope.element(target, index), scope.element(source, index))
        return (Loop(index, 0, const(U64, length), (step,)),)

    return copy(k, home), copy(home, k)


def _loop(scope: Scope, focus: str | None) -> Loop:
    walking = 30 if scope.language == "rust" else 12
    headers = {_counted: 46, _walking: walking, _stepping: 7, _reloading: 6, _sentinel: 7, _unrolled: 5, _repeated: 3}
    return scope.weighted(
        headers | {_fixed: 7} | _weights(_LOOPS, focus) | _added(surroundings.LOOPS_OF, scope.dialect)
    )(scope)


def _scope(rng: random.Random, language: Language, focus: str | None, dialect: Dialect) -> Scope:
    counter_types = {U64: 30 if language == "rust" else 8, I32: 6, U32: 3, I64: 2, U16: 0.3, U8: 0.3}
    if Extra.WIDE_INTEGERS in dialect.extras:
        counter_types |= {I128: 15, U128: 5}
    (counter_type,) = rng.choices(list(counter_types), list(counter_types.values()))
    features = _weights(_FEATURES, focus) | _added(surroundings.FEATURES_OF, dialect)
    scope = Scope(rng, language, Var(counter_type, "i"), features, dialect)
    if dialect.promises & promises.ABOUT_FLOATS and scope.chance(0.7):
        scope.main_type, scope.features = scope.weighted(FLOATS), features | promises.FLOAT_FEATURES
    return scope


def _program(scope: Scope, seed: int, focus: str | None) -> Program:
    body: Block = (_loop(scope, focus),)
    if scope.chance(0.1):
        # Both loops are decided before either is changed.
        scope.finished, scope.known, scope.step, scope.depth = list(scope.results), [], 1, 0
        scope.inputs = list(range(len(scope.arrays)))
        first = len(scope.variables)
        second = _loop(scope, focus)
        # The second loop's variables start from the first one's results.
        starts = tuple(scope.variables[first:])
        scope.variables[first:] = [Assign(start.target, const(start.target.type, 0)) for start in starts]
        body += (*starts, second)
    overlap = _overlap(scope)
    for k in range(len(scope.arrays)):
        if scope.chance(0.04) and k not in (overlap or ()) and len(scope.arrays) < ARRAYS:
            before, after = _make_local(scope, k)
            body = before + body + after
    results = tuple(scope.results[:RESULTS])
    cursors = tuple((index, k) for index, k in scope.cursors if scope.arrays[k].access in ("plain", "restrict"))
    arrays, variables = tuple(scope.arrays), tuple(scope.variables)
    program = Program(seed, scope.language, arrays, overlap, variables, body, results, cursors, dialect=scope.dialect)
    return promises.keep(surroundings.decorate(scope, program))


def generate(seed: int, language: Language, focus: str | None = None, dialect: Dialect = PLAIN) -> Program:
    rng = random.Random(f"{language} {seed}")
    programs = (_program(_scope(rng, language, focus, dialect), seed, focus) for _ in itertools.count())
    return next(each for each in programs if Promise.NO_FLOATS not in dialect.promises or not has_floats(each))
