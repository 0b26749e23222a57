//! The module being lowered, and what it says about its target.

use super::read::DESCRIPTION;
use crate::calls::{Environment, Lowered, refuse};
use crate::llvm::handle::release;
use crate::llvm::handle::{Module, Text, Value, present};
use inkwell::{module::Linkage, values::GlobalValue};
use lathe_abi::{Float, Repr};
use llvm_sys::{core::*, prelude::*};
use std::ffi::c_void;

unsafe extern "C" {
    fn lathe_each_feature(module: Module, cpu: Text, features: Text, found: Receive, receiver: *mut c_void);
}

type Receive = unsafe extern "C" fn(*mut c_void, Text);

impl Module {
    /// The address space of the stack.
    pub fn stack_space(self) -> u32 {
        self.data_layout().split('-').find_map(|entry| entry.strip_prefix('A')?.parse().ok()).unwrap_or(0)
    }

    pub fn variables(self) -> impl Iterator<Item = Variable> {
        let all = std::iter::successors(self.inkwell().get_first_global(), |variable| variable.get_next_global());
        all.map(|global| Variable { value: Value::of(global), global })
    }

    /// Adds `!{ptr @symbol, !"text"}` to the named metadata `list`.
    pub fn annotate(self, list: &str, symbol: Value, text: &str) {
        let node = self.context().metadata_node(&[symbol.basic().into(), self.context().metadata_string(text).into()]);
        self.inkwell().add_global_metadata(list, &node).expect("it is a node");
    }

    pub fn environment(self) -> Environment {
        // SAFETY: each flag's kind is checked before it is read.
        unsafe {
            let string = |flag| Text::fetch(|size| LLVMGetMDString(flag, size));
            let number = |flag| {
                let mut constant = std::ptr::null_mut();
                LLVMGetMDNodeOperands(present(LLVMIsAValueAsMetadata(flag))?, &mut constant);
                Some(LLVMConstIntGetZExtValue(present(LLVMIsAConstantInt(constant))?))
            };
            Environment {
                triple: self.triple(),
                release: release::major_version(),
                abi_name: self.flag("target-abi").map(string).filter(|name| !name.is_empty()),
                register_parameters: self.flag("NumRegisterParameters").and_then(number).unwrap_or(0),
                short_double_align: self.align_of(self.export(&Repr::Float(Float::Double))) == 4,
            }
        }
    }

    fn flag(self, name: &str) -> Option<LLVMValueRef> {
        // SAFETY: the name is passed with its length, and only metadata that exists is wrapped.
        unsafe {
            let flag = present(LLVMGetModuleFlag(self.raw(), name.as_ptr().cast(), name.len()))?;
            Some(LLVMMetadataAsValue(self.context().raw(), flag))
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
        unsafe { lathe_each_feature(self, Text::new(cpu), Text::new(features), push, (&raw mut found).cast()) };
        found
    }
}

/// A global variable. LLVM's C API cannot give one an attribute, so its description is metadata.
#[derive(Clone, Copy)]
pub struct Variable {
    pub value: Value,
    global: GlobalValue<'static>,
}

impl Variable {
    pub fn is_local(self) -> bool {
        matches!(self.global.get_linkage(), Linkage::Internal | Linkage::Private)
    }

    pub fn description(self) -> Lowered<Option<String>> {
        let context = self.value.ty().context();
        let kind = context.get_kind_id(DESCRIPTION);
        // SAFETY: the entries are indexed within their count and then freed. A node's operands are counted before
        // they are fetched, and the kind of the one operand is checked before it is read.
        unsafe {
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(self.value.raw(), &mut count);
            let found = (0..count as u32).find(|&i| LLVMValueMetadataEntriesGetKind(entries, i) == kind);
            let node =
                found.map(|i| LLVMMetadataAsValue(context.raw(), LLVMValueMetadataEntriesGetMetadata(entries, i)));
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
        self.value.drop_metadata(&[DESCRIPTION]);
    }
}
