"""The fuzzer's generated loops as subjects of the sweep."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from fuzz import limits
from fuzz.batch import SOURCES, Failure, Outcome, build_rust_caller
from fuzz.compile import Setting, read_remarks
from fuzz.flags import Flags, FlagSet
from fuzz.model import Program
from fuzz.printers import RUNTIME
from fuzz.printers.probe import print_probe
from fuzz.shrink import shrink
from sweep.search import OVERLAPS, RATES, STAGGERED, Point, Search, Timing
from testbed.toolchain import Command, run

# Both builds start their functions alike, so that a difference in time comes from the code.
TIMED = Flags((FlagSet("timed", "", "-g0 -falign-functions=64", "-Cdebuginfo=0 -Cllvm-args=-align-all-functions=6"),))


@dataclass(frozen=True)
class TimedLoop:
    program: Program
    timer: Command
    remarks: list[str]

    @property
    def name(self) -> str:
        return f"{self.program.name} ({self.program.language})"

    @property
    def other_data(self) -> list[str]:
        """Typical data has no rare case already."""
        return [STAGGERED, *RATES[1:], *(OVERLAPS if self.program.overlap else ())]

    def command(self, point: Point, milliseconds: float) -> Command:
        return [*self.timer, self.program.name, str(point.length), point.data, f"{milliseconds:g}"]

    def time(self, point: Point, milliseconds: float) -> Timing | None:
        words = run(self.command(point, milliseconds)).stdout.split()
        return Timing(float(words[1]), float(words[3])) if words[0] == "stock" else None


@dataclass(frozen=True)
class Workshop:
    """Builds generated loops with and without Lathe."""

    setting: Setting
    folder: Path

    def build_timer(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        flags = ["-O2", "-fno-strict-aliasing", "-rdynamic"]
        run([*self.setting.machine.clang, *flags, RUNTIME / "timer.c", "-lm", "-o", self.folder / "timer"])
        build_rust_caller(self.folder / "libcall.so")

    def build(self, programs: list[Program], name: str = "batch") -> list[TimedLoop]:
        """The programs that Lathe changes. They are of one language, and last until the name is used again."""
        language, folder = programs[0].language, self.folder / name
        file_name, printer = SOURCES[language]
        source, remarks = folder / file_name, folder / "remarks"
        shutil.rmtree(folder, ignore_errors=True)
        remarks.mkdir(parents=True)
        # The timer takes the cost of an empty function off the others.
        source.write_text(printer([Program(0, language, (), None, (), (), ()), *programs]))
        (folder / "probe.c").write_text(print_probe(programs))

        probe, stock, lathe = libraries = [folder / f"{each}.so" for each in ("probe", "stock", "lathe")]
        commands = [
            self.setting.unoptimized("c", folder / "probe.c", probe),
            *self.setting.stock.commands(language, source, stock, remarks),
            *self.setting.commands(language, source, lathe, remarks),
        ]
        limits.build(commands, self.setting.env)
        timer, changes = [self.folder / "timer", *libraries, self.folder / "libcall.so"], read_remarks(remarks)
        loops = (
            TimedLoop(program, timer, [each.text for each in changes if each.passed and each.function == program.name])
            for program in programs
        )
        return [loop for loop in loops if loop.remarks]

    def shrunk(self, program: Program, point: Point, search: Search) -> Program:
        """A smaller program that still loses at the point."""

        def first_loser(candidates: list[Program]) -> Outcome:
            for loop in self.build(candidates):
                if search.confirm(loop.time, point, loop.time(point, search.milliseconds)):
                    return Outcome([Failure(loop.program, "slowdown", "")])
            return Outcome()

        return shrink(Failure(program, "slowdown", ""), first_loser).program
