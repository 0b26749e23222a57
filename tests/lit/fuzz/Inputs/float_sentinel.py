"""Generates sentinel loops when every array is taken and holds floats."""

import random

from fuzz.generate import FEATURES, _sentinel
from fuzz.generate.scope import Scope
from fuzz.model import ARRAYS, F32, U64, Switch, Var, nodes

for seed in range(50):
    scope = Scope(random.Random(seed), "c", Var(U64, "i"), FEATURES)
    for _ in range(ARRAYS):
        scope.array(F32)
    switches = [node for node in nodes(_sentinel(scope)) if isinstance(node, Switch)]
    assert not any(switch.value.type.is_float for switch in switches), f"seed {seed} switches on a float"
