"""Programs from other generators: Csmith's must print the same checksum, and llvm-stress's must not crash a pass."""

from pathlib import Path

from fuzz.compile import Remark, Setting, read_remarks
from testbed.toolchain import ToolError, lathe_warnings, llvm_tool, plugin, run

# Smaller programs than Csmith's default, with more of their code in loops over arrays.
CSMITH_FLAGS = ["--max-funcs", "4", "--max-array-dim", "2", "--max-array-len-per-dim", "40", "--no-volatiles"]
CSMITH_FLAGS += ["--no-packed-struct", "--no-unions", "--max-block-depth", "4", "--max-expr-complexity", "5"]
REFERENCE_SECONDS = 1
EVERY_PASS = (
    "lathe-lower-calls,function(sroa,print<lathe-scev>,print<lathe-plan>,dot-lathe-plan,"
    "lathe-verify,lathe-simplify,lathe-nest,lathe-vectorize),verify"
)


def _fail_on_warning(diagnostics: str) -> None:
    if warnings := lathe_warnings(diagnostics):
        raise ToolError("\n".join(warnings))


def test_csmith(seed: int, setting: Setting, folder: Path) -> list[Remark] | None:
    """Raises ToolError on a failure. None means that the program runs too long to judge."""
    source, reference, subject = folder / "csmith.c", folder / "reference", folder / "subject"
    # Csmith leaves a file called platform.info where it runs.
    run(["env", "-C", folder, "csmith", "--seed", str(seed), *CSMITH_FLAGS, "--output", source])
    machine, inputs = setting.machine, ["-I/usr/include/csmith", str(source), "-lm"]
    run([*machine.clang, "-O0", *inputs, "-o", reference])
    try:
        expected = run([*machine.runner, reference], timeout=REFERENCE_SECONDS).stdout
    except ToolError:
        return None
    _fail_on_warning(run([*setting.optimizing_clang(folder), *inputs, "-o", subject], setting.env).stderr)
    got = run([*machine.runner, subject], timeout=20 * REFERENCE_SECONDS).stdout
    if got != expected:
        raise ToolError(f"{subject} prints {got.strip()}, but {expected.strip()} at -O0")
    return read_remarks(folder)


def test_stress(seed: int, setting: Setting, folder: Path) -> list[Remark] | None:
    """Raises ToolError on a failure."""
    module = folder / "stress.ll"
    run([llvm_tool("llvm-stress"), f"-seed={seed}", f"-size={50 + seed % 8 * 50}", "-o", module])
    flags = [f"-load-pass-plugin={plugin()}", f"-passes={EVERY_PASS}", f"-pass-remarks-output={folder / 'opt.yaml'}"]
    flags += [f"-mtriple={setting.machine.target or 'x86_64-linux-gnu'}", f"-mcpu={setting.march or ''}"]
    command = ["env", "-C", str(folder), *setting.wrapper, llvm_tool("opt"), "-disable-output", *flags, str(module)]
    _fail_on_warning(run(command, setting.env).stderr)
    return read_remarks(folder)
