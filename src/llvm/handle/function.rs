//! Functions and calls.

use super::{Builder, Module, Type, Value, block_before, instructions, replace_predecessor};
use inkwell::module::Linkage;
use inkwell::types::{AsTypeRef, FunctionType};
use inkwell::values::{CallSiteValue, FunctionValue};
use llvm_sys::{LLVMTailCallKind, core::*};

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function(pub FunctionValue<'static>);

/// A `call`, `invoke` or `callbr`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Call(pub CallSiteValue<'static>);

unsafe extern "C" {
    safe fn lathe_retype_function(old: Function, ty: FunctionType<'static>) -> Function;
    fn lathe_retype_call(old: Call, ty: FunctionType<'static>, args: *const Value, count: usize) -> Call;
}

/// What a function type says besides its parameters' types.
pub struct Prototype {
    pub ty: FunctionType<'static>,
    pub result: Type,
    /// The number of fixed parameters, if there can be more.
    pub variadic_from: Option<usize>,
}

impl Prototype {
    fn new(ty: FunctionType<'static>) -> Self {
        // SAFETY: a function type has a result, which may be a token.
        let result = unsafe { Type::new(LLVMGetReturnType(ty.as_type_ref())) };
        Self { ty, result, variadic_from: ty.is_var_arg().then(|| ty.count_param_types() as usize) }
    }
}

impl Function {
    pub fn value(self) -> Value {
        Value::of(self.0)
    }

    pub fn module(self) -> Module {
        // SAFETY: a function is in the module that it came from.
        unsafe { Module::new(LLVMGetGlobalParent(self.value().raw())) }
    }

    /// Goes first in the entry block, where it dominates everything.
    pub fn stack_slot(self, bytes: u64, align: u64) -> Value {
        let builder = Builder::at_start_of(self.0.get_first_basic_block().expect("the function has a body"));
        builder.allocate(self.module().byte_array(bytes), None, align)
    }

    pub fn prototype(self) -> Prototype {
        Prototype::new(self.0.get_type())
    }

    pub fn parameters(self) -> Vec<Value> {
        // SAFETY: it is a function, and has that many parameters.
        (0..self.0.count_params()).map(|index| unsafe { Value::new(LLVMGetParam(self.value().raw(), index)) }).collect()
    }

    pub fn convention(self) -> u32 {
        self.0.get_call_conventions()
    }

    pub fn set_convention(self, convention: u32) {
        self.0.set_call_conventions(convention);
    }

    pub fn is_local(self) -> bool {
        matches!(self.0.get_linkage(), Linkage::Internal | Linkage::Private)
    }

    /// None for a declaration. The body must not change during the walk.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.0.get_basic_block_iter().flat_map(instructions)
    }

    pub fn first_instruction(self) -> Option<Value> {
        self.instructions().next()
    }

    /// Moves everything to a new function of type `ty`. This one is left to be erased.
    pub fn retype(self, ty: FunctionType<'static>) -> Self {
        lathe_retype_function(self, ty)
    }

    pub fn erase(self) {
        assert!(!self.value().is_used() && !self.parameters().iter().any(|parameter| parameter.is_used()));
        // SAFETY: nothing uses the function or its parameters.
        unsafe { self.0.delete() }
    }
}

impl Call {
    pub fn value(self) -> Value {
        Value::of(self.0)
    }

    pub fn prototype(self) -> Prototype {
        Prototype::new(self.0.get_called_fn_type())
    }

    pub fn arguments(self) -> Vec<Value> {
        (0..self.0.count_arguments()).filter_map(|index| self.value().operand(index)).collect()
    }

    pub fn callee(self) -> Value {
        let last = self.value().instruction().get_num_operands() - 1;
        self.value().operand(last).expect("the callee is the last operand")
    }

    /// The function that it calls by name or through an alias.
    pub fn direct_callee(self) -> Option<Function> {
        self.callee().origin(&[LLVMIsAGlobalAlias]).as_function()
    }

    pub fn convention(self) -> u32 {
        self.0.get_call_convention()
    }

    pub fn set_convention(self, convention: u32) {
        self.0.set_call_convention(convention);
    }

    fn has_tail_kind(self, kind: LLVMTailCallKind) -> bool {
        self.value().is(LLVMIsACallInst) && self.0.get_tail_call_kind() == kind
    }

    pub fn is_musttail(self) -> bool {
        self.has_tail_kind(LLVMTailCallKind::LLVMTailCallKindMustTail)
    }

    /// Takes back the promise of `tail`, that the callee uses none of the caller's stack slots.
    pub fn drop_tail(self) {
        if self.has_tail_kind(LLVMTailCallKind::LLVMTailCallKindTail) {
            self.0.set_tail_call_kind(LLVMTailCallKind::LLVMTailCallKindNone);
        }
    }

    /// A call like this one, just before it. This one is left to be erased.
    pub fn retype(self, ty: FunctionType<'static>, arguments: &[Value]) -> Self {
        assert!(!self.value().is(LLVMIsACallBrInst));
        // SAFETY: it is a call or an invoke, and the list has its length.
        unsafe { lathe_retype_call(self, ty, arguments.as_ptr(), arguments.len()) }
    }

    /// Gives an invoke's normal edge a block of its own, and returns the jump that ends it.
    pub fn split_normal_edge(self) -> Value {
        let invoke = self.value();
        assert!(invoke.is(LLVMIsAInvokeInst));
        let destination = invoke.successors()[0];
        let edge = block_before(destination, "returned");
        replace_predecessor(destination, invoke.block(), edge);
        invoke.redirect(destination, edge);
        let builder = Builder::at_end_of(edge);
        builder.locate(invoke.location());
        builder.jump(destination)
    }
}
