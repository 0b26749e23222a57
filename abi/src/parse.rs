//! Reads a [`Description`] or a signature. Only syntax is checked here; `layout` checks meaning.

use std::str::FromStr;

use crate::{
    Convention, Description, Enum, Field, Float, MAX_NESTING, ParseError, Prototype, Qualifiers, Record, Role, Scalar,
    Tag, Type,
};

type Parsed<T> = Result<T, ParseError>;

impl FromStr for Description {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed<Self> {
        Parser::whole(text, Parser::description)
    }
}

impl FromStr for Type {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed<Self> {
        Parser::whole(text, |parser| parser.ty(0))
    }
}

/// A signature whose `valist`s no target has given a type yet.
pub(crate) struct WrittenSignature {
    pub convention: Convention,
    pub result: Type,
    pub values: Vec<Description>,
    /// How many values precede the `...`, if there is one.
    pub fixed: Option<usize>,
}

pub(crate) fn written_signature(text: &str) -> Parsed<WrittenSignature> {
    Parser::whole(text, |parser| {
        let convention = Convention::ALL.into_iter().find(|convention| parser.keyword(convention.name()));
        let result = parser.ty(0)?;
        parser.require("(")?;
        let (values, fixed) = parser.parameters(Parser::description)?;
        Ok(WrittenSignature { convention: convention.unwrap_or_default(), result, values, fixed })
    })
}

const RECORD_WORDS: [&str; 7] = ["struct", "union", "packed", "pack", "align", "cxx", "nontrivial"];

