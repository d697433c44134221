"""Random numbers that are a function of a key, so that no result depends on which thread drew it."""

import numpy as np

from nodefold.runtime.kernel import kernel

STRIDE = np.uint64(0x9E3779B97F4A7C15)


def stream(seed: int, *purpose: int) -> int:
    """Return the 63-bit key of the stream that `seed` has for one purpose."""
    return int(np.random.SeedSequence([seed, *purpose]).generate_state(1, np.uint64)[0]) >> 1


@kernel
def random_bits(key: int, position: int) -> np.uint64:
    """Return the 64 bits at `position` of the SplitMix64 sequence that starts from `key`."""
    bits = np.uint64(key) + np.uint64(position) * STRIDE
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
