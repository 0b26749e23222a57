// Registers Lathe's passes by name and in the default pipelines.

#include "twins.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Scalar/LowerConstantIntrinsics.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/LCSSA.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;

struct Job;
extern "C" {
// Null unless `Name` is one of Lathe's function passes.
Job *lathe_job_new(Text Name);
void lathe_job_free(Job *);
bool lathe_job_needs_rotation(const Job *);
bool lathe_job_leaves_dead_code(const Job *);
bool lathe_environment_asks_to_verify();
bool lathe_job_run(const Job *, Host *, Function *);
}

namespace {

void cleanUp(Function &F, FunctionAnalysisManager &Analyses) {
  Analyses.invalidate(F, PreservedAnalyses::none());
  FunctionPassManager Passes;
  Passes.addPass(SimplifyCFGPass());
  Passes.addPass(ADCEPass());
  Passes.addPass(InstCombinePass());
  Passes.addPass(SimplifyCFGPass());
  Passes.run(F, Analyses);
}

struct LathePass : PassInfoMixin<LathePass> {
  std::shared_ptr<Job> Work;
  std::string Spelling;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    Host H{F, Analyses};
    if (!lathe_job_run(Work.get(), &H, &F))
      return PreservedAnalyses::all();
    if (lathe_job_leaves_dead_code(Work.get()))
      cleanUp(F, Analyses);
    return PreservedAnalyses::none();
  }

  void printPipeline(raw_ostream &Out, function_ref<StringRef(StringRef)>) { Out << Spelling; }
};

// A ThinLTO pre-link has no vectorization stage, so the plugin would otherwise do nothing in silence.
struct PreLinkPass : PassInfoMixin<PreLinkPass> {
  // For targets whose linkers load no plugins.
  ModulePassManager InsteadOfLinker;

  static bool isFromRustc(const Module &M) {
    const NamedMDNode *Producers = M.getNamedMetadata("llvm.ident");
    return Producers && any_of(Producers->operands(), [](const MDNode *Producer) {
             return cast<MDString>(Producer->getOperand(0))->getString().starts_with("rustc");
           });
  }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    auto First = find_if(M, [](const Function &F) { return !F.isDeclaration(); });
    // rustc runs the second stage itself, with the plugin.
    if (First == M.end() || isFromRustc(M))
      return PreservedAnalyses::all();
    if (M.getTargetTriple().isOSBinFormatCOFF() || M.getTargetTriple().isOSBinFormatWasm())
      return InsteadOfLinker.run(M, Analyses);
    const char *Pass = "lathe-vectorize";
    Host H{*First, Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager()};
    bool WantsPassed = M.getContext().getDiagHandlerPtr()->isPassedOptRemarkEnabled(Pass);
    lathe_diagnose(&H, WantsPassed ? Severity::Passed : Severity::Missed, Pass,
                   StringRef("with ThinLTO, vectorization is left to the linker: link with -fuse-ld=lld "
                             "-Wl,--load-pass-plugin=/path/to/liblathe_plugin.so"),
                   &First->getEntryBlock(), nullptr);
    return PreservedAnalyses::all();
  }
};

bool addPass(FunctionPassManager &Passes, StringRef Name) {
  Job *Work = lathe_job_new(Name);
  if (!Work)
    return false;
  Passes.addPass(LoopSimplifyPass());
  Passes.addPass(LCSSAPass());
  if (lathe_job_needs_rotation(Work))
    Passes.addPass(createFunctionToLoopPassAdaptor(LoopRotatePass()));
  Passes.addPass(LathePass{{}, {Work, lathe_job_free}, Name.str()});
  return true;
}

