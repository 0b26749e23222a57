//! A recipe's value as a scalar, as vectors or in one lane, and the pure operations on those.

use super::control::Odds;
use super::{Generator, Wide};
use crate::host::Features;
use crate::ir::{BinOp, Callee, CastOp, Emit, Flags, Int, IntPred, Intrinsic, Lanes, Op, Sign, Type, Value};
use crate::plan::{Kind, Node, Reach, Region, Shape};

impl Generator<'_, '_> {
    /// An invariant, or the first lane of a value that is not varying.
    pub(super) fn scalar(&self, node: Node) -> Value {
        self.scalars[node].unwrap_or_else(|| panic!("{node} has no scalar value"))
    }

    pub(super) fn vector(&mut self, node: Node) -> Wide {
        let (plan, ty) = (self.plan, self.plan[node].ty);
        if let Some(known) = &self.current.vectors[node] {
            return known.clone();
        }
        let first = self.scalar(node);
        if plan.is_invariant(node) {
            let splat = self.before_loop(|this| this.splat(first));
            return self.each_part(|_, _| splat);
        }
        let step = match (self.step(node), &plan[node].kind) {
            (None, _) => {
                let splat = self.splat(first);
                return self.each_part(|_, _| splat);
            }
            (Some(step), Kind::Induction(Region::BODY)) if ty.is_int() && self.current.live.is_none() => {
                return self.vector_induction(node, step);
            }
            (Some(step), _) => step,
        };
        let base = if ty.is_ptr() { first } else { self.splat(first) };
        self.each_part(|this, part| {
            let offsets = this.before_loop(|this| this.steps(step, part));
            this.advance(base, offsets)
        })
    }

    /// The difference between lanes of a value that has a scalar form, unless it is uniform.
    fn step(&mut self, node: Node) -> Option<Value> {
        match self.shapes.of(node) {
            Shape::UNIFORM => None,
            Shape::Strided(stride) => Some(self.int(self.plan[node].ty.as_int(), stride)),
            Shape::Varying => Some(self.scalar(self.plan.step(node))),
        }
    }

    /// A phi of its own, since adding to a vector is cheaper than making one.
    fn vector_induction(&mut self, node: Node, step: Value) -> Wide {
        let phi = self.current.holders.get(&node).map(|holders| holders[0]).unwrap_or_else(|| {
            self.hold(node, |this| {
                let first = this.first_in_loop(node);
                let (first, offsets) = (this.splat(first), this.steps(step, 0));
                this.add(first, offsets)
            })
        });
        let moved = |this: &mut Self, parts: u32| {
            let distance = this.before_loop(|this| {
                let lanes = this.lanes_in(parts);
                let distance = this.times(step, lanes);
                this.splat(distance)
            });
            this.add(phi, distance)
        };
        let header = self.builder.function[phi].block.expect("a phi is in a block");
        let next = self.at_top_of(header, |this| moved(this, this.width.parts));
        self.carry_on(phi, next);
        self.each_part(moved)
    }

    /// Emits one instruction after the phis of a block, which may be finished.
    fn at_top_of(&mut self, block: crate::ir::Block, work: impl FnOnce(&mut Self) -> Value) -> Value {
        let length = self.builder.function[block].insts.len();
        let value = self.in_block(block, work);
        let phis = self.builder.function.phis(block).count();
        let insts = &mut self.builder.function[block].insts[phis..];
        insts.rotate_left(length - phis);
        value
    }

    pub(super) fn induction(&mut self, node: Node) {
        self.scalars[node] = Some(self.induction_at(node, self.done));
    }

    /// An induction in the first lane of the current loop's first block.
    pub(super) fn first_in_loop(&mut self, node: Node) -> Value {
        let done = self.builder.function.incoming_from(self.done, self.current.preheader);
        self.induction_at(node, done.expect("the counter is a phi"))
    }

    fn induction_at(&mut self, node: Node, count: Value) -> Value {
        let [start, step] = self.plan.args(node).map(|arg| self.scalar(arg));
        self.stepped(start, step, count)
    }

