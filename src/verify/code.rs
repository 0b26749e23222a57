//! Checks the fragment that a plan or a nest was lowered to, before any of it reaches LLVM.
//!
//! - A block is its phis, other instructions and one terminator, which has the right number of successors.
//! - A phi has one value for each predecessor.
//! - Operands and results have the right types and lane counts.
//! - Each definition dominates its uses, and a value of the host is made before the loop.
//! - No instruction has a flag that makes poison, and a speculative load is frozen before it is used.
//! - Each way into the scalar loop, or out past it, has a value for each phi there.

use super::signature::{self, Checked, Mismatch, Want, expect};
use super::{ensure, flow, plan::Subject, scalable};
use crate::analysis::Analyses;
use crate::analysis::scev::{COUNTER_BITS, counter_of};
use crate::ir::{Block, Dominators, Flags, Function, Op, Type, Value};
use cranelift_entity::SecondaryMap;
use itertools::Itertools;

/// Where a fragment joins its host.
pub struct Seam<'a> {
    pub analyses: &'a Analyses,
    pub preheader: Block,
    /// The phis that it gives values to when it enters the loop, and when it leaves past the loop.
    pub resumed: Vec<Value>,
    pub live_outs: Vec<Value>,
    pub is_thorough: bool,
}

struct Checker<'a> {
    code: &'a Function,
    seam: &'a Seam<'a>,
    dominators: Dominators,
    /// Each instruction's block, and its place there.
    places: SecondaryMap<Value, Option<(Block, usize)>>,
}

pub fn check(code: &Function, subject: &Subject) -> Result<(), String> {
    let (&Subject { analyses, scalar, is_thorough, .. }, live_outs) = (subject, subject.live_outs());
    check_at(
        code,
        &Seam { analyses, preheader: scalar.preheader, resumed: scalar.phis.clone(), live_outs, is_thorough },
    )
}

pub fn check_at(code: &Function, seam: &Seam) -> Result<(), String> {
    let mut checker = Checker { code, seam, dominators: Dominators::new(code), places: SecondaryMap::new() };
    for &block in checker.dominators.order() {
        code[block].insts.iter().enumerate().for_each(|(place, &inst)| checker.places[inst] = Some((block, place)));
    }
    checker.run().map_err(|fault| format!("after lowering, {fault}, in this code:\n{code}"))
}

