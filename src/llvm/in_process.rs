//! `lathe_run_passes` of `include/lathe.h`. `plugin/shim/in_process.cpp` builds and runs the pipeline.
//!
//! All that can be refused is checked before the first pass runs, so a refused module is unchanged.

use super::handle::{Module, Text, present};
use super::{calls, entry};
use itertools::Itertools;
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::target::{LLVMDisposeTargetData, LLVMSetModuleDataLayout};
use llvm_sys::{core::*, prelude::*, target_machine::*};
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;

/// What separates the passes of a pipeline.
const PUNCTUATION: [char; 3] = [',', '(', ')'];

#[derive(Default)]
struct Errors(Vec<String>);

unsafe extern "C" {
    fn lathe_run_pipeline(
        module: LLVMModuleRef,
        text: Text,
        machine: LLVMTargetMachineRef,
        errors: *mut c_void,
    ) -> bool;
    fn lathe_infer_data_layout(module: LLVMModuleRef);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lathe_run_passes(
    module: LLVMModuleRef,
    pipeline: *const c_char,
    machine: LLVMTargetMachineRef,
    error: Option<&mut *mut c_char>,
) -> LLVMBool {
    // SAFETY: the header asks the same of the caller.
    let errors = unsafe { run(module, pipeline, machine) }.unwrap_or_else(|cause| vec![format!("lathe: {cause}")]);
    if let Some(error) = error {
        let message = CString::new(errors.iter().unique().join("\n").replace('\0', "\\00")).unwrap_or_default();
        // SAFETY: the message ends with a null, and is copied.
        *error = if errors.is_empty() { null_mut() } else { unsafe { LLVMCreateMessage(message.as_ptr()) } };
    }
    LLVMBool::from(!errors.is_empty())
}

/// Gives what the passes reported, or what is wrong with the arguments.
///
/// # Safety
/// Each argument is null or live, and no other thread uses the module's context or the machine.
unsafe fn run(
    module: LLVMModuleRef,
    pipeline: *const c_char,
    given: LLVMTargetMachineRef,
) -> Result<Vec<String>, String> {
    present(module).ok_or("the module is null")?;
    present(pipeline.cast_mut()).ok_or("the pipeline is null")?;
    // SAFETY: the caller's promise; the texts that LLVM lends are copied before the module changes.
    unsafe {
        let pipeline =
            CStr::from_ptr(pipeline).to_str().map_err(|cause| format!("the pipeline is not UTF-8: {cause}"))?;
        let pipeline: String = pipeline.split_inclusive(PUNCTUATION).map(without_spaces).collect();
        if pipeline.is_empty() {
            return Err("the pipeline is empty".to_owned());
        }
        verify(module)?;
        let triple = CStr::from_ptr(LLVMGetTarget(module)).to_owned();
        let layout = CStr::from_ptr(LLVMGetDataLayoutStr(module)).to_owned();
        let own = if given.is_null() { OwnMachine::for_triple(&triple) } else { None };
        let machine = own.as_ref().map_or(given, |own| own.0);
        complete_target(module, given)?;

        let mut errors = Errors::default();
        if !lathe_run_pipeline(module, Text::new(&pipeline), machine, (&raw mut errors).cast()) {
            LLVMSetTarget(module, triple.as_ptr());
            LLVMSetDataLayout(module, layout.as_ptr());
        }
        Ok(errors.0)
    }
}

/// One pass and the punctuation after it.
fn without_spaces(part: &str) -> String {
    let pass = part.trim_end_matches(PUNCTUATION);
    [pass.trim(), &part[pass.len()..]].concat()
}

/// # Safety
/// The message is null, or LLVM made it for the caller to free.
unsafe fn take_message(message: *mut c_char) -> CString {
    // SAFETY: the caller's promise; the text is copied first.
    unsafe {
        let text = present(message).map(|message| CStr::from_ptr(message).to_owned()).unwrap_or_default();
        LLVMDisposeMessage(message);
        text
    }
}

/// LLVM's passes crash on invalid IR.
///
/// # Safety
/// The module is live.
unsafe fn verify(module: LLVMModuleRef) -> Result<(), String> {
    let mut message = null_mut();
    // SAFETY: the caller's promise; the verifier always stores a message.
    let (invalid, message) = unsafe {
        (
            LLVMVerifyModule(module, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message),
            take_message(message),
        )
    };
    if invalid == 0 { Ok(()) } else { Err(format!("the module is invalid: {}", message.to_string_lossy().trim_end())) }
}

/// Fills in a missing triple and data layout, as opt does. After an error the module is unchanged.
///
/// # Safety
/// The module is live, and the machine is null or live.
unsafe fn complete_target(module: LLVMModuleRef, machine: LLVMTargetMachineRef) -> Result<(), String> {
    // SAFETY: the caller's promise; the module's triple is not read after it has been set.
    unsafe {
        let triple = CStr::from_ptr(LLVMGetTarget(module));
        let lacks_layout = CStr::from_ptr(LLVMGetDataLayoutStr(module)).is_empty();
        if machine.is_null() {
            if lacks_layout {
                lathe_infer_data_layout(module);
            }
            return Ok(());
        }
        let theirs = take_message(LLVMGetTargetMachineTriple(machine));
        if triple.is_empty() {
            LLVMSetTarget(module, theirs.as_ptr());
        } else if backend(triple) != backend(&theirs) {
            return Err(format!("the module is for {triple:?}, but the target machine is for {theirs:?}"));
        }
        if lacks_layout {
            let layout = LLVMCreateTargetDataLayout(machine);
            LLVMSetModuleDataLayout(module, layout);
            LLVMDisposeTargetData(layout);
        }
        Ok(())
    }
}

/// The backend for a triple, if the program has initialized it.
fn backend(triple: &CStr) -> Option<LLVMTargetRef> {
    let mut found = null_mut();
    // SAFETY: the triple ends with a null, and the message is optional.
    unsafe { LLVMGetTargetFromTriple(triple.as_ptr(), &mut found, null_mut()) };
    present(found)
}

/// A machine for a caller that gave none. Each function's attributes choose its processor.
struct OwnMachine(LLVMTargetMachineRef);

impl OwnMachine {
    fn for_triple(triple: &CStr) -> Option<Self> {
        // SAFETY: the backend is a registered one, and the options live until the machine has been made from them.
        unsafe {
            let backend = backend(triple)?;
            let options = LLVMCreateTargetMachineOptions();
            let machine = LLVMCreateTargetMachineWithOptions(backend, triple.as_ptr(), options);
            LLVMDisposeTargetMachineOptions(options);
            present(machine).map(Self)
        }
    }
}

impl Drop for OwnMachine {
    fn drop(&mut self) {
        // SAFETY: nothing else owns it, and the pipeline that borrowed it has ended.
        unsafe { LLVMDisposeTargetMachine(self.0) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn lathe_errors_add(errors: &mut Errors, message: Text) {
    errors.0.push(message.read());
}

#[unsafe(no_mangle)]
extern "C" fn lathe_check_pipeline(errors: &mut Errors, module: Module, expanded: Text) -> bool {
    let expanded = expanded.read();
    let mut passes = expanded.split(PUNCTUATION);
    errors.0.extend(passes.clone().filter_map(entry::option_error).map(|error| format!("lathe: {error}")));
    if passes.any(|pass| pass == calls::PASS) {
        errors.0.extend(calls::refusal(module));
    }
    errors.0.is_empty()
}
