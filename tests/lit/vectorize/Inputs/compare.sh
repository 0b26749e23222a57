#!/bin/sh
# Usage: compare.sh SOURCE SCRATCH [COMPILER FLAGS..]
# The loops in SOURCE (C, C++ or Rust) must give the results of their unoptimized build under three sets of options.
# Forced for AVX2, they must also be decided as SOURCE expects:
#   C           `expected-remark` comments, and PLAN lines for the text in SCRATCH.plans
#   C++, Rust   REMARK lines for SCRATCH.remarks, which has `function: remark` for each loop
# PASS may name another pass whose remarks are meant; it has no plans.
set -eu
export PASS="${PASS:-lathe-vectorize}"
force='force;verify;no-dispatch'
test "$PASS" = lathe-nest || force="$force;no-nests"
source=$1 scratch=$2 inputs=$(dirname "$0")
shift 2
clang -O1 -c "$inputs/driver.c" -o "$scratch.driver.o"

# Takes the level, the processor and the flags. Level 0 is without Lathe.
build() {
    level=$1 cpu=$2
    shift 2
    case $source in
    *.rs)
        test "$level" = 0 || set -- -Zllvm-plugins="${LATHE_RUSTC_PLUGIN:-$LATHE_PLUGIN}" "$@"
        rustc --edition=2024 -Copt-level="$level" -Ctarget-cpu="$cpu" -Ccodegen-units=1 -Cdebug-assertions=off \
            -Cprefer-dynamic -Crpath -Clink-arg="$scratch.driver.o" -Clink-arg=-lc "$@" "$source" -o "$scratch.exe"
        ;;
    *)
        test "$level" = 0 || set -- -fpass-plugin="$LATHE_PLUGIN" -Werror=backend-plugin "$@"
        clang -O"$level" -march="$cpu" -I"$inputs" -ffp-contract=off "$@" -c "$source" -o "$scratch.o"
        clang++ -fuse-ld=lld "$scratch.o" "$scratch.driver.o" -o "$scratch.exe"
        ;;
    esac
}

# After a crash, the last line names the loop.
run() {
    "$scratch.exe" >"$1" || { tail -n 1 "$1" && false; }
}

check() {
    export LATHE_OPTIONS="$1"
    shift
    build "$@"
    run "$scratch.actual"
    diff "$scratch.expected" "$scratch.actual"
}

build 0 x86-64 "$@"
run "$scratch.expected"
check "$force;vf=4;uf=2" 2 x86-64 "$@"
check '' 3 x86-64 "$@"

case $source in
*.c)
    check "$force" 2 x86-64-v3 -Rpass="$PASS" -Rpass-missed="$PASS" \
        -Xclang -verify -Xclang -verify-ignore-unexpected=remark "$@"
    test "$PASS" = lathe-vectorize || exit 0
    clang -O2 -march=x86-64-v3 -I"$inputs" -ffp-contract=off -Xclang -disable-llvm-passes -emit-llvm "$@" \
        -c "$source" -o "$scratch.bc"
    load=-load-pass-plugin=$LATHE_PLUGIN
    passes=$(opt "$load" -O2 -print-pipeline-passes -disable-output "$scratch.bc")
    LATHE_OPTIONS='force;no-dispatch;no-nests' opt "$load" -disable-output "$scratch.bc" 2>"$scratch.plans" \
        -passes="${passes%%lathe-vectorize*}print<lathe-plan>)"
    FileCheck "$source" --check-prefix=PLAN --input-file="$scratch.plans" --dump-input=never
    ;;
*)
    rm -rf "$scratch.report"
    check "$force;report=$scratch.report" 3 x86-64-v3 "$@"
    python3 "$inputs/remarks.py" "$scratch.report" >"$scratch.remarks"
    FileCheck "$source" --check-prefix=REMARK --input-file="$scratch.remarks" --dump-input=never
    ;;
esac
