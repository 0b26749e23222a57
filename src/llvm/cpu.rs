//! The variable that holds the processor's level, and the function that sets it. Each program or library has one of each.

use super::constants::Context;
use super::import::present;
use crate::dispatch::{Level, Word};
use crate::ir::Type;
use llvm_sys::{LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic, LLVMCallConv::LLVMPreserveAllCallConv};
use llvm_sys::{
    LLVMInlineAsmDialect, LLVMIntPredicate::LLVMIntEQ, LLVMLinkage, LLVMVisibility, comdat::*, core::*, prelude::*,
};
use std::{ffi::CStr, ptr::null_mut};

/// Objects from different releases share these, so a level that changes its meaning needs new names.
const VARIABLE: &CStr = c"__lathe_cpu_level";
const DETECT: &CStr = c"__lathe_detect_cpu";

/// Threads that race store the same value, so no ordering is needed.
pub fn load_level(context: Context, builder: LLVMBuilderRef) -> LLVMValueRef {
    // SAFETY: the builder is positioned, and the variable is a byte.
    unsafe {
        let load = LLVMBuildLoad2(builder, context.export_type(Type::I8), variable(context), c"".as_ptr());
        LLVMSetOrdering(load, LLVMAtomicOrderingMonotonic);
        load
    }
}

/// The call keeps all registers, so that the code around it needs no saves.
pub fn call_detect(context: Context, builder: LLVMBuilderRef) -> LLVMValueRef {
    // SAFETY: the builder is positioned, and the function takes no arguments.
    unsafe {
        let detect =
            present(LLVMGetNamedFunction(context.module, DETECT.as_ptr())).unwrap_or_else(|| define_detect(context));
        let call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(detect), detect, null_mut(), 0, c"".as_ptr());
        LLVMSetInstructionCallConv(call, LLVMPreserveAllCallConv as u32);
        call
    }
}

fn variable(context: Context) -> LLVMValueRef {
    let byte = context.export_type(Type::I8);
    // SAFETY: the module is live, and the initializer has the variable's type.
    unsafe {
        present(LLVMGetNamedGlobal(context.module, VARIABLE.as_ptr())).unwrap_or_else(|| {
            let variable = LLVMAddGlobal(context.module, byte, VARIABLE.as_ptr());
            LLVMSetInitializer(variable, LLVMConstNull(byte));
            share(context, variable, VARIABLE)
        })
    }
}

/// Lets the linker keep one of each object's copies.
fn share(context: Context, global: LLVMValueRef, name: &CStr) -> LLVMValueRef {
    // SAFETY: `global` is a definition in the module.
    unsafe {
        LLVMSetLinkage(global, LLVMLinkage::LLVMLinkOnceODRLinkage);
        LLVMSetVisibility(global, LLVMVisibility::LLVMHiddenVisibility);
        if !context.triple().contains("apple") {
            LLVMSetComdat(global, LLVMGetOrInsertComdat(context.module, name.as_ptr()));
        }
    }
    global
}

fn define_detect(context: Context) -> LLVMValueRef {
    const ATTRIBUTES: [&str; 5] =
        ["cold", "noinline", "nounwind", "disable_sanitizer_instrumentation", "nosanitize_coverage"];
    // SAFETY: the names are passed with their lengths, and the builder is positioned before its use and then freed.
    unsafe {
        let void = LLVMFunctionType(context.export_type(Type::VOID), null_mut(), 0, 0);
        let (detect, builder) =
            (LLVMAddFunction(context.module, DETECT.as_ptr(), void), LLVMCreateBuilderInContext(context.llvm));
        LLVMSetFunctionCallConv(detect, LLVMPreserveAllCallConv as u32);
        for name in ATTRIBUTES {
            let attribute = LLVMCreateEnumAttribute(
                context.llvm,
                LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()),
                0,
            );
            LLVMAddAttributeAtIndex(detect, llvm_sys::LLVMAttributeFunctionIndex, attribute);
        }
        LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context.llvm, detect, c"".as_ptr()));
        let level =
            if context.triple().starts_with("x86") { ask_x86(context, builder) } else { ask_linux(context, builder) };
        LLVMSetOrdering(LLVMBuildStore(builder, level, variable(context)), LLVMAtomicOrderingMonotonic);
        LLVMBuildRetVoid(builder);
        LLVMDisposeBuilder(builder);
        share(context, detect, DETECT)
    }
}