#[derive(Clone)]
struct Parser<'a> {
    text: &'a str,
    /// What is still unread. It never starts with white space.
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn whole<T>(text: &'a str, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let mut parser = Self { text, rest: text.trim_start() };
        let value = rule(&mut parser)?;
        if parser.rest.is_empty() { Ok(value) } else { Err(parser.expected("the end")) }
    }

    fn description(&mut self) -> Parsed<Description> {
        if self.keyword("fchar") {
            Ok(if self.keyword("pair") { Description::CharacterPair } else { Description::Character })
        } else if self.keyword("valist") {
            Ok(Description::VaList)
        } else {
            self.ty(0).map(Description::Value)
        }
    }

    fn ty(&mut self, depth: usize) -> Parsed<Type> {
        let mut qualifiers = Qualifiers::default();
        loop {
            match self.word() {
                "const" => qualifiers.constant = self.keyword("const"),
                "restrict" => qualifiers.restrict = self.keyword("restrict"),
                "volatile" => qualifiers.volatile = self.keyword("volatile"),
                _ if qualifiers == Qualifiers::default() => return self.unqualified(depth),
                _ => return Ok(Type::Qualified(qualifiers, Box::new(self.unqualified(depth)?))),
            }
        }
    }

    fn unqualified(&mut self, depth: usize) -> Parsed<Type> {
        if self.starts_record() || self.rest.starts_with(['[', '*']) || self.word() == "fn" {
            return self.nested(depth);
        }
        if self.keyword("complex") {
            self.scalar("a scalar type").map(Type::Complex)
        } else if self.keyword("long") {
            self.scalar("a scalar type, as in 'long i64'").map(Type::Long)
        } else if self.keyword("void") {
            Ok(Type::Void)
        } else if self.keyword("enum") {
            self.enumeration()
        } else if self.symbol("<") {
            let lanes = self.number()?;
            self.require("x")?;
            let lane = self.scalar("a scalar type")?;
            self.require(">")?;
            Ok(Type::Vector(lanes, lane))
        } else {
            self.scalar("a type").map(Type::Scalar)
        }
    }

    fn starts_record(&self) -> bool {
        self.rest.starts_with('{') || RECORD_WORDS.contains(&self.word())
    }

    /// A type that holds other types.
    fn nested(&mut self, depth: usize) -> Parsed<Type> {
        if depth == MAX_NESTING {
            Err(self.error(format!("types nest more than {MAX_NESTING} deep")))
        } else if self.symbol("*") {
            Ok(Type::Pointer(Box::new(self.ty(depth + 1)?)))
        } else if self.keyword("fn") {
            self.function(depth + 1)
        } else if self.starts_record() {
            self.record(depth + 1)
        } else {
            self.array(depth + 1)
        }
    }

    fn function(&mut self, depth: usize) -> Parsed<Type> {
        let result = self.ty(depth)?;
        self.require("(")?;
        if self.symbol("?") {
            self.require(")")?;
            return Ok(Type::Function(Box::new(Prototype { result, parameters: None, variadic: false })));
        }
        let (parameters, fixed) = self.parameters(|parser| parser.ty(depth))?;
        if fixed.is_some_and(|fixed| fixed < parameters.len()) {
            return Err(self.error("nothing follows the '...' of a function type".to_owned()));
        }
        Ok(Type::Function(Box::new(Prototype { result, parameters: Some(parameters), variadic: fixed.is_some() })))
    }

    /// Reads to the `)`, and also says how many items precede a `...`.
    fn parameters<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<(Vec<T>, Option<usize>)> {
        let (mut items, mut fixed) = (Vec::new(), None);
        if self.keyword("void") {
            return self.require(")").map(|()| (items, fixed));
        }
        self.list(")", |parser| {
            if fixed.is_none() && parser.symbol("...") {
                fixed = Some(items.len());
            } else {
                items.push(item(parser)?);
            }
            Ok(())
        })?;
        Ok((items, fixed))
    }

    /// Reads items with commas between them, and then `end`.
    fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.symbol(end) {
            if !items.is_empty() && !self.symbol(",") {
                return Err(self.expected(&format!("',' or '{end}'")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn enumeration(&mut self) -> Parsed<Type> {
        let tag = self.tag()?;
        if let Some(tag) = tag.clone().filter(|_| self.word().is_empty() && !self.rest.starts_with('{')) {
            return Ok(Type::Tagged(Tag::Enum, tag));
        }
        let integer = match self.clone().scalar("") {
            Ok(Scalar::Int { .. } | Scalar::Bool) => self.scalar("")?,
            _ => return Err(self.expected("the enum's integer type")),
        };
        self.require("{")?;
        let enumerators = self.list("}", |parser| {
            let name = parser.name()?;
            parser.require("=")?;
            let sign = if parser.symbol("-") { -1 } else { 1 };
            Ok((name, sign * parser.number::<i128>()?))
        })?;
        Ok(Type::Enum(Enum { tag, integer, enumerators }))
    }

    /// Reads `(NAME)` if it comes next.
    fn tag(&mut self) -> Parsed<Option<String>> {
        let tag = self.symbol("(").then(|| self.name()).transpose()?;
        tag.map(|tag| self.require(")").map(|()| tag)).transpose()
    }

    fn name(&mut self) -> Parsed<String> {
        let name = self.word();
        if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit()) {
            return Err(self.expected("a name"));
        }
        self.advance(name.len());
        Ok(name.to_owned())
    }

    /// Reads `NAME:` if it comes next. After the colon of `u32:3` comes a width.
    fn member_name(&mut self) -> Parsed<Option<String>> {
        let after_colon = self.rest[self.word().len()..].trim_start().strip_prefix(':').map(str::trim_start);
        if after_colon.is_none_or(|next| next.starts_with(|c: char| c.is_ascii_digit())) {
            return Ok(None);
        }
        let name = self.name()?;
        self.require(":").map(|()| Some(name))
    }

    fn array(&mut self, depth: usize) -> Parsed<Type> {
        self.require("[")?;
        let length = if self.rest.starts_with(']') { None } else { Some(self.number()?) };
        self.require("]")?;
        Ok(Type::Array(length, Box::new(self.ty(depth)?)))
    }

    fn record(&mut self, depth: usize) -> Parsed<Type> {
        let mut record = Record::default();
        for position in 0.. {
            match self.word() {
                word @ ("struct" | "union") if record.tag.is_none() => {
                    self.advance(word.len());
                    record.union |= word == "union";
                    record.tag = self.tag()?;
                    if let Some(tag) = record.tag.take_if(|_| position == 0 && !self.starts_record()) {
                        return Ok(Type::Tagged(if record.union { Tag::Union } else { Tag::Struct }, tag));
                    }
                }
                "packed" => record.packed = self.keyword("packed"),
                "cxx" => record.cxx = self.keyword("cxx"),
                "nontrivial" => record.nontrivial = self.keyword("nontrivial"),
                "pack" if record.pack.is_none() => record.pack = self.applied("pack")?,
                "align" if record.align.is_none() => record.align = self.applied("align")?,
                _ => break,
            }
        }
        self.require("{")?;
        record.fields = self.list("}", |parser| parser.field(depth))?;
        Ok(Type::Record(record))
    }

    fn field(&mut self, depth: usize) -> Parsed<Field> {
        let name = self.member_name()?;
        let role = if self.keyword("base") {
            Role::Base
        } else if self.keyword("pad") {
            Role::Pad
        } else {
            Role::Member
        };
        let align = self.applied("alignas")?;
        let ty = self.ty(depth)?;
        let width = self.symbol(":").then(|| self.number()).transpose()?;
        let bit_offset = self.symbol("@").then(|| self.bit_offset()).transpose()?;
        if width.is_some() && bit_offset.is_none() {
            return Err(self.expected("'@' and the bit-field's offset"));
        }
        Ok(Field { ty, role, align, width, bit_offset, name })
    }

    fn bit_offset(&mut self) -> Parsed<u64> {
        let byte: u32 = self.number()?;
        let bit: u32 = if self.symbol(".") { self.number()? } else { 0 };
        Ok(u64::from(byte) * 8 + u64::from(bit))
    }

    fn scalar(&mut self, wanted: &str) -> Parsed<Scalar> {
        for (name, signed) in [("bitint", true), ("ubitint", false)] {
            if let Some(bits) = self.applied(name)? {
                return Ok(Scalar::BitInt { bits, signed });
            }
        }
        let word = self.word();
        let integer = |prefix, signed| Some(Scalar::Int { bits: word.strip_prefix(prefix)?.parse().ok()?, signed });
        let scalar = match word {
            "bool" => Some(Scalar::Bool),
            "ptr" => Some(Scalar::Pointer),
            _ => Float::ALL.into_iter().find(|format| format.name() == word).map(Scalar::Float),
        };
        let scalar = scalar.or(integer('i', true)).or(integer('u', false)).ok_or_else(|| self.expected(wanted))?;
        self.advance(word.len());
        Ok(scalar)
    }

    /// Reads `name(N)` if it comes next.
    fn applied<N: FromStr>(&mut self, name: &str) -> Parsed<Option<N>> {
        if !self.keyword(name) {
            return Ok(None);
        }
        self.require("(")?;
        let value = self.number()?;
        self.require(")")?;
        Ok(Some(value))
    }

    fn number<N: FromStr>(&mut self) -> Parsed<N> {
        let digits = self.run_of(|c| c.is_ascii_digit());
        if digits.is_empty() {
            return Err(self.expected("a number"));
        }
        let value = digits.parse().map_err(|_| self.error("the number is too large".to_owned()))?;
        self.advance(digits.len());
        Ok(value)
    }

    fn run_of(&self, member: impl Fn(char) -> bool) -> &'a str {
        &self.rest[..self.rest.find(|c| !member(c)).unwrap_or(self.rest.len())]
    }

    fn word(&self) -> &'a str {
        self.run_of(|c| c.is_alphanumeric() || c == '_' || c == '$')
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.word() == keyword && self.symbol(keyword)
    }

    fn symbol(&mut self, symbol: &str) -> bool {
        let found = self.rest.starts_with(symbol);
        if found {
            self.advance(symbol.len());
        }
        found
    }

    fn require(&mut self, symbol: &str) -> Parsed<()> {
        if self.symbol(symbol) { Ok(()) } else { Err(self.expected(&format!("'{symbol}'"))) }
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    fn expected(&self, wanted: &str) -> ParseError {
        let found = match (self.rest.chars().next(), self.word()) {
            (None, _) => "the end".to_owned(),
            (Some(symbol), "") => format!("{symbol:?}"),
            (_, word) => format!("'{word:.32}'"),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    fn error(&self, problem: String) -> ParseError {
        let read = &self.text[..self.text.len() - self.rest.len()];
        ParseError { column: read.chars().count() + 1, problem }
    }
}
