//! Reads the instructions of a block. What the tree cannot express is refused here.

use super::Reader;
use crate::analysis::affine::Poly;
use crate::host::Footprint;
use crate::ir::{Callee, Effects, Flags, Int, Intrinsic, Marker, Op, Scalar, Sign, Type, Value};
use crate::nest::refusal::{Reason, Refusal};
use crate::nest::tree::{Access, Address, Base, Def, Kind, Node};
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// How deep a value that floats may be, since each use computes it anew.
const MAX_FLOATING_DEPTH: u32 = 4;

const MEMSET: &str = "llvm.memset.p0.i64";
/// Library functions whose only effect is to set `errno`, and which can set it to one value only.
const ONE_ERROR: [&str; 9] = ["sqrt", "exp", "exp2", "expm1", "sin", "cos", "tanh", "atan", "hypot"];
/// Those that can set it to several.
const SEVERAL_ERRORS: [&str; 13] =
    ["log", "log2", "log10", "log1p", "pow", "tan", "asin", "acos", "atan2", "sinh", "cosh", "erf", "fmod"];

fn is_listed(callee: &Callee, names: &[&str]) -> bool {
    callee.is_library
        && [Some(&*callee.name), callee.name.strip_suffix('f')].into_iter().flatten().any(|name| names.contains(&name))
}

/// Whether `errno` ends up the same in whichever order these calls are made.
pub fn errors_commute<'a>(defs: impl Iterator<Item = &'a Def>) -> bool {
    let callees = defs.filter(|def| def.sets_errno()).filter_map(|def| match &def.kind {
        Kind::Op(Op::Call(callee), _) => Some(callee),
        _ => None,
    });
    let callees = callees.collect_vec();
    callees.iter().all(|callee| is_listed(callee, &ONE_ERROR) && callee.name == callees[0].name)
}

impl Reader<'_, '_> {
    pub(super) fn check_type(&self, value: Value) -> Result<(), Refusal> {
        let ty = self.function[value].ty;
        let is_plain =
            matches!(ty.element, Scalar::Int(1 | 8 | 16 | 32 | 64) | Scalar::Float(_) | Scalar::Ptr { space: 0, .. });
        if is_plain && !ty.is_vector() { Ok(()) } else { Err(Reason::Instruction.at(value)) }
    }

    /// Refuses most loops of ordinary programs, before scalar evolution has spent any time on them.
    pub(super) fn screen(&self) -> Result<(), Refusal> {
        let is_fixed = |&value: &Value| match &self.function[value].op {
            op @ Op::Call(callee) => callee.name != MEMSET && !is_arithmetic(op, self.function[value].ty),
            op => matches!(op, Op::Opaque(_)),
        };
        let mut insts =
            self.analyses.loops[self.root].blocks.iter().flat_map(|&block| &self.function[block].insts).copied();
        insts.find(is_fixed).map_or(Ok(()), |value| Err(Reason::Instruction.at(value)))
    }

    pub(super) fn instruction(&mut self, value: Value) -> Result<(), Refusal> {
        let (function, inst) = (self.function, &self.function[value]);
        let refusal = Reason::Instruction.at(value);
        let whole =
            |ty: Type| if ty.bits().is_multiple_of(8) { Ok(Poly::from(i128::from(ty.bytes()))) } else { Err(refusal) };
        let (kind, args, accesses) = match (&inst.op, &inst.args[..]) {
            // No alias scope and no poison flag is copied, so these have nothing to speak of.
            (Op::Marker(Marker::Assume | Marker::ScopeDecl | Marker::Hint), _) => return Ok(()),
            (Op::Freeze, _)
                if self.check_type(value).is_ok()
                    && let Some(node) = self.frozen_index(value).or_else(|| self.frozen_test(value)) =>
            {
                self.nodes.insert(value, node);
                return Ok(());
            }
            (&Op::Load { align }, &[from]) => {
                self.check_type(value)?;
                (Kind::Load, vec![], vec![self.access(value, from, whole(inst.ty)?, align, false)?])
            }
            (&Op::Store { align }, &[to, data]) => (
                Kind::Store,
                vec![self.node(data)?],
                vec![self.access(value, to, whole(function[data].ty)?, align, true)?],
            ),
            (Op::Copy, &[to, from, bytes]) => {
                let bytes = self.length(bytes).ok_or(Reason::Address.at(value))?;
                (
                    Kind::Copy,
                    vec![],
                    vec![self.access(value, to, bytes.clone(), 1, true)?, self.access(value, from, bytes, 1, false)?],
                )
            }
            (Op::Call(callee), &[to, byte, bytes, is_volatile])
                if callee.name == MEMSET && function.constant(is_volatile).is_some_and(Int::is_zero) =>
            {
                let bytes = self.length(bytes).ok_or(Reason::Address.at(value))?;
                (Kind::Fill(inst.op.clone()), vec![self.node(byte)?], vec![self.access(value, to, bytes, 1, true)?])
            }
            (op, args) if is_arithmetic(op, inst.ty) => {
                self.check_type(value)?;
                let args: Vec<_> = args.iter().map(|&arg| self.node(arg)).try_collect()?;
                let node = self.operation(op.clone(), inst.flags & Flags::PERMISSIONS, inst.ty, &args, Some(value));
                self.nodes.insert(value, node);
                return Ok(());
            }
            _ => return Err(refusal),
        };
        let node = self.add(Def { accesses, origin: Some(value), ..Def::new(kind, inst.ty, &args) });
        self.nodes.insert(value, node);
        Ok(())
    }

