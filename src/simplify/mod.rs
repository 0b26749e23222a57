//! Decides what `lathe-simplify` changes. Every change is right for the function as it was imported,
//! whichever of the others are made.

mod branches;
mod counters;
mod exits;
mod filters;
mod messages;

pub use branches::dead_edge;
pub use filters::Nest;
pub use messages::Sinking;

use crate::analysis::scev::Scev;
use crate::cost::Costs;
use crate::ir::{Block, Function, Loop, Value};
use crate::options::Options;
use crate::report::{Decision, Outcome};
use cranelift_entity::EntitySet;

/// The fragments may use the iteration numbers of the loops around them; see `scev::counter_of`.
pub enum Change {
    /// The branch that ends `block` tests the fragment's result.
    Condition { block: Block, fragment: Function },
    /// A header phi takes the fragment's result on the back edge.
    Step { phi: Value, latch: Block, fragment: Function },
    /// The fragment's result replaces a phi of an exit block.
    FinalValue { phi: Value, fragment: Function },
    /// The fragment runs before the loop of `blocks`. A `Return` without results enters the loop. One with results
    /// takes the place of the edge in `edges` that its first result numbers, with the rest for the phis there.
    Bypass { preheader: Block, blocks: Vec<Block>, edges: Vec<(Block, Block)>, fragment: Function },
}

#[derive(Default)]
pub struct Simplification {
    pub changes: Vec<Change>,
    /// To be moved after all the changes.
    pub stores: Vec<Sinking>,
    /// To be made one loop each, after that.
    pub nests: Vec<Nest>,
    pub decisions: Vec<Decision>,
}

impl Change {
    pub fn fragment(&self) -> &Function {
        let (Self::Condition { fragment, .. }
        | Self::Step { fragment, .. }
        | Self::FinalValue { fragment, .. }
        | Self::Bypass { fragment, .. }) = self;
        fragment
    }
}

impl Simplification {
    fn add(&mut self, target: Loop, place: Option<Value>, message: impl Into<String>, change: Change) {
        self.decisions.push(Decision { place, ..Decision::new(target, Outcome::Transformed, message) });
        self.changes.push(change);
    }
}

pub fn decide(scev: &mut Scev, costs: &Costs, options: &Options) -> Simplification {
    let analyses = scev.analyses();
    let (mut result, mut gone, users) = (Simplification::default(), EntitySet::new(), analyses.function.users());
    for target in analyses.loops.iter().rev() {
        if analyses.loops[target].parent.is_some_and(|parent| gone.contains(parent)) {
            gone.insert(target);
        } else if options.selects_loop(analyses, target) {
            let fate = exits::bypass(scev, costs, target, options, &mut result);
            if fate == exits::Fate::Deleted {
                gone.insert(target);
                continue;
            }
            if fate == exits::Fate::Kept {
                exits::final_values(scev, costs, target, &mut result);
            }
            counters::straighten(scev, target, &mut result);
            for sinking in messages::find(analyses, &users, target) {
                let decision = Decision::new(
                    target,
                    Outcome::Transformed,
                    "moved a store that only a panic needs out of the loop",
                );
                result.decisions.push(Decision { place: Some(sinking.store), ..decision });
                result.stores.push(sinking);
            }
            if let Some(nest) = filters::find(analyses, target).filter(|_| !options.no_vectorize) {
                result.decisions.push(Decision::new(target, Outcome::Transformed, "made one loop of a filter's two"));
                result.nests.push(nest);
            }
            branches::decide(scev, target, &mut result);
        }
    }
    result
}
