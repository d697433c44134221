"""Random numbers that are a function of a key, so that no result depends on which thread drew it."""

import numpy as np

from nodefold.runtime.jit.kernel import inline, kernel

STRIDE = np.uint64(0x9E3779B97F4A7C15)
MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def stream(seed: int, *purpose: int) -> int:
    """Return the 63-bit key of the stream that `seed` has for one purpose."""
    return int(np.random.SeedSequence([seed, *purpose]).generate_state(1, np.uint64)[0]) >> 1


@inline
def random_bits(key: int, position: int) -> np.uint64:
    """Return the 64 bits at `position` of the SplitMix64 sequence that starts from `key`."""
    bits = np.uint64(key) + np.uint64(position) * STRIDE
    bits = (bits ^ (bits >> np.uint64(30))) * MIXERS[0]
    bits = (bits ^ (bits >> np.uint64(27))) * MIXERS[1]
    return bits ^ (bits >> np.uint64(31))


@inline
def below(bits: np.uint64, limit: int) -> int:
    """Turn the high 32 bits into an integer from 0 up to `limit`, which is at most 2³²."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))  # type: ignore[return-value]


@inline
def hashed(value: int, limit: int) -> int:
    """Scatter integers, even consecutive ones, over the slots from 0 up to `limit`."""
    return below(np.uint64(value) * STRIDE, limit)


@inline
def fraction(bits: np.uint64) -> float:
    """Turn bits into a number from 0 up to 1."""
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@kernel
def fill_random(out: np.ndarray, keys: np.ndarray, seed: int, limit: float) -> None:
    """Fill uniformly between ±limit, each value a function of its key and column."""
    scale = np.float32(limit / 2**31)
    for row in range(len(out)):
        key = random_bits(seed, keys[row])
        for column in range(out.shape[1]):
            out[row, column] = np.float32(np.int32(random_bits(key, column))) * scale
