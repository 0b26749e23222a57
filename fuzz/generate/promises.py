"""Rewrites a program so that most inputs keep the promises of relaxed float flags. The probe rejects the others."""

import math
from dataclasses import replace

from fuzz import model as m
from fuzz.generate import recurrences
from fuzz.generate.scope import Feature
from fuzz.model import Promise

ABOUT_FLOATS = Promise.NO_NANS | Promise.NO_INFINITIES | Promise.UNSIGNED_ZEROS | Promise.EXACT
# Where a vectorizer needs a neutral value, or an order.
FLOAT_FEATURES: dict[Feature, float] = {recurrences.ordered_extreme: 20, recurrences.float_extreme: 8}
LARGE = 1 << 20


def _finite(node: m.Node) -> m.Node:
    if isinstance(node, m.Const) and math.isinf(node.value):
        return replace(node, value=math.copysign(LARGE, node.value))
    return node


def _whole(node: m.Node) -> m.Node:
    """Divisions and roots may be estimated, and fractions soon need more digits than there are."""
    match node:
        case m.Const(type_, value) if type_.is_float and value != int(value):
            return replace(node, value=float(math.ceil(value)))
        case m.Binary(type_, "div") if type_.is_float:
            return replace(node, op="sub")
        case m.Unary(op="sqrt"):
            return replace(node, op="abs")
    return node


def keep(program: m.Program) -> m.Program:
    promises = program.dialect.promises
    if Promise.NO_INFINITIES in promises:
        program = m.rewrite(program, _finite)
    return m.rewrite(program, _whole) if Promise.EXACT in promises else program
