// lathe_abi.h works from C and C++, with either library and without LLVM.
// RUN: clang -Wall -Wextra -Werror -std=c99 -pedantic -I%root/include %s %built/liblathe_abi.so -o %t
// RUN: %t | FileCheck %s
// RUN: ldd %t | not grep LLVM
// RUN: clang++ -Wall -Wextra -Werror -I%root/include -x c++ %s -x none %built/liblathe_abi.a -o %t
// RUN: %t | FileCheck %s

#include <assert.h>
#include <lathe_abi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define X86 "x86_64-linux-gnu"

static void refuse(const char *triple, const char *options, const char *signature) {
  char *error, *same;
  assert(!lathe_abi_classify(triple, options, signature, NULL));
  assert(!lathe_abi_classify(triple, options, signature, &error));
  assert(!lathe_abi_place(triple, options, signature, &same) && strcmp(error, same) == 0);
  puts(error);
  lathe_abi_free_error(error);
  lathe_abi_free_error(same);
}

static char *repeated(char character, size_t count) { return (char *)memset(calloc(count + 1, 1), character, count); }

int main(void) {
  const char *signature = "{[3]i64}({[2]f32,i32}, u8, ..., f80)";
  char *error;
  LatheAbiLowering *lowering = lathe_abi_classify(X86, NULL, signature, &error);
  assert(!error && lowering->arguments.count == 3 && lowering->fixed == 2 && lowering->variadic);
  assert(lowering->result.mode == LATHE_ABI_MODE_REFERENCE && lowering->result.size == 24);
  assert(lowering->arguments.items[1].extension == LATHE_ABI_EXTENSION_ZERO);
  const LatheAbiPiece *pieces = lowering->arguments.items[0].pieces.items;
  assert(pieces[0].repr.kind == LATHE_ABI_KIND_VECTOR && pieces[0].repr.count == 2 && pieces[1].offset == 8);
  // CHECK: <2 x float> of float, then i32
  printf("%s of %s, then %s\n", pieces[0].repr.text, pieces[0].repr.parts.items[0].text, pieces[1].repr.text);
  lathe_abi_free_lowering(lowering);

  LatheAbiPlacement *placement = lathe_abi_place(X86, "", signature, NULL);
  const LatheAbiPortion *narrow = placement->arguments.items[1].portions.items;
  const LatheAbiPortion *extended = placement->arguments.items[2].portions.items;
  assert(placement->result.by_address && placement->stack_size == 16 && placement->vector_count == 1);
  assert(narrow->dwarf == 1 && narrow->fill == LATHE_ABI_FILL_ZEROS && narrow->filled_size == 4);
  assert(!extended->register_name && extended->stack_offset == 0 && extended->size == 10);
  // CHECK-NEXT: rdi rax rdx
  printf("%s %s %s\n", placement->result.portions.items->register_name, placement->returned_address, narrow->register_name);
  lathe_abi_free_placement(placement);

  // CHECK-NEXT: registers and stack offsets are known only for
  assert(!lathe_abi_place("i686-linux-gnu", NULL, "void()", &error));
  puts(error);

  // CHECK-NEXT: the triple is null
  refuse(NULL, NULL, "void()");
  // CHECK-NEXT: the signature is null
  refuse(X86, NULL, NULL);
  // CHECK-NEXT: the triple is not UTF-8
  refuse("\xff", NULL, "void()");
  // CHECK-NEXT: the list of options is not UTF-8
  refuse(X86, "\xc3", "void()");
  // CHECK-NEXT: the signature is not UTF-8: {{.*}} from index 5
  refuse(X86, NULL, "void(\x80)");
  // CHECK-NEXT: no C ABI is known for the target ''
  refuse("", NULL, "void()");
  // CHECK-NEXT: unknown ABI option 'lp64'; this target has: avx, avx512, method, clang=<release>
  refuse(X86, "avx, lp64", "void()");
  // CHECK-NEXT: column 65: types nest more than 64 deep
  refuse(X86, NULL, repeated('{', 100000));
  // CHECK-NEXT: column 65: types nest more than 64 deep
  refuse(X86, NULL, repeated('*', 100000));
  // CHECK-NEXT: parameter 1: field 1: the type is larger than 16777216 bytes
  refuse(X86, NULL, "void([16777217]u8)");
  // CHECK-NEXT: the signature has more than 1024 arguments
  char *many = strcpy(repeated(0, 4096), "void(i8");
  for (int i = 0; i < 1024; i++)
    strcat(many, ",i8");
  refuse(X86, NULL, strcat(many, ")"));
  // CHECK-NEXT: parameter 2: the multi-value ABI would give the call more than 65535 scalars
  assert(!lathe_abi_classify("wasm32", "experimental-mv", "void([65535]u8, [16777216]u8)", &error));
  puts(error);
  // CHECK-NEXT: the signature is longer than 1048576 bytes
  refuse(X86, NULL, repeated(' ', 2000000));

  lathe_abi_free_lowering(NULL);
  lathe_abi_free_placement(NULL);
  lathe_abi_free_error(NULL);
}
