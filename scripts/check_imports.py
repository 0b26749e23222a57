#!/usr/bin/env python3
"""Checks that imports run one way in the Rust sources below each given folder.

The parts of a folder are its files and the folders in it, and a folder imports all that its files do. At the top no two
parts may depend on each other. Further down files may, but no folder may be part of a cycle. Any part may use
what the mod.rs around it defines, and tests are exempt.
"""

import argparse
import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

Module = tuple[str, ...]
NOT_CODE = re.compile(r'//.*|\'(?:\\.|[^\\\'])\'|"(?:\\[\s\S]|[^"\\])*"')
TEST_MODULE = re.compile(r"#\[cfg\(test\)\]\s*(?:pub(?:\(\w+\))? )?mod (\w+)(;| \{[\s\S]*)")
PATH_START = re.compile(r"(?<![\w:])(?:crate|super)::")
TOKEN = re.compile(r"\w+|::|\S")


def use_tree(tokens: list[str], prefix: Module = ()) -> Iterator[Module]:
    """Takes one path, or a tree of them, from the end of `tokens`, which is reversed."""
    word = tokens.pop()
    if word == "{":
        while tokens[-1] != "}":
            yield from use_tree(tokens, prefix)
            while tokens[-1] not in ",}":
                tokens.pop()
            if tokens[-1] == ",":
                tokens.pop()
        tokens.pop()
    elif tokens and tokens[-1] == "::":
        tokens.pop()
        yield from use_tree(tokens, (*prefix, word))
    else:
        yield (*prefix, word)


def paths_at(text: str, start: int) -> Iterator[Module]:
    statement = text[start:].partition(";")[0]
    return use_tree(TOKEN.findall(statement)[::-1])


class Crate:
    def __init__(self, root: Path) -> None:
        self.files: dict[Module, Path] = {}
        self.texts: dict[Module, str] = {}
        self.folders: set[Module] = set()
        tests: set[Module] = set()
        for file in sorted(root.rglob("*.rs")):
            module = file.relative_to(root).with_suffix("").parts
            if module[-1] == "mod" or module in [("lib",), ("main",)]:
                self.folders.add(module := module[:-1])
            text = NOT_CODE.sub("", file.read_text())
            tests |= {(*module, name) for name, _ in TEST_MODULE.findall(text)}
            self.files[module], self.texts[module] = file, TEST_MODULE.sub("", text)
        for module in [module for module in self.texts if any(module[: len(test)] == test for test in tests)]:
            del self.texts[module]

    def resolve(self, module: Module, path: Module) -> Module:
        """The module that defines what the path names, seen through its folder's own imports."""
        for index, word in enumerate(path):
            if word in ("crate", "super"):
                module = module[:-1] if word == "super" else ()
            elif (*module, word) in self.files:
                module = (*module, word)
            else:
                text = self.texts.get(module, "") if module in self.folders else ""
                uses = (use for found in re.finditer(r"\buse ", text) for use in paths_at(text, found.end()))
                source = next((use for use in uses if use[-1] == word), None)
                return self.resolve(module, (*source, *path[index + 1 :])) if source and source != path else module
        return module

    def imports(self, module: Module) -> set[Module]:
        text = self.texts[module]
        named = (path for found in PATH_START.finditer(text) for path in paths_at(text, found.start()))
        return {self.resolve(module, path) for path in named}

    def cycles(self) -> Iterator[str]:
        # For each folder, which of its parts imports which, and one file that shows it.
        graphs: dict[Module, dict[str, dict[str, Path]]] = defaultdict(lambda: defaultdict(dict))
        for source in self.texts:
            for target in sorted(self.imports(source)):
                depth = sum(source[: end + 1] == target[: end + 1] for end in range(len(source)))
                if depth < min(len(source), len(target)):
                    graphs[source[:depth]][source[depth]].setdefault(target[depth], self.files[source])
        for folder, graph in graphs.items():
            for part in sorted(graph):
                if (not folder or (*folder, part) in self.folders) and (cycle := cycle_through(graph, part)):
                    steps_shown = (f"\n  {graph[a][b]}: {a} imports {b}" for a, b in itertools.pairwise(cycle))
                    yield f"{self.files[folder].parent} has a cycle:{''.join(steps_shown)}"


def cycle_through(graph: dict[str, dict[str, Path]], start: str) -> list[str] | None:
    """The shortest."""
    routes, seen = [[start]], set()
    for route in routes:
        for part in graph.get(route[-1], {}):
            if part == start:
                return [*route, start]
            if part not in seen:
                seen.add(part)
                routes.append([*route, part])
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roots", type=Path, nargs="+", metavar="FOLDER", help="holds a crate's lib.rs or main.rs")
    crates = {root: Crate(root) for root in parser.parse_args().roots}
    faults = [f"{root} has no lib.rs or main.rs" for root, crate in crates.items() if () not in crate.files]
    faults = faults or [cycle for crate in crates.values() for cycle in crate.cycles()]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