impl Checker<'_> {
    fn run(&self) -> Result<(), String> {
        if self.seam.is_thorough {
            flow::check_dominators(self.code, &self.dominators)?;
        }
        let short_blocks = scalable::ShortBlocks::new(self.code, &self.dominators);
        for &block in self.dominators.order() {
            ensure!(!self.code[block].insts.is_empty(), format!("{block} should have a terminator"));
            for (place, &inst) in self.code[block].insts.iter().enumerate() {
                let checked = self.position(block, place).and_then(|()| self.types(inst));
                let checked = checked.and_then(|()| short_blocks.check(block, place));
                checked.and_then(|()| self.operands(inst, block, place)).map_err(
                    |Mismatch { operand, expected }| {
                        let operand = operand.map(|index| format!("operand {index} of ")).unwrap_or_default();
                        format!("{operand}`{inst} = {}` is wrong: expected {expected}", self.code[inst].op)
                    },
                )?;
            }
        }
        Ok(())
    }

    fn position(&self, block: Block, place: usize) -> Checked {
        let (code, data) = (self.code, &self.code[block]);
        let succs = match &code[data.insts[place]].op {
            Op::Return | Op::Finish | Op::ScalarRest | Op::Unreachable => Some(0),
            Op::Jump => Some(1),
            Op::Branch => Some(2),
            Op::Phi(preds) => {
                expect(place < code.phis(block).count(), "a place at the top of its block")?;
                expect(preds.iter().sorted().eq(data.preds.iter().sorted()), "one value for each predecessor")?;
                None
            }
            _ => None,
        };
        expect(succs.is_some() == (place + 1 == data.insts.len()), "one terminator, at the end of the block")?;
        expect(succs.is_none_or(|count| count == data.succs.len()), "a successor for each of its outcomes")
    }

    fn types(&self, inst: Value) -> Checked {
        let (code, data, host) = (self.code, &self.code[inst], &self.seam.analyses.function);
        let args = data.args.iter().map(|&arg| code[arg].ty).collect_vec();
        let like = |values: &[Value]| values.iter().map(|&value| Want::Is(host[value].ty)).collect_vec();
        let carried = || like(&self.seam.resumed);
        expect(Flags::PERMISSIONS.contains(data.flags), "no flag that makes poison")?;
        match data.op {
            Op::Return | Op::ScalarRest => signature::operands(&args, &carried()),
            Op::Finish => signature::operands(&args, &like(&self.seam.live_outs)),
            Op::ScalarRun | Op::ScalarStart => signature::operands(&args, &[vec![Want::Int(None)], carried()].concat()),
            Op::Host(value) => {
                let ty = host.values.get(value).map_or(Type::int(COUNTER_BITS), |inst| inst.ty);
                Want::Is(ty).check(None, data.ty)
            }
            _ => signature::operation(&data.op, data.ty, &args),
        }
    }

    fn operands(&self, inst: Value, block: Block, place: usize) -> Checked {
        let (code, op) = (self.code, &self.code[inst].op);
        for (index, &arg) in code[inst].args.iter().enumerate() {
            let fault = |expected: &str| Mismatch { operand: Some(index), expected: expected.to_owned() };
            let (block, place) = if let Op::Phi(preds) = op { (preds[index], usize::MAX) } else { (block, place) };
            let is_reachable = code[block].insts.last().is_some_and(|&last| self.places[last].is_some());
            let is_defined = match (&code[arg].op, self.places[arg]) {
                (&Op::Host(value), _) => {
                    let Seam { analyses, preheader, .. } = *self.seam;
                    let counted = analyses.loops.iter().find(|&id| counter_of(&analyses.function, id) == value);
                    let home = counted.map(|id| analyses.loops[id].header).or_else(|| analyses.function[value].block);
                    home.is_none_or(|home| analyses.dominators.dominates(home, preheader))
                }
                (op, None) => op.is_leaf(),
                (_, Some((home, own))) => self.dominators.dominates(home, block) && (home != block || own < place),
            };
            ensure!(is_defined || !is_reachable, fault("a definition that dominates the use"));
            let is_raw = matches!(code[arg].op, Op::SpeculativeLoad { .. });
            ensure!(!is_raw || *op == Op::Freeze, fault("a speculative load to be frozen first"));
            if code[arg].op.is_leaf() {
                self.types(arg).map_err(|mismatch| fault(&mismatch.expected))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{BinOp, Builder, Emit, IntPred, Lanes, Type};
    use crate::verify::example::{Example, assert_fault};

    /// `work` gets the address of the input and the count, and gives the value that the scalar loop goes on with.
    fn check_code(work: impl FnOnce(&mut Builder, &Example, Value, Value) -> Value) -> Result<(), String> {
        let (example, mut code) = (Example::new(), Builder::new(Default::default()));
        let [input, _, count] = example.inputs.map(|value| code.host(&example.analyses.function, value));
        let result = work(&mut code, &example, input, count);
        check(&code.finish(&[result]), &example.subject())
    }

    /// Goes on after an `if`, and gives the block before it, its own, and a value made there.
    fn branch_round(code: &mut Builder, count: Value) -> (Block, Block, Value) {
        let (before, then, after) = (code.block, code.new_block(), code.new_block());
        let is_zero = code.icmp_imm(IntPred::Eq, count, 0);
        code.branch(is_zero, then, after);
        code.block = then;
        let inside = code.add(count, count);
        code.jump(after);
        code.block = after;
        (before, then, inside)
    }

    #[test]
    fn a_phi_has_a_value_for_each_predecessor() {
        let with_edges = |edges| {
            check_code(|code, _, _, count| {
                let (before, then, inside) = branch_round(code, count);
                let phi = code.phi(code.block, Type::I64);
                for (from, value) in [(then, inside), (before, count)].into_iter().take(edges) {
                    code.add_incoming(phi, from, value);
                }
                phi
            })
        };
        assert_eq!(with_edges(2), Ok(()));
        assert_fault(with_edges(1), "one value for each predecessor");
    }

    #[test]
    fn definitions_dominate_uses() {
        assert_fault(check_code(|code, _, _, count| branch_round(code, count).2), "dominates the use");
        let from_loop = check_code(|code, example, _, _| code.host(&example.analyses.function, example.scalar.phis[0]));
        assert_fault(from_loop, "operand 0 of `%4 = return` is wrong: expected a definition");
    }

    #[test]
    fn blocks_have_one_terminator() {
        let twice = check_code(|code, _, _, count| {
            code.terminate(Op::Unreachable, &[], &[]);
            count
        });
        assert_fault(twice, "one terminator");
    }

    #[test]
    fn types_and_lane_counts_agree() {
        let mixed = check_code(|code, _, _, count| {
            let [four, eight] =
                [4, 8].map(|lanes| code.emit(Op::Splat, Type::I64.vector(Lanes::fixed(lanes)), &[count]));
            code.add(four, eight);
            count
        });
        assert_fault(mixed, "the type <4 x i64>, not <8 x i64>");
        assert_fault(check_code(|_, _, input, _| input), "the type i64, not ptr");
    }

    #[test]
    fn nothing_makes_or_spreads_poison() {
        let flagged =
            check_code(|code, _, _, count| code.push(Op::Binary(BinOp::Add), Type::I64, &[count; 2], Flags::NSW));
        assert_fault(flagged, "no flag that makes poison");
        let raw = check_code(|code, _, input, _| code.emit(Op::SpeculativeLoad { align: 1 }, Type::I64, &[input]));
        assert_fault(raw, "frozen first");
    }
}
