"""Counts the instructions of the same callers and callees after -O2, from clang and from Lathe."""

import re
from collections import Counter

from testbed.toolchain import plugin, run

from .batch import Batch, Tally
from .execute import clang_command

_LINE = re.compile(r'^(?:"?[_.@]*calle[er](\d+)[@\d]*"?:|\t+[a-z])', re.MULTILINE)


def _instructions(assembly: str) -> Counter[int]:
    counts: Counter[int] = Counter()
    number = -1
    for label in _LINE.findall(assembly):
        number = int(label) if label else number
        counts[number] += not label
    return counts


def count(batch: Batch, tally: Tally) -> None:
    command = [*clang_command(batch.config), "-O2", "-S", "-o-"]
    # Kept apart until both sides compile, since a batch that fails is counted again in halves.
    counts: Counter[str] = Counter()
    for side in ("caller", "callee"):
        theirs = _instructions(run([*command, batch.write_c(side)]).stdout)
        ours = _instructions(run([*command, f"-fpass-plugin={plugin()}", batch.write_ir(side)]).stdout)
        for signature in batch.signatures:
            assert theirs[signature.number] and ours[signature.number], f"no code for {signature}"
            counts["clang's instructions"] += theirs[signature.number]
            counts["Lathe's instructions"] += ours[signature.number]
    tally.counts += counts
