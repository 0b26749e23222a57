#!/usr/bin/env python3
"""Compares the loops that Lathe and LLVM can count, in bitcode or IR files."""

import argparse
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PREPARE = "loop-simplify,lcssa,instnamer"
COLUMNS = ("loops", "LLVM exact", "Lathe exact", "both", "LLVM bounded", "Lathe bounded")


@dataclass(frozen=True)
class Answer:
    exact: bool
    bounded: bool


Loops = dict[tuple[str, str], Answer]


def functions(listing: str, heading: str) -> Iterator[tuple[str, str]]:
    parts = re.split(heading, listing, flags=re.M)
    return zip((name.strip('"') for name in parts[1::2]), parts[2::2], strict=True)


def read_llvm(listing: str) -> Loops:
    loops = {}
    for name, text in functions(listing, r"^Determining loop execution counts for: @(.*)$"):
        bounded = set(re.findall(r"^Loop %(.+?): constant max backedge-taken count is", text, re.M))
        pattern = r"^Loop %(.+?): (?:<multiple exits> )?(Unpredictable )?backedge-taken count"
        for header, unknown in re.findall(pattern, text, re.M):
            loops[name, header.strip('"')] = Answer(not unknown, header in bounded)
    return loops


def read_lathe(listing: str) -> Loops:
    return {
        (name, header): Answer("back edges: unknown" not in facts, "constant maximum" in facts)
        for name, text in functions(listing, r"^scalar evolution of (.*):$")
        for header, facts in re.findall(r"^  loop %(.+):\n((?:    .*\n)*)", text, re.M)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--plugin", type=Path, default=ROOT / "target/release/liblathe_plugin.so")
    parser.add_argument("--misses", action="store_true", help="name the loops that only LLVM counts")
    arguments = parser.parse_args()
    opt = Path(subprocess.check_output([ROOT / "scripts/llvm-bindir"], text=True).strip()) / "opt"

    def listing(file: Path, analysis: str) -> str:
        passes = f"-passes=function({PREPARE},print<{analysis}>)"
        options = ["-disable-output", "-scalar-evolution-classify-expressions=false"]
        command: list[str | Path] = [opt, f"-load-pass-plugin={arguments.plugin.resolve()}", passes, *options, file]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if result.returncode != 0:
            raise SystemExit(f"{file}: opt failed:\n{result.stderr[-2000:]}")
        return result.stderr

    rows = {}
    for file in arguments.files:
        theirs, ours = read_llvm(listing(file, "scalar-evolution")), read_lathe(listing(file, "lathe-scev"))
        pairs = [(answer, ours[loop]) for loop, answer in theirs.items()]
        tests = [(True, a.exact, b.exact, a.exact and b.exact, a.bounded, b.bounded) for a, b in pairs]
        rows[file.stem] = [sum(test[column] for test in tests) for column in range(len(COLUMNS))]
        for (function, header), answer in theirs.items():
            if arguments.misses and answer.exact and not ours[function, header].exact:
                print(f"{file}: {function}: %{header}")
    rows["total"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    for name, cells in [("", COLUMNS), *rows.items()]:
        print(f"{name:16}", *(f"{cell:>13}" for cell in cells))


if __name__ == "__main__":
    main()
