//! Reads a [`Description`]. Only syntax is checked here; `layout` checks meaning.

use std::str::FromStr;

use crate::{Description, Field, Float, MAX_NESTING, ParseError, Record, Role, Scalar, Type};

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
        if self.keyword("complex") {
            return self.scalar("a scalar type").map(Type::Complex);
        }
        if self.symbol("<") {
            let lanes = self.number()?;
            self.require("x")?;
            let lane = self.scalar("a scalar type")?;
            self.require(">")?;
            return Ok(Type::Vector(lanes, lane));
        }
        let starts_record = self.rest.starts_with('{')
            || matches!(self.word(), "union" | "packed" | "pack" | "align" | "cxx" | "nontrivial");
        if !starts_record && !self.rest.starts_with('[') {
            return self.scalar("a type").map(Type::Scalar);
        }
        if depth == MAX_NESTING {
            return Err(self.error(format!("types nest more than {MAX_NESTING} deep")));
        }
        if starts_record { self.record(depth + 1).map(Type::Record) } else { self.array(depth + 1) }
    }

    fn array(&mut self, depth: usize) -> Parsed<Type> {
        self.require("[")?;
        let length = if self.rest.starts_with(']') { None } else { Some(self.number()?) };
        self.require("]")?;
        Ok(Type::Array(length, Box::new(self.ty(depth)?)))
    }

    fn record(&mut self, depth: usize) -> Parsed<Record> {
        let mut record = Record::default();
        while !self.symbol("{") {
            match self.word() {
                "union" => record.union = self.keyword("union"),
                "packed" => record.packed = self.keyword("packed"),
                "cxx" => record.cxx = self.keyword("cxx"),
                "nontrivial" => record.nontrivial = self.keyword("nontrivial"),
                "pack" if record.pack.is_none() => record.pack = self.applied("pack")?,
                "align" if record.align.is_none() => record.align = self.applied("align")?,
                _ => return Err(self.expected("'{'")),
            }
        }
        while !self.symbol("}") {
            if !record.fields.is_empty() && !self.symbol(",") {
                return Err(self.expected("',' or '}'"));
            }
            record.fields.push(self.field(depth)?);
        }
        Ok(record)
    }

    fn field(&mut self, depth: usize) -> Parsed<Field> {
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
        Ok(Field { ty, role, align, width, bit_offset })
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
        self.run_of(|c| c.is_alphanumeric() || c == '_')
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
