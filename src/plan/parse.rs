//! Reads a plan's text, so that a test can be written as one. It is the inverse of `print`.
//!
//! A recipe may have any name, and `#` at the start of a line begins a comment. Nothing is simplified. The text has no
//! origins and no features, and says nothing about whether the plan is valid.

use super::print::SECTIONS;
use super::{Access, Algebra, BitMatrix, Fold, Group, Kind, Node, Order, Plan, Reach, Region, Status};
use crate::ir::{Callee, Effects, Flags, FloatKind, FloatPred, Int, Layout, Op, Scalar, Type, Value};
use dashu_int::IBig;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::str::FromStr;

type Parsed<T> = Result<T, String>;

impl FromStr for Plan {
    type Err = String;

    fn from_str(text: &str) -> Parsed<Self> {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| line.trim().starts_with(|first| first != '#'));
        let (traits, lines): (Vec<_>, Vec<_>) = lines.partition(|(_, line)| line.starts_with("plan:"));
        let mut parser = Parser { plan: Plan::new(Layout::default()), names: <_>::default(), open: Vec::new() };
        let at = |number: usize| move |fault| format!("line {number}: {fault}");
        for (number, line) in traits {
            parser.traits(Words::new(&line["plan:".len()..])).map_err(at(number))?;
        }
        // Placed recipes come first, since a recurrence uses ones that follow it.
        let mut drafts = Vec::new();
        for (number, line) in lines {
            drafts.extend(parser.line(line).map_err(at(number))?.map(|draft| (number, draft)));
        }
        drafts.sort_by_key(|(_, draft)| draft.node.is_some());
        drafts.into_iter().try_for_each(|(number, draft)| parser.complete(draft).map_err(at(number)))?;
        Ok(parser.plan)
    }
}

struct Parser<'a> {
    plan: Plan,
    names: FxHashMap<&'a str, Node>,
    /// The regions that the line is in, from its section inwards.
    open: Vec<Region>,
}

/// A recipe whose operands are still to be read.
struct Draft<'a> {
    name: &'a str,
    kind: Kind,
    ty: Type,
    operands: Words<'a>,
    notes: Notes<'a>,
    /// `None` if it floats.
    node: Option<Node>,
}

/// What follows the operands, in brackets.
#[derive(Default)]
struct Notes<'a> {
    align: Option<u32>,
    flags: Flags,
    effects: Effects,
    is_library: bool,
    inner_loop: Option<&'a str>,
}

impl<'a> Parser<'a> {
    fn traits(&mut self, mut words: Words) -> Parsed<()> {
        let plan = &mut self.plan;
        while !words.is_empty() {
            match words.next()? {
                "scheduled" => plan.is_scheduled = true,
                "max-lanes" => plan.max_lanes = words.read("a number")?,
                "min-lanes" => plan.min_lanes = words.read("a number")?,
                "period" => plan.period = words.read("a number")?,
                "rolled" => plan.rolled = words.read("a number")?,
                "big-endian" => plan.layout.big_endian = true,
                "pointer-bits" => plan.layout.pointer.element = Scalar::Ptr { space: 0, bits: words.read("a number")? },
                other => return Err(format!("a plan cannot be `{other}`")),
            }
        }
        Ok(())
    }

