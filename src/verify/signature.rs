//! The types that each operation takes and gives, in a plan or in a fragment.

use super::ensure;
use crate::ir::{BinOp, CastOp, Intrinsic, Lanes, MAX_SCRATCH_BYTES, MAX_SLOT_BYTES, MaskedOp, Op, Scalar, Type};

/// What was expected of an operand, or else of the instruction itself.
pub struct Mismatch {
    pub operand: Option<usize>,
    pub expected: String,
}

pub type Checked = Result<(), Mismatch>;

/// What one operand or result may be.
#[derive(Clone, Copy)]
pub enum Want {
    Is(Type),
    /// Integers in this many lanes.
    Int(Option<Lanes>),
    Float(Option<Lanes>),
    Pointer(Option<Lanes>),
    Value,
}

impl Want {
    pub fn check(self, operand: Option<usize>, ty: Type) -> Checked {
        let (fits, name, lanes) = match self {
            Self::Is(wanted) => (ty == wanted, "", None),
            Self::Int(lanes) => (ty.is_int() && ty.lanes == lanes, "an integer", lanes),
            Self::Float(lanes) => (ty.is_float() && ty.lanes == lanes, "a float", lanes),
            Self::Pointer(lanes) => (ty.is_ptr() && ty.lanes == lanes, "a pointer", lanes),
            Self::Value => (!matches!(ty.element, Scalar::Void | Scalar::Other), "a value", None),
        };
        let expected = || match (self, lanes) {
            (Self::Is(wanted), _) => format!("the type {wanted}, not {ty}"),
            (_, Some(lanes)) => format!("{name} in {lanes} lanes, not {ty}"),
            _ => format!("{name}, not {ty}"),
        };
        ensure!(fits, Mismatch { operand, expected: expected() });
        Ok(())
    }
}

pub fn expect(condition: bool, expected: &str) -> Checked {
    if condition { Ok(()) } else { Err(Mismatch { operand: None, expected: expected.to_owned() }) }
}

pub fn operands(args: &[Type], wanted: &[Want]) -> Checked {
    let count = || format!("{} operands, not {}", wanted.len(), args.len());
    ensure!(args.len() == wanted.len(), Mismatch { operand: None, expected: count() });
    args.iter().zip(wanted).enumerate().try_for_each(|(index, (&ty, want))| want.check(Some(index), ty))
}

pub fn operation(op: &Op, ty: Type, args: &[Type]) -> Checked {
    use Want::*;
    let arg = |index: usize| args.get(index).copied().unwrap_or(Type::VOID);
    let (lanes, same, void, mask) = (ty.lanes, Is(ty), Is(Type::VOID), Is(ty.with_element(Type::BOOL)));
    // A scalar may stand for the same value in all lanes.
    let or_scalar = |index| arg(index).lanes.and(lanes);
    let (result, wanted) = match op {
        Op::Const(int) => return expect(int.bits() == ty.bits() && args.is_empty(), "a constant of its type's width"),
        Op::ConstVector(ints) => {
            let fits = ints.len() == ty.lane_count() as usize && ints.iter().all(|int| int.bits() == ty.bits());
            return expect(fits, "a constant of its type's width for each lane");
        }
        Op::Poison | Op::Input | Op::Host(_) => (Value, vec![]),
        Op::Alloca { bytes, .. } | Op::Scratch { bytes, .. } => {
            let most = if matches!(op, Op::Alloca { .. }) { MAX_SLOT_BYTES } else { MAX_SCRATCH_BYTES };
            expect(*bytes <= most, &format!("at most {most} bytes of stack"))?;
            (Pointer(None), vec![])
        }
        Op::Data(_) => (Pointer(None), vec![]),
        Op::Hide => (Int(None), vec![same]),
        Op::Binary(BinOp::FAdd | BinOp::FSub | BinOp::FMul | BinOp::FDiv | BinOp::FRem) => {
            (Float(lanes), vec![same; 2])
        }
        Op::Binary(_) => (Int(lanes), vec![same; 2]),
        Op::FNeg => (Float(lanes), vec![same]),
        Op::ICmp(_) if arg(0).is_ptr() => (mask, vec![Pointer(lanes), Is(arg(0))]),
        Op::ICmp(_) | Op::Overflow(..) => (mask, vec![Int(lanes), Is(arg(0))]),
        Op::FCmp(_) => (mask, vec![Float(lanes), Is(arg(0))]),
        Op::Cast(op) => cast(*op, arg(0), ty)?,
        Op::Select => (Value, vec![Is(Type { lanes: or_scalar(0), ..Type::BOOL }), same, same]),
        Op::Freeze => (Value, vec![same]),
        Op::Index(_) => (Pointer(arg(0).lanes.or(arg(1).lanes)), vec![Pointer(or_scalar(0)), Int(or_scalar(1))]),
        Op::Intrinsic(which) => intrinsic(*which, ty, args),
        Op::Phi(preds) => (Value, vec![same; preds.len()]),
        Op::ExtractLane => {
            expect(arg(0).is_vector(), "a vector to take a lane from")?;
            (Is(arg(0).lane()), vec![Value, Int(None)])
        }
        Op::InsertLane => (Value, vec![same, Is(ty.lane()), Int(None)]),
        Op::Shuffle(places) => {
            let limit = 2 * arg(0).lanes.map_or(0, |lanes| lanes.min);
            expect(places.iter().all(|&place| place < limit), "only lanes that its operands have")?;
            (Is(arg(0).vector(Lanes::fixed(places.len() as u32))), vec![Value, Is(arg(0))])
        }
        Op::Splat => (Value, vec![Is(ty.lane())]),
        Op::Load { .. } | Op::SpeculativeLoad { .. } => (Value, vec![Pointer(None)]),
        Op::Store { .. } => (void, vec![Pointer(None), Value]),
        Op::Fence => (void, vec![Pointer(None)]),
        Op::Copy => (void, vec![Pointer(None), Pointer(None), Int(None)]),
        Op::Masked { operation, .. } => masked(*operation, if operation.writes() { arg(0) } else { ty }),
        Op::Deinterleave(count) => {
            let records = lanes.map(|lanes| Lanes { min: lanes.min * count, ..lanes });
            (Value, vec![Is(Type { lanes: records, ..ty })])
        }
        Op::Sibling(_) => (Value, vec![Value]),
        Op::Jump | Op::Unreachable => (void, vec![]),
        Op::Branch => (void, vec![Is(Type::BOOL)]),
        // The types of the others come from their surroundings.
        _ => return Ok(()),
    };
    result.check(None, ty)?;
    operands(args, &wanted)
}

