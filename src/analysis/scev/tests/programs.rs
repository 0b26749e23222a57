//! Random functions with loops, in the shapes that scalar evolution has rules for and next to them.

use super::{PREDICATES, SIGNS, number, pick};
use crate::analysis::Analyses;
use crate::ir::{
    Attributes, BinOp, Block, Builder, Effects, Emit, Flags, IntPred, Intrinsic, Layout, Op, Sign, Type, Value,
};
use fastrand::Rng;
use itertools::Itertools;

pub struct Program {
    pub analyses: Analyses,
    pub inputs: Vec<Value>,
    pub bits: u32,
    /// No run has undefined behaviour, however long it goes on.
    pub is_total: bool,
}

struct Generator {
    random: Rng,
    b: Builder,
    ty: Type,
    is_total: bool,
    /// The values from outside the current loop.
    fixed: Vec<Value>,
}

pub fn generate(seed: u64) -> Program {
    let mut random = Rng::with_seed(seed);
    let (bits, count) = pick(&mut random, &[(3, 3), (3, 2), (4, 2), (4, 2), (4, 2), (6, 1), (8, 3), (32, 3), (64, 3)]);
    let (mut b, ty, is_total) = (Builder::new(Layout::default()), Type::int(bits), random.bool());
    b.function.attributes.set(Attributes::MUST_PROGRESS, !is_total && random.bool());
    let inputs = (0..count).map(|_| b.emit(Op::Input, ty, &[])).collect_vec();
    let mut generator = Generator { random, b, ty, is_total, fixed: inputs.clone() };
    let results = generator.guarded_loop(0);
    Program { analyses: Analyses::new(generator.b.finish(&results)), inputs, bits, is_total }
}

impl Generator {
    fn one_in(&mut self, count: u8) -> bool {
        self.random.u8(..count) == 0
    }

    fn constant(&mut self) -> Value {
        self.b.emit(Op::Const(number(&mut self.random, self.ty.bits())), self.ty, &[])
    }

    fn small(&mut self) -> Value {
        self.b.int(self.ty, pick(&mut self.random, &[1, 1, 1, 2, 2, 3, 4, 5]))
    }

    fn invariant(&mut self) -> Value {
        let input = pick(&mut self.random, &self.fixed);
        match self.random.u8(..10) {
            0..=2 => self.constant(),
            3 => self.b.binary_imm(BinOp::LShr, input, self.random.u32(..self.ty.bits())),
            4 => self.b.binary_imm(BinOp::URem, input, pick(&mut self.random, &[3, 4, 5])),
            _ => input,
        }
    }

    fn operate(&mut self, op: BinOp, x: Value, y: Value) -> Value {
        let allowed = match op {
            _ if self.is_total => &[][..],
            BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Shl => &[Flags::NUW, Flags::NSW],
            BinOp::LShr | BinOp::AShr => &[Flags::EXACT],
            BinOp::Or => &[Flags::DISJOINT],
            _ => &[],
        };
        let flags = allowed.iter().copied().filter(|_| self.one_in(3)).collect();
        self.b.push(Op::Binary(op), self.ty, &[x, y], flags)
    }

    fn compare(&mut self, x: Value, y: Value) -> Value {
        let flags = if !self.is_total && self.one_in(8) { Flags::SAMESIGN } else { Flags::empty() };
        self.b.push(Op::ICmp(pick(&mut self.random, &PREDICATES)), Type::BOOL, &[x, y], flags)
    }

