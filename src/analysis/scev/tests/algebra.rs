//! Folding, ranges, expansion and proofs, on random expressions.

use super::{PREDICATES, SIGNS, assignments, number, pick, results, seeds};
use crate::analysis::Analyses;
use crate::analysis::scev::{COUNTER_BITS, Expander, Expr, Func, Node, Numbers, Scev};
use crate::ir::{BinOp, Builder, Emit, Int, IntPred, Layout, Op, Sign, Type, Value};
use fastrand::Rng;
use itertools::Itertools;

/// An expression as it was asked for, with nothing folded.
#[derive(Clone, Debug)]
enum Tree {
    Input(usize),
    Const(Int),
    Add(Vec<Tree>),
    Sub(Vec<Tree>),
    Select(Vec<Tree>),
    Apply(Func, u32, Vec<Tree>),
}

struct Generator {
    random: Rng,
    bits: u32,
    inputs: usize,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let (bits, inputs) =
            pick(&mut random, &[(2, 3), (3, 3), (3, 2), (4, 2), (4, 2), (8, 1), (32, 2), (64, 3), (130, 2)]);
        Self { random, bits, inputs }
    }

    fn analyses(&self) -> (Analyses, Vec<Value>) {
        let mut b = Builder::new(Layout::default());
        let inputs = (0..self.inputs).map(|_| b.emit(Op::Input, Type::int(self.bits), &[])).collect();
        (Analyses::new(b.finish(&[])), inputs)
    }

    fn trees(&mut self, count: usize, bits: u32, depth: u32) -> Vec<Tree> {
        (0..count).map(|_| self.tree(bits, depth)).collect()
    }

    fn resized(&mut self, tree: Tree, from: u32, bits: u32) -> Tree {
        match bits.cmp(&from) {
            std::cmp::Ordering::Less => Tree::Apply(Func::Trunc, bits, vec![tree]),
            std::cmp::Ordering::Equal => tree,
            std::cmp::Ordering::Greater => Tree::Apply(Func::Extend(pick(&mut self.random, &SIGNS)), bits, vec![tree]),
        }
    }

    fn tree(&mut self, bits: u32, depth: u32) -> Tree {
        use Func::*;
        let sign = pick(&mut self.random, &SIGNS);
        if depth == 0 || self.random.u8(..6) == 0 {
            let input = Tree::Input(self.random.usize(..self.inputs));
            let constant = Tree::Const(number(&mut self.random, bits));
            return if self.random.u8(..3) == 0 { constant } else { self.resized(input, self.bits, bits) };
        }
        let mut args = self.trees(2, bits, depth - 1);
        if self.random.u8(..3) == 0 {
            args[1] = Tree::Const(number(&mut self.random, bits));
        }
        let func = match self.random.u8(..24) {
            0..=4 => return Tree::Add(args),
            5..=7 => return Tree::Sub(args),
            8 | 9 => return Tree::Select([vec![self.condition(depth - 1)], args].concat()),
            10..=13 => {
                let from = pick(&mut self.random, &[1, self.bits - 1, self.bits, self.bits + 1, 2 * self.bits]);
                let inner = if from == 1 { self.condition(depth - 1) } else { self.tree(from, depth - 1) };
                return self.resized(inner, from, bits);
            }
            14 => return Tree::Apply(pick(&mut self.random, &[Pow2, Ctlz, Cttz, Ctpop, Sqrt]), bits, args[..1].into()),
            15 if self.random.bool() => {
                let n = self.resized(args.remove(0), bits, COUNTER_BITS);
                let (func, count) =
                    pick(&mut self.random, &[(Choose(2), 0), (Choose(5), 0), (Power { size: 2, row: 1 }, 6)]);
                return Tree::Apply(func, bits, [vec![n], self.trees(count, bits, 0)].concat());
            }
            15..=17 => Mul,
            _ => pick(
                &mut self.random,
                &[Div(sign), Rem(sign), Min(sign), Max(sign), ShiftRight(sign), And, And, Or, Xor],
            ),
        };
        Tree::Apply(func, bits, args)
    }

    fn condition(&mut self, depth: u32) -> Tree {
        let sign = pick(&mut self.random, &SIGNS);
        let func = match self.random.u8(..10) {
            0 if depth > 0 => {
                let func = pick(&mut self.random, &[Func::Min, Func::Max])(Sign::Unsigned);
                return Tree::Apply(func, 1, vec![self.condition(depth - 1), self.condition(depth - 1)]);
            }
            1 => Func::Overflow(pick(&mut self.random, &[BinOp::Add, BinOp::Sub, BinOp::Mul]), sign),
            _ => Func::Compare(pick(&mut self.random, &PREDICATES)),
        };
        Tree::Apply(func, 1, self.trees(2, self.bits, depth))
    }
}

