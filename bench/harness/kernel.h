/* Included at the top of every C and C++ kernel. */
#ifndef KERNEL_H
#define KERNEL_H
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The driver is built once from the whole file; the kernel under test replaces its weak copy at link time. */
#ifdef DRIVER
#define KERNEL __attribute__((weak))
#else
#define KERNEL __attribute__((noinline))
#endif
#endif
