"""Builds a kernel in one configuration. Only the loop is compiled each time: harness and driver are shared."""

import functools
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bench.runner.catalog import Kernel
from testbed import toolchain
from testbed.toolchain import Command, ToolError, llvm_tool, run
from testbed.units import EMULATED_X86

HARNESS = toolchain.ROOT / "bench" / "harness"
# RUSTC_BOOTSTRAP changes the default mangling, and every build must agree with the driver on names.
RUSTC = ["rustc", "--edition=2024", "-Ccodegen-units=1", "-Csymbol-mangling-version=v0"]
# Guarded blocks end at a page, so operator new cannot promise more than the element's alignment.
DRIVER_FLAGS = ["-O1", "-DDRIVER", "-fnew-alignment=1", "-fno-aligned-allocation"]
LIBRARIES = {"cpp": ["-lstdc++"], "f90": ["-lflang_rt.runtime"]}
POLLY = ["-mllvm", "-polly"]
# For --march: name no processor, as most builds do.
DEFAULT_CPU = "default"

Config = Literal["O0", "stock", "lathe", "gcc", "polly"]


@dataclass(frozen=True)
class Program:
    path: Path
    result_hash: str
    diagnostics: str


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_mtime_ns} {status.st_size}"


def write_if_changed(path: Path, text: str) -> Path:
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
    return path


@functools.cache
def _compiler_versions() -> str:
    return run([llvm_tool("clang"), "--version"]).stdout + run(["rustc", "--version"]).stdout


def _rust_std() -> list[str]:
    folder = toolchain.rust_library_folder()
    return [*map(str, folder.glob("libstd-*.so")), f"-Wl,-rpath,{folder}"]


def cached(log: Path, command: Command, inputs: list[Path], env: Mapping[str, str] | None = None) -> str:
    """What the command prints. It runs again only if it or an input differs from the run recorded in `log`."""
    key = hashlib.sha256("\n".join([_compiler_versions(), *map(_stamp, inputs)]).encode()).hexdigest()
    heading = f"{toolchain.shell_line(command, env)}\n# inputs {key}\n"
    if not (log.exists() and log.read_text().startswith(heading)):
        log.unlink(missing_ok=True)
        done = run(command, env, timeout=120)
        log.write_text(heading + done.stdout + done.stderr)
    return log.read_text().removeprefix(heading)


def make(output: Path, command: Command, inputs: list[Path], env: Mapping[str, str] | None = None) -> str:
    log = output.with_name(output.name + ".log")
    if not output.exists():
        log.unlink(missing_ok=True)
    return cached(log, command, inputs, env)


