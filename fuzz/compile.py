"""The commands that turn a source file into a shared library, and what Lathe said meanwhile."""

import re
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from fuzz.flags import ADDRESS_SANITIZER, Flags
from fuzz.model import Language
from testbed import toolchain
from testbed.toolchain import Command, llvm_tool
from testbed.units import EMULATED_X86, UNOPTIMIZED_IR, Runner, Unit

Subject = Literal["lathe", "stock", "ubsan"]
RUSTC = ["rustc", "--crate-type=cdylib", "-Cprefer-dynamic", "-Cdebug-assertions=off", "-Ccodegen-units=1"]
# Just enough to make SSA form, so that Lathe meets IR that the usual pipeline would have tidied away.
BARE_PIPELINE = "always-inline,function(sroa,early-cse,simplifycfg,lathe-simplify,lathe-nest,lathe-vectorize)"
CALLERS = "callers.c"


@dataclass(frozen=True)
class Machine:
    """Where programs run: here, or on another target through a runner such as qemu."""

    target: str | None = None
    cflags: tuple[str, ...] = ()
    runner: Runner = ()
    unit: Unit | None = None

    @staticmethod
    def of(unit: Unit) -> "Machine":
        return Machine(unit.machine.triple, unit.machine.flags, unit.machine.runners[0], unit)

    @property
    def runners(self) -> tuple[Runner, ...]:
        return self.unit.machine.runners if self.unit else (self.runner,)

    @property
    def clang(self) -> list[str]:
        target = [f"--target={self.target}"] if self.target else []
        flags = ["-std=gnu23", *toolchain.ONLY_PLUGIN_WARNINGS, "-ffp-contract=off", "-fuse-ld=lld"]
        flags += ["-fno-crash-diagnostics"]
        return [llvm_tool("clang"), *target, *self.cflags, *flags]

    def arguments(self) -> list[str]:
        if self.unit:
            return [f"--unit={self.unit.name}"]
        settings = {"target": self.target, "cflags": shlex.join(self.cflags), "runner": shlex.join(self.runner)}
        return [f"--{name}={value}" for name, value in settings.items() if value]


