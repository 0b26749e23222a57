//! A recipe's operands by name. Asking for one that its kind lacks is a bug, and panics.

use super::{Fold, Kind, Node, Plan, Region};

impl Plan {
    #[track_caller]
    fn named(&self, node: Node, name: &str, index: Option<usize>) -> Node {
        self[node].args[index.unwrap_or_else(|| panic!("`{}` has no {name}", self.describe(node)))]
    }

    /// Where an access is; for one that indexes an array itself, the array's start.
    pub fn address(&self, access: Node) -> Node {
        self.named(access, "address", self[access].kind.access().map(|_| 0))
    }

    pub fn stored(&self, store: Node) -> Node {
        let index = match self[store].kind {
            Kind::Store(_) | Kind::StoreGroup(..) | Kind::Recall(_) => Some(1),
            Kind::Compress(_) => Some(2),
            _ => None,
        };
        self.named(store, "stored value", index)
    }

    /// The mask of the lanes that make an access or a call, enter an inner loop or are counted.
    pub fn acting(&self, node: Node) -> Node {
        let index = match self[node].kind {
            Kind::Load(_) | Kind::Store(_) | Kind::Call(_) => Some(self[node].args.len() - 1),
            Kind::Loop(_) | Kind::Active | Kind::Count => Some(0),
            _ => None,
        };
        self.named(node, "mask", index)
    }

    /// The induction that an access with a pace divides.
    pub fn dividend(&self, access: Node) -> Node {
        self.named(access, "pace", self[access].kind.pace().map(|_| 1))
    }

    /// An induction or a recurrence in the first iteration.
    pub fn start(&self, node: Node) -> Node {
        let has_one = match &self[node].kind {
            Kind::Count | Kind::Selection(..) => false,
            kind => kind.is_recurrence() || matches!(kind, Kind::Induction(_)),
        };
        self.named(node, "start", has_one.then_some(0))
    }

    pub fn step(&self, induction: Node) -> Node {
        self.named(induction, "step", matches!(self[induction].kind, Kind::Induction(_)).then_some(1))
    }

    /// What a phi or a delayed value is in the next iteration.
    pub fn next(&self, phi: Node) -> Node {
        self.named(phi, "next value", matches!(self[phi].kind, Kind::Phi | Kind::Previous).then_some(1))
    }

    /// What an iteration brings into a scan or a reduction.
    pub fn term(&self, node: Node) -> Node {
        let has_one = matches!(self[node].kind, Kind::Scan(_) | Kind::Reduce(_) | Kind::Carryless(_));
        self.named(node, "term", has_one.then_some(1))
    }

    pub fn factor(&self, horner: Node) -> Node {
        self.named(horner, "factor", (self[horner].kind == Kind::Reduce(Fold::Horner)).then_some(2))
    }

    /// Under which a guard fails, a requirement holds, an inner loop goes on, or the loop is finished.
    pub fn condition(&self, node: Node) -> Node {
        let has_one = matches!(self[node].kind, Kind::Guard(_) | Kind::Require(_) | Kind::Repeat | Kind::Finish);
        self.named(node, "condition", has_one.then_some(0))
    }

    /// The condition of an inner loop's `Repeat`.
    pub fn goes_on(&self, region: Region) -> Node {
        self.condition(self.terminator(region))
    }

    /// The iterations that a cap allows.
    pub fn allowed(&self, cap: Node) -> Node {
        self.named(cap, "count", matches!(self[cap].kind, Kind::Cap(_)).then_some(0))
    }

    /// The only one.
    pub fn operand(&self, node: Node) -> Node {
        self.named(node, "sole operand", (self[node].args.len() == 1).then_some(0))
    }
}
