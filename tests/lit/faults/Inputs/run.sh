#!/bin/sh
# Usage: run.sh SOURCE PROGRAM [COMPILER FLAGS..]
set -eu
source=$1 program=$2
shift 2
timeout 120 clang -fpass-plugin="$LATHE_PLUGIN" -Werror=backend-plugin "$source" "$@" -lm -o "$program"
"$program" >"$program.out"
FileCheck "$source" --match-full-lines --input-file="$program.out"
