//! The variable that holds the processor's level, and the function that sets it. Each program or library has one of each.

use super::constants::Context;
use super::handle::{Attributes, Builder, Function, Value};
use crate::dispatch::{Level, Word};
use crate::ir::{BinOp, Int, IntPred, Type};
use inkwell::{AtomicOrdering, GlobalVisibility, InlineAsmDialect, module::Linkage, values::GlobalValue};
use llvm_sys::LLVMCallConv::LLVMPreserveAllCallConv;

/// Objects from different releases share these, so a level that changes its meaning needs new names.
const VARIABLE: &str = "__lathe_cpu_level";
const DETECT: &str = "__lathe_detect_cpu";

pub fn load_level(context: Context, builder: &Builder) -> Value {
    atomic(builder.load(context.export_type(Type::I8), variable(context), 1))
}

fn store_level(context: Context, builder: &Builder, level: Value) {
    atomic(builder.store(level, variable(context), 1));
}

/// Threads that race store the same value, so no ordering is needed.
fn atomic(access: Value) -> Value {
    access.instruction().set_atomic_ordering(AtomicOrdering::Monotonic).expect("it is a load or a store");
    access
}

/// The call keeps all registers, so that the code around it needs no saves.
pub fn call_detect(context: Context, builder: &Builder) -> Value {
    let detect = context.module.inkwell().get_function(DETECT).map_or_else(|| define_detect(context), Function);
    let call = builder.call(detect.prototype().ty, detect.value(), &[]);
    call.set_convention(LLVMPreserveAllCallConv as u32);
    call.value()
}

fn variable(context: Context) -> Value {
    let (module, byte) = (context.module.inkwell(), context.llvm.i8_type());
    Value::of(module.get_global(VARIABLE).unwrap_or_else(|| {
        let variable = module.add_global(byte, None, VARIABLE);
        variable.set_initializer(&byte.const_zero());
        share(context, variable, VARIABLE);
        variable
    }))
}

/// Lets the linker keep one of each object's copies.
fn share(context: Context, global: GlobalValue, name: &str) {
    global.set_linkage(Linkage::LinkOnceODR);
    global.set_visibility(GlobalVisibility::Hidden);
    if !context.module.triple().contains("apple") {
        global.set_comdat(context.module.inkwell().get_or_insert_comdat(name));
    }
}

fn define_detect(context: Context) -> Function {
    const ATTRIBUTES: [&str; 5] =
        ["cold", "noinline", "nounwind", "disable_sanitizer_instrumentation", "nosanitize_coverage"];
    let module = context.module;
    let detect = Function(module.inkwell().add_function(DETECT, module.void().function(&[], false), None));
    detect.set_convention(LLVMPreserveAllCallConv as u32);
    ATTRIBUTES.iter().for_each(|name| Attributes::from(detect).add(name));
    let builder = Builder::at_end_of(context.llvm.append_basic_block(detect.0, ""));
    let is_x86 = module.triple().starts_with("x86");
    let level = if is_x86 { ask_x86(context, &builder) } else { ask_linux(context, &builder, detect) };
    store_level(context, &builder, level);
    builder.ret(None);
    share(context, detect.0.as_global_value(), DETECT);
    detect
}

fn ask_x86(context: Context, builder: &Builder) -> Value {
    let constraints = "={r8b},~{rax},~{rbx},~{rcx},~{rdx},~{r9},~{flags}".to_owned();
    let (ty, dialect) = (context.export_type(Type::I8).function(&[], false), Some(InlineAsmDialect::ATT));
    let assembly = context.llvm.create_inline_asm(ty, detection(), constraints, true, false, dialect, false);
    builder.call(ty, Value::of(assembly), &[]).value()
}

/// `getauxval` is a weak reference, so a program without libc links, and keeps to its own level.
fn ask_linux(context: Context, builder: &Builder, detect: Function) -> Value {
    const AT_HWCAP: u64 = 16;
    let (module, word) = (context.module.inkwell(), context.export_type(Type::I64));
    let constant = |ty: Type, value: u64| context.export_constant(&Int::new(ty.bits(), value), ty);
    let ty = word.function(&[word], false);
    let declare = || module.add_function("getauxval", ty, Some(Linkage::ExternalWeak));
    let callee = Value::of(module.get_function("getauxval").unwrap_or_else(declare));
    // A loop in `getauxval` itself then finds an answer.
    let mut level = constant(Type::I8, 1);
    store_level(context, builder, level);
    let [missing, ask] = [(); 2].map(|()| context.llvm.append_basic_block(detect.0, ""));
    builder.branch(builder.compare(IntPred::Eq, callee, callee.ty().zero()), missing, ask);
    builder.go_to_end(missing);
    builder.ret(None);
    builder.go_to_end(ask);
    let found = builder.call(ty, callee, &[constant(Type::I64, AT_HWCAP)]).value();
    for next in [Level::DotProduct, Level::Sve] {
        let bits = constant(Type::I64, next.bits(Word::Hwcap).into());
        let has_all = builder.compare(IntPred::Eq, builder.binary(BinOp::And, found, bits), bits);
        level = builder.select(has_all, constant(Type::I8, next.number().into()), level);
    }
    level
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
