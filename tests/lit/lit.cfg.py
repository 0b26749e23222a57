"""Configures lit: finds LLVM 22 and the plugin, and names the hosts that tests run."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import lit.formats

config = globals()["config"]
root = Path(__file__).resolve().parents[2]
bindir = Path(subprocess.check_output([root / "scripts/llvm-bindir"], text=True).strip())
plugin = Path(os.environ.get("LATHE_PLUGIN", root / "target/release/liblathe_plugin.so")).resolve()
if not plugin.exists():
    globals()["lit_config"].fatal(f"{plugin} does not exist: run `cargo build --release`")

config.name = "lathe"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".ll", ".c", ".cpp", ".rs", ".f90", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(root / "target/lit")
config.environment = {**os.environ, "LATHE_PLUGIN": str(plugin), "RUSTC_BOOTSTRAP": "1"}
config.environment["PATH"] = f"{bindir}{os.pathsep}{os.environ['PATH']}"
config.environment.pop("LATHE_OPTIONS", None)

library = shlex.quote(str(plugin))
hosts = {
    "opt": ("opt", "-load-pass-plugin"),
    "clangxx": ("clang++", "-fpass-plugin"),
    "clang": ("clang", "-fpass-plugin"),
    "flang": ("flang", "-fpass-plugin"),
    "rustc": ("rustc", "-Zllvm-plugins"),
}
for name, (tool, flag) in hosts.items():
    config.substitutions += [(f"%plain_{name}", tool), (f"%{name}", f"{tool} {flag}={library}")]
config.substitutions += [
    ("%plugin", library),
    ("%root", shlex.quote(str(root))),
    ("%python", shlex.quote(sys.executable)),
]
