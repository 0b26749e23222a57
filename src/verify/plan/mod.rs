//! Checks a plan. The rules are listed at the top of each file.
//!
//! Those that need only the plan always run once it is scheduled. With the option `verify` they run after
//! every transform, along with those that compare it with what it was before, or that try it on samples.

mod changes;
mod meaning;
mod pages;
mod samples;
mod schedule;
mod shapes;
mod structure;
#[cfg(test)]
mod tests;
mod types;

use super::signature::Mismatch;
use crate::analysis::{Analyses, Slots};
use crate::ir::{Function, Value};
use crate::plan::{Node, Plan, Region, ScalarLoop, Shapes, Status};

/// The loop that a plan stands for.
pub struct Subject<'a> {
    pub analyses: &'a Analyses,
    pub scalar: &'a ScalarLoop,
    pub slots: &'a Slots,
    pub may_speculate: bool,
    /// The size of a page, as far as reading ahead goes.
    pub readable_span: Option<u32>,
    /// Whether the expensive checks run too.
    pub is_thorough: bool,
}

impl<'a> Subject<'a> {
    pub(super) fn function(&self) -> &'a Function {
        &self.analyses.function
    }

    /// The phis that the latch gives values to when it leaves the loop.
    pub(super) fn live_outs(&self) -> Vec<Value> {
        let exit = self.function()[self.scalar.latch].succs.iter().find(|&&to| to != self.scalar.header);
        exit.into_iter().flat_map(|&exit| self.function().phis(exit)).collect()
    }

    /// Whether a value of the host exists before the loop.
    pub(super) fn is_available(&self, value: Value) -> bool {
        let dominates = |block| self.analyses.dominators.dominates(block, self.scalar.preheader);
        self.function()[value].block.is_none_or(dominates)
    }
}

/// Follows one plan through its transforms.
#[derive(Default)]
pub struct Watcher {
    earlier: Option<Plan>,
}

impl Watcher {
    /// The plan must have been swept. The first call is for the plan as it was built.
    pub fn check(&mut self, plan: &Plan, transform: &str, subject: &Subject) -> Result<(), String> {
        if !subject.is_thorough && !plan.is_scheduled {
            return Ok(());
        }
        let earlier = std::mem::replace(&mut self.earlier, subject.is_thorough.then(|| plan.clone()));
        let checked = || {
            structure::check(plan)?;
            types::check(plan, subject)?;
            schedule::check(plan)?;
            meaning::check(plan, subject)?;
            if subject.is_thorough {
                let shapes = Shapes::new(plan);
                shapes::check(plan, &|node| shapes.of(node))?;
                earlier
                    .as_ref()
                    .map_or_else(|| changes::check_built(plan, subject), |old| changes::check(old, plan))?;
            }
            Ok(())
        };
        checked().map_err(|Fault(fault)| format!("after {transform}, {fault}, in this plan:\n{plan}"))
    }
}

#[derive(Debug)]
struct Fault(String);

type Checked = Result<(), Fault>;

impl Fault {
    fn at(plan: &Plan, node: Node, expected: &str) -> Self {
        Self(format!("`{}` is wrong: expected {expected}", plan.describe(node)))
    }

    fn in_operand(plan: &Plan, node: Node, index: usize, expected: &str) -> Self {
        Self(format!("operand {index} of {}", Self::at(plan, node, expected).0))
    }

    fn of_mismatch(plan: &Plan, node: Node, Mismatch { operand, expected }: Mismatch) -> Self {
        operand.map_or_else(|| Self::at(plan, node, &expected), |index| Self::in_operand(plan, node, index, &expected))
    }
}

/// All recipes that are not erased.
fn recipes(plan: &Plan) -> impl Iterator<Item = Node> {
    plan.recipes.keys().filter(|&node| plan[node].status != Status::Erased)
}

/// The recipe that runs the region, if it is nested, and so on outwards.
fn owners(plan: &Plan, region: Region) -> impl Iterator<Item = Node> {
    std::iter::successors(plan[region].owner, |&owner| plan[plan[owner].region].owner)
}

/// The entry, the body or the resume region: the one that `node` is in or is nested in.
fn section(plan: &Plan, node: Node) -> Region {
    plan[owners(plan, plan[node].region).last().unwrap_or(node)].region
}
