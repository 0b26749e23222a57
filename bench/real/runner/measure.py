"""Times one job in several builds, which take turns on one core."""

import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median, stdev

from testbed.toolchain import ToolError

# A process can be unlucky in its addresses for its whole life, so noise is judged between launches.
LAUNCHES = 5
# Student's t for 95% and four degrees of freedom.
CONFIDENCE_FACTOR = 2.78
WARM_UP_TURNS = 2


@dataclass(frozen=True)
class Ratio:
    speed_up: float
    noise: float


@dataclass(frozen=True)
class Timing:
    job: str
    kind: str
    # In the first build.
    milliseconds: float
    # One for each other build.
    ratios: list[Ratio]
    outputs_agree: bool


def _turn(server: subprocess.Popen[str], hashes: set[str]) -> int:
    assert server.stdin and server.stdout
    print(file=server.stdin, flush=True)
    if not (answer := server.stdout.readline()):
        raise ToolError(f"{server.args!r} ended with status {server.wait()}")
    nanoseconds, digest = answer.split()
    hashes.add(digest)
    return int(nanoseconds)


def _launch(job: str, programs: list[Path], turns: int, hashes: set[str]) -> list[list[int]]:
    """For each turn, each program's nanoseconds."""
    with ExitStack() as stack:
        servers = [
            stack.enter_context(subprocess.Popen([path, job], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
            for path in programs
        ]
        times = [[0] * len(servers) for _ in range(WARM_UP_TURNS + turns)]
        for turn, row in enumerate(times):
            # No build always runs first.
            for index in range(len(servers))[:: -1 if turn % 2 else 1]:
                row[index] = _turn(servers[index], hashes)
        return times[WARM_UP_TURNS:]


def time_job(job: str, programs: list[Path], turns: int) -> Timing:
    hashes: set[str] = set()
    launches = [_launch(job, programs, turns, hashes) for _ in range(LAUNCHES)]
    ratios = []
    for index in range(1, len(programs)):
        # A shared core changes speed by the millisecond, so only neighbouring runs are compared.
        speed_ups = [median(turn[0] / turn[index] for turn in launch) for launch in launches]
        ratios.append(Ratio(median(speed_ups), CONFIDENCE_FACTOR * stdev(speed_ups) / LAUNCHES**0.5))
    milliseconds = median(turn[0] for launch in launches for turn in launch) / 1e6
    return Timing(job, programs[0].name, milliseconds, ratios, outputs_agree=len(hashes) == 1)
