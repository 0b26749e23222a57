//! The functions of `plugin/shim/calls.cpp`.

use crate::llvm::ffi::Text;
use llvm_sys::prelude::*;
use std::ffi::c_void;

unsafe extern "C" {
    pub fn lathe_module_error(module: LLVMModuleRef, message: Text);
    pub fn lathe_retype_function(old: LLVMValueRef, ty: LLVMTypeRef) -> LLVMValueRef;
    pub fn lathe_retype_call(
        old: LLVMValueRef,
        ty: LLVMTypeRef,
        args: *const LLVMValueRef,
        count: usize,
    ) -> LLVMValueRef;
    pub fn lathe_each_feature(
        module: LLVMModuleRef,
        cpu: Text,
        features: Text,
        found: unsafe extern "C" fn(*mut c_void, Text),
        receiver: *mut c_void,
    );
}
