//! Text for expressions, and the listing of `print<lathe-scev>`.

use super::count::Count;
use super::range::Span;
use super::{Expr, Func, Node, Scev};
use crate::ir::{Block, Int, IntPred, Loop, Op, Sign, Value};
use itertools::Itertools;

/// The host's names, with their sigils.
pub trait Names {
    fn value(&self, value: Value) -> String;
    fn block(&self, block: Block) -> String;
}

/// The names that the picture itself has.
pub struct Numbers;

impl Names for Numbers {
    fn value(&self, value: Value) -> String {
        value.to_string()
    }

    fn block(&self, block: Block) -> String {
        block.to_string()
    }
}

fn letter(sign: Sign) -> char {
    if sign == Sign::Signed { 's' } else { 'u' }
}

impl Scev<'_> {
    /// Polynomials in an iteration number are written as recurrences, `{start,+,step}<header>`.
    pub fn show(&mut self, e: Expr, names: &dyn Names) -> String {
        let counted = self.terms(e).1.into_iter().flat_map(|term| self.factors(term.0));
        let counted =
            counted.filter_map(|atom| if let Node::Binomial(of, _) = *self.node(atom) { Some(of) } else { None });
        if let Some(target) = counted.min()
            && let Some(parts) = self.recurrence_in(e, target)
        {
            let parts = parts.into_iter().map(|part| self.show(part, names)).join(",+,");
            return format!("{{{parts}}}<{}>", names.block(self.loops[target].header));
        }
        match self.node(e).clone() {
            Node::Const(int) => int.to_string(),
            Node::Value(value) => names.value(value),
            Node::Symbol(number) => format!("${number}"),
            Node::Binomial(..) => unreachable!("a binomial is a recurrence"),
            Node::Sum(offset, _) if offset.bits() == 1 && offset.is_one() => {
                let negation = self.not(e);
                format!("!{}", self.show(negation, names))
            }
            Node::Sum(..) if let Some(condition) = self.deciding_condition(e) => {
                let [yes, no] = [condition, self.not(condition)].map(|case| self.assuming(e, &[case]));
                format!("({} ? {} : {})", self.show(condition, names), self.show(yes, names), self.show(no, names))
            }
            Node::Sum(offset, terms) => self.show_sum(&offset, &terms, names),
            Node::Product(factors) => factors.iter().map(|&factor| self.show(factor, names)).join(" * "),
            Node::Apply(func, args) => self.show_application(func, self.bits(e), &args, names),
        }
    }

    fn show_sum(&mut self, offset: &Int, terms: &[(Expr, Int)], names: &dyn Names) -> String {
        let mut parts = Vec::new();
        for (monomial, scale) in terms.iter().sorted_by_key(|term| term.1.is_negative()) {
            let (scale, text) = (scale.value(Sign::Signed), self.show(*monomial, names));
            let is_unit = scale == 1.into() || scale == (-1).into();
            parts.push(if is_unit { scale.to_string().replace('1', &text) } else { format!("{scale} * {text}") });
        }
        parts.extend((!offset.is_zero()).then(|| offset.to_string()));
        format!("({})", parts.join(" + ").replace("+ -", "- "))
    }

    fn show_application(&mut self, func: Func, bits: u32, args: &[Expr], names: &dyn Names) -> String {
        let is_indicator = func == Func::Extend(Sign::Unsigned) && self.bits(args[0]) == 1;
        let args = args.iter().map(|&arg| self.show(arg, names)).collect_vec();
        let infix = |operator: &str| format!("({})", args.join(&format!(" {operator} ")));
        let name = match func {
            _ if is_indicator => return format!("[{}]", args[0]),
            Func::Min(Sign::Unsigned) if bits == 1 => return infix("&&"),
            Func::Max(Sign::Unsigned) if bits == 1 => return infix("||"),
            Func::Compare(pred) => {
                return infix(&match pred.sign() {
                    Some(sign) => format!("{}{}", if pred == IntPred::less(sign) { "<" } else { ">=" }, letter(sign)),
                    None => (if pred == IntPred::Eq { "==" } else { "!=" }).to_owned(),
                });
            }
            Func::Div(sign) => return infix(&format!("/{}", letter(sign))),
            Func::Rem(sign) => return infix(&format!("%{}", letter(sign))),
            Func::ShiftRight(sign) => return infix(&format!(">>{}", letter(sign))),
            Func::Extend(sign) => format!("{}ext.i{bits}", if sign == Sign::Signed { 's' } else { 'z' }),
            Func::Trunc => format!("trunc.i{bits}"),
            Func::Min(sign) => format!("{}min", letter(sign)),
            Func::Max(sign) => format!("{}max", letter(sign)),
            Func::Overflow(op, sign) => format!("{}{op}.overflows", letter(sign)),
            Func::Overshoots(sign) => format!("{}overshoots", letter(sign)),
            Func::Choose(degree) => format!("choose{degree}"),
            Func::Power { row, .. } => format!("power{row}"),
            _ => format!("{func:?}").to_lowercase(),
        };
        format!("{name}({})", args.join(", "))
    }

    /// Every integer that is computed in a loop or leaves one, and then each loop's counts and invariants.
    pub fn listing(&mut self, names: &dyn Names) -> String {
        let mut lines = vec![format!("scalar evolution of {}:", self.function.name)];
        for &block in self.analyses.dominators.order() {
            for &value in &self.function[block].insts {
                lines.extend(self.describe_value(value, block, names));
            }
        }
        for target in self.loops.iter().rev() {
            lines.push(format!("  loop {}:", names.block(self.loops[target].header)));
            lines.extend(self.describe_loop(target, names).into_iter().map(|line| format!("    {line}")));
        }
        lines.join("\n")
    }

    fn describe_value(&mut self, value: Value, block: Block, names: &dyn Names) -> Option<String> {
        let inst = &self.function[value];
        if matches!(inst.op, Op::Load { .. } | Op::Store { .. }) {
            return self.describe_access(value, block, names);
        }
        self.is_integer(value).then_some(())?;
        let e = self.expr(value);
        let mut line = format!("  {} = {}", names.value(value), self.show(e, names));
        for sign in [Sign::Unsigned, Sign::Signed] {
            let span = self.bounds(e, sign);
            if span != Span::of_type(self.bits(e), sign) && span.low != span.high {
                line += &format!("; {sign} {}..={}", span.low, span.high);
            }
        }
        let Some(target) = self.loops.innermost(block) else { return Some(line) };
        if self.is_invariant(e, target) {
            return Some(line + "; invariant");
        }
        if *self.node(e) == Node::Value(value) && self.loop_of_phi(value).is_some() {
            if let Some(evolution) = self.evolution(value) {
                line += &format!("; {}: {}", evolution.form, self.show(evolution.closed, names));
            } else if let Some((least, most)) = self.step_range(value)
                && (!least.is_negative() || most.is_negative() || most.is_zero())
            {
                line += &format!("; steps by {least}..={most}");
            }
        }
        if let Some(last) = self.at_scope(e, self.loops[target].parent) {
            line += &format!("; ends as {}", self.show(last, names));
        }
        Some(line)
    }

    fn describe_access(&mut self, access: Value, block: Block, names: &dyn Names) -> Option<String> {
        let inst = &self.function[access];
        let (address, data) = (inst.args[0], inst.args.get(1).copied().unwrap_or(access));
        let base = self.base_pointer(address).filter(|_| self.is_integer(address))?;
        let (place, start) = (self.expr(address), self.expr(base));
        let offset = self.sub(place, start);
        let found = self.delinearize(offset, self.function[data].ty.bytes().into(), block)?;
        let mut brackets = |parts: &[Expr]| parts.iter().map(|&e| format!("[{}]", self.show(e, names))).join("");
        let (subscripts, sizes) = (brackets(&found.subscripts), brackets(&found.sizes));
        Some(format!("  {} of {}{subscripts} with sizes []{sizes}", inst.op, names.value(base)))
    }

    fn describe_loop(&mut self, target: Loop, names: &dyn Names) -> Vec<String> {
        let counts = self.counts(target);
        let exact = counts.exact.map_or("unknown".to_owned(), |count| self.show(count, names));
        let mut lines = vec![format!("back edges: {exact}")];
        if counts.exact.is_none() {
            lines.extend(counts.predicated.map(|(count, condition)| {
                format!("predicated: {}", self.describe_count(Count::Predicated { count, condition }, names))
            }));
            lines.extend(counts.symbolic_max.map(|limit| format!("symbolic maximum: {}", self.show(limit, names))));
        }
        lines.extend(counts.constant_max.as_ref().map(|limit| format!("constant maximum: {limit}")));
        lines.extend(Some(self.trip_multiple(target)).filter(|&n| n > 1).map(|n| format!("trip multiple: {n}")));
        for exit in counts.exits.iter().filter(|_| counts.exits.len() > 1) {
            lines.push(format!("exit from {}: {}", names.block(exit.from), self.describe_count(exit.count, names)));
        }
        let invariants = self.invariants(target);
        lines.extend(invariants.iter().map(|&invariant| format!("always: {}", self.show(invariant, names))));
        lines
    }

    fn describe_count(&mut self, count: Count, names: &dyn Names) -> String {
        match count {
            Count::Never => "never".to_owned(),
            Count::Exact(count) => self.show(count, names),
            Count::Predicated { count, condition } => {
                format!("{} if {}", self.show(count, names), self.show(condition, names))
            }
            Count::AtMost(limit) => format!("at most {}", self.show(limit, names)),
            Count::Unknown => "unknown".to_owned(),
        }
    }
}
