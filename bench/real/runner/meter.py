"""`meter.py FOLDER COMMAND...` runs a compiler, and notes in FOLDER what it cost. A repeat replaces the note."""

import hashlib
import os
import sys


def main() -> int:
    folder, *command = sys.argv[1:]
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    # Build scripts, macros and probes are the same work in every build.
    if status == 0 and ("-c" in command or {"--target", "opt-level=3"} <= set(command)):
        with open(os.path.join(folder, hashlib.sha256(repr(command).encode()).hexdigest()), "w") as note:
            print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=note)
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main())
