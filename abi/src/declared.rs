//! What a C declaration says of a type beyond its layout. None of it changes how a value travels.

use std::borrow::Cow;
use std::fmt;

use crate::{Scalar, Type};

/// C's qualifiers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    /// `const`.
    pub constant: bool,
    /// `restrict`.
    pub restrict: bool,
    /// `volatile`.
    pub volatile: bool,
}

impl Qualifiers {
    pub(crate) fn with(self, other: Self) -> Self {
        Self {
            constant: self.constant || other.constant,
            restrict: self.restrict || other.restrict,
            volatile: self.volatile || other.volatile,
        }
    }
}

/// The keyword before a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tag {
    /// `struct`.
    Struct,
    /// `union`.
    Union,
    /// `enum`.
    Enum,
}

impl Tag {
    pub(crate) fn keyword(self) -> &'static str {
        match self {
            Self::Struct => "struct",
            Self::Union => "union",
            Self::Enum => "enum",
        }
    }
}

/// An enumeration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enum {
    /// Its tag, unless it is anonymous.
    pub tag: Option<String>,
    /// The integer that holds it.
    pub integer: Scalar,
    /// The name and value of each enumerator.
    pub enumerators: Vec<(String, i128)>,
}

/// The type of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Prototype {
    /// The result, which may be [`Type::Void`].
    pub result: Type,
    /// The fixed parameters, unless it is declared in the old style, which does not give them.
    pub parameters: Option<Vec<Type>>,
    /// They end with `...`.
    pub variadic: bool,
}

impl Type {
    pub(crate) fn unqualified(&self) -> &Self {
        let mut ty = self;
        while let Self::Qualified(_, inner) = ty {
            ty = inner;
        }
        ty
    }

    /// Without its own qualifiers; and a pointer, an enum or a `long` as the scalar that it is.
    pub fn underlying(&self) -> Cow<'_, Self> {
        match self.unqualified() {
            Self::Pointer(_) => Cow::Owned(Self::Scalar(Scalar::Pointer)),
            &Self::Long(scalar) | &Self::Enum(Enum { integer: scalar, .. }) => Cow::Owned(Self::Scalar(scalar)),
            other => Cow::Borrowed(other),
        }
    }
}

impl fmt::Display for Qualifiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = [(self.constant, "const "), (self.restrict, "restrict "), (self.volatile, "volatile ")];
        words.into_iter().filter(|(has, _)| *has).try_for_each(|(_, word)| f.write_str(word))
    }
}

impl fmt::Display for Enum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tag = self.tag.as_ref().map(|tag| format!("({tag})")).unwrap_or_default();
        let enumerators: Vec<_> = self.enumerators.iter().map(|(name, value)| format!("{name}={value}")).collect();
        write!(f, "enum{tag} {}{{{}}}", self.integer, enumerators.join(","))
    }
}

impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(parameters) = &self.parameters else { return write!(f, "fn {}(?)", self.result) };
        let list: Vec<_> = parameters.iter().map(Type::to_string).chain(self.variadic.then(|| "...".into())).collect();
        write!(f, "fn {}({})", self.result, list.join(","))
    }
}
