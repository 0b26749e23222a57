//! Making new code.

use super::{
    BinOp, Block, CastOp, Flags, FloatPred, Function, Inst, Int, IntPred, Intrinsic, Layout, Op, Sign, Type, Value,
    fold,
};
use cranelift_entity::{EntityRef, PrimaryMap};
use dashu_int::IBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Arithmetic helpers for anything that holds instructions: a fragment or a plan.
pub trait Emit {
    type Value: Copy + Eq;

    /// Adds a flag-free instruction, or finds a value that equals it.
    fn emit(&mut self, op: Op, ty: Type, args: &[Self::Value]) -> Self::Value;
    fn type_of(&self, value: Self::Value) -> Type;
    fn as_constant(&self, value: Self::Value) -> Option<&Int>;

    fn int(&mut self, ty: Type, value: impl Into<IBig>) -> Self::Value {
        self.emit(Op::Const(Int::new(ty.bits(), value)), ty, &[])
    }

    /// A constant with the type of `like`.
    fn int_like(&mut self, like: Self::Value, value: impl Into<IBig>) -> Self::Value {
        self.int(self.type_of(like), value)
    }

    fn poison(&mut self, ty: Type) -> Self::Value {
        self.emit(Op::Poison, ty, &[])
    }

    fn binary(&mut self, op: BinOp, a: Self::Value, b: Self::Value) -> Self::Value {
        self.emit(Op::Binary(op), self.type_of(a), &[a, b])
    }

    /// `a op constant`.
    fn binary_imm(&mut self, op: BinOp, a: Self::Value, constant: impl Into<IBig>) -> Self::Value {
        let b = self.int_like(a, constant);
        self.binary(op, a, b)
    }

    fn add(&mut self, a: Self::Value, b: Self::Value) -> Self::Value {
        self.binary(BinOp::Add, a, b)
    }

    fn sub(&mut self, a: Self::Value, b: Self::Value) -> Self::Value {
        self.binary(BinOp::Sub, a, b)
    }

    fn mul(&mut self, a: Self::Value, b: Self::Value) -> Self::Value {
        self.binary(BinOp::Mul, a, b)
    }

    fn neg(&mut self, a: Self::Value) -> Self::Value {
        let zero = self.int_like(a, 0);
        self.sub(zero, a)
    }

    fn not(&mut self, a: Self::Value) -> Self::Value {
        self.binary_imm(BinOp::Xor, a, -1)
    }

    /// `a && b`: false, and not poison, where `a` is false.
    fn and_then(&mut self, a: Self::Value, b: Self::Value) -> Self::Value {
        let no = self.int_like(b, 0);
        self.select(a, b, no)
    }

    /// `a || b`: true, and not poison, where `a` is true.
    fn or_else(&mut self, a: Self::Value, b: Self::Value) -> Self::Value {
        let yes = self.int_like(b, 1);
        self.select(a, yes, b)
    }

    fn icmp(&mut self, pred: IntPred, a: Self::Value, b: Self::Value) -> Self::Value {
        self.emit(Op::ICmp(pred), self.type_of(a).with_element(Type::BOOL), &[a, b])
    }

    fn icmp_imm(&mut self, pred: IntPred, a: Self::Value, constant: impl Into<IBig>) -> Self::Value {
        let b = self.int_like(a, constant);
        self.icmp(pred, a, b)
    }

    fn fcmp(&mut self, pred: FloatPred, a: Self::Value, b: Self::Value) -> Self::Value {
        self.emit(Op::FCmp(pred), self.type_of(a).with_element(Type::BOOL), &[a, b])
    }

    fn select(&mut self, condition: Self::Value, a: Self::Value, b: Self::Value) -> Self::Value {
        self.emit(Op::Select, self.type_of(a), &[condition, a, b])
    }

    fn freeze(&mut self, a: Self::Value) -> Self::Value {
        self.emit(Op::Freeze, self.type_of(a), &[a])
    }

    fn cast(&mut self, op: CastOp, a: Self::Value, to: Type) -> Self::Value {
        if self.type_of(a) == to { a } else { self.emit(Op::Cast(op), to, &[a]) }
    }

    /// An integer or pointer as an integer of `bits` bits: truncated, or extended by `sign`.
    fn resize(&mut self, a: Self::Value, bits: u32, sign: Sign) -> Self::Value {
        let from = self.type_of(a);
        let a = self.cast(CastOp::PtrToInt, a, from.as_int());
        let op = if bits < from.bits() { CastOp::Trunc } else { CastOp::extend(sign) };
        self.cast(op, a, from.with_element(Type::int(bits)))
    }

