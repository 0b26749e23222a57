"""Checks a kernel's builds against its unoptimized one, then times them in turns."""

import math
import re
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from subprocess import PIPE

from bench.runner.build import Builder, Config, Program
from bench.runner.catalog import Kernel
from bench.runner.cross import NOT_RUN, CrossBuilder
from testbed.toolchain import RESTRUCTURED, VECTORIZED, ToolError

BATCH_NANOSECONDS = 250_000
CALIBRATION_TURNS = 2
# A process can be unlucky in its addresses for its whole life.
LAUNCHES = 3
# gfortran and flang pass arrays in different ways, so they cannot share a driver.
UNSUPPORTED = {"gcc": ("rs", "f90"), "polly": ("rs",)}


@dataclass
class Result:
    kernel: Kernel
    programs: dict[Config, Program] = field(default_factory=dict)
    error: str | None = None
    nanoseconds: dict[Config, dict[int, float]] = field(default_factory=dict)

    @property
    def remarks(self) -> list[str]:
        lathe = self.programs.get("lathe")
        pattern = r"(?:remark: (?:<unknown>:0:0: )?|lathe-\w+ \(\w+\): )(.*?)(?: \[-Rpass.*)?$"
        return re.findall(pattern, lathe.diagnostics, re.MULTILINE) if lathe else []

    @property
    def vectorized(self) -> bool:
        return any(remark.startswith((VECTORIZED, RESTRUCTURED)) for remark in self.remarks)

    @property
    def sizes(self) -> list[int]:
        """Those that were timed."""
        return list(self.nanoseconds.get("stock", ()))

    def speedup(self, config: Config, size: int) -> float:
        return self.nanoseconds["stock"][size] / self.nanoseconds[config][size]


def check(builder: Builder | CrossBuilder, kernel: Kernel, configs: list[Config]) -> Result:
    result = Result(kernel)
    try:
        expected = builder.build(kernel, "O0").result_hash
        for config in configs:
            if kernel.language in UNSUPPORTED.get(config, ()):
                continue
            program = result.programs[config] = builder.build(kernel, config)
            if program.result_hash not in (expected, NOT_RUN):
                result.error = f"{program.path} check prints {program.result_hash}, but {expected} at -O0"
    except ToolError as error:
        result.error = str(error)
    return result


def _batch(server: subprocess.Popen[str], size: int, calls: int) -> float:
    """Nanoseconds per call."""
    assert server.stdin and server.stdout
    print(size, calls, file=server.stdin, flush=True)
    answer = server.stdout.readline()
    if not answer:
        raise ToolError(f"{server.args!r} ended with status {server.wait()} at n = {size}")
    return float(answer)


@dataclass(frozen=True)
class Timer:
    sizes: list[int]
    data: str
    milliseconds: float

    def time(self, result: Result) -> None:
        """Other work on the machine only ever adds time, so each build's fastest batch counts."""
        share = replace(self, milliseconds=self.milliseconds / LAUNCHES)
        launches = [share.launch(result.programs) for _ in range(LAUNCHES)]
        for config in result.programs:
            result.nanoseconds[config] = {size: min(run[size][config] for run in launches) for size in self.sizes}

    def launch(self, programs: dict[Config, Program]) -> dict[int, dict[Config, float]]:
        with ExitStack() as stack:
            servers = {
                config: stack.enter_context(
                    subprocess.Popen([program.path, "time", self.data], stdin=PIPE, stdout=PIPE, text=True)
                )
                for config, program in programs.items()
            }
            return {size: self._take_turns(servers, size) for size in self.sizes}

    def _take_turns(self, servers: dict[Config, subprocess.Popen[str]], size: int) -> dict[Config, float]:
        """The least time per call of each build."""

        def batch(config: Config, estimate: float) -> float:
            return _batch(servers[config], size, math.ceil(BATCH_NANOSECONDS / max(estimate, 1)))

        least = dict.fromkeys(servers, float(BATCH_NANOSECONDS))
        for _ in range(CALIBRATION_TURNS):
            least = {config: batch(config, estimate) for config, estimate in least.items()}
        turns = math.ceil(self.milliseconds * 1e6 / max(BATCH_NANOSECONDS, *least.values()))
        for _ in range(turns):
            least = {config: min(time, batch(config, time)) for config, time in least.items()}
        return least
