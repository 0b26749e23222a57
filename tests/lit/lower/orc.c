// A C front end lowers and optimizes in process, and calls the C library through ORC.
// RUN: %in_process %s -o %t
// RUN: %t lathe-lower-calls < %S/Inputs/libc.ll | FileCheck %s
// RUN: %t 'default<O0>' < %S/Inputs/libc.ll | FileCheck %s
// RUN: %t 'default<O3>' < %S/Inputs/libc.ll | FileCheck %s
// CHECK: div(17, 5) = 3 remainder 2
// CHECK-NEXT: cexp(1 + 2i) = -1.131 + 2.472i
// CHECK-NEXT: sorted: 1 2 3
//
// Without the pass the remainder is read from the wrong register.
// RUN: %t verify < %S/Inputs/libc.ll | grep 'div(17, 5)' | not grep -x 'div(17, 5) = 3 remainder 2'

#include <lathe.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <stdio.h>

int main(int count, char **arguments) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMOrcLLJITRef jit;
  LLVMCantFail(LLVMOrcCreateLLJIT(&jit, NULL));

  LLVMContextRef context = LLVMContextCreate();
  LLVMMemoryBufferRef text;
  LLVMModuleRef module;
  char *error;
  if (LLVMCreateMemoryBufferWithSTDIN(&text, &error) || LLVMParseIRInContext(context, text, &module, &error))
    return puts(error);
  LLVMSetTarget(module, LLVMOrcLLJITGetTripleString(jit));
  if (lathe_run_passes(module, arguments[count - 1], NULL, &error))
    return puts(error);

  LLVMOrcThreadSafeContextRef owner = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
  LLVMOrcThreadSafeModuleRef owned = LLVMOrcCreateNewThreadSafeModule(module, owner);
  LLVMCantFail(LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit), owned));
  LLVMOrcExecutorAddress run;
  LLVMCantFail(LLVMOrcLLJITLookup(jit, &run, "run"));
  ((void (*)(void))run)();
}
