; Rare cases that a sample of random signatures is unlikely to meet.

; RUN: split-file %s %t
; DEFINE: %{lower} = %opt -passes=lathe-lower-calls -S
; RUN: %{lower} -mtriple=x86_64-apple-macosx %t/darwin.ll | FileCheck %t/darwin.ll
; RUN: %{lower} -mtriple=powerpc64-ibm-aix %t/aix.ll | FileCheck %t/aix.ll
; RUN: %{lower} -mtriple=powerpc64-linux-gnu %t/ppc64.ll | FileCheck %t/ppc64.ll
; RUN: %{lower} -mtriple=nvptx-nvidia-cuda %t/nvptx.ll | FileCheck %t/nvptx.ll
; RUN: %{lower} -mtriple=csky %t/csky.ll | FileCheck %t/csky.ll
; RUN: %{lower} -mtriple=i686-linux-gnu %t/i386.ll | FileCheck %t/i386.ll
; RUN: %{lower} -mtriple=arm64-apple-macosx %t/arm64.ll | FileCheck %t/arm64.ll

;--- darwin.ll
; The upper half of a `long double` needs an SSE register of its own.
; CHECK: @fits(i64, double)
declare void @fits([2 x i64] "c-type"="union{f80,u64}") "c-abi"
; CHECK: @exhausted({{(double, )+}}ptr byval({ [2 x i64] }) align 16)
declare void @exhausted(double, double, double, double, double, double, double, double, [2 x i64] "c-type"="union{f80,u64}") "c-abi"

;--- aix.ll
; `packed` applies to a base.
; CHECK: @packed_base(ptr byval({ [9 x i8] }) align 8)
declare void @packed_base([9 x i8] "c-type"="packed{base{i64},i8}") "c-abi"

;--- ppc64.ll
; The backend would align the copy of a bare array to its element.
; CHECK: @copy(i32 signext, ptr byval({ [20 x i32] }) align 16)
declare void @copy(i32, ptr byval([20 x i32]) "c-type"="{[5]i128}") "c-abi"

; A `_BitInt(24)` is the low end of four bytes.
; CHECK: define void @short_int(i24 zeroext %0)
; CHECK: [[WORD:%.*]] = zext i24 %0 to i32
; CHECK: store i32 [[WORD]]
define void @short_int(ptr byval(i32) "c-type"="ubitint(24)" %n) "c-abi" {
  ret void
}

;--- i386.ll
; The description of a result in memory may stand before the `void`.
; CHECK: declare i64 @described_void()
declare "c-type"="complex f32" void @described_void(ptr sret({float, float})) "c-abi"

; CHECK: @mmx(i64, <3 x i16>)
declare void @mmx(<4 x i16>, <3 x i16>) "c-abi"

;--- arm64.ll
; Darwin passes a variadic half as a double.
; CHECK: [[WIDE:%.*]] = load double
; CHECK: fptrunc double [[WIDE]] to half
define half @next(ptr %list) "c-abi" {
  %value = va_arg ptr %list, half
  ret half %value
}

;--- nvptx.ll
; CHECK: declare i100 @wide_result()
declare i100 @wide_result() "c-abi"

;--- csky.ll
; A complex float goes in pieces even when the float registers are used up.
; CHECK: @late_complex(float, float, float, float, float, float)
declare void @late_complex(float, float, float, float, {float, float} "c-type"="complex f32") "c-abi"="hard-float"
