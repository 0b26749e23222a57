"""Calls the C library, and the C in peer.c, from llvmlite's JIT. The argument is the library built from peer.c."""

import ctypes
import sys

import lathe_abi
from lathe_abi.llvmlite import CSignature, InMemory, OtherFloat
from llvmlite import binding, ir

i8, i32, i64, f32, f64 = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.FloatType(), ir.DoubleType()
ptr = ir.PointerType()
module = ir.Module()
module.triple = binding.get_process_triple()
run = CSignature(module, "void()").define("run")
builder = run.builder


def struct(*fields):
    return ir.LiteralStructType(fields)


def call(name, signature, arguments, result=None):
    function = CSignature(module, signature)
    return function.call(builder, function.declare(name), arguments, result)


def show(text, kind, aggregate):
    data = ir.ArrayType(i8, len(text) + 2)(bytearray(text.encode() + b"\n\0"))
    constant = ir.GlobalVariable(module, data.type, module.get_unique_name("text"))
    constant.initializer = data
    fields = [builder.extract_value(aggregate, index) for index in range(len(aggregate.type))]
    call("printf", f"i32(ptr, ...{f', {kind}' * len(fields)})", [constant, *fields])


show("div(17, 5) = %d remainder %d", "i32", call("div", "{i32,i32}(i32, i32)", [i32(17), i32(5)], struct(i32, i32)))

pair = struct(f64, f64)
show("cexp(1 + 2i) = %.3f + %.3fi", "f64", call("cexp", "complex f64(complex f64)", [pair([1.0, 2.0])], pair))

compare = CSignature(module, "i32(ptr, ptr)").define("compare")
compare.ret(compare.builder.sub(*(compare.builder.load(pointer, typ=i32) for pointer in compare.arguments)))
numbers = builder.alloca(ir.ArrayType(i32, 3))
builder.store(ir.ArrayType(i32, 3)([3, 1, 2]), numbers)
call("qsort", "void(ptr, u64, u64, ptr)", [numbers, i64(3), i64(4), compare.function])
show("sorted: %d %d %d", "i32", builder.load(numbers))

# Each function returns its last argument. C calls ours with a value, and then we call C's through a pointer.
builder.branch(later := run.function.append_basic_block())
builder.position_at_end(later)
CASES = {
    "split": ("{f64,i32}", struct(f64, i32)),
    "floats": ("{f32,f32,f32}", ir.ArrayType(f32, 3)),
    "big": ("{[5]i64}", None),
    "bytes": ("{[3]u8}", None),
    "narrow": ("i8", i8),
    "extended": ("long f80", OtherFloat("x86_fp80")),
    "wide": ("ubitint(100)", None),
}
for name, (description, ty) in CASES.items():
    echo = CSignature(module, f"{description}({{}}, i64, {description})")
    ours = echo.define(name, [None, None, ty])
    ours.ret(ours.arguments[2])
    theirs = call(f"try_{name}", "ptr(ptr)", [ours.function])
    memory = InMemory(builder.alloca(i64, 8))
    memory.pointer.align = 16
    sample = InMemory(ir.GlobalVariable(module, i8, f"sample_{name}"))
    echo.call(builder, theirs, [struct()([]), i64(7), sample], memory)
    call(f"check_{name}", f"void(ptr, ..., {description if name != 'narrow' else '{i8}'})", [ptr(None), memory])
run.ret()

binding.initialize_native_target()
binding.initialize_native_asmprinter()
for library in ("libm.so.6", sys.argv[1]):
    binding.load_library_permanently(library)
compiled = binding.parse_assembly(str(module))
compiled.verify()
engine = binding.create_mcjit_compiler(compiled, binding.Target.from_triple(module.triple).create_target_machine())
engine.finalize_object()
ctypes.CFUNCTYPE(None)(engine.get_function_address("run"))()
ctypes.CDLL(None).fflush(None)

print(lathe_abi.place("riscv64-linux-gnu", "f32({f32,i8})"))
for mistake in [
    lambda: call("div", "{i32,i32}(i32, i32)", [i32(17), i64(5)]),
    lambda: call("div", "{i32,i32}(i32, i32)", [i32(17), i32(5)], pair),
    lambda: call("div", "{i32,i32}(i32, i32)", [i32(17)]),
    lambda: call("div", "f64(i32, i32)", [i32(17), i32(5)]),
    lambda: lathe_abi.classify("x86_64", "void(i32;"),
    lambda: lathe_abi.classify("x86_64", "void()\0 and more"),
    lambda: lathe_abi.place("wasm32", "void()"),
]:
    try:
        mistake()
    except lathe_abi.Error as error:
        print("error:", error)