fn masked(operation: MaskedOp, data: Type) -> (Want, Vec<Want>) {
    use MaskedOp::*;
    let is_scattered = matches!(operation, Gather | Scatter | CountedGather | CountedScatter);
    let wanted = [
        operation.writes().then_some(Want::Value),
        Some(Want::Pointer(data.lanes.filter(|_| is_scattered))),
        matches!(operation, StridedLoad | StridedStore).then_some(Want::Int(None)),
        Some(Want::Is(data.with_element(Type::BOOL))),
        match operation {
            Load | Gather | Expand => Some(Want::Is(data)),
            Store | Scatter | Compress => None,
            _ => Some(Want::Is(Type::I32)),
        },
    ];
    (if operation.writes() { Want::Is(Type::VOID) } else { Want::Value }, wanted.into_iter().flatten().collect())
}

fn cast(op: CastOp, from: Type, to: Type) -> Result<(Want, Vec<Want>), Mismatch> {
    use CastOp::*;
    let (int, float, pointer) = (Want::Int(to.lanes), Want::Float(to.lanes), Want::Pointer(to.lanes));
    match op {
        Trunc | FpTrunc => expect(from.bits() > to.bits(), "a narrower result")?,
        ZExt | SExt | FpExt => expect(from.bits() < to.bits(), "a wider result")?,
        Bitcast => expect(from.bits() * from.lane_count() == to.bits() * to.lane_count(), "a result of the same size")?,
        _ => {}
    }
    let (source, result) = match op {
        Trunc | ZExt | SExt => (int, int),
        FpTrunc | FpExt => (float, float),
        FpToUi | FpToSi => (float, int),
        UiToFp | SiToFp => (int, float),
        PtrToInt => (pointer, int),
        IntToPtr => (int, pointer),
        Bitcast => (Want::Value, Want::Value),
    };
    Ok((result, vec![source]))
}

fn intrinsic(which: Intrinsic, ty: Type, args: &[Type]) -> (Want, Vec<Want>) {
    use Intrinsic::*;
    let (int, float, same) = (Want::Int(ty.lanes), Want::Float(ty.lanes), |count| vec![Want::Is(ty); count]);
    match which {
        Abs | Ctlz | Cttz | Ctpop | Bswap | BitReverse => (int, same(1)),
        SMin | SMax | UMin | UMax | UAddSat | USubSat | SAddSat | SSubSat | SMulHigh | UMulHigh => (int, same(2)),
        Fshl | Fshr => (int, same(3)),
        SCmp | UCmp => (int, vec![int, Want::Is(args.first().copied().unwrap_or(ty))]),
        FpToSiSat | FpToUiSat => (int, vec![float]),
        Sqrt | Fabs | Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven => (float, same(1)),
        CopySign | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => (float, same(2)),
        Fma | FMulAdd => (float, same(3)),
        VScale => (Want::Int(None), vec![]),
        Trap => (Want::Is(Type::VOID), vec![]),
        Vector(_) => (Want::Value, vec![Want::Value; args.len()]),
    }
}
