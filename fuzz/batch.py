"""Builds a batch of programs three ways (probe, reference, subject) and runs the driver on them."""

import math
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from fuzz import limits
from fuzz.compile import CALLERS, RUSTC, Machine, Remark, Setting, read_remarks
from fuzz.flags import ADDRESS_SANITIZER, VECTOR_LIBRARY
from fuzz.model import Program
from fuzz.printers import RUNTIME
from fuzz.printers.c import print_c, print_callers
from fuzz.printers.ir import print_ir
from fuzz.printers.probe import print_probe
from fuzz.printers.rust import print_rust
from testbed.toolchain import Command, ToolError, run, rust_library_folder, shell_line

SOURCES = {"c": ("loops.c", print_c), "rust": ("loops.rs", print_rust), "ir": ("loops.ll", print_ir)}
# Compile times, in multiples of stock LLVM's for one program, and of the unoptimized builds' for a batch.
SLOW, SUSPICIOUS = 20, 20
# A width and an unroll factor that are forced multiply the code.
FORCED_WIDTH_ALLOWANCE = 4
# Stock LLVM hangs on a few programs too.
SECONDS_WITHOUT_LATHE = 30
PARTS = 5

Kind = Literal["wrong result", "crash", "compiler failure", "slow compile", "slowdown", "fuzzer fault"]


@dataclass(frozen=True)
class Failure:
    program: Program
    kind: Kind
    detail: str


@dataclass
class Outcome:
    failures: list[Failure] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    accepted_inputs: list[int] = field(default_factory=list)
    only_compiled: int = 0

    def add(self, other: "Outcome") -> None:
        self.failures += other.failures
        self.remarks += other.remarks
        self.accepted_inputs += other.accepted_inputs
        self.only_compiled += other.only_compiled


def build_rust_caller(library: Path) -> None:
    search_path = f"-Clink-arg=-Wl,-rpath,{rust_library_folder()}"
    run([*RUSTC, "--edition=2024", "-O", search_path, RUNTIME / "call.rs", "-o", library])


@dataclass(frozen=True)
class Driver:
    plain: Path
    sanitized: Path
    rust_caller: Path

    @staticmethod
    def build(machine: Machine, folder: Path, languages: list[str], settings: list[Setting]) -> "Driver":
        folder.mkdir(parents=True, exist_ok=True)
        driver = Driver(folder / "driver", folder / "driver-asan", folder / "libcall.so")
        # Emulators are slow with vectors.
        flags = ["-O2", "-fno-strict-aliasing", *["-fno-vectorize", "-fno-slp-vectorize"] * bool(machine.runner)]
        run([*machine.clang, *flags, "-fPIE", "-c", RUNTIME / "driver.c", "-o", folder / "driver.o"])
        link: Command = [*machine.clang, "-rdynamic", folder / "driver.o", "-lm"]
        used = {flag for setting in settings for flag in setting.flags.clang}
        for unit in ("sse2", "avx2") if VECTOR_LIBRARY in used else ():
            run([*machine.clang, "-O1", f"-m{unit}", "-c", RUNTIME / "vector_library.c", "-o", folder / f"{unit}.o"])
            link = [*link, folder / f"{unit}.o"]
        run([*link, "-o", driver.plain])
        if ADDRESS_SANITIZER in used:
            run([*link, ADDRESS_SANITIZER, "-o", driver.sanitized])
        if "rust" in languages:
            build_rust_caller(driver.rust_caller)
        return driver


