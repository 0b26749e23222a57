// A nest gets its version only if each run of its inner loop is long enough for the wider vectors.
// RUN: %clang -O2 %s -o %t
// DEFINE: %{trace} = qemu-x86_64 -cpu Haswell -d in_asm -D %t.trace %t
// RUN: %{trace} 10 400 && grep -q 'IN: scale_rows.lathe' %t.trace
// RUN: %{trace} 6 20 && not grep 'IN: scale_rows.lathe' %t.trace

#include <stdlib.h>

__attribute__((noinline)) void scale_rows(int *a, size_t rows, size_t columns) {
  for (size_t i = 0; i < rows; i++)
    for (size_t j = 0; j < columns; j++)
      a[i * columns + j] *= (int)i + 3;
}

int main(int count, char **arguments) {
  static int cells[4000];
  int rows = atoi(arguments[1]), columns = atoi(arguments[2]), last = rows * columns - 1;
  cells[last] = 1;
  scale_rows(cells, rows, columns);
  return cells[last] != rows + 2;
}
