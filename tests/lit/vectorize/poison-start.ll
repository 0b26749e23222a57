; A flag that is only ever set may start as poison: one in a register, and one that Lathe takes out of memory.
; RUN: %opt -passes='lathe-vectorize<force;verify>' -pass-remarks=lathe %s -o %t.bc 2>&1 | count 2
; RUN: %plain_opt -passes=instcombine %t.bc | lli | FileCheck %s
; CHECK: 1 1

target triple = "x86_64-unknown-linux-gnu"

@cell = global i1 false
@format = constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)

define i1 @in_register(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %flag = phi i1 [ poison, %entry ], [ %set, %loop ]
  %square = mul i32 %i, %i
  %hit = icmp eq i32 %square, 25
  %set = select i1 %hit, i1 true, i1 %flag
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i1 %set
}

define void @in_memory(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %square = mul i32 %i, %i
  %hit = icmp eq i32 %square, 25
  br i1 %hit, label %set, label %latch
set:
  store i1 true, ptr @cell
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @main() {
  %first = call i1 @in_register(i32 128)
  call void @in_memory(i32 128)
  %second = load i1, ptr @cell
  %a = zext i1 %first to i32
  %b = zext i1 %second to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b)
  ret i32 0
}
