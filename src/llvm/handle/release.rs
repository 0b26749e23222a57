//! What differs between releases of LLVM, as far as Rust sees it. The shim tests `LLVM_VERSION_MAJOR` for the rest.
//!
//! One compiled copy of this crate serves every release, and `llvm-sys` has the enumerations of only one. A value
//! outside them would be undefined behaviour, so those that grow are received as integers. `clippy.toml` bans the
//! functions that are replaced here.

use super::Text;
use llvm_sys::{LLVMOpcode, LLVMOpcode::*, LLVMTypeKind, LLVMTypeKind::*, debuginfo::LLVMMetadataKind, prelude::*};

unsafe extern "C" {
    fn LLVMGetInstructionOpcode(inst: LLVMValueRef) -> u32;
    fn LLVMGetTypeKind(ty: LLVMTypeRef) -> u32;
    fn LLVMGetMetadataKind(node: LLVMMetadataRef) -> u32;
    safe fn lathe_has_intrinsic(name: Text) -> bool;
    /// The value that sends a `switch` to this successor, which is not the first.
    pub fn lathe_case_value(switch: LLVMValueRef, successor: u32) -> LLVMValueRef;
}

/// An instruction's opcode. Every `br` is `LLVMBr`, and what Lathe does not know is `LLVMUserOp1`.
///
/// # Safety
/// `inst` is an instruction.
pub unsafe fn opcode(inst: LLVMValueRef) -> LLVMOpcode {
    // SAFETY: the caller's promise.
    opcode_numbered(unsafe { LLVMGetInstructionOpcode(inst) })
}

fn opcode_numbered(number: u32) -> LLVMOpcode {
    const SPLIT_BRANCHES: [u32; 2] = [70, 71];
    const RETIRED: u32 = 6;
    if SPLIT_BRANCHES.contains(&number) {
        LLVMBr
    } else if (LLVMRet as u32..=LLVMPtrToAddr as u32).contains(&number) && number != RETIRED {
        // SAFETY: the enumeration has each of these numbers.
        unsafe { std::mem::transmute::<u32, LLVMOpcode>(number) }
    } else {
        LLVMUserOp1
    }
}

/// A type's kind. What Lathe does not know counts as a target's own type, of which nothing is assumed.
///
/// # Safety
/// `ty` is live.
pub unsafe fn type_kind(ty: LLVMTypeRef) -> LLVMTypeKind {
    // SAFETY: the caller's promise.
    kind_numbered(unsafe { LLVMGetTypeKind(ty) })
}

fn kind_numbered(number: u32) -> LLVMTypeKind {
    const KNOWN: [LLVMTypeKind; 18] = [
        LLVMIntegerTypeKind,
        LLVMPointerTypeKind,
        LLVMVoidTypeKind,
        LLVMLabelTypeKind,
        LLVMFloatTypeKind,
        LLVMDoubleTypeKind,
        LLVMStructTypeKind,
        LLVMArrayTypeKind,
        LLVMVectorTypeKind,
        LLVMScalableVectorTypeKind,
        LLVMFunctionTypeKind,
        LLVMMetadataTypeKind,
        LLVMTokenTypeKind,
        LLVMHalfTypeKind,
        LLVMBFloatTypeKind,
        LLVMX86_FP80TypeKind,
        LLVMFP128TypeKind,
        LLVMPPC_FP128TypeKind,
    ];
    KNOWN.into_iter().find(|&kind| kind as u32 == number).unwrap_or(LLVMTargetExtTypeKind)
}

/// # Safety
/// `node` is live.
pub unsafe fn is_debug_location(node: LLVMMetadataRef) -> bool {
    // SAFETY: the caller's promise.
    unsafe { LLVMGetMetadataKind(node) == LLVMMetadataKind::LLVMDILocationMetadataKind as u32 }
}

/// `name` lacks the `llvm.` and the type suffixes.
pub fn has_intrinsic(name: &str) -> bool {
    lathe_has_intrinsic(Text::new(&format!("llvm.{name}")))
}

/// The host's major version.
pub fn major_version() -> u32 {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: the function only writes the three integers.
    unsafe { llvm_sys::core::LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    major
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_later_releases_are_opaque() {
        assert_eq!([2, 70, 71].map(opcode_numbered), [LLVMBr; 3]);
        assert_eq!([0, 6, 72, u32::MAX].map(opcode_numbered), [LLVMUserOp1; 4]);
        assert_eq!([LLVMRet, LLVMFreeze].map(|known| opcode_numbered(known as u32)), [LLVMRet, LLVMFreeze]);
        assert_eq!([15, 21, u32::MAX].map(kind_numbered), [LLVMTargetExtTypeKind; 3]);
    }
}
