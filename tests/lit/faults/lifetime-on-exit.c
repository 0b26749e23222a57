// A loop that starts a lifetime is not replaced by its exit: two arrays would share a slot.
// RUN: %run -O3
// RUN: %run -O2 -fsanitize=address
// CHECK: other
// CHECK-NEXT: found
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) void put(char *to, const char *from) { strcpy(to, from); }

__attribute__((noinline)) void scan(int n, int limit, int verbose) {
    for (int i = 0; i < n; i++) {
        char text[32];
        if (verbose) put(text, "step");
        if (3 * i == limit) {
            if (verbose) {
                puts(text);
                break;
            }
            char other[32];
            put(other, "other");
            put(text, "text");
            puts(other);
            break;
        }
    }
}

__attribute__((noinline)) void count_down(unsigned long left, unsigned long mark, int verbose) {
    while (left) {
        char name[64];
        if (verbose) put(name, "left");
        if (left == mark) {
            char reply[64];
            put(reply, "found");
            put(name, "name");
            puts(reply);
            return;
        }
        left--;
    }
}

int main(void) {
    volatile int n = 1000, limit = 300, verbose = 0;
    scan(n, limit, verbose);
    count_down(n, limit, verbose);
}
