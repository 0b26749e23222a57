// Answers from the host's analyses: target costs, library functions and aliasing.

#include "release.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using TTI = TargetTransformInfo;

struct Registers {
  uint32_t FixedBits, ScalableBits, Count, TuningVScale;
  bool FloatsAreUnsafe;
};

// One operation to price. An operand that is no constant is given as poison.
struct Operation {
  enum : uint32_t { Arithmetic, Cast, Compare, Select, Load, Store, Extract, Insert, Permute, Call } Kind;
  Text Name;
  uint32_t Predicate;
  Type *Result;
  Value **Operands;
  size_t OperandCount;
  bool SecondIsSplat;
};

static unsigned opcodeNamed(StringRef Name) {
  unsigned Opcode = Instruction::UnaryOpsBegin;
  while (Opcode < Instruction::OtherOpsEnd && Name != Instruction::getOpcodeName(Opcode))
    ++Opcode;
  return Opcode;
}

static InstructionCost callCost(const TTI &Target, const Operation &Op, TTI::TargetCostKind Kind) {
  Intrinsic::ID Id = Intrinsic::lookupIntrinsicID(Op.Name);
  SmallVector<Type *, 4> Types;
  for (Value *Operand : ArrayRef(Op.Operands, Op.OperandCount))
    Types.push_back(Operand->getType());
  bool Stores = Op.Result->isVoidTy();
  [[maybe_unused]] unsigned Access = Stores ? Instruction::Store : Instruction::Load;
  Type *Data = Stores ? Types[0] : Op.Result;
  Align Alignment(PowerOf2Ceil(divideCeil(std::max(Data->getScalarSizeInBits(), 8u), 8)));
  switch (Id) {
#if LLVM_VERSION_MAJOR >= 22
  case Intrinsic::masked_gather:
  case Intrinsic::masked_scatter:
    return Target.getMemIntrinsicInstrCost({Id, Data, Op.Operands[Stores], true, Alignment}, Kind);
  case Intrinsic::masked_load:
  case Intrinsic::masked_store:
  case Intrinsic::masked_compressstore:
  case Intrinsic::masked_expandload:
    return Target.getMemIntrinsicInstrCost({Id, Data, Alignment}, Kind);
#else
  case Intrinsic::masked_gather:
  case Intrinsic::masked_scatter:
    return Target.getGatherScatterOpCost(Access, Data, Op.Operands[Stores], true, Alignment, Kind);
  case Intrinsic::masked_load:
  case Intrinsic::masked_store:
    return Target.getMaskedMemoryOpCost(Access, Data, Alignment, 0, Kind);
  case Intrinsic::masked_compressstore:
  case Intrinsic::masked_expandload:
    return Target.getExpandCompressMemoryOpCost(Access, Data, true, Alignment, Kind);
#endif
  default:
    return Target.getIntrinsicInstrCost({Id, Op.Result, Types}, Kind);
  }
}

static InstructionCost cost(const TTI &Target, const Operation &Op, TTI::TargetCostKind Kind) {
  Type *First = Op.OperandCount ? Op.Operands[0]->getType() : nullptr;
  auto Info = [&](size_t I) -> TTI::OperandValueInfo {
    if (I < Op.OperandCount && !isa<PoisonValue>(Op.Operands[I]))
      return TTI::getOperandInfo(Op.Operands[I]);
    return {I == 1 && Op.SecondIsSplat ? TTI::OK_UniformValue : TTI::OK_AnyValue, TTI::OP_None};
  };
  auto Predicate = CmpInst::Predicate(Op.Predicate);
  switch (Op.Kind) {
  case Operation::Arithmetic:
    return Target.getArithmeticInstrCost(opcodeNamed(Op.Name), Op.Result, Kind, Info(0), Info(1));
  case Operation::Cast:
    return Target.getCastInstrCost(opcodeNamed(Op.Name), Op.Result, First, TTI::CastContextHint::None, Kind);
  case Operation::Compare:
    return Target.getCmpSelInstrCost(opcodeNamed(Op.Name), First, Op.Result, Predicate, Kind, Info(0), Info(1));
  case Operation::Select:
    return Target.getCmpSelInstrCost(Instruction::Select, Op.Result, First, CmpInst::ICMP_EQ, Kind);
  case Operation::Load:
  case Operation::Store:
    return Target.getMemoryOpCost(opcodeNamed(Op.Name), Op.Result, Align(16), 0, Kind);
  case Operation::Extract:
  case Operation::Insert:
    return Target.getVectorInstrCost(opcodeNamed(Op.Name), First, Kind, 1);
  case Operation::Permute:
    return Target.getShuffleCost(TTI::SK_PermuteSingleSrc, cast<VectorType>(First), cast<VectorType>(First), {}, Kind);
  case Operation::Call:
    return callCost(Target, Op, Kind);
  }
  return InstructionCost::getInvalid();
}

// The access's tags, without its promises about scopes that begin anew on each iteration.
static AAMDNodes lastingTags(Instruction *Access, ArrayRef<CallBase *> Declarations) {
  AAMDNodes Tags = Access->getAAMetadata();
  if (!Tags.NoAlias)
    return Tags;
  SmallVector<Metadata *, 8> Kept(Tags.NoAlias->operands());
  for (CallBase *Declaration : Declarations)
    for (Metadata *Scope : cast<MDNode>(cast<MetadataAsValue>(Declaration->getArgOperand(0))->getMetadata())->operands())
      erase(Kept, Scope);
  Tags.NoAlias = Kept.empty() ? nullptr : MDNode::get(Access->getContext(), Kept);
  return Tags;
}

