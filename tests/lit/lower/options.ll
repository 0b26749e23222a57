; The ABI follows from the triple, the module's flags, the function's features and the mark, and the mark wins.

; RUN: split-file %s %t
; DEFINE: %{lower} = %opt -passes=lathe-lower-calls -S
; RUN: %{lower} %t/flag.ll | FileCheck %t/flag.ll
; RUN: %{lower} %t/features.ll | FileCheck %t/features.ll
; RUN: %{lower} %t/spaces.ll | FileCheck %t/spaces.ll

;--- flag.ll
target triple = "riscv64-unknown-linux-gnu"
; CHECK: declare void @by_flag(float, float)
declare void @by_flag({float, float}) "c-abi"
; CHECK: declare void @by_mark(i64)
declare void @by_mark({float, float}) "c-abi"=" lp64d , lp64 "
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"target-abi", !"lp64f"}

;--- features.ll
target triple = "x86_64-unknown-linux-gnu"
; CHECK: declare void @baseline(ptr byval({ <8 x float> }) align 32)
declare void @baseline({<8 x float>}) "c-abi"
; CHECK: declare void @by_mark(<8 x float>)
declare void @by_mark({<8 x float>}) "c-abi"="avx"
; CHECK: declare void @implied(<8 x float>)
declare void @implied({<8 x float>}) "c-abi" "target-features"="+avx2"
; CHECK: declare void @by_caller(<16 x float>)
declare void @by_caller({<16 x float>}) "c-abi"
; CHECK: call void @by_caller(<16 x float>
; CHECK-NOT: min-legal-vector-width
define void @caller() "target-cpu"="skylake-avx512" "min-legal-vector-width"="0" {
  call void @by_caller({<16 x float>} zeroinitializer)
  ret void
}

;--- spaces.ll
target triple = "amdgcn-amd-amdhsa"
; A generic pointer may not point into the stack's address space, so the result is copied out of it.
; CHECK: [[SLOT:%.*]] = alloca [128 x i8], align 4, addrspace(5)
; CHECK: call void %f(ptr addrspace(5) sret({ [32 x i32] }) align 4 [[SLOT]])
; CHECK: call void @llvm.memcpy.p0.p5.i64(ptr align 4 %anywhere, ptr addrspace(5) align 4 [[SLOT]], i64 128
define void @result(ptr %f, ptr %anywhere) {
  call void %f(ptr sret([32 x i32]) %anywhere) "c-abi"
  ret void
}