@dataclass(frozen=True)
class Builder:
    folder: Path
    march: str
    options: str
    alone: bool
    sanitizer: str | None
    every_cpu: bool = False
    # The size to train on, for builds that use a profile.
    training_size: int | None = None

    def build_harness(self) -> None:
        """Must run before any `build`."""
        self.folder.mkdir(parents=True, exist_ok=True)
        source, output = HARNESS / "harness.c", self._c_harness
        command: Command = [llvm_tool("clang"), "-O2", *self._sanitize, "-c", source, "-o", output]
        make(output, command, [source, HARNESS / "harness.h"])
        source = HARNESS / "harness.rs"
        command = [*RUSTC, "-O", "--crate-type=lib", "--emit=link,obj", source, "--out-dir", self.folder]
        make(self.folder / "harness.o", command, [source])

    def build(self, kernel: Kernel, config: Config) -> Program:
        """Compiles, links and runs the check."""
        home = kernel.home(self.folder)
        source = write_if_changed(home / f"kernel.{kernel.language}", kernel.loop)
        label = f"{config}-{self.march}" + (f"-{self.sanitizer}" if self.sanitizer and config != "O0" else "")
        assembly, program = home / f"{label}.s", home / label

        inputs, env = [source, HARNESS / "kernel.h"], {}
        if config == "lathe":
            inputs.append(toolchain.plugin())
            env = toolchain.lathe_env(self.options)
        compiler = {"rs": self._rustc, "f90": self._flang}.get(kernel.language, self._cc)(kernel, config)
        if self.training_size and config in ("stock", "lathe"):
            inputs.append(self._profile(kernel, source, self.training_size))
            compiler.append(f"-{'C' if kernel.language == 'rs' else 'f'}profile-use={inputs[-1]}")
        diagnostics = make(assembly, [*compiler, *kernel.flags, source, "-o", assembly], inputs, env)
        if warnings := toolchain.lathe_warnings(diagnostics):
            raise ToolError("\n".join(warnings))

        self._link(kernel, [assembly, *self._driver(kernel, source)], program)
        check: Command = [program, *kernel.check_arguments]
        result_hash = native = cached(home / f"{label}.check", check, [program]).strip()
        for n, runner in enumerate(EMULATED_X86 if self.every_cpu and config == "lathe" else ()):
            if (emulated := cached(home / f"{label}.check{n}", [*runner, *check], [program]).strip()) != native:
                result_hash += f", and {emulated} under {toolchain.shell_line(runner)}"
        return Program(program, result_hash, diagnostics)

    def _profile(self, kernel: Kernel, source: Path, size: int) -> Path:
        """Counts from an instrumented stock build, on the data that is timed."""
        program = source.with_name(f"instrumented-{self.march}")
        assembly, raw, profile = (program.with_name(f"{program.name}.{end}") for end in ("s", "profraw", "profdata"))
        is_rust = kernel.language == "rs"
        compiler = self._rustc(kernel, "stock") if is_rust else self._cc(kernel, "stock")
        instrument = "-Cprofile-generate" if is_rust else "-fprofile-generate"
        make(assembly, [*compiler, instrument, *kernel.flags, source, "-o", assembly], [source])
        self._link(kernel, ["-fprofile-generate", assembly, *self._driver(kernel, source)], program)
        train: Command = ["sh", "-c", f'echo {size} 200 | "$0" time typical', program]
        make(raw, train, [program], {"LLVM_PROFILE_FILE": str(raw)})
        make(profile, [llvm_tool("llvm-profdata"), "merge", raw, "-o", profile], [raw])
        return profile

    @property
    def _sanitize(self) -> list[str]:
        return [f"-fsanitize={self.sanitizer}"] if self.sanitizer else []

    @property
    def _c_harness(self) -> Path:
        return self.folder / f"harness-{self.sanitizer or 'c'}.o"

    def _cpu(self, option: str) -> list[str]:
        return [] if self.march == DEFAULT_CPU else [f"{option}={self.march}"]

    def _cc(self, kernel: Kernel, config: Config) -> list[str]:
        flags = ["-S", f"-I{HARNESS}", *self._cpu("-march"), "-ffp-contract=off", "-falign-functions=64"]
        flags += ["-O0"] if config == "O0" else ["-O3", *self._sanitize]
        if config == "lathe":
            flags += toolchain.clang_lathe_flags() + (["-fno-vectorize"] if self.alone else [])
        return ["gcc", *flags] if config == "gcc" else [llvm_tool("clang"), *flags, *POLLY * (config == "polly")]

    def _flang(self, kernel: Kernel, config: Config) -> list[str]:
        flags = ["-S", *self._cpu("-march"), "-ffp-contract=off", "-O0" if config == "O0" else "-O3"]
        if config == "lathe":
            flags += toolchain.flang_lathe_flags() + (["-fno-vectorize"] if self.alone else [])
        return [llvm_tool("flang"), *flags, f"-J{kernel.home(self.folder)}", *POLLY * (config == "polly")]

    def _rustc(self, _: Kernel, config: Config) -> list[str]:
        flags = ["--crate-type=lib", "--emit=asm", *self._cpu("-Ctarget-cpu"), "-Cllvm-args=-align-all-functions=6"]
        flags += ["-Copt-level=0", "-Cdebug-assertions=off"] if config == "O0" else ["-Copt-level=3"]
        if config == "lathe":
            flags += toolchain.rustc_lathe_flags() + (["-Cno-vectorize-loops"] if self.alone else [])
        return [*RUSTC, *flags]

    def _driver(self, kernel: Kernel, loop: Path) -> list[Path]:
        """The objects that call the kernel."""
        output = loop.with_name("driver.o")
        if kernel.language == "f90":
            # Building the kernel has left its module beside it.
            helpers = HARNESS / "harness.f90"
            source = write_if_changed(loop.with_stem("driver"), helpers.read_text() + kernel.driver)
            make(output, [llvm_tool("flang"), "-O1", f"-J{loop.parent}", "-c", source, "-o", output], [source, loop])
            return [output, self._c_harness]
        if kernel.language != "rs":
            source = write_if_changed(loop.with_stem("driver"), kernel.loop + kernel.driver)
            flags = [*DRIVER_FLAGS, f"-I{HARNESS}", "-ffp-contract=off"]
            flags += [flag for flag in kernel.flags if flag.startswith("-std=")]
            headers = [HARNESS / "kernel.h", HARNESS / "harness.h"]
            make(output, [llvm_tool("clang"), *flags, "-c", source, "-o", output], [source, *headers])
            return [output, self._c_harness]
        # The library only lends its signatures and symbol names: the code that gets linked is the assembly.
        library, harness = loop.with_name("libkernel.rlib"), self.folder / "harness.o"
        make(library, [*RUSTC, "-O", "--crate-type=lib", loop, "-o", library], [loop])
        source = write_if_changed(loop.with_stem("driver"), "use kernel::*;\n" + kernel.driver)
        crates = [f"--extern=kernel={library}", f"--extern=harness={self.folder / 'libharness.rlib'}"]
        command: Command = [*RUSTC, "-O", "-Cprefer-dynamic", "--emit=obj", *crates, source, "-o", output]
        make(output, command, [source, library, harness])
        return [output, harness]

    def _link(self, kernel: Kernel, objects: list[Path | str], program: Path) -> None:
        libraries = _rust_std() if kernel.language == "rs" else LIBRARIES.get(kernel.language, [])
        command: Command = [llvm_tool("clang"), "-fuse-ld=lld", *self._sanitize, *objects, *libraries, "-lm"]
        make(program, [*command, "-o", program], [each for each in objects if isinstance(each, Path)])
