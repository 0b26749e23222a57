//! A call in C types, and the same call as the target makes it.

use crate::error::{Result, unsupported};
use crate::targets::{Argument, Call, Classifier};
use crate::{Content, Layout, Mode, Passing, Position, Scalar, Target, Type, VaArg, VaList, VaSource};

/// A calling convention that C code can ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Convention {
    /// The target's default.
    #[default]
    C,
    /// x86 `stdcall`.
    Stdcall,
    /// x86 `fastcall`.
    Fastcall,
    /// x86 `thiscall`.
    Thiscall,
    /// x86 and x86-64 `vectorcall`.
    Vectorcall,
    /// x86 and x86-64 `regcall`.
    Regcall,
    /// `sysv_abi` on x86-64.
    SysV64,
    /// `ms_abi` on x86-64 and AArch64.
    Win64,
    /// Arm's old procedure call standard.
    Apcs,
    /// Arm's base standard, with floats in integer registers.
    Aapcs,
    /// Arm's standard with floats in VFP registers.
    AapcsVfp,
    /// The entry point of a GPU program.
    Kernel,
}

impl Convention {
    pub(crate) const ALL: [Self; 12] = [
        Self::C,
        Self::Stdcall,
        Self::Fastcall,
        Self::Thiscall,
        Self::Vectorcall,
        Self::Regcall,
        Self::SysV64,
        Self::Win64,
        Self::Apcs,
        Self::Aapcs,
        Self::AapcsVfp,
        Self::Kernel,
    ];

    /// Its keyword in the text of a signature.
    pub fn name(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Stdcall => "stdcall",
            Self::Fastcall => "fastcall",
            Self::Thiscall => "thiscall",
            Self::Vectorcall => "vectorcall",
            Self::Regcall => "regcall",
            Self::SysV64 => "sysv64",
            Self::Win64 => "win64",
            Self::Apcs => "apcs",
            Self::Aapcs => "aapcs",
            Self::AapcsVfp => "aapcs_vfp",
            Self::Kernel => "kernel",
        }
    }
}

/// The C types of one function or one call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Signature {
    /// The calling convention.
    pub convention: Convention,
    /// The result, unless it is `void`.
    pub result: Option<Type>,
    /// The fixed parameters.
    pub parameters: Vec<Type>,
    /// For a variadic function, the further arguments of this call, already promoted.
    pub variadic: Option<Vec<Type>>,
}

impl Signature {
    /// A function with the default convention and no variadic part.
    pub fn new(result: Option<Type>, parameters: Vec<Type>) -> Self {
        Self { convention: Convention::C, result, parameters, variadic: None }
    }

    /// The fixed and then the variadic arguments.
    pub fn arguments(&self) -> impl Iterator<Item = &Type> {
        self.parameters.iter().chain(self.variadic.iter().flatten())
    }
}

/// How every value of a [`Signature`] travels.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lowering {
    /// The convention to give the backend. It differs from the signature's where an option or the
    /// system selects an Arm variant that the backend would not.
    pub convention: Convention,
    /// The result; `void` is [`Mode::Ignore`].
    pub result: Passing,
    /// The fixed and then the variadic arguments.
    pub arguments: Vec<Passing>,
    /// How many arguments go before the pointer of a result passed by [`Mode::Reference`]: 1 for
    /// the `this` of an MSVC member function, otherwise 0.
    pub result_position: usize,
}

impl Target {
    /// Lays out a type as the target's C compiler does.
    pub fn layout(&self, ty: &Type) -> Result<Layout> {
        Layout::of_value(ty, &self.classifier(Call::default())?.model())
    }

    /// Decides how each value of a signature travels.
    pub fn classify(&self, signature: &Signature) -> Result<Lowering> {
        let call = Call { convention: signature.convention, variadic: signature.variadic.is_some() };
        let mut classifier = self.classifier(call)?;
        let model = classifier.model();
        let msvc_method = model.microsoft && self.has_option("method");
        let is_pointer = |ty: &Type| *ty.underlying() == Type::Scalar(Scalar::Pointer);
        if msvc_method && !signature.parameters.first().is_some_and(is_pointer) {
            return unsupported("a member function needs the pointer `this` as its first parameter");
        }
        let decided = |ty| classifier.check_decided(&ty).and_then(|()| classifier.check_result(&ty)).map(|()| ty);
        let result = signature.result.as_ref().map(|ty| Layout::of_value(ty, &model).and_then(decided)).transpose();
        let result = result.map_err(|cause| cause.at(Position::Result))?;
        let follows_this = msvc_method && result.as_ref().is_some_and(|ty| ty.record().is_some());
        let result = match &result {
            None => Mode::Ignore.into(),
            Some(ty) if follows_this || ty.is_nontrivial() => classifier.class_result(ty),
            Some(ty) if ty.has_base() && !classifier.ignores_bases_of_result(ty) => classifier.class_result(ty),
            Some(ty) => classifier.result(ty),
        };
        let arguments = signature.arguments().enumerate().map(|(index, ty)| {
            let argument =
                Layout::of_value(ty, &model).map(|ty| Argument { ty, named: index < signature.parameters.len() });
            argument
                .and_then(|argument| checked(&*classifier, call, argument))
                .map_err(|cause| cause.at(Position::Argument(index)))
        });
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        Ok(Lowering {
            arguments: classifier.arguments(&arguments),
            convention: classifier.convention().unwrap_or(signature.convention),
            result,
            result_position: usize::from(follows_this),
        })
    }

    /// What a parameter of type `va_list` is in a function with this convention.
    pub fn va_list(&self, convention: Convention) -> Result<VaList> {
        Ok(self.classifier(Call { convention, variadic: false })?.va_list())
    }

    /// How a function with this convention fetches a variadic argument of type `ty`.
    pub fn va_arg(&self, convention: Convention, ty: &Type) -> Result<VaArg> {
        let call = Call { convention, variadic: true };
        let mut classifier = self.classifier(call)?;
        let model = classifier.model();
        let ty = Layout::of_value(ty, &model)?;
        let argument = checked(&*classifier, call, Argument { ty, named: false })?;
        let passing = classifier.argument(&argument);
        if classifier.is_variadic_pointer(&passing) {
            let pointer = classifier.va_arg(&Layout::pointer(&model), &Mode::Direct.into())?;
            return Ok(VaArg { content: Content::Pointer, ..pointer });
        }
        match passing.mode {
            Mode::Ignore => Ok(VaSource::Nothing.into()),
            _ => classifier.va_arg(&argument.ty, &passing),
        }
    }
}

fn checked(classifier: &dyn Classifier, call: Call, argument: Argument) -> Result<Argument> {
    if argument.ty.is_nontrivial() && call.convention == Convention::Kernel {
        return unsupported("the arguments of a kernel are copied as bytes, so none can be a non-trivial class");
    }
    if argument.ty.is_nontrivial() && !argument.named {
        return unsupported("a non-trivial class cannot be a variadic argument");
    }
    if argument.ty.is_vector() && !argument.named && !classifier.has_variadic_vector(&argument.ty) {
        return unsupported("LLVM has no fixed place for this vector as a variadic argument; put it in a struct");
    }
    if argument.named {
        classifier.check_decided(&argument.ty)?;
    }
    classifier.check(&argument).map(|()| argument)
}
