"""Links callers and callees from Lathe and from a C compiler in every pairing, runs them, and compares each field."""

import subprocess
from pathlib import Path
from random import Random

from testbed.toolchain import ToolError, llvm_tool, plugin, run

from .batch import Batch, Tally
from .configs import CROSS, Config
from .layout import Leaf
from .model import Signature, Value, describe

BARE = [
    "-fno-pic",
    "-fno-stack-protector",
    "-fno-exceptions",
    "-fno-strict-aliasing",
    "-fno-asynchronous-unwind-tables",
]

# No float made of these bytes is a NaN, whose bits a move through the x87 could change.
SAFE_BYTES = [byte for byte in range(256) if 0 < byte & 0x7F < 0x7C]


def clang_command(config: Config) -> list[str]:
    """Windows and Apple code runs as ELF."""
    if config.host:
        return [*config.clang(f"{config.triple}-elf"), *BARE, "-mno-stack-arg-probe"]
    return [*config.clang(), *BARE]


def gcc_command(config: Config) -> list[str]:
    return [*config.gcc.split(","), "-w", "-Wno-psabi", "-ffreestanding", *BARE]


class Data:
    """The bytes that are sent, and the bits of each field that must arrive."""

    def __init__(self, batch: Batch) -> None:
        self.layouts = batch.layouts
        self.big_endian = batch.target.layout.big_endian
        self.sent = bytearray(batch.size)
        self.fields: dict[int, list[tuple[Value, Leaf]]] = {}
        for signature in batch.signatures:
            random, span = Random(signature.number), signature.span
            self.sent[span.start : span.stop] = random.choices(SAFE_BYTES, k=len(span))
            fields = [(v, leaf) for v in signature.values for leaf in self.layouts.leaves(v.type, random, 8 * v.offset)]
            self.fields[signature.number] = fields
            for _, leaf in fields:
                if leaf.width is None and (leaf.scalar.is_bit_int or leaf.scalar.name == "bool"):
                    self._extend(leaf)

    def _extend(self, leaf: Leaf) -> None:
        number, start, size = self.read(self.sent, leaf), leaf.bit_offset // 8, self.layouts.size(leaf.scalar)
        if leaf.scalar.is_signed and number >> (leaf.scalar.bits - 1):
            number += (1 << 8 * size) - (1 << leaf.scalar.bits)
        self.sent[start : start + size] = number.to_bytes(size, "big" if self.big_endian else "little")

    def read(self, memory: bytearray, leaf: Leaf) -> int:
        start, first = divmod(leaf.bit_offset, 8)
        size = (first + leaf.width + 7) // 8 if leaf.width else self.layouts.size(leaf.scalar)
        number = int.from_bytes(memory[start : start + size], "big" if self.big_endian else "little")
        shift = 8 * size - first - leaf.width if self.big_endian and leaf.width else first
        return number >> shift & ((1 << (leaf.width or leaf.scalar.bits)) - 1)

    def fault(self, signature: Signature, output: bytes) -> str | None:
        received = bytearray(signature.span.start) + output
        for value, leaf in self.fields[signature.number]:
            if (got := self.read(received, leaf)) != (wanted := self.read(self.sent, leaf)):
                index = next(i for i, other in enumerate(signature.values) if other is value)
                place = "the result" if value is signature.result else f"argument {index + 1}"
                return f"{place}, {describe(value.type)}{leaf.path}, is {got:#x} and not {wanted:#x}"
        return None


