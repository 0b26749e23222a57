#!/bin/sh
# Usage: each-cpu.sh EXPECTED PROGRAM
set -eu
expected=$1 program=$2
test -s "$expected"
"$program" >"$program.out"
diff "$expected" "$program.out"
# The last two have AVX2, but no system that saves its registers, or not all that comes with it.
for cpu in qemu64 Nehalem SandyBridge Haswell Haswell,-xsave Haswell,-bmi2; do
    qemu-x86_64 -cpu "$cpu" "$program" >"$program.out" 2>"$program.log"
    diff "$expected" "$program.out"
done
