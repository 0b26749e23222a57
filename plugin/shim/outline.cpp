// Copies a loop in LCSSA form into a function of its own, and calls that. The loop itself stays.
//
// The copy returns the number of the exit that it took, and the values for that exit's phis. For an exit by an exception it
// stores the same in the caller's frame, and goes on unwinding.

#include "release.h"
#include "versions.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

struct Outline {
  BasicBlock **Blocks;
  size_t BlockCount;
  Value **Starts;
  AllocaInst **PrivateSlots;
  size_t SlotCount;
  BasicBlock **Panics;
  size_t PanicCount;
  Text Name, Features, Processor;
};

namespace {

// How far back the computation of an input is repeated in the copy.
constexpr unsigned MaxRepeats = 4;
// Each pair of the objects that the loop accesses is a question for alias analysis.
constexpr unsigned MaxObjects = 64;

// Whether the type travels between functions in the same way whatever their features are.
bool travelsAlike(Type *Ty) {
  if (auto *Vector = dyn_cast<FixedVectorType>(Ty))
    return Vector->getPrimitiveSizeInBits() == 128 && Vector->getScalarSizeInBits() >= 8;
  if (isa<StructType, ArrayType>(Ty))
    return all_of(Ty->subtypes(), travelsAlike);
  return Ty->isVoidTy() || Ty->isIntOrPtrTy() || Ty->isFloatingPointTy();
}

// Whether the call does the same from another frame.
bool canMove(const CallBase &Call) {
  if (auto *Known = dyn_cast<IntrinsicInst>(&Call))
    return Known->isAssumeLikeIntrinsic() || isa<MemIntrinsic>(Known) || Known->hasFnAttr(Attribute::Speculatable) ||
           is_contained({Intrinsic::prefetch, Intrinsic::trap, Intrinsic::ubsantrap}, Known->getIntrinsicID());
  auto TravelsAlike = [](const Use &Argument) { return travelsAlike(Argument->getType()) && !Argument->isSwiftError(); };
  return !Call.isInlineAsm() && !Call.hasOperandBundles() && !Call.hasFnAttr(Attribute::ReturnsTwice) &&
         !Call.hasInAllocaArgument() && travelsAlike(Call.getType()) && all_of(Call.args(), TravelsAlike);
}

struct Exit {
  BasicBlock *From, *To;
  // For each phi of `To`, its field of the result; 0 if its value is from before the loop.
  SmallVector<unsigned, 4> Fields;
};

class Outliner {
public:
  Outliner(Host &H, const Outline &Request)
      : H(H), Request(Request), Context(H.Function.getContext()), Blocks(Request.Blocks, Request.BlockCount),
        Inside(Blocks.begin(), Blocks.end()) {}

  Function *run(IRBuilder<> &Caller) {
    findInputs();
    findExits();
    declare();
    allowInAssembly();
    copyBlocks();
    keepAliasAnswers();
    copyExits();
    moveDebugLocations();
    call(Caller);
    return Version;
  }

private:
  Host &H;
  const Outline &Request;
  LLVMContext &Context;
  ArrayRef<BasicBlock *> Blocks;
  SmallPtrSet<BasicBlock *, 16> Inside;
  SetVector<Value *> Inputs;
  // Made again in the copy, operands first.
  SetVector<Instruction *> Repeated;
  SmallVector<Exit, 4> Exits;
  StructType *Result = nullptr;
  bool Unwinds = false;
  Function *Version = nullptr;
  ValueToValueMapTy Copies;

  bool isInside(Value *V) const { return isa<Instruction>(V) && Inside.contains(cast<Instruction>(V)->getParent()); }
  Value *copyOf(Value *V) { return Copies.count(V) ? &*Copies[V] : V; }

  // Passing an address's parts in its place keeps its object, and its distance from others, in sight.
  static bool isWorthRepeating(Instruction *I) {
    bool HasOneVariable = count_if(I->operands(), [](Value *V) { return !isa<Constant>(V); }) == 1;
    bool IsScalar = all_of(I->operands(), [](Value *V) { return V->getType()->isIntOrPtrTy(); }) && I->getType()->isIntOrPtrTy();
    return IsScalar && (isa<GetElementPtrInst>(I) ||
                        (HasOneVariable && !I->isIntDivRem() && isa<BinaryOperator, CastInst, MinMaxIntrinsic>(I)));
  }

