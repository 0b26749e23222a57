//! How each value differs from lane to lane.

use super::{Kind, Node, Plan, Region};
use crate::ir::{BinOp, CastOp, Int, Op};
use cranelift_entity::SecondaryMap;

/// Holds among the lanes that are active where the value is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Each lane is this much above the one before, wrapping.
    Strided(i64),
    Varying,
}

impl Shape {
    pub const UNIFORM: Self = Self::Strided(0);

    pub fn stride(self) -> Option<i64> {
        match self {
            Self::Strided(stride) => Some(stride),
            Self::Varying => None,
        }
    }
}

/// `None` stands for "any shape" while the phis of inner loops settle.
pub struct Shapes(SecondaryMap<Node, Option<Shape>>);

impl Shapes {
    pub fn new(plan: &Plan) -> Self {
        let mut shapes = Self(SecondaryMap::new());
        let nodes = plan.slice(&plan.placed());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &node in &nodes {
                let shape = join(shapes.0[node], shapes.infer(plan, node));
                changed |= std::mem::replace(&mut shapes.0[node], shape) != shape;
            }
        }
        shapes
    }

    pub fn of(&self, node: Node) -> Shape {
        self.0[node].unwrap_or(Shape::Varying)
    }

    pub fn is_uniform(&self, node: Node) -> bool {
        self.of(node) == Shape::UNIFORM
    }

    /// Whether all lanes that enter an inner loop leave it together.
    pub fn is_uniform_loop(&self, plan: &Plan, region: Region) -> bool {
        self.is_uniform(plan.goes_on(region))
    }

    fn infer(&self, plan: &Plan, node: Node) -> Option<Shape> {
        let recipe = &plan[node];
        let arg = |index: usize| self.0[recipe.args[index]];
        let only_if_uniform = |condition: Option<Shape>, shape: Option<Shape>| {
            if condition? == Shape::UNIFORM { shape } else { Some(Shape::Varying) }
        };
        let owner = plan[recipe.region].owner.map(|owner| &plan[owner].kind);
        match &recipe.kind {
            _ if matches!(recipe.region, Region::ENTRY | Region::RESUME) => Some(Shape::UNIFORM),
            _ if matches!(owner, Some(Kind::Serial(_) | Kind::Selection(..))) => Some(Shape::Varying),
            Kind::Induction(Region::BODY) => Some(plan.small(plan.step(node)).map_or(Shape::Varying, Shape::Strided)),
            Kind::Lane => Some(Shape::Strided(1)),
            Kind::Induction(_) => only_if_uniform(arg(1), arg(0)),
            Kind::Phi if owner.is_some() => join(arg(0), arg(1)),
            Kind::Load(_) => only_if_uniform(arg(0), Some(Shape::UNIFORM)),
            Kind::Part(index) => match plan[plan.operand(node)].kind {
                Kind::Loop(region) => {
                    let repeat = &plan[plan.terminator(region)].args;
                    only_if_uniform(self.0[repeat[0]], self.0[repeat[1 + *index as usize]])
                }
                _ => Some(Shape::Varying),
            },
            Kind::Op(op) => {
                let shapes: Vec<_> = recipe.args.iter().map(|&arg| self.0[arg]).collect::<Option<_>>()?;
                let strides: Option<Vec<_>> = shapes.into_iter().map(Shape::stride).collect();
                Some(
                    strides
                        .and_then(|strides| stride_of(plan, node, op, &strides))
                        .map_or(Shape::Varying, Shape::Strided),
                )
            }
            _ => Some(Shape::Varying),
        }
    }
}

fn join(a: Option<Shape>, b: Option<Shape>) -> Option<Shape> {
    a.into_iter().chain(b).reduce(|a, b| if a == b { a } else { Shape::Varying })
}

fn stride_of(plan: &Plan, node: Node, op: &Op, strides: &[i64]) -> Option<i64> {
    let second = || plan.small(plan[node].args[1]);
    let stride = match (op, strides) {
        _ if strides.iter().all(|&stride| stride == 0) => return Some(0),
        (Op::Binary(BinOp::Add), &[a, b]) => a.checked_add(b)?,
        (Op::Binary(BinOp::Sub), &[a, b]) => a.checked_sub(b)?,
        (Op::Binary(BinOp::Mul), &[a, 0]) => a.checked_mul(second()?)?,
        (Op::Binary(BinOp::Shl), &[a, 0]) => a.checked_mul(2_i64.checked_pow(second()?.try_into().ok()?)?)?,
        (Op::Index(scale), &[a, b]) => a.checked_add(b.checked_mul(*scale)?)?,
        (Op::Cast(CastOp::Trunc), &[a]) => a,
        (Op::Select, &[0, a, b]) if a == b => a,
        _ => return None,
    };
    // Masks are uniform or varying.
    Int::new(plan[node].ty.bits(), stride).to_i64().filter(|_| plan[node].ty.bits() > 1)
}
