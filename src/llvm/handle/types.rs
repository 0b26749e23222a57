//! Types.

use super::Value;
use inkwell::context::ContextRef;
use inkwell::types::{AnyTypeEnum, AsTypeRef, BasicTypeEnum, FunctionType};
use llvm_sys::{LLVMTypeKind, LLVMTypeKind::*, core::*, prelude::*};

/// It lives as long as its context.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type(LLVMTypeRef);

impl Type {
    /// # Safety
    /// It must be a type of the running pass's context.
    pub unsafe fn new(raw: LLVMTypeRef) -> Self {
        Self(raw)
    }

    pub fn of(ty: impl AsTypeRef) -> Self {
        Self(ty.as_type_ref())
    }

    pub fn raw(self) -> LLVMTypeRef {
        self.0
    }

    pub fn kind(self) -> LLVMTypeKind {
        // SAFETY: every type has one.
        unsafe { super::release::type_kind(self.0) }
    }

    /// inkwell must not meet a kind that a later LLVM has added.
    pub(super) fn assert_known(self) {
        assert!(self.kind() != LLVMTargetExtTypeKind, "nothing is computed with a type that Lathe does not know");
    }

    pub fn context(self) -> ContextRef<'static> {
        // SAFETY: the context outlives the pass.
        unsafe { ContextRef::new(LLVMGetTypeContext(self.0)) }
    }

    /// Panics unless ordinary values can have this type.
    pub fn basic(self) -> BasicTypeEnum<'static> {
        self.any().try_into().expect("values can have this type")
    }

    pub(super) fn any(self) -> AnyTypeEnum<'static> {
        self.assert_known();
        // SAFETY: the constructor checks the kind.
        unsafe { AnyTypeEnum::new(self.0) }
    }

    pub fn is_void(self) -> bool {
        self.kind() == LLVMVoidTypeKind
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == LLVMPointerTypeKind
    }

    pub fn is_array(self) -> bool {
        self.kind() == LLVMArrayTypeKind
    }

    pub fn zero(self) -> Value {
        Value::of(self.basic().const_zero())
    }

    pub fn poison(self) -> Value {
        // SAFETY: `basic` checks that values can have the type.
        unsafe { Value::new(LLVMGetPoison(self.basic().as_type_ref())) }
    }

    pub fn undefined(self) -> Value {
        // SAFETY: `basic` checks that values can have the type.
        unsafe { Value::new(LLVMGetUndef(self.basic().as_type_ref())) }
    }

    pub fn structure(fields: &[Self]) -> Self {
        Self::of(fields[0].context().struct_type(&Vec::from_iter(fields.iter().map(|field| field.basic())), false))
    }

    /// inkwell's arrays are shorter than 2^32.
    pub fn array(self, length: u64) -> Self {
        // SAFETY: `basic` checks that an array can hold it.
        Self(unsafe { LLVMArrayType2(self.basic().as_type_ref(), length) })
    }

    pub fn vector(self, lanes: u32, is_scalable: bool) -> Self {
        macro_rules! vector_of {
            ($lane:ident) => {
                if is_scalable { Self::of($lane.scalable_vec_type(lanes)) } else { Self::of($lane.vec_type(lanes)) }
            };
        }
        match self.basic() {
            BasicTypeEnum::IntType(lane) => vector_of!(lane),
            BasicTypeEnum::FloatType(lane) => vector_of!(lane),
            BasicTypeEnum::PointerType(lane) => vector_of!(lane),
            _ => panic!("a lane is a scalar"),
        }
    }

    /// The type of a function that returns this one.
    pub fn function(self, parameters: &[Self], is_variadic: bool) -> FunctionType<'static> {
        use inkwell::types::BasicType;
        let parameters = Vec::from_iter(parameters.iter().map(|ty| ty.basic().into()));
        match self.any() {
            AnyTypeEnum::VoidType(void) => void.fn_type(&parameters, is_variadic),
            _ => self.basic().fn_type(&parameters, is_variadic),
        }
    }
}
