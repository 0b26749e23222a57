"""Makes a failing program small. Any edit is safe, because the probe rejects inputs that the edit makes undefined."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from fuzz import model as m
from fuzz.batch import Failure, Outcome

CANDIDATES_PER_BATCH = 24
MAX_BATCHES = 30
# These name a place to write, so they must stay what they are.
PLACES = ("target", "source", "counter")


def _simpler_expressions(expr: m.Expr) -> Iterator[m.Expr]:
    if not isinstance(expr, m.Const):
        yield m.Const(expr.type, 1)
    for node in list(m.nodes(expr))[1:]:
        if isinstance(node, m.Expr) and node.type == expr.type and not isinstance(node, m.Const):
            yield node
    if isinstance(expr, m.Binary | m.Compare | m.Cast) and expr.flag not in ("", "saturate"):
        yield replace(expr, flag="")


def _simpler_statements(statement: m.Node) -> Iterator[m.Block]:
    yield ()
    match statement:
        case m.If(_, taken, otherwise):
            yield from (taken, otherwise)
        case m.Switch(_, cases, otherwise):
            yield from (otherwise, *(case.body for case in cases))
        case m.Loop(pragma=pragma) if pragma:
            yield (replace(statement, pragma=""),)
        case m.Store(streaming=True):
            yield (replace(statement, streaming=False),)


def _edits(node: m.Node) -> Iterator[Any]:
    """Every copy of a node with one thing below it made simpler."""
    for name, part in m.parts(node).items():
        if isinstance(part, m.Expr):
            simpler = [] if name in PLACES else list(_simpler_expressions(part))
            yield from (replace(node, **{name: edit}) for edit in [*simpler, *_edits(part)])
        for k, item in enumerate(part if isinstance(part, tuple) else ()):
            if isinstance(item, m.Node):
                removals = [] if name == "variables" else list(_simpler_statements(item))
                for edit in [*removals, *((inner,) for inner in _edits(item))]:
                    yield replace(node, **{name: part[:k] + edit + part[k + 1 :]})


def _without_unused_variables(program: m.Program) -> m.Program:
    used = {node for node in m.nodes(replace(program, variables=())) if isinstance(node, m.Var)}
    return replace(program, variables=tuple(each for each in program.variables if each.target in used))


def _size(program: m.Program) -> int:
    def marks(node: m.Node) -> int:
        return sum(bool(getattr(node, name, "")) for name in ("flag", "pragma", "streaming"))

    return sum((1 if isinstance(node, m.Const) else 2) + marks(node) for node in m.nodes(program))


def shrink(failure: Failure, test: Callable[[list[m.Program]], Outcome]) -> Failure:
    """Tries the smallest edits first, many to a compiler run, until none fails in the same way."""
    tried: set[m.Program] = set()
    for _ in range(MAX_BATCHES):
        edits = dict.fromkeys(map(_without_unused_variables, _edits(failure.program)))
        limit = _size(failure.program)
        candidates = sorted((edit for edit in edits if edit not in tried and _size(edit) < limit), key=_size)
        if not candidates:
            break
        batch = [replace(edit, revision=k + 1) for k, edit in enumerate(candidates[:CANDIDATES_PER_BATCH])]
        alike = next((found for found in test(batch).failures if found.kind == failure.kind), None)
        tried.update(candidates[: alike.program.revision if alike else CANDIDATES_PER_BATCH])
        if alike:
            failure = replace(alike, program=replace(alike.program, revision=0))
    return failure
