//! The functions of the C++ shim in `plugin/shim`. Those that accept any handles of their types are `safe`.

use super::handle::{Block, Function, Text, Type, Value};
use inkwell::values::InstructionValue;
use llvm_sys::prelude::{LLVMBuilderRef, LLVMMetadataRef, LLVMValueRef};
use std::{ffi::c_char, ffi::c_void, ptr::NonNull};

/// The shim's `Host`: the function being compiled and its analysis manager. Only the shim makes one, and like a
/// handle it is used only during that run.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Host(NonNull<c_void>);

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
pub struct Operation<'a> {
    pub kind: OperationKind,
    pub name: Text<'a>,
    pub predicate: u32,
    pub result: Type,
    pub operands: *const Value,
    pub operand_count: usize,
    pub second_is_splat: bool,
}

/// A loop to copy into a function of its own.
#[repr(C)]
pub struct Outline<'a> {
    /// The header first.
    pub blocks: *const Block,
    pub block_count: usize,
    /// One for each phi of the header.
    pub starts: *const Value,
    pub private_slots: *const Value,
    pub slot_count: usize,
    /// The exits whose returns get `!lathe.panic`.
    pub panics: *const Block,
    pub panic_count: usize,
    pub name: Text<'a>,
    pub features: Text<'a>,
    pub processor: Text<'a>,
}

unsafe extern "C" {
    pub safe fn lathe_can_have_versions(function: Function) -> bool;
    pub safe fn lathe_probe_new(host: Host, features: Text, processor: Text) -> Host;
    pub fn lathe_probe_free(probe: Host);
    pub safe fn lathe_host_function(host: Host) -> Function;
    pub fn lathe_can_outline(host: Host, blocks: *const Block, count: usize) -> bool;
    pub fn lathe_outline(host: Host, request: &Outline, builder: LLVMBuilderRef) -> Function;

    pub safe fn lathe_registers(host: Host) -> Registers;
    pub fn lathe_cost(host: Host, operation: &Operation, latency: bool) -> i64;
    pub fn lathe_has_masked(host: Host, name: Text, data: Type, align: u32) -> bool;
    pub safe fn lathe_heat(host: Host, block: Block) -> f32;
    pub safe fn lathe_is_legal(host: Host, ty: Type) -> bool;
    pub fn lathe_features(host: Host, features: *const Text, count: usize) -> u32;
    pub fn lathe_is_library_call(host: Host, call: LLVMValueRef) -> bool;
    pub safe fn lathe_vector_function(host: Host, name: Text, lanes: u32, variant: &mut Text<'static>);
    pub fn lathe_may_alias(
        host: Host,
        a: Value,
        base_a: Value,
        b: Value,
        base_b: Value,
        declarations: *const Value,
        count: usize,
    ) -> bool;

    pub fn lathe_diagnose(
        host: Host,
        severity: Severity,
        pass: *const c_char,
        message: Text,
        block: Option<Block>,
        location: LLVMMetadataRef,
    );
    pub safe fn lathe_shows_misses(host: Host, pass: Text) -> bool;
    pub safe fn lathe_profiled_runs(host: Host, block: Block, runs: &mut u64) -> bool;
    pub fn lathe_effects(inst: LLVMValueRef) -> u8;
    pub fn lathe_alignment_bits(host: Host, pointer: LLVMValueRef) -> u8;
    pub fn lathe_dereferenceable(host: Host, pointer: LLVMValueRef) -> u64;
    pub fn lathe_range(value: LLVMValueRef, bounds: &mut [LLVMValueRef; 2]) -> bool;
    pub safe fn lathe_instruction_count(function: Function) -> usize;
    pub safe fn lathe_has_loops(host: Host) -> bool;
    pub fn lathe_constant_array(pointer: LLVMValueRef, bytes: &mut Text<'static>);
    pub fn lathe_constant_words(constant: LLVMValueRef, words: *mut u64);
    pub safe fn lathe_address_bits(host: Host, space: u32) -> u32;
    pub fn lathe_copy_blocks(blocks: *mut Block, count: usize, values: *mut Value, value_count: usize);
    pub fn lathe_confine_scopes(blocks: *const Block, count: usize);
    pub safe fn lathe_keep_vectors_legal(value: Value);
    pub safe fn lathe_drop_poison_promises(inst: InstructionValue<'static>);
    pub fn lathe_add_loop_properties(latch: Value, added: *const LLVMMetadataRef, count: usize);
    pub safe fn lathe_forget_memory_promises(function: Function);
}
