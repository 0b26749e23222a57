/* How each target's C calling convention passes each C type. docs/classifier.md is the manual.
 *
 * Link with liblathe_abi.so or liblathe_abi.a; neither needs LLVM. Any thread may call any function.
 * cbindgen writes this file from bindings/c: UPDATE_HEADER=1 cargo test -p lathe-abi-c -F cbindgen */

#ifndef LATHE_ABI_H
#define LATHE_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * The kinds of LLVM type.
 */
typedef enum LatheAbiKind {
  LATHE_ABI_KIND_INT,
  /**
   * `text` names the format.
   */
  LATHE_ABI_KIND_FLOAT,
  LATHE_ABI_KIND_POINTER,
  LATHE_ABI_KIND_VECTOR,
  LATHE_ABI_KIND_ARRAY,
  LATHE_ABI_KIND_STRUCT,
  LATHE_ABI_KIND_PACKED_STRUCT,
} LatheAbiKind;

/**
 * How the bytes of a value reach the other side of a call.
 */
typedef enum LatheAbiMode {
  /**
   * They don't: it is `void`, or takes no register and no stack.
   */
  LATHE_ABI_MODE_IGNORE,
  /**
   * As the scalar or vector that it is, which is its one piece.
   */
  LATHE_ABI_MODE_DIRECT,
  /**
   * As one argument for each piece. Several pieces of a result are returned as one struct.
   */
  LATHE_ABI_MODE_PIECES,
  /**
   * As a copy that the backend makes (`byval`).
   */
  LATHE_ABI_MODE_STACK,
  /**
   * Through a pointer: to a copy that the callee may change, to a non-trivial object itself, or to memory for the
   * result (`sret`).
   */
  LATHE_ABI_MODE_REFERENCE,
  /**
   * Through a pointer to memory that the callee must not change (`byref`).
   */
  LATHE_ABI_MODE_BORROWED,
} LatheAbiMode;

/**
 * The attribute of a narrow integer: none, `signext`, `zeroext` or `noext`.
 */
typedef enum LatheAbiExtension {
  LATHE_ABI_EXTENSION_NONE,
  LATHE_ABI_EXTENSION_SIGN,
  LATHE_ABI_EXTENSION_ZERO,
  LATHE_ABI_EXTENSION_GARBAGE,
} LatheAbiExtension;

/**
 * What follows a portion in its register or slot: anything, copies of its highest bit, zeros or ones.
 */
typedef enum LatheAbiFill {
  LATHE_ABI_FILL_UNDEFINED,
  LATHE_ABI_FILL_SIGN,
  LATHE_ABI_FILL_ZEROS,
  LATHE_ABI_FILL_ONES,
} LatheAbiFill;

/**
 * UTF-8 that ends with a null character.
 */
typedef const char *LatheAbiText;

/**
 * An array and its length.
 */
typedef struct LatheAbiListRepr {
  const struct LatheAbiRepr *items;
  size_t count;
} LatheAbiListRepr;

/**
 * An LLVM type.
 */
typedef struct LatheAbiRepr {
  enum LatheAbiKind kind;
  /**
   * In LLVM's syntax, such as `<2 x float>`.
   */
  LatheAbiText text;
  /**
   * The bits of an integer, the lanes of a vector or the length of an array.
   */
  uint64_t count;
  /**
   * The one element type of a vector or an array, or the fields of a struct.
   */
  struct LatheAbiListRepr parts;
} LatheAbiRepr;

/**
 * Some bytes of a value, as if loaded from its memory. They may reach past its end, where they are undefined.
 */
typedef struct LatheAbiPiece {
  uint64_t offset;
  struct LatheAbiRepr repr;
} LatheAbiPiece;

/**
 * An array and its length.
 */
typedef struct LatheAbiListPiece {
  const struct LatheAbiPiece *items;
  size_t count;
} LatheAbiListPiece;

/**
 * How one argument or result travels.
 */
typedef struct LatheAbiPassing {
  /**
   * Its C type.
   */
  LatheAbiText description;
  uint64_t size;
  uint64_t align;
  /**
   * The LLVM type of a scalar or a vector; otherwise null.
   */
  struct LatheAbiRepr *plain;
  /**
   * It is a signed integer. A `_BitInt` fills its memory with its sign.
   */
  bool is_signed;
  /**
   * It is a C++ object that must not be copied as bytes.
   */
  bool nontrivial;
  enum LatheAbiMode mode;
  struct LatheAbiListPiece pieces;
  /**
   * The alignment of the copy in the mode `STACK`.
   */
  uint64_t copy_align;
  /**
   * That of the pointer in the mode `BORROWED`.
   */
  uint32_t address_space;
  enum LatheAbiExtension extension;
  /**
   * It carries `inreg`.
   */
  bool in_register;
  /**
   * Its `alignstack`, or 0.
   */
  uint64_t slot_align;
  /**
   * Undefined arguments that go before it, to skip registers.
   */
  struct LatheAbiListRepr padding;
  /**
   * They carry `inreg`.
   */
  bool padding_in_register;
} LatheAbiPassing;

