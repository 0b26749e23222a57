//! LLVM types: from a `Repr`, and to a `Shape`.

use super::module::Module;
use crate::calls::{Lowered, Shape, ShapeKind, refuse};
use crate::llvm::release::type_kind;
use lathe_abi::{Float, MAX_NESTING, MAX_SIZE, Repr};
use llvm_sys::{LLVMTypeKind::*, core::*, prelude::*, target::*};

/// Named structs can share their parts, so a few lines of IR can spell an enormous type.
const MAX_PARTS: usize = 100_000;

/// A type of the module's context.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type(pub(super) LLVMTypeRef);

impl Type {
    pub fn is_void(self) -> bool {
        // SAFETY: types live as long as their context.
        unsafe { type_kind(self.0) == LLVMVoidTypeKind }
    }

    pub fn is_pointer(self) -> bool {
        // SAFETY: types live as long as their context.
        unsafe { type_kind(self.0) == LLVMPointerTypeKind }
    }

    pub fn is_array(self) -> bool {
        // SAFETY: types live as long as their context.
        unsafe { type_kind(self.0) == LLVMArrayTypeKind }
    }

    /// A struct with this as its only field.
    pub fn in_struct(mut self) -> Self {
        // SAFETY: the list of one field is passed with its length.
        Self(unsafe { LLVMStructTypeInContext(LLVMGetTypeContext(self.0), &mut self.0, 1, false.into()) })
    }

    pub fn function(result: Self, parameters: &[Self], variadic: bool) -> Self {
        let mut parameters: Vec<_> = parameters.iter().map(|ty| ty.0).collect();
        // SAFETY: the list is passed with its length.
        Self(unsafe { LLVMFunctionType(result.0, parameters.as_mut_ptr(), parameters.len() as u32, variadic.into()) })
    }
}

impl Module {
    pub fn void(self) -> Type {
        // SAFETY: the context is live.
        Type(unsafe { LLVMVoidTypeInContext(self.context) })
    }

    pub fn pointer(self, address_space: u32) -> Type {
        // SAFETY: the context is live.
        Type(unsafe { LLVMPointerTypeInContext(self.context, address_space) })
    }

    /// An integer of this many bytes.
    pub fn int(self, bytes: u64) -> Type {
        self.export(&Repr::Int(bytes as u32 * 8))
    }

    pub fn byte_array(self, length: u64) -> Type {
        self.export(&Repr::Array(length, Box::new(Repr::Int(8))))
    }

    pub fn export(self, repr: &Repr) -> Type {
        let context = self.context;
        // SAFETY: the context is live, and the list of fields is passed with its length.
        Type(unsafe {
            match repr {
                Repr::Int(bits) => LLVMIntTypeInContext(context, *bits),
                Repr::Float(Float::Half) => LLVMHalfTypeInContext(context),
                Repr::Float(Float::BFloat) => LLVMBFloatTypeInContext(context),
                Repr::Float(Float::Single) => LLVMFloatTypeInContext(context),
                Repr::Float(Float::Double) => LLVMDoubleTypeInContext(context),
                Repr::Float(Float::X87) => LLVMX86FP80TypeInContext(context),
                Repr::Float(Float::Quad) => LLVMFP128TypeInContext(context),
                Repr::Float(Float::DoubleDouble) => LLVMPPCFP128TypeInContext(context),
                Repr::Float(other) => unreachable!("no target passes {other:?}"),
                Repr::Pointer => self.pointer(0).0,
                Repr::Vector(lanes, lane) => LLVMVectorType(self.export(lane).0, *lanes as u32),
                Repr::Array(length, element) => LLVMArrayType2(self.export(element).0, *length),
                Repr::Struct { packed, fields } => {
                    let mut fields: Vec<_> = fields.iter().map(|field| self.export(field).0).collect();
                    LLVMStructTypeInContext(context, fields.as_mut_ptr(), fields.len() as u32, (*packed).into())
                }
            }
        })
    }

    /// With tail padding. The type must have a `shape`.
    pub fn size_of(self, ty: Type) -> u64 {
        // SAFETY: a type with a shape has a fixed size.
        unsafe { LLVMABISizeOfType(self.layout, ty.0) }
    }

