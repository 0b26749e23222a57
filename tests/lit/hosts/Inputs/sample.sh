#!/bin/sh
# Usage: sample.sh SCRATCH VERSION
set -eux
scratch=$1 version=$2
cd "$(dirname "$0")/../../../.."
with() { scripts/with-llvm "$version" "$@"; }

with lit -j1 --succinct --verbose tests/lit/hosts/intrinsics.c tests/lit/hosts/unknown.ll \
    tests/lit/plugin/attributes.c tests/lit/plugin/symbols.test \
    tests/lit/simplify/edits.ll tests/lit/lower/corners.ll tests/lit/faults/lifetime-on-exit.c tests/lit/vectorize/exits.c
with scripts/abicheck compare --count 24 --configs 'x86_64(|-regcall)|aarch64|rv32-ilp32|win64-gnu|zos|bpf'
with scripts/fuzz --jobs=1 --out="$scratch" --language=c --language=ir --loops=100 --batch=25 --min-transformed=50
