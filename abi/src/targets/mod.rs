//! One classifier per family of targets, and the table that finds it.

mod aarch64;
mod amdgpu;
mod arm;
mod avr;
mod counted;
mod csky;
mod hexagon;
mod mips;
mod nvptx;
mod plain;
mod powerpc32;
mod powerpc64;
mod riscv;
mod sparc64;
mod systemz;
mod wasm;
mod win64;
mod x86;
mod x86_64;
mod xplink;
mod xtensa;

use crate::error::Result;
use crate::model::{BitFields, Model};
use crate::placement::{Allocator, unknown_registers};
use crate::{Convention, Layout, Mode, Passing, Scalar, Target, Type, VaArg, VaList};

/// What a classifier knows of a call before it sees the types.
#[derive(Clone, Copy, Default)]
pub(crate) struct Call {
    pub convention: Convention,
    pub variadic: bool,
}

pub(crate) struct Argument {
    pub ty: Layout,
    /// It matches a fixed parameter, not the `...`.
    pub named: bool,
}

/// The rules of one ABI. A classifier serves one call and counts the registers that it hands out:
/// it sees the result first, if there is one, and then the arguments in order.
pub(crate) trait Classifier {
    fn model(&self) -> Model;

    fn result(&mut self, ty: &Layout) -> Passing;

    /// Never sees a non-trivial class.
    fn argument(&mut self, argument: &Argument) -> Passing;

    /// Where a variadic argument lies that was passed as `passing`, neither ignored nor by pointer.
    fn va_arg(&self, ty: &Layout, passing: &Passing) -> Result<VaArg>;

    /// Refuses the type of an argument or a result if the answer depends on an option that was not given.
    fn check_decided(&self, _ty: &Layout) -> Result<()> {
        Ok(())
    }

    /// Refuses an argument that the ABI, or LLVM, cannot express.
    fn check(&self, _argument: &Argument) -> Result<()> {
        Ok(())
    }

    /// The same for a result.
    fn check_result(&self, _ty: &Layout) -> Result<()> {
        Ok(())
    }

    /// Whether a vector can follow the `...`. A backend that has no such vector passes it lane by
    /// lane, where `va_arg` does not look.
    fn has_variadic_vector(&self, _ty: &Layout) -> bool {
        false
    }

    /// Whether a class with a base is returned as a C struct would be.
    fn ignores_bases_of_result(&self, _ty: &Layout) -> bool {
        !self.model().microsoft
    }

    /// A result that C++ requires to be in memory.
    fn class_result(&mut self, _ty: &Layout) -> Passing {
        Mode::Reference.into()
    }

    /// A non-trivial argument: its address travels like any pointer.
    fn class_argument(&mut self) -> Passing {
        let pointer = self.argument(&Argument { ty: Layout::pointer(&self.model()), named: true });
        Passing { mode: Mode::Reference, extension: None, ..pointer }
    }

    fn any_argument(&mut self, argument: &Argument) -> Passing {
        if argument.ty.is_nontrivial() { self.class_argument() } else { self.argument(argument) }
    }

    fn arguments(&mut self, arguments: &[Argument]) -> Vec<Passing> {
        arguments.iter().map(|argument| self.any_argument(argument)).collect()
    }

    /// Whether `va_arg` finds a pointer to a value passed like this. Some backends pass one for `byval`.
    fn is_variadic_pointer(&self, passing: &Passing) -> bool {
        passing.mode == Mode::Reference
    }

    fn va_list(&self) -> VaList {
        VaList::Value(Type::Scalar(Scalar::Pointer))
    }

    /// The convention that the backend must be told, if it is not the one that was asked for.
    fn convention(&self) -> Option<Convention> {
        None
    }

    /// What stands in for the backend, in handing out registers.
    fn allocator(&self, _call: Call) -> Result<Box<dyn Allocator>> {
        unknown_registers()
    }
}

/// Targets that share a classifier.
#[derive(Debug)]
pub(crate) struct Family {
    pub options: &'static [&'static str],
    /// The conventions that it has besides C's.
    pub conventions: &'static [Convention],
    pub classifier: fn(&Target, Call) -> Box<dyn Classifier>,
}

impl Family {
    const fn new(classifier: fn(&Target, Call) -> Box<dyn Classifier>) -> Self {
        Self { options: &[], conventions: &[], classifier }
    }
}

