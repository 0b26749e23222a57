"""Each printer turns a list of programs into one source file, with one function for each."""

from collections.abc import Iterable
from pathlib import Path

RUNTIME = Path(__file__).resolve().parent.parent / "runtime"
OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "and": "&", "or": "|", "xor": "^"}
OPERATORS |= {"shl": "<<", "shr": ">>"}


def indent(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def braces(opening: str, lines: Iterable[str]) -> list[str]:
    return [f"{opening} {{", *indent(lines), "}"]
