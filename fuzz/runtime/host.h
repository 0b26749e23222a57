/* What the driver needs from an x86 segment register and from AddressSanitizer, where there are such. */

/* No multiple of a page or of a vector, so that an offset says nothing about where its address lies in either. */
enum { SEGMENT_BASE = 0x12348 };

#ifdef __x86_64__
#include <asm/prctl.h>
#include <sys/syscall.h>

static void set_segment_base(void) { syscall(SYS_arch_prctl, ARCH_SET_GS, (long)SEGMENT_BASE); }
#else
static void set_segment_base(void) {}
#endif

[[gnu::weak]] void __asan_poison_memory_region(const volatile void *start, size_t size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void *start, size_t size);

/* The driver catches faults itself, and leaves a program by a long jump. */
const char *__asan_default_options(void) {
    return "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:detect_leaks=0:detect_stack_use_after_return=0:symbolize=0";
}
