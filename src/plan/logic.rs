//! Masks as Boolean formulas.

use super::{Node, Plan};
use crate::ir::{BinOp, IntPred, Op, Type};
use rustc_hash::FxHashMap;

/// The columns of a truth table, one per condition.
const COLUMNS: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

impl Plan {
    /// The condition that `node` negates.
    pub fn negated(&self, node: Node) -> Option<Node> {
        match self.op(node)? {
            (Op::Binary(BinOp::Xor), &[a, b]) if self[node].ty == Type::BOOL && self.is_true(b) => Some(a),
            _ => None,
        }
    }

    /// The conditions that must all have the truth value beside them for `node` to have `value`.
    pub fn conjuncts(&self, node: Node, value: bool) -> Vec<(Node, bool)> {
        if let Some(inner) = self.negated(node) {
            return self.conjuncts(inner, !value);
        }
        let opposes = |arm| if value { self.is_zero(arm) } else { self.is_true(arm) };
        let parts = match self.op(node) {
            Some((Op::Binary(BinOp::And), &[a, b])) if value => [(a, true), (b, true)],
            Some((Op::Binary(BinOp::Or), &[a, b])) if !value => [(a, false), (b, false)],
            Some((Op::Select, &[condition, a, b])) if opposes(b) => [(condition, true), (a, value)],
            Some((Op::Select, &[condition, a, b])) if opposes(a) => [(condition, false), (b, value)],
            _ => return vec![(node, value)],
        };
        parts.into_iter().flat_map(|(part, value)| self.conjuncts(part, value)).collect()
    }

    /// The integer comparison that holds exactly when `node` has `value`.
    pub fn comparison(&self, node: Node, value: bool) -> Option<(IntPred, Node, Node)> {
        match self.op(node)? {
            (Op::ICmp(pred), &[a, b]) => Some((if value { *pred } else { pred.inverse() }, a, b)),
            _ => self.comparison(self.negated(node)?, !value),
        }
    }

    /// Whether one of `conclusions` holds wherever `premise` does. `false` if the formulas are too large.
    pub fn implies_any(&self, premise: Node, conclusions: &[Node]) -> bool {
        let mut table = Table { plan: self, rows: FxHashMap::default(), columns: COLUMNS.iter() };
        let mut open = table.rows_of(premise);
        for &conclusion in conclusions {
            open = open.zip(table.rows_of(conclusion)).map(|(open, covered)| open & !covered);
        }
        open == Some(0) || conclusions.iter().any(|&other| other == premise || self.is_true(other))
    }

    pub fn equivalent(&self, a: Node, b: Node) -> bool {
        self.implies_any(a, &[b]) && self.implies_any(b, &[a])
    }
}

struct Table<'a> {
    plan: &'a Plan,
    rows: FxHashMap<Node, u64>,
    columns: std::slice::Iter<'static, u64>,
}

impl Table<'_> {
    /// The rows in which `node` holds.
    fn rows_of(&mut self, node: Node) -> Option<u64> {
        if let Some(&rows) = self.rows.get(&node) {
            return Some(rows);
        }
        let rows = match self.plan.op(node) {
            Some((Op::Const(int), _)) => u64::from(int.is_one()).wrapping_neg(),
            Some((Op::Binary(BinOp::And), &[a, b])) => self.rows_of(a)? & self.rows_of(b)?,
            Some((Op::Binary(BinOp::Or), &[a, b])) => self.rows_of(a)? | self.rows_of(b)?,
            Some((Op::Binary(BinOp::Xor), &[a, b])) => self.rows_of(a)? ^ self.rows_of(b)?,
            Some((Op::Select, &[condition, a, b])) => {
                let chosen = self.rows_of(condition)?;
                chosen & self.rows_of(a)? | !chosen & self.rows_of(b)?
            }
            _ => *self.columns.next()?,
        };
        self.rows.insert(node, rows);
        Some(rows)
    }
}