class Batch:
    """Programs of one language, written out in a folder of their own."""

    def __init__(self, programs: list[Program], setting: Setting, driver: Driver, folder: Path) -> None:
        self.programs, self.setting, self.driver, self.folder = programs, setting, driver, folder
        self.language = language = programs[0].language
        file_name, printer = SOURCES[language]
        self.source, self.remarks = folder / file_name, folder / "remarks"
        shutil.rmtree(folder, ignore_errors=True)
        self.remarks.mkdir(parents=True)
        self.source.write_text(printer(programs))
        (folder / "probe.c").write_text(print_probe(programs))
        if setting.flags.callers:
            (folder / CALLERS).write_text(print_callers(programs))

        probe, reference, subject = libraries = [folder / f"{name}.so" for name in ("probe", "reference", "subject")]
        self.subject_commands = setting.commands(language, self.source, subject, self.remarks)
        self.oracle_commands = [
            setting.unoptimized("c", folder / "probe.c", probe),
            setting.unoptimized(language, self.source, reference),
        ]
        program = driver.sanitized if ADDRESS_SANITIZER in setting.flags.clang else driver.plain
        caller = [driver.rust_caller] if language == "rust" else []
        runners = setting.runners if setting.flags.runnable else ()
        self.run_commands: list[Command] = [[*runner, program, *libraries, *caller] for runner in runners]

    def script(self) -> str:
        """Shell commands that build and run the batch again."""
        commands = [*self.oracle_commands, *self.subject_commands, *self.run_commands]
        return "".join(f"{shell_line(command, self.setting.env)}\n" for command in commands)

    def test(self) -> Outcome:
        # If the source is at fault, or the tools are, the unoptimized builds stop the whole run here.
        unoptimized_seconds = limits.build(self.oracle_commands, {})
        try:
            limits.build(self.subject_commands, self.setting.env, self._time_limit(unoptimized_seconds))
        except limits.TooSlow as error:
            return self._split(Failure(self.programs[0], "slow compile", str(error)))
        except ToolError as error:
            return self._split(Failure(self.programs[0], "compiler failure", str(error)))
        outcome = Outcome(remarks=read_remarks(self.remarks))
        if not self.run_commands:
            return replace(outcome, only_compiled=len(self.programs))
        unit = self.setting.machine.unit
        skipped = {"FUZZ_SKIP": " ".join(unit.unrunnable(self.folder / "subject.so") if unit else []) + " "}
        try:
            runs = [run(command, skipped, timeout=None).stdout.splitlines() for command in self.run_commands]
        except ToolError as error:
            return self._split(Failure(self.programs[0], "crash", str(error)))

        for program, *lines in zip(self.programs, *runs, strict=True):
            answers = [line.split(" ", 2) for line in lines]
            first = min(range(len(answers)), key=lambda k: answers[k][1] == "ok")
            (_, verdict, detail), runner = answers[first], self.setting.runners[first]
            if verdict == "ok":
                outcome.accepted_inputs.append(int(detail))
            else:
                detail += f", under {shell_line(runner)}" if runner and len(runs) > 1 else ""
                kind: Kind = "wrong result" if verdict == "wrong" else "fuzzer fault"
                outcome.failures.append(Failure(program, kind, detail))
        return outcome

    def _time_limit(self, unoptimized_seconds: float) -> float:
        """One program may take SLOW times as long as with stock LLVM. A batch only has to raise the suspicion."""
        allowance = FORCED_WIDTH_ALLOWANCE if "vf=" in self.setting.options else 1
        if self.setting.subject != "lathe":
            return SECONDS_WITHOUT_LATHE + SUSPICIOUS * unoptimized_seconds
        if len(self.programs) > 1:
            return allowance * SUSPICIOUS * unoptimized_seconds
        stock = self.setting.stock.commands(self.language, self.source, self.folder / "stock.so", self.remarks)
        try:
            return allowance * SLOW * limits.build(stock, self.setting.env, SECONDS_WITHOUT_LATHE)
        except ToolError:
            return SECONDS_WITHOUT_LATHE

    def _split(self, failure: Failure) -> Outcome:
        """Tests the parts of a batch that failed as a whole, down to the first program that fails alone."""
        if len(self.programs) == 1:
            return Outcome([failure])
        whole, size = Outcome(), math.ceil(len(self.programs) / PARTS)
        for start in range(0, len(self.programs), size):
            whole.add(Batch(self.programs[start : start + size], self.setting, self.driver, self.folder).test())
            if any(each.kind == failure.kind for each in whole.failures):
                return whole
        if failure.kind != "slow compile":
            whole.failures.append(replace(failure, detail=f"only in its whole batch\n{failure.detail}"))
        return whole
