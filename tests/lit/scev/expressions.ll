; What print<lathe-scev> makes of each kind of instruction.
; RUN: %opt -passes='print<lathe-scev>,lathe-verify<no-vectorize>' -disable-output %s 2>&1 | FileCheck %s --match-full-lines

define void @polynomials(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %difference = sub i32 %a, %b
  %product = mul i32 %sum, %difference
  %square = mul i32 %b, %b
  %rest = add i32 %product, %square
  %commuted = add i32 %b, %a
  %nothing = sub i32 %commuted, %sum
  ret void
}

define void @casts(i32 %a, i8 %byte, ptr %p) {
  %wraps = add i32 %a, 1
  %stuck = sext i32 %wraps to i64
  %promises = add nsw i32 %a, 1
  %moved = sext i32 %promises to i64
  %back = trunc i64 %stuck to i32
  %small = zext i8 %byte to i32
  %fits = add i32 %small, 7
  %proved = zext i32 %fits to i64
  %field = getelementptr { i32, [4 x i16] }, ptr %p, i64 %moved, i32 1, i64 2
  %end = ptrtoint ptr %field to i64
  %start = ptrtoint ptr %p to i64
  %distance = sub i64 %end, %start
  %scale = call i64 @llvm.vscale.i64()
  %lanes = shl i64 %scale, 2
  ret void
}

define void @bits(i32 %a, i32 %b) {
  %low = and i32 %a, 15
  %rounded = and i32 %a, -8
  %shifted = shl i32 %a, 4
  %packed = or i32 %shifted, %low
  %promised = or disjoint i32 %a, %b
  %overlapping = or i32 %a, %b
  %complement = xor i32 %a, -1
  %mirrored = xor i32 %low, 15
  %high = lshr i32 %a, 28
  %signed = ashr i32 %shifted, 4
  %scaled = shl i32 %a, %b
  ret void
}

define void @quotients(i32 %a, i16 %half) {
  %third = udiv i32 %a, 3
  %twelfth = udiv i32 %third, 4
  %small = zext i16 %half to i32
  %bytes = mul i32 %small, 24
  %words = udiv exact i32 %bytes, 8
  %may.wrap = mul i32 %a, 24
  %kept = udiv exact i32 %may.wrap, 8
  %signed = sdiv i32 %a, 5
  ret void
}

define void @choices(i32 %a, i32 %b, i1 %c) {
entry:
  %less = icmp slt i32 %a, %b
  %least = select i1 %less, i32 %a, i32 %b
  %most = call i32 @llvm.umax.i32(i32 %a, i32 %b)
  %both = select i1 %c, i1 %less, i1 false
  %floored = call i32 @llvm.usub.sat.i32(i32 %a, i32 %b)
  %pair = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %a, i32 %b)
  %total = extractvalue { i32, i1 } %pair, 0
  %carry = extractvalue { i32, i1 } %pair, 1
  br i1 %c, label %arm, label %join
arm:
  br label %join
join:
  %merged = phi i32 [ %a, %arm ], [ %b, %entry ]
  ret void
}

define void @declared(i32 range(i32 -4, 10) %a, ptr align 16 %p, ptr %q) {
  %doubled = shl i32 %a, 1
  %loaded = load i8, ptr %p, !range !{i8 1, i8 5}
  %aligned = ptrtoint ptr %p to i64
  %zero = and i64 %aligned, 15
  %beyond = and i64 %aligned, 31
  %unaligned = ptrtoint ptr %q to i64
  %any = and i64 %unaligned, 15
  ret void
}

define void @cubic(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %loop ]
  %square = mul i64 %i, %i
  %sum.next = add i64 %sum, %square
  %fixed = add i64 %n, 1
  %i.next = add i64 %i, 1
  %done = icmp eq i64 %i, 10
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @matrix(ptr %p, i64 %rows, i64 %columns) {
entry:
  %some = icmp ne i64 %columns, 0
  br i1 %some, label %outer, label %exit
outer:
  %y = phi i64 [ 0, %entry ], [ %y.next, %latch ]
  %row = mul i64 %y, %columns
  br label %inner
inner:
  %x = phi i64 [ 0, %outer ], [ %x.next, %inner ]
  %index = add i64 %row, %x
  %cell = getelementptr float, ptr %p, i64 %index
  %old = load float, ptr %cell
  %next.cell = getelementptr float, ptr %cell, i64 1
  store float %old, ptr %next.cell
  %x.next = add i64 %x, 1
  %more = icmp ult i64 %x.next, %columns
  br i1 %more, label %inner, label %latch
latch:
  %y.next = add i64 %y, 1
  %again = icmp ult i64 %y.next, %rows
  br i1 %again, label %outer, label %exit
exit:
  ret void
}
