"""Times one loop over lengths and kinds of data, and keeps the losses that survive being measured again."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

# The kinds of data, in the words of the benchmark's harness and of fuzz/runtime/timer.c.
TYPICAL = "typical"
RATES = ("never", *(f"{pattern}-{period}" for period in (256, 32, 8, 2) for pattern in ("every", "one-in")), "every-1")
STAGGERED = "staggered"
OVERLAPS = tuple(f"overlap{distance:+}" for distance in (-40, -9, -3, -1, 0, 1, 3, 9, 40))
# Data other than typical are timed at these lengths. The last is more than a branch predictor can learn.
VARIED_LENGTHS = (20, 1000, 65536)

NEGLIGIBLE_NANOSECONDS = 2
LONGEST_CALL_NANOSECONDS = 50e6
REMEASUREMENTS = 4


@dataclass(frozen=True)
class Point:
    length: int
    data: str


@dataclass(frozen=True)
class Timing:
    """Nanoseconds for a call."""

    stock: float
    lathe: float

    @property
    def speed(self) -> float:
        return self.stock / self.lathe

    def least(self, other: "Timing") -> "Timing":
        return Timing(min(self.stock, other.stock), min(self.lathe, other.lathe))


# Times both builds in fresh processes, for about so many milliseconds each. None if the loop cannot take that input.
Clock = Callable[[Point, float], Timing | None]


@dataclass
class Findings:
    points: int = 0
    suspects: int = 0
    losses: dict[Point, Timing] = field(default_factory=dict)

    @property
    def worst(self) -> tuple[Point, Timing]:
        return min(self.losses.items(), key=lambda loss: loss[1].speed)


@dataclass(frozen=True)
class Search:
    lengths: Sequence[int]
    floor: float
    milliseconds: float

    def is_loss(self, timing: Timing) -> bool:
        return timing.speed < self.floor and timing.lathe - timing.stock >= NEGLIGIBLE_NANOSECONDS

    def confirm(self, clock: Clock, point: Point, timing: Timing | None) -> Timing | None:
        """The timing, if it stays a loss. Other work and unlucky addresses only add time, so the least counts."""
        for _ in range(REMEASUREMENTS):
            if not timing or not self.is_loss(timing):
                return None
            again = clock(point, 2 * self.milliseconds)
            timing = again and timing.least(again)
        return timing if timing and self.is_loss(timing) else None

    def scan(self, clock: Clock, other_data: Sequence[str]) -> Findings:
        findings = Findings()

        def visit(point: Point) -> Timing | None:
            timing = clock(point, self.milliseconds)
            findings.points += bool(timing)
            findings.suspects += bool(timing and self.is_loss(timing))
            if loss := self.confirm(clock, point, timing):
                findings.losses[point] = loss
            return timing

        times: dict[int, float] = {}
        for length in sorted(self.lengths):
            if _is_affordable(times, length) and (timing := visit(Point(length, TYPICAL))):
                times[length] = max(timing.stock, timing.lathe)
        for length in [length for length in VARIED_LENGTHS if length <= max(times, default=0)]:
            for data in other_data:
                visit(Point(length, data))
        return findings


def _is_affordable(times: dict[int, float], length: int) -> bool:
    """Extends the growth between the last two lengths, so that a nest does not get a vector's lengths."""
    if len(times) < 2:
        return True
    (shorter, less), (longer, more) = list(times.items())[-2:]
    growth = max(round(math.log(more / less, longer / shorter)), 1) if longer >= 100 else 1
    return bool(more * (length / longer) ** growth <= LONGEST_CALL_NANOSECONDS)
