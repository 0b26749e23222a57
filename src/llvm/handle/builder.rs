//! Makes instructions. A result may be a constant or an older value, since LLVM folds as it builds.

use super::{Block, Call, Location, Phi, Text, Type, Value};
use crate::ir::{BinOp, CastOp, FloatPred, IntPred};
use inkwell::types::FunctionType;
use inkwell::values::BasicValueEnum::*;
use inkwell::{FloatPredicate, IntPredicate};
use llvm_sys::{LLVMOpcode, LLVMOpcode::*, core::*, prelude::*};

pub const BINARY_OPS: [(BinOp, LLVMOpcode); 18] = {
    use BinOp::*;
    [
        (Add, LLVMAdd),
        (Sub, LLVMSub),
        (Mul, LLVMMul),
        (UDiv, LLVMUDiv),
        (SDiv, LLVMSDiv),
        (URem, LLVMURem),
        (SRem, LLVMSRem),
        (Shl, LLVMShl),
        (LShr, LLVMLShr),
        (AShr, LLVMAShr),
        (And, LLVMAnd),
        (Or, LLVMOr),
        (Xor, LLVMXor),
        (FAdd, LLVMFAdd),
        (FSub, LLVMFSub),
        (FMul, LLVMFMul),
        (FDiv, LLVMFDiv),
        (FRem, LLVMFRem),
    ]
};

pub const CAST_OPS: [(CastOp, LLVMOpcode); 12] = {
    use CastOp::*;
    [
        (Trunc, LLVMTrunc),
        (ZExt, LLVMZExt),
        (SExt, LLVMSExt),
        (FpToUi, LLVMFPToUI),
        (FpToSi, LLVMFPToSI),
        (UiToFp, LLVMUIToFP),
        (SiToFp, LLVMSIToFP),
        (FpTrunc, LLVMFPTrunc),
        (FpExt, LLVMFPExt),
        (PtrToInt, LLVMPtrToInt),
        (IntToPtr, LLVMIntToPtr),
        (Bitcast, LLVMBitCast),
    ]
};

pub const PREDICATES: [(IntPred, IntPredicate); 10] = {
    use {IntPred::*, IntPredicate::*};
    [(Eq, EQ), (Ne, NE), (Ult, ULT), (Ule, ULE), (Ugt, UGT), (Uge, UGE), (Slt, SLT), (Sle, SLE), (Sgt, SGT), (Sge, SGE)]
};

/// In the order of their bits.
const FLOAT_PREDICATES: [FloatPredicate; 16] = {
    use FloatPredicate::*;
    [PredicateFalse, OEQ, OGT, OGE, OLT, OLE, ONE, ORD, UNO, UEQ, UGT, UGE, ULT, ULE, UNE, PredicateTrue]
};

unsafe extern "C" {
    fn lathe_build_intrinsic(
        builder: LLVMBuilderRef,
        name: Text,
        result: Type,
        args: *const Value,
        count: usize,
        align: u32,
    ) -> Value;
}

/// inkwell has a Rust type for each kind of value. This runs `$build` for whichever of these kinds all the values have.
macro_rules! by_kind {
    ($values:tt as $($kind:ident)|+ => $build:expr) => {
        match by_kind!(@basic $values) {
            $(by_kind!(@pattern $kind $values) => made($build),)+
            _ => panic!("an operand is of the wrong kind"),
        }
    };
    (@basic ($($value:ident),+)) => { ($($value.basic(),)+) };
    (@pattern $kind:ident ($($value:ident),+)) => { ($($kind($value),)+) };
}

