; With `check-scev` a program runs on while the claims are true. Each is then made false in turn, by
; changing the program after the tests were added, and the program must trap.
; RUN: %opt -passes='lathe-simplify<check-scev>,verify' -S %s -o %t.ll
; RUN: lli %t.ll | FileCheck %s
; CHECK: finished

; DEFINE: %{edit} =
; DEFINE: %{traps} = sed '%{edit}' %t.ll | %plain_clang -w -x ir - -o %t && not --crash %t \
; DEFINE:   && sed '%{edit}' %s | %plain_clang -w -x ir - -o %t && %t | FileCheck %s

; A value:
; REDEFINE: %{edit} = s/add i32 %%triple, 3/add i32 %%triple, 4/
; RUN: %{traps}
; A closed form:
; REDEFINE: %{edit} = s/mul i32 %%power, 5/mul i32 %%power, 7/
; RUN: %{traps}
; A step:
; REDEFINE: %{edit} = s/and i32 %%noise, 3/and i32 %%noise, 7/
; RUN: %{traps}
; A count that is too high, and one that is too low:
; REDEFINE: %{edit} = s/icmp ult i32 %%i, %%n/icmp ult i32 %%i, 5/
; RUN: %{traps}
; REDEFINE: %{edit} = s/icmp ult i32 %%i, %%n/icmp ule i32 %%i, %%n/
; RUN: %{traps}
; An invariant:
; REDEFINE: %{edit} = s/%%best = phi i32 . 0,/%%best = phi i32 [ 1,/
; RUN: %{traps}
; A dead branch:
; REDEFINE: %{edit} = s/icmp ugt i32 %%best, %%i/icmp uge i32 %%best, %%i/
; RUN: %{traps}

@cell = global i32 13
@sink = global i32 0
@finished = constant [9 x i8] c"finished\00"
declare i32 @puts(ptr)

define void @run(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %triple = phi i32 [ %n, %entry ], [ %triple.next, %latch ]
  %power = phi i32 [ 1, %entry ], [ %power.next, %latch ]
  %drift = phi i32 [ %n, %entry ], [ %drift.next, %latch ]
  %best = phi i32 [ 0, %entry ], [ %best.next, %latch ]
  %ahead = icmp ugt i32 %best, %i
  br i1 %ahead, label %never, label %latch
never:
  store volatile i32 13, ptr @cell
  br label %latch
latch:
  %noise = load volatile i32, ptr @cell
  %triple.next = add i32 %triple, 3
  %power.next = mul i32 %power, 5
  %step = and i32 %noise, 3
  %drift.next = add i32 %drift, %step
  store volatile i32 %drift.next, ptr @sink
  %better = icmp eq i32 %noise, 13
  %best.next = select i1 %better, i32 %i, i32 %best
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @main() {
  call void @run(i32 9)
  call i32 @puts(ptr @finished)
  ret i32 0
}
