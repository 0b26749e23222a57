//! Handles to values, functions and calls. Each is of the kind that its type says, and is not used
//! after it has been erased.

use super::shim;
use super::types::Type;
use crate::llvm::ffi::{self, Text};
use crate::llvm::import::present;
use llvm_sys::{LLVMLinkage, LLVMTailCallKind, core::*, prelude::*};
use std::iter::successors;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(super) LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function(Value);

/// A `call`, `invoke` or `callbr`.
#[derive(Clone, Copy)]
pub struct Call(Value);

/// One of LLVM's `LLVMIsA` functions.
type Kind = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

/// A load or store that is neither volatile nor atomic.
pub struct Access {
    pub pointer: Value,
    pub align: u64,
}

impl Value {
    pub(super) fn new(raw: LLVMValueRef) -> Self {
        assert!(!raw.is_null(), "LLVM returned no value");
        Self(raw)
    }

    pub fn is(self, kind: Kind) -> bool {
        // SAFETY: the test accepts any value.
        !unsafe { kind(self.0) }.is_null()
    }

    /// The raw handle, once it is known to be an instruction's.
    pub(super) fn instruction(self) -> LLVMValueRef {
        assert!(self.is(LLVMIsAInstruction));
        self.0
    }

    pub fn as_function(self) -> Option<Function> {
        self.is(LLVMIsAFunction).then_some(Function(self))
    }

    pub fn as_call(self) -> Option<Call> {
        (self.is(LLVMIsACallInst) || self.is(LLVMIsAInvokeInst) || self.is(LLVMIsACallBrInst)).then_some(Call(self))
    }

    pub fn ty(self) -> Type {
        // SAFETY: every value has a type.
        Type(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> String {
        // SAFETY: the function returns the name with its length.
        unsafe { Text::fetch(|size| LLVMGetValueName2(self.0, size)) }
    }

    /// Moves the name of `old` to this value, which must not be `void`.
    pub fn take_name(self, old: Self) {
        let name = old.name();
        // SAFETY: names are passed with their lengths.
        unsafe {
            LLVMSetValueName2(old.0, c"".as_ptr(), 0);
            LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len());
        }
    }

    pub fn operand(self, index: u32) -> Option<Self> {
        // SAFETY: only an operand that a user has is read.
        unsafe {
            (self.is(LLVMIsAUser) && (index as i32) < LLVMGetNumOperands(self.0))
                .then(|| Self::new(LLVMGetOperand(self.0, index)))
        }
    }

    /// One for each use. The value must be an instruction, a parameter or a function.
    pub fn users(self) -> Vec<Self> {
        // SAFETY: the list of uses does not change while it is walked.
        unsafe {
            let uses = successors(present(LLVMGetFirstUse(self.0)), |&found| present(LLVMGetNextUse(found)));
            uses.map(|found| Self::new(LLVMGetUser(found))).collect()
        }
    }

    pub fn is_used(self) -> bool {
        // SAFETY: any value can be asked.
        !unsafe { LLVMGetFirstUse(self.0) }.is_null()
    }

    pub fn replace_with(self, new: Self) {
        assert!(self.ty() == new.ty());
        // SAFETY: the types are the same.
        unsafe { LLVMReplaceAllUsesWith(self.0, new.0) }
    }

    pub fn erase(self) {
        assert!(!self.is_used());
        // SAFETY: it is an instruction that nothing uses.
        unsafe { LLVMInstructionEraseFromParent(self.instruction()) }
    }

    /// The next instruction of the block.
    pub fn next(self) -> Option<Self> {
        // SAFETY: it is an instruction.
        present(unsafe { LLVMGetNextInstruction(self.instruction()) }).map(Self)
    }

    pub fn shares_block_with(self, other: Self) -> bool {
        // SAFETY: both are instructions.
        unsafe { LLVMGetInstructionParent(self.instruction()) == LLVMGetInstructionParent(other.instruction()) }
    }

    pub fn as_plain_load(self) -> Option<Access> {
        self.is(LLVMIsALoadInst).then(|| self.plain_access(0))?
    }

    /// The access, if this is a plain store of `value`.
    pub fn as_plain_store_of(self, value: Self) -> Option<Access> {
        (self.is(LLVMIsAStoreInst) && self.operand(0) == Some(value)).then(|| self.plain_access(1))?
    }

    fn plain_access(self, pointer: u32) -> Option<Access> {
        // SAFETY: both callers have checked that it is a load or a store.
        unsafe {
            let plain = LLVMGetVolatile(self.0) == 0 && LLVMIsAtomic(self.0) == 0;
            plain.then_some(Access { pointer: self.operand(pointer)?, align: LLVMGetAlignment(self.0).into() })
        }
    }

    /// What a pointer is an offset, cast or alias of, looking through steps of these kinds.
    pub fn origin(self, through: &[Kind]) -> Self {
        // Unreachable code may contain a cycle.
        const STEPS: usize = 32;
        let step = |value: &Self| value.operand(0).filter(|_| through.iter().any(|&kind| value.is(kind)));
        successors(Some(self), step).take(STEPS).last().unwrap_or(self)
    }

    /// Removes metadata of these kinds from a function or an instruction.
    pub fn drop_metadata(self, kinds: &[&str]) {
        for name in kinds {
            // SAFETY: the name is passed with its length, and each kind of value gets its own function.
            unsafe {
                let kind =
                    LLVMGetMDKindIDInContext(LLVMGetTypeContext(self.ty().0), name.as_ptr().cast(), name.len() as u32);
                match self.as_function() {
                    Some(_) => LLVMGlobalEraseMetadata(self.0, kind),
                    None => LLVMSetMetadata(self.instruction(), kind, std::ptr::null_mut()),
                }
            }
        }
    }
}

/// What a function type says besides its parameters' types.
pub struct Prototype {
    pub ty: Type,
    pub result: Type,
    /// The number of fixed parameters, if there can be more.
    pub variadic_from: Option<usize>,
}

impl Prototype {
    /// # Safety
    /// `ty` must be a function type.
    unsafe fn new(ty: LLVMTypeRef) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let variadic_from = (LLVMIsFunctionVarArg(ty) != 0).then(|| LLVMCountParamTypes(ty) as usize);
            Self { ty: Type(ty), result: Type(LLVMGetReturnType(ty)), variadic_from }
        }
    }
}

