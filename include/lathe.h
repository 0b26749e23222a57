/* Runs Lathe's passes in the caller's process. docs/in-process.md is the manual.
 *
 * Link with liblathe_plugin.so and with the shared libLLVM that it was built for. */

#ifndef LATHE_H
#define LATHE_H

#include <llvm-c/TargetMachine.h>
#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs `pipeline` on `module`, and returns 0 on success.
 *
 * `pipeline` is written as for `opt -passes=`. It may name Lathe's passes and LLVM's, and `default<O2>` and the
 * like include Lathe's.
 *
 * `machine` may be null: then the module's triple chooses the backend, if the program has initialized it. A module
 * without a triple or a data layout gets the target's.
 *
 * Unless `error` is null, `*error` becomes null on success, and otherwise a message for LLVMDisposeMessage. Invalid
 * IR, a bad pipeline, a bad option and a bad "c-abi" mark are refused before anything changes. Warnings and remarks
 * go to the context's diagnostic handler, and errors do not.
 *
 * Lowering replaces each marked function, so look functions up by name afterwards.
 *
 * Threads may call this at once, each with its own context and its own target machine. */
LLVMBool lathe_run_passes(LLVMModuleRef module, const char *pipeline, LLVMTargetMachineRef machine, char **error);

#ifdef __cplusplus
}
#endif

#endif
