/* A libFuzzer target for lathe_abi.h. An input is a triple, options and a signature, on three lines. */
#include <assert.h>
#include <lathe_abi.h>
#include <stdlib.h>
#include <string.h>

/* Each reader follows every pointer of an answer, so that AddressSanitizer sees a bad one. */
static void read_repr(const LatheAbiRepr *repr) {
  assert(strlen(repr->text) > 0);
  for (size_t i = 0; i < repr->parts.count; i++)
    read_repr(&repr->parts.items[i]);
}

static void read_passing(const LatheAbiPassing *passing) {
  assert(strlen(passing->description) > 0 && passing->align > 0);
  if (passing->plain)
    read_repr(passing->plain);
  for (size_t i = 0; i < passing->pieces.count; i++)
    read_repr(&passing->pieces.items[i].repr);
  for (size_t i = 0; i < passing->padding.count; i++)
    read_repr(&passing->padding.items[i]);
}

static void read_place(const LatheAbiPlace *place, const LatheAbiPassing *passing, uint64_t stack_size) {
  for (size_t i = 0; i < place->portions.count; i++) {
    const LatheAbiPortion *portion = &place->portions.items[i];
    assert(portion->size > 0 && portion->offset + portion->size <= (place->by_address ? 8 : passing->size));
    assert(portion->register_name ? strlen(portion->register_name) > 0
                                  : portion->stack_offset + portion->filled_size <= stack_size);
  }
}

static void read_error(const void *answer, char *error) {
  assert(answer ? !error : strlen(error) > 0 && strcmp(error, "internal error") != 0);
  lathe_abi_free_error(error);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  char *text = strndup(data, size), *rest = text, *error;
  /* A missing line is a null pointer. */
  const char *triple = strsep(&rest, "\n"), *options = strsep(&rest, "\n"), *signature = rest;

  LatheAbiLowering *lowering = lathe_abi_classify(triple, options, signature, &error);
  read_error(lowering, error);
  LatheAbiPlacement *placement = lathe_abi_place(triple, options, signature, &error);
  read_error(placement, error);
  free(text);

  if (lowering) {
    assert(strlen(lowering->convention) > 0 && lowering->fixed <= lowering->arguments.count);
    read_passing(&lowering->result);
    for (size_t i = 0; i < lowering->arguments.count; i++)
      read_passing(&lowering->arguments.items[i]);
  }
  if (placement) {
    assert(lowering && placement->arguments.count == lowering->arguments.count);
    read_place(&placement->result, &lowering->result, 0);
    for (size_t i = 0; i < placement->arguments.count; i++)
      read_place(&placement->arguments.items[i], &lowering->arguments.items[i], placement->stack_size);
  }
  lathe_abi_free_lowering(lowering);
  lathe_abi_free_placement(placement);
  return 0;
}
