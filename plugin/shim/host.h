// What a pass hands to Rust so that it can ask questions. `src/llvm/ffi.rs` is the other side.
#pragma once

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class DILocation;
}

struct Host {
  llvm::Function &Function;
  llvm::FunctionAnalysisManager &Analyses;

  template <typename Analysis> typename Analysis::Result &get() {
    return Analyses.getResult<Analysis>(Function);
  }
};

struct Text {
  const char *Data;
  size_t Size;

  Text(llvm::StringRef S) : Data(S.data()), Size(S.size()) {}
  operator llvm::StringRef() const { return {Data, Size}; }
};

enum class Severity : uint32_t { Passed, Missed, Warning, Error };

extern "C" void lathe_diagnose(Host *H, Severity Kind, const char *Pass, Text Message,
                               llvm::BasicBlock *Block, llvm::DILocation *Location);