pub(crate) fn family_of(arch: &str) -> Option<&'static Family> {
    let is_arm = |prefix| {
        let version = arch.strip_prefix(prefix).map(|rest: &str| rest.strip_prefix("eb").unwrap_or(rest));
        version.is_some_and(|version| version.is_empty() || version.starts_with('v'))
    };
    Some(match arch {
        "x86_64" | "x86_64h" | "amd64" => &x86_64::FAMILY,
        "i386" | "i486" | "i586" | "i686" => &x86::FAMILY,
        "aarch64" | "aarch64_be" | "aarch64_32" | "arm64" | "arm64e" | "arm64_32" => &aarch64::FAMILY,
        _ if is_arm("arm") || is_arm("thumb") => &arm::FAMILY,
        "riscv32" => &riscv::RISCV32,
        "riscv64" => &riscv::RISCV64,
        "loongarch32" => &riscv::LOONGARCH32,
        "loongarch64" => &riscv::LOONGARCH64,
        "powerpc" | "powerpcle" | "ppc" | "ppc32" | "ppcle" | "ppc32le" => &powerpc32::FAMILY,
        "powerpc64" | "powerpc64le" | "ppc64" | "ppc64le" => &powerpc64::FAMILY,
        "s390x" | "systemz" => &systemz::FAMILY,
        "mips" | "mipsel" | "mipsisa32r6" | "mipsisa32r6el" => &mips::FAMILY,
        "mips64" | "mips64el" | "mipsisa64r6" | "mipsisa64r6el" => &mips::FAMILY,
        "sparc" | "sparcel" => &plain::SPARC,
        "sparc64" | "sparcv9" => &sparc64::FAMILY,
        "wasm32" | "wasm64" => &wasm::FAMILY,
        "nvptx" | "nvptx64" => &nvptx::FAMILY,
        _ if arch == "amdgcn" || arch.starts_with("amdgpu") => &amdgpu::FAMILY,
        _ if ["spirv32", "spirv64"].iter().any(|name| arch.starts_with(name)) => &plain::SPIRV,
        "bpf" | "bpfel" | "bpfeb" => &plain::BPF,
        "hexagon" => &hexagon::FAMILY,
        "lanai" => &counted::LANAI,
        "arc" => &counted::ARC,
        "xcore" => &plain::XCORE,
        "avr" => &avr::FAMILY,
        "msp430" => &plain::MSP430,
        "ve" => &plain::VE,
        "m68k" => &plain::M68K,
        "xtensa" => &xtensa::FAMILY,
        "csky" => &csky::FAMILY,
        "le32" => &plain::LE32,
        _ => return None,
    })
}

/// Adds the record layout rules that Windows and Darwin have on every architecture.
fn with_system_records(target: &Target, model: Model) -> Model {
    let units = target.is_windows() && !target.is(&["cygwin", "cygnus"]);
    let bit_fields = if units { BitFields::Units } else { model.bit_fields };
    Model {
        microsoft: target.is_msvc(),
        bit_fields,
        packs_classes: target.is_darwin() || target.is_msvc(),
        packs_bases: target.is_msvc(),
        packs_units: target.clang >= 23,
        ..model
    }
}

/// A count of the registers of one class that are still free.
#[derive(Clone, Copy)]
struct Registers(u64);

impl Registers {
    fn has(self, count: u64) -> bool {
        self.0 >= count
    }

    /// Takes them if there are enough; otherwise leaves the rest for later arguments.
    fn take(&mut self, count: u64) -> bool {
        let enough = self.has(count);
        if enough {
            self.0 -= count;
        }
        enough
    }

    /// Takes them if there are enough; otherwise takes all that are left.
    fn drain(&mut self, count: u64) -> bool {
        let enough = self.has(count);
        self.0 = self.0.saturating_sub(count);
        enough
    }
}

/// The commonest rule for an argument: scalars directly, the rest as a copy on the stack.
fn scalar_or_stack(ty: &Layout, model: &Model) -> Passing {
    if needs_memory(ty, model) { Passing::on_stack(ty.align) } else { Passing::promoted(ty) }
}

/// The commonest rule for a result: scalars directly, the rest through a pointer.
fn scalar_or_reference(ty: &Layout, model: &Model) -> Passing {
    if needs_memory(ty, model) { Mode::Reference.into() } else { Passing::promoted(ty) }
}

fn needs_memory(ty: &Layout, model: &Model) -> bool {
    ty.is_aggregate() || ty.is_bit_int_over(if model.int128.is_some() { 128 } else { 64 })
}

/// A `va_list` that is a struct of these scalars.
fn va_list_struct(fields: &[Scalar]) -> VaList {
    let fields = fields.iter().map(|&scalar| crate::Field::new(Type::Scalar(scalar))).collect();
    VaList::Value(Type::Record(crate::Record::new(fields)))
}

const INT32: Scalar = Scalar::Int { bits: 32, signed: true };
