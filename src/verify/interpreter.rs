//! Runs the integer part of a function, with poison, so that claims about it can be tested.
//!
//! Whatever comes from outside (arguments, loads, calls, floats) is drawn from an oracle.

use crate::analysis::Analyses;
use crate::ir::{BinOp, Block, Effects, Flags, Inst, Int, Loop, Marker, Op, Sign, Type, Value, fold};
use cranelift_entity::SecondaryMap;
use dashu_int::{IBig, UBig};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Finished,
    Undefined,
    OutOfSteps,
}

pub struct Machine<'a> {
    analyses: &'a Analyses,
    /// `None` is poison.
    values: SecondaryMap<Value, Option<Int>>,
    iterations: SecondaryMap<Loop, u64>,
}

struct Undefined;

impl<'a> Machine<'a> {
    /// Runs at most `steps` blocks, and shows `watch` the state before each terminator.
    pub fn run(
        analyses: &'a Analyses,
        steps: usize,
        oracle: &mut impl FnMut(Value) -> IBig,
        mut watch: impl FnMut(&Self, Block),
    ) -> Ending {
        let function = &analyses.function;
        let mut machine = Self { analyses, values: SecondaryMap::new(), iterations: SecondaryMap::new() };
        for (value, _) in function.values.iter().filter(|(_, inst)| inst.op.is_leaf()) {
            machine.values[value] = machine.compute(value, oracle).unwrap_or(None);
        }
        let mut block = function.entry();
        for _ in 0..steps {
            let (&terminator, body) = function[block].insts.split_last().expect("every block ends in a terminator");
            for &value in &body[function.phis(block).count()..] {
                let Ok(result) = machine.compute(value, oracle) else { return Ending::Undefined };
                machine.values[value] = result;
            }
            watch(&machine, block);
            match machine.successor(block, terminator, oracle) {
                Ok(Some(next)) => machine.enter(std::mem::replace(&mut block, next), next),
                Ok(None) => return Ending::Finished,
                Err(Undefined) => return Ending::Undefined,
            }
        }
        Ending::OutOfSteps
    }

    pub fn value(&self, value: Value) -> Option<Int> {
        self.values[value].clone()
    }

    pub fn iteration(&self, target: Loop) -> u64 {
        self.iterations[target]
    }

    fn enter(&mut self, from: Block, to: Block) {
        let (function, loops) = (&self.analyses.function, &self.analyses.loops);
        let arriving =
            function.phis(to).map(|phi| (phi, function.incoming_from(phi, from).and_then(|v| self.value(v))));
        for (phi, value) in arriving.collect::<Vec<_>>() {
            self.values[phi] = value;
        }
        if let Some(target) = loops.innermost(to).filter(|&target| loops[target].header == to) {
            self.iterations[target] = if loops.contains(target, from) { self.iterations[target] + 1 } else { 0 };
        }
    }

    fn successor(
        &mut self,
        block: Block,
        terminator: Value,
        oracle: &mut impl FnMut(Value) -> IBig,
    ) -> Result<Option<Block>, Undefined> {
        let function = &self.analyses.function;
        let (inst, succs) = (&function[terminator], &function[block].succs);
        let index = match inst.op {
            Op::Branch => usize::from(self.value(inst.args[0]).ok_or(Undefined)?.is_zero()),
            Op::Switch => {
                let tested = Some(self.value(inst.args[0]).ok_or(Undefined)?);
                (1..succs.len()).find(|&case| self.values[inst.args[case]] == tested).unwrap_or(0)
            }
            Op::Unreachable => {
                let may_leave = |&inst: &Value| function[inst].op.effects().contains(Effects::LEAVES);
                return if function[block].insts.iter().any(may_leave) { Ok(None) } else { Err(Undefined) };
            }
            _ => {
                self.values[terminator] = self.compute(terminator, oracle)?;
                0
            }
        };
        Ok(succs.get(index).copied())
    }

