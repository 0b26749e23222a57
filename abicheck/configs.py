"""The rows of tests/cross/targets.txt, and what clang says about each."""

import functools
import re
import subprocess
from dataclasses import dataclass

from testbed.toolchain import ROOT, llvm_tool, llvm_version, run

from .llvm_types import DataLayout
from .model import Scalar

CROSS = ROOT / "tests" / "cross"
QUIET = ["-w", "-Wno-non-pod-varargs", "-fno-caret-diagnostics", "-fno-crash-diagnostics"]

# The C attribute and the LLVM name of each calling convention.
CONVENTIONS = {
    "": ("", ""),
    "stdcall": ("stdcall", "x86_stdcallcc"),
    "fastcall": ("fastcall", "x86_fastcallcc"),
    "thiscall": ("thiscall", "x86_thiscallcc"),
    "vectorcall": ("vectorcall", "x86_vectorcallcc"),
    "regcall": ("regcall", "x86_regcallcc"),
    "ms_abi": ("ms_abi", "win64cc"),
    "sysv_abi": ("sysv_abi", "x86_64_sysvcc"),
    "aapcs": ('pcs("aapcs")', "arm_aapcscc"),
    "amdgpu_kernel": ("device_kernel", "amdgpu_kernel"),
    "ptx_kernel": ("device_kernel", "ptx_kernel"),
    "spir_func": ("", "spir_func"),
    "spir_kernel": ("device_kernel", "spir_kernel"),
}


@dataclass(frozen=True)
class Config:
    name: str
    triple: str
    flags: tuple[str, ...]
    runner: tuple[str, ...] | None
    linker_flags: tuple[str, ...]
    mark: str = ""
    convention: str = ""
    host: str = ""
    linker: str = "ld.lld"
    gcc: str = ""

    def clang(self, triple: str = "") -> list[str]:
        return [llvm_tool("clang"), f"--target={triple or self.triple}", *self.flags, *QUIET, "-ffreestanding"]

    @property
    def abi_options(self) -> str:
        """What the flags choose, for an interface that has no module to read it from."""
        flags = [re.sub("^-m(abi=)?", "", flag) for flag in self.flags if re.match("-mavx|-mabi", flag)]
        return ",".join([f"clang={llvm_version()}", *flags, self.mark])

    @property
    def is_kernel(self) -> bool:
        return self.convention.endswith("kernel")

    @property
    def is_method(self) -> bool:
        return "method" in self.mark

    @property
    def has_indirect_calls(self) -> bool:
        """Node has no 64-bit tables of functions."""
        return not self.is_method and not self.triple.startswith("wasm64")

    @property
    def has_variadics(self) -> bool:
        return self.convention in ("", "aapcs") and not self.triple.startswith(("bpf", "spirv", "s390x-ibm-zos"))


def load() -> list[Config]:
    configs = []
    for row in (CROSS / "targets.txt").read_text().splitlines():
        name, triple, flags, runner, linker_flags, settings = [*row.split("|"), "", ""][:6]
        command = {"none": None, "native": ()}.get(runner, tuple(runner.split()))
        named = dict(setting.split("=", 1) for setting in settings.split())
        configs.append(Config(name, triple, tuple(flags.split()), command, tuple(linker_flags.split()), **named))
    return configs


@dataclass(frozen=True)
class Target:
    """A configuration with the types that it has and the lines that its modules need."""

    config: Config
    scalars: dict[str, Scalar]
    int_bits: int
    has_cxx: bool
    layout: DataLayout
    module_header: str
    function_attributes: str


FLOATS = {
    11: ("f16", "half", 16),
    8: ("bf16", "bfloat", 16),
    24: ("f32", "float", 32),
    53: ("f64", "double", 64),
    64: ("f80", "x86_fp80", 80),
    106: ("ppcf128", "ppc_fp128", 128),
    113: ("f128", "fp128", 128),
}


def _float(spelling: str, digits: int) -> Scalar:
    name, llvm, bits = FLOATS[digits]
    return Scalar(name, spelling, llvm, bits)


def _candidates(macros: dict[str, str]) -> list[Scalar]:
    found = [Scalar("bool", "bool", "i1", 1), Scalar("ptr", "void *", "ptr", 8 * int(macros["__SIZEOF_POINTER__"]))]
    short, word = ("short", "int") if macros["__SIZEOF_INT__"] == "4" else ("int", "long")
    for bits, spelling in {8: "char", 16: short, 32: word, 64: "long long", 128: "__int128"}.items():
        found.append(Scalar(f"i{bits}", f"signed {spelling}", f"i{bits}", bits))
        found.append(Scalar(f"u{bits}", f"unsigned {spelling}", f"i{bits}", bits))
    for bits in (3, 8, 13, 24, 32, 37, 64, 65, 100, 128, 129, 200):
        found.append(Scalar(f"bitint({bits})", f"signed _BitInt({bits})", f"i{bits}", bits))
        found.append(Scalar(f"ubitint({bits})", f"unsigned _BitInt({bits})", f"i{bits}", bits))
    found += [_float("float", 24), _float("_Float16", 11), _float("__bf16", 8), _float("__float128", 113)]
    found += [
        _float("double", int(macros["__DBL_MANT_DIG__"])),
        _float("long double", int(macros["__LDBL_MANT_DIG__"])),
    ]
    return found


def _accepted(compiler: list[str], candidates: list[Scalar]) -> list[Scalar]:
    """Each candidate has a line of its own, so the errors say which the compiler lacks."""
    lines = [
        f"{s.c.replace('bool', '_Bool')} f{i}({s.c.replace('bool', '_Bool')} a) {{ return a; }}"
        for i, s in enumerate(candidates)
    ]
    command = [*compiler, "-fsyntax-only", "-xc", "-"]
    errors = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=False).stderr
    refused = {int(line) for line in re.findall(r"^<stdin>:(\d+):\d+: error", errors, re.MULTILINE)}
    return [scalar for line, scalar in enumerate(candidates, 1) if line not in refused]


@functools.cache
def probe(config: Config, also: tuple[str, ...] = ()) -> Target:
    """`also` is a second compiler, which must have each type too. It is used for C only."""
    macros = dict(re.findall(r"#define (\w+) (.*)", run([*config.clang(), "-dM", "-E", "-xc", "/dev/null"]).stdout))
    scalars = _accepted([*config.clang(), "-ferror-limit=0"], _candidates(macros))
    scalars = _accepted(list(also), scalars) if also else scalars
    module = run([*config.clang(), "-O1", "-S", "-emit-llvm", "-o-", CROSS / "empty.c"]).stdout
    header = [line for line in module.splitlines() if line.startswith(("target ", "!"))]
    header = [line.replace("ptr @nothing, ", "") for line in header]
    attributes = re.findall(
        r'"(?:target-cpu|tune-cpu|target-features|use-soft-float|frame-pointer|no-stack-arg-probe)"(?:="[^"]*")?',
        module.split("\n!")[0],
    )
    return Target(
        config=config,
        scalars={scalar.name: scalar for scalar in reversed(scalars)},
        int_bits=8 * int(macros["__SIZEOF_INT__"]),
        has_cxx=not also and "iamcu" not in config.triple,
        layout=DataLayout(re.findall(r'target datalayout = "(.*)"', module)[0]),
        module_header="\n".join(header),
        function_attributes=" ".join(["nounwind", *attributes]),
    )