    fn line(&mut self, line: &'a str) -> Parsed<Option<Draft<'a>>> {
        if let Some((section, _)) = SECTIONS.iter().find(|(_, name)| line.trim().strip_suffix(':') == Some(name)) {
            self.open = vec![*section];
            return Ok(None);
        }
        let depth = (line.len() - line.trim_start().len()) / 2;
        let region = *self.open.get(depth.wrapping_sub(1)).ok_or("no region has this indentation")?;
        self.open.truncate(depth);
        let (result, rest) = line.split_once('=').ok_or("expected `=`")?;
        let (name, ty) = result.split_once(':').unwrap_or((result, "void"));
        let (name, ty) = (name.trim(), self.ty(ty.trim()).ok_or(format!("there is no type `{}`", ty.trim()))?);
        let (rest, notes) = rest.split_once('[').unwrap_or((rest, ""));
        let (mut operands, notes) = (Words::new(rest), Notes::new(Words::new(notes))?);
        let kind = operands.kind(&notes, || self.plan.new_region(region))?;
        self.open.extend(kind.region());
        let is_placed = self.plan.is_scheduled || !kind.floats();
        let node = is_placed.then(|| self.plan.append(region, kind.clone(), ty, &[]));
        node.map(|node| self.define(name, node)).transpose()?;
        Ok(Some(Draft { name, kind, ty, operands, notes, node }))
    }

    fn complete(&mut self, Draft { name, mut kind, ty, mut operands, notes, node }: Draft<'a>) -> Parsed<()> {
        let mut args = Vec::new();
        while !operands.is_empty() {
            args.push(self.operand(&mut operands)?);
        }
        if let Some(owner) = notes.inner_loop {
            kind = Kind::Induction(self.plan[self.named(owner)?].kind.region().ok_or("expected a loop")?);
        }
        let Some(node) = node else {
            let node = self.plan.intern(kind, ty, &args, notes.flags);
            return self.define(name, node);
        };
        (self.plan.recipes[node].kind, self.plan.recipes[node].flags) = (kind, notes.flags);
        self.plan.set_operands(node, &args);
        Ok(())
    }

    fn operand(&mut self, words: &mut Words) -> Parsed<Node> {
        let word = words.next()?;
        let (op, ty) = match (word.parse::<bool>(), self.ty(word)) {
            (Ok(truth), _) => (Op::Const(Int::new(1, truth)), Type::BOOL),
            (_, Some(ty)) if words.skip("poison") => (Op::Poison, ty),
            (_, Some(ty)) if words.skip("%") => (Op::Host(Value::from_u32(words.read("a number")?)), ty),
            (_, Some(ty)) => (Op::Const(Int::new(ty.bits(), words.read::<IBig>("a constant")?)), ty),
            _ => return self.named(word),
        };
        let leaf = self.plan.intern(Kind::Op(op), ty, &[], Flags::empty());
        if self.plan.is_scheduled && self.plan[leaf].status == Status::Floating {
            self.plan.move_to_end(leaf, Region::ENTRY);
            self.plan.regions[Region::ENTRY].nodes.rotate_right(1);
        }
        Ok(leaf)
    }

    fn ty(&self, word: &str) -> Option<Type> {
        let floats = [FloatKind::Half, FloatKind::BFloat, FloatKind::Single, FloatKind::Double].map(Scalar::Float);
        let mut named = floats.into_iter().chain([Scalar::Void, self.plan.layout.pointer.element]).map(Type::scalar);
        named.find(|ty| ty.to_string() == word).or_else(|| word.strip_prefix('i')?.parse().ok().map(Type::int))
    }

    /// `_` names nothing.
    fn define(&mut self, name: &'a str, node: Node) -> Parsed<()> {
        let is_new = name == "_" || self.names.insert(name, node).is_none();
        is_new.then_some(()).ok_or(format!("`{name}` is defined twice"))
    }

    fn named(&self, name: &str) -> Parsed<Node> {
        self.names.get(name).copied().ok_or(format!("`{name}` is not defined here"))
    }
}

impl<'a> Notes<'a> {
    fn new(mut words: Words<'a>) -> Parsed<Self> {
        let mut notes = Self::default();
        while !words.is_empty() {
            match words.next()? {
                "align" => notes.align = Some(words.read("a number")?),
                "of" => notes.inner_loop = Some(words.next()?),
                "library" => notes.is_library = true,
                word if let Some(flag) = Flags::from_name(&word.to_uppercase()) => notes.flags |= flag,
                word if let Some(effect) = Effects::from_name(&word.to_uppercase()) => notes.effects |= effect,
                word => return Err(format!("there is no note `{word}`")),
            }
        }
        Ok(notes)
    }
}

/// The rest of a line, last word first. Only `%`, `<` and `>` are words by themselves; other marks just separate.
struct Words<'a>(Vec<&'a str>);

