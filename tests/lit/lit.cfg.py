"""Configures lit: finds LLVM and the plugin, and names the hosts that tests run."""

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
# Under scripts/with-llvm these two may be on another version than the rest.
others = {"rustc": os.environ.get("LATHE_RUSTC_PLUGIN", plugin)}
if "LATHE_LLVM" in os.environ:
    others["flang"] = plugin.with_name("liblathe_plugin.so")
    config.available_features.add(f"llvm-{os.environ['LATHE_LLVM']}")
    config.available_features.add("other-llvm")
    config.test_exec_root += f"-{os.environ['LATHE_LLVM']}"
# No lld or llvm-profdata is packaged for LLVM 23, and those of 22 cannot read what it writes.
if os.environ.get("LATHE_LLVM") != "23":
    config.available_features |= {"links-bitcode", "reads-profiles"}
for name, (tool, flag) in hosts.items():
    fitting = shlex.quote(str(others.get(name, plugin)))
    config.substitutions += [(f"%plain_{name}", tool), (f"%{name}", f"{tool} {flag}={fitting}")]
config.substitutions += [
    ("%plugin", library),
    ("%root", shlex.quote(str(root))),
    ("%python", shlex.quote(sys.executable)),
]
