#!/usr/bin/env python3
"""Runs Lathe on functions that are hard for a scalar evolution, at a base size and at ten times that."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PREPARE = "sroa,simplifycfg,loop(loop-rotate),instsimplify"


def chain(size: int) -> Iterator[str]:
    """One loop whose body is a long chain of adds and multiplies of the counter."""
    yield "uint64_t s = 0;"
    yield "for (uint64_t i = 0; i < n; i++) {"
    yield "uint64_t x = i, y = a;"
    for k in range(size):
        yield f"x = x * b + y; y += x + {k + 1};"
    yield "sink = x; s += y; }"
    yield "return s;"


def twins(size: int) -> Iterator[str]:
    """Two look-alike expression graphs with shared subterms, added to the counter."""
    yield "uint64_t p = sink, q = sink, r = sink, u = sink, v = sink, w = sink, t;"
    for _ in range(size):
        yield "t = p * q * r; p = t + 1; q = t + 2; r = t + 3;"
        yield "t = u * v * w; u = t + 1; v = t + 2; w = t + 3;"
    yield "uint64_t s = a;"
    yield "for (uint64_t i = 0; i < n; i++) { s += i + p + u; sink = s; }"
    yield "return s + b;"


def casts(size: int) -> Iterator[str]:
    """One loop whose body is a long chain of narrowings, widenings and divisions."""
    yield "uint64_t x = 0;"
    yield "for (uint64_t i = 0; i < n; i++) { x = i + a;"
    for k in range(size):
        yield f"x = (uint64_t)(uint32_t)(x + i) / {3 + 2 * (k % 5)} + b; sink = x;"
    yield "}"
    yield "return x;"


def poly(size: int) -> Iterator[str]:
    """One loop of accumulators feeding each other: a polynomial of degree `size`."""
    for k in range(size):
        yield f"uint64_t s{k} = a + {k};"
    yield "for (uint64_t i = 0; i < n; i++) {"
    for k in range(size - 1, 0, -1):
        yield f"s{k} += s{k - 1};"
    yield "s0 += b; }"
    yield f"return s{size - 1};"


def seq(size: int) -> Iterator[str]:
    """Independent loops, one after another."""
    for k in range(size):
        yield f"for (uint64_t i = 0; i < n + {k}; i++) sink = i + a;"
    yield "return b;"


def seqdep(size: int) -> Iterator[str]:
    """Loops one after another, each starting where the previous one stopped."""
    yield "uint32_t i = a & 255, end = n & 0xffffff;"
    for k in range(size):
        yield f"for (; i < end + {3 * k}; i++) sink = i;"
    yield "return i + b;"


def guarded(size: int) -> Iterator[str]:
    """Loops one after another, each behind one more early return."""
    for k in range(size):
        yield f"uint32_t m{k} = (uint32_t)sink & 0xffff; if (m{k} <= {f'm{k - 1}' if k else '1'}) return {k};"
        yield f"for (uint32_t i = {f'm{k - 1}' if k else '0'}; i < m{k}; i += 2) sink = i + a;"
    yield "return b + n;"


def nest(size: int) -> Iterator[str]:
    """One nest of depth `size`, each counter starting at the enclosing one."""
    yield "uint64_t s = a;"
    for k in range(size):
        yield f"for (uint64_t i{k} = {f'i{k - 1}' if k else '0'}; i{k} < n; i{k}++)"
    yield f"{{ s += i{size - 1} + b; sink = s; }}"
    yield "return s;"


def exits(size: int) -> Iterator[str]:
    """One loop with `size` countable exits."""
    for k in range(size):
        yield f"uint64_t m{k} = sink + a;"
    yield "for (uint64_t i = 0; i < n; i++) {"
    for k in range(size):
        yield f"if (i + {k} >= m{k}) return i + {k}; sink = i;"
    yield "}"
    yield "return b;"


SIZES = {chain: 200, twins: 16, casts: 1000, poly: 20, seq: 50, seqdep: 70, guarded: 40, nest: 20, exits: 60}


def prepare(tools: Path, lines: Iterator[str], output: Path) -> None:
    head = "typedef __UINT64_TYPE__ uint64_t; typedef __UINT32_TYPE__ uint32_t; volatile uint64_t sink;"
    source = "\n".join([head, "uint64_t f(uint64_t a, uint64_t b, uint64_t n) {", *lines, "}"])
    flags = ["-O1", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-xc", "-", "-o", "-"]
    plain = subprocess.check_output([tools / "clang", *flags], input=source.encode())
    subprocess.run([tools / "opt", f"-passes={PREPARE}", "-o", output], input=plain, check=True)


def measure(command: list[str]) -> tuple[float, float]:
    """Processor seconds and peak MiB."""
    _, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, command[0], command), 0)
    if status != 0:
        raise SystemExit(f"failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plugin", type=Path, default=ROOT / "target/release/liblathe_plugin.so")
    parser.add_argument("--passes", default="lathe-simplify,lathe-vectorize")
    parser.add_argument("--runs", type=int, default=5, help="the fastest counts")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the inputs in this folder")
    arguments = parser.parse_args()
    tools = Path(subprocess.check_output([ROOT / "scripts/llvm-bindir"], text=True).strip())
    opt = [str(tools / "opt"), f"-load-pass-plugin={arguments.plugin.resolve()}", f"-passes={arguments.passes}"]
    with tempfile.TemporaryDirectory() as scratch:
        for kind, size in SIZES.items():
            files = {n: (arguments.keep or Path(scratch)) / f"{kind.__name__}-{n}.bc" for n in (size, 10 * size)}
            for n, file in files.items():
                prepare(tools, kind(n), file)
            commands = [[*opt, "-disable-output", str(file)] for file in files.values()]
            rounds = [[measure(command) for command in commands] for _ in range(arguments.runs)]
            (small, _), (large, memory) = map(min, zip(*rounds, strict=True))
            print(f"{kind.__name__:8}{size:6}{small:8.3f} s{large:8.3f} s{large / small:6.1f}x{memory:6.0f} MiB")


if __name__ == "__main__":
    main()