/// It always has a position, so inkwell's errors are faults of ours.
pub struct Builder(inkwell::builder::Builder<'static>);

fn made<T: inkwell::values::AsValueRef>(result: Result<T, inkwell::builder::BuilderError>) -> Value {
    Value::of(result.expect("the instruction is valid"))
}

fn aligned(access: Value, align: u64) -> Value {
    let align = align.try_into().expect("an alignment has 32 bits");
    access.instruction().set_alignment(align).expect("an alignment is a power of two");
    access
}

fn translated<Ours: PartialEq, Theirs: Copy>(table: &[(Ours, Theirs)], ours: Ours) -> Theirs {
    table.iter().find(|pair| pair.0 == ours).expect("the table is complete").1
}

impl Builder {
    pub fn at_end_of(block: Block) -> Self {
        let builder = Self(block.get_context().create_builder());
        builder.go_to_end(block);
        builder
    }

    /// With no debug location. The block may be empty.
    pub fn at_start_of(block: Block) -> Self {
        let builder = Self::at_end_of(block);
        block.get_first_instruction().inspect(|first| builder.0.position_at(block, first));
        builder
    }

    /// Takes the instruction's debug location too.
    pub fn before(next: Value) -> Self {
        let builder = Self(next.ty().context().create_builder());
        builder.0.position_before(&next.instruction());
        builder
    }

    /// The same, and also before the instruction's debug records, which is where phis must be.
    pub fn before_records(next: Value) -> Self {
        let builder = Self::before(next);
        // SAFETY: `before` has checked that it is an instruction.
        unsafe { LLVMPositionBuilderBeforeInstrAndDbgRecords(builder.raw(), next.raw()) };
        builder
    }

    pub fn raw(&self) -> LLVMBuilderRef {
        self.0.as_mut_ptr()
    }

    pub fn go_to_end(&self, block: Block) {
        self.0.position_at_end(block);
    }

    pub fn block(&self) -> Block {
        self.0.get_insert_block().expect("the builder has a position")
    }

    pub fn location(&self) -> Option<Location> {
        self.0.get_current_debug_location()
    }

    pub fn locate(&self, location: Option<Location>) {
        location.map_or_else(|| self.0.unset_current_debug_location(), |at| self.0.set_current_debug_location(at));
    }

    pub fn jump(&self, to: Block) -> Value {
        made(self.0.build_unconditional_branch(to))
    }

    pub fn branch(&self, condition: Value, then: Block, otherwise: Block) -> Value {
        made(self.0.build_conditional_branch(condition.basic().into_int_value(), then, otherwise))
    }

    pub fn ret(&self, value: Option<Value>) -> Value {
        made(self.0.build_return(value.map(Value::basic).as_ref().map(|value| value as _)))
    }

    pub fn unreachable(&self) -> Value {
        made(self.0.build_unreachable())
    }

    pub fn phi(&self, ty: Type, name: &std::ffi::CStr) -> Phi {
        // SAFETY: the builder has a position. The type may be one that inkwell does not know.
        unsafe { Value::new(LLVMBuildPhi(self.raw(), ty.raw(), name.as_ptr())) }.phi()
    }

    pub fn binary(&self, op: BinOp, a: Value, b: Value) -> Value {
        assert!(a.ty() == b.ty());
        made(self.0.build_binop(translated(&BINARY_OPS, op).into(), a.basic(), b.basic(), ""))
    }

    pub fn cast(&self, op: CastOp, value: Value, to: Type) -> Value {
        made(self.0.build_cast(translated(&CAST_OPS, op).into(), value.basic(), to.basic(), ""))
    }

    /// Truncates or extends an integer. Any value may already have the type.
    pub fn resize(&self, value: Value, to: Type, is_signed: bool) -> Value {
        if value.ty() == to {
            return value;
        }
        made(self.0.build_int_cast_sign_flag(value.basic().into_int_value(), to.basic().into_int_type(), is_signed, ""))
    }

    /// The same pointer in the address space of `to`.
    pub fn cast_pointer(&self, pointer: Value, to: Type) -> Value {
        made(self.0.build_pointer_cast(pointer.basic().into_pointer_value(), to.basic().into_pointer_type(), ""))
    }

    pub fn negate(&self, a: Value) -> Value {
        by_kind!((a) as FloatValue | VectorValue | ScalableVectorValue => self.0.build_float_neg(a, ""))
    }

    pub fn compare(&self, pred: IntPred, a: Value, b: Value) -> Value {
        let pred = translated(&PREDICATES, pred);
        by_kind!((a, b) as IntValue | PointerValue | VectorValue | ScalableVectorValue => {
            self.0.build_int_compare(pred, a, b, "")
        })
    }

    pub fn compare_floats(&self, pred: FloatPred, a: Value, b: Value) -> Value {
        let pred = FLOAT_PREDICATES[usize::from(pred.bits())];
        by_kind!((a, b) as FloatValue | VectorValue | ScalableVectorValue => self.0.build_float_compare(pred, a, b, ""))
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        by_kind!((condition) as IntValue | VectorValue | ScalableVectorValue => {
            self.0.build_select(condition, then.basic(), otherwise.basic(), "")
        })
    }

    pub fn freeze(&self, value: Value) -> Value {
        // SAFETY: the builder has a position, and any operand will do. inkwell has no `freeze`.
        unsafe { Value::new(LLVMBuildFreeze(self.raw(), value.raw(), c"".as_ptr())) }
    }

    /// `base + index * size of element`, with no promise that it stays inside an object.
    pub fn index(&self, element: Type, base: Value, index: Value) -> Value {
        let (builder, indices) = (self.raw(), &mut index.raw());
        // SAFETY: one index suits any element. inkwell's form takes no vectors.
        unsafe { Value::new(LLVMBuildGEP2(builder, element.raw(), base.raw(), indices, 1, c"".as_ptr())) }
    }

    pub fn extract_lane(&self, vector: Value, lane: Value) -> Value {
        let lane = lane.basic().into_int_value();
        by_kind!((vector) as VectorValue | ScalableVectorValue => self.0.build_extract_element(vector, lane, ""))
    }

    pub fn insert_lane(&self, vector: Value, value: Value, lane: Value) -> Value {
        let (value, lane) = (value.basic(), lane.basic().into_int_value());
        by_kind!((vector) as VectorValue | ScalableVectorValue => self.0.build_insert_element(vector, value, lane, ""))
    }

    pub fn shuffle(&self, a: Value, b: Value, lanes: Value) -> Value {
        by_kind!((a, b, lanes) as VectorValue | ScalableVectorValue => self.0.build_shuffle_vector(a, b, lanes, ""))
    }

    pub fn extract(&self, whole: Value, index: u32) -> Value {
        by_kind!((whole) as StructValue | ArrayValue => self.0.build_extract_value(whole, index, ""))
    }

    pub fn insert(&self, whole: Value, part: Value, index: u32) -> Value {
        by_kind!((whole) as StructValue | ArrayValue => self.0.build_insert_value(whole, part.basic(), index, ""))
    }

    /// With a count, for that many values of the type.
    pub fn allocate(&self, ty: Type, count: Option<Value>, align: u64) -> Value {
        let slot = match count {
            Some(count) => self.0.build_array_alloca(ty.basic(), count.basic().into_int_value(), ""),
            None => self.0.build_alloca(ty.basic(), ""),
        };
        aligned(made(slot), align)
    }

    pub fn load(&self, ty: Type, address: Value, align: u64) -> Value {
        aligned(made(self.0.build_load(ty.basic(), address.basic().into_pointer_value(), "")), align)
    }

    pub fn store(&self, value: Value, address: Value, align: u64) -> Value {
        aligned(made(self.0.build_store(address.basic().into_pointer_value(), value.basic())), align)
    }

    /// Each address comes with its alignment.
    pub fn copy(&self, to: (Value, u64), from: (Value, u64), bytes: Value) -> Value {
        let [(to, to_align), (from, from_align)] =
            [to, from].map(|(address, align)| (address.basic().into_pointer_value(), align as u32));
        made(self.0.build_memcpy(to, to_align, from, from_align, bytes.basic().into_int_value()))
    }

    pub fn call(&self, ty: FunctionType<'static>, callee: Value, args: &[Value]) -> Call {
        let args = Vec::from_iter(args.iter().map(|arg| arg.basic().into()));
        let call = self.0.build_indirect_call(ty, callee.basic().into_pointer_value(), &args, "");
        Call(call.expect("the builder has a position"))
    }

    /// The shim picks the overload by the types, and gives pointers the alignment, unless that is 0.
    pub fn intrinsic(&self, name: &str, result: Type, args: &[Value], align: u32) -> Value {
        let name = format!("llvm.{name}");
        // SAFETY: the builder has a position, and the list has its length.
        unsafe { lathe_build_intrinsic(self.raw(), Text::new(&name), result, args.as_ptr(), args.len(), align) }
    }

    /// A copy of an instruction, with these for its first operands.
    pub fn copy_of(&self, original: Value, operands: &[Value]) -> Value {
        let copy = Value::of(original.instruction().explicit_clone());
        (0..).zip(operands).for_each(|(index, &operand)| copy.set_operand(index, operand));
        self.0.insert_instruction(&copy.instruction(), None);
        copy
    }
}
