//! LLVM types: from a `Repr`, and to a `Shape`.

use crate::calls::{Lowered, Shape, ShapeKind, refuse};
use crate::llvm::handle::{Module, Type};
use inkwell::types::BasicTypeEnum;
use lathe_abi::{Float, MAX_NESTING, MAX_SIZE, Repr};
use llvm_sys::{LLVMTypeKind::*, core::*, target::*};

/// Named structs can share their parts, so a few lines of IR can spell an enormous type.
const MAX_PARTS: usize = 100_000;

impl Module {
    /// An integer of this many bytes.
    pub fn int(self, bytes: u64) -> Type {
        self.bits(bytes as u32 * 8)
    }

    pub fn export(self, repr: &Repr) -> Type {
        let context = self.context();
        match repr {
            Repr::Int(bits) => self.bits(*bits),
            Repr::Float(format) => Type::of(match format {
                Float::Half => context.f16_type(),
                Float::BFloat => context.bf16_type(),
                Float::Single => context.f32_type(),
                Float::Double => context.f64_type(),
                Float::X87 => context.x86_f80_type(),
                Float::Quad => context.f128_type(),
                Float::DoubleDouble => context.ppc_f128_type(),
                other => unreachable!("no target passes {other:?}"),
            }),
            Repr::Pointer => self.pointer(0),
            Repr::Vector(lanes, lane) => self.export(lane).vector(*lanes as u32, false),
            Repr::Array(length, element) => self.export(element).array(*length),
            Repr::Struct { packed, fields } => {
                let fields: Vec<_> = fields.iter().map(|field| self.export(field).basic()).collect();
                Type::of(context.struct_type(&fields, *packed))
            }
        }
    }

    pub fn shape(self, ty: Type) -> Lowered<Shape> {
        self.nested_shape(ty, 0, &mut { MAX_PARTS })
    }

    fn nested_shape(self, ty: Type, depth: usize, budget: &mut usize) -> Lowered<Shape> {
        let Some(left) = budget.checked_sub(1) else {
            return refuse(format!("the type has more than {MAX_PARTS} parts"));
        };
        *budget = left;
        let kind = self.shape_kind(ty, depth, budget)?;
        Ok(Shape { size: self.size_of(ty), align: self.align_of(ty), store_size: self.store_size_of(ty), kind })
    }

    fn shape_kind(self, ty: Type, depth: usize, budget: &mut usize) -> Lowered<ShapeKind> {
        let (kind, ty) = (ty.kind(), ty.raw());
        // SAFETY: each query is made of the kind of type that it is for, and offsets only once all fields have sizes.
        unsafe {
            let mut part = |ty| self.nested_shape(Type::new(ty), depth + 1, budget);
            let layout = LLVMGetModuleDataLayout(self.raw());
            Ok(match kind {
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
                    let offsets = (0..).map(|index| LLVMOffsetOfElement(layout, ty, index)).take(fields.len());
                    ShapeKind::Struct { packed: LLVMIsPackedStruct(ty) != 0, fields: offsets.zip(fields).collect() }
                }
                _ => return refuse("the LLVM type has no fixed size, or no counterpart in C"),
            })
        }
    }

    /// The type of an aggregate's field or element.
    pub fn part_type(self, aggregate: Type, index: u32) -> Type {
        match aggregate.basic() {
            BasicTypeEnum::ArrayType(array) => Type::of(array.get_element_type()),
            other => Type::of(other.into_struct_type().get_field_type_at_index(index).expect("there is such a field")),
        }
    }
}
