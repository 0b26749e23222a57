//! A small loop for the checkers' tests.
//!
//! ```c
//! long i = 0;
//! do { if (!input[i]) return -1; output[i] = input[i]; } while (++i != count);
//! return i;
//! ```

use super::plan::Subject;
use crate::analysis::{Analyses, Slots};
use crate::ir::{Builder, Emit, IntPred, Layout, Op, Type, Value};
use crate::plan::ScalarLoop;

pub struct Example {
    pub analyses: Analyses,
    pub scalar: ScalarLoop,
    pub slots: Slots,
    /// The input, the output and the count.
    pub inputs: [Value; 3],
    pub store: Value,
}

impl Example {
    pub fn new() -> Self {
        let (mut code, pointer) = (Builder::new(Layout::default()), Layout::default().pointer);
        let inputs @ [input, output, count] = [pointer, pointer, Type::I64].map(|ty| code.emit(Op::Input, ty, &[]));
        let (preheader, [header, latch, found, end]) = (code.block, [(); 4].map(|()| code.new_block()));
        code.jump(header);
        code.block = header;
        let (index, zero) = (code.phi(header, Type::I64), code.int(Type::I64, 0));
        let source = code.index(input, index, 1);
        let byte = code.emit(Op::Load { align: 1 }, Type::I8, &[source]);
        let is_found = code.icmp_imm(IntPred::Eq, byte, 0);
        code.branch(is_found, found, latch);
        code.block = latch;
        let target = code.index(output, index, 1);
        let (store, next) =
            (code.emit(Op::Store { align: 1 }, Type::VOID, &[target, byte]), code.advance_imm(index, 1));
        let is_done = code.icmp(IntPred::Eq, next, count);
        code.branch(is_done, end, header);
        code.add_incoming(index, preheader, zero);
        code.add_incoming(index, latch, next);
        code.block = found;
        let none = code.int(Type::I64, -1);
        code.terminate(Op::Return, &[none], &[]);
        code.block = end;
        let result = code.phi(end, Type::I64);
        code.add_incoming(result, latch, next);

        let analyses = Analyses::new(code.finish(&[result]));
        let id = analyses.loops.innermost(header).unwrap();
        let scalar =
            ScalarLoop { id, preheader, header, latch, phis: vec![index], planned: vec![header, latch], counted: None };
        Self { slots: Slots::new(&analyses.function, &analyses.function.users()), analyses, scalar, inputs, store }
    }

    pub fn subject(&self) -> Subject<'_> {
        let Self { analyses, scalar, slots, .. } = self;
        Subject { analyses, scalar, slots, may_speculate: true, readable_span: Some(4096), is_thorough: true }
    }
}

#[track_caller]
pub fn assert_fault(checked: Result<(), String>, expected: &str) {
    let message = checked.expect_err("the fault was not found");
    assert!(message.contains(expected), "{message}");
}
