// A nest that becomes one loop gets new phis, which must stand before the debug records of their block.
// RUN: %plain_clang -O0 %s -o %t.expected && %t.expected > %t.expected.txt
// RUN: env 'LATHE_OPTIONS=force;verify' %clang -O3 -g -Rpass=lathe-simplify %s -o %t 2>&1 | FileCheck %s
// RUN: %t | diff %t.expected.txt -
// CHECK: remark: made one loop of a filter's two

#include <stdio.h>

__attribute__((noinline)) int has_dot_field(const char *text) {
    for (const char *start = text;;) {
        const char *end = start;
        while (*end && *end != '|') ++end;
        if (end - start == 1 && *start == '.') return 1;
        if (!*end) return 0;
        start = end + 1;
    }
}

int main(void) {
    const char *texts[] = {"", ".", "|", "..|a.", "a field that is longer than a vector register|.|last", "first|."};
    for (int i = 0; i < 6; ++i) printf("%d\n", has_dot_field(texts[i]));
}
