"""Times the pass on modules of two sizes. Run with `python3 -m abicheck.scale`."""

import re
import sys
import tempfile
from pathlib import Path

from testbed.toolchain import llvm_tool, plugin, run

SIZES = (10_000, 100_000)
MOST_RATIO = 12
ROUNDS = 5
TYPES = ["{float, i32}", "{i64, i64, i64}", "{double, double}", "{i8, i16}"]


def module(size: int) -> str:
    """Each function calls the next of its type, and one that all share."""
    lines = ['target triple = "x86_64-unknown-linux-gnu"', 'declare void @shared({i32, i32}) "c-abi"']
    for number in range(size):
        ty, callee = TYPES[number % len(TYPES)], (number + len(TYPES)) % size
        lines.append(f'define {ty} @f{number}({ty} %a) "c-abi" {{\n  call void @shared({{i32, i32}} zeroinitializer)')
        lines.append(f"  %r = call {ty} @f{callee}({ty} %a)\n  ret {ty} %r\n}}")
    return "\n".join(lines)


def seconds(path: Path) -> float:
    """The processor time of the pass alone."""
    opt = [llvm_tool("opt"), f"-load-pass-plugin={plugin()}", "-passes=lathe-lower-calls", "-time-passes"]
    [row] = re.findall(".*LowerCallsPass", run([*opt, "-disable-verify", "-disable-output", path]).stderr)
    return float(re.findall(r"([\d.]+) \(", row)[-2])


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{size}.ll") for size in SIZES]
        for size, path in zip(SIZES, paths, strict=True):
            path.write_text(module(size))
        rounds = [[seconds(path) for path in paths] for _ in range(ROUNDS)]
    small, large = map(min, zip(*rounds, strict=True))
    print(f"{SIZES[0]} functions: {small:.3f} s; {SIZES[1]} functions: {large:.3f} s; ratio {large / small:.1f}")
    return int(large > MOST_RATIO * small)


if __name__ == "__main__":
    sys.exit(main())
