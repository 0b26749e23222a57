"""The command line of scripts/abicheck."""

import argparse
import dataclasses
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from testbed.toolchain import ROOT, ToolError, positive

from . import compare, configs, cost, exclusions, execute, place, type_strings
from .batch import Batch, Tally, batches
from .configs import Config

BATCH_SIZE = 500
MOST_TOOL_FAILURES = 2
COST_MARGIN = 1.05
CHECKS = {
    "compare": "the lowered signatures equal clang's",
    "run": "calls between Lathe's code and clang's deliver every field",
    "run-gcc": "so do calls between Lathe's code and gcc's",
    "cost": "after -O2 Lathe's code has at most 5%% more instructions than clang's",
    "place": "a caller that puts bytes where `lathe abi` says delivers every field to clang's callees",
    "type-strings": "XCore's type strings equal clang's",
}


def applies(check: str, config: Config) -> bool:
    special = {
        "compare": True,
        "run-gcc": bool(config.gcc),
        "place": bool(place.CONFIGS.fullmatch(config.name)),
        "type-strings": config.name == "xcore",
    }
    return special.get(check, config.runner is not None)


def check_config(options: argparse.Namespace, config: Config, folder: Path) -> Tally:
    check, tally = options.check, Tally()
    numbers = range(options.first, options.first + options.count)
    if check == "type-strings":
        return type_strings.compare(config, options.seed, numbers, folder)
    config = dataclasses.replace(config, mark=options.mark or config.mark)
    target = configs.probe(config, tuple(execute.gcc_command(config)) if check == "run-gcc" else ())
    for batch in batches(target, options.seed, numbers, folder, BATCH_SIZE):
        batch.settle(exclusions.applying(check, config), tally)
        check_batch(options, batch, tally)
    return tally


def check_batch(options: argparse.Namespace, batch: Batch, tally: Tally) -> None:
    """A tool that fails takes the whole batch with it, so the batch is halved until the cause stands alone."""
    try:
        if options.check == "compare":
            compare.compare(batch, tally)
        elif options.check == "place":
            place.place(batch, tally)
        elif options.check == "cost":
            cost.count(batch, tally)
        else:
            execute.execute(batch, tally, "gcc" if options.check == "run-gcc" else "clang", f"-O{options.level}")
    except ToolError as error:
        if len(batch.signatures) == 1:
            tally.fail_tool(f"{batch.signatures[0]}\n  {gist(error)}")
        else:
            for half in batch.halves():
                if tally.counts["tool failures"] < MOST_TOOL_FAILURES:
                    check_batch(options, half, tally)


def gist(error: ToolError) -> str:
    command, *lines = str(error).splitlines()
    words = command.split()
    causes = [line for line in lines if re.search("error|ERROR|Running pass", line)] or lines[1:]
    return "\n  ".join([f"{Path(words[0]).name} fails on {Path(words[-3 if '-o' in words else -1]).name}", *causes[:2]])


def examples(tally: Tally, count: int) -> list[str]:
    """The shortest failure of each kind, and then the next shortest."""
    seen: Counter[str] = Counter()
    ranked: list[tuple[int, int, str]] = []
    for key, text in sorted(tally.failures, key=lambda failure: len(failure[1])):
        ranked.append((seen[key], len(ranked), text))
        seen[key] += 1
    return [text for _, _, text in sorted(ranked)[:count]]


def summary(tally: Tally) -> str:
    counts = [f"{count} {name}" for name, count in tally.counts.items()]
    return ", ".join([*counts, f"{tally.excluded.total()} values excluded", f"{len(tally.failures)} failed"])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/abicheck", description="Checks call lowering on random signatures.")
    parser.add_argument("check", choices=CHECKS, help="; ".join(f"{name}: {text}" for name, text in CHECKS.items()))
    parser.add_argument(
        "--configs", type=re.compile, default=".*", help="a pattern for whole names in tests/cross/targets.txt"
    )
    parser.add_argument("--count", type=positive, default=200, help="signatures for each configuration (200)")
    parser.add_argument("--first", type=int, default=0, help="the number of the first signature (0)")
    parser.add_argument("--seed", type=int, default=0, help="the same seed and number give the same signature (0)")
    parser.add_argument("--level", choices=list("0123"), default="2", help="how `run` optimizes Lathe's side (2)")
    parser.add_argument("--mark", help="ABI options for Lathe alone, to see that the check notices")
    parser.add_argument("--show", type=positive, default=3, help="failures to print for each configuration (3)")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    chosen = [c for c in configs.load() if options.configs.fullmatch(c.name) and applies(options.check, c)]
    if not chosen:
        sys.exit(f"scripts/abicheck: no configuration that has the check '{options.check}' matches --configs")
    (scratch := ROOT / "target" / "abicheck").mkdir(parents=True, exist_ok=True)
    os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"
    total = Tally()
    for config in chosen:
        folder = Path(tempfile.mkdtemp(prefix=f"{config.name}-", dir=scratch))
        try:
            tally = check_config(options, config, folder)
        except ToolError as error:
            tally = Tally()
            tally.fail_tool(gist(error))
        print(f"{config.name}: {summary(tally)}", *examples(tally, options.show), sep="\n", flush=True)
        if tally.failures:
            print(f"  files: {folder}")
        else:
            shutil.rmtree(folder)
        total.failures += tally.failures
        total.counts += tally.counts
        total.excluded += tally.excluded
    print(f"{len(chosen)} configurations: {summary(total)}")
    for name, count in sorted(total.excluded.items()):
        print(f"  excluded: {name}: {count}")
    if options.check == "cost" and not total.failures:
        ratio = total.counts["Lathe's instructions"] / total.counts["clang's instructions"]
        print(f"Lathe's code has {ratio:.3f} times as many instructions as clang's")
        return int(ratio > COST_MARGIN)
    return int(bool(total.failures))


if __name__ == "__main__":
    sys.exit(main())
