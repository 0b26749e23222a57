// Builds and runs a pipeline for `lathe_run_passes`. `src/llvm/in_process.rs` is the other side.

#include "release.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"

using namespace llvm;

struct Errors;
extern "C" {
void lathe_register(PassBuilder &);
void lathe_errors_add(Errors *, Text Message);
// Adds the errors that the passes named in `Expanded` would report, and returns whether there are none.
bool lathe_check_pipeline(Errors *, Module *, Text Expanded);
}

namespace {

// LLVM's own handler exits on an error. This one keeps errors, and hands everything else to the caller's.
struct ErrorCollector final : DiagnosticHandler {
  // Its address tells a collector from other handlers, since there is no RTTI.
  static inline char Tag;

  Errors *Found;
  std::unique_ptr<DiagnosticHandler> Callers;

  ErrorCollector(Errors *Found, std::unique_ptr<DiagnosticHandler> Callers)
      : DiagnosticHandler(&Tag), Found(Found), Callers(std::move(Callers)) {}

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (Info.getSeverity() != DS_Error)
      return Callers->handleDiagnostics(Info);
    std::string Message;
    raw_string_ostream Out(Message);
    DiagnosticPrinterRawOStream Printer(Out);
    Info.print(Printer);
    lathe_errors_add(Found, StringRef(Message));
    return true;
  }

  bool isAnalysisRemarkEnabled(StringRef Pass) const override { return Callers->isAnalysisRemarkEnabled(Pass); }
  bool isMissedOptRemarkEnabled(StringRef Pass) const override { return Callers->isMissedOptRemarkEnabled(Pass); }
  bool isPassedOptRemarkEnabled(StringRef Pass) const override { return Callers->isPassedOptRemarkEnabled(Pass); }
  bool isAnyRemarkEnabled() const override { return Callers->isAnyRemarkEnabled(); }
};

} // namespace

extern "C" {

// Returns whether the pipeline started.
bool lathe_run_pipeline(Module *M, Text Pipeline, TargetMachine *Machine, Errors *Found) {
  LLVMContext &Context = M->getContext();
  PassInstrumentationCallbacks Callbacks;
  OptNoneInstrumentation SkipOptNone(/*DebugLogging=*/false);
  SkipOptNone.registerCallbacks(Callbacks);
  Callbacks.registerShouldRunOptionalPassCallback(
      [&](auto &&...) { return !Context.getDiagHandlerPtr()->HasErrors; });

  PassBuilder Builder(Machine, PipelineTuningOptions(), std::nullopt, &Callbacks);
  lathe_register(Builder);
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  Builder.registerLoopAnalyses(Loops);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerModuleAnalyses(Modules);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);

  ModulePassManager Passes;
  if (Error Problem = Builder.parsePassPipeline(Passes, Pipeline)) {
    std::string Message = "lathe: " + toString(std::move(Problem));
    lathe_errors_add(Found, StringRef(Message));
    return false;
  }
  std::string Expanded;
  raw_string_ostream Out(Expanded);
  Passes.printPipeline(Out, [](StringRef Class) { return Class; });
  if (!lathe_check_pipeline(Found, M, StringRef(Expanded)))
    return false;

  auto Collector = std::make_unique<ErrorCollector>(Found, Context.getDiagnosticHandler());
  std::unique_ptr<DiagnosticHandler> &Callers = Collector->Callers;
  Context.setDiagnosticHandler(std::move(Collector));
  Passes.run(*M, Modules);
  Context.setDiagnosticHandler(std::exchange(Callers, nullptr));
  return true;
}

void lathe_infer_data_layout(Module *M) {
  auto *Abi = dyn_cast_or_null<MDString>(M->getModuleFlag("target-abi"));
  M->setDataLayout(layoutOf(M->getTargetTriple(), Abi ? Abi->getString() : ""));
}

bool lathe_is_in_process(Module *M) {
  return M->getContext().getDiagHandlerPtr()->DiagnosticContext == &ErrorCollector::Tag;
}

// Leaves `unreachable` as the body of `Only`, or if that is null of every function.
void lathe_discard_bodies(Module *M, Function *Only) {
  for (Function &F : *M) {
    if (F.empty() || (Only && &F != Only))
      continue;
    F.dropAllReferences();
    new UnreachableInst(F.getContext(), BasicBlock::Create(F.getContext(), "", &F));
  }
}
}
