//! The module being lowered, and what it says about its target.

use super::read::DESCRIPTION;
use super::shim;
use super::value::{Function, Value};
use crate::calls::{Environment, Lowered, refuse};
use crate::llvm::ffi::Text;
use crate::llvm::import::present;
use lathe_abi::{Float, Repr};
use llvm_sys::LLVMLinkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
use llvm_sys::{core::*, prelude::*, target::*};
use std::ffi::{CStr, c_void};

/// A module that is live and that only this thread uses. All other handles come from one.
#[derive(Clone, Copy)]
pub struct Module {
    raw: LLVMModuleRef,
    pub context: LLVMContextRef,
    pub layout: LLVMTargetDataRef,
    /// The address space of the stack.
    pub stack_space: u32,
}

impl Module {
    /// # Safety
    /// The module must stay live, and untouched by others, while this or any handle from it is used.
    pub unsafe fn new(raw: LLVMModuleRef) -> Self {
        // SAFETY: the caller's promise; the layout's text ends with a null.
        unsafe {
            let text = CStr::from_ptr(LLVMGetDataLayoutStr(raw)).to_string_lossy();
            let stack_space = text.split('-').find_map(|entry| entry.strip_prefix('A')?.parse().ok()).unwrap_or(0);
            Self { raw, context: LLVMGetModuleContext(raw), layout: LLVMGetModuleDataLayout(raw), stack_space }
        }
    }

    pub fn functions(self) -> impl Iterator<Item = Function> {
        // SAFETY: the module is live, and each step starts from one of its functions.
        let first = present(unsafe { LLVMGetFirstFunction(self.raw) });
        // SAFETY: as above.
        let all = std::iter::successors(first, |&function| present(unsafe { LLVMGetNextFunction(function) }));
        all.filter_map(|function| Value::new(function).as_function())
    }

    pub fn variables(self) -> impl Iterator<Item = Variable> {
        // SAFETY: the module is live, and the name is passed with its length.
        let (first, description) = unsafe {
            let kind = LLVMGetMDKindIDInContext(self.context, DESCRIPTION.as_ptr().cast(), DESCRIPTION.len() as u32);
            (present(LLVMGetFirstGlobal(self.raw)), kind)
        };
        // SAFETY: each step starts from one of its variables.
        let all = std::iter::successors(first, |&variable| present(unsafe { LLVMGetNextGlobal(variable) }));
        all.map(move |raw| Variable { value: Value::new(raw), context: self.context, description })
    }

    /// Adds `!{ptr @symbol, !"text"}` to the named metadata `list`.
    pub fn annotate(self, list: &CStr, symbol: Value, text: &str) {
        // SAFETY: all handles are of this module's context, and the lengths are those of the text and the array.
        unsafe {
            let text = LLVMMDStringInContext2(self.context, text.as_ptr().cast(), text.len());
            let node = LLVMMDNodeInContext2(self.context, [LLVMValueAsMetadata(symbol.0), text].as_mut_ptr(), 2);
            LLVMAddNamedMetadataOperand(self.raw, list.as_ptr(), LLVMMetadataAsValue(self.context, node));
        }
    }

    pub fn error(self, message: &str) {
        // SAFETY: the message outlives the call.
        unsafe { shim::lathe_module_error(self.raw, Text::new(message)) }
    }

    pub fn environment(self) -> Environment {
        // SAFETY: the triple ends with a null. Each flag's kind is checked before it is read.
        unsafe {
            let string = |flag| Text::fetch(|size| LLVMGetMDString(flag, size));
            let number = |flag| {
                let mut constant = std::ptr::null_mut();
                LLVMGetMDNodeOperands(present(LLVMIsAValueAsMetadata(flag))?, &mut constant);
                Some(LLVMConstIntGetZExtValue(present(LLVMIsAConstantInt(constant))?))
            };
            Environment {
                triple: CStr::from_ptr(LLVMGetTarget(self.raw)).to_string_lossy().into_owned(),
                abi_name: self.flag("target-abi").map(string).filter(|name| !name.is_empty()),
                register_parameters: self.flag("NumRegisterParameters").and_then(number).unwrap_or(0),
                short_double_align: self.align_of(self.export(&Repr::Float(Float::Double))) == 4,
            }
        }
    }

    fn flag(self, name: &str) -> Option<LLVMValueRef> {
        // SAFETY: the name is passed with its length, and only metadata that exists is wrapped.
        unsafe {
            let flag = present(LLVMGetModuleFlag(self.raw, name.as_ptr().cast(), name.len()))?;
            Some(LLVMMetadataAsValue(self.context, flag))
        }
    }

    /// The features that a processor and a `+a,-b` list turn on or imply; none if the host lacks the backend.
    pub fn implied_features(self, cpu: &str, features: &str) -> Vec<String> {
        unsafe extern "C" fn push(list: *mut c_void, feature: Text) {
            // SAFETY: `list` is `found` below, and the name is in the backend's static table.
            unsafe { (*list.cast::<Vec<String>>()).push(feature.read()) }
        }
        let mut found = Vec::<String>::new();
        // SAFETY: the texts and the list outlive the call.
        unsafe {
            shim::lathe_each_feature(self.raw, Text::new(cpu), Text::new(features), push, (&raw mut found).cast())
        };
        found
    }
}

/// A global variable. LLVM's C API cannot give one an attribute, so its description is metadata.
#[derive(Clone, Copy)]
pub struct Variable {
    pub value: Value,
    context: LLVMContextRef,
    /// The kind of that metadata.
    description: u32,
}

impl Variable {
    pub fn is_local(self) -> bool {
        // SAFETY: it is a global.
        matches!(unsafe { LLVMGetLinkage(self.value.0) }, LLVMInternalLinkage | LLVMPrivateLinkage)
    }

    pub fn description(self) -> Lowered<Option<String>> {
        // SAFETY: the entries are indexed within their count and then freed. A node's operands are counted before
        // they are fetched, and the kind of the one operand is checked before it is read.
        unsafe {
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(self.value.0, &mut count);
            let found = (0..count as u32).find(|&i| LLVMValueMetadataEntriesGetKind(entries, i) == self.description);
            let node =
                found.map(|i| LLVMMetadataAsValue(self.context, LLVMValueMetadataEntriesGetMetadata(entries, i)));
            LLVMDisposeValueMetadataEntries(entries);
            let Some(node) = node else { return Ok(None) };
            let mut operand = std::ptr::null_mut();
            if LLVMGetMDNodeNumOperands(node) == 1 {
                LLVMGetMDNodeOperands(node, &mut operand);
            }
            match present(LLVMIsAMDString(operand)) {
                Some(text) => Ok(Some(Text::fetch(|size| LLVMGetMDString(text, size)))),
                None => refuse("!c-type must be a node of one string, such as !{!\"i32\"}"),
            }
        }
    }

    pub fn remove_description(self) {
        // SAFETY: it is a global.
        unsafe { LLVMGlobalEraseMetadata(self.value.0, self.description) }
    }
}
