"""Each printer turns a list of programs into one source file, with one function for each."""

from collections.abc import Iterable
from pathlib import Path

from fuzz import model as m

RUNTIME = Path(__file__).resolve().parent.parent / "runtime"
OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "and": "&", "or": "|", "xor": "^"}
OPERATORS |= {"shl": "<<", "shr": ">>"}


def indent(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def braces(opening: str, lines: Iterable[str]) -> list[str]:
    return [f"{opening} {{", *indent(lines), "}"]


def own_calls(programs: list[m.Program]) -> list[m.Call]:
    """One call of each function that must be declared."""
    callers = [each for each in programs if each.dialect.extras & (m.Extra.LIBRARY_CALLS | m.Extra.OWN_LIBRARY)]
    return list({node.name: node for each in callers for node in m.nodes(each) if isinstance(node, m.Call)}.values())
