"""A compiler wrapper with a planted fault: sabotage.py FAULT COMPILER ARGUMENT..."""

import re
import subprocess
import sys
from pathlib import Path

# Each fault is an edit of the generated source, made only for the build under test.
EDITS = {
    "tie": (r" (<|>)= (v\d+)\)", r" \1 \2)"),
    "read-past-end": (r"(?m)^( +)(a\d)\[i\] = .*$", r"\g<0> (void)*(volatile char *)&\2[i + 1];"),
    "store-old-value": (r"(?m)^ +if \(.*\{\n(?= +(a\d\[i\]) = )", r"*(volatile char *)&\1 += 0;\n\g<0>"),
    "errno": (r"__builtin_sqrtf?\(", "__builtin_elementwise_sqrt("),
    "signed-shift": (r"\bashr\b", "lshr"),
    "panic-message": (r'"check ', '"Check '),
    "crash": (r"__builtin_sqrtf?\(", "no_such_builtin("),
    "store-past-local": (r"(?m)^( +)fuzz_fill\((\w+), .*$", r"\g<0> ((volatile u8 *)\2)[sizeof \2] = 0;"),
    "float-trap": (r"(?m)^void loop_.*$", r"\g<0> { volatile f32 zero = 0; zero = 1 / zero; }"),
    "unchecked-avx2": (r"(?m)^void loop_", r'[[gnu::target("avx2")]] \g<0>'),
    "checksum": (r"crc32_gentab\(\);", "crc32_gentab(); crc32_context = 1;"),
}

fault, *command = sys.argv[1:]
if fault == "warning":
    print("warning: lathe: skipped a loop after an internal error", file=sys.stderr)
elif fault == "hang":
    while True:
        pass
else:
    (source,) = (Path(argument) for argument in command if argument.endswith((".c", ".ll", ".rs")))
    edited = source.with_stem("sabotaged")
    edited.write_text(re.sub(*EDITS[fault], source.read_text()))
    command[command.index(str(source))] = str(edited)
sys.exit(subprocess.call(command))
