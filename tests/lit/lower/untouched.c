// A module with no marks is left as it was, even for a target whose ABI is unknown.

// RUN: %plain_clang -O1 -g -S -emit-llvm %s -o %t.ll
// RUN: %plain_opt -S %t.ll -o %t.before
// RUN: %opt -passes=lathe-lower-calls -S %t.ll | diff %t.before -
// RUN: %opt -passes=lathe-lower-calls -print-changed -disable-output %t.ll 2>&1 | FileCheck %s
// RUN: echo 'declare {i8, i8} @f({float})' | %opt -passes=lathe-lower-calls -S | FileCheck %s --check-prefix=UNKNOWN

// CHECK: LowerCallsPass on [module] omitted because no change
// UNKNOWN: declare { i8, i8 } @f({ float })

struct big { long a[5]; };
struct big next(struct big, ...);
struct big twice(struct big b) { return next(next(b, 1), b); }
