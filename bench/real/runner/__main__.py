"""Builds whole jobs in published libraries in several ways, checks that the outputs agree, and compares the times."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

from bench.real.runner.build import BUILDS, Build, build
from bench.real.runner.measure import Timing, time_job
from testbed.toolchain import ROOT, ToolError, default_jobs, positive, run


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/real", description=__doc__)
    add = parser.add_argument
    add("builds", nargs="*", metavar="BUILD", help=f"of {', '.join(BUILDS)} (default: all); the first is the baseline")
    add("--only", action="append", metavar="TEXT", help="time the jobs with this in their kind or name; may repeat")
    add("--plugin", type=Path, default=os.environ.get("LATHE_PLUGIN", ROOT / "target/release/liblathe_plugin.so"))
    add("--turns", type=positive, default=10, help="runs of a job in each launch (default: %(default)s)")
    add("--build-only", action="store_true", help="time nothing")
    add("--jobs", type=positive, default=default_jobs(), help="parallel compilers")
    add("--build-dir", type=Path, default=ROOT / "target" / "real", help="where the builds are kept")
    arguments = parser.parse_args()
    arguments.builds = arguments.builds or BUILDS
    if unknown := [name for name in arguments.builds if name not in BUILDS]:
        parser.error(f"there is no build {unknown[0]}: choose from {', '.join(BUILDS)}")
    if any(name.startswith("lathe") for name in arguments.builds) and not arguments.plugin.is_file():
        parser.error(f"no plugin at {arguments.plugin}: run `cargo build --release` or give --plugin")
    return arguments


def print_row(*cells: str) -> None:
    print(f"| {cells[0]:<52} |", *(f"{cell:>14} |" for cell in cells[1:]), flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row("---", *["---:"] * len(cells[1:]))


def print_costs(builds: list[Build]) -> None:
    print_heading("Cost", *(each.name for each in builds))
    for title, values in [
        ("Machine code, KB", [each.code_bytes / 1e3 for each in builds]),
        ("Build CPU time, s", [each.cpu_seconds for each in builds]),
        ("Peak compiler memory, MB", [each.peak_kilobytes / 1e3 for each in builds]),
    ]:
        print_row(title, f"{values[0]:.0f}", *(f"{value:.0f} ({value / values[0] - 1:+.1%})" for value in values[1:]))


def time_all(builds: list[Build], only: list[str], turns: int) -> list[Timing]:
    jobs = [
        (job, list(programs))
        for programs in zip(*(each.programs for each in builds), strict=True)
        for job in run([programs[0]]).stdout.splitlines()
        if any(text in f"{programs[0].name}: {job}" for text in only)
    ]
    if not jobs:
        raise ToolError(f"no job has {' or '.join(only)} in its kind or name")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print_heading("Job", f"{builds[0].name}, ms", *(each.name for each in builds[1:]))
    timings = []
    for job, programs in jobs:
        timings.append(timing := time_job(job, programs, turns))
        ratios = (f"{ratio.speed_up:.2f} ± {ratio.noise:.2f}" for ratio in timing.ratios)
        print_row(f"{timing.kind}: {job}", f"{timing.milliseconds:.2f}", *ratios)
    columns = zip(*(timing.ratios for timing in timings), strict=True)
    means = (f"{geometric_mean(ratio.speed_up for ratio in column):.3f}" for column in columns)
    print_row(f"Geometric mean of {len(timings)}", "", *means)
    return timings


def main() -> int:
    arguments = parse_arguments()
    try:
        work = arguments.build_dir.resolve()
        builds = [build(name, work, arguments.plugin, arguments.jobs) for name in arguments.builds]
        print_costs(builds)
        timings = [] if arguments.build_only else time_all(builds, arguments.only or [""], arguments.turns)
        if wrong := [timing.job for timing in timings if not timing.outputs_agree]:
            raise ToolError(f"the outputs differ in {', '.join(wrong)}")
    except (ToolError, subprocess.CalledProcessError) as error:
        print(f"scripts/real: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
