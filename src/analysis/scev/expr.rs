//! Expressions, and the pool that keeps one copy of each.

use super::Scev;
use crate::ir::{BinOp, Block, Int, IntPred, Loop, Sign, Value};
use cranelift_entity::{PrimaryMap, entity_impl};
use dashu_int::IBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// An integer of some width. Expressions that fold to one form have one handle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(u32);
entity_impl!(Expr, "e");

/// Every expression is a polynomial over *atoms*: the leaves and the applications.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Const(Int),
    /// A value that has no better description.
    Value(Value),
    Symbol(u32),
    /// `k choose degree`, where `k` counts the loop's back edges. Degree 1 is `k` itself, and the
    /// recurrence `{a,+,b,+,c}` is `a + b * (k choose 1) + c * (k choose 2)`.
    Binomial(Loop, u32),
    /// A constant plus sorted monomials, each with a coefficient other than 0.
    Sum(Int, Rc<[(Expr, Int)]>),
    /// Two or more sorted atoms, with at most one `Binomial` per loop.
    Product(Rc<[Expr]>),
    Apply(Func, Rc<[Expr]>),
}

/// The functions that are not polynomials. Each is defined for all arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Func {
    /// The unsigned extension of a condition is its *indicator*; a select is `b + [c] * (a - b)`.
    Extend(Sign),
    Trunc,
    /// A divisor of 0 counts as 1.
    Div(Sign),
    Rem(Sign),
    /// Of two or more arguments. On conditions, the unsigned ones are "and" and "or".
    Min(Sign),
    Max(Sign),
    Compare(IntPred),
    Overflow(BinOp, Sign),
    /// `[start, step, k]`: whether `start + step * k` is out of range. `step` is signed and one bit wider.
    Overshoots(Sign),
    /// A product that is too large to multiply out.
    Mul,
    And,
    Or,
    Xor,
    /// `2^n` for an unsigned `n` of any width.
    Pow2,
    /// `[x, n]`: `x / 2^n` rounded down, for an unsigned `n` of any width.
    ShiftRight(Sign),
    Ctlz,
    Cttz,
    Ctpop,
    /// Rounded down.
    Sqrt,
    /// `n choose degree` for an unsigned `n` of `COUNTER_BITS` bits.
    Choose(u32),
    /// `[n, start vector.., matrix by rows..]`: this row of `matrix^n * start`.
    Power {
        size: u8,
        row: u8,
    },
    VScale,
}

struct Entry {
    node: Node,
    bits: u32,
    /// The number of nodes when written out as a tree.
    size: u32,
    leaves: SmallVec<[Expr; 4]>,
}

#[derive(Default)]
pub struct Pool {
    entries: PrimaryMap<Expr, Entry>,
    handles: FxHashMap<(u32, Node), Expr>,
    symbols: u32,
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = Expr> {
        let (terms, args) = match self {
            Self::Sum(_, terms) => (&terms[..], &[][..]),
            Self::Product(args) | Self::Apply(_, args) => (&[][..], &args[..]),
            _ => (&[][..], &[][..]),
        };
        terms.iter().map(|term| term.0).chain(args.iter().copied())
    }
}