    /// `start + step * count`.
    fn stepped(&mut self, start: Value, step: Value, count: Value) -> Value {
        let scale =
            self.as_constant(step).and_then(Int::to_i64).filter(|&scale| scale > 0 && self.type_of(start).is_ptr());
        match scale {
            Some(scale) => self.index(start, count, scale),
            None => {
                let distance = self.times(step, count);
                self.advance(start, distance)
            }
        }
    }

    pub(super) fn times(&mut self, step: Value, count: Value) -> Value {
        let count = self.resize(count, self.type_of(step).bits(), Sign::Unsigned);
        self.mul(count, step)
    }

    /// The value in one lane of the block.
    pub(super) fn lane(&mut self, node: Node, index: Value) -> Value {
        let plan = self.plan;
        if let Some(&known) = self.current.lane.get(&node) {
            return known;
        }
        let is_address = matches!(plan.op(node), Some((Op::Index(_) | Op::Cast(CastOp::ZExt | CastOp::SExt), _)));
        let is_recomputed =
            is_address && plan[plan[node].region].owner.is_none_or(|owner| matches!(plan[owner].kind, Kind::Loop(_)));
        if self.shapes.of(node) != Shape::Varying || plan[node].kind == Kind::Induction(Region::BODY) {
            let first = self.scalar(node);
            self.step(node).map_or(first, |step| self.stepped(first, step, index))
        } else if is_recomputed {
            let args: Vec<_> = plan[node].args.iter().map(|&arg| self.lane(arg, index)).collect();
            self.apply(node, plan[node].ty, &args)
        } else {
            let parts = self.vector(node);
            self.extract(&parts, index)
        }
    }

    pub(super) fn operation(&mut self, node: Node) {
        let recipe = &self.plan[node];
        if self.shapes.of(node) != Shape::Varying {
            let args: Vec<_> = recipe.args.iter().map(|&arg| self.scalar(arg)).collect();
            self.scalars[node] = Some(self.apply(node, recipe.ty, &args));
            return;
        }
        if let Some(parts) = self.low_bits_of_induction(node) {
            self.current.vectors[node] = Some(parts);
            return;
        }
        if recipe.kind == Kind::Op(Op::Cast(CastOp::PtrToInt)) {
            let addresses = self.addresses(recipe.args[0]);
            let resized =
                |this: &mut Self, part| this.resize(addresses[part as usize], recipe.ty.bits(), Sign::Unsigned);
            self.current.vectors[node] = Some(self.each_part(resized));
            return;
        }
        let compares_pointers = matches!(recipe.kind, Kind::Op(Op::ICmp(_))) && self.plan[recipe.args[0]].ty.is_ptr();
        let widen = if compares_pointers { Self::addresses } else { Self::vector };
        let operands: Vec<_> = recipe.args.iter().map(|&arg| widen(self, arg)).collect();
        let ty = recipe.ty.vector(self.width.lanes);
        self.current.vectors[node] = Some(self.each_part(|this, part| {
            let mut args: Vec<_> = operands.iter().map(|operand| operand[part as usize]).collect();
            // A gather wants one base and a vector of indices.
            if matches!(recipe.kind, Kind::Op(Op::Index(_))) && this.shapes.is_uniform(recipe.args[0]) {
                args[0] = this.scalar(recipe.args[0]);
            }
            match args.iter().all(|&arg| this.is_fixed(arg)) {
                true => this.before_loop(|this| this.apply(node, ty, &args)),
                false => this.apply(node, ty, &args),
            }
        }));
    }

