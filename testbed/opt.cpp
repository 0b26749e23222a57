// The part of `opt` that the tests use, for a release of LLVM that is packaged as a library without its tools.

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/ToolOutputFile.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

static codegen::RegisterCodeGenFlags ProcessorFlags;
static cl::opt<std::string> Input(cl::Positional, cl::init("-")), Output("o", cl::init("-"));
static cl::opt<std::string> Pipeline("passes"), Level("O", cl::Prefix), ChosenTriple("mtriple"), Plugin("load-pass-plugin");
static cl::opt<std::string> ChosenLayout("data-layout"), RemarkFile("pass-remarks-output"), RemarkFilter("pass-remarks-filter");
static cl::opt<bool> AsText("S"), Silent("disable-output");
static ExitOnError OrExit("opt: ");

int main(int Count, char **Arguments) {
  InitLLVM Lifetime(Count, Arguments);
  InitializeAllTargets();
  InitializeAllTargetMCs();
  cl::ParseCommandLineOptions(Count, Arguments);

  LLVMContext Context;
  auto Remarks = OrExit(setupLLVMOptimizationRemarks(Context, RemarkFile, RemarkFilter, "yaml", /*RemarksWithHotness=*/false));
  if (Remarks)
    Remarks->keep();
  std::unique_ptr<TargetMachine> Machine;
  auto ChooseLayout = [&](StringRef Own, StringRef Layout) -> std::optional<std::string> {
    Triple Target(Triple::normalize(ChosenTriple.empty() ? Own : StringRef(ChosenTriple)));
    Machine = expectedToOptional(codegen::createTargetMachineForTriple(Target)).value_or(nullptr);
    if (!ChosenLayout.empty())
      return ChosenLayout;
    return Machine && Layout.empty() ? Machine->createDataLayout().getStringRepresentation() : Layout.str();
  };
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIRFile(Input, Problem, Context, ParserCallbacks(ChooseLayout));
  if (!M) {
    Problem.print("opt", errs());
    return 1;
  }
  if (!ChosenTriple.empty())
    M->setTargetTriple(Triple(Triple::normalize(ChosenTriple)));
  codegen::setFunctionAttributes(*M, codegen::getCPUStr(), codegen::getFeaturesStr());
  if (verifyModule(*M, &errs()))
    return 1;

  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassInstrumentationCallbacks Callbacks;
  StandardInstrumentations Instruments(Context, /*DebugLogging=*/false);
  Instruments.registerCallbacks(Callbacks, &Modules);
  PassBuilder Builder(Machine.get(), PipelineTuningOptions(), std::nullopt, &Callbacks);
  if (!Plugin.empty())
    OrExit(PassPlugin::Load(Plugin)).registerPassBuilderCallbacks(Builder);
  TargetLibraryInfoImpl Library(M->getTargetTriple(), codegen::getVectorLibrary());
  Functions.registerPass([&] { return TargetLibraryAnalysis(Library); });
  Builder.registerLoopAnalyses(Loops);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerModuleAnalyses(Modules);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);

  ModulePassManager Passes;
  std::string Text = Level.empty() ? Pipeline.getValue() : "default<O" + Level + ">";
  if (!Text.empty())
    OrExit(Builder.parsePassPipeline(Passes, Text));
  if (PrintPipelinePasses) {
    Passes.printPipeline(outs(), [&](StringRef Class) { return Callbacks.getPassNameForClassName(Class); });
    return 0;
  }
  Passes.run(*M, Modules);
  if (Context.getDiagHandlerPtr()->HasErrors || verifyModule(*M, &errs()))
    return 1;
  if (Silent)
    return 0;

  std::error_code Failure;
  raw_fd_ostream Out(Output, Failure);
  OrExit(errorCodeToError(Failure));
  if (AsText)
    Out << *M;
  else
    WriteBitcodeToFile(*M, Out);
}