impl Function {
    pub fn value(self) -> Value {
        self.0
    }

    pub fn prototype(self) -> Prototype {
        // SAFETY: the value type of a function is a function type.
        unsafe { Prototype::new(LLVMGlobalGetValueType(self.0.0)) }
    }

    pub fn parameters(self) -> Vec<Value> {
        // SAFETY: it is a function, and has that many parameters.
        unsafe { (0..LLVMCountParams(self.0.0)).map(|index| Value::new(LLVMGetParam(self.0.0, index))).collect() }
    }

    pub fn convention(self) -> u32 {
        // SAFETY: it is a function.
        unsafe { LLVMGetFunctionCallConv(self.0.0) }
    }

    pub fn set_convention(self, convention: u32) {
        // SAFETY: it is a function.
        unsafe { LLVMSetFunctionCallConv(self.0.0, convention) }
    }

    pub fn is_local(self) -> bool {
        // SAFETY: a function is a global.
        let linkage = unsafe { LLVMGetLinkage(self.0.0) };
        matches!(linkage, LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
    }

    /// None for a declaration. The body must not change during the walk.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        // SAFETY: it is a function.
        let first = present(unsafe { LLVMGetFirstBasicBlock(self.0.0) });
        // SAFETY: each step starts from one of its blocks.
        let blocks = successors(first, |&block| present(unsafe { LLVMGetNextBasicBlock(block) }));
        // SAFETY: as above.
        let starts = blocks.map(|block| present(unsafe { LLVMGetFirstInstruction(block) }).map(Value));
        starts.flat_map(|start| successors(start, |instruction| instruction.next()))
    }

    pub fn first_instruction(self) -> Option<Value> {
        self.instructions().next()
    }

