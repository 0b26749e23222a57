// In another version of LLVM the plugin says so, before it uses anything whose layout may have changed.
// RUN: clang -shared -fPIC %s -o %t.so
// RUN: not env LD_PRELOAD=%t.so %opt -passes=lathe-vectorize -disable-output /dev/null 2>&1 | FileCheck %s
// CHECK: lathe: this plugin needs LLVM {{[0-9]+}}, but was loaded into LLVM 20.1.8.

void LLVMGetVersion(unsigned *major, unsigned *minor, unsigned *patch) { *major = 20, *minor = 1, *patch = 8; }
