// IR whose form differs between releases of LLVM. Rust speaks of it as LLVM 22 does.
// `src/llvm/release.rs` is the other side.

#include "host.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

// Rewrites a call for the host's release. Clears `Alignment` if an operand now holds it.
static void respell([[maybe_unused]] IRBuilder<> &Builder, [[maybe_unused]] StringRef &Name,
                    [[maybe_unused]] SmallVectorImpl<Value *> &Args, [[maybe_unused]] uint32_t &Alignment) {
#if LLVM_VERSION_MAJOR < 22
  bool Reads = Name == "llvm.masked.load" || Name == "llvm.masked.gather";
  if (Reads || Name == "llvm.masked.store" || Name == "llvm.masked.scatter") {
    Args.insert(Args.begin() + (Reads ? 1 : 2), Builder.getInt32(std::max(std::exchange(Alignment, 0), 1u)));
  } else if (Name.starts_with("llvm.lifetime.")) {
    // This size stands for the whole object.
    Args.insert(Args.begin(), Builder.getInt64(-1));
  } else if (Name == "llvm.vector.splice.right") {
    Name = "llvm.vector.splice";
    Args.back() = Builder.CreateNeg(Args.back());
  }
#endif
}

extern "C" {

bool lathe_has_intrinsic(Text Name) {
  // The lookup also takes the end of a name for a type suffix, and finds `vp.load` for `vp.load.ff`.
  Intrinsic::ID Id = Intrinsic::lookupIntrinsicID(Name);
  return Id != Intrinsic::not_intrinsic && Intrinsic::getBaseName(Id) == StringRef(Name);
}

// Works out the overloaded types. An `Alignment` other than 0 is that of the memory accessed.
Value *lathe_build_intrinsic(IRBuilder<> *Builder, Text Spelling, Type *Result, Value **Operands, size_t Count,
                             uint32_t Alignment) {
  StringRef Name = Spelling;
  SmallVector<Value *, 8> Args(Operands, Operands + Count);
  respell(*Builder, Name, Args, Alignment);
#if LLVM_VERSION_MAJOR >= 23
  CallInst *Call = Builder->CreateIntrinsicWithoutFolding(Result, Intrinsic::lookupIntrinsicID(Name), Args);
#else
  CallInst *Call = Builder->CreateIntrinsic(Result, Intrinsic::lookupIntrinsicID(Name), Args);
#endif
  // In a store the data comes before the address.
  if (Alignment)
    Call->addParamAttr(Result->isVoidTy(), Attribute::getWithAlignment(Call->getContext(), Align(Alignment)));
  return Call;
}

Value *lathe_case_value(SwitchInst *Switch, uint32_t Successor) {
  return SwitchInst::CaseIt::fromSuccessorIndex(Switch, Successor)->getCaseValue();
}
}
