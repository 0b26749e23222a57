; Signatures that other front ends have got wrong. The random checks execute their like.

; DEFINE: %{lower} = %opt -passes=lathe-lower-calls -S %s
; RUN: %{lower} -mtriple=x86_64-linux-gnu | FileCheck %s --check-prefixes=X64,SLOT
; RUN: %{lower} -mtriple=aarch64-linux-gnu | FileCheck %s --check-prefixes=A64,SLOT,POINTER
; RUN: %{lower} -mtriple=x86_64-pc-windows-msvc | FileCheck %s --check-prefix=POINTER
; RUN: %{lower} -mtriple=riscv64-linux-gnu -mattr=+d | FileCheck %s --check-prefix=RV64
; RUN: %{lower} -mtriple=riscv32-linux-gnu -mattr=+m | FileCheck %s --check-prefix=RV32
; RUN: %{lower} -mtriple=armv7-linux-gnueabihf | llc | FileCheck %s --check-prefix=ARM
; RUN: %{lower} -mtriple=i686-linux-gnu | FileCheck %s --check-prefix=X86
; RUN: %{lower} -mtriple=sparc64-linux-gnu | FileCheck %s --check-prefix=SPARC

; X64: declare void @five_then_pair(i64, i64, i64, i64, i64, ptr byval({ i64, i64 }) align 8)
declare void @five_then_pair(i64, i64, i64, i64, i64, {i64, i64}) "c-abi"

; X64: declare void @three_slices(i8 zeroext, i64, i64, i64, i64, ptr byval({ i64, i64 }) align 8)
declare void @three_slices(i8 zeroext, {i64, i64}, {i64, i64}, {i64, i64}) "c-abi"

; X64: declare { double, double } @two_doubles()
declare {[2 x double]} @two_doubles() "c-abi"

; X64: declare i32 @four_bytes()
declare {i8, i8, i8, i8} @four_bytes() "c-abi"

; X64: define void @one_float(float %0)
; A64: define void @one_float([1 x float] alignstack(8) %0)
; SLOT-NEXT: alloca [4 x i8], align 4
; SLOT-NEXT: store {{float|\[1 x float\]}} %0
define void @one_float({float} %s) "c-abi" {
  ret void
}

; A64-LABEL: define void @keeps_its_own(
; A64: [[COPY:%.*]] = alloca [48 x i8]
; A64: call void @llvm.memcpy{{.*}}(ptr align 8 [[COPY]], ptr align 8 %mine, i64 48
; A64: call void @scribbles(ptr noalias align 8 [[COPY]])
define void @keeps_its_own(ptr %mine) {
  call void @scribbles(ptr byval([6 x i64]) %mine)
  ret void
}
declare void @scribbles(ptr byval([6 x i64])) "c-abi"

; POINTER: define i64 @callback(ptr noalias align 8 %0)
define i64 @callback({i64, i64, i64} %s) "c-abi" {
  %last = extractvalue {i64, i64, i64} %s, 2
  ret i64 %last
}

; A64-LABEL: define i32 @indirect(
; A64: call void %f(ptr {{.*}}sret({ i32, i32, i32, i32, i32 })
define i32 @indirect(ptr %f) {
  %s = call {i32, i32, i32, i32, i32} %f() "c-abi"
  %last = extractvalue {i32, i32, i32, i32, i32} %s, 4
  ret i32 %last
}

; RV64: declare { float, i32 } @mixed(float, i32)
declare {float, i32} @mixed({float, i32}) "c-abi"

; RV32: declare void @colour(ptr, i32)
; X86: declare void @colour(ptr, ptr byval({ i8, i8, i8 }) align 4)
declare void @colour(ptr, {i8, i8, i8}) "c-abi"

; ARM-LABEL: third:
; ARM-NOT: r2
; ARM: s2
define float @third({float, float, float} %v) "c-abi" {
  %z = extractvalue {float, float, float} %v, 2
  ret float %z
}

; SPARC: declare void @quad(float inreg, float inreg, float inreg, float inreg, i32 signext)
declare void @quad({float, float, float, float}, i32) "c-abi"

; SPARC: declare void @uneven(double inreg, float inreg, i32 inreg)
declare void @uneven({double, float}) "c-abi"
