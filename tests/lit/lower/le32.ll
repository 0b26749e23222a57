; Portable Native Client: every aggregate travels in memory, and narrow integers are extended.

; RUN: %opt -passes=lathe-lower-calls -S %s | FileCheck %s

target datalayout = "e-p:32:32-i64:64"

; CHECK: declare zeroext i1 @scalars(i8 signext, i16 zeroext, i32, i64, float, double, ptr, <4 x float>)
declare i1 @scalars(i8, i16 zeroext, i32, i64, float, double, ptr, <4 x float>) "c-abi"="le32"

; CHECK: declare void @records(ptr {{.*}}sret({ i32 }) align 4, ptr byval({ float }) align 4, ptr byval({ i8, double }) align 8, ptr byval({}) align 1)
declare {i32} @records({float}, {i8, double}, {}) "c-abi"="le32"

; CHECK: declare void @complex(ptr {{.*}}sret({ float, float }) align 4, ptr byval({ double, double }) align 8)
declare "c-type"="complex f32" {float, float} @complex({double, double} "c-type"="complex f64") "c-abi"="le32"

; CHECK: declare void @wide(i37, ptr byval(i65) align 8)
declare void @wide(i37, i65) "c-abi"="le32"

; CHECK: declare void @list(ptr)
declare void @list(ptr "c-type"="valist") "c-abi"="le32"

; Variadic arguments lie in one buffer, each at its own alignment.
; CHECK-LABEL: define double @next(
; CHECK: [[START:%.*]] = call ptr @llvm.ptrmask.p0.i32(ptr {{%.*}}, i32 -8)
; CHECK: [[END:%.*]] = getelementptr i8, ptr [[START]], i32 8
; CHECK: store ptr [[END]], ptr %list
define double @next(ptr %list) "c-abi"="le32" {
  %value = va_arg ptr %list, double
  ret double %value
}