class Program:
    def __init__(self, batch: Batch) -> None:
        self.batch, self.config, self.data = batch, batch.config, Data(batch)
        self.drivers: set[int] = set()
        self.start = batch.folder.parent / "start.o"
        if not self.start.exists():
            windows = ["-DMSCC"] if self.config.triple.startswith("x86_64") and "windows" in self.config.triple else []
            run(
                [
                    *self.config.clang(self.config.host),
                    *BARE,
                    *windows,
                    "-O1",
                    "-c",
                    CROSS / "start.c",
                    "-o",
                    self.start,
                ]
            )

    def _driver(self, first: int) -> Path:
        """Runs the callers from the one at `first` on. After each it writes a byte, and then what was received."""
        path = self.batch.folder / f"driver{first}.o"
        if first not in self.drivers:
            self.drivers.add(first)
            signatures = self.batch.signatures[first:]
            text = "".join(f"\\{byte:o}" for byte in self.data.sent)
            lines = [f'void caller{s.number}(void) __asm__("caller{s.number}");' for s in signatures]
            lines.append(f'_Alignas(64) char sent[] __asm__("sent") = "{text}";')
            lines.append('_Alignas(64) char received[sizeof sent] __asm__("received") = {0};')
            calls = " ".join(f"caller{s.number}(); report({s.span.start}, {len(s.span)});" for s in signatures)
            lines += [f"#define CALLS {calls}", f'#include "{CROSS / "calls.c"}"']
            path.with_suffix(".c").write_text("\n".join(lines))
            run([*clang_command(self.config), "-O1", "-c", path.with_suffix(".c"), "-o", path])
        return path

    def _output(self, objects: list[Path], first: int) -> bytes:
        config, program = self.config, self.batch.folder / "program"
        assert config.runner is not None
        if config.triple.startswith("wasm"):
            link = [llvm_tool("wasm-ld"), "--no-entry", "--export=test_main"]
        else:
            link = [llvm_tool("ld.lld") if config.linker == "ld.lld" else config.linker, "-static", "-e", "_start"]
            link += [f"--defsym=_{name}={name}" for name in ("memcpy", "memmove", "memset") if config.host]
            link += ["--defsym=___truncsfbf2=__truncsfbf2"] if config.name == "darwin-x64" else []
        run([*link, *config.linker_flags, self.start, self._driver(first), *objects, "-o", program])
        try:
            return subprocess.run(
                [*config.runner, program], cwd=CROSS, capture_output=True, timeout=60, check=False
            ).stdout
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ToolError(f"cannot run {program}: {error}") from error

    def faults(self, callers: Path, callees: Path) -> dict[int, str]:
        """What went wrong in each call that did."""
        found, output = {}, self._output([callers, callees], 0)
        for index, signature in enumerate(self.batch.signatures):
            size = 1 + len(signature.span)
            fault = self.data.fault(signature, output[1:size]) if len(output) >= size else "the program crashed"
            if fault:
                found[signature.number] = fault
            crashed = len(output) < size and signature is not self.batch.signatures[-1]
            output = self._output([callers, callees], index + 1) if crashed else output[size:]
        return found


def execute(batch: Batch, tally: Tally, reference: str, level: str) -> None:
    config = batch.config
    compilers = {
        reference: (gcc_command(config) if reference == "gcc" else clang_command(config), batch.write_c, "-O1"),
        "Lathe": ([*clang_command(config), f"-fpass-plugin={plugin()}"], batch.write_ir, level),
    }
    objects = {}
    for name, (command, write, optimization) in compilers.items():
        for side in ("caller", "callee"):
            objects[name, side] = batch.folder / f"{name}-{side}.o"
            run([*command, optimization, "-c", write(side), "-o", objects[name, side]])
    program = Program(batch)
    faults = {(a, b): program.faults(objects[a, "caller"], objects[b, "callee"]) for a in compilers for b in compilers}
    for signature in batch.signatures:
        found = {pair: fault for pair, faulty in faults.items() if (fault := faulty.get(signature.number))}
        if (reference, reference) in found and ("Lathe", "Lathe") not in found:
            # It is no oracle here, so only Lathe's two sides must agree.
            tally.counts[f"on which {reference} contradicts itself"] += 1
            continue
        lines = [f"  {caller} calls {callee}: {fault}" for (caller, callee), fault in found.items()]
        tally.counts["passed"] += not found
        tally.failures += [(str(list(found)), "\n".join([str(signature), *lines]))] if found else []
