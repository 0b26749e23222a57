"""Runs a caller that only puts bytes where `lathe abi` says against callees from clang. See tests/cross/place.c."""

import json
import re
from pathlib import Path
from typing import Any

from testbed.toolchain import ROOT, run

from . import print_c
from .batch import Batch, Tally
from .configs import CROSS, Config
from .execute import BARE, Program, clang_command
from .model import Scalar, Signature, VaList, Value, describe

Json = dict[str, Any]

CONFIGS = re.compile(r"x86_64(-avx|-ms)?|darwin-x64|win64-(msvc|gnu|sysv|method)|aarch64|darwin-arm64|rv64-lp64[fd]?")


def _ask(config: Config, signature: Signature) -> Json:
    command = [str(ROOT / "target/release/lathe"), "abi", "--json", "--registers", f"--options={config.abi_options}"]
    answer: Json = json.loads(run([*command, config.triple, written(config, signature)]).stdout)
    return answer


def written(config: Config, signature: Signature) -> str:
    """The signature as `lathe abi` and the C interface take it."""
    arguments = [describe(value.type) for value in signature.fixed]
    if signature.variadic is not None:
        arguments += ["...", *(describe(value.type) for value in signature.variadic)]
    result = describe(signature.result.type) if signature.result else "void"
    convention = {"ms_abi": "win64", "sysv_abi": "sysv64"}.get(config.convention, config.convention)
    return f"{convention} {result}({','.join(arguments)})"


def _location(portion: Json) -> str:
    return f"{portion.get('dwarf', -1)}, {portion.get('stack', 0)}"


def _moves(function: str, array: str, value: Value, answer: Json) -> list[str]:
    moves = []
    for portion in answer["place"]["portions"]:
        fill = portion["fill"] or {"with": "undefined", "size": portion["size"]}
        memory = f"{array} + {value.offset + portion['offset']}, {portion['size']}"
        moves.append(f"{function}({memory}, {_location(portion)}, {fill['with'].upper()}, {fill['size']});")
    return moves


def _address(address: str, answer: Json) -> list[str]:
    return [f"place_number({address}, {p['size']}, {_location(p)});" for p in answer["place"]["portions"]]


def _caller(config: Config, signature: Signature) -> str:
    answer, number = _ask(config, signature), signature.number
    frame = answer["frame"]
    before, after, x87_results = [f"begin({frame['stack_size']}, {frame['stack_align']});"], [], 0
    for value, argument in zip(signature.arguments, answer["arguments"], strict=True):
        if argument["place"]["by_address"]:
            before += _address(f"copy(sent + {value.offset}, {argument['size']})", argument)
        elif not isinstance(value.type, VaList):  # the callee never reads that
            before += _moves("place", "sent", value, argument)
    if signature.result and answer["result"]["place"]["by_address"]:
        address = f"(word)(received + {signature.result.offset})"
        before += _address(address, answer["result"])
        after += [f"require_in_{frame['returned_address']}({address});"] if frame["returned_address"] else []
    elif signature.result:
        after += _moves("fetch", "received", signature.result, answer["result"])
        x87_results = sum(portion["register"].startswith("st") for portion in answer["result"]["place"]["portions"])
    if frame["vector_count"] is not None:
        before.append(f"place_number({frame['vector_count']}, 1, 0, 0);")
    body = " ".join([*before, f"call(callee{number}, {x87_results});", *after])
    return f"void callee{number}(void);\nCONVENTION void caller{number}(void) {{ {body} }}"


def _widenings(config: Config, signature: Signature) -> list[str]:
    """Storing a narrow parameter does not depend on the rest of its register, but widening it does."""
    checks = []
    for index, value in list(enumerate(signature.fixed))[config.is_method :]:
        ty = value.type
        if isinstance(ty, Scalar) and ty.bits < 64 and (not ty.is_float or ty.name == "f32"):
            if ty.is_float and config.name == "rv64-lp64":
                continue  # it would need compiler-rt
            wide, sent = "double" if ty.is_float else "long long", f"*({print_c.name_of(ty)} *)(sent + {value.offset})"
            checks.append(f"{{ volatile {wide} got = a{index}; if (got != {sent}) __builtin_trap(); }}")
    return checks


def _compile(command: list[str], source: Path, text: str) -> Path:
    source.write_text(text)
    run([*command, "-c", source, "-o", source.with_suffix(".o")])
    return source.with_suffix(".o")


def place(batch: Batch, tally: Tally) -> None:
    config, signatures = batch.config, batch.signatures
    callees = [print_c.source(config, signatures, [])]
    callees += [print_c.callee(config, signature, _widenings(config, signature)) for signature in signatures]
    # On Windows the driver, and the C library's functions in start.c, have that system's convention.
    convention = "__attribute__((ms_abi))" if "windows" in config.triple else ""
    callers = [f"#define CONVENTION {convention}", f'#include "{CROSS / "place.c"}"']
    callers += [_caller(config, signature) for signature in signatures]
    faults = Program(batch).faults(
        _compile([*config.clang(config.host), *BARE, "-O0"], batch.folder / "placing.c", "\n".join(callers)),
        _compile([*clang_command(config), "-O1"], batch.folder / f"callee.{batch.suffix}", "\n".join(callees)),
    )
    for signature in signatures:
        fault = faults.get(signature.number)
        tally.counts["passed"] += not fault
        tally.failures += [(fault.split(",")[0], f"{signature}\n  {fault}")] if fault else []