    fn test(&mut self, moving: &[Value]) -> Value {
        let (x, sign) = (pick(&mut self.random, moving), pick(&mut self.random, &SIGNS));
        let y = if self.one_in(6) { pick(&mut self.random, moving) } else { self.invariant() };
        let (x, y) = match self.random.u8(..24) {
            0 => (self.operate(BinOp::Mul, x, x), y),
            1 | 2 => (
                self.b.binary_imm(BinOp::URem, x, pick(&mut self.random, &[2, 3, 4])),
                self.b.int(self.ty, self.random.u8(..3)),
            ),
            3 | 4 => {
                let (wide, factor) = (self.ty.bits() + 2, self.random.u8(1..3));
                let (x, y) = (self.b.resize(x, wide, sign), self.b.resize(y, wide, pick(&mut self.random, &SIGNS)));
                (x, self.b.binary_imm(BinOp::Mul, y, factor))
            }
            5 | 6 => (self.update(x, moving), y),
            7 => return self.b.emit(Op::Overflow(BinOp::Add, sign), Type::BOOL, &[x, y]),
            8..=10 => {
                let (first, second) = (self.test(moving), self.test(moving));
                return match self.random.u8(..4) {
                    0 => self.b.and_then(first, second),
                    1 => self.b.or_else(first, second),
                    other => self.b.binary(if other == 2 { BinOp::And } else { BinOp::Or }, first, second),
                };
            }
            11..=13 => return self.b.icmp_imm(pick(&mut self.random, &[IntPred::Eq, IntPred::Ne]), x, 0),
            _ => (x, y),
        };
        if self.one_in(4) { self.compare(y, x) } else { self.compare(x, y) }
    }

    fn step(&mut self, x: Value) -> Value {
        let amount = match self.random.u8(..6) {
            0 => self.invariant(),
            1 => self.b.int(self.ty, -1),
            _ => self.small(),
        };
        let op = if self.one_in(4) { BinOp::Sub } else { BinOp::Add };
        self.operate(op, x, amount)
    }

    /// The next value of `x`.
    fn update(&mut self, x: Value, moving: &[Value]) -> Value {
        use BinOp::*;
        let (other, fixed, small) = (pick(&mut self.random, moving), self.invariant(), self.small());
        let (op, y) = match self.random.u8(..22) {
            0 => return other,
            1 | 2 => (Add, other),
            3 => (pick(&mut self.random, &[Mul, Mul, Xor, Or, And]), fixed),
            4 => (pick(&mut self.random, &[Shl, LShr, AShr]), self.b.int(self.ty, self.random.u8(1..3))),
            5 => (pick(&mut self.random, &[UDiv, SDiv, Mul]), self.b.int(self.ty, self.random.u8(2..4))),
            6 => {
                let scaled = self.operate(Mul, x, small);
                return self.operate(Add, scaled, fixed);
            }
            7 => {
                let (stepped, modulus) =
                    (self.step(x), if self.is_total || self.random.bool() { small } else { fixed });
                return self.operate(URem, stepped, modulus);
            }
            8 => {
                let which =
                    pick(&mut self.random, &[Intrinsic::USubSat, Intrinsic::UAddSat, Intrinsic::UMin, Intrinsic::SMax]);
                return self.b.intrinsic(which, &[x, pick(&mut self.random, &[small, small, fixed, other])]);
            }
            9..=12 => {
                let stepped = self.step(x);
                let (tested, limit) = (pick(&mut self.random, &[x, stepped]), self.invariant());
                let (switches, instead) = (self.compare(tested, limit), pick(&mut self.random, &[x, fixed, small]));
                return self.b.select(switches, instead, stepped);
            }
            13..=15 => {
                let (condition, zero) = (self.test(moving), self.b.int(self.ty, 0));
                (Add, self.b.select(condition, pick(&mut self.random, &[small, fixed, other]), zero))
            }
            16 => {
                let gap = self.operate(Sub, other, x);
                let half = self.b.binary_imm(LShr, gap, 1);
                (Add, half)
            }
            17 => (And, self.b.binary_imm(Add, x, -1)),
            18 => {
                let address = self.b.emit(Op::Input, Layout::default().pointer, &[]);
                let loaded = self.b.emit(Op::Load { align: 1 }, self.ty, &[address]);
                let chosen = self.compare(loaded, fixed);
                return self.b.select(chosen, other, x);
            }
            _ => return self.step(x),
        };
        self.operate(op, x, y)
    }

    /// Branches to a new block, in which building goes on, or else to `otherwise`.
    fn go_on_or(&mut self, condition: Value, otherwise: Block, next: Block) {
        let (yes, no) = if self.random.bool() { (next, otherwise) } else { (otherwise, next) };
        self.b.branch(condition, yes, no);
        self.b.block = next;
    }

