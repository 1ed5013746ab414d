"""A simulated camera, and the bound of lossy compression for it."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

GAIN, OFFSET, READ_NOISE, STEP = 2.0, 100.0, 1.5, 2.0
LOSSY: dict[str, Any] = {"step": STEP, "gain": GAIN, "offset": OFFSET, "read_noise": READ_NOISE}


def photograph(*shape: int) -> Array:
    random = np.random.default_rng(1)
    electrons = random.poisson(np.linspace(1, 3000, shape[-1]), shape)
    return np.round(OFFSET + GAIN * random.normal(electrons, READ_NOISE)).astype(np.uint16)


def assert_within_bound(restored: Array, original: Array) -> None:
    values = original.astype(float)
    deviation = GAIN * np.sqrt(np.maximum(values - OFFSET, 0) / GAIN + READ_NOISE**2)
    error = np.abs(restored - values)
    assert (error <= STEP / 2 * deviation + GAIN * STEP**2 / 16 + 0.5).all()
    assert error.any(), "nothing was lost"


def assert_rewriting_loses_nothing(store: Any, original: Array) -> None:
    """Overwrites boxes that overlap each other and the chunks' edges, many times each."""
    random, expected = np.random.default_rng(2), original.copy()
    store[...] = original
    for _ in range(60):
        before = store[...]
        box = tuple(slice(low, low + 9) for low in random.integers(0, original.shape))
        expected[box] = random.integers(0, 1 << 16, expected[box].shape)
        store[box] = expected[box]
        after = store[...]
        assert_within_bound(after, expected)
        before[box] = after[box]
        assert (before == after).all()