// Runs `lathe-dispatch` on each function. It adds functions, which only a module pass may do.
struct DispatchPass : PassInfoMixin<DispatchPass> {
  FunctionPassManager Passes;
  std::string Spelling;
  bool IsPreLink;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    FunctionAnalysisManager &Inner = Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    Analyses.getResult<ProfileSummaryAnalysis>(M);
    SmallVector<Function *, 0> Functions(make_pointer_range(M));
    for (Function *F : Functions)
      if (!F->isDeclaration() && !F->hasOptNone() && !Inner.getResult<LoopAnalysis>(*F).empty())
        Passes.run(*F, Inner);
    SmallVector<Function *, 0> Added(make_pointer_range(drop_begin(M, Functions.size())));
    // The link may inline a function and discard its comdat, so its versions have to stand alone.
    for (Function *F : Added)
      if (IsPreLink && F->hasLocalLinkage())
        F->setComdat(nullptr);
    shareTwins(Added, Inner);
    // A global's address may have become an argument.
    if (!Added.empty())
      RecomputeGlobalsAAPass().run(M, Analyses);
    PreservedAnalyses Kept = PreservedAnalyses::allInSet<AllAnalysesOn<Function>>();
    Kept.preserve<FunctionAnalysisManagerModuleProxy>();
    return Kept;
  }

  void printPipeline(raw_ostream &Out, function_ref<StringRef(StringRef)>) { Out << Spelling; }
};

bool isDispatch(StringRef Name) { return Name.split('<').first == "lathe-dispatch"; }

bool addDispatch(ModulePassManager &Passes, StringRef Name, ThinOrFullLTOPhase Phase) {
  bool IsPreLink = Phase == ThinOrFullLTOPhase::ThinLTOPreLink || Phase == ThinOrFullLTOPhase::FullLTOPreLink;
  DispatchPass Pass{{}, FunctionPassManager(), Name.str(), IsPreLink};
  if (!addPass(Pass.Passes, Name))
    return false;
  Passes.addPass(std::move(Pass));
  return true;
}

bool optimizesForSpeed(OptimizationLevel Level) {
  return Level == OptimizationLevel::O2 || Level == OptimizationLevel::O3;
}

} // namespace

void registerCallLowering(PassBuilder &);

extern "C" void lathe_register(PassBuilder &Builder) {
  registerCallLowering(Builder);
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        return !isDispatch(Name) && addPass(Passes, Name);
      });
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        return isDispatch(Name) && addDispatch(Passes, Name, ThinOrFullLTOPhase::None);
      });
  // Loops are simplified before they are copied. A full LTO link has no such early stage, and simplifies at the next.
  auto IsSimplified = std::make_shared<bool>(false);
  Builder.registerOptimizerEarlyEPCallback(
      [IsSimplified](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        if (!optimizesForSpeed(Level) || Phase == ThinOrFullLTOPhase::ThinLTOPreLink)
          return;
        FunctionPassManager Simplify;
        Simplify.addPass(LowerConstantIntrinsicsPass());
        addPass(Simplify, "lathe-simplify");
        Passes.addPass(createModuleToFunctionPassAdaptor(std::move(Simplify)));
        addDispatch(Passes, "lathe-dispatch", Phase);
        *IsSimplified = true;
      });
  Builder.registerVectorizerStartEPCallback([IsSimplified](FunctionPassManager &Passes, OptimizationLevel Level) {
    if (!optimizesForSpeed(Level))
      return;
    if (!std::exchange(*IsSimplified, false))
      addPass(Passes, "lathe-simplify");
    // The other two passes check what is their own.
    if (lathe_environment_asks_to_verify())
      addPass(Passes, "lathe-verify<no-simplify;no-vectorize>");
    addPass(Passes, "lathe-nest");
    addPass(Passes, "lathe-vectorize");
  });
  Builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        if (!optimizesForSpeed(Level) || Phase != ThinOrFullLTOPhase::ThinLTOPreLink)
          return;
        FunctionPassManager Simplify, Loops;
        addPass(Simplify, "lathe-simplify");
        addPass(Loops, "lathe-nest");
        addPass(Loops, "lathe-vectorize");
        ModulePassManager All;
        All.addPass(createModuleToFunctionPassAdaptor(std::move(Simplify)));
        addDispatch(All, "lathe-dispatch", Phase);
        All.addPass(createModuleToFunctionPassAdaptor(std::move(Loops)));
        Passes.addPass(PreLinkPass{{}, std::move(All)});
      });
}
