"""The random generators that code draws from without naming one: Python's, NumPy's and PyTorch's."""

import random
import sys
from array import array
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy
from numpy import random as numpy_random

libraries: Mapping[str, Any] = sys.modules  # Where to look for PyTorch, which is never imported here.
entropy = random.Random()  # Once `seed_generators` has run, a bare `default_rng()` starts from this.
_seed_source: Any = numpy_random.bit_generator
_WORDS = 624  # In a Mersenne Twister's state.


class States(NamedTuple):
    """The state of each generator, as plain data."""

    python: bytes
    python_gauss: float | None
    numpy: bytes
    numpy_rest: tuple[int, int, float]
    entropy: bytes
    torch: bytes


def seed_generators(seed: int) -> None:
    random.seed(seed)
    numpy_random.seed(seed % 2**32)
    entropy.seed(seed + 1)
    _seed_source.randbits = entropy.getrandbits
    if generator := _torch_generator():
        generator.manual_seed(seed)


def generator_states() -> States:
    _, words, gauss = random.getstate()
    state: Any = numpy_random.get_state()
    generator = _torch_generator()
    return States(
        python=array("I", words).tobytes(),
        python_gauss=gauss,
        numpy=state[1].tobytes(),
        numpy_rest=state[2:],
        entropy=array("I", entropy.getstate()[1]).tobytes(),
        torch=generator.get_state().numpy().tobytes() if generator else b"",
    )


def restore_generators(states: States) -> None:
    """Raises an exception if the states are malformed."""
    random.setstate((3, tuple(array("I", states.python)), states.python_gauss))
    entropy.setstate((3, tuple(array("I", states.entropy)), None))
    if not 0 <= states.numpy_rest[0] <= _WORDS:
        raise ValueError("NumPy would read past its generator's state")
    numpy_random.set_state(("MT19937", numpy.frombuffer(states.numpy, "u4", _WORDS), *states.numpy_rest))
    if states.torch and (generator := _torch_generator()):
        generator.set_state(libraries["torch"].from_numpy(numpy.frombuffer(states.torch, "u1").copy()))


@contextmanager
def generators_kept() -> Iterator[None]:
    """Leave the generators as they were, whatever is seeded or drawn meanwhile."""
    states, randbits = generator_states(), _seed_source.randbits
    try:
        yield
    finally:
        restore_generators(states)
        _seed_source.randbits = randbits


def _torch_generator() -> Any:
    return getattr(libraries.get("torch"), "default_generator", None)
