; A scan of 64 bytes in a function that leaves its processor to the target machine. It gets no version for a lesser one.
; RUN: env LATHE_OPTIONS=uf=4 timeout 120 %clang -O3 -march=znver5 -w -Rpass=lathe -c %s -o %t.o 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not='chosen at run time'
; CHECK: vectorized loop (vf={{16|32}},

define void @curve(ptr %out, i64 %n, i8 %start, i8 %bend) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %y = phi i8 [ %start, %entry ], [ %y.next, %loop ]
  %slope = phi i8 [ 0, %entry ], [ %slope.next, %loop ]
  %at = getelementptr inbounds i8, ptr %out, i64 %i
  store i8 %y, ptr %at
  %y.next = add i8 %y, %slope
  %slope.next = add i8 %slope, %bend
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