    pub(super) fn operation(&mut self, op: Op, flags: Flags, ty: Type, args: &[Node], origin: Option<Value>) -> Node {
        let is_cheap = op.effects().is_empty() && !ty.is_float();
        let floats = is_cheap && args.iter().all(|&arg| self.floats_within(arg, MAX_FLOATING_DEPTH));
        self.add(Def { floats, origin, ..Def::new(Kind::Op(op, flags), ty, args) })
    }

    fn floats_within(&self, node: Node, depth: u32) -> bool {
        let def = &self.nest.nodes[node];
        def.floats && depth > 0 && def.args.iter().all(|&arg| self.floats_within(arg, depth - 1))
    }

    fn length(&mut self, bytes: Value) -> Option<Poly> {
        let e = self.scev.expr(bytes);
        self.exact(e, Sign::Unsigned).filter(Poly::is_affine)
    }

    fn access(
        &mut self,
        access: Value,
        pointer: Value,
        bytes: Poly,
        align: u32,
        writes: bool,
    ) -> Result<Access, Refusal> {
        let found = self.base_of(pointer).and_then(|base| Some((base, self.address(pointer, base)?)));
        let (base, address) = found.ok_or(Reason::Address.at(access))?;
        Ok(Access { address, bytes, align, writes, footprint: Footprint { access, base }, place: None })
    }

    /// The one pointer that all values of this one are derived from.
    fn base_of(&self, pointer: Value) -> Option<Value> {
        let (mut seen, mut work, mut bases) = (FxHashSet::default(), vec![pointer], Vec::new());
        while let Some(value) = work.pop() {
            let inst = &self.function[value];
            match inst.op {
                _ if !seen.insert(value) => {}
                Op::Index(_) => work.push(inst.args[0]),
                Op::Phi(_) if self.is_inside(value) => work.extend(&inst.args),
                _ => bases.push(value),
            }
        }
        bases.into_iter().exactly_one().ok().filter(|&base| self.function[base].ty == self.function.layout.pointer)
    }

    fn address(&mut self, pointer: Value, base: Value) -> Option<Address> {
        let (whole, start) = (self.scev.expr(pointer), self.scev.expr(base));
        let offset = self.scev.sub(whole, start);
        let offset = self.offset(offset).filter(Poly::is_strided)?;
        if !self.is_inside(base) {
            return Some(Address { base: Base::Host(base), offset });
        }
        let def = &self.nest.nodes[*self.nodes.get(&base)?];
        let table = def.accesses.first().filter(|_| def.kind == Kind::Load && self.is_visible(base))?.address.clone();
        let is_shallow = table.base.table().is_none_or(|at| at.polys().all(Poly::is_invariant));
        (is_shallow && table.offset.is_affine()).then(|| Address { base: Base::Row(table.into()), offset })
    }
}

/// Whether the operation only computes its result, but for `errno`.
fn is_arithmetic(op: &Op, ty: Type) -> bool {
    match op {
        Op::Intrinsic(which) => !matches!(which, Intrinsic::VScale | Intrinsic::Trap),
        Op::Call(callee) => {
            let is_pure = (callee.effects - Effects::TRAPS).is_empty();
            let is_math = is_listed(callee, &ONE_ERROR) || is_listed(callee, &SEVERAL_ERRORS);
            // Other intrinsics may need constant arguments, or ask about their place in the code.
            let is_movable = ty.is_float() || !callee.name.starts_with("llvm.");
            is_pure && is_movable || is_math && !callee.effects.intersects(Effects::LEAVES | Effects::PINNED)
        }
        _ => matches!(
            op,
            Op::Binary(_)
                | Op::FNeg
                | Op::ICmp(_)
                | Op::FCmp(_)
                | Op::Cast(_)
                | Op::Select
                | Op::Freeze
                | Op::Index(_)
                | Op::Overflow(..)
        ),
    }
}
