"""Counts one batch twice, the second time with a compiler that fails on its first callees."""

import sys
from argparse import Namespace
from pathlib import Path
from unittest.mock import patch

from abicheck import configs, cost
from abicheck.__main__ import check_config
from testbed.toolchain import ToolError, run

options = Namespace(check="cost", mark=None, seed=0, first=0, count=12)
(config,) = (config for config in configs.load() if config.name == "x86_64")
folder = Path(sys.argv[1])
failures = [ToolError("clang crashed")]


def run_with_failure(command):
    if failures and command[-1].stem == "callee":
        raise failures.pop()
    return run(command)


steady = check_config(options, config, folder / "steady")
with patch.object(cost, "run", run_with_failure):
    retried = check_config(options, config, folder / "retried")
assert not failures, "the compiler never failed"
assert steady.counts["clang's instructions"] > 0
assert retried.counts == steady.counts, (retried.counts, steady.counts)
