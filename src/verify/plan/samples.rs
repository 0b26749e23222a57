//! Works out a plan's integers for made-up inputs.

use crate::ir::{Int, Op, Sign, fold};
use crate::plan::{Kind, Node, Plan, Region};
use dashu_int::IBig;
use rustc_hash::FxHashMap;

/// How many sets of inputs a rule is tried on.
pub const SAMPLES: u64 = 12;

/// One iteration of the body. What cannot be worked out, such as a loaded value, depends on the seed alone.
pub struct Sample<'a> {
    plan: &'a Plan,
    seed: u64,
    /// Also the value of `Done`.
    iteration: &'a Int,
    known: FxHashMap<Node, Int>,
}

impl<'a> Sample<'a> {
    pub fn new(plan: &'a Plan, seed: u64, iteration: &'a Int) -> Self {
        Self { plan, seed, iteration, known: FxHashMap::default() }
    }

    pub fn value(&mut self, node: Node) -> Int {
        if let Some(known) = self.known.get(&node) {
            return known.clone();
        }
        let value = self.compute(node).unwrap_or_else(|| self.invent(node));
        self.known.insert(node, value.clone());
        value
    }

    /// The value of `Width`.
    pub fn width(&self) -> u32 {
        (2 << (self.seed % 5)).min(1 << self.plan.max_lanes.max(1).ilog2())
    }

    fn compute(&mut self, node: Node) -> Option<Int> {
        let recipe = Some(&self.plan[node])
            .filter(|recipe| matches!(recipe.kind, Kind::Op(_) | Kind::Induction(_) | Kind::Done | Kind::Width))?;
        let (bits, args) = (recipe.ty.bits(), Vec::from_iter(recipe.args.iter().map(|&arg| self.value(arg))));
        let iteration = self.iteration.resize(bits, Sign::Unsigned);
        Some(match (&recipe.kind, &args[..]) {
            (Kind::Done, _) => iteration,
            (Kind::Width, _) => Int::new(bits, self.width()),
            (Kind::Induction(Region::BODY), [start, step]) => start.add(&step.mul(&iteration)),
            (Kind::Induction(_), [start, step]) => start.add(step),
            (Kind::Op(Op::Const(int)), _) => int.clone(),
            (Kind::Op(op), _) => fold::evaluate(op, recipe.ty, &Vec::from_iter(&args))?,
            _ => return None,
        })
    }

    /// Close together for some seeds, so that indices meet their bounds, and else often near a place where they wrap.
    fn invent(&self, node: Node) -> Int {
        let mut random = fastrand::Rng::with_seed(self.seed << 32 | u64::from(node.as_u32()));
        let bits = self.plan[node].ty.bits();
        let centre = match random.u8(0..6) {
            _ if self.seed.is_multiple_of(3) => IBig::from(4),
            0 => IBig::from(random.u64(..)),
            1 => Int::min_value(bits, Sign::Signed).value(Sign::Signed),
            2 => IBig::ZERO,
            _ => IBig::from(random.u8(..)),
        };
        Int::new(bits, centre + random.i8(-4..4))
    }
}
