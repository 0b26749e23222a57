// What reports and remarks need to know, and LLVM's C API does not say.

#include "host.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/IR/DiagnosticHandler.h"

using namespace llvm;

extern "C" {

bool lathe_shows_misses(Host *H, Text Pass) {
  LLVMContext &Context = H->Function.getContext();
  return Context.getLLVMRemarkStreamer() || Context.getDiagHandlerPtr()->isMissedOptRemarkEnabled(Pass);
}

// How often a profile saw the block run. False if there is no profile.
bool lathe_profiled_runs(Host *H, BasicBlock *Block, uint64_t *Runs) {
  if (!H->Function.getEntryCount())
    return false;
  *Runs = H->get<BlockFrequencyAnalysis>().getBlockProfileCount(Block).value_or(0);
  return true;
}
}