impl Tree {
    fn value(&self, inputs: &[Int]) -> Int {
        let values = |trees: &[Tree]| trees.iter().map(|tree| tree.value(inputs)).collect_vec();
        match self {
            Self::Input(index) => inputs[*index].clone(),
            Self::Const(int) => int.clone(),
            Self::Add(args) => args[0].value(inputs).add(&args[1].value(inputs)),
            Self::Sub(args) => args[0].value(inputs).sub(&args[1].value(inputs)),
            Self::Select(args) => args[if args[0].value(inputs).is_one() { 1 } else { 2 }].value(inputs),
            Self::Apply(func, bits, args) => func.evaluate(*bits, &values(args)).unwrap(),
        }
    }

    fn build(&self, scev: &mut Scev, inputs: &[Value]) -> Expr {
        let args = match self {
            Self::Input(index) => return scev.expr(inputs[*index]),
            Self::Const(int) => return scev.constant(int.clone()),
            Self::Add(args) | Self::Sub(args) | Self::Select(args) | Self::Apply(_, _, args) => args,
        };
        let args = args.iter().map(|arg| arg.build(scev, inputs)).collect_vec();
        match self {
            Self::Apply(func, bits, _) => scev.apply(*func, *bits, &args),
            Self::Select(_) => scev.select(args[0], args[1], args[2]),
            Self::Add(_) => scev.add(args[0], args[1]),
            _ => scev.sub(args[0], args[1]),
        }
    }
}

#[test]
fn folding_ranges_and_expansion_keep_the_value() {
    for seed in seeds(1500) {
        let mut generator = Generator::new(seed);
        let ((analyses, inputs), tree) = (generator.analyses(), generator.tree(generator.bits, 2 + seed as u32 % 3));
        let mut scev = Scev::new(&analyses);
        let e = tree.build(&mut scev, &inputs);
        let (ranges, text) = (SIGNS.map(|sign| (sign, scev.bounds(e, sign))), scev.show(e, &Numbers));
        let mut b = Builder::new(Layout::default());
        let expanded = Expander::default().expand(&scev, &mut b, e);
        let fragment = Analyses::new(b.finish(&[expanded]));
        for (index, values) in assignments(&mut generator.random, generator.bits, generator.inputs).iter().enumerate() {
            let (expected, context) = (tree.value(values), || format!("seed {seed}: {tree:?} as {text} at {values:?}"));
            let input = |value| values[inputs.iter().position(|&input| input == value).unwrap()].clone();
            let leaf = |leaf| if let Node::Value(value) = *scev.node(leaf) { Some(input(value)) } else { None };
            assert_eq!(scev.evaluate(e, &leaf).as_ref(), Some(&expected), "{}", context());
            for (sign, span) in &ranges {
                assert!((&span.low..=&span.high).contains(&&expected.value(*sign)), "{}: {span:?}", context());
            }
            assert!(crate::analysis::scev::fold::trailing_zeros(&expected) >= scev.trailing_zeros(e), "{}", context());
            let oracle = |value: Value| match fragment.function[value].op {
                Op::Host(value) => input(value).value(Sign::Unsigned),
                _ => panic!("{}: the expansion uses poison", context()),
            };
            if index % 5 == 0 {
                assert_eq!(results(&fragment, 1000, oracle), Some(vec![Some(expected)]), "{}", context());
            }
        }
    }
}

#[test]
fn what_is_proved_is_true_and_most_that_is_true_is_proved() {
    let (mut proved, mut missed) = (0, 0);
    for seed in seeds(5000) {
        let mut generator = Generator::new(seed);
        let (analyses, inputs) = generator.analyses();
        let trees = (0..2 + seed % 3).map(|index| generator.condition((seed / 3 + index) as u32 % 3)).collect_vec();
        let mut scev = Scev::new(&analyses);
        let conditions = trees.iter().map(|tree| tree.build(&mut scev, &inputs)).collect_vec();
        let cases = assignments(&mut generator.random, generator.bits, generator.inputs);
        let example = cases.iter().find(|values| trees.iter().all(|tree| tree.value(values).is_one()));
        let is_refuted = crate::analysis::scev::solver::contradict(&mut scev, &conditions);
        assert!(!is_refuted || example.is_none(), "seed {seed}: {trees:?} all hold at {example:?}");
        proved += u32::from(is_refuted);
        missed += u32::from(!is_refuted && example.is_none() && generator.bits <= 4);
    }
    assert!(proved > 4 * missed, "{proved} contradictions found and {missed} missed");
}

#[test]
fn equal_polynomials_have_one_handle() {
    let (analyses, _) = Generator::new(0).analyses();
    let mut scev = Scev::new(&analyses);
    let (x, y) = (scev.symbol(32), scev.symbol(32));
    let (sum, difference, x2, y2) = (scev.add(x, y), scev.sub(x, y), scev.mul(x, x), scev.mul(y, y));
    let product = scev.mul(sum, difference);
    assert_eq!(product, scev.sub(x2, y2));

    let (shifted, wide) = (scev.offset(product, 5), scev.resize(product, 64, Sign::Signed));
    assert_eq!(scev.resize(wide, 32, Sign::Unsigned), product);
    assert_eq!(scev.divide(shifted, x), (x, scev.sub(shifted, x2)));
    let less = scev.compare(IntPred::Ult, x, y);
    assert_eq!(scev.select(less, x, y), scev.min(Sign::Unsigned, y, x));
}