    /// The lanes of a pointer as integers, worked out without `getelementptr`. When LLVM 22's InstCombine compares
    /// or subtracts two vectors of those, it may put a vector in the place of their scalar base.
    fn addresses(&mut self, node: Node) -> Wide {
        let (plan, int) = (self.plan, self.plan[node].ty.as_int());
        if self.shapes.of(node) != Shape::Varying || plan[node].kind == Kind::Induction(Region::BODY) {
            let (first, step) = (self.emit(Op::Cast(CastOp::PtrToInt), int, &[self.scalar(node)]), self.step(node));
            let first = self.splat(first);
            return self.each_part(|this, part| {
                let Some(step) = step else { return first };
                let offsets = this.before_loop(|this| this.steps(step, part));
                this.add(first, offsets)
            });
        }
        if let Some((&Op::Index(scale), &[base, index])) = plan.op(node) {
            let (bases, indices) = (self.addresses(base), self.vector(index));
            return self.each_part(|this, part| {
                let index = this.resize(indices[part as usize], int.bits(), Sign::Signed);
                let offsets = this.binary_imm(BinOp::Mul, index, scale);
                this.add(bases[part as usize], offsets)
            });
        }
        let (pointers, ints) = (self.vector(node), int.vector(self.width.lanes));
        self.each_part(|this, part| this.emit(Op::Cast(CastOp::PtrToInt), ints, &[pointers[part as usize]]))
    }

    /// A pure recipe on scalars or on vectors.
    fn apply(&mut self, node: Node, ty: Type, args: &[Value]) -> Value {
        let (op, _) = self.plan.op(node).expect("the recipe is pure");
        match *op {
            Op::Binary(op) if op.division().is_some() => self.divide(op, args[0], args[1]),
            Op::Intrinsic(Intrinsic::SMulHigh) => self.high_product(args[0], args[1], Sign::Signed),
            Op::Intrinsic(Intrinsic::UMulHigh) => self.high_product(args[0], args[1], Sign::Unsigned),
            _ => self.flagged(op.clone(), ty, args, self.plan[node].flags),
        }
    }

    /// x86's backend misses its instruction once an invariant factor is widened in another block.
    fn high_product(&mut self, a: Value, b: Value, sign: Sign) -> Value {
        let (ty, features) = (self.type_of(a), self.unit.features);
        let names = match (ty.bits(), ty.lane_count()) {
            (16, 8) if features.contains(Features::SSE2) => Some(["x86.sse2.pmulh.w", "x86.sse2.pmulhu.w"]),
            (16, 16) if features.contains(Features::AVX2) => Some(["x86.avx2.pmulh.w", "x86.avx2.pmulhu.w"]),
            _ => None,
        };
        if let Some([signed, unsigned]) = names {
            let name = if sign == Sign::Signed { signed } else { unsigned };
            return self.emit(Op::Intrinsic(Intrinsic::Vector(name)), ty, &[a, b]);
        }
        let [a, b] = [a, b].map(|value| self.resize(value, 2 * ty.bits(), sign));
        let product = self.mul(a, b);
        let high = self.binary_imm(BinOp::LShr, product, ty.bits());
        self.resize(high, ty.bits(), sign)
    }

    pub(super) fn flagged(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        if flags.is_empty() { self.emit(op, ty, args) } else { self.builder.push(op, ty, args, flags) }
    }

    /// Divides by 1 where LLVM's division would be undefined.
    fn divide(&mut self, op: BinOp, a: Value, b: Value) -> Value {
        let is_signed = op.division() == Some(Sign::Signed);
        if self.as_constant(b).is_some_and(|divisor| !(divisor.is_zero() || is_signed && divisor.is_all_ones())) {
            return self.binary(op, a, b);
        }
        let (a, b, one) = (self.freeze(a), self.freeze(b), self.int_like(b, 1));
        let mut is_undefined = self.icmp_imm(IntPred::Eq, b, 0);
        if is_signed {
            let least = Int::min_value(self.type_of(a).bits(), Sign::Signed).value(Sign::Signed);
            let (is_least, is_negation) = (self.icmp_imm(IntPred::Eq, a, least), self.icmp_imm(IntPred::Eq, b, -1));
            let overflows = self.binary(BinOp::And, is_least, is_negation);
            is_undefined = self.binary(BinOp::Or, is_undefined, overflows);
        }
        let divisor = self.select(is_undefined, one, b);
        self.binary(op, a, divisor)
    }