impl<'a> Words<'a> {
    fn new(text: &'a str) -> Self {
        let words =
            text.split([' ', '\r', ',', '(', ')', ']', '#', '@']).flat_map(|word| word.split_inclusive(['%', '<']));
        let words = words.flat_map(|word| word.strip_suffix('>').map_or([word, ""], |number| [number, ">"]));
        Self(words.filter(|word| !word.is_empty()).rev().collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn next(&mut self) -> Parsed<&'a str> {
        self.0.pop().ok_or("the line ends too soon".into())
    }

    fn skip(&mut self, word: &str) -> bool {
        self.0.pop_if(|next| *next == word).is_some()
    }

    fn optional<T: FromStr>(&mut self) -> Option<T> {
        self.0.last()?.parse().ok().inspect(|_| _ = self.0.pop())
    }

    fn read<T: FromStr>(&mut self, what: &str) -> Parsed<T> {
        let word = self.next()?;
        word.parse().map_err(|_| format!("expected {what}, not `{word}`"))
    }

    fn expect(&mut self, word: &str) -> Parsed<&mut Self> {
        if self.skip(word) { Ok(self) } else { Err(format!("expected `{word}`")) }
    }

    fn list<T: FromStr>(&mut self) -> Parsed<Vec<T>> {
        self.expect("<")?;
        let numbers = std::iter::from_fn(|| self.optional()).collect();
        self.expect(">").map(|_| numbers)
    }

    fn kind(&mut self, notes: &Notes, mut new_region: impl FnMut() -> Region) -> Parsed<Kind> {
        use Kind::*;
        let plain = [
            Width,
            Lane,
            Done,
            Final,
            Last,
            TestCaps,
            Phi,
            Previous,
            Count,
            Active,
            Repeat,
            Yield,
            Finish,
            Resume,
            Induction(Region::BODY),
        ];
        let name = self.next()?;
        if let Some(kind) = plain.into_iter().find(|kind| kind.to_string() == name) {
            return Ok(kind);
        }
        Ok(match name {
            "state" => State(self.read("a number")?),
            "part" => Part(self.read("a number")?),
            "require" => Require(self.expect("retry")?.read("`never` or `later`")?),
            "cap" => Cap(self.read("a limit")?),
            "guard" => Guard(self.read("a cause")?),
            "scan" => Scan(self.op()?),
            "reduce" => Reduce(self.fold()?),
            "compose" => {
                let algebra = self.algebra()?;
                Compose(algebra, if self.skip("at") { self.expect("distance")?.read("a number")? } else { 1 })
            }
            "carryless" => {
                let (of_state, of_input) = (self.list()?, self.list()?);
                Carryless(BitMatrix { of_state, of_input, constant: self.expect("plus")?.read("a number")? }.into())
            }
            "selection" => Selection(self.order()?, new_region()),
            "loop" => Loop(new_region()),
            "serial" => Serial(new_region()),
            "invariant" => Invariant(self.access(notes)),
            "load" => Load(self.access(notes)),
            "store" => Store(self.access(notes)),
            "load-bytes" => LoadBytes(self.access(notes)),
            "expand" => Expand(self.access(notes)),
            "compress" => Compress(self.access(notes)),
            "recall" => Recall(self.access(notes)),
            "spread" => {
                let (access, divisor) = (self.access(notes), self.expect("/")?.read("a number")?);
                Spread(access, super::Pace { divisor, scale: self.expect("*")?.read("a number")? })
            }
            "load-bit" | "store-bit" => {
                let order = self.read("`lowest` or `highest`")?;
                self.expect("first")?;
                if name == "load-bit" { LoadBit(order) } else { StoreBit(order) }
            }
            "load-group" => LoadGroup(self.access(notes), self.group()?),
            "store-group" => StoreGroup(self.access(notes), self.group()?),
            "lookup" => {
                let reach = self.access(notes).reach;
                Lookup(self.expect("of")?.read("a length")?, reach)
            }
            "pick" => Pick(self.list()?.try_into().map_err(|_| "expected 16 bytes")?),
            "call" => {
                Call(Callee { name: self.next()?.into(), is_library: notes.is_library, effects: notes.effects }.into())
            }
            _ => {
                self.0.push(name);
                Op(self.op()?)
            }
        })
    }

    fn op(&mut self) -> Parsed<Op> {
        // `trunc` is a cast unless it is written as the intrinsic that rounds.
        let simple = self.optional().map(Op::Binary).or_else(|| self.optional().map(Op::Cast));
        if let Some(op) = simple.or_else(|| self.optional().map(Op::Intrinsic)) {
            return Ok(op);
        } else if let Some(sign) = self.optional() {
            let op = self.read("an operation")?;
            return self.expect("overflows").map(|_| Op::Overflow(op, sign));
        }
        let name = self.next()?;
        let mut preds = (0..16).map(FloatPred::from_bits_truncate);
        Ok(match name {
            "icmp" => Op::ICmp(self.read("a predicate")?),
            "fcmp" => Op::FCmp(preds.find(|pred| self.skip(&pred.to_string())).ok_or("expected a predicate")?),
            "index" => Op::Index(self.next()?.trim_start_matches('x').parse().map_err(|_| "expected a scale")?),
            _ => [Op::FNeg, Op::Select, Op::Freeze, Op::Intrinsic(crate::ir::Intrinsic::Trunc)]
                .into_iter()
                .find(|op| Kind::Op(op.clone()).to_string() == name)
                .ok_or(format!("there is no recipe `{name}`"))?,
        })
    }

    fn fold(&mut self) -> Parsed<Fold> {
        Ok(match () {
            _ if self.skip("widening") => Fold::Widening(self.expect("to")?.read("a number")?),
            _ if self.skip("horner") => Fold::Horner,
            _ if self.skip("moment") => Fold::Moment,
            _ if self.skip("bounded") => Fold::Bounded(self.read("a sign")?),
            _ => Fold::Combine(self.op()?),
        })
    }

    fn algebra(&mut self) -> Parsed<Algebra> {
        Ok(match self.next()? {
            "segmented" => Algebra::Segmented(self.op()?),
            "affine" if self.skip("modulo") => Algebra::Modular(self.read("a number")?),
            "affine" => Algebra::Affine,
            "add" => Algebra::Clamp(Vec::from_iter(std::iter::from_fn(|| self.optional())).leak()),
            "automaton" => Algebra::Automaton,
            other => return Err(format!("there is no algebra `{other}`")),
        })
    }

    fn order(&mut self) -> Parsed<Option<Order>> {
        let Some(tie) = ["first", "last"].into_iter().find(|tie| self.skip(tie)) else { return Ok(None) };
        let prefers_less = self.skip("least") || self.expect("greatest").map(|_| false)?;
        Ok(Some(Order { sign: self.optional(), prefers_less, last_wins_tie: tie == "last" }))
    }

    fn access(&mut self, notes: &Notes) -> Access {
        Access { align: notes.align.unwrap_or(1), reach: self.optional().unwrap_or(Reach::Certain) }
    }

    fn group(&mut self) -> Parsed<Group> {
        Ok(Group { members: self.list()?.into(), stride: self.expect("of")?.read("a number")? })
    }
}

impl Plan {
    /// The text with the recipes numbered as they appear, so that it does not depend on how the plan came about.
    pub fn renumbered(&self) -> String {
        let text = self.to_string();
        let names =
            text.lines().filter_map(|line| line.strip_prefix("  ")?.trim().split([':', ' ']).next()).collect_vec();
        let rename = |found: &regex_lite::Captures| {
            format!("v{}", names.iter().position(|name| **name == found[0]).expect("each operand is listed"))
        };
        regex_lite::Regex::new(r"\bv\d+\b").unwrap().replace_all(&text, rename).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use strum::VariantNames;

    /// Every kind of recipe, operand and note, in no valid plan.
    const SAMPLE: &str = include_str!("../../tests/plans/syntax.txt");

    #[test]
    fn what_is_printed_is_read_back() {
        for text in SAMPLE.split("\n\n").map(|text| format!("{}\n", text.trim_end())) {
            assert_eq!(text.parse::<Plan>().unwrap().renumbered(), text);
        }
    }

    #[test]
    fn the_sample_has_every_kind() {
        let missing = Kind::VARIANTS.iter().filter(|&&name| name != "op" && !SAMPLE.contains(&format!("= {name}")));
        assert_eq!(missing.collect_vec(), [""; 0].iter().collect_vec());
    }

    #[test]
    fn errors_name_the_line_and_the_cause() {
        for (line, error) in [
            ("  x: i8 = add y, i8 1", "`y` is not defined here"),
            ("  x: byte = width", "there is no type `byte`"),
            ("  x: i8 = plus i8 1, i8 1", "there is no recipe `plus`"),
            ("  x = guard (soon) true", "expected a cause, not `soon`"),
            ("  x: i8 = load ptr %0, true [aligned]", "there is no note `aligned`"),
            ("      x: i8 = lane", "no region has this indentation"),
        ] {
            assert_eq!(format!("body:\n\n{line}").parse::<Plan>().err(), Some(format!("line 3: {error}")));
        }
    }
}
