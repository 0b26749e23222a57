"""Runs a compiler under a limit on its processor time, which a busy machine does not stretch."""

import math
import resource
from collections.abc import Mapping

from testbed.toolchain import Command, ToolError, lathe_warnings, run, shell_line


class TooSlow(ToolError):
    pass


def _seconds_so_far() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build(commands: list[Command], env: Mapping[str, str], limit: float = 300) -> float:
    """Gives the processor seconds that the commands took. A warning from Lathe is an error."""
    start = _seconds_so_far()
    for command in commands:
        failure = ""
        try:
            done = run(["prlimit", f"--cpu={math.ceil(limit) + 1}", *command], env, timeout=None)
            failure = "\n".join(lathe_warnings(done.stderr))
        except ToolError as error:
            failure = str(error).replace(f"prlimit --cpu={math.ceil(limit) + 1} ", "", 1)
        if _seconds_so_far() - start > limit:
            raise TooSlow(f"it takes over {limit:.1f} s of processor time\n{shell_line(command, env)}")
        if failure:
            raise ToolError(failure)
    return _seconds_so_far() - start