    /// Runs a pure recipe, a load, a store or a call on scalar operands.
    pub(super) fn one_lane(&mut self, node: Node, args: &[Value]) -> Option<Value> {
        let (recipe, ty) = (&self.plan[node], self.plan[node].ty);
        self.builder.origin = recipe.origin;
        let op = match &recipe.kind {
            Kind::Op(_) => return Some(self.apply(node, ty, args)),
            Kind::Invariant(access) if access.reach == Reach::Page => {
                self.emit(Op::Fence, Type::VOID, args);
                let loaded = self.read(args[0], ty, *access);
                self.emit(Op::Fence, Type::VOID, args);
                return Some(loaded);
            }
            Kind::Invariant(access) => return Some(self.emit(Op::Load { align: access.align }, ty, args)),
            Kind::Load(access) => Op::Load { align: access.align },
            Kind::Store(access) => Op::Store { align: access.align },
            Kind::Call(callee) => Op::Call(callee.clone()),
            kind => panic!("`{kind}` has no form for one lane"),
        };
        let (&mask, args) = args.split_last().expect("the last operand is the mask");
        let (mask, skipped) = (self.freeze(mask), Vec::from_iter((ty != Type::VOID).then(|| self.poison(ty))));
        let results = self.when(mask, Odds::Even, &skipped, |this| {
            Vec::from_iter(Some(this.emit(op, ty, args)).filter(|_| ty != Type::VOID))
        });
        results.first().copied()
    }

    /// Runs a load, a store or a call for one lane after another.
    pub(super) fn replicate(&mut self, node: Node) {
        let results: Vec<_> = (0..self.width.total())
            .filter_map(|index| {
                let index = self.count(index);
                let args: Vec<_> = self.plan[node].args.iter().map(|&arg| self.lane(arg, index)).collect();
                self.one_lane(node, &args)
            })
            .collect();
        self.current.vectors[node] = (!results.is_empty()).then(|| self.assemble(&results));
    }

    pub(super) fn call(&mut self, node: Node, callee: &Callee) {
        let recipe = &self.plan[node];
        let Some((variant, lanes)) = self.library_variant(node, callee) else { return self.replicate(node) };
        let operands: Vec<_> = recipe.args[..recipe.args.len() - 1].iter().map(|&arg| self.vector(arg)).collect();
        self.current.vectors[node] = Some(self.each_part(|this, part| {
            let pieces: Vec<_> = operands.iter().map(|operand| this.split(operand[part as usize], lanes)).collect();
            let results = (0..(this.width.lanes.min / lanes) as usize).map(|piece| {
                let args: Vec<_> = pieces.iter().map(|pieces| this.freeze(pieces[piece])).collect();
                this.emit(Op::VectorCall(variant.as_str().into()), recipe.ty.vector(Lanes::fixed(lanes)), &args)
            });
            let results: Vec<_> = results.collect();
            this.concatenate(&results)
        }));
    }

    /// The widest variant that the function can call, and its lanes.
    fn library_variant(&self, node: Node, callee: &Callee) -> Option<(String, u32)> {
        let is_known = callee.is_library || callee.name.starts_with("llvm.");
        (is_known && !self.width.lanes.scalable && !self.env.analyses.is_in_funclet(self.scalar.header))
            .then_some(())?;
        let widest = self.plan[node].args.iter().chain([&node]).map(|&value| self.plan[value].ty.bits()).max()?;
        let most = self.width.lanes.min.min(self.unit.library_bits() / widest).checked_ilog2()?;
        (1..=most)
            .rev()
            .find_map(|log| Some((self.env.target.vector_function(&callee.name, Lanes::fixed(1 << log))?, 1 << log)))
    }

    /// Gives each part of the recipe that is in use the vectors that `make` gives for its index.
    pub(super) fn define_parts(&mut self, node: Node, mut make: impl FnMut(&mut Self, usize) -> Wide) {
        for &user in &self.plan[node].users {
            if let Kind::Part(index) = self.plan[user].kind {
                self.current.vectors[user] = Some(make(self, index as usize));
            }
        }
    }
}
