// A block has few lanes if each makes dozens of stores, over which LLVM 23 would spend seconds.
// RUN: env LATHE_OPTIONS='force;no-nests;vf=16' %clang -O3 -march=x86-64-v3 -Rpass=lathe-vectorize -c %s -o %t.o 2>&1 | grep -F '(vf=4,'
// RUN: env LATHE_OPTIONS='force;no-nests' %run -O3
// CHECK: 7 7 0
#include <stdio.h>

__attribute__((noinline)) void fill_window(char **image, char shade) {
    for (int row = 0; row < 37; row++)
#pragma unroll
        for (int column = 0; column < 37; column++) (*image)[row * 72 + column] = shade;
}

int main(void) {
    static char pixels[37 * 72];
    char *volatile hidden = pixels, *image = hidden;
    fill_window(&image, 7);
    printf("%d %d %d\n", pixels[0], pixels[36 * 72 + 36], pixels[37]);
}