extern "C" {

Registers lathe_registers(Host *H) {
  const TTI &Target = H->get<TargetIRAnalysis>();
  return {uint32_t(Target.getRegisterBitWidth(TTI::RGK_FixedWidthVector).getKnownMinValue()),
          uint32_t(Target.getRegisterBitWidth(TTI::RGK_ScalableVector).getKnownMinValue()),
          Target.getNumberOfRegisters(Target.getRegisterClassForType(true)), Target.getVScaleForTuning().value_or(1),
          Target.isFPVectorizationPotentiallyUnsafe()};
}

// Negative if the target cannot do it.
int64_t lathe_cost(Host *H, const Operation *Op, bool Latency) {
  InstructionCost Cost = cost(H->get<TargetIRAnalysis>(), *Op, Latency ? TTI::TCK_Latency : TTI::TCK_RecipThroughput);
  return Cost.isValid() ? Cost.getValue() : -1;
}

bool lathe_has_masked(Host *H, Text Name, VectorType *Data, uint32_t Bytes) {
  const TTI &Target = H->get<TargetIRAnalysis>();
  Align A(Bytes);
  switch (Intrinsic::lookupIntrinsicID(Name)) {
  case Intrinsic::masked_load:
    return Target.isLegalMaskedLoad(Data, A, 0);
  case Intrinsic::masked_store:
    return Target.isLegalMaskedStore(Data, A, 0);
  case Intrinsic::masked_gather:
    return Target.isLegalMaskedGather(Data, A) && !Target.forceScalarizeMaskedGather(Data, A);
  case Intrinsic::masked_scatter:
    return Target.isLegalMaskedScatter(Data, A) && !Target.forceScalarizeMaskedScatter(Data, A);
  case Intrinsic::masked_compressstore:
    return Target.isLegalMaskedCompressStore(Data, A);
  case Intrinsic::masked_expandload:
    return Target.isLegalMaskedExpandLoad(Data, A);
  default:
    return false;
  }
}

// The block's count in the profile, over the least count that is hot. Negative without a profile.
float lathe_heat(Host *H, BasicBlock *Block) {
  if (!H->Function.hasProfileData())
    return -1;
  auto &Outer = H->get<ModuleAnalysisManagerFunctionProxy>();
  const ProfileSummaryInfo *Summary = Outer.getCachedResult<ProfileSummaryAnalysis>(*H->Function.getParent());
  std::optional<uint64_t> Count = H->get<BlockFrequencyAnalysis>().getBlockProfileCount(Block);
  // Sampling misses code that does run.
  if (!Summary || !Summary->hasProfileSummary() || !Count || (*Count == 0 && Summary->hasSampleProfile()))
    return -1;
  return std::min(1.0f, float(*Count) / std::max<uint64_t>(Summary->getHotCountThreshold(), 1));
}

// Whether the function has a register for the type.
bool lathe_is_legal(Host *H, Type *Ty) { return H->get<TargetIRAnalysis>().isTypeLegal(Ty); }

// Sets bit I if the function may use `Features[I]`, such as "+avx2". Its CPU implies features too.
uint32_t lathe_features(Host *H, const Text *Features, size_t Count) {
  auto Attribute = [&](StringRef Name) { return H->Function.getFnAttribute(Name).getValueAsString(); };
  auto Subtarget = subtarget(*H->Function.getParent(), Attribute("target-cpu"), Attribute("target-features"));
  uint32_t Found = 0;
  for (size_t I = 0; Subtarget && I < Count; ++I)
    Found |= uint32_t(Subtarget->checkFeatures(Features[I])) << I;
  return Found;
}

bool lathe_is_library_call(Host *H, CallBase *Call) {
  const TargetLibraryInfo &Library = H->get<TargetLibraryAnalysis>();
  LibFunc Which;
  const Function *Callee = Call->getCalledFunction();
  if (!Callee || Library.getLibFunc(Callee->getName(), Which))
    return Library.getLibFunc(*Call, Which) && Library.has(Which);
  // LLVM's list lacks some standard functions, such as `lrint`.
  auto Forbids = [&](const Twine &Name) { return H->Function.hasFnAttribute(Name.str()); };
  return Callee->isDeclaration() && !Call->isNoBuiltin() && !Forbids("no-builtins") &&
         !Forbids("no-builtin-" + Callee->getName());
}

// The unmasked vector-library variant of a function; empty if there is none.
void lathe_vector_function(Host *H, Text Name, uint32_t Lanes, Text *Variant) {
  *Variant = H->get<TargetLibraryAnalysis>().getVectorizedFunction(Name, ElementCount::getFixed(Lanes));
}

bool lathe_may_alias(Host *H, Instruction *A, Value *BaseA, Instruction *B, Value *BaseB, CallBase **Declarations,
                     size_t Count) {
  return !H->get<AAManager>().isNoAlias(MemoryLocation::getBeforeOrAfter(BaseA, lastingTags(A, {Declarations, Count})),
                                        MemoryLocation::getBeforeOrAfter(BaseB, lastingTags(B, {Declarations, Count})));
}
}
