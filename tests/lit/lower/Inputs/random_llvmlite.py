"""Runs random calls between clang's code and that of `lathe_abi.llvmlite`. Arguments: a count, and configurations."""

import copy
import sys
import tempfile
from pathlib import Path

from lathe_abi import Kind, Passing
from lathe_abi.llvmlite import CSignature, InMemory, llvm_type
from llvmlite import ir

from abicheck import configs, exclusions
from abicheck.batch import Batch, Tally, batches
from abicheck.execute import Program, clang_command
from abicheck.model import Form, Signature, VaList, Value
from abicheck.place import written
from testbed.toolchain import run

BYTE, INT = ir.IntType(8), ir.IntType(32)


class Side:
    """A module of callers or of callees, which move bytes from `sent` to `received`."""

    def __init__(self, config: configs.Config) -> None:
        self.config, self.module = config, ir.Module()
        self.module.triple = config.triple
        self.sent, self.received = (ir.GlobalVariable(self.module, BYTE, f"\1{name}") for name in ("sent", "received"))
        self.sent.type = self.received.type = ir.PointerType()

    def _at(self, builder: ir.IRBuilder, array: ir.Value, value: Value) -> ir.Value:
        return builder.gep(array, [INT(value.offset)], source_etype=BYTE)

    def _copy(self, builder: ir.IRBuilder, target: ir.Value, source: ir.Value, size: int) -> None:
        memcpy = self.module.declare_intrinsic("llvm.memcpy", [target.type, source.type, INT])
        builder.call(memcpy, [target, source, INT(size), ir.IntType(1)(0)])

    def send(self, builder: ir.IRBuilder, value: Value, passing: Passing) -> ir.Value | InMemory:
        pointer = self._at(builder, self.sent, value)
        if not passing.plain or value.form == Form.MEMORY:
            return InMemory(pointer)
        ty = llvm_type(passing.plain)
        if passing.plain.kind == Kind.INT:
            return builder.trunc(builder.load(pointer, typ=ir.IntType(8 * passing.size), align=1), ty)
        return builder.load(pointer, typ=ty, align=1)

    def receive(self, builder: ir.IRBuilder, value: Value, passing: Passing, held: ir.Value | InMemory) -> None:
        pointer = self._at(builder, self.received, value)
        if isinstance(held, InMemory):
            self._copy(builder, pointer, held.pointer, passing.size)
        else:
            is_integer = isinstance(held.type, ir.IntType)
            builder.store(builder.zext(held, ir.IntType(8 * passing.size)) if is_integer else held, pointer, align=1)

    def caller(self, signature: Signature) -> None:
        c = CSignature(self.module, written(self.config, signature), self.config.abi_options)
        caller = CSignature(self.module, "void()", self.config.abi_options).define(f"\1caller{signature.number}")
        builder, callee, returning = caller.builder, c.declare(f"\1callee{signature.number}"), c.lowering.result
        arguments = [self.send(builder, *pair) for pair in zip(signature.arguments, c.lowering.arguments, strict=True)]
        if signature.result and signature.result.form == Form.MEMORY:
            c.call(builder, callee, arguments, InMemory(self._at(builder, self.received, signature.result)))
        elif signature.result:
            self.receive(builder, signature.result, returning, c.call(builder, callee, arguments))
        else:
            c.call(builder, callee, arguments)
        caller.ret()

    def callee(self, signature: Signature) -> None:
        c = CSignature(self.module, written(self.config, signature), self.config.abi_options)
        callee = c.define(f"\1callee{signature.number}")
        for value, passing, held in zip(signature.fixed, c.lowering.arguments, callee.arguments, strict=True):
            if not isinstance(value.type, VaList):
                self.receive(callee.builder, value, passing, held)
        result = signature.result and self.send(callee.builder, signature.result, c.lowering.result)
        if c.lowering.result.nontrivial:
            self._copy(callee.builder, callee.result.pointer, result.pointer, c.lowering.result.size)
            result = callee.result
        callee.ret(result)


def compiled(batch: Batch, source: Path) -> Path:
    run([*clang_command(batch.config), "-O1", "-c", source, "-o", output := f"{source}.o"])
    return Path(output)


def faults(batch: Batch, ours: str, theirs: str) -> list[str]:
    side = Side(batch.config)
    for signature in batch.signatures:
        getattr(side, ours)(signature)
    (source := batch.folder / f"{ours}.ll").write_text(str(side.module))
    objects = {ours: compiled(batch, source), theirs: compiled(batch, batch.write_c(theirs))}
    found = Program(batch).faults(objects["caller"], objects["callee"])
    return [f"our {ours}: {s}\n  {found[s.number]}" for s in batch.signatures if s.number in found]


def check(config: configs.Config, count: int, folder: Path) -> list[str]:
    found = []
    for batch in batches(configs.probe(config, ()), 0, range(count), folder, count):
        batch.settle(exclusions.applying("run", config), Tally())
        fixed = copy.copy(batch)
        fixed.signatures = [signature for signature in batch.signatures if signature.variadic is None]
        found += faults(batch, "caller", "callee") + faults(fixed, "callee", "caller")
    return found


known = {config.name: config for config in configs.load()}
for name in sys.argv[2:]:
    with tempfile.TemporaryDirectory() as scratch:
        failures = check(known[name], int(sys.argv[1]), Path(scratch))
    print(f"{name}: {len(failures)} failed", *sorted(failures, key=len)[:3], sep="\n", flush=True)
