// One spelling for what LLVM's C++ API spells differently from release to release.
#pragma once

#include "host.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

// How many bytes at `Pointer` can be read anywhere in its function.
inline uint64_t lastingBytes(const llvm::Value *Pointer, const llvm::DataLayout &Layout) {
  bool MayBeNull, MayBeFreed;
#if LLVM_VERSION_MAJOR >= 23
  uint64_t Bytes = Pointer->getPointerDereferenceableBytes(Layout, MayBeNull, &MayBeFreed);
#else
  uint64_t Bytes = Pointer->getPointerDereferenceableBytes(Layout, MayBeNull, MayBeFreed);
#endif
  return !Bytes || MayBeNull || MayBeFreed ? 0 : Bytes;
}

// Null if the host lacks the module's backend.
inline std::unique_ptr<llvm::MCSubtargetInfo> subtarget(const llvm::Module &M, llvm::StringRef Cpu, llvm::StringRef Features) {
  std::string Error;
  const llvm::Target *Backend = llvm::TargetRegistry::lookupTarget(M.getTargetTriple(), Error);
#if LLVM_VERSION_MAJOR >= 22
  const llvm::Triple &Name = M.getTargetTriple();
#else
  const std::string &Name = M.getTargetTriple().str();
#endif
  return std::unique_ptr<llvm::MCSubtargetInfo>(Backend ? Backend->createMCSubtargetInfo(Name, Cpu, Features) : nullptr);
}

inline llvm::StringRef nameOf(const llvm::SubtargetFeatureKV &Feature) {
#if LLVM_VERSION_MAJOR >= 23
  return Feature.key();
#else
  return Feature.Key;
#endif
}

// A triple's data layout. LLVM 21 has to ask the backend, and gives an empty one if that is not registered.
inline std::string layoutOf(const llvm::Triple &Name, llvm::StringRef Abi) {
#if LLVM_VERSION_MAJOR >= 22
  return Name.computeDataLayout(Abi);
#else
  std::string Error;
  llvm::TargetOptions Options;
  Options.MCOptions.ABIName = Abi;
  const llvm::Target *Backend = llvm::TargetRegistry::lookupTarget(Name, Error);
  std::unique_ptr<llvm::TargetMachine> Machine(Backend ? Backend->createTargetMachine(Name, "", "", Options, {}) : nullptr);
  return Machine ? Machine->createDataLayout().getStringRepresentation() : "";
#endif
}
