"""Runs the sweep's search on clocks whose answers are made up."""

from collections import Counter

from sweep.search import RATES, Point, Search, Timing

search = Search([1, 20, 150, 1000, 4096, 1 << 20], floor=0.8, milliseconds=1)
readings: Counter[Point] = Counter()


def clock(point: Point, _: float) -> Timing | None:
    readings[point] += 1
    stock = 2.0 * point.length
    if point == Point(1000, "one-in-8"):
        return Timing(stock, 2 * stock)
    if point == Point(150, "typical"):
        return Timing(stock, stock * (5 if readings[point] < 3 else 1))
    if point.length == 1:
        return Timing(stock, stock + 1.5)
    return None if point.data == "every-1" else Timing(stock, stock)


findings = search.scan(clock, RATES)
assert findings.losses == {Point(1000, "one-in-8"): Timing(2000, 4000)}, findings
assert (findings.points, findings.suspects) == (6 + 3 * (len(RATES) - 1), 2), findings
assert readings[Point(1000, "one-in-8")] == 5 and readings[Point(20, "never")] == 1, readings


def quadratic(point: Point, _: float) -> Timing:
    assert point.length <= 4096, f"{point} would take minutes"
    return Timing(point.length**2, point.length**2)


assert search.scan(quadratic, RATES).points == 5 + 2 * len(RATES)
