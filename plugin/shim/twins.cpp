// Inlining and generics copy one loop into many functions. Where the copies' versions are alike, one of them will do.

#include "twins.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/StructuralHash.h"
#include <unordered_map>

using namespace llvm;

namespace {

constexpr StringLiteral Heat = "lathe-heat";
// Bounds the comparisons for versions that differ only in what the hash leaves out.
constexpr unsigned MaxCandidates = 16;

// Whether two functions differ only in names, heat, and the calls that they were inlined into.
class Comparison {
  DenseMap<const Value *, const Value *> Values;
  DenseMap<const Metadata *, const Metadata *> Forward, Backward;

  bool alike(const Value *A, const Value *B) {
    if (isa<MetadataAsValue>(A) && isa<MetadataAsValue>(B))
      return alike(cast<MetadataAsValue>(A)->getMetadata(), cast<MetadataAsValue>(B)->getMetadata());
    return Values.lookup_or(A, A) == B;
  }

  // Lines count, so that debuggers and remarks stay right.
  static bool alike(const DILocation *A, const DILocation *B) {
    return A && B ? A->getLine() == B->getLine() && A->getColumn() == B->getColumn() && A->getFile() == B->getFile()
                  : A == B;
  }

  // An alias scope or a loop's identity means only itself, so such nodes have to correspond one to one.
  bool alike(const Metadata *A, const Metadata *B) {
    if (isa_and_nonnull<DILocation>(A) && isa_and_nonnull<DILocation>(B))
      return alike(cast<DILocation>(A), cast<DILocation>(B));
    auto *Left = dyn_cast_or_null<MDTuple>(A), *Right = dyn_cast_or_null<MDTuple>(B);
    if (!Left || !Right || Left->isDistinct() != Right->isDistinct())
      return A == B;
    if (Forward.contains(A) || Backward.contains(B))
      return Forward.lookup(A) == B;
    Forward[A] = B;
    Backward[B] = A;
    return all_of_zip(Left->operands(), Right->operands(), [&](auto &X, auto &Y) { return alike(X.get(), Y.get()); });
  }

  bool alike(const Instruction &A, const Instruction &B) {
    SmallVector<std::pair<unsigned, MDNode *>, 4> Left, Right;
    A.getAllMetadata(Left);
    B.getAllMetadata(Right);
    auto SameNode = [&](auto X, auto Y) { return X.first == Y.first && alike(static_cast<Metadata *>(X.second), Y.second); };
    auto SameValue = [&](const Value *X, const Value *Y) { return alike(X, Y); };
    return A.isSameOperationAs(&B) && A.getRawSubclassOptionalData() == B.getRawSubclassOptionalData() &&
           !(isa<FPMathOperator>(A) && A.getFastMathFlags() != B.getFastMathFlags()) && alike(A.getParent(), B.getParent()) &&
           all_of_zip(A.operand_values(), B.operand_values(), SameValue) && all_of_zip(Left, Right, SameNode) &&
           (!isa<PHINode>(A) || all_of_zip(cast<PHINode>(A).blocks(), cast<PHINode>(B).blocks(), SameValue)) &&
           (!isa<CallBase>(A) || cast<CallBase>(A).getFunctionType() == cast<CallBase>(B).getFunctionType()) &&
           (!isa<LandingPadInst>(A) || cast<LandingPadInst>(A).isCleanup() == cast<LandingPadInst>(B).isCleanup()) &&
           (!isa<SwitchInst>(A) || all_of_zip(cast<SwitchInst>(A).cases(), cast<SwitchInst>(B).cases(), [](auto X, auto Y) {
             return X.getCaseValue() == Y.getCaseValue();
           }));
  }

  template <typename Range> void pair(Range &&Left, Range &&Right) {
    for (auto [X, Y] : zip(Left, Right))
      Values[&X] = &Y;
  }

public:
  bool run(Function &A, Function &B) {
    auto Attributes = [](Function &F) { return F.getAttributes().removeFnAttribute(F.getContext(), Heat); };
    auto Personality = [](Function &F) { return F.hasPersonalityFn() ? F.getPersonalityFn() : nullptr; };
    if (A.getFunctionType() != B.getFunctionType() || Attributes(A) != Attributes(B) || A.getComdat() != B.getComdat() ||
        Personality(A) != Personality(B))
      return false;
    pair(A.args(), B.args());
    pair(A, B);
    pair(instructions(A), instructions(B));
    return all_of_zip(instructions(A), instructions(B), [&](auto &X, auto &Y) { return alike(X, Y); });
  }
};

double heat(const Function &F) {
  double Value = 0;
  F.getFnAttribute(Heat).getValueAsString().getAsDouble(Value);
  return Value;
}

} // namespace

void shareTwins(ArrayRef<Function *> Added, FunctionAnalysisManager &Analyses) {
  std::unordered_map<stable_hash, SmallVector<Function *, 1>> Kept;
  for (Function *Version : Added) {
    if (!Version->hasFnAttribute(Heat))
      continue;
    auto &Candidates = Kept[StructuralHash(*Version, /*DetailedHash=*/true)];
    auto Twin = find_if(Candidates, [&](Function *Other) { return Comparison().run(*Other, *Version); });
    if (Twin == Candidates.end()) {
      if (Candidates.size() < MaxCandidates)
        Candidates.push_back(Version);
      continue;
    }
    if (heat(*Version) > heat(**Twin))
      (*Twin)->addFnAttr(Version->getFnAttribute(Heat));
    Version->replaceAllUsesWith(*Twin);
    Analyses.clear(*Version, Version->getName());
    Version->eraseFromParent();
  }
}