    fn compute(&self, value: Value, oracle: &mut impl FnMut(Value) -> IBig) -> Result<Option<Int>, Undefined> {
        let function = &self.analyses.function;
        let (inst, bits) = (&function[value], function[value].ty.bits().max(1));
        let is_integer = |value: Value| {
            let ty = function[value].ty;
            !ty.is_vector() && (ty.is_int() || ty.is_ptr())
        };
        let first = || self.value(inst.args[0]);
        match inst.op {
            Op::Const(ref int) => return Ok(Some(int.clone())),
            Op::Poison => return Ok(None),
            Op::Marker(Marker::Assume) if !first().is_some_and(|int| int.is_one()) => return Err(Undefined),
            Op::Load { .. } | Op::Store { .. } if first().is_none() => return Err(Undefined),
            Op::Load { .. } if let Some(entry) = self.table_entry(inst) => return entry.map(Some),
            Op::Select if is_integer(inst.args[0]) => {
                return Ok(first().and_then(|choice| self.value(inst.args[if choice.is_one() { 1 } else { 2 }])));
            }
            Op::Freeze if is_integer(value) && first().is_some() => return Ok(first()),
            _ if inst.ty == Type::VOID => return Ok(None),
            _ => {}
        }
        let spreads_poison = matches!(
            inst.op,
            Op::Binary(_) | Op::ICmp(_) | Op::Cast(_) | Op::Index(_) | Op::Overflow(..) | Op::Intrinsic(_)
        );
        let range = function.facts[value].range.as_ref();
        if spreads_poison && is_integer(value) && inst.args.iter().all(|&arg| is_integer(arg)) {
            let args: Option<Vec<_>> = inst.args.iter().map(|&arg| self.values[arg].as_ref()).collect();
            let result = args.as_deref().and_then(|args| fold::evaluate(&inst.op, inst.ty, args));
            match (&inst.op, &result) {
                (Op::Binary(op), None) if op.division().is_some() => return Err(Undefined),
                (Op::Intrinsic(_), None) if args.is_some() => {}
                _ => {
                    let is_in_range = |int: &Int| range.is_none_or(|(low, end)| int.sub(low) < end.sub(low));
                    let is_kept = |int: &Int| keeps_promises(inst, args.as_deref().unwrap_or_default(), int);
                    return Ok(result.filter(is_in_range).filter(is_kept));
                }
            }
        }
        let drawn = Int::new(bits, oracle(value));
        Ok(Some(match range {
            Some((low, end)) if drawn.sub(low) >= end.sub(low) => {
                low.add(&Int::new(bits, drawn.unsigned() % end.sub(low).unsigned()))
            }
            _ => Int::new(bits, drawn.unsigned() << usize::from(function.facts[value].trailing_zeros)),
        }))
    }

    /// What a load reads, if its address comes from a constant table.
    fn table_entry(&self, load: &Inst) -> Option<Result<Int, Undefined>> {
        let function = &self.analyses.function;
        let (mut work, mut seen) = (vec![load.args[0]], Vec::new());
        while let Some(pointer) = work.pop() {
            if let Some(bytes) = &function.facts[pointer].contents {
                let offset = self.value(load.args[0])?.sub(&self.value(pointer)?);
                let rest = usize::try_from(offset.unsigned()).ok().and_then(|start| bytes.get(start..));
                let read = rest.and_then(|rest| rest.get(..load.ty.bytes() as usize)).ok_or(Undefined);
                return Some(read.map(|bytes| Int::new(load.ty.bits().max(1), UBig::from_le_bytes(bytes))));
            }
            if !seen.contains(&pointer) && matches!(function[pointer].op, Op::Index(_) | Op::Phi(_) | Op::Select) {
                seen.push(pointer);
                work.extend(function[pointer].args.iter().filter(|&&arg| function[arg].ty.is_ptr()));
            }
        }
        None
    }
}

fn keeps_promises(inst: &Inst, args: &[&Int], result: &Int) -> bool {
    let is_exact = |sign| match (&inst.op, args) {
        (Op::Binary(BinOp::Add), [a, b]) => a.value(sign) + b.value(sign) == result.value(sign),
        (Op::Binary(BinOp::Sub), [a, b]) => a.value(sign) - b.value(sign) == result.value(sign),
        (Op::Binary(BinOp::Mul), [a, b]) => a.value(sign) * b.value(sign) == result.value(sign),
        (Op::Binary(BinOp::Shl), [a, b]) => a.value(sign) << b.to_u64().unwrap_or(0) as usize == result.value(sign),
        (Op::Index(scale), [base, index]) => {
            base.value(Sign::Unsigned) + index.resize(base.bits(), Sign::Signed).value(sign) * scale
                == result.value(Sign::Unsigned)
        }
        _ => args[0].value(sign) == result.value(sign),
    };
    let undone = |op| fold::binary(op, result, args[1]).as_ref() == Some(args[0]);
    inst.flags.iter().all(|flag| match flag {
        Flags::NUW => is_exact(Sign::Unsigned),
        Flags::NSW => is_exact(Sign::Signed),
        Flags::EXACT => {
            undone(if matches!(inst.op, Op::Binary(BinOp::UDiv | BinOp::SDiv)) { BinOp::Mul } else { BinOp::Shl })
        }
        Flags::DISJOINT => (args[0].unsigned() & args[1].unsigned()).is_zero(),
        Flags::NNEG => !args[0].is_negative(),
        Flags::SAMESIGN => args[0].is_negative() == args[1].is_negative(),
        _ => true,
    })
}