  void need(Value *V, unsigned Repeats) {
    if (!isa<Instruction, Argument>(V) || isInside(V) || Inputs.contains(V))
      return;
    auto *I = dyn_cast<Instruction>(V);
    if (is_contained(ArrayRef(Request.PrivateSlots, Request.SlotCount), V)) {
      Repeated.insert(I);
    } else if (I && Repeats > 0 && !Repeated.contains(I) && isWorthRepeating(I)) {
      for (Value *Operand : I->operands())
        need(Operand, Repeats - 1);
      Repeated.insert(I);
    } else if (!I || !Repeated.contains(I)) {
      Inputs.insert(V);
    }
  }

  void findInputs() {
    for (auto [Index, Phi] : enumerate(Blocks[0]->phis()))
      need(Request.Starts[Index], MaxRepeats);
    for (BasicBlock *Block : Blocks)
      for (Instruction &I : *Block)
        for (Use &Operand : I.operands())
          if (!isa<PHINode>(I) || Inside.contains(cast<PHINode>(I).getIncomingBlock(Operand)))
            need(Operand, MaxRepeats);
  }

  // Exits share fields, so that few results still fit in registers.
  void findExits() {
    SmallVector<Type *, 4> Types{Type::getInt32Ty(Context)};
    for (BasicBlock *From : Blocks)
      for (BasicBlock *To : SmallSetVector<BasicBlock *, 2>(succ_begin(From), succ_end(From))) {
        if (Inside.contains(To))
          continue;
        Unwinds |= To->isLandingPad();
        Exit &Way = Exits.emplace_back(Exit{From, To, {}});
        for (PHINode &Phi : To->phis()) {
          unsigned Field = isInside(Phi.getIncomingValueForBlock(From));
          while (Field && Field < Types.size() && (Types[Field] != Phi.getType() || is_contained(Way.Fields, Field)))
            ++Field;
          if (Field == Types.size())
            Types.push_back(Phi.getType());
          Way.Fields.push_back(Field);
        }
      }
    Result = StructType::get(Context, Types);
  }

  void declare() {
    Function &Origin = H.Function;
    const DataLayout &Layout = Origin.getDataLayout();
    SmallVector<Type *, 8> Types(map_range(Inputs, [](Value *V) { return V->getType(); }));
    if (Unwinds)
      Types.push_back(PointerType::getUnqual(Context));
    Version = declareVersion(Origin, FunctionType::get(Result, Types, false), Request.Name, Request.Features, Request.Processor);
    Version->setLinkage(GlobalValue::InternalLinkage);
    Version->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    Version->setCallingConv(CallingConv::Fast);
    Version->setComdat(Origin.getComdat());
    Version->setAlignment(Origin.getAlign());
    Version->addFnAttr(Attribute::NoInline);
    auto Throws = [](BasicBlock *Block) {
      return any_of(*Block, [](Instruction &I) { return I.mayThrow() || isa<InvokeInst>(I); });
    };
    if (none_of(Blocks, Throws))
      Version->setDoesNotThrow();
    else if (Origin.hasPersonalityFn())
      Version->setPersonalityFn(Origin.getPersonalityFn());

    bool ReturnsPointer = any_of(Result->elements(), [](Type *Ty) { return !Ty->isIntegerTy() && !Ty->isFloatingPointTy(); });
    for (auto [Input, Parameter] : zip(Inputs, Version->args())) {
      Copies[Input] = &Parameter;
      if (auto *Own = dyn_cast<Argument>(Input); Own && Own->hasAttribute(Attribute::Range))
        Parameter.addAttr(Own->getAttribute(Attribute::Range));
      if (!Input->getType()->isPointerTy())
        continue;
      if (uint64_t Bytes = lastingBytes(Input, Layout))
        Parameter.addAttr(Attribute::getWithDereferenceableBytes(Context, Bytes));
      if (Align Known = Input->getPointerAlignment(Layout); Known > 1)
        Parameter.addAttr(Attribute::getWithAlignment(Context, Known));
      // Otherwise the call would cost the caller's other loops what they know about the object.
      if (!ReturnsPointer && !PointerMayBeCaptured(Input, /*ReturnCaptures=*/true))
        Parameter.addAttr(Attribute::getWithCaptureInfo(Context, CaptureInfo::none()));
    }
  }

