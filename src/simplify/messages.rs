//! Finds the variables that a loop keeps in stack slots only so that the message of a panic can point to them.

use crate::analysis::Analyses;
use crate::ir::{Attributes, Block, Loop, Marker, Op, Value};
use cranelift_entity::{EntitySet, SecondaryMap};

/// A store that moves from the loop to the tops of the `exits`. The slot loses its lifetime markers, and so lives as long
/// as the frame.
pub struct Sinking {
    pub store: Value,
    pub exits: Vec<Block>,
    pub markers: Vec<Value>,
}

pub fn find(analyses: &Analyses, users: &SecondaryMap<Value, Vec<Value>>, id: Loop) -> Vec<Sinking> {
    let (function, loops) = (&analyses.function, &analyses.loops);
    let is_panic = |&(from, to): &(Block, Block)| {
        let is_plain = matches!(function[function.terminator(from)].op, Op::Branch | Op::Switch);
        is_plain && function[to].preds[..] == [from] && function.leads_to_panic(to)
    };
    let panics: Vec<_> = loops.exits(function, id).filter(is_panic).collect();
    let sinking = |store: Value| {
        let (Op::Store { .. }, &[slot, value]) = (&function[store].op, &function[store].args[..]) else { return None };
        let home = function[store].block.filter(|&block| loops.innermost(block) == Some(id))?;
        matches!(function[slot].op, Op::Alloca { .. }).then_some(()).filter(|()| value != slot)?;
        let (mut exits, mut markers) = (Vec::new(), Vec::new());
        for &user in users[slot].iter().filter(|&&user| user != store) {
            if function[user].op == Op::Marker(Marker::Lifetime) {
                markers.push(user);
                continue;
            }
            let (block, dominates) = (function[user].block?, |a, b| analyses.dominators.dominates(a, b));
            let &(_, exit) = panics.iter().find(|&&(from, to)| dominates(home, from) && dominates(to, block))?;
            exits.extend((!exits.contains(&exit)).then_some(exit));
        }
        (!exits.is_empty() && !reaches(analyses, &exits, home)).then_some(Sinking { store, exits, markers })
    };
    // A sanitizer observes lifetimes.
    let is_open = !panics.is_empty() && !function.attributes.contains(Attributes::SANITIZED);
    analyses.instructions(id).take_while(|_| is_open).filter_map(sinking).collect()
}

/// A panic may be caught, and the loop then run again with the slot's address known to others.
fn reaches(analyses: &Analyses, from: &[Block], to: Block) -> bool {
    let (mut seen, mut work) = (EntitySet::new(), from.to_vec());
    while let Some(block) = work.pop() {
        if seen.insert(block) {
            work.extend(&analyses.function[block].succs);
        }
    }
    seen.contains(to)
}