impl Scev<'_> {
    /// The handle of a node that is already in canonical form.
    pub(super) fn intern(&mut self, bits: u32, node: Node) -> Expr {
        let Pool { entries, handles, .. } = &mut self.pool;
        *handles.entry((bits, node)).or_insert_with_key(|(_, node)| {
            let mut leaves: SmallVec<_> = node.operands().flat_map(|e| &entries[e].leaves).copied().collect();
            leaves.sort_unstable();
            leaves.dedup();
            if matches!(node, Node::Value(_) | Node::Symbol(_) | Node::Binomial(..)) {
                leaves.push(entries.next_key());
            }
            let size = node.operands().fold(1u32, |size, e| size.saturating_add(entries[e].size));
            entries.push(Entry { node: node.clone(), bits, size, leaves })
        })
    }

    pub fn node(&self, e: Expr) -> &Node {
        &self.pool.entries[e].node
    }

    pub fn bits(&self, e: Expr) -> u32 {
        self.pool.entries[e].bits
    }

    pub fn size(&self, e: Expr) -> u32 {
        self.pool.entries[e].size
    }

    /// The values, symbols and binomials in `e`, each once.
    pub fn leaves(&self, e: Expr) -> &[Expr] {
        &self.pool.entries[e].leaves
    }

    pub fn constant(&mut self, value: Int) -> Expr {
        self.intern(value.bits(), Node::Const(value))
    }

    pub fn int(&mut self, bits: u32, value: impl Into<IBig>) -> Expr {
        self.constant(Int::new(bits, value))
    }

    /// A constant with the width of `like`.
    pub fn int_like(&mut self, like: Expr, value: impl Into<IBig>) -> Expr {
        self.int(self.bits(like), value)
    }

    /// A new unknown that is invariant in every loop.
    pub fn symbol(&mut self, bits: u32) -> Expr {
        self.pool.symbols += 1;
        self.intern(bits, Node::Symbol(self.pool.symbols))
    }

    /// The number of back edges that the loop has taken since it was entered.
    pub fn iteration(&mut self, target: Loop, bits: u32) -> Expr {
        self.intern(bits, Node::Binomial(target, 1))
    }

    /// `value` as a leaf.
    pub fn opaque(&mut self, value: Value) -> Expr {
        self.intern(self.function[value].ty.bits().max(1), Node::Value(value))
    }

    pub fn as_constant(&self, e: Expr) -> Option<Int> {
        match self.node(e) {
            Node::Const(int) => Some(int.clone()),
            _ => None,
        }
    }

    pub fn is_zero(&self, e: Expr) -> bool {
        matches!(self.node(e), Node::Const(int) if int.is_zero())
    }

    pub fn is_one(&self, e: Expr) -> bool {
        matches!(self.node(e), Node::Const(int) if int.is_one())
    }

    /// The function and arguments of an application that has `N` of them.
    pub(super) fn application<const N: usize>(&self, e: Expr) -> Option<(Func, [Expr; N])> {
        match self.node(e) {
            Node::Apply(func, args) => Some((*func, args[..].try_into().ok()?)),
            _ => None,
        }
    }

    pub fn mentions(&self, e: Expr, leaf: Expr) -> bool {
        self.leaves(e).contains(&leaf)
    }

    /// Where a leaf gets its value; `None` if it has one from the start.
    pub(super) fn home(&self, leaf: Expr) -> Option<Block> {
        match *self.node(leaf) {
            Node::Value(value) => self.function[value].block,
            Node::Binomial(target, _) => Some(self.loops[target].header),
            _ => None,
        }
    }

    /// Whether `e` keeps one value during a run of the loop.
    pub fn is_invariant(&self, e: Expr, target: Loop) -> bool {
        self.leaves(e).iter().filter_map(|&leaf| self.home(leaf)).all(|home| !self.loops.contains(target, home))
    }

    /// Whether `e` changes in the loop only as a function of the iteration number.
    pub fn is_computable(&self, e: Expr, target: Loop) -> bool {
        let counts = |leaf| matches!(*self.node(leaf), Node::Binomial(of, _) if of == target);
        self.leaves(e).iter().all(|&leaf| counts(leaf) || self.is_invariant(leaf, target))
    }

    /// Whether `e` can be computed on the way into the loop, even if other loops get ways round them.
    pub fn is_known_on_entry(&self, e: Expr, target: Loop) -> bool {
        let loops = &self.analyses().loops;
        let mut homes = self.leaves(e).iter().filter_map(|&leaf| self.home(leaf));
        self.is_available(e, loops[target].header)
            && homes.all(|home| loops.innermost(home).is_none_or(|around| loops.encloses(around, target)))
    }

    /// Whether every leaf of `e` has its value before `block` starts.
    pub fn is_available(&self, e: Expr, block: Block) -> bool {
        let mut homes = self.leaves(e).iter().filter_map(|&leaf| self.home(leaf));
        homes.all(|home| home != block && self.dominates(home, block))
    }
}
