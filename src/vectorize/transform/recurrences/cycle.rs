//! The recipes between a state and its next value, and their replacement by a composition.

use crate::ir::{Emit, Op, Type};
use crate::plan::{Algebra, Cause, Feature, Kind, Mapping, Node, Plan, Region, Step};
use std::collections::{BTreeMap, BTreeSet};

pub struct Cycle {
    /// A phi, or a load of what an earlier iteration stored.
    pub state: Node,
    pub next: Node,
    /// The state in the first iteration, and in each further one that does not get it from the loop.
    pub starts: Vec<Node>,
    /// The operations that lead from `state` to `next`, each after its operands.
    pub steps: Vec<Node>,
    dependents: BTreeSet<Node>,
}

impl Cycle {
    /// `None` if the way from `state` to `next` is through anything but pure operations.
    pub fn new(plan: &Plan, state: Node, next: Node, starts: Vec<Node>) -> Option<Self> {
        let dependents = plan.dependents(state);
        let steps: Vec<_> =
            plan.expression(&[next]).intersection(&dependents).copied().filter(|&node| node != state).collect();
        let is_pure = !steps.is_empty() && steps.iter().all(|&node| plan.op(node).is_some());
        is_pure.then_some(Self { state, next, starts, steps, dependents })
    }

    pub fn of_phi(plan: &Plan, phi: Node) -> Option<Self> {
        Self::new(plan, phi, plan.next(phi), vec![plan.start(phi)])
    }

    pub fn contains(&self, node: Node) -> bool {
        self.dependents.contains(&node)
    }

    /// The step that leads to `next`, as `reading` sees each operation. A choice between steps chooses their
    /// coefficients, so under a condition the other step is the identity.
    pub fn read<R: Reading>(&self, plan: &mut Plan, reading: &mut R) -> Option<(Step<Node>, R::Note)> {
        let mut known = BTreeMap::from([(self.state, reading.identity(plan, self.state))]);
        for &node in &self.steps {
            let (op, args) = plan.op(node).map(|(op, args)| (op.clone(), args.to_vec()))?;
            let mut of = |plan: &mut Plan, arg: Node| known.get(&arg).cloned().or_else(|| reading.constant(plan, arg));
            let found = match (&op, &args[..]) {
                (Op::Select, &[condition, a, b]) => {
                    (!self.contains(condition)).then_some(())?;
                    let (a, b) = (of(plan, a)?, of(plan, b)?);
                    (a.0.iter().zip(&b.0).map(|(&a, &b)| plan.select(condition, a, b)).collect(), R::join(a.1, b.1))
                }
                _ => {
                    let operand = |&arg: &Node| known.get(&arg).cloned().map_or(Operand::Input(arg), Operand::Step);
                    reading.operation(plan, node, &op, &args.iter().map(operand).collect::<Vec<_>>())?
                }
            };
            known.insert(node, found);
        }
        known.remove(&self.next)
    }

    /// A recipe for the states, which has the type of the step's coefficients.
    pub fn compose(&self, plan: &mut Plan, algebra: Algebra, starts: &[Node], step: &[Node]) -> Node {
        let kind = Kind::Compose(algebra, starts.len() as u32);
        plan.insert_before(self.state, kind, plan[step[0]].ty, &[starts, step].concat())
    }

    /// Replaces the state and its next value by what `view` makes of the recurrence's.
    pub fn replace(&self, plan: &mut Plan, recurrence: Node, view: impl Fn(&mut Plan, Node) -> Node) {
        let after = plan.float(Kind::Part(1), plan[recurrence].ty, &[recurrence]);
        let mapping = Mapping::from_iter([(self.state, view(plan, recurrence)), (self.next, view(plan, after))]);
        plan.substitute_all(mapping);
        plan.erase(self.state);
    }
}

/// An operand of one of a cycle's operations.
pub enum Operand<Note> {
    /// A function of the state.
    Step((Step<Node>, Note)),
    /// A value that does not depend on the state.
    Input(Node),
}

/// One way to see operations as steps.
pub trait Reading {
    /// What else is known of a value.
    type Note: Clone;

    fn identity(&mut self, plan: &mut Plan, state: Node) -> (Step<Node>, Self::Note);
    /// The step that gives `value` whatever the state.
    fn constant(&mut self, plan: &mut Plan, value: Node) -> Option<(Step<Node>, Self::Note)>;
    fn operation(
        &mut self,
        plan: &mut Plan,
        node: Node,
        op: &Op,
        operands: &[Operand<Self::Note>],
    ) -> Option<(Step<Node>, Self::Note)>;
    fn join(a: Self::Note, b: Self::Note) -> Self::Note;
}

/// The algebra's identity as recipes.
pub fn identity(plan: &mut Plan, algebra: &Algebra, ty: Type) -> Step<Node> {
    algebra.identity(ty.bits()).into_iter().map(|int| plan.emit(Op::Const(int), ty, &[])).collect()
}

/// Leaves a block to the scalar loop if the steps may not have composed in it.
pub fn detour_if(plan: &mut Plan, fails: Node) {
    plan.append(Region::BODY, Kind::Guard(Cause::Detour), Type::VOID, &[fails]);
}

/// Says in the remark what each composition is used as.
pub fn describe(plan: &mut Plan) {
    for node in plan.find(|kind| matches!(kind, Kind::Compose(..) | Kind::Carryless(_))) {
        plan.features.insert(match plan[node].kind {
            Kind::Compose(Algebra::Automaton, _) => Feature::StateMachine,
            _ if plan[node].ty == Type::BOOL => Feature::StateMachine,
            Kind::Compose(Algebra::Affine | Algebra::Modular(_), _) | Kind::Carryless(_)
                if plan.is_only_final(node) =>
            {
                Feature::Checksum
            }
            _ => Feature::Scan,
        });
    }
}
