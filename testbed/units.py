"""The vector units that the benchmark and the fuzzer can compile for, and what runs each."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from testbed.toolchain import ONLY_PLUGIN_WARNINGS, ROOT, Command, llvm_tool, run

Runner = tuple[str, ...]


@dataclass(frozen=True)
class Unit:
    name: str
    triple: str
    flags: tuple[str, ...]
    # One for each vector length.
    runners: tuple[Runner, ...]
    # Where nothing runs the unit's programs: a machine with the same data layout, which runs the IR planned for it.
    stand_in: "Unit | None" = None
    # A pattern for the instructions that its emulator gets wrong.
    misemulated: str | None = None

    @property
    def scalar_clang(self) -> list[str]:
        """For the code around what is tested."""
        return [llvm_tool("clang"), f"--target={self.triple}", *(["-fno-exceptions"] if self.is_wasi else [])]

    @property
    def is_wasi(self) -> bool:
        return self.triple.endswith("wasi")

    @property
    def clang(self) -> list[str]:
        return [*self.scalar_clang, *self.flags]

    @property
    def machine(self) -> "Unit":
        return self.stand_in or self

    def is_misemulated(self, assembly: str) -> bool:
        return bool(self.misemulated and re.search(self.misemulated, assembly))

    def unrunnable(self, binary: Path) -> list[str]:
        """The functions in an object file or library that the emulator cannot be trusted with."""
        if not self.misemulated:
            return []
        listing = run([llvm_tool("llvm-objdump"), "--disassemble", "--no-show-raw-insn", binary]).stdout
        _, *pieces = re.split(r"^[0-9a-f]+ <([^.].*)>:$", listing, flags=re.MULTILINE)
        functions = zip(pieces[::2], pieces[1::2], strict=True)
        return [name for name, code in functions if self.is_misemulated(code)]

    def plan(self, source: Path, flags: list[str], output: Path) -> list[Command]:
        """Optimizes unoptimized IR of another target for this one, compiles it, and leaves it without a target."""
        neutral, planned = output.with_suffix(".in.ll"), output.with_suffix(".planned.ll")
        clang = [*self.clang, *ONLY_PLUGIN_WARNINGS, "-S"]
        return [
            without_target(source, neutral),
            [*clang, *flags, "-emit-llvm", neutral, "-o", planned],
            [*clang, "-O2", "-Xclang", "-disable-llvm-passes", planned, "-o", output.with_suffix(".planned.s")],
            without_target(planned, output),
        ]


def without_target(source: Path, output: Path) -> Command:
    edits = [r"/^target /d", r's/"(target-cpu|target-features|tune-cpu|probe-stack)"="[^"]*"//g']
    edits += [r's/^(attributes #[0-9]+ = \{) +\}/\1 "untargeted" }/', r"/^!llvm.module.flags/d"]
    edits += [*_in_halves("pshuf.b", 64, "i8"), *_in_halves("psad.bw", 8, "i64"), f"w {output}"]
    return ["sed", "-nE", *(f"--expression={edit}" for edit in edits), source]


def _in_halves(operation: str, lanes: int, element: str) -> list[str]:
    """Edits that define an AVX-512 byte intrinsic as the AVX2 one on each half, as the instruction is defined."""
    whole, half = f"<{lanes} x {element}>", f"<{lanes // 2} x {element}>"
    body, joined = [], "poison"
    for n in (0, 1):
        body += [f"%{x}{n} = call <32 x i8> @llvm.vector.extract(<64 x i8> %{x}, i64 {32 * n})" for x in "ab"]
        body += [f"%r{n} = call {half} @llvm.x86.avx2.{operation}(<32 x i8> %a{n}, <32 x i8> %b{n})"]
        body += [f"%j{n} = call {whole} @llvm.vector.insert({whole} {joined}, {half} %r{n}, i64 {lanes // 2 * n})"]
        joined = f"%j{n}"
    head = f"define internal {whole} @{operation}(<64 x i8> %a, <64 x i8> %b)"
    return [
        f"s/@llvm.x86.avx512.{operation}.512/@{operation}/",
        f"s/^declare .*@{operation}.*/{head} {{ {' '.join(body)} ret {whole} {joined} }}/",
    ]


def _qemu(machine: str, triple: str, *cpus: str) -> tuple[Runner, ...]:
    return tuple((f"qemu-{machine}", "-L", f"/usr/{triple}", "-cpu", cpu) for cpu in cpus)


def _emulated(name: str, triple: str, flags: str, machine: str, *cpus: str) -> Unit:
    return Unit(name, triple, tuple(flags.split()), _qemu(machine, triple, *cpus))


NATIVE: tuple[Runner, ...] = ((),)
# x86-64 without SSSE3, with SSE4.2, with AVX and with AVX2. QEMU 7.2 reads every lane of a masked load, and too much
# for some conversions, so the programs' guard pages must be readable.
EMULATED_X86: tuple[Runner, ...] = tuple(
    ("qemu-x86_64", "-E", "READABLE_GUARDS=1", "-cpu", f"{cpu},check=off")
    for cpu in ("qemu64", "Nehalem", "SandyBridge", "Haswell")
)
UNOPTIMIZED_IR = ["-O3", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"]
_SVE = [f"max,sve-default-vector-length={length}" for length in (16, 32, 64)]
_RVV = [f"rv64,v=true,vlen={length},vext_spec=v1.0" for length in (128, 256)]
_X86 = Unit("sse2", "x86_64-linux-gnu", ("-march=x86-64",), NATIVE)
_AVX2 = Unit("avx2", _X86.triple, ("-march=x86-64-v3",), NATIVE)
_AVX512 = Unit("avx512", _X86.triple, ("-march=x86-64-v4", "-mprefer-vector-width=512"), NATIVE)
_WASM = Unit("wasm", "wasm32-wasi", ("-msimd128",), (("node", "--no-warnings", str(ROOT / "scripts" / "wasi.mjs")),))
# Without NEON, which would flush denormals.
_ARM = _emulated("arm", "arm-linux-gnueabihf", "-march=armv7-a -mfpu=vfpv4", "arm", "max")

UNITS = {
    unit.name: unit
    for unit in [
        _X86,
        _AVX2,
        _AVX512,
        # For machines without AVX-512, which QEMU does not emulate.
        replace(_AVX512, name="avx512-on-avx2", runners=(), stand_in=_AVX2),
        _emulated("neon", "aarch64-linux-gnu", "-march=armv8-a", "aarch64", "cortex-a72"),
        _emulated("neon32", "arm-linux-gnueabihf", "-march=armv7-a -mfpu=neon", "arm", "max"),
        _emulated("sve", "aarch64-linux-gnu", "-march=armv8.2-a+sve", "aarch64", *_SVE),
        _emulated("sve2", "aarch64-linux-gnu", "-march=armv9-a", "aarch64", *_SVE),
        # QEMU 7.2 stops with a failed assertion where a vector conversion has its own rounding mode.
        replace(
            _emulated("rvv", "riscv64-linux-gnu", "-march=rv64gcv", "riscv64", *_RVV), misemulated=r"cvt\.r(tz|od)"
        ),
        # In QEMU 7.2, a NaN that is converted to an integer spoils the lanes beside it, and a tie in the scalar
        # maximum gives the wrong zero.
        replace(
            _emulated("vsx", "powerpc64le-linux-gnu", "-mcpu=pwr9", "ppc64le", "power9"),
            misemulated=r"xvcv[sd]p[su]x|xsmaxcdp",
        ),
        _emulated("z", "s390x-linux-gnu", "-march=z14", "s390x", "max"),
        _WASM,
        # For the fuzzer, whose driver needs signals, page protection and dlopen.
        replace(_WASM, name="wasm-on-arm", runners=(), stand_in=_ARM),
        Unit("lsx", "loongarch64-linux-gnu", ("-mlsx",), (), _X86),
        Unit("hvx", "hexagon-linux-musl", ("-mv67", "-G0", "-mhvx", "-fvectorize"), (), _ARM),
    ]
}
