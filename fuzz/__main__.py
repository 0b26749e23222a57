"""Compares generated loops, compiled with Lathe, against their unoptimized execution."""

import argparse
import itertools
import re
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from fuzz.batch import Driver, Failure
from fuzz.campaign import Choices, LoopJob, OutsideJob, Tally
from fuzz.compile import Machine, Setting
from fuzz.flags import FLAG_SETS, Flags, host_features
from fuzz.generate import SEEDS_PER_RUN, TOPICS
from fuzz.matrices import NestJob
from fuzz.model import LANGUAGES
from testbed.toolchain import ROOT, ToolError, default_jobs, plugin, positive
from testbed.units import UNITS

# A nest makes much more code than a loop.
NESTS_PER_BATCH = 20
Job = LoopJob | NestJob | OutsideJob


def words(text: str) -> tuple[str, ...]:
    return tuple(shlex.split(text))


def given_flags(names: list[str]) -> Flags:
    flags = Flags()
    for name in names:
        if name not in FLAG_SETS:
            raise ValueError(f"--flags has no {name!r}: choose from none, drawn, {', '.join(FLAG_SETS)}")
        if not flags.admits(FLAG_SETS[name]):
            raise ValueError(f"--flags: {name} does not go with {flags}")
        flags = Flags((*flags.sets, FLAG_SETS[name]))
    return flags


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    add = parser.add_argument
    generator = parser.add_mutually_exclusive_group()
    generator.add_argument("--loops", type=positive, default=1000, metavar="N", help="generate N loops (default: 1000)")
    generator.add_argument("--nests", type=positive, metavar="N", help="generate N nests over matrices instead")
    generator.add_argument("--csmith", type=positive, metavar="N", help="run N Csmith programs instead")
    generator.add_argument("--stress", type=positive, metavar="N", help="put N llvm-stress modules through every pass")
    add("--seed", type=positive, default=1, help="runs with different seeds share no program (default: 1)")
    add("--only", type=positive, metavar="ID", help="just the program that a failure named")
    add("--language", choices=LANGUAGES, action="append", help="may repeat (default: all)")
    add("--focus", choices=TOPICS, help="mostly generate what this module of fuzz/generate describes")
    add("--options", action="append", default=[], help="LATHE_OPTIONS; may repeat (default: a mix, mostly forced)")
    add("--flags", default="none", metavar="NAME,...", help="sets from fuzz/flags.py; `drawn` adds others by chance")
    add("--march", action="append", help="may repeat (default: each x86-64 level that this processor has)")
    add("--pipeline", choices=("full", "bare"), help="put IR through -O3, or almost only Lathe (default: both)")
    add("--unit", choices=UNITS, help="compile C and IR for this vector unit, and run them on its emulator")
    add("--target", metavar="TRIPLE", help="compile C and IR for another Linux target")
    add("--cflags", type=words, default=(), help="more flags for clang, as in --cflags=-march=armv9-a")
    add("--runner", type=words, default=(), metavar="COMMAND", help="what runs the target's programs")
    add("--subject", choices=("lathe", "stock", "ubsan"), default="lathe", help="the others check the fuzzer itself")
    add("--wrapper", type=words, default=(), metavar="COMMAND", help="goes in front of the compiler under test")
    add("--progress", action="store_true", help="print a line for each batch, with its flags")
    add("--misses", action="store_true", help="count the reasons that Lathe gave for leaving loops alone")
    add("--features", action="store_true", help="count the vectorized loops that use each transformation")
    add("--min-transformed", type=float, default=0, metavar="PERCENT", help="fail below this share")
    add("--max-failures", type=positive, default=3, metavar="N", help="stop after N failures (default: 3)")
    add("--no-shrink", action="store_true", help="keep failing programs as they were generated")
    add("--batch", type=positive, default=100, metavar="N", help="loops per compiler run (default: 100)")
    add("--jobs", type=positive, default=default_jobs(), help="parallel compiler runs")
    add("--out", type=Path, default=ROOT / "target" / "fuzz", help="where failures are kept")
    arguments = parser.parse_args()
    names = arguments.flags.replace(",", " ").split()
    arguments.draws_flags = "drawn" in names
    try:
        arguments.flags = given_flags([name for name in names if name not in ("none", "drawn")])
    except ValueError as error:
        parser.error(str(error))
    if arguments.march and arguments.flags.has_group("cpu"):
        parser.error("--march and --flags both name a processor")
    if (arguments.draws_flags or arguments.flags.sets) and (arguments.csmith or arguments.stress or arguments.nests):
        parser.error("--flags works for generated loops only")
    if arguments.unit and (arguments.target or arguments.cflags or arguments.runner or arguments.march):
        parser.error("--unit stands for --target, --cflags, --runner and --march")
    if arguments.unit and UNITS[arguments.unit].stand_in and (arguments.csmith or arguments.stress or arguments.nests):
        parser.error(f"--unit {arguments.unit} works for generated loops only")
    if arguments.unit and UNITS[arguments.unit].machine.is_wasi:
        parser.error("the fuzzer's driver needs signals, which WASI lacks: use --unit wasm-on-arm")
    if arguments.nests and "ir" in (arguments.language or ()):
        parser.error("--nests are written in C and Rust only")
    c_flags_matter = arguments.unit or arguments.target or arguments.cflags
    if c_flags_matter and "rust" in (arguments.language or ()):
        parser.error("--unit, --target and --cflags work for C and IR only")
    # C comes twice because it is the cheapest to compile.
    usual = ["c"] if arguments.subject == "ubsan" else ["c", "ir"] if c_flags_matter else ["c", "ir", "rust", "c"]
    arguments.language = [
        language
        for language in arguments.language or usual
        if all(language in each.languages for each in arguments.flags.sets)
    ]
    if not arguments.language:
        parser.error(f"none of the languages has all of the flags {arguments.flags}")
    return arguments