    /// An intrinsic whose result has the type of its first argument.
    fn intrinsic(&mut self, which: Intrinsic, args: &[Self::Value]) -> Self::Value {
        self.emit(Op::Intrinsic(which), self.type_of(args[0]), args)
    }

    /// `base + index * scale` bytes.
    fn index(&mut self, base: Self::Value, index: Self::Value, scale: i64) -> Self::Value {
        let (base_type, index_type) = (self.type_of(base), self.type_of(index));
        let lanes = base_type.lanes.or(index_type.lanes);
        self.emit(Op::Index(scale), Type { lanes, ..base_type }, &[base, index])
    }

    /// `base + amount` for an integer or a pointer.
    fn advance(&mut self, base: Self::Value, amount: Self::Value) -> Self::Value {
        if self.type_of(base).is_ptr() { self.index(base, amount, 1) } else { self.add(base, amount) }
    }

    fn advance_imm(&mut self, base: Self::Value, amount: i64) -> Self::Value {
        let amount = self.int(self.type_of(base).as_int(), amount);
        self.advance(base, amount)
    }

    /// The constant or argument that the instruction equals whatever its other arguments are.
    fn trivial(&mut self, op: &Op, ty: Type, args: &[Self::Value]) -> Option<Self::Value> {
        use BinOp::*;
        let constants: Vec<_> = args.iter().map(|&arg| self.as_constant(arg)).collect();
        if let Some(known) = constants.iter().copied().collect::<Option<Vec<_>>>()
            && let Some(result) = fold::constant(op, ty, &known)
        {
            return Some(self.emit(Op::Const(result), ty, &[]));
        }
        match (op, &constants[..]) {
            (Op::Select, [Some(condition), ..]) => Some(args[if condition.is_one() { 1 } else { 2 }]),
            (Op::Select, _) if args[1] == args[2] => Some(args[1]),
            (Op::Index(_), [_, Some(c)]) if c.is_zero() && self.type_of(args[0]) == ty => Some(args[0]),
            (Op::Binary(Add | Sub | Or | Xor | Shl | LShr | AShr), [_, Some(c)]) if c.is_zero() => Some(args[0]),
            (Op::Binary(Add | Or | Xor), [Some(c), _]) if c.is_zero() => Some(args[1]),
            (Op::Binary(Mul | UDiv), [_, Some(c)]) if c.is_one() => Some(args[0]),
            (Op::Binary(Mul), [Some(c), _]) if c.is_one() => Some(args[1]),
            (Op::Binary(Mul | And), [_, Some(c)]) if c.is_zero() => Some(args[1]),
            (Op::Binary(Mul | And | Shl), [Some(c), _]) if c.is_zero() => Some(args[0]),
            (Op::Binary(And) | Op::Intrinsic(Intrinsic::UMin), [_, Some(c)]) if c.is_all_ones() => Some(args[0]),
            (Op::Binary(And) | Op::Intrinsic(Intrinsic::UMin), [Some(c), _]) if c.is_all_ones() => Some(args[1]),
            (Op::Binary(Or), [_, Some(c)]) if c.is_all_ones() => Some(args[1]),
            _ => None,
        }
    }
}

/// Builds a function or a fragment, one block at a time.
pub struct Builder {
    pub function: Function,
    /// Where the next instruction goes.
    pub block: Block,
    /// The origin that new instructions get.
    pub origin: Option<Value>,
    /// Leaves and, per block, instructions without effects.
    known: FxHashMap<Key, Value>,
}

type Key = (Option<Block>, Op, Type, SmallVec<[Value; 3]>);

impl Builder {
    pub fn new(layout: Layout) -> Self {
        let mut function = Function { layout, ..Function::default() };
        let block = function.blocks.push(Default::default());
        Self { function, block, origin: None, known: FxHashMap::default() }
    }

    pub fn new_block(&mut self) -> Block {
        self.function.blocks.push(Default::default())
    }

    /// Appends exactly this instruction.
    pub fn push(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        let block = (!op.is_leaf()).then_some(self.block);
        self.function.push(Inst { op, ty, args: args.into(), flags, block, origin: self.origin })
    }

