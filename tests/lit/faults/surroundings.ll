; What only IR can say about a loop's surroundings.
; RUN: env LATHE_OPTIONS='force;verify' %opt -passes='lathe-simplify,lathe-vectorize' -mtriple=x86_64-pc-windows-msvc \
; RUN:   -mcpu=haswell -vector-library=SVML -S %s | FileCheck %s

; A scope that is declared in the loop means nothing on the ways round it.
; CHECK-LABEL: define i32 @scope_after_loop(
; CHECK: store i32 1, ptr %q, align 4{{$}}
; CHECK: load i32, ptr %p, align 4{{$}}
define i32 @scope_after_loop(ptr %p, ptr %q, i64 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  store i32 1, ptr %q, !noalias !0
  %v = load i32, ptr %p, !alias.scope !0
  ret i32 %v
}

; A call without the funclet's bundle would be made unreachable.
; CHECK-LABEL: define void @in_funclet(
; CHECK-NOT: @__svml
; CHECK: cleanupret
define void @in_funclet(ptr noalias %out, ptr %in, i64 %n) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_throw() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  br label %loop
loop:
  %i = phi i64 [ 0, %cleanup ], [ %next, %loop ]
  %sum = phi i32 [ 0, %cleanup ], [ %total, %loop ]
  %from = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %from
  %sine = call float @llvm.sin.f32(float %x)
  %bits = bitcast float %sine to i32
  %total = add i32 %sum, %bits
  %to = getelementptr i32, ptr %out, i64 %i
  store i32 %total, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  cleanupret from %pad unwind to caller
done:
  ret void
}

; The same loop elsewhere does call the library.
; CHECK-LABEL: define void @outside_funclet(
; CHECK: call <8 x float> @__svml_sinf8
define void @outside_funclet(ptr noalias %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %from = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %from
  %sine = call float @llvm.sin.f32(float %x)
  %bits = bitcast float %sine to i32
  %total = add i32 %sum, %bits
  %to = getelementptr i32, ptr %out, i64 %i
  store i32 %total, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A scalable slot may be larger than its least size, which therefore bounds no index.
; CHECK-LABEL: define void @scalable_table(
; CHECK-NOT: pshuf
; CHECK: ret void
define void @scalable_table(ptr noalias %out, ptr noalias %in, i64 %n) {
entry:
  %table = alloca <vscale x 16 x i8>
  call void @fill(ptr %table)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %in, i64 %i
  %index = load i32, ptr %from
  %cell = getelementptr inbounds i8, ptr %table, i32 %index
  %byte = load i8, ptr %cell
  %to = getelementptr i8, ptr %out, i64 %i
  store i8 %byte, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

declare void @may_throw()
declare void @fill(ptr)
declare i32 @__CxxFrameHandler3(...)

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
