//! Changes to a plan, which keep its use lists true.

use super::{Args, Kind, Limit, Node, Plan, Recipe, Region, RegionData, Retry, Status};
use crate::ir::{Effects, Emit, Flags, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// What each recipe has become, in a substitution.
pub type Mapping = FxHashMap<Node, Node>;

impl Plan {
    /// A floating recipe, or something simpler that equals it.
    pub fn make(&mut self, kind: Kind, ty: Type, args: &[Node], flags: Flags) -> Node {
        debug_assert!(kind.floats() && !self.is_scheduled);
        self.simplify(&kind, ty, args, flags).unwrap_or_else(|| self.intern(kind, ty, args, flags))
    }

    /// The one floating recipe of just this form.
    pub(super) fn intern(&mut self, kind: Kind, ty: Type, args: &[Node], flags: Flags) -> Node {
        let key = (kind, ty, Args::from(args), flags);
        if let Some(&known) = self.floating.get(&key) {
            return known;
        }
        let region = match key.0 {
            Kind::Induction(region) => region,
            Kind::Lane => Region::BODY,
            Kind::Done | Kind::Final | Kind::Last => Region::RESUME,
            _ => self.deepest(args),
        };
        let node = self.create(key.0.clone(), ty, args, region, Status::Floating);
        self.recipes[node].flags = flags;
        self.floating.insert(key, node);
        node
    }

    pub fn float(&mut self, kind: Kind, ty: Type, args: &[Node]) -> Node {
        self.make(kind, ty, args, Flags::empty())
    }

    /// Places a new recipe at `position` in the region.
    pub fn insert(&mut self, region: Region, position: usize, kind: Kind, ty: Type, args: &[Node]) -> Node {
        let owned = kind.region();
        let node = self.create(kind, ty, args, region, Status::Placed);
        self.regions[region].nodes.insert(position, node);
        if let Some(owned) = owned {
            self.regions[owned].owner = Some(node);
        }
        node
    }

    pub fn append(&mut self, region: Region, kind: Kind, ty: Type, args: &[Node]) -> Node {
        self.insert(region, self[region].nodes.len(), kind, ty, args)
    }

    /// Places a new recipe just before `next`, with its origin.
    pub fn insert_before(&mut self, next: Node, kind: Kind, ty: Type, args: &[Node]) -> Node {
        self.standing_for(self[next].origin, |plan| plan.insert(plan[next].region, plan.position(next), kind, ty, args))
    }

    /// Places a new recipe with the type and the origin of `model`.
    pub fn insert_like(&mut self, model: Node, region: Region, position: usize, kind: Kind, args: &[Node]) -> Node {
        self.standing_for(self[model].origin, |plan| plan.insert(region, position, kind, plan[model].ty, args))
    }

    pub fn append_like(&mut self, model: Node, region: Region, kind: Kind, args: &[Node]) -> Node {
        self.insert_like(model, region, self[region].nodes.len(), kind, args)
    }

    /// Gives the recipes that `work` makes this origin.
    pub fn standing_for<T>(&mut self, origin: Option<Value>, work: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.recipes.len();
        let result = work(self);
        self.attribute(first, origin);
        result
    }

    /// Gives all but the first `older` recipes this origin.
    pub fn attribute(&mut self, older: usize, origin: Option<Value>) {
        self.recipes.values_mut().skip(older).for_each(|recipe| recipe.origin = origin);
    }

    /// A region for a recipe of `parent` to own.
    pub fn new_region(&mut self, parent: Region) -> Region {
        self.regions.push(RegionData { depth: self[parent].depth + 1, ..RegionData::default() })
    }

    /// Puts a recipe, floating or placed, at the end of a region.
    pub fn move_to_end(&mut self, node: Node, region: Region) {
        self.unplace(node);
        self.regions[region].nodes.push(node);
        (self.recipes[node].region, self.recipes[node].status) = (region, Status::Placed);
    }

    pub fn require(&mut self, condition: Node, retry: Retry) {
        self.append_once(Kind::Require(retry), condition);
    }

    pub fn cap(&mut self, count: Node, limit: Limit) {
        self.append_once(Kind::Cap(limit), count);
    }

    /// Adds a test to the entry, unless it is there already or cannot fail.
    fn append_once(&mut self, kind: Kind, operand: Node) {
        let is_known = self[operand].users.iter().any(|&user| self[user].kind == kind);
        if !is_known && !self.as_constant(operand).is_some_and(|constant| constant.is_all_ones()) {
            self.append(Region::ENTRY, kind, Type::VOID, &[operand]);
        }
    }

    pub fn set_operand(&mut self, node: Node, index: usize, value: Node) {
        let mut args = self[node].args.clone();
        args[index] = value;
        self.set_operands(node, &args);
    }

    pub fn set_operands(&mut self, node: Node, args: &[Node]) {
        for old in std::mem::replace(&mut self.recipes[node].args, args.into()) {
            let users = &mut self.recipes[old].users;
            users.remove(users.iter().position(|&user| user == node).expect("every use is listed"));
        }
        args.iter().for_each(|&arg| self.recipes[arg].users.push(node));
    }

    /// Replaces all uses of `old`. Floating users are made anew, so handles to them go out of date.
    pub fn replace(&mut self, old: Node, new: Node) {
        if old != new {
            self.substitute_all(Mapping::from_iter([(old, new)]));
        }
    }

    /// Replaces all uses of several recipes at once.
    pub fn substitute_all(&mut self, mut mapping: Mapping) {
        for node in self.placed() {
            let args: Args =
                self[node].args.clone().into_iter().map(|arg| self.substitute(arg, &mut mapping)).collect();
            if args != self[node].args {
                self.set_operands(node, &args);
            }
        }
    }

    /// Clones the floating recipes that lead to `node`, with the mapping's values for its keys.
    pub fn substitute(&mut self, node: Node, mapping: &mut Mapping) -> Node {
        self.rebuild(node, mapping, &mut |_, node| node)
    }

    /// `node` with `new` for `old`. The plan's own uses stay.
    pub fn with(&mut self, node: Node, old: Node, new: Node) -> Node {
        self.substitute(node, &mut Mapping::from_iter([(old, new)]))
    }

    /// Applies `rule` to every floating recipe in use, operands first.
    pub fn rewrite(&mut self, mut rule: impl FnMut(&mut Self, Node) -> Option<Node>) {
        let mut mapping = Mapping::default();
        for node in self.placed() {
            for (index, arg) in self[node].args.clone().into_iter().enumerate() {
                let new = self.rebuild(arg, &mut mapping, &mut |plan, node| rule(plan, node).unwrap_or(node));
                if new != arg {
                    self.set_operand(node, index, new);
                }
            }
        }
    }

    fn rebuild(&mut self, node: Node, mapping: &mut Mapping, rule: &mut impl FnMut(&mut Self, Node) -> Node) -> Node {
        if let Some(&known) = mapping.get(&node) {
            return known;
        }
        if !self[node].kind.floats() {
            return node;
        }
        let args: Args = self[node].args.clone().into_iter().map(|arg| self.rebuild(arg, mapping, rule)).collect();
        let copy = if args == self[node].args { node } else { self.copy_with(node, &args) };
        let result = rule(self, copy);
        mapping.insert(node, result);
        result
    }

    /// A floating recipe like `node`, with other operands.
    pub fn copy_with(&mut self, node: Node, args: &[Node]) -> Node {
        let Recipe { ref kind, ty, flags, origin, .. } = self[node];
        let kind = kind.clone();
        self.standing_for(origin, |plan| plan.make(kind, ty, args, flags))
    }

    /// Removes a placed recipe. Its users must be dead by the next `sweep`.
    pub fn erase(&mut self, node: Node) {
        self.unplace(node);
        self.set_operands(node, &[]);
        self.recipes[node].status = Status::Erased;
    }

    pub fn replace_and_erase(&mut self, old: Node, new: Node) {
        self.replace(old, new);
        self.erase(old);
    }

    /// Erases all that no store and no way out depends on.
    pub fn sweep(&mut self) {
        let is_root = |&node: &Node| self[node].kind.effects().intersects(Effects::WRITES | Effects::LEAVES);
        let mut work: Vec<_> = self.placed().into_iter().filter(is_root).collect();
        let mut live = SecondaryMap::<Node, bool>::new();
        while let Some(node) = work.pop() {
            if !std::mem::replace(&mut live[node], true) {
                work.extend(self[node].args.iter().chain(&self[self[node].region].owner));
                let nested = self[node].kind.region().into_iter().flat_map(|region| &self[region].nodes);
                work.extend(
                    nested.filter(|&&inner| matches!(self[inner].kind, Kind::Active | Kind::Repeat | Kind::Yield)),
                );
            }
        }
        for node in self.recipes.keys() {
            if !live[node] && self[node].status != Status::Erased {
                self.erase(node);
            }
        }
        self.floating.retain(|_, node| live[*node]);
    }

    fn unplace(&mut self, node: Node) {
        if self[node].status == Status::Placed {
            let region = self[node].region;
            self.regions[region].nodes.retain(|&other| other != node);
        }
    }

    fn create(&mut self, kind: Kind, ty: Type, args: &[Node], region: Region, status: Status) -> Node {
        // Alias questions are asked of an access's origin, so it must not get one by chance.
        let origin = args.iter().max().filter(|_| kind.access().is_none()).and_then(|&latest| self[latest].origin);
        let (flags, users) = (Flags::empty(), Vec::new());
        let node = self.recipes.push(Recipe { kind, ty, args: Args::new(), flags, origin, region, status, users });
        self.set_operands(node, args);
        node
    }
}
