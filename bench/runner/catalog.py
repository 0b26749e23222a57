"""Finds the kernels, and splits each file into the loop under test and its driver."""

import re
from dataclasses import dataclass
from pathlib import Path

from testbed.toolchain import ROOT

SUITES = ("kernels", "variants", "ordinary")
LANGUAGES = ("c", "cpp", "rs")
# The harness function through which a driver follows each kind of data.
DATA_HELPERS = {"typical": "", "early": "stop_at(", "dense": "chance(", "sparse": "chance(", "random": "chance("}


@dataclass(frozen=True)
class Kernel:
    path: Path
    loop: str
    driver: str

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def suite(self) -> str:
        return self.path.parent.name

    @property
    def language(self) -> str:
        return self.path.suffix[1:]

    @property
    def flags(self) -> list[str]:
        """The compiler flags that a `Flags:` line in the opening comment asks for."""
        match = re.search(r"Flags:((?: -\S+)+)", self.loop)
        return match[1].split() if match else []

    def has_data(self, data: str) -> bool:
        return DATA_HELPERS[data] in self.driver


def _load(path: Path) -> Kernel:
    loop, driver = re.split(r'^(?=#include "harness.h"|fn main\(\))', path.read_text(), flags=re.MULTILINE)
    return Kernel(path, loop, driver)


def select(patterns: list[str]) -> list[Kernel]:
    """The kernels of the named suites, and those whose file name contains a pattern. No pattern selects all."""
    paths = [path for suite in SUITES for path in sorted((ROOT / "bench" / suite).iterdir())]
    paths = [path for path in paths if path.suffix[1:] in LANGUAGES]
    chosen: set[Path] = set()
    for pattern in patterns or SUITES:
        matches = [path for path in paths if pattern == path.parent.name or pattern in path.name]
        if not matches:
            raise LookupError(f"{pattern!r} matches no kernel and none of the suites {', '.join(SUITES)}")
        chosen.update(matches)
    return [_load(path) for path in paths if path in chosen]
