/* Compiled to learn which attributes and module flags clang gives a target. */
void nothing(void) {}
