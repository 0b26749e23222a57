//! The functions of the C++ shim in `plugin/shim`.

use llvm_sys::prelude::*;
use std::ffi::c_char;

/// The shim's `Host`: the function being compiled and its analysis manager.
#[repr(C)]
pub struct Host([u8; 0]);

/// Borrowed bytes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Text {
    pub data: *const c_char,
    pub size: usize,
}

impl Text {
    pub fn new(text: &str) -> Self {
        Self { data: text.as_ptr().cast(), size: text.len() }
    }

    /// The text of one of LLVM's functions that return a pointer and store a length.
    ///
    /// # Safety
    /// `get` must return null or that many readable bytes.
    pub unsafe fn fetch<Size: Default + TryInto<usize>>(get: impl FnOnce(*mut Size) -> *const c_char) -> String {
        let mut size = Size::default();
        let data = get(&mut size);
        // SAFETY: the caller's promise.
        unsafe { Self { data, size: size.try_into().unwrap_or(0) }.read() }
    }

    /// # Safety
    /// The bytes must still be readable.
    pub unsafe fn read(self) -> String {
        if self.data.is_null() {
            return String::new();
        }
        // SAFETY: the caller's promise.
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(self.data.cast(), self.size) }).into_owned()
    }
}

#[repr(u32)]
#[derive(Clone, Copy)]
pub enum Severity {
    Passed,
    Missed,
    Warning,
    Error,
}

#[repr(C)]
pub struct Registers {
    pub fixed_bits: u32,
    pub scalable_bits: u32,
    pub count: u32,
    pub tuning_vscale: u32,
    pub floats_are_unsafe: bool,
}

#[repr(u32)]
pub enum OperationKind {
    Arithmetic,
    Cast,
    Compare,
    Select,
    Load,
    Store,
    Extract,
    Insert,
    Permute,
    Call,
}

#[repr(C)]
pub struct Operation {
    pub kind: OperationKind,
    pub name: Text,
    pub predicate: u32,
    pub result: LLVMTypeRef,
    pub operands: *const LLVMValueRef,
    pub operand_count: usize,
    pub second_is_splat: bool,
}

/// A loop to copy into a function of its own.
#[repr(C)]
pub struct Outline {
    /// The header first.
    pub blocks: *const LLVMBasicBlockRef,
    pub block_count: usize,
    /// One for each phi of the header.
    pub starts: *const LLVMValueRef,
    pub private_slots: *const LLVMValueRef,
    pub slot_count: usize,
    /// The exits whose returns get `!lathe.panic`.
    pub panics: *const LLVMBasicBlockRef,
    pub panic_count: usize,
    pub name: Text,
    pub features: Text,
    pub processor: Text,
}

unsafe extern "C" {
    pub fn lathe_can_have_versions(function: LLVMValueRef) -> bool;
    pub fn lathe_probe_new(host: *mut Host, features: Text, processor: Text) -> *mut Host;
    pub fn lathe_probe_free(probe: *mut Host);
    pub fn lathe_host_function(host: *mut Host) -> LLVMValueRef;
    pub fn lathe_can_outline(host: *mut Host, blocks: *const LLVMBasicBlockRef, count: usize) -> bool;
    pub fn lathe_outline(host: *mut Host, request: &Outline, builder: LLVMBuilderRef) -> LLVMValueRef;

    pub fn lathe_registers(host: *mut Host) -> Registers;
    pub fn lathe_cost(host: *mut Host, operation: &Operation, latency: bool) -> i64;
    pub fn lathe_has_masked(host: *mut Host, name: Text, data: LLVMTypeRef, align: u32) -> bool;
    pub fn lathe_heat(host: *mut Host, block: LLVMBasicBlockRef) -> f32;
    pub fn lathe_is_legal(host: *mut Host, ty: LLVMTypeRef) -> bool;
    pub fn lathe_features(host: *mut Host, features: *const Text, count: usize) -> u32;
    pub fn lathe_is_library_call(host: *mut Host, call: LLVMValueRef) -> bool;
    pub fn lathe_vector_function(host: *mut Host, name: Text, lanes: u32, variant: &mut Text);
    pub fn lathe_may_alias(
        host: *mut Host,
        a: LLVMValueRef,
        base_a: LLVMValueRef,
        b: LLVMValueRef,
        base_b: LLVMValueRef,
        declarations: *const LLVMValueRef,
        count: usize,
    ) -> bool;

    pub fn lathe_diagnose(
        host: *mut Host,
        severity: Severity,
        pass: *const c_char,
        message: Text,
        block: LLVMBasicBlockRef,
        location: LLVMMetadataRef,
    );
    pub fn lathe_shows_misses(host: *mut Host, pass: Text) -> bool;
    pub fn lathe_profiled_runs(host: *mut Host, block: LLVMBasicBlockRef, runs: &mut u64) -> bool;
    pub fn lathe_effects(inst: LLVMValueRef) -> u8;
    pub fn lathe_alignment_bits(host: *mut Host, pointer: LLVMValueRef) -> u8;
    pub fn lathe_dereferenceable(host: *mut Host, pointer: LLVMValueRef) -> u64;
    pub fn lathe_range(value: LLVMValueRef, bounds: &mut [LLVMValueRef; 2]) -> bool;
    pub fn lathe_instruction_count(function: LLVMValueRef) -> usize;
    pub fn lathe_has_loops(host: *mut Host) -> bool;
    pub fn lathe_constant_array(pointer: LLVMValueRef, bytes: &mut Text);
    pub fn lathe_constant_words(constant: LLVMValueRef, words: *mut u64);
    pub fn lathe_address_bits(host: *mut Host, space: u32) -> u32;
    pub fn lathe_build_intrinsic(
        builder: LLVMBuilderRef,
        name: Text,
        result: LLVMTypeRef,
        args: *const LLVMValueRef,
        count: usize,
        align: u32,
    ) -> LLVMValueRef;
    pub fn lathe_split_block(first: LLVMValueRef) -> LLVMBasicBlockRef;
    pub fn lathe_replace_predecessor(block: LLVMBasicBlockRef, old: LLVMBasicBlockRef, new: LLVMBasicBlockRef);
    pub fn lathe_copy_blocks(
        blocks: *mut LLVMBasicBlockRef,
        count: usize,
        values: *mut LLVMValueRef,
        value_count: usize,
    );
    pub fn lathe_confine_scopes(blocks: *const LLVMBasicBlockRef, count: usize);
    pub fn lathe_keep_vectors_legal(value: LLVMValueRef);
    pub fn lathe_drop_poison_promises(inst: LLVMValueRef);
    pub fn lathe_add_loop_properties(latch: LLVMValueRef, added: *const LLVMMetadataRef, count: usize);
    pub fn lathe_forget_memory_promises(function: LLVMValueRef);
}
