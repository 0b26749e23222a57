// What `lathe_run_passes` promises about errors, targets, diagnostics and threads.
// RUN: %in_process %s -pthread -o %t && %t | FileCheck %s

#include <assert.h>
#include <lathe.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define X86 "target triple = \"x86_64-unknown-linux-gnu\"\n"
#define DIV "declare {i32, i32} @div(i32, i32) \"c-abi\"\n"
#define BAD "declare void @bad({i32, float} \"c-type\"=\"{i32;f32}\") \"c-abi\"\n"
// Any optimization changes this.
#define FOLDS "define i32 @folds() { %two = add i32 1, 1 ret i32 %two }\n"
#define SEARCH                                                                                                         \
  "define i64 @search(ptr %text, i64 %count) \"target-cpu\"=\"x86-64-v3\" { entry: br label %loop\n"                   \
  "loop: %i = phi i64 [0, %entry], [%next, %latch] %at = getelementptr inbounds i8, ptr %text, i64 %i\n"               \
  "  %byte = load i8, ptr %at %found = icmp eq i8 %byte, 34 br i1 %found, label %exit, label %latch\n"                 \
  "latch: %next = add nuw i64 %i, 1 %done = icmp eq i64 %next, %count br i1 %done, label %exit, label %loop\n"         \
  "exit: %index = phi i64 [%i, %loop], [-1, %latch] ret i64 %index }\n"

static LLVMModuleRef parse(const char *text) {
  LLVMModuleRef module;
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "test");
  LLVMBool failed = LLVMParseIRInContext(LLVMContextCreate(), buffer, &module, NULL);
  assert(!failed);
  return module;
}

static LLVMTargetMachineRef machine_for(const char *triple) {
  LLVMTargetRef target;
  LLVMGetTargetFromTriple(triple, &target, NULL);
  return LLVMCreateTargetMachineWithOptions(target, triple, LLVMCreateTargetMachineOptions());
}

static void refuse(const char *text, const char *pipeline, LLVMTargetMachineRef machine) {
  LLVMModuleRef module = parse(text);
  char *before = LLVMPrintModuleToString(module), *error;
  assert(lathe_run_passes(module, pipeline, machine, NULL));
  assert(lathe_run_passes(module, pipeline, machine, &error));
  assert(strcmp(before, LLVMPrintModuleToString(module)) == 0);
  puts(error);
  LLVMDisposeMessage(error);
}

static char *run(LLVMModuleRef module, const char *pipeline, LLVMTargetMachineRef machine) {
  char *error = "stale";
  assert(!lathe_run_passes(module, pipeline, machine, &error) && !error);
  return LLVMPrintModuleToString(module);
}

static void print_warning(LLVMDiagnosticInfoRef info, void *label) {
  if (LLVMGetDiagInfoSeverity(info) <= LLVMDSWarning)
    printf("%s: %s\n", (char *)label, LLVMGetDiagInfoDescription(info));
}

static void *compile_often(void *wanted) {
  for (int round = 0; round < 5; round++) {
    assert(lathe_run_passes(parse(X86 BAD), "default<O2>", NULL, NULL));
    assert(strcmp(wanted, run(parse(X86 DIV SEARCH), "default<O2>", NULL)) == 0);
  }
  return NULL;
}

int main(void) {
  // Lowering needs no backend. With LLVM's default layout this struct would not be C's.
  // CHECK: declare void @wide(i32, i64)
#if __clang_major__ == 21 // where only the backend knows the layout
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargets();
  LLVMInitializeAllTargetMCs();
#endif
  puts(run(parse(X86 "declare void @wide({i32, i64}) \"c-abi\""), "lathe-lower-calls", NULL));

  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargets();
  LLVMInitializeAllTargetMCs();

  // CHECK: target triple = "i686-linux-gnu"
  // CHECK: declare void @div(ptr {{.*}}sret
  // CHECK: ret i32 2
  puts(run(parse(DIV FOLDS), " lathe-lower-calls,\r\n function( instsimplify )\n", machine_for("i686-linux-gnu")));

  // CHECK: %two = add
  puts(run(parse(X86 "define i32 @f() noinline optnone { %two = add i32 1, 1 ret i32 %two }"), "instsimplify", NULL));

  char *error;
  // CHECK: lathe: the module is null
  assert(lathe_run_passes(NULL, "verify", NULL, &error));
  puts(error);
  // CHECK-NEXT: lathe: the pipeline is null
  refuse(X86, NULL, NULL);
  // CHECK-NEXT: lathe: the pipeline is empty
  refuse(X86, " ", NULL);
  // CHECK-NEXT: lathe: the pipeline is not UTF-8
  refuse(X86, "\xff", NULL);
  // CHECK-NEXT: lathe: unknown {{.*}}pass 'lathe-lower'
  refuse(X86 FOLDS, "instsimplify,lathe-lower", NULL);
  // CHECK-NEXT: lathe: {{.*}}'fast'
  refuse(X86 FOLDS, "instsimplify,lathe-vectorize<fast>", NULL);
  // CHECK-NEXT: lathe: function 'bad': parameter 1: c-type "{i32;f32}": column 5
  refuse(X86 DIV BAD FOLDS, "default<O2>", NULL);
  // CHECK-NEXT: lathe: function 'bad'
  refuse(DIV BAD FOLDS, "function(instsimplify),lathe-lower-calls", machine_for("aarch64-linux-gnu"));
  // CHECK-NEXT: lathe: function 'div': the module has no target triple
  refuse(DIV, "lathe-lower-calls", NULL);
  // CHECK-NEXT: lathe: the module is for "x86_64-unknown-linux-gnu", but the target machine is for "aarch64-linux-gnu"
  refuse(X86 DIV, "lathe-lower-calls", machine_for("aarch64-linux-gnu"));
  // CHECK-NEXT: lathe: the module is invalid: Only PHI nodes may reference their own value
  refuse(X86 "define i32 @f() { %x = add i32 %x, 1 ret i32 %x }", "default<O2>", NULL);

  // An error that only a running pass can find is a message too.
  // CHECK: lathe: cannot write a report in /dev/null/records
  setenv("LATHE_OPTIONS", "report=/dev/null/records", 1);
  assert(lathe_run_passes(parse(X86 SEARCH), "default<O2>", NULL, &error));
  puts(error);
  unsetenv("LATHE_OPTIONS");

  // The caller's handler gets the warnings, and is back in place afterwards.
  // CHECK-NEXT: mine: lathe: internal error, so a loop in search is left as it was
  LLVMModuleRef module = parse(X86 SEARCH);
  LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(module), print_warning, "mine");
  setenv("LATHE_OPTIONS", "force;panic-in=search", 1);
  run(module, "lathe-vectorize", NULL);
  unsetenv("LATHE_OPTIONS");
  assert(LLVMContextGetDiagnosticHandler(LLVMGetModuleContext(module)) == print_warning);

  // CHECK: <32 x i8>
  // CHECK: 8 threads agree
  char *wanted = run(parse(X86 DIV SEARCH), "default<O2>", NULL);
  puts(wanted);
  pthread_t threads[8];
  for (int i = 0; i < 8; i++)
    pthread_create(&threads[i], NULL, compile_often, wanted);
  for (int i = 0; i < 8; i++)
    pthread_join(threads[i], NULL);
  puts("8 threads agree");
}
