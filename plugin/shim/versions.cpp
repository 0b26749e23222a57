#include "versions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

// How code is compiled and checked. The other attributes are promises about the function, or ask for its entry to be marked.
static bool isEnvironment(Attribute A) {
  if (A.isStringAttribute()) {
    StringRef Key = A.getKindAsString();
    return !Key.starts_with("patchable-function") && !Key.starts_with("instrument-function") &&
           !Key.starts_with("alloc-") && !Key.starts_with("dontcall-") && Key != "fentry-call";
  }
  StringRef Name = Attribute::getNameFromAttrKind(A.getKindAsEnum());
  static constexpr StringLiteral Names[] = {"denormal_fpenv", "disable_sanitizer_instrumentation", "fn_ret_thunk_extern",
                                            "hot", "mustprogress", "noprofile", "noredzone", "null_pointer_is_valid",
                                            "safestack", "shadowcallstack", "speculative_load_hardening", "uwtable"};
  return is_contained(Names, Name) || Name.starts_with("ssp") || Name.starts_with("nosanitize_") ||
         (Name.starts_with("sanitize_") && !Name.starts_with("sanitize_realtime"));
}

Function *declareVersion(Function &Origin, FunctionType *Type, StringRef Name, StringRef Features, StringRef Processor) {
  Function *Version =
      Function::Create(Type, GlobalValue::ExternalLinkage, Origin.getAddressSpace(), Name, Origin.getParent());
  for (Attribute A : Origin.getAttributes().getFnAttrs())
    if (isEnvironment(A))
      Version->addFnAttr(A);
  StringRef Own = Origin.getFnAttribute("target-features").getValueAsString();
  Version->addFnAttr("target-features", (Own + (Own.empty() ? "" : ",") + Features).str());
  Version->addFnAttr("tune-cpu", Processor);
  return Version;
}

extern "C" {

__attribute__((weak, visibility("default"))) void LLVMInitializeX86AsmParser();
__attribute__((weak, visibility("default"))) void LLVMInitializeAArch64AsmParser();

// Versions come with inline assembly, and a host whose language has none, such as flang, has not set its parser up.
static bool canAssemble(const Module &M) {
  auto SetUp = [](void (*Initialize)()) { return Initialize && (Initialize(), true); };
  static const bool ForX86 = SetUp(LLVMInitializeX86AsmParser), ForArm = SetUp(LLVMInitializeAArch64AsmParser);
  return M.getTargetTriple().isX86() ? ForX86 : ForArm;
}

// Not one with a convention or a section of its own, as handlers and start-up code have, nor one of a set of target clones.
bool lathe_can_have_versions(Function *F) {
  const Module &M = *F->getParent();
  CallingConv::ID Convention = F->getCallingConv();
  bool IsPlain = Convention == CallingConv::C || Convention == CallingConv::Fast || Convention == CallingConv::Win64 ||
                 Convention == CallingConv::X86_64_SysV;
  // SME's modes and state are part of the convention.
  IsPlain &= none_of(F->getAttributes().getFnAttrs(), [](Attribute A) {
    return A.isStringAttribute() && A.getKindAsString().starts_with("aarch64_");
  });
  return IsPlain && canAssemble(M) &&
         !F->hasSection() && !F->hasGC() && !F->hasAvailableExternallyLinkage() && !F->isPresplitCoroutine() &&
         !F->hasFnAttribute("no_caller_saved_registers") && M.getCodeModel() != CodeModel::Kernel &&
         !M.getFunction((F->getName().split('.').first + ".resolver").str());
}

Host *lathe_probe_new(Host *H, Text Features, Text Processor) {
  FunctionType *Type = FunctionType::get(Type::getVoidTy(H->Function.getContext()), false);
  return new Host{*declareVersion(H->Function, Type, "lathe.probe", Features, Processor), H->Analyses};
}

void lathe_probe_free(Host *Probe) {
  Probe->Analyses.clear(Probe->Function, "lathe.probe");
  Probe->Function.eraseFromParent();
  delete Probe;
}

Function *lathe_host_function(Host *H) { return &H->Function; }
}
