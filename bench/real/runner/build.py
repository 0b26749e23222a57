"""One Cargo target folder for each way of building the jobs. A folder is kept until what it was built with changes."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

WORKSPACE = Path(__file__).resolve().parents[1]
ROOT = WORKSPACE.parents[1]
BUILDS = ("stock", "lathe", "stock-v3", "lathe-v3")
# The environment wins over any Cargo configuration of the user's.
RELEASE_PROFILE = {"OPT_LEVEL": "3", "CODEGEN_UNITS": "16", "INCREMENTAL": "false", "LTO": "false", "DEBUG": "false"}


@dataclass(frozen=True)
class Build:
    name: str
    programs: list[Path]
    code_bytes: int
    cpu_seconds: float
    peak_kilobytes: int


def _output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def _wrapper(path: Path, *command: str | Path) -> str:
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)
    return str(path)


def _code_bytes(llvm: Path, program: Path) -> int:
    sections = (line.split() for line in _output(llvm / "llvm-size", "-A", program).splitlines())
    return sum(int(section[1]) for section in sections if section[:1] == [".text"])


def build(name: str, work: Path, plugin: Path, processes: int) -> Build:
    llvm, triple = Path(_output(ROOT / "scripts/llvm-bindir")), _output("rustc", "--print", "host-tuple")
    tree = work / name
    costs, own_plugin = tree / "costs", tree / "liblathe_plugin.so"
    # Code placement alone otherwise moves some jobs by several percent.
    rust_flags, c_flags = ["-Cllvm-args=-align-all-functions=6"], ["-falign-functions=64"]
    inputs = [(WORKSPACE / "Cargo.lock").read_text(), _output("rustc", "-V"), _output(llvm / "clang", "--version")]
    if name.endswith("-v3"):
        rust_flags.append("-Ctarget-cpu=x86-64-v3")
        c_flags.append("-march=x86-64-v3")
    library = plugin.read_bytes() if name.startswith("lathe") else b""
    if library:
        rust_flags.append(f"-Zllvm-plugins={own_plugin}")
        c_flags.append(f"-fpass-plugin={own_plugin}")
        inputs.append(os.environ.get("LATHE_OPTIONS", ""))

    stamp, key = tree / "built-with", hashlib.sha256(repr([inputs, rust_flags, c_flags]).encode() + library).hexdigest()
    if not stamp.exists() or stamp.read_text() != key:
        stamp.unlink(missing_ok=True)
        for stale in filter(Path.exists, [tree / triple, costs]):
            shutil.rmtree(stale)
        costs.mkdir(parents=True)
        if library:
            own_plugin.write_bytes(library)
        stamp.write_text(key)

    meter = [sys.executable, "-IS", str(WORKSPACE / "runner/meter.py"), str(costs)]
    environment = {
        **os.environ,
        **{f"CARGO_PROFILE_RELEASE_{setting}": value for setting, value in RELEASE_PROFILE.items()},
        "CARGO_INCREMENTAL": "0",
        "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(rust_flags),
        # Stock builds get it too, so that crates which probe the compiler see the same one.
        "RUSTC_BOOTSTRAP": "1",
        "RUSTC_WRAPPER": _wrapper(tree / "meter", *meter),
        "CC": _wrapper(tree / "clang", *meter, llvm / "clang", "-Qunused-arguments", *c_flags),
        "CFLAGS": "",
    }
    command = ["cargo", "build", "--examples", "--release", "--locked", "--target", triple, "--target-dir", str(tree)]
    jobs = sorted(WORKSPACE.glob("examples/*.rs"))
    # Cargo goes by the times of files, which a checkout changes.
    sources = [
        path.read_text() for path in [WORKSPACE / "Cargo.toml", *sorted([*WORKSPACE.glob("src/**/*.rs"), *jobs])]
    ]
    finished, version = tree / triple / "built-from", hashlib.sha256(repr(sources).encode()).hexdigest()
    if not finished.exists() or finished.read_text() != version:
        print(f"Building {name} in {tree}", file=sys.stderr)
        finished.unlink(missing_ok=True)
        subprocess.run([*command, f"--jobs={processes}"], cwd=WORKSPACE, env=environment, check=True)
        finished.write_text(version)

    programs = [tree / triple / "release" / "examples" / source.stem for source in jobs]
    notes = [note.read_text().split() for note in costs.iterdir()]
    return Build(
        name,
        programs,
        code_bytes=sum(_code_bytes(llvm, program) for program in programs),
        cpu_seconds=sum(float(seconds) for seconds, _ in notes),
        peak_kilobytes=max(int(kilobytes) for _, kilobytes in notes),
    )
