//! The rules for scalable vectors, and for loops whose blocks may be short.
//!
//! - A scalable vector is not spelled lane by lane, and is read ahead only by a first-fault load.
//! - In a loop that asks for its live lanes, each vector access has a mask or a length that comes from them.
//! - A first-fault load is in such a loop. Its data is frozen before it is used, and the lanes that it read are
//!   asked for: by its sibling on RISC-V, and from a status register that was reset just before on SVE.

use super::signature::{Checked, expect};
use crate::ir::{BinOp, Block, CastOp, Dominators, Function, Intrinsic, Loops, MaskedOp, Op, Value};
use rustc_hash::FxHashSet;

const SVE_FIRST_FAULT: [&str; 3] = ["aarch64.sve.setffr", "aarch64.sve.ldff1", "aarch64.sve.rdffr.z"];

pub struct ShortBlocks<'a> {
    code: &'a Function,
    /// Those of the loops whose blocks may be short.
    blocks: FxHashSet<Block>,
    /// The values that depend on how many iterations are left.
    bounded: FxHashSet<Value>,
}

impl<'a> ShortBlocks<'a> {
    pub fn new(code: &'a Function, dominators: &Dominators) -> Self {
        let (loops, mut found) =
            (Loops::new(code, dominators), Self { code, blocks: <_>::default(), bounded: <_>::default() });
        for id in loops.iter() {
            let header = loops[id].header;
            let is_counter = |value: Value| code.phis(header).any(|phi| phi == value);
            let asks = |inst: Value| match code[inst].op {
                Op::Intrinsic(Intrinsic::Vector("get.active.lane.mask")) => is_counter(code[inst].args[0]),
                Op::Intrinsic(Intrinsic::Vector(name)) => name == "experimental.get.vector.length",
                _ => false,
            };
            if !code[header].insts.iter().copied().any(asks) {
                continue;
            }
            found.blocks.extend(&loops[id].blocks);
            for &inst in loops[id].blocks.iter().flat_map(|&block| &code[block].insts) {
                let is_rest = code[inst].op == Op::Binary(BinOp::Sub) && is_counter(code[inst].args[1]);
                if asks(inst) || is_rest || code[inst].args.iter().any(|arg| found.bounded.contains(arg)) {
                    found.bounded.insert(inst);
                }
            }
        }
        found
    }

    pub fn check(&self, block: Block, place: usize) -> Checked {
        let (code, insts) = (self.code, &self.code[block].insts);
        let (inst, data) = (insts[place], &code[insts[place]]);
        let types = || data.args.iter().chain([&inst]).map(|&value| code[value].ty);
        let is_spelled = |op: &Op| matches!(op, Op::Shuffle(_) | Op::ConstVector(_) | Op::SpeculativeLoad { .. });
        let is_scalable = types().any(|ty| ty.lanes.is_some_and(|lanes| lanes.scalable));
        expect(!is_scalable || !is_spelled(&data.op), "a vector of fixed width")?;

        // Casts and siblings do not look at the data.
        let passes_on = matches!(data.op, Op::Freeze | Op::Sibling(_) | Op::Cast(CastOp::Bitcast | CastOp::IntToPtr));
        expect(passes_on || !data.args.iter().any(|&arg| self.is_raw(arg)), "a first-fault load to be frozen first")?;
        match data.op {
            Op::Masked { operation: MaskedOp::FirstFault, .. } => {
                let is_count = |&other: &Value| code[other].op == Op::Sibling(1) && code[other].args[0] == inst;
                expect(insts[place..].iter().any(is_count), "a use of the lanes that it read")?;
            }
            Op::Stateful(name) if name == SVE_FIRST_FAULT[1] => {
                let around = insts[place.saturating_sub(1)..].iter().take(3).map(|&other| code[other].op.clone());
                expect(around.eq(SVE_FIRST_FAULT.map(Op::Stateful)), "a use of the lanes that it read")?;
            }
            _ => {}
        }

        let is_short = self.blocks.contains(&block);
        expect(is_short || !is_first_fault(&data.op), "a loop whose blocks may be short")?;
        let is_access =
            matches!(data.op, Op::Load { .. } | Op::Store { .. } | Op::Masked { .. }) || is_first_fault(&data.op);
        let limit = match data.op {
            Op::Masked { operation: MaskedOp::Load | MaskedOp::Gather | MaskedOp::Expand, .. } => data.args.get(1),
            Op::Masked { .. } => data.args.last(),
            Op::Stateful(_) => data.args.first(),
            _ => None,
        };
        let is_bounded = limit.is_some_and(|limit| self.bounded.contains(limit));
        expect(!is_short || !is_access || is_bounded || types().all(|ty| !ty.is_vector()), "only live lanes to act")
    }