    /// The type must have a `shape`.
    pub fn align_of(self, ty: Type) -> u64 {
        // SAFETY: a type with a shape has a fixed size.
        unsafe { LLVMABIAlignmentOfType(self.layout, ty.0).into() }
    }

    pub fn shape(self, ty: Type) -> Lowered<Shape> {
        self.nested_shape(ty.0, 0, &mut { MAX_PARTS })
    }

    fn nested_shape(self, ty: LLVMTypeRef, depth: usize, budget: &mut usize) -> Lowered<Shape> {
        let Some(left) = budget.checked_sub(1) else {
            return refuse(format!("the type has more than {MAX_PARTS} parts"));
        };
        *budget = left;
        let kind = self.shape_kind(ty, depth, budget)?;
        // SAFETY: `shape_kind` refuses every type that has no fixed size.
        let store_size = unsafe { LLVMStoreSizeOfType(self.layout, ty) };
        Ok(Shape { size: self.size_of(Type(ty)), align: self.align_of(Type(ty)), store_size, kind })
    }

    fn shape_kind(self, ty: LLVMTypeRef, depth: usize, budget: &mut usize) -> Lowered<ShapeKind> {
        let mut part = |ty| self.nested_shape(ty, depth + 1, budget);
        // SAFETY: each query is made of the kind of type that it is for, and offsets only once all fields have sizes.
        unsafe {
            Ok(match type_kind(ty) {
                LLVMIntegerTypeKind => ShapeKind::Int(LLVMGetIntTypeWidth(ty)),
                LLVMHalfTypeKind => ShapeKind::Float(Float::Half),
                LLVMBFloatTypeKind => ShapeKind::Float(Float::BFloat),
                LLVMFloatTypeKind => ShapeKind::Float(Float::Single),
                LLVMDoubleTypeKind => ShapeKind::Float(Float::Double),
                LLVMX86_FP80TypeKind => ShapeKind::Float(Float::X87),
                LLVMFP128TypeKind => ShapeKind::Float(Float::Quad),
                LLVMPPC_FP128TypeKind => ShapeKind::Float(Float::DoubleDouble),
                LLVMPointerTypeKind => ShapeKind::Pointer,
                LLVMVectorTypeKind => {
                    ShapeKind::Vector(LLVMGetVectorSize(ty).into(), Box::new(part(LLVMGetElementType(ty))?))
                }
                LLVMArrayTypeKind | LLVMStructTypeKind if depth >= MAX_NESTING => {
                    return refuse(format!("types nest more than {MAX_NESTING} deep"));
                }
                LLVMArrayTypeKind => {
                    let (length, element) = (LLVMGetArrayLength2(ty), part(LLVMGetElementType(ty))?);
                    if length.saturating_mul(element.size) > MAX_SIZE {
                        return refuse(format!("the type is larger than {MAX_SIZE} bytes"));
                    }
                    ShapeKind::Array(length, Box::new(element))
                }
                LLVMStructTypeKind if LLVMIsOpaqueStruct(ty) == 0 => {
                    let fields =
                        (0..LLVMCountStructElementTypes(ty)).map(|index| part(LLVMStructGetTypeAtIndex(ty, index)));
                    let fields = fields.collect::<Lowered<Vec<_>>>()?;
                    let offsets = (0..).map(|index| LLVMOffsetOfElement(self.layout, ty, index)).take(fields.len());
                    ShapeKind::Struct { packed: LLVMIsPackedStruct(ty) != 0, fields: offsets.zip(fields).collect() }
                }
                _ => return refuse("the LLVM type has no fixed size, or no counterpart in C"),
            })
        }
    }

    /// The type of an aggregate's field or element.
    pub fn part_type(self, aggregate: Type, index: u32) -> Type {
        // SAFETY: a struct is asked only for a field that it has, and anything else must be an array.
        unsafe {
            if type_kind(aggregate.0) == LLVMArrayTypeKind {
                return Type(LLVMGetElementType(aggregate.0));
            }
            assert!(type_kind(aggregate.0) == LLVMStructTypeKind && index < LLVMCountStructElementTypes(aggregate.0));
            Type(LLVMStructGetTypeAtIndex(aggregate.0, index))
        }
    }
}
