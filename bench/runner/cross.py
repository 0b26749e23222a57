"""Builds and checks kernels for another vector unit."""

from dataclasses import dataclass
from pathlib import Path

from bench.runner.build import DRIVER_FLAGS, HARNESS, RUSTC, Config, Program, cached, make, write_if_changed
from bench.runner.catalog import Kernel
from testbed import toolchain
from testbed.toolchain import Command, ToolError, run
from testbed.units import UNOPTIMIZED_IR, Unit

NOT_RUN = "not run"
COMMON_FLAGS = [f"-I{HARNESS}", "-ffp-contract=off", *toolchain.ONLY_PLUGIN_WARNINGS]


@dataclass(frozen=True)
class CrossBuilder:
    """Units with one triple share the harness, the drivers and the -O0 builds. Unchanged code does not run again."""

    folder: Path
    unit: Unit
    options: str

    def build_harness(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        source = HARNESS / "harness.c"
        make(self._harness, [*self._plain, "-O1", "-c", source, "-o", self._harness], [source, HARNESS / "harness.h"])

    def build(self, kernel: Kernel, config: Config) -> Program:
        home, machine = kernel.home(self.folder), self.unit.machine
        source = write_if_changed(home / f"kernel.{kernel.language}", kernel.loop)
        code = home / f"{config}-{machine.triple if config == 'O0' else self.unit.name}.s"
        if config == "O0":
            if not self._can_link(kernel):
                return Program(code, NOT_RUN, "")
            command: Command = [*self._plain, "-O0", *kernel.flags, "-S", source, "-o", code]
            diagnostics = make(code, command, [source, HARNESS / "kernel.h"])
        else:
            diagnostics = self._optimize(kernel, source, code)
            if not self._can_link(kernel) or self.unit.is_misemulated(code.read_text()):
                return Program(code, NOT_RUN, diagnostics)

        program = self._link(kernel, code)
        runners = enumerate(machine.runners[: 1 if config == "O0" else None])
        hashes = [
            cached(code.with_suffix(f".check{n}"), [*runner, program, *kernel.check_arguments], [program])
            for n, runner in runners
        ]
        return Program(program, " and ".join(dict.fromkeys(map(str.strip, hashes))), diagnostics)

    def _can_link(self, kernel: Kernel) -> bool:
        """Rust has no standard library for the unit here, and WASI no exceptions. Such kernels are only compiled."""
        return kernel.language != "rs" and not (self.unit.is_wasi and "catch (" in kernel.driver)

    @property
    def _plain(self) -> list[str]:
        return [*self.unit.machine.scalar_clang, *COMMON_FLAGS]

    @property
    def _harness(self) -> Path:
        return self.folder / f"harness-{self.unit.machine.triple}.o"

    def _optimize(self, kernel: Kernel, source: Path, code: Path) -> str:
        """Makes the assembly `code`, and gives what the compilers said."""
        flags, clang = ["-O3", *toolchain.clang_lathe_flags()], [*self.unit.machine.clang, *COMMON_FLAGS]
        plain, optimized, fresh = (code.with_suffix(suffix) for suffix in (".plain.ll", ".ll", ".new"))
        commands: list[Command] = [[*clang, *flags, *kernel.flags, "-S", source, "-o", fresh]]
        if kernel.language == "rs":
            plain, fresh = source.with_suffix(".ll"), optimized.with_suffix(".planned.s")
            rustc = [*RUSTC, "-O", "-Cno-prepopulate-passes", "--crate-type=lib", "--emit=llvm-ir", *kernel.flags]
            make(plain, [*rustc, source, "-o", plain], [source])
            commands = self.unit.plan(plain, flags, optimized)
        elif self.unit.stand_in:
            commands = [
                [*clang, *UNOPTIMIZED_IR, *kernel.flags, source, "-o", plain],
                *self.unit.plan(plain, flags, optimized),
                [*clang, "-O0", "-S", optimized, "-o", fresh],
            ]
        diagnostics = "".join(run(command, toolchain.lathe_env(self.options)).stderr for command in commands)
        if warnings := toolchain.lathe_warnings(diagnostics):
            raise ToolError("\n".join(warnings))
        write_if_changed(code, fresh.read_text())
        return diagnostics

    def _link(self, kernel: Kernel, code: Path) -> Path:
        driver, program = code.with_name(f"driver-{self.unit.machine.triple}.o"), code.with_suffix("")
        whole: Command = [f"-x{'c++' if kernel.language == 'cpp' else 'c'}", kernel.path]
        make(driver, [*self._plain, *DRIVER_FLAGS, "-c", *whole, "-o", driver], [kernel.path, HARNESS / "harness.h"])
        objects, libraries = [code, driver, self._harness], ["--driver-mode=g++" if kernel.language == "cpp" else "-lm"]
        clang = self._plain if code.name.startswith("O0") else self.unit.machine.clang
        make(program, [*clang, "-fuse-ld=lld", "-static", *objects, *libraries, "-o", program], objects)
        return program
