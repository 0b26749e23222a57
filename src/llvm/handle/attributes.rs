//! The attributes of a function or a call, or of one of its values.

use super::{Call, Function, Text, Type, Value};
use either::{Either, for_both};
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::ContextRef;
use inkwell::values::{CallSiteValue, FunctionValue};
use llvm_sys::core::{LLVMGetStringAttributeValue, LLVMGetTypeAttributeValue};

#[derive(Clone, Copy)]
pub struct Attributes {
    owner: Either<FunctionValue<'static>, CallSiteValue<'static>>,
    place: AttributeLoc,
}

impl From<Function> for Attributes {
    fn from(function: Function) -> Self {
        Self { owner: Either::Left(function.0), place: AttributeLoc::Function }
    }
}

impl From<Call> for Attributes {
    fn from(call: Call) -> Self {
        Self { owner: Either::Right(call.0), place: AttributeLoc::Function }
    }
}

fn kind(name: &str) -> u32 {
    let kind = Attribute::get_named_enum_kind_id(name);
    assert!(kind != 0, "LLVM has no attribute '{name}'");
    kind
}

impl Attributes {
    pub fn result(self) -> Self {
        Self { place: AttributeLoc::Return, ..self }
    }

    pub fn argument(self, index: usize) -> Self {
        Self { place: AttributeLoc::Param(index as u32), ..self }
    }

    fn context(self) -> ContextRef<'static> {
        for_both!(self.owner, owner => Value::of(owner)).ty().context()
    }

    fn get(self, name: &str) -> Option<Attribute> {
        for_both!(self.owner, owner => owner.get_enum_attribute(self.place, kind(name)))
    }

    pub fn has(self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn number(self, name: &str) -> Option<u64> {
        self.get(name).map(Attribute::get_enum_value)
    }

    pub fn ty(self, name: &str) -> Option<Type> {
        let attribute = self.get(name).filter(|attribute| attribute.is_type())?;
        // SAFETY: it holds a type, which may be one that inkwell does not know.
        Some(unsafe { Type::new(LLVMGetTypeAttributeValue(attribute.as_mut_ptr())) })
    }

    pub fn string(self, key: &str) -> Option<String> {
        let attribute = for_both!(self.owner, owner => owner.get_string_attribute(self.place, key))?;
        // SAFETY: it holds a string, which inkwell would cut short at a null.
        Some(unsafe { Text::fetch(|size| LLVMGetStringAttributeValue(attribute.as_mut_ptr(), size)) })
    }

    fn attach(self, attribute: Attribute) {
        for_both!(self.owner, owner => owner.add_attribute(self.place, attribute));
    }

    pub fn add(self, name: &str) {
        self.add_number(name, 0);
    }

    pub fn add_number(self, name: &str, number: u64) {
        self.attach(self.context().create_enum_attribute(kind(name), number));
    }

    pub fn add_type(self, name: &str, ty: Type) {
        self.attach(self.context().create_type_attribute(kind(name), ty.any()));
    }

    pub fn add_string(self, key: &str, text: &str) {
        self.attach(self.context().create_string_attribute(key, text));
    }

    pub fn remove(self, names: &[&str]) {
        for name in names {
            for_both!(self.owner, owner => owner.remove_enum_attribute(self.place, kind(name)));
        }
    }

    pub fn remove_string(self, key: &str) {
        for_both!(self.owner, owner => owner.remove_string_attribute(self.place, key));
    }

    pub fn copy_from(self, source: Self) {
        let attributes = for_both!(source.owner, owner => owner.attributes(source.place));
        attributes.into_iter().for_each(|attribute| self.attach(attribute));
    }
}
