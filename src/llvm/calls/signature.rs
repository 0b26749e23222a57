//! The type and the attributes of a lowered function or call.

use super::read::{DESCRIPTION, Written, WrittenSignature, export_convention};
use crate::calls::{Carries, Edit, Flags, Form, Object, Plan};
use crate::llvm::handle::{Attributes, Module, Type, Value};
use lathe_abi::{Extension, Mode, Repr};

/// The bits of `memory(...)` that allow reading and writing through pointer arguments.
const ARGUMENT_MEMORY: u64 = 0b11;

/// A plan, and what it needs to know of the old signature. A callee may be gone by the time that a
/// call to it is rewritten, so what the call inherits is read beforehand.
pub struct Lowering {
    pub plan: Plan,
    arguments: Vec<OldTypes>,
    result: Option<OldTypes>,
    returned: Type,
    variadic: bool,
    /// LLVM's number for the new calling convention.
    pub convention: u32,
}

#[derive(Clone, Copy)]
struct OldTypes {
    passed: Type,
    held: Type,
}

impl From<Written> for OldTypes {
    fn from(written: Written) -> Self {
        Self { passed: written.ty, held: written.held_type() }
    }
}

impl Lowering {
    pub fn new(plan: Plan, written: &WrittenSignature) -> Self {
        Self {
            arguments: written.arguments.iter().map(|&argument| argument.into()).collect(),
            result: written.result().map(OldTypes::from),
            returned: written.returned.ty,
            variadic: written.prototype.variadic_from.is_some(),
            convention: export_convention(plan.convention, written.convention),
            plan,
        }
    }

    pub fn parameter_type(&self, module: Module, carries: &Carries) -> Type {
        match carries {
            Carries::Whole(index) => self.arguments[*index].passed,
            Carries::Field(index, field) => module.part_type(self.arguments[*index].passed, *field),
            Carries::Piece(_, piece) => module.export(&piece.repr),
            Carries::Padding(repr) => module.export(repr),
            Carries::Address(index) => match self.plan.arguments[*index].object().map(|object| &object.mode) {
                Some(Mode::Borrowed { address_space }) => module.pointer(*address_space),
                _ => module.pointer(module.stack_space()),
            },
            Carries::ResultAddress => module.pointer(module.stack_space()),
        }
    }

    pub fn return_type(&self, module: Module) -> Type {
        match self.plan.result.object().map(Object::pieces) {
            None => self.returned,
            Some([]) => module.void(),
            Some([piece]) => module.export(&piece.repr),
            Some(pieces) => {
                module.export(&Repr::Struct { packed: false, fields: pieces.iter().map(|p| p.repr.clone()).collect() })
            }
        }
    }

    pub fn function_type(&self, module: Module) -> inkwell::types::FunctionType<'static> {
        let fixed = &self.plan.parameters[..self.plan.fixed];
        let types: Vec<_> = fixed.iter().map(|parameter| self.parameter_type(module, &parameter.carries)).collect();
        self.return_type(module).function(&types, self.variadic)
    }

    /// The new values that hold each old argument, given a value for each new parameter.
    pub fn group(&self, values: &[Value]) -> Vec<Vec<Value>> {
        let mut groups = vec![Vec::new(); self.arguments.len()];
        for (parameter, &value) in self.plan.parameters.iter().zip(values) {
            parameter.source().into_iter().for_each(|index| groups[index].push(value));
        }
        groups
    }

    /// Gives `new` the attributes of `old` that still hold, and those that the ABI needs.
    pub fn set_attributes(&self, module: Module, old: Attributes, new: Attributes) {
        for (position, parameter) in self.plan.parameters.iter().enumerate() {
            let attributes = new.argument(position);
            match parameter.carries {
                Carries::Whole(index) => self.keep(old.argument(index), attributes),
                Carries::Address(index) => {
                    let object = self.plan.arguments[index].object().expect("only an object has an address");
                    describe_address(attributes, object, memory_type(module, object, self.arguments[index].held));
                }
                Carries::ResultAddress => self.describe_result_address(module, old, attributes),
                Carries::Piece(..) | Carries::Field(..) | Carries::Padding(_) => {}
            }
            set_flags(attributes, parameter.flags);
        }
        if matches!(self.plan.result, Edit::Keep) {
            self.keep(old.result(), new.result());
        }
        if !self.return_type(module).is_void() {
            set_flags(new.result(), self.plan.result_flags);
        }
        self.correct_function_attributes(new);
    }

    fn keep(&self, old: Attributes, new: Attributes) {
        new.copy_from(old);
        new.remove_string(DESCRIPTION);
        new.remove(&["signext", "zeroext", "noext", "inreg", "alignstack"]);
        if !matches!(self.plan.result, Edit::Keep) {
            new.remove(&["returned"]);
        }
    }

    fn describe_result_address(&self, module: Module, old: Attributes, new: Attributes) {
        let (object, types) = self.plan.result.object().zip(self.result).expect("a result in memory is an object");
        new.add_type("sret", memory_type(module, object, types.held));
        new.add_number("align", object.layout.align());
        // The front end's own pointer gets no promise that the front end did not make.
        let holds =
            |name| object.form == Form::Value || self.plan.result_argument.is_some_and(|i| old.argument(i).has(name));
        ["noalias", "writable", "dead_on_unwind"].into_iter().filter(|name| holds(name)).for_each(|name| new.add(name));
    }

    fn correct_function_attributes(&self, attributes: Attributes) {
        attributes.remove_string(super::read::MARK);
        if !self.plan.keeps_type() {
            // These speak of parameters by position, or of the old result.
            attributes.remove(&["allocsize", "allockind"]);
        }
        if self.plan.objects().any(Object::travels_by_address) {
            attributes.remove(&["speculatable"]);
            attributes
                .number("memory")
                .into_iter()
                .for_each(|effects| attributes.add_number("memory", effects | ARGUMENT_MEMORY));
        }
    }
}

/// The type to name in `byval` or `sret`: the front end's, unless a backend would take a wrong size or alignment from it.
fn memory_type(module: Module, object: &Object, held: Type) -> Type {
    let layout = &object.layout;
    let faithful = object.shape.size == layout.size() && object.shape.align <= layout.align();
    let ty = if faithful { held } else { module.byte_array(layout.size()) };
    // PowerPC's backend aligns the copy of an array by its element, whatever the attribute says.
    if ty.is_array() { Type::structure(&[ty]) } else { ty }
}

fn describe_address(attributes: Attributes, object: &Object, ty: Type) {
    match object.mode {
        Mode::Stack { .. } => attributes.add_type("byval", ty),
        Mode::Borrowed { .. } => attributes.add_type("byref", ty),
        _ if object.layout.is_nontrivial() => {}
        _ => attributes.add("noalias"),
    }
    attributes.add_number("align", object.passed_align());
}

fn set_flags(attributes: Attributes, flags: Flags) {
    match flags.extension {
        Some(Extension::Sign) => attributes.add("signext"),
        Some(Extension::Zero) => attributes.add("zeroext"),
        Some(Extension::Garbage) => attributes.add("noext"),
        None => {}
    }
    if flags.in_register {
        attributes.add("inreg");
    }
    if let Some(align) = flags.stack_align {
        attributes.add_number("alignstack", align);
    }
}
