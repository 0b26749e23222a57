"""Finds the kernels, and splits each file into the loop under test and its driver."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from testbed.toolchain import ROOT


@dataclass(frozen=True)
class Suite:
    """A folder of kernels."""

    timed_sizes: tuple[int, ...] = (4, 16, 64, 4096)
    largest_checked: int = 70001


SUITES = {
    "kernels": Suite(),
    "variants": Suite(),
    "ordinary": Suite(),
    "hard": Suite(),
    "relatives": Suite(),
    "library": Suite(),
    # A nest's side is n / 16, and its work the cube of that.
    "nests": Suite(timed_sizes=(8, 512, 4096), largest_checked=4096),
    "numerics": Suite(timed_sizes=(8, 512, 4096), largest_checked=1000),
    "slowdowns": Suite(timed_sizes=(8, 20, 1000, 4096)),
}
LANGUAGES = ("c", "cpp", "rs", "f90")
DATA_NAMES = "typical, staggered, early, dense, sparse, random, never, every-P, one-in-P"
# For each kind of data, a pattern for the harness functions through which a driver follows it.
_DATA_HELPERS = {
    "typical|staggered": "",
    "early": r"stop_at\(",
    "dense|sparse|random": r"chance\(",
    r"never|(every|one-in)-[1-9]\d{0,8}": r"(stop_at|chance)\(",
}


def data_helpers(data: str) -> str | None:
    return next((helpers for names, helpers in _DATA_HELPERS.items() if re.fullmatch(names, data, re.ASCII)), None)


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

    @property
    def check_arguments(self) -> list[str]:
        """A `Checked up to:` line in the opening comment keeps the check of a costly kernel short."""
        match = re.search(r"Checked up to: (\d+)", self.loop)
        return ["check", match[1] if match else str(SUITES[self.suite].largest_checked)]

    @property
    def longest(self) -> float:
        """A kernel whose check is kept short is too costly to time on more."""
        checked = int(self.check_arguments[1])
        return checked if checked < Suite.largest_checked else math.inf

    def home(self, build_folder: Path) -> Path:
        """Makes the folder for its builds."""
        folder = build_folder / self.suite / self.path.name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def has_data(self, data: str) -> bool:
        helpers = data_helpers(data)
        return helpers is not None and bool(re.search(helpers, self.driver))


def _load(path: Path) -> Kernel:
    parts = re.split(r'^(?=#include "harness.h"|fn main\(\)|module driver)', path.read_text(), flags=re.MULTILINE)
    if len(parts) != 2:
        raise LookupError(f'{path} needs one driver, from `#include "harness.h"`, `fn main()` or `module driver` on')
    return Kernel(path, *parts)


def select(patterns: list[str]) -> list[Kernel]:
    """The kernels of the named suites, and those whose SUITE/FILE name contains a pattern. No pattern selects all."""
    paths = [path for suite in SUITES for path in sorted((ROOT / "bench" / suite).iterdir())]
    paths = [path for path in paths if path.suffix[1:] in LANGUAGES]
    chosen: set[Path] = set()
    for pattern in patterns or SUITES:
        part = f"{pattern}/" if pattern in SUITES else pattern
        matches = [path for path in paths if part in (f"{path.parent.name}/" if "/" in part else "") + path.name]
        if not matches:
            raise LookupError(f"{pattern!r} matches no kernel and none of the suites {', '.join(SUITES)}")
        chosen.update(matches)
    return [_load(path) for path in paths if path in chosen]
