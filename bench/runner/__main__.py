"""Checks each kernel's results against its -O0 build, then prints its speed-up over stock LLVM."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.runner import catalog, report
from bench.runner.build import DEFAULT_CPU, Builder, Config
from bench.runner.cross import NOT_RUN, CrossBuilder
from bench.runner.measure import Result, Timer, check
from testbed.toolchain import ROOT, ToolError, default_jobs, plugin, positive, size_list
from testbed.units import UNITS


def data_kind(text: str) -> str:
    if catalog.data_helpers(text) is None:
        raise argparse.ArgumentTypeError(f"{text!r} is none of {catalog.DATA_NAMES}")
    return text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="NAME", help=f"a suite ({', '.join(catalog.SUITES)}) or part of a file name")
    add("--language", choices=catalog.LANGUAGES, action="append", help="only kernels in this language; may repeat")
    add("--sizes", type=size_list, help="elements per call, with commas (default: the suite's own)")
    add("--data", type=data_kind, default="typical", help=f"{catalog.DATA_NAMES}; for the kernels that have it")
    add("--march", default="x86-64-v3", help=f"the processor, or `{DEFAULT_CPU}` to name none (default: %(default)s)")
    add("--unit", choices=UNITS, help="check the kernels on this vector unit or its emulator, and time nothing")
    add("--options", default=os.environ.get("LATHE_OPTIONS", ""), help="LATHE_OPTIONS for the Lathe builds")
    add("--alone", action="store_true", help="turn LLVM's loop vectorizer off in the Lathe builds, and force")
    add("--pgo", type=positive, metavar="N", help="give both builds a profile of calls with N elements")
    add("--gcc", action="store_true", help="also time gcc on C and C++")
    add("--polly", action="store_true", help="also time LLVM with Polly on C, C++ and Fortran")
    add("--check-only", action="store_true", help="compare Lathe's results with -O0's and time nothing")
    add("--sanitize", choices=("address", "thread"), help="check C and C++ kernels under a sanitizer")
    add("--every-cpu", action="store_true", help="also check a build for no named processor on four emulated ones")
    add("--remarks", action="store_true", help="print Lathe's remarks under each kernel")
    add("--budget", type=positive, default=10, metavar="MS", help="time per measurement (default: %(default)s ms)")
    add("--json", action="store_true", help="print JSON instead of the table")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the speed-ups at the last size")
    add("--jobs", type=positive, default=default_jobs(), help="parallel builds")
    add("--build-dir", type=Path, default=ROOT / "target" / "bench", help="where builds and assembly are kept")
    arguments = parser.parse_args()
    arguments.check_only |= bool(arguments.sanitize or arguments.unit)
    if arguments.unit and (arguments.sanitize or arguments.alone or arguments.gcc or arguments.polly):
        parser.error("--unit does not go with --sanitize, --alone, --gcc or --polly")
    if arguments.every_cpu and (arguments.march != DEFAULT_CPU or arguments.unit or arguments.sanitize):
        parser.error(f"--every-cpu needs --march={DEFAULT_CPU}, and does not go with --unit or --sanitize")
    if arguments.chart and arguments.check_only:
        parser.error("--chart needs timings, which --check-only, --sanitize and --unit leave out")
    return arguments


def choose_kernels(arguments: argparse.Namespace) -> list[catalog.Kernel]:
    kernels = [
        kernel
        for kernel in catalog.select(arguments.patterns)
        if kernel.language in (arguments.language or catalog.LANGUAGES)
        and kernel.has_data(arguments.data)
        and not (arguments.sanitize and kernel.language == "rs")
        and not ((arguments.sanitize or arguments.unit or arguments.pgo) and kernel.language == "f90")
    ]
    if not kernels:
        raise LookupError("no kernel fits all of the names, --language, --data and --sanitize")
    return kernels


def check_all(arguments: argparse.Namespace, configs: list[Config]) -> list[Result]:
    kernels = choose_kernels(arguments)
    options = ";".join(filter(None, ["force" if arguments.alone else "", arguments.options]))
    folder = arguments.build_dir.resolve()
    builder = (
        CrossBuilder(folder, UNITS[arguments.unit], options)
        if arguments.unit
        else Builder(
            folder, arguments.march, options, arguments.alone, arguments.sanitize, arguments.every_cpu, arguments.pgo
        )
    )
    builder.build_harness()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        return list(pool.map(lambda kernel: check(builder, kernel, configs), kernels))


def time_suite(results: list[Result], arguments: argparse.Namespace, configs: list[Config]) -> None:
    def show(line: str) -> None:
        if not arguments.json:
            print(line, flush=True)

    sizes = arguments.sizes or list(catalog.SUITES[results[0].kernel.suite].timed_sizes)
    timer, table = Timer(sizes, arguments.data, arguments.budget), report.Table(sizes, configs)
    show(table.heading(results[0].kernel.suite))
    for result in results:
        timer.time(result)
        show(table.row(result))
        for remark in result.remarks if arguments.remarks else []:
            show(f"    {remark}")
    show(table.summary(results) + "\n")


def main() -> int:
    arguments = parse_arguments()
    plugin()
    configs: list[Config] = ["lathe"] if arguments.check_only else ["stock", "lathe"]
    if arguments.gcc:
        configs.append("gcc")
    if arguments.polly:
        configs.append("polly")
    results = check_all(arguments, configs)
    correct = [result for result in results if not result.error]
    suites: dict[str, list[Result]] = {}
    for result in results:
        suites.setdefault(result.kernel.suite, []).append(result)
        if result.error:
            print(f"FAILED {result.kernel.path.name}: {result.error}", file=sys.stderr)

    if not arguments.check_only:
        # The builds that take turns must share one core.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        for suite in suites.values():
            if timed := [result for result in suite if not result.error]:
                time_suite(timed, arguments, configs)
    elif arguments.remarks and not arguments.json:
        for result in correct:
            print("\n    ".join([result.kernel.path.name, *result.remarks]))
    if arguments.chart and correct:
        arguments.chart.write_text(report.as_chart(correct, correct[0].sizes[-1]))
    if arguments.json:
        print(report.as_json(suites))
    else:
        vectorized = sum(result.vectorized for result in correct)
        unrun = sum(result.programs["lathe"].result_hash == NOT_RUN for result in correct)
        matching = f"{len(correct) - unrun} of {len(results) - unrun} kernels match -O0"
        print(f"{matching}{f', and {unrun} more compile' if unrun else ''}; Lathe vectorized {vectorized}.")
        print(
            f"Assembly: {os.path.relpath(arguments.build_dir)}/SUITE/FILE/lathe-{arguments.unit or arguments.march}*.s"
        )
    return 0 if len(correct) == len(results) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (LookupError, OSError, ToolError) as error:
        sys.exit(f"scripts/bench: {error}")