fn ask_x86(context: Context, builder: LLVMBuilderRef) -> LLVMValueRef {
    let (text, constraints) = (detection(), "={r8b},~{rax},~{rbx},~{rcx},~{rdx},~{r9},~{flags}");
    let (dialect, limits) = (LLVMInlineAsmDialect::LLVMInlineAsmDialectATT, constraints.as_ptr().cast());
    // SAFETY: the strings are passed with their lengths, and the assembly has the one result that its constraints name.
    unsafe {
        let byte = LLVMFunctionType(context.export_type(Type::I8), null_mut(), 0, 0);
        let asm = LLVMGetInlineAsm(byte, text.as_ptr().cast(), text.len(), limits, constraints.len(), 1, 0, dialect, 0);
        LLVMBuildCall2(builder, byte, asm, null_mut(), 0, c"".as_ptr())
    }
}

/// `getauxval` is a weak reference, so a program without libc links, and keeps to its own level.
fn ask_linux(context: Context, builder: LLVMBuilderRef) -> LLVMValueRef {
    const AT_HWCAP: u64 = 16;
    let (name, none) = (c"getauxval".as_ptr(), c"".as_ptr());
    let (byte, mut word) = (context.export_type(Type::I8), context.export_type(Type::int(64)));
    // SAFETY: the builder is positioned in a function, the call has `getauxval`'s type, and each new block gets an end.
    unsafe {
        let signature = LLVMFunctionType(word, &mut word, 1, 0);
        let callee = present(LLVMGetNamedFunction(context.module, name)).unwrap_or_else(|| {
            let declared = LLVMAddFunction(context.module, name, signature);
            LLVMSetLinkage(declared, LLVMLinkage::LLVMExternalWeakLinkage);
            declared
        });
        // A loop in `getauxval` itself then finds an answer.
        let mut level = LLVMConstInt(byte, 1, 0);
        LLVMSetOrdering(LLVMBuildStore(builder, level, variable(context)), LLVMAtomicOrderingMonotonic);
        let detect = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
        let [missing, ask] = [(); 2].map(|()| LLVMAppendBasicBlockInContext(context.llvm, detect, none));
        LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, callee, none), missing, ask);
        LLVMPositionBuilderAtEnd(builder, missing);
        LLVMBuildRetVoid(builder);
        LLVMPositionBuilderAtEnd(builder, ask);
        let found = LLVMBuildCall2(builder, signature, callee, &mut LLVMConstInt(word, AT_HWCAP, 0), 1, none);
        for next in [Level::DotProduct, Level::Sve] {
            let bits = LLVMConstInt(word, next.bits(Word::Hwcap).into(), 0);
            let has_all = LLVMBuildICmp(builder, LLVMIntEQ, LLVMBuildAnd(builder, found, bits, none), bits, none);
            level = LLVMBuildSelect(builder, has_all, LLVMConstInt(byte, next.number().into(), 0), level, none);
        }
        level
    }
}

/// Assembly that leaves the level in `r8`. It runs `xgetbv` only once `cpuid` has allowed that.
fn detection() -> String {
    let cpuid = |leaf: u32| format!("movl $${leaf:#x}, %eax; xorl %ecx, %ecx; cpuid");
    let require = |level: Level, word, register: &str| {
        format!("movl %{register}, %eax; notl %eax; testl $${:#x}, %eax; jnz 1f", level.bits(word))
    };
    let reach = |level: Level| format!("movl $${}, %r8d", level.number());
    let lines = [
        "movl $$1, %r8d".into(),
        cpuid(0),
        "cmpl $$7, %eax; jb 1f".into(),
        cpuid(0x8000_0001),
        require(Level::Avx2, Word::ExtendedEcx, "ecx"),
        cpuid(1),
        require(Level::Avx2, Word::Leaf1Ecx, "ecx"),
        "xorl %ecx, %ecx; xgetbv; movl %eax, %r9d".into(),
        cpuid(7),
        require(Level::Avx2, Word::Xcr0, "r9d"),
        require(Level::Avx2, Word::Leaf7Ebx, "ebx"),
        reach(Level::Avx2),
        require(Level::Avx512, Word::Xcr0, "r9d"),
        require(Level::Avx512, Word::Leaf7Ebx, "ebx"),
        require(Level::Avx512, Word::Leaf7Ecx, "ecx"),
        reach(Level::Avx512),
        "1:".into(),
    ];
    lines.join("\n").replace("; ", "\n")
}
