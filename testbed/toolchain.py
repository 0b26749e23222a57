"""Where the compilers and the plugin are, for the benchmark and the fuzzer."""

import functools
import os
import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VECTORIZED = "vectorized loop"
RESTRUCTURED = "restructured nest"
# Unlike -w, this lets a plugin's warnings through.
ONLY_PLUGIN_WARNINGS = ["-Wno-everything", "-Winline-asm", "-Wbackend-plugin"]

Command = Sequence[str | Path]


class ToolError(Exception):
    """A tool is missing, failed, or did not finish."""


def shell_line(command: Command, env: Mapping[str, str] | None = None) -> str:
    settings = [f"{name}={shlex.quote(value)}" for name, value in (env or {}).items()]
    return " ".join([*settings, shlex.join(map(str, command))])


def run(
    command: Command, env: Mapping[str, str] | None = None, timeout: float | None = 300
) -> subprocess.CompletedProcess[str]:
    """Runs a command to success, with `env` added to the environment."""
    try:
        done = subprocess.run(
            command,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ToolError(f"{shell_line(command, env)}\n{error}") from error
    if done.returncode != 0:
        raise ToolError(f"{shell_line(command, env)}\nended with status {done.returncode}\n{done.stderr}")
    return done


@functools.cache
def _llvm_bindir() -> Path:
    return Path(run([ROOT / "scripts" / "llvm-bindir"]).stdout.strip())


@functools.cache
def llvm_version() -> int:
    return int(run([llvm_tool("clang"), "-dumpversion"]).stdout.split(".")[0])


def llvm_tool(name: str) -> str:
    return str(_llvm_bindir() / name)


@functools.cache
def rust_library_folder() -> Path:
    """Where the shared build of Rust's standard library is."""
    return Path(run(["rustc", "--print=target-libdir"]).stdout.strip())


def plugin() -> Path:
    path = Path(os.environ.get("LATHE_PLUGIN", ROOT / "target" / "release" / "liblathe_plugin.so")).resolve()
    if not path.is_file():
        raise ToolError(f"no plugin at {path}: run `cargo build --release` or set LATHE_PLUGIN")
    return path


def flang_lathe_flags() -> list[str]:
    return [f"-fpass-plugin={plugin()}", "-Rpass=lathe", "-Rpass-missed=lathe"]


def clang_lathe_flags() -> list[str]:
    return [*flang_lathe_flags(), "-fno-caret-diagnostics"]


def rustc_lathe_flags() -> list[str]:
    """rustc shows a plugin's remarks only with one codegen unit."""
    library = os.environ.get("LATHE_RUSTC_PLUGIN") or plugin()
    return [f"-Zllvm-plugins={library}", "-Ccodegen-units=1", "-Cremark=lathe-vectorize lathe-nest"]


def lathe_env(options: str) -> dict[str, str]:
    return {"LATHE_OPTIONS": options, "RUSTC_BOOTSTRAP": "1"}


def lathe_warnings(diagnostics: str) -> list[str]:
    """The lines in which Lathe reports that it gave up on a loop because of a fault of its own."""
    return [line for line in diagnostics.splitlines() if re.search(r"\blathe:(?!:)", line)]


def default_jobs() -> int:
    return len(os.sched_getaffinity(0))


def positive(text: str) -> int:
    """An argparse type."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def natural(text: str) -> int:
    """An argparse type."""
    return 0 if int(text) == 0 else positive(text)


def size_list(text: str) -> list[int]:
    """An argparse type."""
    return list(dict.fromkeys(positive(size) for size in text.split(",")))
