"""Seeds, saves and restores the global random generators of Python, NumPy and PyTorch."""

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
_seed_source: Any = numpy_random.bit_generator  # NumPy calls this module's `randbits` for a seed that is not given.
TWISTER_WORDS = 624  # The size of a Mersenne Twister's state.
_STATE_VERSION = 3  # Of the tuple that `random.getstate` gives.


class States(NamedTuple):
    """The state of each generator, as plain data."""

    python: bytes
    python_gauss: float | None
    numpy: bytes
    numpy_rest: tuple[int, int, float]  # The position in the state, whether a normal draw is in store, and that draw.
    entropy: bytes
    torch: bytes  # Empty without PyTorch.


def seed_generators(seed: int) -> None:
    """Seed each global generator, and make a bare `default_rng()` repeatable too."""
    random.seed(seed)
    numpy_random.seed(seed % 2**32)
    entropy.seed(seed + 1)
    _seed_source.randbits = entropy.getrandbits
    if generator := _torch_generator():
        generator.manual_seed(seed)


def generator_states() -> States:
    """Take the current state of each generator."""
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
    """Put each generator back in a state that was taken earlier. Raises an exception if one is malformed."""
    random.setstate((_STATE_VERSION, tuple(array("I", states.python)), states.python_gauss))
    entropy.setstate((_STATE_VERSION, tuple(array("I", states.entropy)), None))
    if not 0 <= states.numpy_rest[0] <= TWISTER_WORDS:
        raise ValueError("NumPy would read past its generator's state")
    numpy_random.set_state(("MT19937", numpy.frombuffer(states.numpy, "u4", TWISTER_WORDS), *states.numpy_rest))
    if states.torch and (generator := _torch_generator()):
        generator.set_state(libraries["torch"].from_numpy(numpy.frombuffer(states.torch, "u1").copy()))


@contextmanager
def generators_kept() -> Iterator[None]:
    """Leave the generators as they were, whatever is seeded or drawn meanwhile."""
    states = generator_states()
    randbits = _seed_source.randbits
    try:
        yield
    finally:
        restore_generators(states)
        _seed_source.randbits = randbits


def _torch_generator() -> Any:
    """PyTorch's global generator, or None if PyTorch has not been imported."""
    return getattr(libraries.get("torch"), "default_generator", None)
