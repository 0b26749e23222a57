"""Builds and checks kernels for another vector unit."""

from dataclasses import dataclass
from pathlib import Path

from bench.runner.build import DRIVER_FLAGS, HARNESS, RUSTC, Config, Program, make
from bench.runner.catalog import Kernel
from scripts import toolchain
from scripts.toolchain import Command, ToolError, run
from scripts.units import UNOPTIMIZED_IR, Unit

NOT_RUN = "not run"


@dataclass(frozen=True)
class CrossBuilder:
    folder: Path
    unit: Unit
    options: str

    def build_harness(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        source = HARNESS / "harness.c"
        make(self._harness, [*self._clang, "-O2", "-c", source, "-o", self._harness], [source, HARNESS / "harness.h"])

    def build(self, kernel: Kernel, config: Config) -> Program:
        """Rust has no standard library for the unit here, so its kernels are planned and compiled, but not run."""
        home = self.folder / kernel.name
        home.mkdir(exist_ok=True)
        source, code = home / f"kernel.{kernel.language}", home / f"{config}-{self.unit.name}.s"
        source.write_text(kernel.loop)
        env = toolchain.lathe_env(self.options)
        diagnostics = "".join(run(command, env).stderr for command in self._commands(kernel, config, source, code))
        if warnings := toolchain.lathe_warnings(diagnostics):
            raise ToolError("\n".join(warnings))
        if kernel.language == "rs":
            return Program(code, NOT_RUN, diagnostics)

        driver, program = home / f"driver-{self.unit.machine.name}.o", code.with_suffix("")
        whole = [f"-x{'c++' if kernel.language == 'cpp' else 'c'}", kernel.path]
        make(driver, [*self._clang, *DRIVER_FLAGS, "-c", *whole, "-o", driver], [kernel.path, HARNESS / "harness.h"])
        libraries = ["-lstdc++", "-lm"] if kernel.language == "cpp" else ["-lm"]
        run([*self._clang, "-fuse-ld=lld", "-static", code, driver, self._harness, *libraries, "-o", program])
        runners = self.unit.machine.runners[: 1 if config == "O0" else None]
        hashes = dict.fromkeys(run([*runner, program, "check"]).stdout.strip() for runner in runners)
        return Program(program, " and ".join(hashes), diagnostics)

    @property
    def _clang(self) -> list[str]:
        return [*self.unit.machine.clang, f"-I{HARNESS}", "-ffp-contract=off", "-w"]

    @property
    def _harness(self) -> Path:
        return self.folder / f"harness-{self.unit.machine.name}.o"

    def _commands(self, kernel: Kernel, config: Config, source: Path, code: Path) -> list[Command]:
        """Make the assembly `code`."""
        flags = ["-O0"] if config == "O0" else ["-O3", *toolchain.clang_lathe_flags()]
        plain, optimized = code.with_suffix(".plain.ll"), code.with_suffix(".ll")
        if kernel.language == "rs":
            rustc = [*RUSTC, "-O", "-Cno-prepopulate-passes", "--crate-type=lib", "--emit=llvm-ir", *kernel.flags]
            return [] if config == "O0" else [[*rustc, source, "-o", plain], *self.unit.plan(plain, flags, optimized)]
        if config == "O0" or not self.unit.stand_in:
            return [[*self._clang, *flags, *kernel.flags, "-S", source, "-o", code]]
        return [
            [*self._clang, *UNOPTIMIZED_IR, *kernel.flags, source, "-o", plain],
            *self.unit.plan(plain, flags, optimized),
            [*self._clang, "-O0", "-S", optimized, "-o", code],
        ]
