"""Checks `lathe-lower-calls` against C compilers on random signatures. See docs/call-lowering-checks.md."""
