"""Times the kernels and generated loops against stock LLVM on many lengths and kinds of data, and lists the losses."""

import argparse
import itertools
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from bench.runner import catalog
from bench.runner.build import DEFAULT_CPU, Builder
from fuzz.batch import SOURCES
from fuzz.compile import Machine, Setting
from fuzz.generate import SEEDS_PER_RUN, TOPICS, generate
from fuzz.model import Language, Program
from sweep.kernels import TimedKernel
from sweep.loops import TIMED, Workshop
from sweep.search import Findings, Search
from testbed.toolchain import ROOT, ToolError, natural, plugin, positive, shell_line, size_list

LENGTHS = [1, 2, 3, 5, 8, 12, 20, 33, 64, 150, 1000, 4096, 65536, 1 << 20, 1 << 23]
LOOPS_PER_BATCH = 25
REPORTED_MILLISECONDS = 20


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/sweep", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="NAME", help="kernels, as for scripts/bench (default: all)")
    add("--no-kernels", action="store_true", help="only generated loops")
    add("--loops", type=natural, default=200, metavar="N", help="generate N loops (default: %(default)s)")
    add("--seed", type=positive, default=1, help="as for scripts/fuzz (default: 1)")
    add("--only", type=positive, metavar="ID", help="just this generated loop")
    add("--language", choices=("c", "rust"), action="append", help="of the generated loops (default: both)")
    add("--focus", choices=TOPICS, help="mostly generate what this module of fuzz/generate describes")
    add("--sizes", type=size_list, default=LENGTHS, help=f"lengths, with commas (default: from 1 to {LENGTHS[-1]})")
    add("--march", default="x86-64-v3", help=f"the processor, or `{DEFAULT_CPU}` to name none (default: %(default)s)")
    add("--options", default=os.environ.get("LATHE_OPTIONS", ""), help="LATHE_OPTIONS for the Lathe builds")
    add("--floor", type=float, default=0.8, metavar="SPEED", help="a lower speed is a loss (default: %(default)s)")
    add("--budget", type=positive, default=1, metavar="MS", help="time per first measurement (default: %(default)s ms)")
    add("--shrink", type=natural, default=10, metavar="N", help="shrink the N worst loops (default: %(default)s)")
    add("--out", type=Path, default=ROOT / "target" / "sweep", help="where builds and shrunk loops are kept")
    arguments = parser.parse_args()
    if arguments.patterns and (arguments.no_kernels or arguments.only):
        parser.error("--no-kernels and --only leave out the kernels that are named")
    if arguments.only and len(arguments.language or ()) != 1:
        parser.error("--only needs one --language")
    return arguments


@dataclass
class Totals:
    subjects: int = 0
    changed: int = 0
    timed: int = 0
    points: int = 0
    suspects: int = 0
    losses: int = 0
    losers: int = 0

    def add(self, findings: Findings) -> None:
        self.changed += 1
        self.timed += bool(findings.points)
        self.points += findings.points
        self.suspects += findings.suspects
        self.losses += len(findings.losses)
        self.losers += bool(findings.losses)

    def __str__(self) -> str:
        return (
            f"{self.subjects}, of which Lathe changed {self.changed} and {self.timed} were timed at {self.points} "
            f"points; {self.suspects} suspects, {self.losses} losses in {self.losers}"
        )


def describe(name: str, findings: Findings) -> str:
    point, timing = findings.worst
    lines = [
        f"LOSS {timing.speed:.2f}x {name}: n={point.length}, {point.data}, "
        f"{timing.lathe:.1f} ns against {timing.stock:.1f}"
    ]
    for data in dict.fromkeys(point.data for point in findings.losses):
        losses = (f"{each.speed:.2f}x at {at.length}" for at, each in findings.losses.items() if at.data == data)
        lines.append(f"    {data}: {', '.join(losses)}")
    return "\n".join(lines)


def sweep_kernels(arguments: argparse.Namespace, search: Search) -> Totals:
    kernels = catalog.select(arguments.patterns)
    builder = Builder(arguments.out.resolve() / "kernels", arguments.march, arguments.options, False, None)
    builder.build_harness()
    totals = Totals(len(kernels))
    for kernel in (TimedKernel.build(builder, each) for each in kernels):
        if kernel.is_changed:
            findings = search.scan(kernel.time, kernel.other_data)
            totals.add(findings)
            if findings.losses:
                print(describe(kernel.name, findings))
                print(f"  run it:     {kernel.command(findings.worst[0], arguments.march)}", flush=True)
    return totals


def sweep_loops(arguments: argparse.Namespace, search: Search) -> Totals:
    march = None if arguments.march == DEFAULT_CPU else arguments.march
    setting = Setting(Machine(), "lathe", arguments.options, march, False, (), TIMED)
    workshop = Workshop(setting, arguments.out.resolve() / "loops")
    workshop.build_timer()
    first = arguments.only or arguments.seed * SEEDS_PER_RUN
    seeds = range(first, first + (1 if arguments.only else arguments.loops))
    languages: list[Language] = arguments.language or ["c", "rust"]
    totals, losers = Totals(len(seeds)), []
    for start, language in zip(range(0, len(seeds), LOOPS_PER_BATCH), itertools.cycle(languages)):
        programs = [generate(seed, language, arguments.focus) for seed in seeds[start : start + LOOPS_PER_BATCH]]
        for loop in workshop.build(programs):
            findings = search.scan(loop.time, loop.other_data)
            totals.add(findings)
            if findings.losses:
                print(describe(loop.name, findings), flush=True)
                losers.append((loop.program, findings))
    losers.sort(key=lambda loser: loser[1].worst[1].speed)
    for rank, (program, findings) in enumerate(losers):
        keep(workshop, program, findings, search, shrinks=rank < arguments.shrink)
    return totals


def keep(workshop: Workshop, program: Program, findings: Findings, search: Search, shrinks: bool) -> None:
    """Builds a loop in a folder of its own, and says how to time its worst point again."""
    point, name = findings.worst[0], f"{program.language}-{program.seed}"
    for loop in workshop.build([workshop.shrunk(program, point, search) if shrinks else program], name):
        timing = loop.time(point, REPORTED_MILLISECONDS)
        speed = f"{timing.speed:.2f}x" if timing else "not timed"
        print(f"{'SHRUNK' if shrinks else 'KEPT'} {speed} {loop.name}: n={point.length}, {point.data}")
        print(*(f"    {remark}" for remark in loop.remarks), sep="\n")
        print(f"  file:       {workshop.folder / name / SOURCES[program.language][0]}")
        print(f"  run it:     {shell_line(loop.command(point, REPORTED_MILLISECONDS))}", flush=True)


def main() -> int:
    arguments = parse_arguments()
    plugin()
    # The builds that take turns must share one core.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    search, totals = Search(arguments.sizes, arguments.floor, arguments.budget), {}
    if not (arguments.no_kernels or arguments.only):
        totals["kernels"] = sweep_kernels(arguments, search)
    if arguments.loops or arguments.only:
        totals["generated loops"] = sweep_loops(arguments, search)
    for name, total in totals.items():
        print(f"{name}: {total}")
    return 1 if any(total.losses for total in totals.values()) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (LookupError, OSError, ToolError) as error:
        sys.exit(f"scripts/sweep: {error}")
