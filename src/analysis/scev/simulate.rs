//! Counts a short loop by running it, when all that its test depends on is constant.

use super::evaluate::choose;
use super::{Expr, Node, Scev};
use crate::ir::{Int, Loop, Op, Value};
use dashu_int::UBig;
use itertools::Itertools;
use rustc_hash::FxHashMap;

const MAX_ITERATIONS: u32 = 128;
/// The most phis and table entries that the test may depend on.
const MAX_STATE: usize = 16;

/// Where a leaf gets its value.
enum Source {
    Phi { start: Int, next: Expr },
    Table { table: Value, offset: Expr },
}

impl Scev<'_> {
    /// The first iteration in which the condition holds.
    pub(super) fn simulate(&mut self, condition: Expr, target: Loop) -> Option<u32> {
        let sources = self.sources(condition, target)?;
        let starts = sources.iter().filter_map(|(leaf, source)| match source {
            Source::Phi { start, .. } => Some((*leaf, Some(start.clone()))),
            Source::Table { .. } => None,
        });
        let mut state: FxHashMap<_, _> = starts.collect();
        for iteration in 0..MAX_ITERATIONS {
            let run = Run { scev: self, sources: &sources, state: &state, iteration };
            if run.value(condition)?.is_one() {
                return Some(iteration);
            }
            let nexts = sources.iter().filter_map(|(leaf, source)| match source {
                Source::Phi { next, .. } => Some((*leaf, run.value(*next))),
                Source::Table { .. } => None,
            });
            state = nexts.collect();
        }
        None
    }

    fn sources(&mut self, condition: Expr, target: Loop) -> Option<Vec<(Expr, Source)>> {
        let (mut sources, mut work) = (Vec::new(), self.leaves(condition).to_vec());
        while let Some(leaf) = work.pop() {
            let value = match *self.node(leaf) {
                Node::Binomial(of, _) if of == target => continue,
                _ if sources.iter().any(|(known, _)| *known == leaf) => continue,
                Node::Value(value) if sources.len() < MAX_STATE => value,
                _ => return None,
            };
            let (source, input) = if self.loop_of_phi(value) == Some(target) {
                let (start, next) = self.start_and_next(value)?;
                let start = self.expr(start);
                let (start, next) = (self.as_constant(start)?, self.expr(next));
                (Source::Phi { start, next }, next)
            } else {
                let (table, offset) = self.table_read(value)?;
                (Source::Table { table, offset }, offset)
            };
            work.extend(self.leaves(input));
            sources.push((leaf, source));
        }
        Some(sources)
    }

    /// The constant table that a load reads, and the offset in it.
    fn table_read(&mut self, load: Value) -> Option<(Value, Expr)> {
        let inst = &self.function[load];
        (matches!(inst.op, Op::Load { .. }) && inst.ty.is_int() && inst.ty.bits().is_multiple_of(8)).then_some(())?;
        let base = self.base_pointer(inst.args[0]).filter(|&base| self.function.facts[base].contents.is_some())?;
        let (address, start) = (self.expr(inst.args[0]), self.expr(base));
        Some((base, self.sub(address, start)))
    }

    /// The one pointer that `pointer` is derived from by offsets and phis.
    pub fn base_pointer(&self, pointer: Value) -> Option<Value> {
        self.base_pointer_outside(pointer, |_| false)
    }

    /// The same, but the search ends at the pointers that `is_outside` accepts.
    pub fn base_pointer_outside(&self, pointer: Value, is_outside: impl Fn(Value) -> bool) -> Option<Value> {
        const MAX_STEPS: usize = 64;
        let (mut seen, mut work, mut bases) = (Vec::new(), vec![pointer], Vec::new());
        while let Some(value) = work.pop() {
            if seen.contains(&value) {
                continue;
            }
            seen.push(value);
            (seen.len() <= MAX_STEPS).then_some(())?;
            let inst = &self.function[value];
            match inst.op {
                _ if is_outside(value) => bases.push(value),
                Op::Index(_) => work.push(inst.args[0]),
                Op::Phi(_) => work.extend(&inst.args),
                Op::Select => work.extend(&inst.args[1..]),
                _ => bases.push(value),
            }
        }
        bases.into_iter().exactly_one().ok()
    }
}

struct Run<'r, 'a> {
    scev: &'r Scev<'a>,
    sources: &'r [(Expr, Source)],
    state: &'r FxHashMap<Expr, Option<Int>>,
    iteration: u32,
}

impl Run<'_, '_> {
    fn value(&self, e: Expr) -> Option<Int> {
        self.scev.evaluate(e, &|leaf| self.leaf(leaf))
    }

    fn leaf(&self, leaf: Expr) -> Option<Int> {
        let bits = self.scev.bits(leaf);
        if let Node::Binomial(_, degree) = *self.scev.node(leaf) {
            return Some(Int::new(bits, choose(&self.iteration.into(), degree)));
        }
        match &self.sources.iter().find(|source| source.0 == leaf)?.1 {
            Source::Phi { .. } => self.state[&leaf].clone(),
            Source::Table { table, offset } => {
                let start = usize::try_from(self.value(*offset)?.unsigned()).ok()?;
                let bytes =
                    self.scev.function.facts[*table].contents.as_ref()?.get(start..)?.get(..bits as usize / 8)?;
                Some(Int::new(bits, UBig::from_le_bytes(bytes)))
            }
        }
    }
}
