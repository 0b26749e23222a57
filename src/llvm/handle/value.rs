//! Values, instructions and phis.

use super::{Block, Call, Function, Location, Text, Type, present};
use inkwell::values::{AsValueRef, BasicValueEnum, CallSiteValue, FunctionValue, InstructionValue};
use llvm_sys::{core::*, prelude::*};
use std::iter::successors;

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(LLVMValueRef);

#[derive(Clone, Copy)]
pub struct Phi(Value);

/// One of LLVM's `LLVMIsA` functions.
type Kind = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

/// A load or store that is neither volatile nor atomic.
pub struct Access {
    pub pointer: Value,
    pub align: u64,
}

unsafe extern "C" {
    safe fn lathe_split_block(first: InstructionValue<'static>) -> Block;
}

impl Value {
    /// # Safety
    /// It must be null or a value in the running pass's module.
    pub unsafe fn new(raw: LLVMValueRef) -> Self {
        Self(present(raw).expect("LLVM returned a value"))
    }

    pub fn of(value: impl AsValueRef) -> Self {
        Self(value.as_value_ref())
    }

    pub fn raw(self) -> LLVMValueRef {
        self.0
    }

    pub fn is(self, kind: Kind) -> bool {
        // SAFETY: the test accepts any value.
        !unsafe { kind(self.0) }.is_null()
    }

    /// Panics on a value that instructions cannot compute with.
    pub fn basic(self) -> BasicValueEnum<'static> {
        self.ty().assert_known();
        // SAFETY: the constructor checks the kind.
        unsafe { BasicValueEnum::new(self.0) }
    }

    pub fn as_instruction(self) -> Option<InstructionValue<'static>> {
        // SAFETY: the kind is checked.
        self.is(LLVMIsAInstruction).then(|| unsafe { InstructionValue::new(self.0) })
    }

    pub fn instruction(self) -> InstructionValue<'static> {
        self.as_instruction().expect("the value is an instruction")
    }

    pub fn as_function(self) -> Option<Function> {
        // SAFETY: the kind is checked.
        self.is(LLVMIsAFunction).then(|| unsafe { FunctionValue::new(self.0) })?.map(Function)
    }

    pub fn as_call(self) -> Option<Call> {
        let is_call = self.is(LLVMIsACallInst) || self.is(LLVMIsAInvokeInst) || self.is(LLVMIsACallBrInst);
        // SAFETY: the kind is checked.
        is_call.then(|| Call(unsafe { CallSiteValue::new(self.0) }))
    }

    /// The index of an `extractvalue` that has only one.
    pub fn as_field_of_aggregate(self) -> Option<u32> {
        let indices = self.is(LLVMIsAExtractValueInst).then(|| self.instruction().get_indices())?;
        if let [only] = indices[..] { Some(only) } else { None }
    }

    pub fn as_phi(self) -> Option<Phi> {
        self.is(LLVMIsAPHINode).then_some(Phi(self))
    }

    pub fn phi(self) -> Phi {
        self.as_phi().expect("the value is a phi")
    }

    pub fn ty(self) -> Type {
        // SAFETY: every value has a type.
        unsafe { Type::new(LLVMTypeOf(self.0)) }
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

    pub fn set_operand(self, index: u32, new: Self) {
        assert!(self.operand(index).is_some_and(|old| old.ty() == new.ty()));
        // SAFETY: it is an instruction with such an operand.
        unsafe { LLVMSetOperand(self.instruction().as_value_ref(), index, new.0) }
    }

    /// One for each use. The uses must not change during the walk.
    pub fn users(self) -> impl Iterator<Item = Self> {
        // SAFETY: each step starts from one of the value's uses.
        unsafe {
            let uses = successors(present(LLVMGetFirstUse(self.0)), |&found| present(LLVMGetNextUse(found)));
            uses.map(|found| Self::new(LLVMGetUser(found)))
        }
    }

    pub fn is_used(self) -> bool {
        self.users().next().is_some()
    }

    pub fn replace_with(self, new: Self) {
        assert!(self.ty() == new.ty());
        // SAFETY: the types are the same.
        unsafe { LLVMReplaceAllUsesWith(self.0, new.0) }
    }

    pub fn erase(self) {
        assert!(!self.is_used());
        self.instruction().erase_from_basic_block();
    }

    /// The next instruction of the block.
    pub fn next(self) -> Option<Self> {
        self.instruction().get_next_instruction().map(Self::of)
    }

    pub fn block(self) -> Block {
        self.instruction().get_parent().expect("the instruction is in a block")
    }

    pub fn function(self) -> Function {
        Function(self.block().get_parent().expect("the block is in a function"))
    }

    /// Moves this instruction and the rest of its block to a new one, which the old one jumps to.
    pub fn split_block(self) -> Block {
        lathe_split_block(self.instruction())
    }

    /// `None` for anything but an instruction.
    pub fn location(self) -> Option<Location> {
        self.as_instruction()?.get_debug_location()
    }

    /// Of a terminator, one for each edge.
    pub fn successors(self) -> Vec<Block> {
        assert!(self.is(LLVMIsATerminatorInst));
        // SAFETY: it is a terminator, and has that many.
        unsafe {
            (0..LLVMGetNumSuccessors(self.0)).filter_map(|edge| Block::new(LLVMGetSuccessor(self.0, edge))).collect()
        }
    }

    /// Makes a terminator go to `new` where it went to `old`. The phis there are not told.
    pub fn redirect(self, old: Block, new: Block) {
        for (edge, _) in (0..).zip(self.successors()).filter(|&(_, to)| to == old) {
            // SAFETY: it is a terminator with this edge.
            unsafe { LLVMSetSuccessor(self.0, edge, new.as_mut_ptr()) }
        }
    }

    pub fn as_plain_load(self) -> Option<Access> {
        self.is(LLVMIsALoadInst).then(|| self.plain_access(0))?
    }

    /// The access, if this is a plain store of `value`.
    pub fn as_plain_store_of(self, value: Self) -> Option<Access> {
        (self.is(LLVMIsAStoreInst) && self.operand(0) == Some(value)).then(|| self.plain_access(1))?
    }

    fn plain_access(self, pointer: u32) -> Option<Access> {
        let access = self.instruction();
        let is_plain =
            !access.get_volatile().ok()? && access.get_atomic_ordering().ok()? == inkwell::AtomicOrdering::NotAtomic;
        is_plain.then_some(Access { pointer: self.operand(pointer)?, align: access.get_alignment().ok()?.into() })
    }

    /// What a pointer is an offset, cast or alias of, looking through steps of these kinds.
    pub fn origin(self, through: &[Kind]) -> Self {
        // Unreachable code may contain a cycle.
        const STEPS: usize = 32;
        let step = |value: &Self| value.operand(0).filter(|_| through.iter().any(|&kind| value.is(kind)));
        successors(Some(self), step).take(STEPS).last().unwrap_or(self)
    }

    /// Removes metadata of these kinds from a function, a variable or an instruction.
    pub fn drop_metadata(self, kinds: &[&str]) {
        for kind in kinds.iter().map(|name| self.ty().context().get_kind_id(name)) {
            // SAFETY: each kind of value gets its own function.
            unsafe {
                match self.is(LLVMIsAGlobalObject) {
                    true => LLVMGlobalEraseMetadata(self.0, kind),
                    false => LLVMSetMetadata(self.instruction().as_value_ref(), kind, std::ptr::null_mut()),
                }
            }
        }
    }
}

/// A phi may have any type, so inkwell's will not do.
impl Phi {
    pub fn value(self) -> Value {
        self.0
    }

    pub fn add(self, from: Block, value: Value) {
        assert!(value.ty() == self.0.ty());
        // SAFETY: it is a phi, and both lists have one entry.
        unsafe { LLVMAddIncoming(self.0.0, &mut value.raw(), &mut from.as_mut_ptr(), 1) }
    }

    pub fn edges(self) -> impl Iterator<Item = (Block, Value)> {
        // SAFETY: it is a phi, and has a block for each operand.
        let block = move |edge| unsafe { Block::new(LLVMGetIncomingBlock(self.0.0, edge)) };
        (0..).map_while(move |edge| self.0.operand(edge).and_then(|value| Some((block(edge)?, value))))
    }

    pub fn incoming(self, from: Block) -> Value {
        self.edges().find(|edge| edge.0 == from).expect("the block is a predecessor").1
    }

    /// On every edge from that block.
    pub fn set_incoming(self, from: Block, value: Value) {
        let edges = (0..).zip(self.edges()).filter(|(_, edge)| edge.0 == from);
        edges.for_each(|(index, _)| self.value().set_operand(index, value));
    }
}
