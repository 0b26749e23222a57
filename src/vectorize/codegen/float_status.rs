//! Hides the floating-point exceptions of a fast path from a loop that has no float in it.
//!
//! Such a plan raises only "inexact", which no program traps, so putting the status back is enough.

use super::Generator;
use crate::host::Features;
use crate::ir::{Emit, Op, Type};

impl Generator<'_, '_> {
    pub(super) fn keeping_float_status<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let has_floats = self.plan.placed().into_iter().any(|node| self.plan[node].ty.is_float());
        if !has_floats || self.env.has_floats(self.scalar.id) {
            return work(self);
        }
        let (status, restore) = if self.unit.features.contains(Features::SSE2) {
            let slot = self.emit(Op::Alloca { bytes: 4, align: 4 }, self.plan.layout.pointer, &[]);
            self.emit(Op::Stateful("x86.sse.stmxcsr"), Type::VOID, &[slot]);
            (slot, "x86.sse.ldmxcsr")
        } else {
            assert!(self.unit.features.intersects(Features::FLOAT_STATUS), "floats stand for integers on this target");
            (self.emit(Op::Stateful("aarch64.get.fpsr"), Type::I64, &[]), "aarch64.set.fpsr")
        };
        let result = work(self);
        self.emit(Op::Stateful(restore), Type::VOID, &[status]);
        result
    }
}
