; Where Lathe follows an ABI's document and clang 22 does not. docs/call-lowering-checks.md has the rules.

; RUN: split-file %s %t
; DEFINE: %{lower} = %opt -passes=lathe-lower-calls -S
; RUN: %{lower} -mtriple=x86_64-linux-gnu %t/x86-64.ll | FileCheck %t/x86-64.ll
; RUN: %{lower} -mtriple=i686-linux-gnu %t/i386.ll | FileCheck %t/i386.ll
; RUN: %{lower} -mtriple=powerpc-linux-gnu %t/ppc32.ll | FileCheck %t/ppc32.ll
; RUN: %{lower} -mtriple=riscv64-linux-gnu -mattr=+d %t/riscv.ll | FileCheck %t/riscv.ll
; RUN: %{lower} -mtriple=sparc64-linux-gnu %t/aligned.ll | FileCheck %t/aligned.ll --check-prefix=SPARC
; RUN: %{lower} -mtriple=mips64-linux-gnuabi64 %t/aligned.ll | FileCheck %t/aligned.ll --check-prefix=MIPS
; RUN: %{lower} -mtriple=powerpc64le-linux-gnu %t/class.ll | FileCheck %t/class.ll
; RUN: %{lower} -mtriple=bpfel %t/class.ll | FileCheck %t/class.ll
; RUN: %{lower} -mtriple=avr %t/class.ll | FileCheck %t/class.ll

;--- x86-64.ll
; CHECK: declare void @lone_bfloat(double, float)
declare void @lone_bfloat([3 x i32] "c-type"="{bf16,f32@8}") "c-abi"
; CHECK: declare void @two_halves(double, float)
declare void @two_halves([3 x i32] "c-type"="{f16,f16,f32@8}") "c-abi"
; CHECK: declare void @wide_union(ptr byval({ [8 x float] }) align 32)
declare void @wide_union([8 x float] "c-type"="union{<8 x f32>,[8]f32}") "c-abi"="avx"
; CHECK: declare x86_regcallcc void @class(ptr align 4)
declare x86_regcallcc void @class(ptr "c-type"="nontrivial{f32}") "c-abi"
; CHECK: declare x86_regcallcc void @empty()
declare x86_regcallcc void @empty({}) "c-abi"

;--- ppc32.ll
; CHECK: declare { i32, i32, i32, i32 } @cexp(i32, i32, i32, i32)
declare "c-type"="complex f64" {double, double} @cexp({double, double} "c-type"="complex f64") "c-abi"

;--- i386.ll
; CHECK: declare void @padded_union(ptr byval({ [2 x i32] }) align 4)
declare void @padded_union([2 x i32] "c-type"="union align(8){i32,f32}") "c-abi"

;--- riscv.ll
; CHECK: declare void @gaussian(i64)
declare void @gaussian({i32, i32} "c-type"="{complex i32}") "c-abi"

;--- aligned.ll
; SPARC: declare void @after_float(float, i64, fp128)
declare void @after_float(float, {fp128}) "c-abi"
; MIPS: declare void @after_complex(float inreg, float inreg, i64 inreg, i64 inreg)
declare void @after_complex({float, float} "c-type"="complex f32", {i128}) "c-abi"
; MIPS: declare void @empty(ptr, i64, ptr)
declare void @empty(ptr, {[0 x i128]}, ptr) "c-abi"

;--- class.ll
; CHECK: declare void @class(ptr align {{[14]}})
declare void @class(ptr "c-type"="nontrivial{f32}") "c-abi"
