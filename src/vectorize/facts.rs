//! What the host's function says about a plan's addresses and first values.

use super::context::Context;
use crate::host::Footprint;
use crate::ir::{Emit, Marker, Op, Value};
use crate::plan::{Kind, Mapping, Node, Plan};

impl<'a> Context<'a, '_> {
    /// The constant table that a recipe loads from.
    pub fn constant_table(&self, plan: &Plan, load: Node) -> Option<&'a [u8]> {
        matches!(plan[load].kind, Kind::Load(_)).then_some(())?;
        self.env.function().facts[self.base(plan, plan.address(load))?].contents.as_deref()
    }

    /// An invariant as it is when the fast path is first entered, as far as the scalar loop starts from constants.
    pub fn on_first_entry(&self, plan: &mut Plan, node: Node) -> Node {
        let (function, mut mapping) = (self.env.function(), Mapping::default());
        for state in plan.expression(&[node]) {
            if let Kind::State(index) = plan[state].kind
                && let Some(start) = function.incoming_from(self.scalar.phis[index as usize], self.scalar.preheader)
                && let Some(int) = function.constant(start)
            {
                mapping.insert(state, plan.emit(Op::Const(int.clone()), plan[state].ty, &[]));
            }
        }
        plan.substitute(node, &mut mapping)
    }

    /// A pointer of the host that every value of `address` is derived from, and that the fast path does not change.
    pub fn base(&self, plan: &Plan, address: Node) -> Option<Value> {
        let function = self.env.function();
        let steps_back = |&value: &Value| matches!(function[value].op, Op::Index(_)).then(|| function[value].args[0]);
        let root = |value| std::iter::successors(Some(value), steps_back).last();
        match plan[address].kind {
            Kind::Induction(_) | Kind::Op(Op::Index(_)) => self.base(plan, plan[address].args[0]),
            Kind::Op(Op::Host(value)) => root(value),
            Kind::Invariant(_) => plan[address].origin,
            // On a later entry the phi may have a value from a block that the plan leaves out.
            Kind::State(index) => {
                let phi = self.scalar.phis[index as usize];
                let (mut seen, mut work, mut roots) = (vec![], vec![phi], vec![]);
                while let Some(value) = work.pop().and_then(root) {
                    let is_inside = self.env.analyses.loops.defines(function, self.scalar.id, value);
                    match &function[value].op {
                        _ if seen.contains(&value) => continue,
                        Op::Phi(_) if is_inside => work.extend(&function[value].args),
                        Op::Select if is_inside => work.extend(&function[value].args[1..]),
                        _ => roots.push((value, is_inside)),
                    }
                    seen.push(value);
                }
                Some(if let [(only, false)] = roots[..] { only } else { phi })
            }
            _ => None,
        }
    }

    /// Whether two accesses may touch the same bytes, in any two iterations of the fast path.
    pub fn may_alias(&self, plan: &Plan, a: Node, b: Node) -> bool {
        let function = self.env.function();
        let footprint =
            |node: Node| Some(Footprint { access: plan[node].origin?, base: self.base(plan, plan.address(node))? });
        let Some((a, b)) = footprint(a).zip(footprint(b)) else { return true };
        let insts = self.env.analyses.instructions(self.scalar.id);
        let scopes = insts.filter(|&inst| function[inst].op == Op::Marker(Marker::ScopeDecl)).collect::<Vec<_>>();
        self.env.aliasing.may_alias(a, b, &scopes)
    }

    /// The start of the object that an invariant address is derived from, and how many bytes can be read there.
    pub fn object(&self, plan: &mut Plan, address: Node) -> Option<(Node, u64)> {
        let (function, base) = (self.env.function(), self.base(plan, address)?);
        let is_outside = !self.env.analyses.loops.defines(function, self.scalar.id, base);
        let bytes = function.facts[base].dereferenceable;
        (is_outside && bytes > 0).then(|| (plan.emit(Op::Host(base), function[base].ty, &[]), bytes))
    }

    /// Whether `bytes` at `offset` from an invariant address can be read at any time.
    pub fn is_readable(&self, plan: &mut Plan, address: Node, offset: i128, bytes: i128) -> bool {
        let Some((object, size)) = self.object(plan, address).filter(|_| self.env.may_speculate()) else {
            return false;
        };
        let first = self.difference(plan, address, object).map(|start| i128::from(start) + offset);
        first.is_some_and(|first| first >= 0 && first + bytes <= size.into())
    }
}