  // For AArch64 the assembly text says nothing of a function's features, so `-S` or `-save-temps` would not assemble.
  void allowInAssembly() {
    Module &M = *H.Function.getParent();
    for (StringRef Feature : split(Request.Features, ',')) {
      std::string Name = Feature.drop_front().str(), Mark = "lathe.assembles." + Name;
      if (M.getTargetTriple().isAArch64() && !M.getNamedMetadata(Mark)) {
        M.getOrInsertNamedMetadata(Mark);
        M.appendModuleInlineAsm(StringRef(".arch_extension " + Name));
      }
    }
  }

  void copyBlocks() {
    IRBuilder<> Builder(BasicBlock::Create(Context, "", Version));
    for (Instruction *I : Repeated)
      Copies[I] = Builder.Insert(I->clone());
    for (BasicBlock *Block : Blocks)
      Copies[Block] = CloneBasicBlock(Block, Copies, "", Version);
    auto *Header = cast<BasicBlock>(copyOf(Blocks[0]));
    Builder.CreateBr(Header);
    for (auto [Index, Phi] : enumerate(Header->phis())) {
      for (unsigned Edge = Phi.getNumIncomingValues(); Edge-- > 0;)
        if (!Inside.contains(Phi.getIncomingBlock(Edge)))
          Phi.removeIncomingValue(Edge, false);
      Phi.addIncoming(Request.Starts[Index], Builder.GetInsertBlock());
    }
    for (BasicBlock &Block : *Version)
      for (Instruction &I : make_early_inc_range(Block)) {
        // The variables stay visible in the caller's frame, and probes count for the function that they name.
        I.dropDbgRecords();
        I.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
        if (isa<PseudoProbeInst>(I))
          I.eraseFromParent();
        else
          RemapInstruction(&I, Copies, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
      }
  }

  // In the copy, objects that the caller can tell apart are mere parameters. Alias scopes keep them apart.
  void keepAliasAnswers() {
    MapVector<const Value *, SmallVector<Instruction *, 4>> Accesses;
    for (BasicBlock *Block : Blocks)
      for (Instruction &I : *Block)
        if (Value *Address = getLoadStorePointerOperand(&I)) {
          SmallVector<const Value *, 2> Objects;
          getUnderlyingObjects(Address, Objects, nullptr, /*MaxLookup=*/0);
          if (Objects.size() == 1 && (Accesses.size() < MaxObjects || Accesses.contains(Objects[0])))
            Accesses[Objects[0]].push_back(cast<Instruction>(copyOf(&I)));
        }
    MDBuilder Metadata(Context);
    MDNode *Domain = Metadata.createAnonymousAliasScopeDomain("lathe");
    auto Add = [&](ArrayRef<Instruction *> Group, unsigned Kind, MDNode *List) {
      for (Instruction *Access : Group)
        Access->setMetadata(Kind, MDNode::concatenate(Access->getMetadata(Kind), List));
    };
    for (auto &[Object, Own] : Accesses) {
      // An answer holds across iterations only if one of the two objects is the same in all.
      if (isInside(const_cast<Value *>(Object)))
        continue;
      MDNode *Scope = MDNode::get(Context, Metadata.createAnonymousAliasScope(Domain));
      Add(Own, LLVMContext::MD_alias_scope, Scope);
      for (auto &[Other, Theirs] : Accesses)
        if (Other != Object && H.get<AAManager>().isNoAlias(MemoryLocation::getBeforeOrAfter(Object),
                                                            MemoryLocation::getBeforeOrAfter(Other)))
          Add(Theirs, LLVMContext::MD_noalias, Scope);
    }
  }

  void copyExits() {
    for (auto [Number, Way] : enumerate(Exits)) {
      auto *From = cast<BasicBlock>(copyOf(Way.From));
      IRBuilder<> Builder(BasicBlock::Create(Context, "", Version));
      Builder.SetCurrentDebugLocation(From->getTerminator()->getDebugLoc());
      From->getTerminator()->replaceSuccessorWith(Way.To, Builder.GetInsertBlock());
      Value *Exception = Way.To->isLandingPad() ? Builder.Insert(Way.To->getLandingPadInst()->clone()) : nullptr;
      Value *Values = Builder.CreateInsertValue(PoisonValue::get(Result), Builder.getInt32(Number), 0);
      for (auto [Phi, Field] : zip(Way.To->phis(), Way.Fields))
        if (Field)
          Values = Builder.CreateInsertValue(Values, copyOf(Phi.getIncomingValueForBlock(Way.From)), Field);
      if (Exception) {
        Builder.CreateStore(Values, Version->getArg(Inputs.size()));
        Builder.CreateResume(Exception);
      } else {
        Builder.CreateRet(Values);
      }
      if (is_contained(ArrayRef(Request.Panics, Request.PanicCount), Way.To))
        Builder.GetInsertBlock()->back().setMetadata("lathe.panic", MDNode::get(Context, {}));
    }
  }

  void moveDebugLocations() {
    DISubprogram *Origin = H.Function.getSubprogram();
    if (!Origin)
      return;
    TempDISubprogram Draft = Origin->clone();
    Draft->replaceRetainedNodes(nullptr);
    DISubprogram *Own = MDNode::replaceWithDistinct(std::move(Draft));
    Version->setSubprogram(Own);
    DenseMap<const MDNode *, MDNode *> Known;
    auto Moved = [&](const DebugLoc &Place) { return DebugLoc::replaceInlinedAtSubprogram(Place, *Own, Context, Known); };
    for (BasicBlock &Block : *Version)
      for (Instruction &I : Block) {
        if (I.getDebugLoc())
          I.setDebugLoc(Moved(I.getDebugLoc()));
        updateLoopMetadataDebugLocations(I, [&](Metadata *Property) -> Metadata * {
          return isa_and_nonnull<DILocation>(Property) ? Moved(cast<DILocation>(Property)).get() : Property;
        });
      }
  }

  // A landing pad can be entered only by unwinding, so the way in is to a new block behind it, with the exception last.
  static BasicBlock *behindLandingPad(BasicBlock *Pad) {
    BasicBlock *Rest = Pad->splitBasicBlock(Pad->getLandingPadInst()->getNextNode());
    IRBuilder<> Builder(&Rest->front());
    for (Instruction &I : drop_end(*Pad)) {
      PHINode *Merged = Builder.CreatePHI(I.getType(), 2);
      I.replaceAllUsesWith(Merged);
      Merged->addIncoming(&I, Pad);
    }
    return Rest;
  }

  // Goes from the builder's block to the exit that `Values` names, or else to `Otherwise`.
  void leave(IRBuilder<> &Builder, Value *Values, Value *Exception, BasicBlock *Otherwise) {
    SwitchInst *Choice = Builder.CreateSwitch(Builder.CreateExtractValue(Values, 0), Otherwise);
    for (auto [Number, Way] : enumerate(Exits)) {
      if (Way.To->isLandingPad() != bool(Exception))
        continue;
      Builder.SetInsertPoint(BasicBlock::Create(Context, "", &H.Function, Blocks[0]));
      Choice->addCase(Builder.getInt32(Number), Builder.GetInsertBlock());
      SmallVector<Value *, 4> Incoming;
      for (auto [Phi, Field] : zip(Way.To->phis(), Way.Fields))
        Incoming.push_back(Field ? Builder.CreateExtractValue(Values, Field) : Phi.getIncomingValueForBlock(Way.From));
      Incoming.push_back(Exception);
      BasicBlock *To = Exception ? behindLandingPad(Way.To) : Way.To;
      for (auto [Phi, Value] : zip(To->phis(), Incoming))
        Phi.addIncoming(Value, Builder.GetInsertBlock());
      Builder.CreateBr(To);
    }
  }

  void call(IRBuilder<> &Builder) {
    Function &Origin = H.Function;
    auto NewBlock = [&] { return BasicBlock::Create(Context, "", &Origin, Blocks[0]); };
    if (DISubprogram *Scope = Origin.getSubprogram(); Scope && !Builder.getCurrentDebugLocation())
      Builder.SetCurrentDebugLocation(DILocation::get(Context, 0, 0, Scope));
    SmallVector<Value *, 8> Arguments(Inputs.getArrayRef());
    CallBase *Call;
    if (Unwinds) {
      Value *Slot = IRBuilder<>(&Origin.getEntryBlock(), Origin.getEntryBlock().begin()).CreateAlloca(Result);
      // No exit has this number, which stays if a call without a landing pad throws.
      Builder.CreateStore(Builder.getInt32(-1), Slot);
      Arguments.push_back(Slot);
      BasicBlock *Returned = NewBlock(), *Pad = NewBlock(), *Onwards = NewBlock();
      Call = Builder.CreateInvoke(Version, Returned, Pad, Arguments);
      Builder.SetInsertPoint(Pad);
      BasicBlock *Model = find_if(Exits, [](Exit &Way) { return Way.To->isLandingPad(); })->To;
      Value *Exception = Builder.Insert(Model->getLandingPadInst()->clone());
      leave(Builder, Builder.CreateLoad(Result, Slot), Exception, Onwards);
      Builder.SetInsertPoint(Onwards);
      Builder.CreateResume(Exception);
      Builder.SetInsertPoint(Returned);
    } else {
      Call = Builder.CreateCall(Version, Arguments);
    }
    Call->setCallingConv(CallingConv::Fast);
    BasicBlock *Never = NewBlock();
    leave(Builder, Call, nullptr, Never);
    Builder.SetInsertPoint(Never);
    Builder.CreateUnreachable();
  }
};

} // namespace

extern "C" {

bool lathe_can_outline(Host *H, BasicBlock **Blocks, size_t Count) {
  // Outlining needs it at a time when the function is not whole.
  H->get<AAManager>();
  SmallPtrSet<BasicBlock *, 16> Inside(Blocks, Blocks + Count);
  auto IsOutside = [&](Value *V) {
    return isa<Argument>(V) || (isa<Instruction>(V) && !Inside.contains(cast<Instruction>(V)->getParent()));
  };
  auto CanMove = [&](Instruction &I) {
    bool Crosses = any_of(I.users(), IsOutside) || (isa<PHINode>(I) && I.getParent() == Blocks[0]);
    auto CanEnter = [&](Value *V) { return !IsOutside(V) || (travelsAlike(V->getType()) && !V->isSwiftError()); };
    return (!Crosses || travelsAlike(I.getType())) && all_of(I.operands(), CanEnter) &&
           (!isa<CallBase>(I) || canMove(cast<CallBase>(I))) && !isa<VAArgInst>(I);
  };
  // An exception may pass through the copy and the call only if nothing is caught on the way.
  auto CanReach = [&](BasicBlock *To) {
    return !To->isEHPad() || (To->isLandingPad() && (Inside.contains(To) || To->getLandingPadInst()->getNumClauses() == 0));
  };
  return all_of(ArrayRef(Blocks, Count), [&](BasicBlock *Block) {
    auto IsKnown = [&](BasicBlock *From) { return Block == Blocks[0] || Inside.contains(From); };
    return !Block->hasAddressTaken() && all_of(*Block, CanMove) && all_of(successors(Block), CanReach) &&
           all_of(predecessors(Block), IsKnown);
  });
}

// Ends the builder's block with the call and the ways to the loop's exits. Gives the new function.
Function *lathe_outline(Host *H, const Outline *Request, IRBuilder<> *Builder) {
  IRBuilderBase::InsertPointGuard Guard(*Builder);
  return Outliner(*H, *Request).run(*Builder);
}
}
