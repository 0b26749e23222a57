// Registers `lathe-lower-calls`, and gives it the few edits that LLVM's C API cannot make.
// `src/llvm/calls/shim.rs` is the other side.

#include "release.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

// Returns whether the module changed.
extern "C" bool lathe_lower_calls(Module *, bool Linked);

namespace {

constexpr StringLiteral PassName = "lathe-lower-calls";

struct LowerCallsPass : PassInfoMixin<LowerCallsPass> {
  // In a link the pass only reports marks that should have been lowered before.
  bool Linked = false;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    return lathe_lower_calls(&M, Linked) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

  void printPipeline(raw_ostream &Out, function_ref<StringRef(StringRef)>) { Out << PassName; }

  // Code that skipped it, by `optnone` or bisection, would have the wrong ABI.
  static bool isRequired() { return true; }
};

AttributeList withoutValueAttributes(LLVMContext &Context, AttributeList List) {
  return AttributeList::get(Context, List.getFnAttrs(), AttributeSet(), ArrayRef<AttributeSet>());
}

} // namespace

void registerCallLowering(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == PassName)
          Passes.addPass(LowerCallsPass());
        return Name == PassName;
      });
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) { Passes.addPass(LowerCallsPass()); });
  auto AddToLink = [](ModulePassManager &Passes, OptimizationLevel) { Passes.addPass(LowerCallsPass{{}, true}); };
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(AddToLink);
  Builder.registerPipelineEarlySimplificationEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        if (Phase == ThinOrFullLTOPhase::ThinLTOPostLink)
          AddToLink(Passes, Level);
      });
}

extern "C" {

void lathe_module_error(Module *M, Text Message) {
  StringRef Words = Message;
  M->getContext().diagnose(DiagnosticInfoInlineAsm(/*LocCookie=*/0, Words, DS_Error));
}

// A function of another type that takes over the name, body, properties and uses of `Old`.
// Its parameters and result have no attributes, and the body still uses the old parameters.
Function *lathe_retype_function(Function *Old, FunctionType *Type) {
  Function *New = Function::Create(Type, Old->getLinkage(), Old->getAddressSpace());
  Old->getParent()->getFunctionList().insert(Old->getIterator(), New);
  New->copyAttributesFrom(Old);
  New->setAttributes(withoutValueAttributes(Old->getContext(), Old->getAttributes()));
  New->setComdat(Old->getComdat());
  New->copyMetadata(Old, 0);
  New->takeName(Old);
  New->splice(New->begin(), Old);
  Old->replaceAllUsesWith(New);
  return New;
}

// A call or invoke like `Old`, just before it, with other arguments and no attributes on its values.
CallBase *lathe_retype_call(CallBase *Old, FunctionType *Type, Value **Args, size_t Count) {
  SmallVector<OperandBundleDef, 1> Bundles;
  Old->getOperandBundlesAsDefs(Bundles);
  ArrayRef<Value *> Arguments(Args, Count);
  CallBase *New;
  if (auto *Invoke = dyn_cast<InvokeInst>(Old)) {
    New = InvokeInst::Create(Type, Old->getCalledOperand(), Invoke->getNormalDest(), Invoke->getUnwindDest(), Arguments,
                             Bundles, "", Old->getIterator());
  } else {
    auto *Call = CallInst::Create(Type, Old->getCalledOperand(), Arguments, Bundles, "", Old->getIterator());
    Call->setTailCallKind(cast<CallInst>(Old)->getTailCallKind());
    New = Call;
  }
  New->setAttributes(withoutValueAttributes(Old->getContext(), Old->getAttributes()));
  New->copyMetadata(*Old);
  if (New->getType() == Old->getType())
    New->copyIRFlags(Old);
  return New;
}

// Calls `Found` with each feature that a processor and a feature list turn on or imply.
void lathe_each_feature(Module *M, Text Cpu, Text Features, void (*Found)(void *, Text), void *Receiver) {
  auto Subtarget = subtarget(*M, Cpu, Features);
  if (!Subtarget)
    return;
  for (const SubtargetFeatureKV &Feature : Subtarget->getAllProcessorFeatures())
    if (Subtarget->hasFeature(Feature.Value))
      Found(Receiver, nameOf(Feature));
}
}