    /// `value` of the function `host`, for use in this fragment.
    pub fn host(&mut self, host: &Function, value: Value) -> Value {
        let op = host.constant(value).cloned().map_or(Op::Host(value), Op::Const);
        self.emit(op, host[value].ty, &[])
    }

    /// Gives the mark with which `restore_stack` frees all later `Op::Scratch`. Scratch memory in the frame would be
    /// multiplied by recursion. Ask `Environment::has_scratch` first.
    pub fn save_stack(&mut self) -> Value {
        self.emit(Op::Stateful("stacksave"), self.function.layout.pointer, &[])
    }

    pub fn restore_stack(&mut self, mark: Value) {
        self.emit(Op::Stateful("stackrestore"), Type::VOID, &[mark]);
    }

    /// A phi at the top of `block` with no incoming values yet.
    pub fn phi(&mut self, block: Block, ty: Type) -> Value {
        let (op, args, flags) = (Op::Phi(SmallVec::new()), SmallVec::new(), Flags::empty());
        let phi = self.function.values.push(Inst { op, ty, args, flags, block: Some(block), origin: self.origin });
        let place = self.function.phis(block).count();
        self.function[block].insts.insert(place, phi);
        phi
    }

    pub fn add_incoming(&mut self, phi: Value, from: Block, value: Value) {
        let Inst { op: Op::Phi(blocks), args, .. } = &mut self.function[phi] else {
            panic!("{phi} is not a phi");
        };
        blocks.push(from);
        args.push(value);
    }

    /// Ends the current block.
    pub fn terminate(&mut self, op: Op, args: &[Value], succs: &[Block]) {
        self.push(op, Type::VOID, args, Flags::empty());
        succs.iter().for_each(|&succ| self.function.connect(self.block, succ));
    }

    pub fn jump(&mut self, to: Block) {
        self.terminate(Op::Jump, &[], &[to]);
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.terminate(Op::Branch, &[condition], &[if_true, if_false]);
    }

    /// Continues the current block with a copy of a fragment, and gives its results. The current block is then the one
    /// that had its `Return`.
    pub fn inline(&mut self, fragment: &Function) -> Vec<Value> {
        let copy_of = |(block, _)| if block == fragment.entry() { self.block } else { self.new_block() };
        let blocks: PrimaryMap<Block, Block> = fragment.blocks.iter().map(copy_of).collect();
        let first = self.function.values.len();
        let value = |old: &Value| Value::new(first + old.index());
        for inst in fragment.values.values() {
            let op = match &inst.op {
                Op::Phi(preds) => Op::Phi(preds.iter().map(|&pred| blocks[pred]).collect()),
                op => op.clone(),
            };
            let (args, block) = (inst.args.iter().map(value).collect(), inst.block.map(|block| blocks[block]));
            self.function.values.push(Inst { op, args, block, ..*inst });
        }
        let mut results = Vec::new();
        for (old, data) in &fragment.blocks {
            let own = &mut self.function[blocks[old]];
            own.insts.extend(data.insts.iter().map(value));
            own.preds.extend(data.preds.iter().map(|&pred| blocks[pred]));
            (own.succs, own.weights, own.hints) =
                (data.succs.iter().map(|&succ| blocks[succ]).collect(), data.weights.clone(), data.hints);
            if let Some(&last) = data.insts.last().filter(|&&last| fragment[last].op == Op::Return) {
                own.insts.pop();
                (self.block, results) = (blocks[old], fragment[last].args.iter().map(value).collect());
            }
        }
        results
    }

    /// Ends the current block with the fragment's only `Return`.
    pub fn finish(mut self, results: &[Value]) -> Function {
        self.terminate(Op::Return, results, &[]);
        self.function
    }
}

impl Emit for Builder {
    type Value = Value;

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if let Some(value) = self.trivial(&op, ty, args) {
            return value;
        }
        if !op.effects().is_empty() || matches!(op, Op::Input | Op::Alloca { .. }) {
            return self.push(op, ty, args, Flags::empty());
        }
        let key = ((!op.is_leaf()).then_some(self.block), op.clone(), ty, args.into());
        if let Some(&value) = self.known.get(&key) {
            return value;
        }
        let value = self.push(op, ty, args, Flags::empty());
        self.known.insert(key, value);
        value
    }

    fn type_of(&self, value: Value) -> Type {
        self.function[value].ty
    }

    fn as_constant(&self, value: Value) -> Option<&Int> {
        self.function.constant(value)
    }
}
