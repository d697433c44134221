"""Numbering the distinct values of long columns, several times faster than a join or a sort."""

import numpy as np

from nodefold.runtime import kernel
from nodefold.runtime.jit.simd import prefetch
from nodefold.runtime.limits import require_room

_LOOK_AHEAD = 24
_GOLDEN = -0x61C8864680B583EB  # 2**64 over the golden ratio: its multiples spread any keys evenly.


def number_distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number int64 keys as they first appear. Return each number's first position, and every key's number."""
    numbers = np.empty(len(keys), np.int32)
    firsts = np.empty(len(keys), np.int64)
    slots = 2**11
    done = 0
    count = 0
    while done < len(keys):
        require_room(20 * slots + 20 * count + 4 * (len(keys) - done), "Numbering the nodes")
        table = np.zeros(2 * slots, np.int64)
        seen = keys[firsts[:count]]
        _insert(seen, 0, table, 0, np.empty(count, np.int32), np.empty(count, np.int64))
        done, count = _insert(keys, done, table, count, numbers, firsts)
        slots *= 4 if slots < 2**21 else 2
    return firsts[:count], numbers


@kernel
def _insert(
    keys: np.ndarray, start: int, table: np.ndarray, count: int, numbers: np.ndarray, firsts: np.ndarray
) -> tuple[int, int]:
    """Insert keys until the hash table is half full. A slot holds a key and its number plus one, or two zeros."""
    mask = len(table) - 2
    for at in range(start, len(keys)):
        ahead = keys[min(at + _LOOK_AHEAD, len(keys) - 1)]
        prefetch(table, (ahead ^ ahead >> 32) * _GOLDEN >> 31 & mask)
        slot = (keys[at] ^ keys[at] >> 32) * _GOLDEN >> 31 & mask
        while table[slot + 1] and table[slot] != keys[at]:
            slot = (slot + 2) & mask
        if not table[slot + 1]:
            if 4 * count >= len(table):
                return at, count
            table[slot], table[slot + 1], firsts[count] = keys[at], count + 1, at
            count += 1
        numbers[at] = table[slot + 1] - 1
    return len(keys), count