def host_marches() -> list[str | None]:
    features = host_features()
    levels = {"x86-64": "sse2", "x86-64-v3": "avx2", "x86-64-v4": "avx512vl"}
    available: list[str | None] = [level for level, feature in levels.items() if feature in features]
    return available + [level for level in available if level == "x86-64-v3"] or [None]


def make_jobs(arguments: argparse.Namespace, folder: Path) -> Iterator[Job]:
    machine = Machine(arguments.target, arguments.cflags, arguments.runner)
    machine = Machine.of(UNITS[arguments.unit]) if arguments.unit else machine
    base = Setting(machine, arguments.subject, "", None, False, arguments.wrapper)
    marches = arguments.march or ([None] if machine.target or machine.cflags else host_marches())
    settled = ("cpu",) if arguments.march else ()
    choices = Choices(arguments.options, marches, arguments.pipeline, arguments.flags, arguments.draws_flags, settled)
    first = arguments.only or arguments.seed * SEEDS_PER_RUN
    count = arguments.csmith or arguments.stress or arguments.nests or arguments.loops
    seeds = range(first, first + (1 if arguments.only else count))
    if arguments.nests:
        languages = itertools.cycle(language for language in arguments.language if language != "ir")
        for start, language in zip(seeds[::NESTS_PER_BATCH], languages, strict=False):
            batch = range(start, min(start + NESTS_PER_BATCH, seeds.stop))
            setting = choices.setting(base, language, start)
            yield NestJob(language, batch, replace(setting, options=setting.options.replace(";no-nests", "")), folder)
        return
    if arguments.csmith or arguments.stress:
        generator = "csmith" if arguments.csmith else "stress"
        yield from (OutsideJob(generator, seed, choices.setting(base, generator, seed), folder) for seed in seeds)
        return
    starts = list(zip(seeds[:: arguments.batch], itertools.cycle(arguments.language)))
    settings = [choices.setting(base, language, start) for start, language in starts]
    driver = Driver.build(machine, folder, arguments.language, settings)
    for (start, language), setting in zip(starts, settings, strict=True):
        batch = range(start, min(start + arguments.batch, seeds.stop))
        yield LoopJob(language, batch, setting, driver, folder, arguments.focus)


