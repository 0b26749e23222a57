; A type and an opcode of later versions are opaque: the loop beside them is vectorized, and they stay.
; REQUIRES: llvm-23
; RUN: env LATHE_OPTIONS='force;verify' %opt -passes=lathe-simplify,lathe-vectorize -mtriple=x86_64-linux-gnu -S %s \
; RUN:   | FileCheck %s

; CHECK-LABEL: define i64 @bytes_then_integers(
; CHECK: load b32
; CHECK: store b32
; CHECK: store <{{[0-9]+}} x i32>
; CHECK: ptrtoaddr
define i64 @bytes_then_integers(ptr noalias %to, ptr %from, i64 %n) {
entry:
  br label %bytes
bytes:
  %i = phi i64 [ 0, %entry ], [ %i.next, %bytes ]
  %source = getelementptr b32, ptr %from, i64 %i
  %place = getelementptr i32, ptr %to, i64 %i
  %raw = load b32, ptr %source
  store b32 %raw, ptr %place
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %bytes, label %integers
integers:
  %j = phi i64 [ 0, %bytes ], [ %j.next, %integers ]
  %p = getelementptr i32, ptr %to, i64 %j
  %x = load i32, ptr %p
  %y = mul i32 %x, 3
  store i32 %y, ptr %p
  %j.next = add nuw i64 %j, 1
  %again = icmp ult i64 %j.next, %n
  br i1 %again, label %integers, label %exit
exit:
  %address = ptrtoaddr ptr %to to i64
  ret i64 %address
}
