//! Reads a marked function or call into a `Site`.

use crate::calls::{Form, Lowered, Marked, Site, refuse};
use crate::llvm::handle::{Attributes, Call, Function, Module, Prototype, Type};
use lathe_abi::{Convention, Position};
use llvm_sys::LLVMCallConv::*;

pub const MARK: &str = "c-abi";
pub const DESCRIPTION: &str = "c-type";

const CONVENTIONS: [(u32, Convention); 16] = [
    (LLVMCCallConv as u32, Convention::C),
    (LLVMPTXDeviceCallConv as u32, Convention::C),
    (LLVMSPIRFUNCCallConv as u32, Convention::C),
    (LLVMX86StdcallCallConv as u32, Convention::Stdcall),
    (LLVMX86FastcallCallConv as u32, Convention::Fastcall),
    (LLVMX86ThisCallCallConv as u32, Convention::Thiscall),
    (LLVMX86VectorCallCallConv as u32, Convention::Vectorcall),
    (LLVMX86RegCallCallConv as u32, Convention::Regcall),
    (LLVMX8664SysVCallConv as u32, Convention::SysV64),
    (LLVMWin64CallConv as u32, Convention::Win64),
    (LLVMARMAPCSCallConv as u32, Convention::Apcs),
    (LLVMARMAAPCSCallConv as u32, Convention::Aapcs),
    (LLVMARMAAPCSVFPCallConv as u32, Convention::AapcsVfp),
    (LLVMPTXKernelCallConv as u32, Convention::Kernel),
    (LLVMSPIRKERNELCallConv as u32, Convention::Kernel),
    (LLVMAMDGPUKERNELCallConv as u32, Convention::Kernel),
];

pub fn import_convention(number: u32) -> Lowered<Convention> {
    match CONVENTIONS.iter().find(|entry| entry.0 == number) {
        Some(entry) => Ok(entry.1),
        None => refuse(format!("calling convention {number} is not one that C has")),
    }
}

/// LLVM's number for `convention`: `old` if that already means it.
pub fn export_convention(convention: Convention, old: u32) -> u32 {
    let numbers = || CONVENTIONS.iter().filter(|entry| entry.1 == convention).map(|entry| entry.0);
    numbers().find(|&number| number == old).or(numbers().next()).expect("every convention has a number")
}

/// The optimizer gives a local function a convention of its own once it has seen every call.
pub fn is_private_convention(function: Function) -> bool {
    function.is_local() && [LLVMFastCallConv as u32, LLVMColdCallConv as u32].contains(&function.convention())
}

/// One value of a signature, with the attributes on it and those that it inherits from a callee.
#[derive(Clone, Copy)]
pub struct Written {
    pub ty: Type,
    pub own: Attributes,
    inherited: Option<Attributes>,
}

impl Written {
    fn new(ty: Type, own: Attributes) -> Self {
        Self { ty, own, inherited: None }
    }

    fn find<T>(self, read: impl Fn(Attributes) -> Option<T>) -> Option<T> {
        read(self.own).or_else(|| read(self.inherited?))
    }

    pub fn has(self, name: &str) -> bool {
        self.own.has(name) || self.inherited.is_some_and(|attributes| attributes.has(name))
    }

    fn pointee(self) -> Option<Type> {
        self.find(|attributes| attributes.ty("byval").or_else(|| attributes.ty("sret")))
    }

    /// The type in which the front end holds the C value.
    pub fn held_type(self) -> Type {
        self.pointee().unwrap_or(self.ty)
    }

    fn description(self) -> Option<String> {
        self.find(|attributes| attributes.string(DESCRIPTION))
    }

    fn marked(self, module: Module) -> Lowered<Marked> {
        let foreign = ["inalloca", "preallocated", "byref", "swifterror", "swiftself", "swiftasync"];
        if let Some(name) = foreign.into_iter().find(|name| self.has(name)) {
            return refuse(format!("`{name}` has no meaning in a C signature"));
        }
        let shape = module.shape(self.held_type())?;
        let align = self.find(|attributes| attributes.number("align")).unwrap_or(shape.align);
        Ok(Marked {
            shape,
            form: if self.pointee().is_some() { Form::Memory { align } } else { Form::Value },
            description: self.description(),
            unsigned: self.has("zeroext"),
        })
    }
}

/// The signature of a function or a call as the front end wrote it.
pub struct WrittenSignature {
    pub attributes: Attributes,
    pub prototype: Prototype,
    pub convention: u32,
    pub arguments: Vec<Written>,
    pub returned: Written,
}

impl WrittenSignature {
    pub fn of_function(function: Function) -> Self {
        let types = function.parameters().into_iter().map(|parameter| parameter.ty());
        Self::new(function.into(), function.prototype(), function.convention(), types)
    }

    /// A call inherits from `callee` for each value whose type they agree on.
    pub fn of_call(call: Call, callee: Option<Function>) -> Self {
        let types = call.arguments().into_iter().map(|argument| argument.ty());
        let mut signature = Self::new(call.into(), call.prototype(), call.convention(), types);
        if let Some(callee) = callee.map(Self::of_function) {
            let own = std::iter::once(&mut signature.returned).chain(&mut signature.arguments);
            for (own, theirs) in own.zip(std::iter::once(callee.returned).chain(callee.arguments)) {
                own.inherited = (own.ty == theirs.ty).then_some(theirs.own);
            }
        }
        signature
    }

    fn new(attributes: Attributes, prototype: Prototype, convention: u32, types: impl Iterator<Item = Type>) -> Self {
        let arguments = types.enumerate().map(|(index, ty)| Written::new(ty, attributes.argument(index))).collect();
        let returned = Written::new(prototype.result, attributes.result());
        Self { attributes, prototype, convention, arguments, returned }
    }

    pub fn result_argument(&self) -> Option<usize> {
        self.arguments.iter().position(|argument| argument.has("sret"))
    }

    /// The `sret` pointer or the returned value, unless the C result is `void`.
    pub fn result(&self) -> Option<Written> {
        self.result_argument()
            .map(|index| self.arguments[index])
            .or((!self.returned.ty.is_void()).then_some(self.returned))
    }

    /// The C result. With `sret` its description may be on the pointer or before the `void`.
    pub fn marked_result(&self, module: Module) -> Lowered<Option<Marked>> {
        if self.attributes.string(DESCRIPTION).is_some() {
            return refuse("\"c-type\" is among the function's attributes; put it before the result's type");
        }
        match (self.result(), self.returned.description()) {
            (None, None) => Ok(None),
            (None, Some(_)) => refuse("`void` has no \"c-type\""),
            (Some(result), returned) => {
                let marked = result.marked(module)?;
                Ok(Some(Marked { description: marked.description.or(returned), ..marked }))
            }
        }
    }

    pub fn site(&self, module: Module) -> Lowered<Site> {
        let result_argument = self.result_argument();
        let argument = |(index, written): (usize, &Written)| {
            let is_c = Some(index) != result_argument && !written.has("nest");
            is_c.then(|| written.marked(module)).transpose().map_err(|cause| cause.at(Position::Argument(index)))
        };
        Ok(Site {
            convention: import_convention(self.convention)?,
            result: self.marked_result(module).map_err(|cause| cause.at(Position::Result))?,
            arguments: self.arguments.iter().enumerate().map(argument).collect::<Lowered<_>>()?,
            fixed: self.prototype.variadic_from,
            result_argument,
        })
    }

    pub fn remove_marks(&self) {
        self.attributes.remove_string(MARK);
        self.arguments.iter().chain([&self.returned]).for_each(|value| value.own.remove_string(DESCRIPTION));
    }
}
