//! The attributes of a function or a call, or of one of its values.

use super::types::Type;
use super::value::{Call, Function, Value};
use crate::llvm::ffi::Text;
use crate::llvm::import::present;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex, core::*, prelude::*};

#[derive(Clone, Copy)]
pub struct Attributes {
    /// A function or a call.
    owner: Value,
    index: u32,
}

impl From<Function> for Attributes {
    fn from(function: Function) -> Self {
        Self { owner: function.value(), index: LLVMAttributeFunctionIndex }
    }
}

impl From<Call> for Attributes {
    fn from(call: Call) -> Self {
        Self { owner: call.value(), index: LLVMAttributeFunctionIndex }
    }
}

fn kind(name: &str) -> u32 {
    // SAFETY: the name is passed with its length.
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert!(kind != 0, "LLVM has no attribute '{name}'");
    kind
}

impl Attributes {
    pub fn result(self) -> Self {
        Self { index: LLVMAttributeReturnIndex, ..self }
    }

    pub fn argument(self, index: usize) -> Self {
        Self { index: index as u32 + 1, ..self }
    }

    /// The one of two functions of the C API that suits the owner.
    fn pick<F>(self, for_function: F, for_call: F) -> F {
        if self.owner.as_function().is_some() { for_function } else { for_call }
    }

    fn get(self, name: &str) -> Option<LLVMAttributeRef> {
        let get =
            self.pick::<unsafe extern "C" fn(_, _, _) -> _>(LLVMGetEnumAttributeAtIndex, LLVMGetCallSiteEnumAttribute);
        // SAFETY: the function suits the owner.
        present(unsafe { get(self.owner.0, self.index, kind(name)) })
    }

    pub fn has(self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn number(self, name: &str) -> Option<u64> {
        // SAFETY: `get` finds only built-in attributes, which this accepts.
        self.get(name).map(|attribute| unsafe { LLVMGetEnumAttributeValue(attribute) })
    }

    pub fn ty(self, name: &str) -> Option<Type> {
        // SAFETY: the kind of attribute is checked first.
        self.get(name).and_then(|found| unsafe {
            (LLVMIsTypeAttribute(found) != 0).then(|| Type(LLVMGetTypeAttributeValue(found)))
        })
    }

    pub fn string(self, key: &str) -> Option<String> {
        let get = self.pick::<unsafe extern "C" fn(_, _, _, _) -> _>(
            LLVMGetStringAttributeAtIndex,
            LLVMGetCallSiteStringAttribute,
        );
        // SAFETY: the function suits the owner, the key has its length, and what it finds is a string attribute.
        unsafe {
            let attribute = present(get(self.owner.0, self.index, key.as_ptr().cast(), key.len() as u32))?;
            Some(Text::fetch(|size| LLVMGetStringAttributeValue(attribute, size)))
        }
    }

    fn attach(self, attribute: LLVMAttributeRef) {
        let add = self.pick::<unsafe extern "C" fn(_, _, _)>(LLVMAddAttributeAtIndex, LLVMAddCallSiteAttribute);
        // SAFETY: the function suits the owner, and the attribute is of its context.
        unsafe { add(self.owner.0, self.index, attribute) }
    }

    pub fn add(self, name: &str) {
        self.add_number(name, 0);
    }

    pub fn add_number(self, name: &str, number: u64) {
        // SAFETY: the owner's context is live.
        self.attach(unsafe { LLVMCreateEnumAttribute(LLVMGetTypeContext(self.owner.ty().0), kind(name), number) });
    }

    pub fn add_type(self, name: &str, ty: Type) {
        // SAFETY: the type's context is live.
        self.attach(unsafe { LLVMCreateTypeAttribute(LLVMGetTypeContext(ty.0), kind(name), ty.0) });
    }

    pub fn remove(self, names: &[&str]) {
        let remove =
            self.pick::<unsafe extern "C" fn(_, _, _)>(LLVMRemoveEnumAttributeAtIndex, LLVMRemoveCallSiteEnumAttribute);
        for name in names {
            // SAFETY: the function suits the owner.
            unsafe { remove(self.owner.0, self.index, kind(name)) }
        }
    }

    pub fn remove_string(self, key: &str) {
        let remove = self.pick::<unsafe extern "C" fn(_, _, _, _)>(
            LLVMRemoveStringAttributeAtIndex,
            LLVMRemoveCallSiteStringAttribute,
        );
        // SAFETY: the function suits the owner, and the key has its length.
        unsafe { remove(self.owner.0, self.index, key.as_ptr().cast(), key.len() as u32) }
    }

    pub fn copy_from(self, source: Self) {
        let count =
            source.pick::<unsafe extern "C" fn(_, _) -> _>(LLVMGetAttributeCountAtIndex, LLVMGetCallSiteAttributeCount);
        let get = source.pick::<unsafe extern "C" fn(_, _, _)>(LLVMGetAttributesAtIndex, LLVMGetCallSiteAttributes);
        // SAFETY: the functions suit the source, and the buffer has room for all its attributes.
        unsafe {
            let mut attributes = vec![std::ptr::null_mut(); count(source.owner.0, source.index) as usize];
            get(source.owner.0, source.index, attributes.as_mut_ptr());
            attributes.into_iter().for_each(|attribute| self.attach(attribute));
        }
    }
}
