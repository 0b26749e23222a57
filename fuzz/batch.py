"""Builds a batch of programs three ways (probe, reference, subject) and runs the driver on them."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from fuzz.compile import RUSTC, Machine, Remark, Setting, read_remarks, unoptimized
from fuzz.model import Program
from fuzz.printers import RUNTIME
from fuzz.printers.c import print_c
from fuzz.printers.ir import print_ir
from fuzz.printers.probe import print_probe
from fuzz.printers.rust import print_rust
from testbed.toolchain import Command, ToolError, lathe_warnings, run, rust_library_folder, shell_line

SOURCES = {"c": ("loops.c", print_c), "rust": ("loops.rs", print_rust), "ir": ("loops.ll", print_ir)}


@dataclass(frozen=True)
class Failure:
    program: Program
    kind: Literal["wrong result", "compiler failure", "fuzzer fault"]
    detail: str


@dataclass
class Outcome:
    failures: list[Failure] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    accepted_inputs: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Driver:
    # One for each vector length.
    commands: list[Command]
    rust_caller: Path

    @staticmethod
    def build(machine: Machine, folder: Path, languages: list[str]) -> "Driver":
        folder.mkdir(parents=True, exist_ok=True)
        driver, caller = folder / "driver", folder / "libcall.so"
        # Emulators are slow with vectors.
        flags = [
            "-O2",
            "-fno-strict-aliasing",
            "-rdynamic",
            *["-fno-vectorize", "-fno-slp-vectorize"] * bool(machine.runner),
        ]
        run([*machine.clang, *flags, RUNTIME / "driver.c", "-lm", "-o", driver])
        if "rust" in languages:
            search_path = f"-Clink-arg=-Wl,-rpath,{rust_library_folder()}"
            run([*RUSTC, "--edition=2024", "-O", search_path, RUNTIME / "call.rs", "-o", caller])
        return Driver([[*runner, driver] for runner in machine.runners], caller)


class Batch:
    """Programs of one language, written out in a folder of their own."""

    def __init__(self, programs: list[Program], setting: Setting, driver: Driver, folder: Path) -> None:
        self.programs, self.setting, self.driver, self.folder = programs, setting, driver, folder
        language = programs[0].language
        file_name, printer = SOURCES[language]
        self.source, self.remarks = folder / file_name, folder / "remarks"
        shutil.rmtree(folder, ignore_errors=True)
        self.remarks.mkdir(parents=True)
        self.source.write_text(printer(programs))
        (folder / "probe.c").write_text(print_probe(programs))

        probe, reference, subject = libraries = [folder / f"{name}.so" for name in ("probe", "reference", "subject")]
        self.subject_commands = setting.commands(language, self.source, subject, self.remarks)
        self.oracle_commands = [
            unoptimized(setting.machine, "c", folder / "probe.c", probe),
            unoptimized(setting.machine, language, self.source, reference),
        ]
        caller = [driver.rust_caller] if language == "rust" else []
        self.run_commands = [[*command, *libraries, *caller] for command in driver.commands]

    def script(self) -> str:
        """Shell commands that build and run the batch again."""
        commands = [*self.oracle_commands, *self.subject_commands, *self.run_commands]
        return "".join(f"{shell_line(command, self.setting.env)}\n" for command in commands)

    def test(self) -> Outcome:
        try:
            for command in self.subject_commands:
                if warnings := lathe_warnings(run(command, self.setting.env).stderr):
                    raise ToolError("\n".join(warnings))
        except ToolError as error:
            # If the source is at fault, or the tools are, the unoptimized build stops the whole run here.
            run(self.oracle_commands[-1])
            return self._isolate(error)
        for command in self.oracle_commands:
            run(command)
        unit = self.setting.machine.unit
        skipped = {"FUZZ_SKIP": " ".join(unit.unrunnable(self.folder / "subject.so") if unit else []) + " "}
        try:
            runs = [run(command, skipped).stdout.splitlines() for command in self.run_commands]
        except ToolError as error:
            return self._isolate(error)

        outcome = Outcome(remarks=read_remarks(self.remarks))
        for program, *lines in zip(self.programs, *runs, strict=True):
            _, verdict, detail = min((line.split(" ", 2) for line in lines), key=lambda words: words[1] == "ok")
            if verdict == "ok":
                outcome.accepted_inputs.append(int(detail))
            else:
                outcome.failures.append(
                    Failure(program, "wrong result" if verdict == "wrong" else "fuzzer fault", detail)
                )
        return outcome

    def _isolate(self, error: ToolError) -> Outcome:
        """Halves a batch that failed as a whole, down to the first program that fails alone."""
        middle = len(self.programs) // 2
        for half in (self.programs[:middle], self.programs[middle:]) if middle else ():
            outcome = Batch(half, self.setting, self.driver, self.folder).test()
            if outcome.failures:
                return outcome
        return Outcome([Failure(self.programs[0], "compiler failure", str(error))])
