; Calls the C library in source-level types. It has neither a triple nor a data layout.
@quotient = private constant [30 x i8] c"div(17, 5) = %d remainder %d\0A\00"
@power = private constant [29 x i8] c"cexp(1 + 2i) = %.3f + %.3fi\0A\00"
@sorted = private constant [18 x i8] c"sorted: %d %d %d\0A\00"

declare {i32, i32} @div(i32, i32) "c-abi"
declare "c-type"="complex f64" {double, double} @cexp({double, double} "c-type"="complex f64") "c-abi"
declare void @qsort(ptr, i64, i64, ptr) "c-abi"
declare i32 @printf(ptr, ...) "c-abi"

define internal i32 @compare(ptr %a, ptr %b) "c-abi" {
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %order = sub i32 %x, %y
  ret i32 %order
}

define void @run() "c-abi" {
  %numbers = alloca [3 x i32]
  %d = call {i32, i32} @div(i32 17, i32 5)
  %quot = extractvalue {i32, i32} %d, 0
  %rem = extractvalue {i32, i32} %d, 1
  call i32 (ptr, ...) @printf(ptr @quotient, i32 %quot, i32 %rem)

  %z = call {double, double} @cexp({double, double} {double 1.0, double 2.0})
  %re = extractvalue {double, double} %z, 0
  %im = extractvalue {double, double} %z, 1
  call i32 (ptr, ...) @printf(ptr @power, double %re, double %im)

  store [3 x i32] [i32 3, i32 1, i32 2], ptr %numbers
  call void @qsort(ptr %numbers, i64 3, i64 4, ptr @compare)
  %all = load [3 x i32], ptr %numbers
  %first = extractvalue [3 x i32] %all, 0
  %second = extractvalue [3 x i32] %all, 1
  %third = extractvalue [3 x i32] %all, 2
  call i32 (ptr, ...) @printf(ptr @sorted, i32 %first, i32 %second, i32 %third)
  ret void
}
