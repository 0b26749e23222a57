//! XCore's type strings, which its linker compares between the files that share a symbol.

use std::collections::HashMap;

use crate::error::{Result, unsupported};
use crate::{Enum, Field, Float, Prototype, Qualifiers, Record, Role, Scalar, Tag, Type};

/// Each pointer to a record spells that record again, so a short description can stand for a huge string.
const MOST_BYTES: usize = 1 << 20;
const MOST_DEPTH: usize = 512;

impl Type {
    /// The string that XCore's linker expects for a function or a variable of this type.
    ///
    /// There is none if the type has a part that the format lacks, such as a complex number, or if it leaves out
    /// something that the string would state: a pointee, or the name of a member.
    ///
    /// ```
    /// let length: lathe_abi::Type = "fn u32(*struct(List){next: *struct(List)})".parse()?;
    /// assert_eq!(length.xcore_type_string()?.unwrap(), "f{ui}(p(s(List){m(next){p(s(List){})}}))");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn xcore_type_string(&self) -> Result<Option<String>> {
        let mut writer = Writer { definitions: definitions(self), open: Vec::new(), depth: 0, text: String::new() };
        match writer.ty(self, "*") {
            Ok(()) => Ok(Some(writer.text)),
            Err(Stop::NoString) => Ok(None),
            Err(Stop::TooLarge) => unsupported(format!(
                "its XCore type string is longer than {MOST_BYTES} bytes or nests more than {MOST_DEPTH} deep"
            )),
        }
    }
}

enum Stop {
    NoString,
    TooLarge,
}

type Written = std::result::Result<(), Stop>;

/// The first record or enum with each tag.
fn definitions(ty: &Type) -> HashMap<&str, &Type> {
    let (mut found, mut pending) = (HashMap::new(), vec![ty]);
    while let Some(ty) = pending.pop() {
        if let Type::Record(Record { tag: Some(tag), .. }) | Type::Enum(Enum { tag: Some(tag), .. }) = ty {
            found.entry(tag.as_str()).or_insert(ty);
        }
        match ty {
            Type::Array(_, inner) | Type::Pointer(inner) | Type::Qualified(_, inner) => pending.push(inner),
            Type::Record(record) => pending.extend(record.fields.iter().rev().map(|field| &field.ty)),
            Type::Function(function) => {
                pending.extend(function.parameters.iter().flatten().rev().chain([&function.result]));
            }
            _ => {}
        }
    }
    found
}

/// The qualifiers of a type, or of the innermost elements of an array.
fn qualifiers(mut ty: &Type) -> Qualifiers {
    let mut all = Qualifiers::default();
    loop {
        match ty {
            Type::Qualified(more, inner) => (all, ty) = (all.with(*more), inner),
            Type::Array(_, element) => ty = element,
            _ => return all,
        }
    }
}

fn scalar_code(scalar: Scalar) -> Option<&'static str> {
    Some(match scalar {
        Scalar::Bool => "b",
        Scalar::Int { bits: 8, signed } => ["uc", "sc"][usize::from(signed)],
        Scalar::Int { bits: 16, signed } => ["us", "ss"][usize::from(signed)],
        Scalar::Int { bits: 32, signed } => ["ui", "si"][usize::from(signed)],
        Scalar::Int { bits: 64, signed } => ["ull", "sll"][usize::from(signed)],
        Scalar::Float(Float::Single) => "ft",
        Scalar::Float(Float::Double) => "d",
        _ => return None,
    })
}

fn long_code(scalar: Scalar) -> Option<&'static str> {
    match scalar {
        Scalar::Int { bits: 32, signed } => Some(["ul", "sl"][usize::from(signed)]),
        Scalar::Float(Float::Double) => Some("ld"),
        _ => scalar_code(scalar),
    }
}

struct Writer<'a> {
    definitions: HashMap<&'a str, &'a Type>,
    /// The tags of the records whose members are being written. Inside itself a record has no members.
    open: Vec<&'a str>,
    depth: usize,
    text: String,
}

impl<'a> Writer<'a> {
    fn put(&mut self, text: &str) -> Written {
        self.text.push_str(text);
        if self.text.len() > MOST_BYTES { Err(Stop::TooLarge) } else { Ok(()) }
    }

    /// `no_length` stands for the length of an array that has none.
    fn ty(&mut self, ty: &'a Type, no_length: &str) -> Written {
        let Qualifiers { constant, restrict, volatile } = qualifiers(ty);
        let letters = [(constant, 'c'), (restrict, 'r'), (volatile, 'v')];
        let mut prefix: String = letters.into_iter().filter_map(|(has, letter)| has.then_some(letter)).collect();
        prefix.extend((!prefix.is_empty()).then_some(':'));
        self.prefixed(ty, &prefix, no_length)
    }

