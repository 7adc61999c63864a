"""Fixing this process's sources of chance, so that a script with no seed of its own repeats.

The order of sets of text is not among them: PYTHONHASHSEED fixes that when a process starts.
"""

import hashlib
import os
import random
import sys
from collections import Counter
from functools import wraps
from typing import Any

import numpy as np

_NOT_SEEDED_BY_SCRIPT = 0.5
"""A value for an unused field of NumPy's global state, which seeding it again resets."""


def fix_chance(seed: int) -> None:
    """Seed the global generators, and every generator that is later made without a seed."""
    entropy, seed_generator = _Entropy(seed), random.Random.seed

    @wraps(seed_generator)
    def seed_from_entropy(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_generator(self, entropy.draw(256) if a is None else a, version)

    vars(np.random.bit_generator)["randbits"] = entropy.draw
    random.Random.seed = seed_from_entropy  # type: ignore[method-assign]
    random.seed = vars(random)["_inst"].seed
    random.seed(seed)
    np.random.seed(seed)
    if hasattr(os, "register_at_fork"):
        _keep_forked_workers_apart()


class _Entropy:
    """Stands in for the operating system's random bits, in the process that created it."""

    def __init__(self, seed: int) -> None:
        self._seed, self._pid = seed, os.getpid()
        self._draws_by_module: Counter[str] = Counter()

    def draw(self, bits: int) -> int:
        """Return the next random integer for the module that is making a generator.

        Each module has its own sequence, so that a library which only a recording or only a
        replay uses cannot shift the model's.
        """
        frame = sys._getframe(1)
        while frame.f_globals.get("__name__") in (__name__, "random") and frame.f_back:
            frame = frame.f_back
        module = str(frame.f_globals.get("__name__"))
        # Forked workers would all draw the same numbers, and two runs the same temporary names.
        if os.getpid() != self._pid or module == "tempfile":
            return random.SystemRandom().getrandbits(bits)
        self._draws_by_module[module] += 1
        key = f"{self._seed} {module} {self._draws_by_module[module]}".encode()
        return int.from_bytes(hashlib.shake_256(key).digest(bits // 8 + 1)) % (1 << bits)


def _keep_forked_workers_apart() -> None:
    """Have a forked worker seed NumPy afresh, unless the script has seeded it.

    Workers that import NumPy for themselves each get their own draws under `python`. Here it is
    already imported, so they would inherit one state.
    """
    np.random.set_state(np.random.get_state(legacy=False) | {"gauss": _NOT_SEEDED_BY_SCRIPT})

    def reseed() -> None:
        if np.random.get_state(legacy=False)["gauss"] == _NOT_SEEDED_BY_SCRIPT:
            np.random.seed()

    os.register_at_fork(after_in_child=reseed)
