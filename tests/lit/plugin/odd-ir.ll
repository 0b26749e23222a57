; Any valid IR imports. A loop with something unusual is refused for that reason, or vectorized round it.
; RUN: LATHE_OPTIONS='force;verify' %opt -mtriple=x86_64-linux-gnu -mcpu=x86-64-v3 -disable-output %s \
; RUN:   -passes='print<lathe-scev>,lathe-verify,print<lathe-plan>,lathe-simplify,lathe-vectorize,verify' 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=lathe:
; RUN: LATHE_OPTIONS='force;verify' %opt -mtriple=aarch64-linux-gnu -mattr=+sve -O3 -disable-output %s
; RUN: LATHE_OPTIONS='force;verify' %opt -O2 -disable-output %s

declare void @may_throw(i32)
declare i32 @personality(...)
declare i32 @__CxxFrameHandler3(...)
declare i32 @together(i32) convergent memory(none) nounwind willreturn

; CHECK: in rare_invoke: vectorized loop {{.*}}rare case
define i64 @rare_invoke(ptr %a, i64 %n) personality ptr @personality {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %p = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %rare, label %latch
rare:
  invoke void @may_throw(i32 %x) to label %latch unwind label %caught
latch:
  store i32 1, ptr %p
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
caught:
  %exception = landingpad { ptr, i32 } catch ptr null
  ret i64 %i
done:
  ret i64 -1
}

; Tokens cannot pass through phis, so a copy of this loop could not share its way out.
; CHECK: in funclet_in_the_loop: loop not vectorized
define void @funclet_in_the_loop(ptr %a, i64 %n) personality ptr @__CxxFrameHandler3 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %p = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %rare, label %latch
rare:
  invoke void @may_throw(i32 %x) to label %latch unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  %is_first = icmp eq i64 %i, 0
  br i1 %is_first, label %give_up, label %go_on
go_on:
  catchret from %pad to label %latch
give_up:
  catchret from %pad to label %done
latch:
  store i32 1, ptr %p
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: in funclet_after_the_loop:
define i64 @funclet_after_the_loop(ptr %a, i64 %n) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_throw(i32 0) to label %loop unwind label %dispatch
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %p = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %rare, label %latch
rare:
  invoke void @may_throw(i32 %x) to label %latch unwind label %dispatch
latch:
  store i32 1, ptr %p
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
dispatch:
  %where = phi i64 [ -2, %entry ], [ %i, %rare ]
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %caught
caught:
  ret i64 %where
done:
  ret i64 -1
}

; CHECK: in inline_asm: loop not vectorized: it has a volatile, atomic or non-temporal access, an indirect call or another operation
define void @inline_asm(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr i32, ptr %a, i64 %i
  %x = call i32 asm "", "=r,r"(i64 %i) memory(none)
  store i32 %x, ptr %p
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The loop's only way in is an edge that cannot be split.
; CHECK: in asm_goto:
define void @asm_goto(ptr %a, i64 %n) {
entry:
  callbr void asm "", "!i"() to label %done [label %loop]
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %p = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %rare, label %latch
rare:
  callbr void asm "", "!i"() to label %latch [label %done]
latch:
  store i32 1, ptr %p
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: in irreducible_body: loop not vectorized: it has several entries or back edges
define void @irreducible_body(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %p = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %is_odd = trunc i32 %x to i1
  br i1 %is_odd, label %left, label %right
left:
  %l = phi i32 [ %x, %loop ], [ %less, %right ]
  %half = lshr i32 %l, 1
  br label %right
right:
  %r = phi i32 [ %x, %loop ], [ %half, %left ]
  %less = sub i32 %r, 1
  %is_large = icmp sgt i32 %less, 9
  br i1 %is_large, label %left, label %latch
latch:
  store i32 %less, ptr %p
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: in wide_integers: vectorized loop
define i1000 @wide_integers(ptr %a, i256 %n) {
entry:
  br label %loop
loop:
  %i = phi i256 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i1000 [ 340282366920938463463374607431768211456, %entry ], [ %more, %loop ]
  %p = getelementptr i129, ptr %a, i256 %i
  %x = load i129, ptr %p
  %wide = sext i129 %x to i1000
  %more = add i1000 %sum, %wide
  %next = add i256 %i, 1
  %again = icmp ult i256 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i1000 %more
}

; CHECK: in scalable_types: loop not vectorized
define <vscale x 4 x i32> @scalable_types(ptr %a, i64 %n) {
entry:
  %slot = alloca { <vscale x 4 x i32>, <vscale x 4 x i32> }
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr <vscale x 4 x i32>, ptr %a, i64 %i
  %x = load <vscale x 4 x i32>, ptr %p
  store <vscale x 4 x i32> %x, ptr %slot
  %step = call i64 @llvm.vscale.i64()
  %next = add i64 %i, %step
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret <vscale x 4 x i32> %x
}

; CHECK: in aggregates_and_long_doubles: loop not vectorized: it computes with vectors, aggregates or extended floats
define void @aggregates_and_long_doubles(ptr %a, i64 %n, { x86_fp80, [2 x i8] } %value) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr { x86_fp80, [2 x i8] }, ptr %a, i64 %i
  store { x86_fp80, [2 x i8] } %value, ptr %p
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

@table = external global [0 x i32]

; CHECK: in other_address_spaces: loop not vectorized: it accesses memory in another address space
define void @other_address_spaces(ptr addrspace(256) %a, ptr addrspace(270) %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr i32, ptr addrspace(256) %a, i64 %i
  %q = getelementptr i32, ptr addrspace(270) %b, i64 %i
  %x = load i32, ptr addrspace(256) %p
  %y = add i32 %x, ptrtoint (ptr getelementptr (i32, ptr @table, i64 3) to i32)
  %z = xor i32 %y, undef
  store i32 %z, ptr addrspace(270) %q
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: in convergent_call: loop not vectorized
define void @convergent_call(ptr %a, i64 %n) convergent {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %y = call i32 @together(i32 %x)
  store i32 %y, ptr %p
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: in no_implicit_float: loop not vectorized: the target has no vector registers that this function may use
define void @no_implicit_float(ptr %a, i64 %n) noimplicitfloat {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr i64, ptr %a, i64 %i
  store i64 %i, ptr %p
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: in endless_and_unreachable:
define void @endless_and_unreachable(ptr %a) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %a, %entry ], [ %next, %loop ], [ %own, %dead ]
  store i8 0, ptr %p
  %next = getelementptr i8, ptr %p, i64 1
  br label %loop
dead:
  %own = getelementptr i8, ptr %own, i64 1
  br i1 poison, label %dead, label %loop
}
