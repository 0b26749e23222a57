//! Inserts instructions into one function, with the debug location of the instruction that they precede.

use super::module::Module;
use super::types::Type;
use super::value::{Access, Function, Value};
use crate::llvm::ffi::{self, Text};
use llvm_sys::{LLVMIntPredicate, LLVMOpcode, core::*, prelude::*};
use std::ffi::c_char;

const UNNAMED: *const c_char = c"".as_ptr();

/// Some memory, and the alignment that it is known to have.
#[derive(Clone, Copy)]
pub struct Address {
    pub pointer: Value,
    pub align: u64,
}

impl From<Access> for Address {
    fn from(Access { pointer, align }: Access) -> Self {
        Self { pointer, align }
    }
}

/// It always has a position, which must not be erased while the builder is in use. The C API checks
/// nothing, so operands must have the types that the instruction needs.
pub struct Builder {
    raw: LLVMBuilderRef,
    pub module: Module,
    function: Function,
    position: Value,
}

impl Drop for Builder {
    fn drop(&mut self) {
        // SAFETY: this is the builder's only owner.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}

impl Builder {
    pub fn before(module: Module, function: Function, position: Value) -> Self {
        // SAFETY: the context is live, and the position is an instruction.
        unsafe {
            let raw = LLVMCreateBuilderInContext(module.context);
            LLVMPositionBuilderBefore(raw, position.instruction());
            Self { raw, module, function, position }
        }
    }

    /// A builder for another place in the same function.
    pub fn at(&self, position: Value) -> Self {
        Self::before(self.module, self.function, position)
    }

    pub fn position(&self) -> Value {
        self.position
    }

    /// A slot in the function's frame, wherever the builder is.
    pub fn stack_slot(&self, size: u64, align: u64) -> Address {
        let entry = self.at(self.function.first_instruction().expect("a function with a builder has a body"));
        // SAFETY: the builder is positioned, and an `alloca` has an alignment.
        unsafe {
            LLVMSetCurrentDebugLocation2(entry.raw, std::ptr::null_mut());
            let slot = LLVMBuildAlloca(entry.raw, self.module.byte_array(size).0, UNNAMED);
            LLVMSetAlignment(slot, align as u32);
            Address { pointer: Value::new(slot), align }
        }
    }

    fn intrinsic(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        // SAFETY: the builder is positioned, and the name and the list have their lengths.
        Value::new(unsafe {
            ffi::lathe_build_intrinsic(self.raw, Text::new(name), result.0, arguments.as_ptr(), arguments.len(), 0)
        })
    }

    pub fn start_lifetime(&self, slot: Address) {
        self.intrinsic("llvm.lifetime.start", self.module.void(), &[slot.pointer]);
    }

    pub fn end_lifetime(&self, slot: Address) {
        self.intrinsic("llvm.lifetime.end", self.module.void(), &[slot.pointer]);
    }

    /// An integer as wide as an offset from `pointer`.
    pub fn index_type(&self, pointer: Value) -> Type {
        self.module.int(self.module.size_of(pointer.ty()))
    }

    pub fn constant(&self, ty: Type, number: i64) -> Value {
        // SAFETY: `ty` is an integer type.
        Value::new(unsafe { LLVMConstInt(ty.0, number as u64, true.into()) })
    }

    pub fn undefined(&self, ty: Type) -> Value {
        // SAFETY: any type of value can be undefined.
        Value::new(unsafe { LLVMGetUndef(ty.0) })
    }

    /// `pointer` plus a number of bytes, with no promise that it stays inside an object.
    pub fn advance(&self, pointer: Value, mut bytes: Value) -> Value {
        // SAFETY: the builder is positioned, and there is one index.
        Value::new(unsafe { LLVMBuildGEP2(self.raw, self.module.int(1).0, pointer.0, &mut bytes.0, 1, UNNAMED) })
    }

    pub fn offset(&self, address: Address, bytes: u64) -> Address {
        if bytes == 0 {
            return address;
        }
        let pointer = self.advance(address.pointer, self.constant(self.index_type(address.pointer), bytes as i64));
        Address { pointer, align: address.align.min(1 << bytes.trailing_zeros()) }
    }

    /// Rounds a pointer up to a multiple of `align`.
    pub fn align_up(&self, pointer: Value, align: u64) -> Value {
        let bumped = self.offset(Address { pointer, align: 1 }, align - 1).pointer;
        let mask = self.constant(self.index_type(pointer), -(align as i64));
        self.intrinsic("llvm.ptrmask", pointer.ty(), &[bumped, mask])
    }

    pub fn load(&self, ty: Type, from: Address) -> Value {
        // SAFETY: the builder is positioned, and a load has an alignment.
        unsafe {
            let load = LLVMBuildLoad2(self.raw, ty.0, from.pointer.0, UNNAMED);
            LLVMSetAlignment(load, from.align as u32);
            Value::new(load)
        }
    }

    pub fn store(&self, value: Value, to: Address) {
        // SAFETY: the builder is positioned, and a store has an alignment.
        unsafe { LLVMSetAlignment(LLVMBuildStore(self.raw, value.0, to.pointer.0), to.align as u32) }
    }

    pub fn copy(&self, from: Address, to: Address, size: u64) {
        if size > 0 {
            let size = self.constant(self.index_type(to.pointer), size as i64);
            // SAFETY: the builder is positioned.
            unsafe {
                LLVMBuildMemCpy(self.raw, to.pointer.0, to.align as u32, from.pointer.0, from.align as u32, size.0)
            };
        }
    }

    pub fn extract(&self, aggregate: Value, index: u32) -> Value {
        // SAFETY: the builder is positioned.
        Value::new(unsafe { LLVMBuildExtractValue(self.raw, aggregate.0, index, UNNAMED) })
    }

    pub fn aggregate(&self, ty: Type, parts: impl IntoIterator<Item = Value>) -> Value {
        // SAFETY: the builder is positioned.
        let insert = |whole: Value, (part, index): (Value, u32)| unsafe {
            Value::new(LLVMBuildInsertValue(self.raw, whole.0, part.0, index, UNNAMED))
        };
        parts.into_iter().zip(0..).fold(self.undefined(ty), insert)
    }

    pub fn freeze(&self, value: Value) -> Value {
        // SAFETY: the builder is positioned.
        Value::new(unsafe { LLVMBuildFreeze(self.raw, value.0, UNNAMED) })
    }

    /// Truncates or extends an integer.
    pub fn resize(&self, value: Value, ty: Type, signed: bool) -> Value {
        // SAFETY: the builder is positioned.
        Value::new(unsafe { LLVMBuildIntCast2(self.raw, value.0, ty.0, signed.into(), UNNAMED) })
    }

    /// Rounds a floating-point number to a narrower type.
    pub fn narrow(&self, value: Value, ty: Type) -> Value {
        // SAFETY: the builder is positioned.
        Value::new(unsafe { LLVMBuildFPTrunc(self.raw, value.0, ty.0, UNNAMED) })
    }

    /// The same pointer in the address space of `ty`.
    pub fn cast_pointer(&self, pointer: Value, ty: Type) -> Value {
        // SAFETY: the builder is positioned.
        Value::new(unsafe { LLVMBuildPointerCast(self.raw, pointer.0, ty.0, UNNAMED) })
    }

    pub fn binary(&self, opcode: LLVMOpcode, left: Value, right: Value) -> Value {
        // SAFETY: the builder is positioned.
        Value::new(unsafe { LLVMBuildBinOp(self.raw, opcode, left.0, right.0, UNNAMED) })
    }

    pub fn compare(&self, predicate: LLVMIntPredicate, left: Value, right: Value) -> Value {
        // SAFETY: the builder is positioned.
        Value::new(unsafe { LLVMBuildICmp(self.raw, predicate, left.0, right.0, UNNAMED) })
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        // SAFETY: the builder is positioned.
        Value::new(unsafe { LLVMBuildSelect(self.raw, condition.0, then.0, otherwise.0, UNNAMED) })
    }

    /// Replaces the `ret` at the builder's position.
    pub fn replace_return(self, value: Option<Value>) {
        // SAFETY: the builder is positioned.
        unsafe { value.map_or_else(|| LLVMBuildRetVoid(self.raw), |value| LLVMBuildRet(self.raw, value.0)) };
        self.position.erase();
    }
}
