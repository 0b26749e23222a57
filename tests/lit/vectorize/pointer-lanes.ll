; Lanes of pointers are compared and subtracted as integers. LLVM 22's InstCombine makes invalid IR of a comparison
; of two vector getelementptrs when the scalar base of one has other uses.
; RUN: %opt -passes='lathe-vectorize<force;verify>' -pass-remarks=lathe -S %s -o %t.ll 2>&1 | count 2
; RUN: not grep -E '(icmp [a-z]+|ptrtoint) <[0-9]+ x ptr>' %t.ll
; RUN: %plain_opt -passes=instcombine,verify %t.ll | lli | FileCheck %s
; RUN: lli %s | FileCheck %s
; CHECK: 3 -1088

target triple = "x86_64-unknown-linux-gnu"

@links = global [20 x i64] [i64 0, i64 0, i64 9, i64 3, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1,
                            i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 17, i64 5, i64 7]
@format = constant [9 x i8] c"%ld %ld\0A\00"
declare i32 @printf(ptr, ...)

define i64 @count_self_links(ptr %links, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %count = phi i64 [ 0, %entry ], [ %more, %loop ]
  %here = getelementptr inbounds i64, ptr %links, i64 %i
  %link = load i64, ptr %here
  %there = getelementptr inbounds i64, ptr %links, i64 %link
  %same = icmp eq ptr %here, %there
  %one = zext i1 %same to i64
  %more = add i64 %count, %one
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %more
}

define i64 @sum_distances(ptr %links, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %more, %loop ]
  %here = getelementptr inbounds i64, ptr %links, i64 %i
  %link = load i64, ptr %here
  %there = getelementptr inbounds i64, ptr %links, i64 %link
  %from = ptrtoint ptr %here to i64
  %to = ptrtoint ptr %there to i64
  %distance = sub i64 %to, %from
  %more = add i64 %sum, %distance
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %more
}

define i32 @main() {
  %count = call i64 @count_self_links(ptr @links, i64 20)
  %sum = call i64 @sum_distances(ptr @links, i64 20)
  call i32 (ptr, ...) @printf(ptr @format, i64 %count, i64 %sum)
  ret i32 0
}
