"""Splits a run into jobs, does them, and describes each failure."""

import random
import re
import shlex
import shutil
import textwrap
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from fuzz import outside
from fuzz.batch import Batch, Driver, Failure, Outcome
from fuzz.compile import Machine, Remark, Setting
from fuzz.flags import FLAG_SETS, Flags, draw, host_features
from fuzz.generate import generate
from fuzz.model import Language, Program
from fuzz.shrink import shrink
from testbed.toolchain import ToolError

DETAIL_LINES = 25


@dataclass
class Tally:
    programs: int = 0
    transformed: int = 0
    inputs: int = 0
    untested: int = 0
    only_compiled: int = 0
    llvm_faults: int = 0
    misses: Counter[str] = field(default_factory=Counter)
    features: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        self.programs += other.programs
        self.transformed += other.transformed
        self.inputs += other.inputs
        self.untested += other.untested
        self.only_compiled += other.only_compiled
        self.llvm_faults += other.llvm_faults
        self.misses += other.misses
        self.features += other.features


@dataclass(frozen=True)
class Choices:
    """What the command line leaves to chance."""

    options: list[str]
    marches: list[str | None]
    pipeline: str | None
    flags: Flags
    draws_flags: bool
    # The groups of flags that the command line has settled.
    settled: tuple[str, ...]

    def setting(self, base: Setting, language: str, seed: int) -> Setting:
        rng = random.Random(seed)
        widths = f"force;verify;vf={rng.choice((2, 4, 4, 8, 8, 16, 32))};uf={rng.choice((1, 1, 2, 4))}"
        mix = ["", "", "force;verify;no-speculate", *["force;verify"] * 5, *[widths] * 6]
        options = rng.choice(self.options or mix)
        if not self.options:
            # Narrow counters change the code so much that the defaults are tested without them.
            narrow = ["narrow-counters"] if options and rng.random() < 0.3 else []
            # A machine with AVX2 would otherwise never run the code for older ones.
            own_cpu = ["no-dispatch"] if rng.random() < 0.35 else []
            # A restructured nest leaves little to the vectorizer's code for outer loops.
            plain_nests = ["no-nests"] if options and rng.random() < 0.4 else []
            options = ";".join(filter(None, [options, *narrow, *own_cpu, *plain_nests]))
        march = rng.choice(self.marches)
        bare = self.pipeline == "bare" or (self.pipeline is None and rng.random() < 0.3)
        flags = self._flags(rng, base, language)
        march = None if flags.has_group("cpu") else march
        bare = bare and language == "ir" and base.subject == "lathe" and bool(march) and not flags.clang
        return replace(base, options=options, march=march, bare=bare, flags=flags)

    def _flags(self, rng: random.Random, base: Setting, language: str) -> Flags:
        is_x86 = base.machine == Machine() and "sse2" in host_features()
        candidates = (
            each
            for each in FLAG_SETS.values()
            if language in each.languages
            and (is_x86 or each.needs is None)
            and not set(each.groups.split()).intersection(self.settled)
        )
        return draw(rng, self.flags, candidates) if self.draws_flags else self.flags


def _misses(remarks: list[Remark]) -> Counter[str]:
    return Counter(remark.text for remark in remarks if not remark.passed)


def _features(remarks: list[Remark]) -> Counter[str]:
    """What the remarks list after the width."""
    lists = (re.fullmatch(r"vectorized loop \((.*)\)", remark.text) for remark in remarks)
    return Counter(item for found in lists if found for item in found[1].split(", ") if "=" not in item)


def _transformed_functions(remarks: list[Remark]) -> int:
    return len({remark.function for remark in remarks if remark.passed})


def _excerpt(detail: str) -> str:
    return textwrap.indent("\n".join(detail.splitlines()[:DETAIL_LINES]), "    ")


@dataclass(frozen=True)
class LoopJob:
    language: Language
    seeds: range
    setting: Setting
    driver: Driver
    folder: Path
    focus: str | None

    def run(self) -> tuple[Tally, list[Failure]]:
        dialect = self.setting.flags.dialect(self.language)
        outcome = self._test([generate(seed, self.language, self.focus, dialect) for seed in self.seeds], self.setting)
        accepted, remarks = outcome.accepted_inputs, outcome.remarks
        tested = len(accepted) + len(outcome.failures) + outcome.only_compiled
        counts = tested, _transformed_functions(remarks), sum(accepted), accepted.count(0), outcome.only_compiled
        return Tally(*counts, misses=_misses(remarks), features=_features(remarks)), outcome.failures

    def _test(self, programs: list[Program], setting: Setting) -> Outcome:
        scratch = self.folder / f"batch-{self.seeds.start}"
        outcome = Batch(programs, setting, self.driver, scratch).test()
        shutil.rmtree(scratch)
        return outcome

    def stock_fails_too(self, failure: Failure) -> bool:
        """Then the fault is LLVM's."""
        return self.setting.subject == "lathe" and bool(self._test([failure.program], self.setting.stock).failures)

    def with_fewer_flags(self, failure: Failure) -> "LoopJob":
        """Drops the flags that neither the failure nor the generator needs."""
        setting = self.setting
        for each in setting.flags.sets:
            if not each.shapes_programs and "cpu" not in each.groups:
                fewer = replace(setting, flags=setting.flags.without(each))
                if any(found.kind == failure.kind for found in self._test([failure.program], fewer).failures):
                    setting = fewer
        return replace(self, setting=setting)

    def shrunk(self, failure: Failure) -> Failure:
        return shrink(failure, lambda programs: self._test(programs, self.setting))

    def describe(self, failure: Failure) -> str:
        """Keeps the program, with a script that runs it again."""
        program = failure.program
        batch = Batch([program], self.setting, self.driver, self.folder / f"{self.language}-{program.seed}")
        script = batch.folder / "reproduce.sh"
        script.write_text("set -e\n" + batch.script())
        again = ["scripts/fuzz", f"--language={self.language}", f"--only={program.seed}", *self.setting.arguments()]
        again += [f"--focus={self.focus}"] if self.focus else []
        return (
            f"{failure.kind} in {program.name} ({self.language}, seed {program.seed})\n{_excerpt(failure.detail)}\n"
            f"  file:       {batch.source}\n"
            f"  run it:     sh {shlex.quote(str(script))}\n"
            f"  from seed:  {shlex.join(again)}"
        )


@dataclass(frozen=True)
class OutsideJob:
    generator: str
    seed: int
    setting: Setting
    folder: Path

    def run(self) -> tuple[Tally, list[str]]:
        folder = self.folder / f"{self.generator}-{self.seed}"
        folder.mkdir(parents=True, exist_ok=True)
        test = outside.test_csmith if self.generator == "csmith" else outside.test_stress
        try:
            remarks = test(self.seed, self.setting, folder)
        except ToolError as error:
            again = ["scripts/fuzz", f"--{self.generator}=1", f"--only={self.seed}", *self.setting.arguments()]
            heading = f"{self.generator} seed {self.seed}\n{_excerpt(str(error))}"
            return Tally(1), [f"{heading}\n  files:      {folder}\n  from seed:  {shlex.join(again)}"]
        shutil.rmtree(folder)
        if remarks is None:
            return Tally(1, untested=1), []
        return Tally(1, min(_transformed_functions(remarks), 1), misses=_misses(remarks)), []
