"""Plans each kernel for every backend of this LLVM with `force;verify`, and checks that the backend compiles it."""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.runner import catalog
from bench.runner.build import HARNESS, RUSTC
from testbed import toolchain
from testbed.toolchain import ToolError, llvm_tool, run
from testbed.units import UNOPTIMIZED_IR, without_target

# A triple for each backend, and the flags that turn its vector unit on.
BACKENDS = {
    "AArch64": "aarch64_be-linux-gnu -mattr=+sve2",
    "AMDGPU": "amdgcn-amd-amdhsa -mcpu=gfx90a",
    "ARM": "thumbv8.1m.main-none-eabihf -mattr=+mve.fp",
    "AVR": "avr -mcpu=atmega2560",
    "BPF": "bpfel -mcpu=v4",
    "Hexagon": "hexagon -mcpu=hexagonv68 -mattr=+hvxv68,+hvx-length128b -hexagon-autohvx",
    "Lanai": "lanai",
    "LoongArch": "loongarch64-linux-gnu -mattr=+lasx",
    "M68k": "m68k-linux-gnu",
    "MSP430": "msp430",
    "Mips": "mips64el-linux-gnuabi64 -mcpu=mips64r6 -mattr=+msa",
    "NVPTX": "nvptx64-nvidia-cuda -mcpu=sm_80",
    "PowerPC": "powerpc64-linux-gnu -mcpu=pwr10",
    "RISCV": "riscv32-linux-gnu -mattr=+m,+d,+v",
    "SPIRV": "spirv64",
    "Sparc": "sparcv9-linux-gnu",
    "SystemZ": "s390x-linux-gnu -mcpu=z16",
    "VE": "ve-linux-gnu -mattr=+vpu",
    "WebAssembly": "wasm64 -mattr=+simd128",
    "X86": "i686-linux-gnu -mcpu=skylake-avx512",
    "XCore": "xcore",
    "Xtensa": "xtensa",
}


def portable_ir(kernel: catalog.Kernel, folder: Path) -> Path:
    source = kernel.home(folder) / kernel.path.name
    plain, portable = source.with_suffix(".plain.ll"), source.with_suffix(".ll")
    source.write_text(kernel.loop)
    rustc = [*RUSTC, "-O", "-Cno-prepopulate-passes", "-Cpanic=abort", "--crate-type=lib", "--emit=llvm-ir"]
    clang = [llvm_tool("clang"), f"-I{HARNESS}", "-ffp-contract=off", "-fno-exceptions", *UNOPTIMIZED_IR]
    run([*(rustc if kernel.language == "rs" else clang), *kernel.flags, source, "-o", plain])
    # Stack slots go, since a GPU keeps them in another address space.
    run([llvm_tool("opt"), "-S", "-passes=cgscc(inline,function(sroa))", plain, "-o", plain])
    run(without_target(plain, portable))
    return portable


def compile_for(backend: str, module: Path, plugin_flags: list[str]) -> str:
    """Gives the optimizer's remarks and warnings."""
    target = f"-mtriple={BACKENDS[backend]}".split()
    planned = module.with_suffix(f".{backend}.bc")
    optimized = run(
        [llvm_tool("opt"), "-O3", *target, *plugin_flags, module, "-o", planned], toolchain.lathe_env("force;verify")
    )
    run([llvm_tool("llc"), *target, planned], timeout=60)
    return optimized.stderr


def outcome(backend: str, module: Path) -> str:
    try:
        said = compile_for(backend, module, [f"-load-pass-plugin={toolchain.plugin()}", "-pass-remarks=lathe"])
        failure = "\n".join(toolchain.lathe_warnings(said))
    except ToolError as error:
        failure = str(error)
        try:
            compile_for(backend, module, [])
        except ToolError:
            return "fail without Lathe"
    if failure:
        print(f"FAILED {module.stem} for {backend}: {failure[:1000]}", file=sys.stderr)
        return "FAILED"
    return "vectorized" if toolchain.VECTORIZED in said else "scalar"


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/backends", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="NAME", help="a suite of scripts/bench, or part of a file name")
    parser.add_argument("--backend", choices=BACKENDS, action="append", help="only this one; may repeat")
    parser.add_argument("--jobs", type=toolchain.positive, default=toolchain.default_jobs())
    arguments = parser.parse_args()
    backends = arguments.backend or run([llvm_tool("llvm-config"), "--targets-built"]).stdout.split()
    if unknown := sorted(set(backends) - set(BACKENDS)):
        raise LookupError(f"BACKENDS has no triple for {', '.join(unknown)}")
    failures = 0
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        kernels = [kernel for kernel in catalog.select(arguments.patterns) if kernel.language != "f90"]
        modules = list(pool.map(lambda kernel: portable_ir(kernel, Path(folder)), kernels))
        for backend in backends:
            outcomes = list(pool.map(outcome, [backend] * len(modules), modules))
            failures += outcomes.count("FAILED")
            counts = ", ".join(f"{outcomes.count(kind)} {kind}" for kind in sorted(set(outcomes), reverse=True))
            print(f"{backend}: {counts}", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (LookupError, ToolError) as error:
        sys.exit(f"scripts/backends: {error}")