    fn is_raw(&self, value: Value) -> bool {
        match &self.code[value].op {
            Op::Cast(CastOp::Bitcast | CastOp::IntToPtr) => self.is_raw(self.code[value].args[0]),
            op => is_first_fault(op),
        }
    }
}

fn is_first_fault(op: &Op) -> bool {
    matches!(op, Op::Masked { operation: MaskedOp::FirstFault, .. }) || *op == Op::Stateful(SVE_FIRST_FAULT[1])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Builder, Emit, IntPred, Lanes, Layout, Type};
    use crate::verify::example::{Example, assert_fault};

    const LANES: Lanes = Lanes { min: 16, scalable: true };

    struct Body {
        address: Value,
        all: Value,
        length: Value,
    }

    /// Checks a loop with an explicit length.
    fn check(work: impl FnOnce(&mut Builder, Body)) -> Result<(), String> {
        let (example, mut code) = (Example::new(), Builder::new(Layout::default()));
        let [address, _, count] = example.inputs.map(|value| code.host(&example.analyses.function, value));
        let (entry, header, exit) = (code.block, code.new_block(), code.new_block());
        code.jump(header);
        code.block = header;
        let (done, zero) = (code.phi(header, Type::I64), code.int(Type::I64, 0));
        let args = [code.sub(count, done), code.int(Type::I32, LANES.min), code.int(Type::BOOL, 1)];
        let length = code.emit(Op::Intrinsic(Intrinsic::Vector("experimental.get.vector.length")), Type::I32, &args);
        let all = code.int(Type::BOOL.vector(LANES), 1);
        work(&mut code, Body { address, all, length });
        let next = code.advance_imm(done, 1);
        let has_room = code.icmp(IntPred::Ult, next, count);
        code.branch(has_room, header, exit);
        code.add_incoming(done, entry, zero);
        code.add_incoming(done, header, next);
        code.block = exit;
        code.terminate(Op::Return, &[next], &[]);
        crate::verify::code::check(&code.function, &example.subject())
    }

    fn load(code: &mut Builder, operation: MaskedOp, args: &[Value]) -> Value {
        code.emit(Op::Masked { operation, align: 1 }, Type::I8.vector(LANES), args)
    }

    #[test]
    fn only_live_lanes_reach_memory() {
        assert_eq!(check(|code, it| _ = load(code, MaskedOp::CountedLoad, &[it.address, it.all, it.length])), Ok(()));
        let whole = check(|code, it| _ = code.emit(Op::Load { align: 1 }, Type::I8.vector(LANES), &[it.address]));
        assert_fault(whole, "only live lanes");
        let too_long = check(|code, it| {
            let length = code.int(Type::I32, 16);
            load(code, MaskedOp::CountedLoad, &[it.address, it.all, length]);
        });
        assert_fault(too_long, "only live lanes");
        assert_fault(check(|code, it| _ = load(code, MaskedOp::CountedLoad, &[it.address, it.all])), "3 operands");
    }

    #[test]
    fn scalable_vectors_are_not_taken_apart() {
        let ty = Type::BOOL.vector(Lanes::fixed(2));
        assert_fault(check(|code, it| _ = code.emit(Op::Shuffle([1, 0].into()), ty, &[it.all; 2])), "fixed width");
    }

    #[test]
    fn a_first_fault_load_is_counted_and_frozen() {
        let with = |is_counted: bool, next: Op| {
            check(|code, it| {
                let bytes = load(code, MaskedOp::FirstFault, &[it.address, it.all, it.length]);
                is_counted.then(|| code.emit(Op::Sibling(1), Type::I32, &[bytes]));
                code.emit(next, Type::I8.vector(LANES), &[bytes]);
            })
        };
        assert_eq!(with(true, Op::Freeze), Ok(()));
        assert_fault(with(false, Op::Freeze), "the lanes that it read");
        assert_fault(with(true, Op::Intrinsic(Intrinsic::Ctpop)), "frozen first");
        let unchecked = check(|code, it| {
            code.emit(Op::Stateful(SVE_FIRST_FAULT[1]), Type::I8.vector(LANES), &[it.all, it.address]);
        });
        assert_fault(unchecked, "the lanes that it read");
    }
}
