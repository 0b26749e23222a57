//! Targets and signatures as the command line and the C interface take them.

use crate::error::{Result, unsupported};
use crate::parse::{WrittenSignature, written_signature};
use crate::{Convention, Description, Float, Position, Scalar, Signature, Target, Type, VaList};

/// Some targets make a thousand pieces of one value, so this bounds the size of an answer.
const MOST_ARGUMENTS: usize = 1024;

impl Target {
    /// The ABI of a C compiler that is given this triple and these options, separated by commas.
    ///
    /// Unlike [`Target::new`], it gives RISC-V the float ABI that Linux and the BSDs use, unless an option names one.
    pub fn with_options(triple: &str, options: &str) -> Result<Self> {
        let mut target = Self::new(triple.trim())?;
        if target.arch.starts_with("riscv") && target.is(&["linux", "android", "freebsd", "netbsd", "openbsd"]) {
            target.add_feature("d");
        }
        for option in options.split(',').map(str::trim).filter(|option| !option.is_empty()) {
            target.add_option(option)?;
        }
        Ok(target)
    }

    /// Reads a signature such as `{i32,i32}(i32, i32)` or `win64 i32(ptr, ..., f64)`.
    ///
    /// ```text
    /// signature = [ convention ] type "(" [ value { "," value } ] ")"
    /// value     = type | "valist" | "..."
    /// ```
    ///
    /// The types after `...` are the further arguments of one call. [`Description`] gives the grammar of a type,
    /// and [`Convention::name`] a convention's keyword.
    pub fn signature(&self, text: &str) -> Result<Signature> {
        let WrittenSignature { convention, result, values, fixed } = written_signature(text)?;
        if values.len() > MOST_ARGUMENTS {
            return unsupported(format!("the signature has more than {MOST_ARGUMENTS} arguments"));
        }
        let ty = |(index, value)| {
            let ty = self.value_type(value, convention);
            let ty = if fixed.is_some_and(|fixed| index >= fixed) { ty.and_then(|ty| self.promoted(ty)) } else { ty };
            ty.map_err(|cause| cause.at(Position::Argument(index)))
        };
        let mut parameters = values.into_iter().enumerate().map(ty).collect::<Result<Vec<_>>>()?;
        let variadic = fixed.map(|fixed| parameters.split_off(fixed));
        Ok(Signature { convention, result: Some(result).filter(|ty| *ty != Type::Void), parameters, variadic })
    }

    fn value_type(&self, value: Description, convention: Convention) -> Result<Type> {
        match value {
            Description::Value(ty) => Ok(ty),
            Description::VaList => Ok(match self.va_list(convention)? {
                VaList::Array => Type::Scalar(Scalar::Pointer),
                VaList::Value(ty) => ty,
            }),
            Description::Character | Description::CharacterPair => {
                unsupported("write a Fortran character as its pointer and its length")
            }
        }
    }

    /// No callee looks for a type that C would have promoted.
    fn promoted(&self, ty: Type) -> Result<Type> {
        let int_size = self.layout(&Type::Scalar(Scalar::Pointer))?.size.min(4);
        match *ty.underlying() {
            // AVR's `double` is this format.
            Type::Scalar(Scalar::Float(Float::Single)) if self.arch != "avr" => {
                unsupported("after '...' C passes f32 as f64; convert it, and write that")
            }
            Type::Scalar(Scalar::Bool | Scalar::Int { .. }) if self.layout(&ty)?.size < int_size => {
                unsupported(format!("after '...' C passes {ty} as i{}; convert it, and write that", 8 * int_size))
            }
            _ => Ok(ty),
        }
    }
}
