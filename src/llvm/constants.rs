//! Types, predicates and constants, in both directions.

use super::ffi::{self, Host};
use super::release::type_kind;
use crate::ir::{FloatKind, Int, IntPred, Lanes, Scalar, Type};
use dashu_int::UBig;
use llvm_sys::{LLVMIntPredicate, LLVMTypeKind::*, core::*, prelude::*};
use smallvec::{SmallVec, smallvec};

const PREDICATES: [(IntPred, LLVMIntPredicate); 10] = {
    use {IntPred::*, LLVMIntPredicate::*};
    [
        (Eq, LLVMIntEQ),
        (Ne, LLVMIntNE),
        (Ult, LLVMIntULT),
        (Ule, LLVMIntULE),
        (Ugt, LLVMIntUGT),
        (Uge, LLVMIntUGE),
        (Slt, LLVMIntSLT),
        (Sle, LLVMIntSLE),
        (Sgt, LLVMIntSGT),
        (Sge, LLVMIntSGE),
    ]
};

pub fn import_predicate(predicate: LLVMIntPredicate) -> IntPred {
    PREDICATES.iter().find(|pair| pair.1 == predicate).expect("all predicates are listed").0
}

pub fn export_predicate(predicate: IntPred) -> LLVMIntPredicate {
    PREDICATES.iter().find(|pair| pair.0 == predicate).expect("all predicates are listed").1
}

/// The function that a pass is running on.
#[derive(Clone, Copy)]
pub struct Context {
    pub host: *mut Host,
    pub function: LLVMValueRef,
    pub module: LLVMModuleRef,
    pub llvm: LLVMContextRef,
}

impl Context {
    /// # Safety
    /// Both pointers must come from the shim, and the result must not outlive the pass's run.
    pub unsafe fn new(host: *mut Host, function: LLVMValueRef) -> Self {
        // SAFETY: a function that is being compiled is in a module.
        unsafe {
            let module = LLVMGetGlobalParent(function);
            Self { host, function, module, llvm: LLVMGetModuleContext(module) }
        }
    }

    pub fn triple(self) -> String {
        // SAFETY: the module is live, and its triple is a C string.
        unsafe { std::ffi::CStr::from_ptr(LLVMGetTarget(self.module)) }.to_string_lossy().into_owned()
    }

    /// The value of one of the function's string attributes.
    pub fn attribute(self, name: &str) -> Option<String> {
        let index = llvm_sys::LLVMAttributeFunctionIndex;
        // SAFETY: the name is passed with its length, and the value is read only if there is an attribute.
        unsafe {
            let attribute =
                LLVMGetStringAttributeAtIndex(self.function, index, name.as_ptr().cast(), name.len() as u32);
            (!attribute.is_null()).then(|| ffi::Text::fetch(|size| LLVMGetStringAttributeValue(attribute, size)))
        }
    }

    pub fn pointer_type(self, space: u32) -> Type {
        // SAFETY: the host is live.
        match unsafe { ffi::lathe_address_bits(self.host, space) } {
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

    pub fn export_type(self, ty: Type) -> LLVMTypeRef {
        // SAFETY: these only look up types in the live context.
        unsafe {
            let element = match ty.element {
                Scalar::Void => LLVMVoidTypeInContext(self.llvm),
                Scalar::Int(bits) => LLVMIntTypeInContext(self.llvm, bits),
                Scalar::Float(FloatKind::Half) => LLVMHalfTypeInContext(self.llvm),
                Scalar::Float(FloatKind::BFloat) => LLVMBFloatTypeInContext(self.llvm),
                Scalar::Float(FloatKind::Single) => LLVMFloatTypeInContext(self.llvm),
                Scalar::Float(FloatKind::Double) => LLVMDoubleTypeInContext(self.llvm),
                Scalar::Ptr { space, .. } => LLVMPointerTypeInContext(self.llvm, space),
                Scalar::Other => panic!("new code never has a type that Lathe does not know"),
            };
            match ty.lanes {
                None => element,
                Some(Lanes { min, scalable: false }) => LLVMVectorType(element, min),
                Some(Lanes { min, scalable: true }) => LLVMScalableVectorType(element, min),
            }
        }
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
    pub fn export_constant(self, int: &Int, ty: Type) -> LLVMValueRef {
        let mut bytes = int.unsigned().to_le_bytes().into_vec();
        bytes.resize(int.bits().div_ceil(64) as usize * 8, 0);
        let words: Vec<u64> = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        let whole = self.export_type(ty);
        // SAFETY: the words cover the width, and each cast keeps the width.
        unsafe {
            let bits = LLVMConstIntOfArbitraryPrecision(
                self.export_type(ty.lane().as_int()),
                words.len() as u32,
                words.as_ptr(),
            );
            let cast = if ty.is_ptr() { LLVMConstIntToPtr } else { LLVMConstBitCast };
            let lane = cast(bits, self.export_type(ty.lane()));
            if !ty.is_vector() {
                return lane;
            }
            let first = LLVMConstInsertElement(LLVMGetPoison(whole), lane, LLVMConstNull(self.export_type(Type::I32)));
            LLVMConstShuffleVector(
                first,
                LLVMGetPoison(whole),
                LLVMConstNull(self.export_type(ty.with_element(Type::I32))),
            )
        }
    }

    pub fn export_vector(self, lanes: impl Iterator<Item = Int>, ty: Type) -> LLVMValueRef {
        let mut lanes: Vec<_> = lanes.map(|lane| self.export_constant(&lane, ty.lane())).collect();
        // SAFETY: the lanes are constants of one type.
        unsafe { LLVMConstVector(lanes.as_mut_ptr(), lanes.len() as u32) }
    }
}
