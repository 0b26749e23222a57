"""The benchmark's kernels as subjects of the sweep."""

from dataclasses import dataclass

from bench.runner.build import Builder
from bench.runner.catalog import Kernel
from bench.runner.measure import Result, Timer, check
from sweep.search import RATES, STAGGERED, Point, Timing
from testbed.toolchain import ToolError, shell_line


@dataclass(frozen=True)
class TimedKernel:
    built: Result

    @staticmethod
    def build(builder: Builder, kernel: Kernel) -> "TimedKernel":
        built = check(builder, kernel, ["stock", "lathe"])
        if built.error:
            raise ToolError(f"{kernel.path}: {built.error}")
        return TimedKernel(built)

    @property
    def name(self) -> str:
        return f"{self.built.kernel.suite}/{self.built.kernel.path.name}"

    @property
    def is_changed(self) -> bool:
        stock, lathe = (program.path.with_name(f"{program.path.name}.s") for program in self.built.programs.values())
        return stock.read_bytes() != lathe.read_bytes()

    @property
    def other_data(self) -> list[str]:
        return [data for data in (STAGGERED, *RATES) if self.built.kernel.has_data(data)]

    def time(self, point: Point, milliseconds: float) -> Timing | None:
        if point.length > self.built.kernel.longest:
            return None
        times = Timer([point.length], point.data, milliseconds).launch(self.built.programs)[point.length]
        return Timing(times["stock"], times["lathe"])

    def command(self, point: Point, march: str) -> str:
        return shell_line(
            ["scripts/bench", self.name, f"--march={march}", f"--sizes={point.length}", f"--data={point.data}"]
        )
