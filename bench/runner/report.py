"""Shows results as a table, as JSON and as a chart."""

import json
import math
from statistics import geometric_mean
from xml.etree import ElementTree

from bench.runner.build import Config
from bench.runner.measure import Result

NAME_WIDTH = 26


def mean_speedup(results: list[Result], config: Config, size: int) -> float | None:
    ratios = [result.speedup(config, size) for result in results if config in result.nanoseconds]
    return geometric_mean(ratios) if ratios else None


class Table:
    """Speed-ups over stock LLVM: Lathe's at every size, then the other compilers'."""

    def __init__(self, sizes: list[int], configs: list[Config]) -> None:
        self.last_size = sizes[-1]
        self.columns = [(config, size) for config in configs if config != "stock" for size in sizes]

    def heading(self, suite: str) -> str:
        titles = [f"n={size}" if config == "lathe" else f"{config} {size}" for config, size in self.columns]
        return self._line(suite, [*titles, "stock ns", "Lathe ns"], "vectorized")

    def row(self, result: Result) -> str:
        times = [f"{result.nanoseconds[config][self.last_size]:.1f}" for config in ("stock", "lathe")]
        return self._line(result.kernel.path.name, self._ratios([result]) + times, "yes" if result.vectorized else "no")

    def summary(self, results: list[Result]) -> str:
        vectorized = sum(result.vectorized for result in results)
        return self._line("geometric mean", [*self._ratios(results), "", ""], f"{vectorized} of {len(results)}")

    def _ratios(self, results: list[Result]) -> list[str]:
        means = [mean_speedup(results, config, size) for config, size in self.columns]
        return [f"{mean:.2f}x" if mean else "-" for mean in means]

    @staticmethod
    def _line(name: str, cells: list[str], note: str) -> str:
        return name.ljust(NAME_WIDTH) + "".join(" " + cell.rjust(10) for cell in cells) + "  " + note


def as_json(suites: dict[str, list[Result]]) -> str:
    def describe(result: Result) -> dict[str, object]:
        return {
            "name": result.kernel.path.name,
            "error": result.error,
            "vectorized": result.vectorized,
            "remarks": result.remarks,
            "nanoseconds": result.nanoseconds,
            "speedup": {size: mean_speedup([result], "lathe", size) for size in result.sizes},
        }

    document = {
        suite: {
            "geometric_mean": {
                size: mean_speedup(results, "lathe", size) for result in results for size in result.sizes
            },
            "kernels": [describe(result) for result in results],
        }
        for suite, results in suites.items()
    }
    return json.dumps(document, indent=2)


def as_chart(results: list[Result], size: int) -> str:
    """An SVG bar for each kernel, on a logarithmic axis that starts from stock LLVM's speed."""
    bars = sorted(((result.speedup("lathe", size), result.kernel.path.name) for result in results), reverse=True)
    low, high = math.floor(math.log2(min(bars[-1][0], 1))), math.ceil(math.log2(max(bars[0][0], 2)))
    left, span, top, pitch = 170, 520, 56, 18
    bottom = top + pitch * len(bars)
    svg = ElementTree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif"})
    svg.attrib |= {"width": str(left + span + 60), "height": str(bottom + 10), "font-size": "12"}

    def position(ratio: float) -> float:
        return left + span * (math.log2(ratio) - low) / (high - low)

    def box(x: float, y: float, width: float, height: float, fill: str) -> None:
        shape = {"x": x, "y": y, "width": width, "height": height}
        ElementTree.SubElement(svg, "rect", {key: f"{value:.1f}" for key, value in shape.items()}, fill=fill)

    def label(x: float, y: float, text: str, anchor: str) -> None:
        ElementTree.SubElement(svg, "text", {"x": f"{x:.1f}", "y": str(y), "text-anchor": anchor}).text = text

    box(0, 0, left + span + 60, bottom + 10, "white")
    mean = mean_speedup(results, "lathe", size)
    label(left, 20, f"Speed-up over stock LLVM at n = {size} (geometric mean {mean:.1f}x)", "start")
    for power in range(low, high + 1):
        box(position(2**power), top - 6, 1, bottom - top + 6, "#ddd" if power else "#555")
        label(position(2**power), top - 12, f"{2**power:g}x", "middle")
    for row, (ratio, name) in enumerate(bars):
        start, end = sorted((position(1), position(ratio)))
        y = top + row * pitch
        box(start, y + 2, end - start, pitch - 4, "#2b6cb0" if ratio >= 1 else "#c05621")
        label(left - 8, y + 13, name, "end")
        label(end + 5, y + 13, f"{ratio:.1f}x", "start")
    return ElementTree.tostring(svg, encoding="unicode") + "\n"
