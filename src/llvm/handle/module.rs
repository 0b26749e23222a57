//! The module that a pass is running on.

use super::{Function, Text, Type};
use inkwell::context::ContextRef;
use llvm_sys::{core::*, prelude::*, target::*};
use std::{ffi::CStr, iter::successors, mem::ManuallyDrop};

/// Any pointer that the shim passes as a module is one.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Module(LLVMModuleRef);

unsafe extern "C" {
    safe fn lathe_module_error(module: Module, message: Text);
}

impl Module {
    /// # Safety
    /// The module must stay live, and untouched by others, while this or any handle from it is used.
    pub unsafe fn new(raw: LLVMModuleRef) -> Self {
        Self(raw)
    }

    pub fn raw(self) -> LLVMModuleRef {
        self.0
    }

    /// inkwell's module frees itself when it is dropped, and this one is the host's.
    pub fn inkwell(self) -> ManuallyDrop<inkwell::module::Module<'static>> {
        // SAFETY: the module is live.
        ManuallyDrop::new(unsafe { inkwell::module::Module::new(self.0) })
    }

    pub fn context(self) -> ContextRef<'static> {
        self.inkwell().get_context()
    }

    pub fn triple(self) -> String {
        // SAFETY: the triple ends with a null, and is copied.
        unsafe { CStr::from_ptr(LLVMGetTarget(self.0)) }.to_string_lossy().into_owned()
    }

    pub fn data_layout(self) -> String {
        self.inkwell().get_data_layout().as_str().to_string_lossy().into_owned()
    }

    pub fn functions(self) -> impl Iterator<Item = Function> {
        successors(self.inkwell().get_first_function(), |function| function.get_next_function()).map(Function)
    }

    pub fn error(self, message: &str) {
        lathe_module_error(self, Text::new(message));
    }

    pub fn void(self) -> Type {
        Type::of(self.context().void_type())
    }

    pub fn pointer(self, address_space: u32) -> Type {
        Type::of(self.context().ptr_type(address_space.try_into().expect("an address space has 24 bits")))
    }

    pub fn bits(self, bits: u32) -> Type {
        let ty = bits.try_into().ok().and_then(|bits| self.context().custom_width_int_type(bits).ok());
        Type::of(ty.expect("LLVM has integers of this width"))
    }

    pub fn byte_array(self, length: u64) -> Type {
        self.bits(8).array(length)
    }

    /// With tail padding.
    pub fn size_of(self, ty: Type) -> u64 {
        self.measure(ty, LLVMABISizeOfType)
    }

    pub fn store_size_of(self, ty: Type) -> u64 {
        self.measure(ty, LLVMStoreSizeOfType)
    }

    pub fn align_of(self, ty: Type) -> u64 {
        self.measure(ty, LLVMABIAlignmentOfType).into()
    }

    /// The type must not be scalable.
    fn measure<T>(self, ty: Type, query: unsafe extern "C" fn(LLVMTargetDataRef, LLVMTypeRef) -> T) -> T {
        // SAFETY: the layout is the live module's, and is asked only about a type that has a size.
        unsafe {
            assert!(LLVMTypeIsSized(ty.raw()) != 0);
            query(LLVMGetModuleDataLayout(self.0), ty.raw())
        }
    }
}