    /// An array has its elements' qualifiers after its outermost length.
    fn prefixed(&mut self, ty: &'a Type, prefix: &str, no_length: &str) -> Written {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            return Err(Stop::TooLarge);
        }
        if let Type::Array(length, element) = ty.unqualified() {
            self.put(&format!("a({}:{prefix}", length.map_or(no_length.to_owned(), |length| length.to_string())))?;
            self.prefixed(element, "", "")?;
            self.put(")")?;
        } else {
            self.put(prefix)?;
            self.element(ty.unqualified())?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn element(&mut self, ty: &'a Type) -> Written {
        match ty {
            Type::Void => self.put("0"),
            Type::Scalar(scalar) => self.put(scalar_code(*scalar).ok_or(Stop::NoString)?),
            Type::Long(scalar) => self.put(long_code(*scalar).ok_or(Stop::NoString)?),
            Type::Pointer(pointee) => {
                self.put("p(")?;
                self.ty(pointee, "")?;
                self.put(")")
            }
            Type::Function(function) => self.function(function),
            Type::Record(record) => self.record(record),
            Type::Enum(Enum { tag, enumerators, .. }) => {
                let members = enumerators.iter().map(|(name, value)| format!("m({name}){{{value}}}"));
                let mut members: Vec<_> = members.collect();
                members.sort();
                self.tagged(Tag::Enum, tag.as_deref(), &members)
            }
            Type::Tagged(kind, tag) => match self.definitions.get(tag.as_str()) {
                Some(definition) => self.element(definition),
                None => self.tagged(*kind, Some(tag), &[]),
            },
            Type::Complex(_) | Type::Vector(..) | Type::Array(..) | Type::Qualified(..) => Err(Stop::NoString),
        }
    }

    fn tagged(&mut self, kind: Tag, tag: Option<&str>, members: &[String]) -> Written {
        self.put(&format!("{:.1}({}){{{}}}", kind.keyword(), tag.unwrap_or_default(), members.join(",")))
    }

    fn function(&mut self, function: &'a Prototype) -> Written {
        // By itself an array stands for a struct, whose names are not known.
        let mut values = function.parameters.iter().flatten().chain([&function.result]);
        if values.any(|ty| matches!(ty.unqualified(), Type::Array(..))) {
            return Err(Stop::NoString);
        }
        self.put("f{")?;
        self.ty(&function.result, "")?;
        self.put("}(")?;
        for (index, parameter) in function.parameters.iter().flatten().enumerate() {
            self.put(if index == 0 { "" } else { "," })?;
            // A parameter's own qualifiers are no part of the function's type.
            self.prefixed(parameter, "", "")?;
        }
        self.put(match (function.parameters.as_deref(), function.variadic) {
            (Some([]), false) => "0)",
            (Some([]), true) => "va)",
            (Some(_), true) => ",va)",
            (Some(_), false) | (None, _) => ")",
        })
    }

    fn record(&mut self, record: &'a Record) -> Written {
        let (kind, tag) = (if record.union { Tag::Union } else { Tag::Struct }, record.tag.as_deref());
        if tag.is_some_and(|tag| self.open.contains(&tag)) {
            return self.tagged(kind, tag, &[]);
        }
        let (start, outer) = (self.text.len(), self.open.len());
        self.open.extend(tag);
        let mut members = Vec::new();
        for field in record.fields.iter().filter(|field| field.role != Role::Base) {
            let from = self.text.len();
            self.member(field)?;
            members.push((field.name.is_none(), self.text[from..].to_owned()));
        }
        self.open.truncate(outer);
        self.text.truncate(start);
        if record.union {
            members.sort();
        }
        self.tagged(kind, tag, &members.into_iter().map(|(_, text)| text).collect::<Vec<_>>())
    }

    fn member(&mut self, field: &'a Field) -> Written {
        let is_anonymous = matches!(field.ty.unqualified(), Type::Record(Record { tag: None, .. }));
        if field.name.is_none() && !(is_anonymous || field.role == Role::Pad || field.width == Some(0)) {
            return Err(Stop::NoString);
        }
        self.put(&format!("m({}){{", field.name.as_deref().unwrap_or_default()))?;
        self.put(&field.width.map(|width| format!("b({width}:")).unwrap_or_default())?;
        self.ty(&field.ty, "")?;
        self.put(if field.width.is_some() { ")}" } else { "}" })
    }
}
