// Diagnostics, and the IR utilities that LLVM's C API lacks.

#include "release.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

extern "C" {

void lathe_diagnose(Host *H, Severity Kind, const char *Pass, Text Message, BasicBlock *Block, DILocation *Location) {
  LLVMContext &Context = H->Function.getContext();
  DiagnosticLocation Place = Location ? DiagnosticLocation(DebugLoc(Location)) : H->Function.getSubprogram();
  StringRef Words = Message;
  if (Kind == Severity::Passed)
    Context.diagnose(OptimizationRemark(Pass, "Transformed", Place, Block) << Words);
  else if (Kind == Severity::Missed)
    Context.diagnose(OptimizationRemarkMissed(Pass, "NotTransformed", Place, Block) << Words);
  else // rustc drops generic diagnostics. This is the one kind whose severity every host keeps.
    Context.diagnose(DiagnosticInfoInlineAsm(/*LocCookie=*/0, Words, Kind == Severity::Error ? DS_Error : DS_Warning));
}

// The bits of `Effects` in src/ir/op.rs, without `TRAPS`.
uint8_t lathe_effects(Instruction *I) {
  auto *Call = dyn_cast<CallBase>(I);
  bool Pinned = I->getType()->isTokenTy() || isa<AllocaInst, CallBrInst, IndirectBrInst>(I) ||
                (Call && (Call->isConvergent() || Call->cannotDuplicate()));
  return I->mayReadFromMemory() | I->mayWriteToMemory() << 1 | (I->mayThrow() || !I->willReturn()) << 2 | Pinned << 4;
}

uint64_t lathe_dereferenceable(Host *H, Value *Pointer) { return lastingBytes(Pointer, H->Function.getDataLayout()); }

uint8_t lathe_alignment_bits(Host *H, Value *Pointer) {
  return Log2(Pointer->getPointerAlignment(H->Function.getDataLayout()));
}

// The half-open range that a `range` attribute or metadata gives an integer.
bool lathe_range(Value *V, Constant **Bounds) {
  std::optional<ConstantRange> Range;
  if (auto *Parameter = dyn_cast<Argument>(V))
    Range = Parameter->getRange();
  else if (auto *Call = dyn_cast<CallBase>(V))
    Range = Call->getRange();
  if (auto *I = dyn_cast<Instruction>(V); I && I->hasMetadata(LLVMContext::MD_range))
    Range = getConstantRangeFromMetadata(*I->getMetadata(LLVMContext::MD_range));
  if (!Range || Range->isFullSet() || Range->isEmptySet())
    return false;
  Bounds[0] = ConstantInt::get(V->getContext(), Range->getLower());
  Bounds[1] = ConstantInt::get(V->getContext(), Range->getUpper());
  return true;
}

size_t lathe_instruction_count(Function *F) { return F->getInstructionCount(); }

bool lathe_has_loops(Host *H) { return !H->get<LoopAnalysis>().empty(); }

// Sets `Bytes` to the contents of a constant array of numbers, in this machine's byte order.
void lathe_constant_array(Value *Pointer, Text *Bytes) {
  auto *Global = dyn_cast<GlobalVariable>(Pointer);
  if (!Global || !Global->isConstant() || !Global->hasDefinitiveInitializer())
    return;
  Constant *Contents = Global->getInitializer();
  // clang writes a table that ends in zeros as a struct of two parts.
  auto *Parts = dyn_cast<ConstantStruct>(Contents);
  if (isa<ConstantArray>(Contents) || (Parts && Parts->getType()->isPacked()))
    Contents = ReadByteArrayFromGlobal(Global, 0);
  if (auto *Array = dyn_cast_or_null<ConstantDataArray>(Contents))
    *Bytes = Array->getRawDataValues();
}

// The words of an integer or float constant, least significant first.
void lathe_constant_words(Constant *C, uint64_t *Words) {
  APInt Bits = isa<ConstantInt>(C) ? cast<ConstantInt>(C)->getValue() : cast<ConstantFP>(C)->getValueAPF().bitcastToAPInt();
  std::copy_n(Bits.getRawData(), Bits.getNumWords(), Words);
}

// The width of a plain address, or 0 where pointers are more than that.
uint32_t lathe_address_bits(Host *H, uint32_t Space) {
  const DataLayout &Layout = H->Function.getDataLayout();
  uint32_t Bits = Layout.getPointerSizeInBits(Space);
  return Layout.isNonIntegralAddressSpace(Space) || Layout.getIndexSizeInBits(Space) != Bits ? 0 : Bits;
}

// Moves `First` and all after it to a new block, which the old one jumps to.
BasicBlock *lathe_split_block(Instruction *First) { return First->getParent()->splitBasicBlock(First); }

void lathe_replace_predecessor(BasicBlock *Block, BasicBlock *Old, BasicBlock *New) { Block->replacePhiUsesWith(Old, New); }

// Copies the blocks to just before the first one, with alias scopes of their own and edges to the same
// successors. The blocks and values are replaced by their copies.
void lathe_copy_blocks(BasicBlock **Blocks, size_t Count, Value **Values, size_t ValueCount) {
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *, 8> Originals(Blocks, Blocks + Count);
  for (BasicBlock *&Block : MutableArrayRef(Blocks, Count)) {
    BasicBlock *Copy = CloneBasicBlock(Block, Copies, ".scalar", Block->getParent());
    Copy->moveBefore(Originals.front());
    Copies[Block] = Copy;
    Block = Copy;
  }
  remapInstructionsInBlocks({Blocks, Count}, Copies);
  SmallVector<MDNode *, 4> Scopes;
  identifyNoAliasScopesToClone(Originals, Scopes);
  cloneAndAdaptNoAliasScopes(Scopes, {Blocks, Count}, Blocks[0]->getContext(), "scalar");
  auto CopyOf = [&](Value *V) { return Copies.count(V) ? &*Copies[V] : V; };
  for (BasicBlock *Block : Originals)
    for (BasicBlock *Exit : successors(Block))
      if (!Copies.count(Exit))
        for (PHINode &Phi : Exit->phis())
          Phi.addIncoming(CopyOf(Phi.getIncomingValueForBlock(Block)), cast<BasicBlock>(CopyOf(Block)));
  transform(ArrayRef(Values, ValueCount), Values, CopyOf);
}

// Outside the blocks, drops the alias scopes of each instruction that names one that they declare.
void lathe_confine_scopes(BasicBlock **Blocks, size_t Count) {
  SmallVector<MDNode *, 4> Declared;
  identifyNoAliasScopesToClone({Blocks, Count}, Declared);
  SmallPtrSet<Metadata *, 8> Scopes;
  for (MDNode *List : Declared)
    Scopes.insert(List->op_begin(), List->op_end());
  auto NamesOne = [&](MDNode *List) {
    return List && any_of(List->operands(), [&](Metadata *Scope) { return Scopes.contains(Scope); });
  };
  SmallPtrSet<BasicBlock *, 16> Inside(Blocks, Blocks + Count);
  for (BasicBlock &Block : *Blocks[0]->getParent())
    for (Instruction &I : Block)
      if (!Inside.contains(&Block) &&
          (NamesOne(I.getMetadata(LLVMContext::MD_alias_scope)) || NamesOne(I.getMetadata(LLVMContext::MD_noalias)))) {
        I.setMetadata(LLVMContext::MD_alias_scope, nullptr);
        I.setMetadata(LLVMContext::MD_noalias, nullptr);
      }
}

// A call needs its vectors in single registers, also in any function that this one is inlined into.
void lathe_keep_vectors_legal(Value *V) {
  if (auto *Call = dyn_cast<CallBase>(V))
    for (Type *Ty : Call->getFunctionType()->subtypes())
      if (isa<FixedVectorType>(Ty) && (!Call->getCalledFunction()->isIntrinsic() || Call->getCalledFunction()->isTargetIntrinsic()))
        AttributeFuncs::updateMinLegalVectorWidthAttr(*Call->getFunction(), Ty->getPrimitiveSizeInBits());
}

void lathe_drop_poison_promises(Instruction *I) {
  I->dropPoisonGeneratingAnnotations();
  I->dropUBImplyingAttrsAndMetadata();
}

// Gives the loop a new identity: its old properties and `Added`.
void lathe_add_loop_properties(Instruction *Latch, Metadata **Added, size_t Count) {
  SmallVector<Metadata *, 8> Properties{nullptr};
  if (MDNode *Old = Latch->getMetadata(LLVMContext::MD_loop))
    append_range(Properties, drop_begin(Old->operands()));
  append_range(Properties, ArrayRef(Added, Count));
  MDNode *Id = MDNode::getDistinct(Latch->getContext(), Properties);
  Id->replaceOperandWith(0, Id);
  Latch->setMetadata(LLVMContext::MD_loop, Id);
}

// After fences and volatile loads were added, these promises no longer hold.
void lathe_forget_memory_promises(Function *F) {
  F->removeFnAttr(Attribute::Memory);
  F->removeFnAttr(Attribute::NoSync);
  F->removeFnAttr(Attribute::Speculatable);
}
}
