/* A caller with no knowledge of any ABI, for `scripts/abicheck place`. It fills every argument register and the stack
   with noise, puts bytes where it is told, makes the call, and reads bytes back. Registers go by their DWARF numbers. */
typedef unsigned char byte;
typedef unsigned long word;
CONVENTION void *memcpy(void *, const void *, word);
CONVENTION void *memset(void *, int, word);
extern byte sent[], received[];

enum { STACK = -1, ROW = 64, NOISE = 0xa5 };
enum fill { UNDEFINED, SIGN, ZEROS, ONES };

_Alignas(ROW) byte registers[80][ROW];
static _Alignas(ROW) byte memory[1 << 20], copies[1 << 16];
static byte *stack, *stack_end, *next_copy;
void jump(void (*callee)(void), byte *stack, word x87_results);

#define EACH(numbers, instruction) ".irp n," numbers "\n" instruction "\n.endr\n"
#if defined __x86_64__
#define GENERAL(action) action(rax, 0) action(rdx, 1) action(rcx, 2) action(rsi, 4) action(rdi, 5) action(r8, 8) action(r9, 9)
#define LOAD(name, number) "mov registers+64*" #number ",%" #name "\n"
#define SAVE(name, number) "mov %" #name ",registers+64*" #number "\n"
#ifdef __AVX__
#define LOAD_VECTOR "vmovups registers+64*(17+\\n),%ymm\\n"
#define SAVE_VECTOR "vmovups %ymm\\n,registers+64*(17+\\n)"
#else
#define LOAD_VECTOR "movups registers+64*(17+\\n),%xmm\\n"
#define SAVE_VECTOR "movups %xmm\\n,registers+64*(17+\\n)"
#endif
__asm__(".text\njump: push %rbp; push %rbx; mov %rsp,%rbp; mov %rdi,%r11; mov %rsi,%rsp; mov %rdx,%rbx\n"
        GENERAL(LOAD) EACH("0,1,2,3,4,5,6,7", LOAD_VECTOR) "call *%r11\n" GENERAL(SAVE) EACH("0,1,2,3", SAVE_VECTOR)
        EACH("0,1", "dec %rbx; js 1f; fstpt registers+64*(33+\\n)") "1: mov %rbp,%rsp; pop %rbx; pop %rbp; ret");
#elif defined __aarch64__
__asm__(".text\njump: stp x29,x30,[sp,-32]!\n str x19,[sp,16]\n mov x29,sp\n mov x16,x0\n mov sp,x1\n"
        "adrp x19,registers\n add x19,x19,:lo12:registers\n"
        EACH("0,1,2,3,4,5,6,7,8", "ldr x\\n,[x19,64*\\n]\n ldr q\\n,[x19,64*(64+\\n)]") "blr x16\n"
        EACH("0,1,2,3,4,5,6,7,8", "str x\\n,[x19,64*\\n]\n str q\\n,[x19,64*(64+\\n)]")
        "mov sp,x29\n ldr x19,[sp,16]\n ldp x29,x30,[sp],32\n ret");
#elif defined __riscv
#ifdef __riscv_d
#define FLOATS(instruction) "la t2,registers+64*42\n" EACH("0,1,2,3,4,5,6,7", instruction " fa\\n,64*\\n(t2)")
#else
#define FLOATS(instruction)
#endif
#define INTEGERS(instruction) "la t2,registers+64*10\n" EACH("0,1,2,3,4,5,6,7", instruction " a\\n,64*\\n(t2)")
__asm__(".text\njump: addi sp,sp,-16\n sd ra,0(sp)\n sd s0,8(sp)\n mv s0,sp\n mv t1,a0\n mv sp,a1\n"
        INTEGERS("ld") FLOATS("fld") "jalr t1\n" INTEGERS("sd") FLOATS("fsd")
        "mv sp,s0\n ld ra,0(sp)\n ld s0,8(sp)\n addi sp,sp,16\n ret");
#endif

/* The stack pointer is aligned as asked, and no better. */
void begin(word stack_size, word stack_align) {
  stack = memory + sizeof memory / 2 + stack_align % ROW;
  stack_end = stack + stack_size;
  next_copy = copies;
  memset(registers, NOISE, sizeof registers);
  memset(stack, NOISE, stack_size + ROW);
}

static byte *at(int dwarf, word stack_offset) { return dwarf == STACK ? stack + stack_offset : registers[dwarf]; }

static byte filler(enum fill fill, byte last) { return fill == ONES || (fill == SIGN && last > 127) ? 255 : 0; }

void place(const byte *from, word size, int dwarf, word stack_offset, enum fill fill, word filled_size) {
  byte *to = memcpy(at(dwarf, stack_offset), from, size);
  memset(to + size, filler(fill, from[size - 1]), filled_size - size);
}

void place_number(word number, word size, int dwarf, word stack_offset) {
  memcpy(at(dwarf, stack_offset), &number, size);
}

word copy(const byte *from, word size) {
  byte *to = memcpy(next_copy, from, size);
  next_copy += size / ROW * ROW + ROW;
  return (word)to;
}

/* The check reports a crash as a failure of this call. */
static void require(int holds) {
  if (!holds)
    __builtin_trap();
}

void call(void (*callee)(void), word x87_results) {
  for (word i = 0; i < ROW; i++)
    require(stack_end[i] == NOISE);
  jump(callee, stack, x87_results);
  for (word i = 0; i < ROW; i++)
    require(stack_end[i] == NOISE);
}

void fetch(byte *to, word size, int dwarf, word stack_offset, enum fill fill, word filled_size) {
  byte *from = at(dwarf, stack_offset);
  memcpy(to, from, size);
  for (word i = size; i < filled_size; i++)
    require(from[i] == filler(fill, from[size - 1]));
}

void require_in_rax(word address) { require(*(word *)registers[0] == address); }