/**
 * An array and its length.
 */
typedef struct LatheAbiListPassing {
  const struct LatheAbiPassing *items;
  size_t count;
} LatheAbiListPassing;

/**
 * How every value of a signature travels.
 */
typedef struct LatheAbiLowering {
  /**
   * The convention to give the backend, by its keyword in a signature: `c`, `aapcs_vfp`.
   */
  LatheAbiText convention;
  struct LatheAbiPassing result;
  /**
   * How many arguments go before the pointer of a result in the mode `REFERENCE`.
   */
  size_t result_position;
  /**
   * The fixed and then the variadic arguments.
   */
  struct LatheAbiListPassing arguments;
  /**
   * How many of them are fixed.
   */
  size_t fixed;
  bool variadic;
} LatheAbiLowering;

/**
 * Some bytes of a value, as they are in memory, and where they go.
 */
typedef struct LatheAbiPortion {
  uint64_t offset;
  uint64_t size;
  /**
   * The register at whose least significant end they are, or null if they are on the stack.
   */
  LatheAbiText register_name;
  /**
   * That register's number in DWARF.
   */
  uint16_t dwarf;
  /**
   * How far above the stack pointer they are, before the call pushes any return address.
   */
  uint64_t stack_offset;
  enum LatheAbiFill fill;
  /**
   * The size with the fill.
   */
  uint64_t filled_size;
} LatheAbiPortion;

/**
 * An array and its length.
 */
typedef struct LatheAbiListPortion {
  const struct LatheAbiPortion *items;
  size_t count;
} LatheAbiListPortion;

/**
 * Where one argument or result goes.
 */
typedef struct LatheAbiPlace {
  /**
   * The portions are those of the value's address, as in the mode `REFERENCE`.
   */
  bool by_address;
  /**
   * Win64 wants a float of a variadic call in two registers, so portions may repeat bytes.
   */
  struct LatheAbiListPortion portions;
} LatheAbiPlace;

/**
 * An array and its length.
 */
typedef struct LatheAbiListPlace {
  const struct LatheAbiPlace *items;
  size_t count;
} LatheAbiListPlace;

/**
 * Where every value of a signature goes.
 */
typedef struct LatheAbiPlacement {
  struct LatheAbiPlace result;
  /**
   * The fixed and then the variadic arguments.
   */
  struct LatheAbiListPlace arguments;
  /**
   * How many bytes above the stack pointer belong to the callee, Win64's home area included.
   */
  uint64_t stack_size;
  /**
   * The alignment of the stack pointer before the call.
   */
  uint64_t stack_align;
  /**
   * The register in which the callee hands back the address of its result, or null.
   */
  LatheAbiText returned_address;
  /**
   * What a variadic call on x86-64 System V puts in `al`; otherwise -1.
   */
  int32_t vector_count;
} LatheAbiPlacement;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Says how each value of `signature` travels, in the terms of LLVM's backends.
 *
 * `triple` is one such as `x86_64-linux-gnu`. `options` is null, or ABI options such as `lp64d` with commas between
 * them. `signature` is a result and parameters, such as `{i32,i32}(i32, i32)` or `i32(ptr, ..., f64)`.
 *
 * It returns an answer for `lathe_abi_free_lowering`, or null. Unless `error` is null, `*error` becomes null with
 * an answer, and otherwise a message for `lathe_abi_free_error`.
 *
 * # Safety
 * Each string is null or ends with a null character.
 */
struct LatheAbiLowering *lathe_abi_classify(const char *triple,
                                            const char *options,
                                            const char *signature,
                                            char **error);

/**
 * Says in which register or stack slot each byte goes, on x86-64 (System V and Win64), AArch64 (AAPCS64 and Darwin)
 * and RISC-V 64. The arguments are those of `lathe_abi_classify`, and the answer is for `lathe_abi_free_placement`.
 *
 * # Safety
 * Each string is null or ends with a null character.
 */
struct LatheAbiPlacement *lathe_abi_place(const char *triple, const char *options, const char *signature, char **error);

/**
 * Frees an answer and all that it points to. It accepts null.
 */
void lathe_abi_free_lowering(struct LatheAbiLowering *lowering);

/**
 * Frees an answer and all that it points to. It accepts null.
 */
void lathe_abi_free_placement(struct LatheAbiPlacement *placement);

/**
 * Frees a message.
 *
 * # Safety
 * It is null, or an unchanged message from this library.
 */
void lathe_abi_free_error(char *error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* LATHE_ABI_H */
