//! Types, predicates and constants, in both directions.

use super::ffi::{self, Host};
use super::handle::release::type_kind;
use super::handle::{self, Attributes, Function, Module, PREDICATES};
use crate::ir::{FloatKind, Int, IntPred, Lanes, Scalar, Type};
use dashu_int::UBig;
use inkwell::{context::ContextRef, types::VectorType, values::AsValueRef};
use llvm_sys::{LLVMIntPredicate, LLVMTypeKind::*, core::*, prelude::*};
use smallvec::{SmallVec, smallvec};

pub fn import_predicate(predicate: LLVMIntPredicate) -> IntPred {
    PREDICATES.iter().find(|pair| predicate == pair.1.into()).expect("all predicates are listed").0
}

pub fn export_predicate(predicate: IntPred) -> LLVMIntPredicate {
    PREDICATES.iter().find(|pair| pair.0 == predicate).expect("all predicates are listed").1.into()
}

/// The function that a pass is running on.
#[derive(Clone, Copy)]
pub struct Context {
    pub host: Host,
    pub function: Function,
    pub module: Module,
    pub llvm: ContextRef<'static>,
}

impl Context {
    pub fn new(host: Host, function: Function) -> Self {
        Self { host, function, module: function.module(), llvm: function.module().context() }
    }

    /// The value of one of the function's string attributes.
    pub fn attribute(self, name: &str) -> Option<String> {
        Attributes::from(self.function).string(name)
    }

    pub fn pointer_type(self, space: u32) -> Type {
        match ffi::lathe_address_bits(self.host, space) {
            0 => Type::scalar(Scalar::Other),
            bits => Type::scalar(Scalar::Ptr { space, bits }),
        }
    }

    pub fn import_type(self, ty: LLVMTypeRef) -> Type {
        // SAFETY: each accessor is called on the kind of type that it is for.
        unsafe {
            Type::scalar(match type_kind(ty) {
                kind @ (LLVMVectorTypeKind | LLVMScalableVectorTypeKind) => {
                    let lanes = Lanes { min: LLVMGetVectorSize(ty), scalable: kind != LLVMVectorTypeKind };
                    return self.import_type(LLVMGetElementType(ty)).vector(lanes);
                }
                LLVMPointerTypeKind => return self.pointer_type(LLVMGetPointerAddressSpace(ty)),
                LLVMVoidTypeKind => Scalar::Void,
                LLVMIntegerTypeKind => Scalar::Int(LLVMGetIntTypeWidth(ty)),
                LLVMHalfTypeKind => Scalar::Float(FloatKind::Half),
                LLVMBFloatTypeKind => Scalar::Float(FloatKind::BFloat),
                LLVMFloatTypeKind => Scalar::Float(FloatKind::Single),
                LLVMDoubleTypeKind => Scalar::Float(FloatKind::Double),
                _ => Scalar::Other,
            })
        }
    }

    pub fn export_type(self, ty: Type) -> handle::Type {
        let element = match ty.element {
            Scalar::Void => self.module.void(),
            Scalar::Int(bits) => self.module.bits(bits),
            Scalar::Float(FloatKind::Half) => handle::Type::of(self.llvm.f16_type()),
            Scalar::Float(FloatKind::BFloat) => handle::Type::of(self.llvm.bf16_type()),
            Scalar::Float(FloatKind::Single) => handle::Type::of(self.llvm.f32_type()),
            Scalar::Float(FloatKind::Double) => handle::Type::of(self.llvm.f64_type()),
            Scalar::Ptr { space, .. } => self.module.pointer(space),
            Scalar::Other => panic!("new code never has a type that Lathe does not know"),
        };
        ty.lanes.map_or(element, |lanes| element.vector(lanes.min, lanes.scalable))
    }

    /// The bits of a scalar integer, float or null constant.
    pub fn import_constant(self, value: LLVMValueRef) -> Option<Int> {
        // SAFETY: the words are read only from a number, into a buffer of its width.
        unsafe {
            if LLVMIsConstant(value) == 0 {
                return None;
            }
            let ty = self.import_type(LLVMTypeOf(value));
            if ty.is_vector() || ty.bits() == 0 {
                return None;
            }
            if LLVMIsAConstantInt(value).is_null() && LLVMIsAConstantFP(value).is_null() {
                return (!LLVMIsAConstantPointerNull(value).is_null()).then(|| Int::new(ty.bits(), 0));
            }
            let mut words: SmallVec<[u64; 1]> = smallvec![0; ty.bits().div_ceil(64) as usize];
            ffi::lathe_constant_words(value, words.as_mut_ptr());
            if let [word] = words[..] {
                return Some(Int::new(ty.bits(), word));
            }
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            Some(Int::new(ty.bits(), UBig::from_le_bytes(&bytes)))
        }
    }

    /// The constant with these bits in every lane.
    pub fn export_constant(self, int: &Int, ty: Type) -> handle::Value {
        let mut bytes = int.unsigned().to_le_bytes().into_vec();
        bytes.resize(int.bits().div_ceil(64) as usize * 8, 0);
        let words: Vec<u64> = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        let bits = self.module.bits(ty.bits()).basic().into_int_type().const_int_arbitrary_precision(&words);
        let cast = if ty.is_ptr() { LLVMConstIntToPtr } else { LLVMConstBitCast };
        // SAFETY: the cast keeps the width, and a vector is made of its own lane. inkwell has neither for constants.
        unsafe {
            let lane = cast(bits.as_value_ref(), self.export_type(ty.lane()).raw());
            if !ty.is_vector() {
                return handle::Value::new(lane);
            }
            let (unset, zero) = (self.export_type(ty).poison().raw(), |ty| self.export_type(ty).zero().raw());
            let first = LLVMConstInsertElement(unset, lane, zero(Type::I32));
            handle::Value::new(LLVMConstShuffleVector(first, unset, zero(ty.with_element(Type::I32))))
        }
    }

    pub fn export_vector(self, lanes: impl Iterator<Item = Int>, ty: Type) -> handle::Value {
        let lanes: Vec<_> = lanes.map(|lane| self.export_constant(&lane, ty.lane()).basic()).collect();
        handle::Value::of(VectorType::const_vector(&lanes))
    }
}
