; What a rewrite must keep, and what it must take back.

; RUN: %opt -passes=lathe-lower-calls -S < %s > %t.once
; RUN: FileCheck %s --implicit-check-not=c-abi --implicit-check-not=c-type < %t.once
; RUN: %opt -passes=lathe-lower-calls -S < %t.once > %t.twice
; RUN: %plain_opt -S < %t.once | diff - %t.twice
; RUN: %plain_clang -w -O2 -c -x ir %t.once -o %t.o

target triple = "x86_64-unknown-linux-gnu"

%Pair = type {i32, i32}
%Big = type {i64, i64, i64}

$shared = comdat any

; CHECK: @table = constant [2 x ptr] [ptr @shared, ptr blockaddress(@shared, %next)]
; CHECK: @other_name = alias {{.*}}, ptr @shared
@table = constant [2 x ptr] [ptr @shared, ptr blockaddress(@shared, %next)]
@other_name = alias void (%Pair), ptr @shared

; CHECK: define linkonce_odr hidden void @shared(i64 %0) section ".text.shared" comdat align 32 !dbg [[PROGRAM:![0-9]+]]
; CHECK: #dbg_value(%Pair %p,
; CHECK: call void @takes(i64 {{%.*}}) [ "deopt"(i32 7) ], !dbg
define linkonce_odr hidden void @shared(%Pair %p) "c-abi" section ".text.shared" comdat align 32 !dbg !3 {
  #dbg_value(%Pair %p, !5, !DIExpression(), !4)
  br label %next
next:
  call void @takes(%Pair %p) [ "deopt"(i32 7) ], !dbg !4
  ret void
}
declare void @takes(%Pair) "c-abi"

; CHECK-LABEL: define void @through_alias()
; CHECK: call void @other_name(i64
define void @through_alias() {
  call void @other_name(%Pair {i32 1, i32 2})
  ret void
}

; CHECK: ; Function Attrs: memory(argmem: readwrite)
; CHECK-NEXT: declare void @pure(ptr {{.*}}sret(%Big) align 8, i64)
declare %Big @pure(i64) "c-abi" memory(none) speculatable

; CHECK: declare i64 @identity(i64){{$}}
declare noundef %Pair @identity(%Pair noundef returned) "c-abi"

; CHECK: declare noundef signext i8 @scalars(ptr noundef nonnull, i16 zeroext, i32)
declare noundef i8 @scalars(ptr noundef nonnull, i16 "c-type"="u16", i32 signext) "c-abi"

; CHECK-LABEL: define i64 @tails(
; CHECK: = tail call i64 @identity(
; CHECK: {{^  }}call void @pure(
define i64 @tails() {
  %pair = tail call %Pair @identity(%Pair zeroinitializer)
  %big = tail call %Big @pure(i64 1)
  %first = extractvalue %Big %big, 0
  ret i64 %first
}

; CHECK-LABEL: define i64 @forwards(i64 %0)
; CHECK: [[RESULT:%.*]] = musttail call i64 @identity(
; CHECK-NEXT: ret i64 [[RESULT]]
define %Pair @forwards(%Pair %p) "c-abi" {
  %result = musttail call %Pair @identity(%Pair %p)
  ret %Pair %result
}

; CHECK-LABEL: define void @forwards_big(
; CHECK: musttail call void @pure(ptr {{.*}}sret(%Big) align 8 %0, i64 %n)
; CHECK-NEXT: ret void
define %Big @forwards_big(i64 %n) "c-abi" {
  %result = musttail call %Big @pure(i64 %n)
  ret %Big %result
}

; CHECK-LABEL: define internal fastcc %Pair @optimized(%Pair %p)
define internal fastcc %Pair @optimized(%Pair "c-type"="{u32,u32}" %p) "c-abi" {
  ret %Pair %p
}

; CHECK-LABEL: define %Pair @unmarked(%Pair %p, ptr %f)
; CHECK-NEXT: call fastcc %Pair @optimized(%Pair %p)
; CHECK-NEXT: call %Pair %f(%Pair %a)
define %Pair @unmarked(%Pair %p, ptr %f) {
  %a = call fastcc %Pair @optimized(%Pair %p)
  %b = call %Pair %f(%Pair %a)
  ret %Pair %b
}

; CHECK: declare void @characters(ptr, ptr, i32, i64, double, ptr, i64, i64)
declare void @characters({ptr, i64} "c-type"="fchar", {ptr, i32} "c-type"="fchar pair", %Pair, double, {ptr, i64} "c-type"="fchar pair") "c-abi"

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "edits.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
; CHECK: [[PROGRAM]] = distinct !DISubprogram(name: "shared"
!3 = distinct !DISubprogram(name: "shared", file: !1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 1, scope: !3)
!5 = !DILocalVariable(name: "p", arg: 1, scope: !3, type: !DIBasicType(name: "pair", size: 64))