    /// Moves everything to a new function of type `ty`. This one is left to be erased.
    pub fn retype(self, ty: Type) -> Self {
        // SAFETY: it is a function in a module, and `Type::function` made the type.
        Self(Value::new(unsafe { shim::lathe_retype_function(self.0.0, ty.0) }))
    }

    pub fn erase(self) {
        assert!(!self.0.is_used() && !self.parameters().iter().any(|parameter| parameter.is_used()));
        // SAFETY: nothing uses the function or its parameters.
        unsafe { LLVMDeleteFunction(self.0.0) }
    }
}

impl Call {
    pub fn value(self) -> Value {
        self.0
    }

    pub fn prototype(self) -> Prototype {
        // SAFETY: it is a call, which has a function type.
        unsafe { Prototype::new(LLVMGetCalledFunctionType(self.0.0)) }
    }

    pub fn arguments(self) -> Vec<Value> {
        // SAFETY: it is a call.
        (0..unsafe { LLVMGetNumArgOperands(self.0.0) }).filter_map(|index| self.0.operand(index)).collect()
    }

    pub fn callee(self) -> Value {
        // SAFETY: it is a call.
        Value::new(unsafe { LLVMGetCalledValue(self.0.0) })
    }

    /// The function that it calls by name or through an alias.
    pub fn direct_callee(self) -> Option<Function> {
        self.callee().origin(&[LLVMIsAGlobalAlias]).as_function()
    }

    pub fn convention(self) -> u32 {
        // SAFETY: it is a call.
        unsafe { LLVMGetInstructionCallConv(self.0.0) }
    }

    pub fn set_convention(self, convention: u32) {
        // SAFETY: it is a call.
        unsafe { LLVMSetInstructionCallConv(self.0.0, convention) }
    }

    fn has_tail_kind(self, kind: LLVMTailCallKind) -> bool {
        // SAFETY: only a `call` is asked.
        self.0.is(LLVMIsACallInst) && unsafe { LLVMGetTailCallKind(self.0.0) } == kind
    }

    pub fn is_musttail(self) -> bool {
        self.has_tail_kind(LLVMTailCallKind::LLVMTailCallKindMustTail)
    }

    /// Takes back the promise of `tail`, that the callee uses none of the caller's stack slots.
    pub fn drop_tail(self) {
        if self.has_tail_kind(LLVMTailCallKind::LLVMTailCallKindTail) {
            // SAFETY: it is a `call`.
            unsafe { LLVMSetTailCallKind(self.0.0, LLVMTailCallKind::LLVMTailCallKindNone) }
        }
    }

    /// A call like this one, just before it. This one is left to be erased.
    pub fn retype(self, ty: Type, arguments: &[Value]) -> Self {
        assert!(!self.0.is(LLVMIsACallBrInst));
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        // SAFETY: it is a call or an invoke, `Type::function` made the type, and the list has its length.
        Self(Value::new(unsafe { shim::lathe_retype_call(self.0.0, ty.0, arguments.as_ptr(), arguments.len()) }))
    }

    /// Gives an invoke's normal edge a block of its own, and returns the jump that ends it.
    pub fn split_normal_edge(self) -> Value {
        assert!(self.0.is(LLVMIsAInvokeInst));
        // SAFETY: it is an invoke in a block. The builder is freed here.
        unsafe {
            let context = LLVMGetTypeContext(self.0.ty().0);
            let destination = LLVMGetNormalDest(self.0.0);
            let edge = LLVMInsertBasicBlockInContext(context, destination, c"returned".as_ptr());
            ffi::lathe_replace_predecessor(destination, LLVMGetInstructionParent(self.0.0), edge);
            LLVMSetNormalDest(self.0.0, edge);
            let builder = LLVMCreateBuilderInContext(context);
            LLVMPositionBuilderAtEnd(builder, edge);
            LLVMSetCurrentDebugLocation2(builder, llvm_sys::debuginfo::LLVMInstructionGetDebugLoc(self.0.0));
            let jump = LLVMBuildBr(builder, destination);
            LLVMDisposeBuilder(builder);
            Value::new(jump)
        }
    }
}
