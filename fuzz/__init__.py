"""The differential fuzzer behind scripts/fuzz. docs/fuzzing.md describes it."""
