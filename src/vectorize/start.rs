//! The first steps of a search, which are scalar since most searches end early.
//!
//! They leave out the loop's counted exit, and so run faster than the loop. That pays for the attempt that follows them.

use crate::analysis::scev::{Expander, Expr, Func, Node, Scev};
use crate::ir::{Block, Builder, Emit, IntPred, Intrinsic, Loop, Op, Sign, Type, Value};
use crate::plan::{CountedExit, ScalarLoop};

/// A count that takes more operations than this is not worth computing for a test.
const MAX_COUNT_SIZE: u32 = 12;

impl CountedExit {
    /// The last that is no panic, or else the last.
    pub fn of(scev: &mut Scev, id: Loop) -> Option<Self> {
        let (function, loops) = (&scev.analyses().function, &scev.analyses().loops);
        let counts = scev.counts(id);
        let exits = counts.exits.iter().filter_map(|exit| Some((exit.from, exit.count.exact()?)));
        let is_plain = |&(from, edges): &(Block, Expr)| {
            function[function.terminator(from)].op == Op::Branch
                && loops.innermost(from) == Some(id)
                && is_cheap(scev, edges, id)
                && !needs_counter(scev, edges)
        };
        let is_end = |exit: &(Block, Expr)| !function[exit.0].succs.iter().any(|&to| function.leads_to_panic(to));
        let (from, edges) = exits.filter(is_plain).max_by_key(is_end)?;
        Some(Self { from, gap: as_gap(scev, edges), edges: scev.resize(edges, 64, Sign::Unsigned) })
    }
}

/// Matches `max(end, cursor) - cursor`.
fn as_gap(scev: &mut Scev, count: Expr) -> Option<(Sign, Expr, Expr)> {
    (scev.bits(count) >= 32).then_some(())?;
    scev.terms(count).1.into_iter().find_map(|(term, _)| {
        let Node::Apply(Func::Max(sign), args) = scev.node(term).clone() else { return None };
        let (&[a, b], cursor) = (<&[Expr; 2]>::try_from(&args[..]).ok()?, scev.sub(term, count));
        [(a, b), (b, a)].into_iter().find(|pair| pair.1 == cursor).map(|(end, cursor)| (sign, end, cursor))
    })
}

/// Whether a count can be computed in a few cycles before `root`.
pub fn is_cheap(scev: &Scev, count: Expr, root: Loop) -> bool {
    scev.is_invariant(count, root)
        && scev.is_known_on_entry(count, root)
        && scev.bits(count) <= 64
        && scev.size(count) <= MAX_COUNT_SIZE
        && !divides(scev, count)
}

/// Whether an outer loop would have to count its iterations for it.
fn needs_counter(scev: &Scev, e: Expr) -> bool {
    matches!(scev.node(e), Node::Binomial(..)) || scev.node(e).operands().any(|operand| needs_counter(scev, operand))
}

fn divides(scev: &Scev, e: Expr) -> bool {
    match scev.node(e) {
        Node::Apply(Func::Div(_) | Func::Rem(_), args) if scev.as_constant(args[1]).is_none() => true,
        Node::Apply(Func::Sqrt, _) => true,
        node => node.operands().any(|operand| divides(scev, operand)),
    }
}

impl ScalarLoop {
    /// What must hold for a `start` of up to this many steps. A count is poison only if the loop leaves before it gets to that exit.
    pub fn has_room_to_start(&self, scev: &Scev, b: &mut Builder, steps: u32) -> Option<Value> {
        let (counted, mut expander) = (self.counted?, Expander::default());
        let has_room = match counted.gap {
            // A loop that takes tokens pays for one comparison each, since the rest is invariant in it.
            Some((sign, end, cursor)) => {
                let [end, cursor] = [end, cursor].map(|e| expander.expand(scev, b, e));
                let steps = b.int_like(end, steps);
                let subtract = if sign == Sign::Signed { Intrinsic::SSubSat } else { Intrinsic::USubSat };
                let last = b.intrinsic(subtract, &[end, steps]);
                b.icmp(IntPred::less(sign), cursor, last)
            }
            None => {
                let edges = expander.expand(scev, b, counted.edges);
                b.icmp_imm(IntPred::Uge, edges, steps)
            }
        };
        Some(b.freeze(has_room))
    }

    /// Runs the loop's first iterations from `state`, and gives what it carries then.
    pub fn start(&self, b: &mut Builder, steps: u32, state: &[Value]) -> Vec<Value> {
        let steps = b.int(b.function.layout.pointer.as_int(), steps);
        let run = b.emit(Op::ScalarStart, Type::VOID, &[&[steps], state].concat());
        (0..).zip(state).map(|(index, &value)| b.emit(Op::Result(index), b.type_of(value), &[run])).collect()
    }
}