@dataclass(frozen=True)
class Setting:
    """How the build under test is made."""

    machine: Machine
    subject: Subject
    options: str
    march: str | None
    bare: bool
    wrapper: tuple[str, ...]
    flags: Flags = field(default_factory=Flags)

    @property
    def runners(self) -> tuple[Runner, ...]:
        return self.machine.runners + (EMULATED_X86 if self.flags.emulated else ())

    @property
    def stock(self) -> "Setting":
        return replace(self, subject="stock", bare=False, wrapper=())

    @property
    def env(self) -> dict[str, str]:
        return toolchain.lathe_env(self.options)

    def arguments(self) -> list[str]:
        """The options of scripts/fuzz that choose this setting."""
        arguments = [f"--options={self.options}", f"--flags={self.flags}", *self.machine.arguments()]
        arguments += [f"--march={self.march}"] if self.march else []
        arguments += [f"--subject={self.subject}"] if self.subject != "lathe" else []
        arguments += [f"--wrapper={shlex.join(self.wrapper)}"] if self.wrapper else []
        return [*arguments, f"--pipeline={'bare' if self.bare else 'full'}"]

    def optimizing_clang(self, remarks: Path) -> list[str]:
        march = [f"-march={self.march}"] if self.march else []
        command = [*self.wrapper, *self.machine.clang, "-O3", "-g", *march, *self.flags.clang]
        if self.subject == "ubsan":
            return [*command, "-O0", "-fsanitize=undefined", "-fsanitize-trap=undefined"]
        return [*command, *self._plugin_flags(remarks)]

    def _plugin_flags(self, remarks: Path) -> list[str]:
        if self.subject != "lathe":
            return []
        record = [f"-foptimization-record-file={remarks / 'clang.yaml'}", "-foptimization-record-passes=lathe"]
        return [f"-fpass-plugin={toolchain.plugin()}", *record]

    def commands(self, language: Language, source: Path, library: Path, remarks: Path) -> list[Command]:
        """Builds `library`, and leaves Lathe's remarks as YAML files in the folder `remarks`."""
        if language == "rust":
            flags = ["-Copt-level=3", "-Cdebuginfo=2", *([f"-Ctarget-cpu={self.march}"] if self.march else [])]
            flags += self.flags.rustc
            if self.subject == "lathe":
                flags += [*toolchain.rustc_lathe_flags(), f"-Zremark-dir={remarks}"]
            return [[*self.wrapper, *_rustc(source, library), *flags]]
        if self.bare:
            optimized = library.with_suffix(".ll")
            flags = [f"-load-pass-plugin={toolchain.plugin()}", f"-passes={BARE_PIPELINE}", f"-mcpu={self.march}"]
            flags += ["-mtriple=x86_64-linux-gnu", f"-pass-remarks-output={remarks / 'opt.yaml'}"]
            backend = [*self.machine.clang, "-O2", "-fno-vectorize", f"-march={self.march}"]
            opt: Command = [*self.wrapper, llvm_tool("opt"), "-S", *flags, source, "-o", optimized]
            return [opt, [*backend, *_shared(optimized, library)]]
        if (unit := self.machine.unit) and unit.stand_in:
            plain, optimized = library.with_suffix(".plain.ll"), library.with_suffix(".ll")
            return [
                [*self.machine.clang, "-fPIC", *UNOPTIMIZED_IR, *self.flags.clang, source, "-o", plain],
                *unit.plan(plain, ["-O3", *self._plugin_flags(remarks)], optimized),
                [*self.machine.clang, "-O0", *self.flags.semantic.clang, *_shared(optimized, library)],
            ]
        if self.flags.callers:
            return self._with_lto(source, library, remarks)
        return [[*self.optimizing_clang(remarks), *_shared(source, library)]]

    def _with_lto(self, source: Path, library: Path, remarks: Path) -> list[Command]:
        loops, callers = library.with_name("loops.o"), source.with_name(CALLERS)
        clang = [*self.machine.clang, "-O3", *self.flags.callers, *self.flags.semantic.clang]
        link = [f"-Wl,--opt-remarks-filename,{remarks / 'lld.yaml'},--opt-remarks-passes,lathe,--thinlto-jobs=1"]
        link += [f"-Wl,--load-pass-plugin={toolchain.plugin()}"] if self.subject == "lathe" else []
        # Functions are inlined only into others with the same sanitizer.
        link += [flag for flag in self.flags.clang if flag == ADDRESS_SANITIZER]
        return [
            [*self.optimizing_clang(remarks), "-fPIC", "-c", source, "-o", loops],
            [*clang, *link, loops, *_shared(callers, library)],
        ]

    def unoptimized(self, language: Language, source: Path, library: Path) -> Command:
        flags = self.flags.semantic
        if language == "rust":
            return [*_rustc(source, library), *flags.rustc]
        return [*self.machine.clang, "-O0", *flags.clang, *_shared(source, library)]


def _rustc(source: Path, library: Path) -> Command:
    return [*RUSTC, "--edition=2021", "--cap-lints=allow", source, "-o", library]


def _shared(source: Path, library: Path) -> Command:
    return ["-fPIC", "-shared", source, "-lm", "-o", library]


@dataclass(frozen=True)
class Remark:
    function: str
    text: str
    passed: bool


def read_remarks(folder: Path) -> list[Remark]:
    """Lathe's remarks, from the fixed layout in which LLVM writes YAML."""
    remarks = []
    for path in sorted(folder.glob("*.yaml")):
        for record in path.read_text().split("--- !"):
            if found := re.search(r"^Pass: +lathe-\w+$.*^Function: +(\S+).*^Args:(.*)", record, re.M | re.S):
                pieces = re.findall(r"^  - \w+: +'?(.*?)'?$", found[2], re.M)
                # A program may have been inlined into its caller, or had a loop outlined.
                function = re.sub(r".*(loop_\d+(_\d+)?).*", r"\1", found[1])
                remarks.append(Remark(function, "".join(pieces).replace("''", "'"), record.startswith("Passed")))
    return remarks
