; Every kind of change, in shapes that front ends rarely leave, run against the unchanged file.
; RUN: %opt -passes='lathe-simplify<verify>,verify' -pass-remarks=lathe-simplify -S %s -o %t.ll 2> %t.remarks
; RUN: FileCheck %s --input-file %t.ll
; RUN: FileCheck %s --input-file %t.remarks --check-prefix REMARK
; RUN: lli %s > %t.expected && lli %t.ll | diff %t.expected -
; RUN: %opt -passes='lathe-simplify<check-scev>,verify' %s | lli | diff %t.expected -
; RUN: %opt -passes='lathe-simplify<no-simplify>' -pass-remarks=lathe-simplify -disable-output %s 2>&1 | count 0

; REMARK-DAG: replaced a loop by its closed form
; REMARK-DAG: deleted a loop that computes nothing
; REMARK-DAG: computed a final value after the loop
; REMARK-DAG: removed a branch that is never taken
; REMARK-DAG: gave a counter a constant step
; REMARK-DAG: removed an exit test that another one implies

@cell = global i32 0
@bytes = global [4096 x i8] zeroinitializer

; The result is derived from the pointer, and not made from its address.
; CHECK-LABEL: @pointer_result
; CHECK-NOT: {{phi|inttoptr}}
; CHECK: getelementptr i8, ptr %p
; CHECK-NOT: phi
; CHECK: ret ptr
define ptr @pointer_result(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %q = phi ptr [ %p, %entry ], [ %q.next, %loop ]
  %q.next = getelementptr i8, ptr %q, i64 3
  %i.next = add i8 %i, 1
  %done = icmp eq i8 %i, %n
  br i1 %done, label %exit, label %loop
exit:
  ret ptr %q.next
}

; The inner loop's closed form needs the iteration number of the outer one, which stays.
; CHECK-LABEL: @triangle
; CHECK: outer:
; CHECK-NOT: inner:
; CHECK: store volatile
define i32 @triangle(i32 %n) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 3, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j.next, %inner ]
  %x = phi i32 [ %n, %outer ], [ %x.next, %inner ]
  %x.next = lshr i32 %x, 1
  %j.next = add i32 %j, 1
  %more = icmp ult i32 %j.next, %i
  br i1 %more, label %inner, label %latch
latch:
  store volatile i32 %x.next, ptr @cell
  %i.next = add i32 %i, 1
  %low = and i32 %n, 7
  %again = icmp ult i32 %i, %low
  br i1 %again, label %outer, label %exit
exit:
  %last = load i32, ptr @cell
  ret i32 %last
}

; The poison is never added, and must not reach the result through a product with 0.
; CHECK-LABEL: @unused_poison
; CHECK-NOT: phi
; CHECK: freeze i32 %wild
; CHECK-NOT: phi
; CHECK: ret i32
define i32 @unused_poison(i32 %n, i32 %limit, i32 %wild) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 7, %entry ], [ %sum.next, %loop ]
  %early = icmp ult i32 %i, %limit
  %term = select i1 %early, i32 %wild, i32 0
  %sum.next = add i32 %sum, %term
  %i.next = add i32 %i, 1
  %done = icmp eq i32 %i, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %sum
}

; CHECK-LABEL: @final_value
; CHECK-NOT: %bits = phi
; CHECK: ret i32
define i32 @final_value(i32 %n, i32 %start) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %bits = phi i32 [ %start, %entry ], [ %bits.next, %loop ]
  %bits.next = ashr i32 %bits, 1
  store volatile i32 %i, ptr @cell
  %i.next = add i32 %i, 1
  %done = icmp eq i32 %i, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %bits
}

; CHECK-LABEL: @inclusive
; CHECK: [[NEXT:%.*]] = add i8 %i, 1
; CHECK-NOT: select
; CHECK: ret i32
define i32 @inclusive(i8 %last) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %more = icmp ult i8 %i, %last
  %step = zext i1 %more to i8
  %i.next = add nuw i8 %i, %step
  %wide = zext i8 %i to i32
  %old = atomicrmw add ptr @cell, i32 %wide monotonic
  %within = icmp ule i8 %i.next, %last
  %again = select i1 %more, i1 %within, i1 false
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %old
}

; CHECK-LABEL: @trailing
; CHECK-NOT: never:
; CHECK: ret i32
define i32 @trailing(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %kept = phi i32 [ 0, %entry ], [ %kept.next, %latch ]
  %ahead = icmp ugt i32 %kept, %i
  br i1 %ahead, label %never, label %latch
never:
  store volatile i32 -1, ptr @cell
  br label %latch
latch:
  %item = load volatile i32, ptr @cell
  %odd = and i32 %item, 1
  %kept.next = add i32 %kept, %odd
  %i.next = add i32 %i, 1
  %done = icmp eq i32 %i, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %kept
}

; CHECK-LABEL: @search_that_must_end
; CHECK-NOT: phi
; CHECK: ret void
define void @search_that_must_end(ptr %p) mustprogress {
entry:
  br label %loop
loop:
  %q = phi ptr [ %p, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %q
  %done = icmp eq ptr %next, null
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @search_that_may_not_end
; CHECK: phi ptr
define void @search_that_may_not_end(ptr %p) {
entry:
  br label %loop
loop:
  %q = phi ptr [ %p, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %q
  %done = icmp eq ptr %next, null
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @inner_loop_may_not_end
; CHECK: %i = phi
; CHECK: %j = phi
define void @inner_loop_may_not_end(i32 %n) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j.next, %inner ]
  %j.next = add i32 %j, 2
  %hit = icmp eq i32 %j.next, %n
  br i1 %hit, label %latch, label %inner
latch:
  %i.next = add i32 %i, 1
  %done = icmp eq i32 %i.next, 10
  br i1 %done, label %exit, label %outer
exit:
  ret void
}

; CHECK-LABEL: @irreducible_cycle_inside
; CHECK: %i = phi
define void @irreducible_cycle_inside(ptr %p, i1 %way) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  br i1 %way, label %left, label %right
left:
  %a = load i1, ptr %p
  br i1 %a, label %right, label %latch
right:
  %b = load i1, ptr @cell
  br i1 %b, label %left, label %latch
latch:
  %i.next = add i32 %i, 1
  %done = icmp eq i32 %i.next, 10
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @call_may_not_return
; CHECK: %i = phi
define void @call_may_not_return(ptr %callee) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  call void %callee(i32 %i) memory(none) nounwind
  %i.next = add i32 %i, 1
  %done = icmp eq i32 %i.next, 10
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

@format = constant [19 x i8] c"%d %d %d %d %d %d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
entry:
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %n.next, %loop ]
  %byte = trunc i32 %n to i8
  %mixed = mul i32 %n, -1640531535
  %end = call ptr @pointer_result(ptr @bytes, i8 %byte)
  %to = ptrtoint ptr %end to i32
  %from = ptrtoint ptr @bytes to i32
  %a = sub i32 %to, %from
  %b = call i32 @triangle(i32 %mixed)
  %c = call i32 @unused_poison(i32 %n, i32 9, i32 %mixed)
  %d = call i32 @final_value(i32 %n, i32 %mixed)
  %e = call i32 @inclusive(i8 %byte)
  %f = call i32 @trailing(i32 %n)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f)
  %n.next = add i32 %n, 1
  %done = icmp eq i32 %n.next, 300
  br i1 %done, label %exit, label %loop
exit:
  ret i32 0
}
