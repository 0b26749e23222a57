; What print<lathe-scev> makes of each kind of instruction.
; RUN: %opt -passes='print<lathe-scev>,lathe-verify<no-vectorize>' -disable-output %s 2>&1 | FileCheck %s --match-full-lines

; CHECK-LABEL: scalar evolution of polynomials:
; CHECK: %sum = (%b + %a)
; CHECK: %difference = (%a - %b)
; CHECK: %product = (%a * %a - %b * %b)
; CHECK: %square = %b * %b
; CHECK: %rest = %a * %a
; CHECK: %commuted = (%b + %a)
; CHECK: %nothing = 0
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

; CHECK-LABEL: scalar evolution of casts:
; CHECK: %wraps = (%a + 1)
; CHECK: %stuck = sext.i64((%a + 1)); signed -2147483648..=2147483647
; CHECK: %promises = (%a + 1)
; CHECK: %moved = (sext.i64(%a) + 1); signed -2147483647..=2147483648
; CHECK: %back = (%a + 1)
; CHECK: %small = zext.i32(%byte); unsigned 0..=255; signed 0..=255
; CHECK: %fits = (zext.i32(%byte) + 7); unsigned 7..=262; signed 7..=262
; CHECK: %proved = (zext.i64(%byte) + 7); unsigned 7..=262; signed 7..=262
; CHECK: %field = (12 * sext.i64(%a) + %p + 20)
; CHECK: %end = (12 * sext.i64(%a) + %p + 20)
; CHECK: %start = %p
; CHECK: %distance = (12 * sext.i64(%a) + 20); signed -25769803756..=25769803784
; CHECK: %scale = vscale()
; CHECK: %lanes = (4 * vscale())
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

; CHECK-LABEL: scalar evolution of bits:
; CHECK: %low = (%a %u 16); unsigned 0..=15; signed 0..=15
; CHECK: %rounded = (8 * (%a /u 8)); unsigned 0..=4294967288
; CHECK: %shifted = (16 * %a)
; CHECK: %packed = (16 * %a + (%a %u 16))
; CHECK: %promised = (%a + %b)
; CHECK: %overlapping = or(%a, %b)
; CHECK: %complement = (-%a - 1)
; CHECK: %mirrored = (-(%a %u 16) + 15); unsigned 0..=15; signed 0..=15
; CHECK: %high = (%a /u 268435456); unsigned 0..=15; signed 0..=15
; CHECK: %signed = sext.i32(trunc.i28(%a)); signed -134217728..=134217727
; CHECK: %scaled = %a * pow2(%b)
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

; CHECK-LABEL: scalar evolution of quotients:
; CHECK: %third = (%a /u 3); unsigned 0..=1431655765; signed 0..=1431655765
; CHECK: %twelfth = (%a /u 12); unsigned 0..=357913941; signed 0..=357913941
; CHECK: %small = zext.i32(%half); unsigned 0..=65535; signed 0..=65535
; CHECK: %bytes = (24 * zext.i32(%half)); unsigned 0..=1572840; signed 0..=1572840
; CHECK: %words = (3 * zext.i32(%half)); unsigned 0..=196605; signed 0..=196605
; CHECK: %may.wrap = (24 * %a)
; CHECK: %kept = ((24 * %a) /u 8); unsigned 0..=536870911; signed 0..=536870911
; CHECK: %signed = (%a /s 5); signed -429496729..=429496729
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

; CHECK-LABEL: scalar evolution of choices:
; CHECK: %less = (%a <s %b)
; CHECK: %least = smin(%b, %a)
; CHECK: %most = umax(%b, %a)
; CHECK: %both = ((%a <s %b) && %c)
; CHECK: %floored = (%a - umin(%b, %a))
; CHECK: %total = (%b + %a)
; CHECK: %carry = uadd.overflows(%a, %b)
; CHECK: %merged = (%c ? %a : %b)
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

; CHECK-LABEL: scalar evolution of declared:
; CHECK: %doubled = (2 * %a); signed -8..=18
; CHECK: %aligned = %p
; CHECK: %zero = 0
; CHECK: %beyond = (%p %u 32); unsigned 0..=31; signed 0..=31
; CHECK: %unaligned = %q
; CHECK: %any = (%q %u 16); unsigned 0..=15; signed 0..=15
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

; CHECK-LABEL: scalar evolution of cubic:
; CHECK: %i = {0,+,1}<%loop>; unsigned 0..=10; signed 0..=10; ends as 10
; CHECK: %sum = {0,+,0,+,1,+,2}<%loop>; unsigned 0..=285; signed 0..=285; ends as 285
; CHECK: %square = {0,+,1,+,2}<%loop>; unsigned 0..=100; signed 0..=100; ends as 100
; CHECK: %sum.next = {0,+,1,+,3,+,2}<%loop>; unsigned 0..=385; signed 0..=385; ends as 385
; CHECK: %fixed = (%n + 1); invariant
; CHECK: %i.next = {1,+,1}<%loop>; unsigned 1..=11; signed 1..=11; ends as 11
; CHECK: %done = ({0,+,1}<%loop> == 10); ends as true
; CHECK: loop %loop:
; CHECK: back edges: 10
; CHECK: constant maximum: 10
; CHECK: trip multiple: 11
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

; CHECK-LABEL: scalar evolution of matrix:
; CHECK: %some = (%columns != 0)
; CHECK: %y = {0,+,1}<%outer>; unsigned 0..=18446744073709551614; ends as (umax(1, %rows) - 1)
; CHECK: %row = {0,+,%columns}<%outer>; ends as (%columns * umax(1, %rows) - %columns)
; CHECK: %x = {0,+,1}<%inner>; unsigned 0..=18446744073709551614; ends as (%columns - 1)
; CHECK: %index = {{[{][{]}}0,+,%columns}<%outer>,+,1}<%inner>; ends as {(%columns - 1),+,%columns}<%outer>
; CHECK: %cell = {{[{][{]}}%p,+,(4 * %columns)}<%outer>,+,4}<%inner>; ends as {(4 * %columns + %p - 4),+,(4 * %columns)}<%outer>
; CHECK: load of %p[{0,+,1}<%outer>][{0,+,1}<%inner>] with sizes [][%columns]
; CHECK: %next.cell = {{[{][{]}}(%p + 4),+,(4 * %columns)}<%outer>,+,4}<%inner>; ends as {(4 * %columns + %p),+,(4 * %columns)}<%outer>
; CHECK: %x.next = {1,+,1}<%inner>; unsigned 1..=18446744073709551615; ends as %columns
; CHECK: %more = ({1,+,1}<%inner> <u %columns); ends as false
; CHECK: %y.next = {1,+,1}<%outer>; unsigned 1..=18446744073709551615; ends as umax(1, %rows)
; CHECK: %again = ({1,+,1}<%outer> <u %rows); ends as (umax(1, %rows) <u %rows)
; CHECK: loop %outer:
; CHECK: back edges: (umax(1, %rows) - 1)
; CHECK: constant maximum: 18446744073709551614
; CHECK: loop %inner:
; CHECK: back edges: (%columns - 1)
; CHECK: constant maximum: 18446744073709551614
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
