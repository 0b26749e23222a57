#!/usr/bin/env python3
"""Compares the machine code that two builds of the plugin give for the kernels and for generated loops.

A change that only moves code about must leave all of it as it was.
"""

import argparse
import difflib
import hashlib
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.runner.build import HARNESS, write_if_changed
from bench.runner.catalog import select
from fuzz.batch import SOURCES
from fuzz.generate import generate
from fuzz.model import Language
from testbed.toolchain import ROOT, ToolError, default_jobs, lathe_env, lathe_warnings, llvm_tool, positive, run

LOOPS_PER_FILE = 25
MAX_LINES_SHOWN = 40
FUNCTION = re.compile(r"^\t\.type\t(\S+),@function$", re.M)


@dataclass(frozen=True)
class Unit:
    """One run of a compiler."""

    source: Path
    flags: tuple[str, ...]
    options: str
    march: str

    def assembly(self, plugin: Path) -> str:
        """Kept beside the source for as long as nothing that it depends on changes."""
        if self.source.suffix == ".rs":
            command = ["rustc", "--edition=2024", "--cap-lints=allow", "--crate-type=lib", "--emit=asm"]
            command += ["-Copt-level=3", "-Ccodegen-units=1", f"-Ctarget-cpu={self.march}"]
            load_plugin = f"-Zllvm-plugins={plugin}"
        elif self.source.suffix == ".f90":
            command = [llvm_tool("flang"), "-O3", "-S", f"-march={self.march}", f"-J{self.source.parent}"]
            load_plugin = f"-fpass-plugin={plugin}"
        else:
            standard = {".c": ["-std=gnu23"], ".cpp": ["-std=c++20"]}.get(self.source.suffix, [])
            command = [llvm_tool("clang"), *standard, "-w", "-O3", "-S", f"-march={self.march}"]
            load_plugin = f"-fpass-plugin={plugin}"
        inputs = repr([command, self.flags, self.options]).encode() + self.source.read_bytes() + plugin.read_bytes()
        kept = self.source.with_name(f"{self.source.name}-{hashlib.sha256(inputs).hexdigest()[:16]}.s")
        if not kept.exists():
            done = run([*command, *self.flags, load_plugin, self.source, "-o", "-"], lathe_env(self.options))
            if warnings := lathe_warnings(done.stderr):
                raise ToolError("\n".join([f"{plugin} on {self.source}:", *warnings]))
            kept.write_text(done.stdout)
        return kept.read_text()


def functions(assembly: str) -> dict[str, list[str]]:
    """Each function's lines, with the data after it. Comments hold the names of blocks, which do not matter."""
    _, *parts = FUNCTION.split(re.sub(r"[ \t]*#.*", "", assembly))
    return {name: text.split("\n") for name, text in zip(parts[::2], parts[1::2], strict=True)}


def units(arguments: argparse.Namespace) -> Iterator[Unit]:
    folder: Path = arguments.build_dir
    for kernel in select(arguments.only):
        source = write_if_changed(kernel.home(folder) / kernel.path.name, kernel.loop)
        yield Unit(source, (*kernel.flags, *([] if kernel.language == "rs" else [f"-I{HARNESS}"])), "", arguments.march)
    languages: list[Language] = ["c", "ir", "rust", "c"]
    for number, first in enumerate(range(0, arguments.loops, LOOPS_PER_FILE)):
        language = languages[number % len(languages)]
        name, printer = SOURCES[language]
        programs = [generate(seed + 1, language) for seed in range(first, min(first + LOOPS_PER_FILE, arguments.loops))]
        (folder / str(first)).mkdir(parents=True, exist_ok=True)
        source = write_if_changed(folder / str(first) / name, printer(programs))
        yield Unit(source, (), "force;verify" if number % 3 else "", arguments.march)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("old", type=Path, help="a copy of liblathe_plugin.so from before the change")
    add("new", type=Path, nargs="?", default=ROOT / "target/release/liblathe_plugin.so")
    add("--loops", type=positive, default=500, metavar="N", help="generated loops (default: %(default)s)")
    add("--only", action="append", metavar="TEXT", help="just this suite, or the kernels with this in their name")
    add("--march", default="x86-64-v3", help="an x86-64 processor (default: %(default)s)")
    add("--jobs", type=positive, default=default_jobs(), help="parallel compilers")
    add("--build-dir", type=Path, default=ROOT / "target/compare-code", help="where the assembly is kept")
    arguments = parser.parse_args()
    plugins = [path.resolve(strict=True) for path in (arguments.old, arguments.new)]

    work, total, changed = list(units(arguments)), 0, 0
    pool = ThreadPoolExecutor(arguments.jobs)
    try:
        results = pool.map(lambda unit: [functions(unit.assembly(plugin)) for plugin in plugins], work)
        for unit, (old, new) in zip(work, results, strict=True):
            for name in sorted(old.keys() | new.keys()):
                lines = list(difflib.unified_diff(old.get(name, []), new.get(name, []), lineterm=""))[2:]
                total, changed = total + 1, changed + bool(lines)
                if lines:
                    print(f"{name} in {unit.source}:", *lines[: MAX_LINES_SHOWN if changed == 1 else 0], sep="\n")
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"{changed} of {total} functions differ")
    return 1 if changed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ToolError) as error:
        sys.exit(f"compare_code.py: {error}")
