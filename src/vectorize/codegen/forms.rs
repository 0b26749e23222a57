//! Which plans have a form for scalable vectors and for blocks that may be short.

use super::predicated::{Route, is_interleaved};
use super::scalable::float_reduction;
use super::{Blocks, Width};
use crate::host::{Features, Measure, Operand, Target};
use crate::ir::{BinOp, CastOp, Emit, FloatKind, Intrinsic, Lanes, MaskedOp, Op, Scalar, Type};
use crate::plan::{Access, Fold, Kind, Node, Plan, Region, Shape, Shapes};

/// RISC-V joins up to eight registers of 64 bits for each `vscale`.
const RVV_GROUP_BITS: u32 = 512;

struct Forms<'a> {
    plan: &'a Plan,
    shapes: &'a Shapes,
    target: &'a dyn Target,
    width: Width,
}

/// Whether every recipe can be lowered at a width whose blocks may be short. It then can with whole blocks too,
/// unless it has first-fault loads.
pub fn has_predicated_form(plan: &Plan, shapes: &Shapes, target: &dyn Target, width: Width) -> bool {
    let (forms, body) = (Forms { plan, shapes, target, width }, plan.within(Region::BODY));
    // A recurrence takes the block's length as final.
    let mut settled = body.iter().skip_while(|&&node| !plan[node].kind.is_recurrence());
    plan.rolled == 1 && !settled.any(|&node| forms.reads_ahead(node)) && body.iter().all(|&node| forms.has_form(node))
}

impl Forms<'_> {
    fn reads_ahead(&self, node: Node) -> bool {
        let is_ahead = |access: Access| access.reach.may_leave_object();
        self.plan[node].kind.access().is_some_and(is_ahead) && !self.shapes.is_uniform(self.plan.address(node))
    }

    fn vector(&self, ty: Type) -> Type {
        ty.vector(self.width.lanes)
    }

    fn is_element(&self, ty: Type) -> bool {
        match ty.element {
            Scalar::Void | Scalar::Int(1 | 8 | 16 | 32 | 64) | Scalar::Ptr { space: 0, .. } => true,
            element => matches!(element, Scalar::Float(FloatKind::Single | FloatKind::Double)),
        }
    }

    fn has_form(&self, node: Node) -> bool {
        let (plan, recipe) = (self.plan, &self.plan[node]);
        let is_varying = self.shapes.of(node) == Shape::Varying;
        if is_varying && !recipe.args.iter().chain([&node]).all(|&value| self.is_element(plan[value].ty)) {
            return false;
        }
        match &recipe.kind {
            Kind::Op(op) => !is_varying || self.has_operation(node, op),
            Kind::Load(_) if !is_varying => true,
            Kind::Load(access) | Kind::Store(access) => self.has_access(node, *access),
            Kind::LoadBytes(access) => self.can_mask(MaskedOp::Load, Type::I8, *access),
            Kind::LoadGroup(access, group) | Kind::StoreGroup(access, group) => {
                (self.width.blocks == Blocks::Counted || is_interleaved(group, self.width.blocks))
                    && self.can_mask(MaskedOp::Load, plan.accessed_type(node), *access)
            }
            Kind::Compress(access) => {
                let ty = plan.accessed_type(node);
                recipe.args[1] != recipe.args[2] && self.can_compress(ty) && self.can_mask(MaskedOp::Store, ty, *access)
            }
            Kind::Count => recipe.users.iter().all(|&user| matches!(plan[user].kind, Kind::Compress(_) | Kind::Final)),
            Kind::Reduce(Fold::Combine(op)) if recipe.ty.is_float() => float_reduction(op).is_some(),
            Kind::Reduce(Fold::Combine(op)) => {
                !matches!(op, Op::Binary(BinOp::Mul) | Op::Intrinsic(Intrinsic::UAddSat))
            }
            Kind::Reduce(fold) => matches!(fold, Fold::Widening(_) | Fold::Bounded(_)),
            Kind::Induction(_) | Kind::Part(_) | Kind::Guard(_) | Kind::Previous | Kind::Selection(..) => true,
            Kind::Loop(_) | Kind::Phi | Kind::Active | Kind::Repeat | Kind::Yield => true,
            _ => false,
        }
    }

    /// A backend cannot take a scalable operation apart, and its cost model says which those are.
    fn has_operation(&self, node: Node, op: &Op) -> bool {
        let plan = self.plan;
        let operand = |&arg: &Node| Operand {
            ty: self.vector(plan[arg].ty),
            constant: plan.as_constant(arg).cloned(),
            is_splat: false,
        };
        match op {
            Op::Binary(BinOp::FRem) | Op::Overflow(..) => false,
            Op::Index(_) | Op::Freeze | Op::Select | Op::Intrinsic(Intrinsic::SMulHigh | Intrinsic::UMulHigh) => true,
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast) => true,
            _ => {
                let operands: Vec<_> = plan[node].args.iter().map(operand).collect();
                self.target.cost(op, self.vector(plan[node].ty), &operands, Measure::Throughput).is_some()
            }
        }
    }

    fn can_mask(&self, operation: MaskedOp, ty: Type, access: Access) -> bool {
        ty.bits() >= 8 && self.target.has_masked(operation, self.vector(ty), access.align.min(ty.bytes().max(1)))
    }

    fn has_access(&self, node: Node, access: Access) -> bool {
        let (ty, address) = (self.plan.accessed_type(node), self.plan.address(node));
        let route = Route::new(self.shapes.of(address).stride(), ty, self.width.blocks);
        // SVE's first-fault loads fill a register.
        let fills = self.width.blocks == Blocks::Counted || self.register_bits(ty) == self.target.unit().scalable_bits;
        let fits = self.register_bits(ty) <= RVV_GROUP_BITS;
        let operation = if route == Route::Scattered { MaskedOp::Gather } else { MaskedOp::Load };
        let is_planned = self.plan.has_first_fault_loads();
        self.is_element(ty)
            && self.can_mask(operation, ty, access)
            && (!self.reads_ahead(node) || is_planned && route == Route::Forward && fills && fits)
    }

    fn can_compress(&self, ty: Type) -> bool {
        let (unit, Lanes { min, scalable }) = (self.target.unit(), self.width.lanes);
        match unit.features.contains(Features::RVV) {
            true => self.register_bits(ty) <= RVV_GROUP_BITS,
            false => !scalable || min <= 4 && self.register_bits(ty) <= unit.scalable_bits,
        }
    }

    fn register_bits(&self, ty: Type) -> u32 {
        ty.bits() * self.width.lanes.min
    }
}