def report_failure(job: Job, failure: Failure | str, arguments: argparse.Namespace) -> bool:
    """Prints it, and says whether it counts against the compiler under test."""
    if isinstance(job, LoopJob) and isinstance(failure, Failure):
        if failure.kind != "fuzzer fault" and job.stock_fails_too(failure):
            print(f"LLVM fails without Lathe too: {job.describe(failure)}", flush=True)
            return False
        if not arguments.no_shrink and failure.kind != "slow compile":
            job = job.with_fewer_flags(failure)
            failure = job.shrunk(failure)
        failure = job.describe(failure)
    print(f"FAILED: {failure}", flush=True)
    return True


def run_jobs(jobs: list[Job], arguments: argparse.Namespace) -> tuple[dict[str, Tally], int]:
    tallies: dict[str, Tally] = {}
    failed = 0
    pool = ProcessPoolExecutor(arguments.jobs)
    try:
        futures: list[Future[tuple[Tally, Sequence[Failure | str]]]] = [pool.submit(job.run) for job in jobs]
        for job, future in zip(jobs, futures, strict=True):
            tally, failures = future.result()
            so_far = tallies.setdefault(job.language if isinstance(job, LoopJob) else job.generator, Tally())
            so_far.add(tally)
            if arguments.progress and isinstance(job, LoopJob):
                print(summary(f"{job.language} {job.seeds.start} {job.setting.flags}", tally), flush=True)
            for failure in failures:
                counts = report_failure(job, failure, arguments)
                failed += counts
                so_far.llvm_faults += not counts
                if failed == arguments.max_failures:
                    return tallies, failed
    finally:
        pool.shutdown(cancel_futures=True)
    return tallies, failed


def share(tally: Tally) -> float:
    return 100 * tally.transformed / tally.programs


def summary(name: str, tally: Tally) -> str:
    inputs = f", {tally.inputs} inputs compared" if tally.inputs else ""
    notes = f", {tally.untested} without a usable input" if tally.untested else ""
    notes += f", {tally.only_compiled} only compiled" if tally.only_compiled else ""
    notes += f", {tally.llvm_faults} wrong without Lathe too" if tally.llvm_faults else ""
    return f"{name}: {tally.programs} programs, {tally.transformed} transformed ({share(tally):.1f}%){inputs}{notes}"


def print_misses(tally: Tally) -> None:
    reasons: Counter[str] = Counter()
    for text, count in tally.misses.items():
        reasons[re.sub(r"\b\d+\b", "N", text)] += count
    for reason, count in reasons.most_common():
        print(f"{count:7} {reason}")


def main() -> int:
    arguments = parse_arguments()
    if arguments.subject == "lathe":
        plugin()
    arguments.out.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="run-", dir=arguments.out)).resolve()
    tallies, failed = run_jobs(list(make_jobs(arguments, folder)), arguments)
    if not any(path.is_dir() for path in folder.iterdir()):
        shutil.rmtree(folder)

    total = Tally()
    for name, tally in tallies.items():
        total.add(tally)
        print(summary(name, tally))
    if arguments.misses:
        print_misses(total)
    if arguments.features:
        print(*(f"{count:7} {feature}" for feature, count in sorted(total.features.items())), sep="\n")
    print(f"{summary('total', total)}; {failed} failed")
    if share(total) < arguments.min_transformed:
        print(f"FAILED: fewer than {arguments.min_transformed:g}% of the programs were transformed")
        return 1
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ToolError) as error:
        sys.exit(f"scripts/fuzz: {error}")
