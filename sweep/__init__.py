"""Looks for loops and data on which Lathe is slower than stock LLVM."""
