//! Turns a nest that stores down columns into one that stores along rows, whose lines the caches fetch ahead.

use super::dependence::Budget;
use super::reorder::Reorderer;
use super::tree::{Carried, Def, Guard, Item, Kind, Loop, Nest, Node, Site, Statement};
use crate::analysis::affine::{Counter, Poly, Var};

/// The nest with its two loops interchanged, and the loop that is then the inner one.
pub fn along_rows(original: &Nest, budget: &Budget) -> Option<(Nest, Counter)> {
    let [across, down] = original.loops().collect::<Vec<_>>()[..] else { return None };
    let walks_down = |def: &Def| def.kind == Kind::Store && def.accesses[0].address.mentions(down.counter);
    let mut stores = original.defs(&down.body).filter(|def| def.writes()).peekable();
    (stores.peek().is_some() && stores.all(|def| walks_down(def) && def.accesses[0].is_contiguous(across.counter)))
        .then_some(())?;
    let mut reorderer = Reorderer { nest: original.clone(), budget };
    for carried in &down.carried {
        reload(&mut reorderer.nest, down.counter, *carried)?;
    }
    reorderer.nest.prune();
    reorderer.interchange(across.counter).then_some((reorderer.nest, across.counter))
}

/// Undoes LLVM's forwarding: a value that the loop carries is loaded from where the iteration before has stored it.
fn reload(nest: &mut Nest, counter: Counter, carried: Carried) -> Option<()> {
    let inner = nest.find(counter);
    let store = store_of(nest, inner, carried.next)?;
    let mut load =
        Def { origin: nest.nodes[carried.start].origin, ..Def::new(Kind::Load, nest.nodes[carried.inside].ty, &[]) };
    let mut access = nest.nodes[store].accesses[0].clone();
    access.substitute(Var::Counter(counter), &(Poly::from(counter) - 1));

    let first = Some(&nest.nodes[carried.start]).filter(|def| def.kind == Kind::Load)?.accesses[0].clone();
    let is_first = access.is_at(counter, &inner.low, &first);
    let is_rival =
        |site: &Site| site.node != store && site.access.writes && site.access.place().array == access.place().array;
    let is_alone = !nest.sites().iter().any(is_rival);
    let is_used_after = nest.inputs(&nest.body).contains(&carried.after) || nest.results.contains(&carried.after);
    (is_first && is_alone && !is_used_after).then_some(())?;

    (access.writes, access.align) = (false, access.align.min(first.align));
    load.accesses.push(access);
    nest.nodes[carried.inside] = load;
    let inner = nest.loop_mut(counter);
    inner.carried.retain(|other| other.inside != carried.inside);
    inner.body.insert(0, Item { guard: Guard::new(), statement: Statement::Node(carried.inside) });
    Some(())
}

/// A store of the value that each iteration makes.
fn store_of(nest: &Nest, inner: &Loop, value: Node) -> Option<Node> {
    let mut certain = inner.body.iter().filter(|item| item.guard.is_empty()).filter_map(Item::node);
    certain.find(|&node| nest.nodes[node].kind == Kind::Store && nest.nodes[node].args[0] == value)
}
