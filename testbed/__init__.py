"""The compilers, emulators and plugin that the benchmark, the fuzzer and the ABI checks run."""