    fn fail_or_go_on(&mut self, condition: Value) {
        let (failure, next) = (self.b.new_block(), self.b.new_block());
        self.go_on_or(condition, failure, next);
        self.b.block = failure;
        self.b.emit(Op::Opaque(Effects::LEAVES), Type::VOID, &[]);
        self.b.terminate(Op::Unreachable, &[], &[]);
        self.b.block = next;
    }

    /// `x` or its update, by a branch.
    fn diamond(&mut self, x: Value, moving: &[Value]) -> Value {
        let (condition, fork, arm, join) = (self.test(moving), self.b.block, self.b.new_block(), self.b.new_block());
        self.go_on_or(condition, join, arm);
        let changed = if self.random.bool() { self.step(x) } else { self.update(x, moving) };
        self.b.jump(join);
        self.b.block = join;
        self.join(join, &[(fork, x), (arm, changed)])
    }

    fn join(&mut self, block: Block, incoming: &[(Block, Value)]) -> Value {
        let phi = self.b.phi(block, self.ty);
        incoming.iter().for_each(|&(from, value)| self.b.add_incoming(phi, from, value));
        phi
    }

    /// Builds a loop and gives values that leave it.
    fn guarded_loop(&mut self, depth: u32) -> Vec<Value> {
        for _ in 0..pick(&mut self.random, &[0, 0, 1, 2]) {
            let guard = self.test(&self.fixed.clone());
            self.fail_or_go_on(guard);
        }
        let starts = (0..self.random.usize(1..=3)).map(|_| self.invariant()).collect_vec();
        let (preheader, header) = (self.b.block, self.b.new_block());
        self.b.jump(header);
        self.b.block = header;
        let phis = starts.iter().map(|&start| self.join(header, &[(preheader, start)])).collect_vec();
        let (mut moving, mut exits) = (phis.clone(), Vec::new());
        for (index, &phi) in phis.iter().enumerate() {
            if self.one_in(5) {
                let (condition, exit, next) = (self.test(&moving), self.b.new_block(), self.b.new_block());
                exits.push((self.b.block, exit, [phi, pick(&mut self.random, &moving)]));
                self.go_on_or(condition, exit, next);
            } else if self.one_in(8) {
                let condition = self.test(&moving);
                self.fail_or_go_on(condition);
            }
            let next = match self.random.u8(..12) {
                2.. if index == 0 && !self.one_in(3) => self.step(phi),
                0 if depth == 0 => {
                    let outer = self.fixed.clone();
                    self.fixed.extend(&moving);
                    let inner = self.guarded_loop(depth + 1)[0];
                    self.fixed = outer;
                    if self.random.bool() { inner } else { self.operate(BinOp::Add, phi, inner) }
                }
                1 => self.diamond(phi, &moving),
                _ => self.update(phi, &moving),
            };
            moving.push(next);
        }
        let tested = if self.one_in(4) { moving.clone() } else { vec![phis[0], moving[phis.len()]] };
        let (condition, latch, exit) = (self.test(&tested), self.b.block, self.b.new_block());
        self.go_on_or(condition, exit, header);
        phis.iter().zip(&moving[phis.len()..]).for_each(|(&phi, &next)| self.b.add_incoming(phi, latch, next));
        exits.push((latch, exit, [moving[moving.len() - 1], pick(&mut self.random, &moving)]));
        self.gather(&exits)
    }

    /// Joins the exits. The last result tells them apart.
    fn gather(&mut self, exits: &[(Block, Block, [Value; 2])]) -> Vec<Value> {
        let (after, mut columns) = (self.b.new_block(), vec![Vec::new(); 3]);
        for (index, &(from, exit, values)) in exits.iter().enumerate() {
            self.b.block = exit;
            for (column, value) in columns.iter_mut().zip([values[0], values[1], self.b.int(self.ty, index)]) {
                column.push((exit, self.join(exit, &[(from, value)])));
            }
            self.b.jump(after);
        }
        self.b.block = after;
        let mut results = columns.iter().map(|column| self.join(after, column)).collect_vec();
        let wide = self.b.resize(results[1], self.ty.bits() + 1, Sign::Signed);
        results.push(wide);
        results
    }
}
