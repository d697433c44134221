"""Scoring queries against one piece of a cluster: roughly first, and exactly where that might find a neighbour.

The rough score is the query's exact product with the piece's centre, plus that of its code with the code of the
candidate's offset from the centre. So its error shrinks with the piece, and a tight cluster is still told apart.
"""

import numpy as np

from nodefold.engines.search.codes import (
    CODE_LANES,
    CODE_ROWS,
    LENGTH,
    MARGIN,
    RUN,
    SHIFT,
    all_below,
    encode,
    load_products,
    multiply_codes,
)
from nodefold.engines.search.scores import LANES, multiply, panels_of
from nodefold.engines.search.shared_heaps import SharedHeaps, offer
from nodefold.runtime import inline, kernel
from nodefold.runtime.buffers import LINE
from nodefold.runtime.jit.simd import full, load, prefetch

WIDTH = max(LANES, CODE_LANES)  # A piece is scored with the candidates after it, up to a multiple of this.

_BLOCK_ROWS = 256
_ROUNDING = 1e-5  # Of a product's largest possible size.
_AHEAD = 4  # Rows between one's prefetch and its use.


def probe(
    heaps: SharedHeaps,
    floors: np.ndarray,
    queries: np.ndarray,
    rows: np.ndarray,
    candidates: np.ndarray,
    piece: slice,
    both_ways: bool,
) -> None:
    """Offer a piece of the `candidates` to these `rows` of the queries, and if `both_ways` them to it.

    The rough scores are held against `floors`, a copy that no thread changes, so that timing decides nothing.
    """
    members = candidates[piece.start : piece.stop + -(piece.stop - piece.start) % WIDTH]
    centre = candidates[piece].mean(axis=0, dtype=np.float64).astype(np.float32)
    theirs = floors[piece.start :][: len(members)] if both_ways else np.full(len(members), np.inf, np.float32)
    coded = (*_coded(members, centre), centre, theirs)
    _probe(heaps, floors, queries, rows, panels_of(members), coded, piece.start, both_ways)


@kernel
def _coded(members: np.ndarray, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the shifted codes of the members' offsets as panels, and each code's unit."""
    pairs = (len(centre) + 1) // 2
    panels = np.empty((len(members) // CODE_LANES, pairs, CODE_LANES, 2), np.uint8)
    units, code = np.empty(len(members), np.float32), np.zeros(2 * pairs, np.int32)
    offset = np.empty((1, len(centre)), np.float32)
    for row in range(len(members)):
        for column in range(len(centre)):
            offset[0, column] = members[row, column] - centre[column]
        units[row] = encode(offset, 0, code)
        for pair in range(pairs):
            panels[row // CODE_LANES, pair, row % CODE_LANES, 0] = code[2 * pair] + SHIFT
            panels[row // CODE_LANES, pair, row % CODE_LANES, 1] = code[2 * pair + 1] + SHIFT
    return panels, units


@kernel
def _probe(
    heaps: SharedHeaps,
    floors: np.ndarray,
    queries: np.ndarray,
    rows: np.ndarray,
    panels: np.ndarray,
    coded: tuple,
    first: int,
    both_ways: bool,
) -> None:
    dimensions = queries.shape[1]
    chosen = np.zeros((_BLOCK_ROWS, dimensions), np.float32)
    asking, scores = np.empty(_BLOCK_ROWS, np.int32), np.empty((_BLOCK_ROWS, LANES), np.float32)
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = rows[start : start + _BLOCK_ROWS]
        promising = _promising(floors, queries, block, coded)
        for panel in range(len(panels)):
            count = 0
            for row in range(len(block)):
                asking[count] = block[row]
                count += promising[panel, row]
            for row in range(count):
                for column in range(dimensions):
                    chosen[row, column] = queries[np.uint32(asking[row]), column]
            multiply(chosen[: -(-count // 4) * 4], panels[panel : panel + 1], scores)
            for row in range(count):
                query, top, found = asking[row], first + panel * LANES, load(scores, row * LANES, LANES)
                if not all_below(found, full(heaps.floors[query], LANES)):
                    for lane in range(LANES):
                        offer(heaps, query, top + lane, scores[row, lane])
                if both_ways and not all_below(found, load(heaps.floors, top, LANES)):
                    for lane in range(LANES):
                        offer(heaps, top + lane, query, scores[row, lane])


@kernel
def _promising(floors: np.ndarray, queries: np.ndarray, rows: np.ndarray, coded: tuple) -> np.ndarray:
    """Mark, for each `LANES` candidates, the queries with which one of them may reach either's floor."""
    panels, units, centre, theirs = coded
    pairs = panels.shape[1]
    block = np.zeros((len(rows) + CODE_ROWS, pairs), np.uint32)
    own = np.empty((len(rows), 3), np.float32)  # Each query's unit, product with the centre, and floor.
    excess, code = np.empty(len(rows), np.int16), np.zeros(2 * pairs, np.int32)
    slack = np.float32(_ROUNDING * LENGTH * np.sqrt(np.sum(centre.astype(np.float64) ** 2)))
    for row in range(len(rows)):
        coming = rows[min(row + _AHEAD, len(rows) - 1)]
        prefetch(floors, coming)
        for line in range(0, len(centre), LINE):
            prefetch(queries, coming * len(centre) + line)
        query = np.uint32(rows[row])
        unit = encode(queries, query, code)
        base = slack * unit
        for column in range(len(centre)):
            base += queries[query, column] * centre[column]
        own[row, 0], own[row, 1], own[row, 2] = unit, base, floors[query]
        excess[row] = SHIFT * _pack(code, block, row) - round(MARGIN)
    promising = np.zeros((len(units) // LANES, len(rows)), np.bool_)
    products = np.empty(CODE_ROWS * CODE_LANES, np.int16)
    for panel in range(len(panels)):
        for top in range(0, len(rows), CODE_ROWS):
            multiply_codes(block, top, panels, panel, products)
            for row in range(np.uint64(top), np.uint64(min(top + CODE_ROWS, len(rows)))):
                for run in range(0, CODE_LANES, RUN):
                    start = np.uint64(panel * CODE_LANES + run)
                    rough = load_products(products, (np.int64(row) - top) * CODE_LANES + run, excess[row])
                    rough = rough * own[row, 0] * load(units, start, RUN) + own[row, 1]
                    is_below = all_below(rough, full(own[row, 2], RUN)) & all_below(
                        rough, load(theirs, start, RUN)
                    )
                    promising[start // np.uint64(LANES), row] |= not is_below
    return promising


@inline
def _pack(code: np.ndarray, block: np.ndarray, row: int) -> int:
    """Put a code into a row of the block, as `multiply_codes` takes it, and return its sum."""
    total = np.int32(0)
    for pair in range(block.shape[1]):
        low, high = code[2 * pair], code[2 * pair + 1]
        block[row, pair] = ((low & 255) | (high & 255) << 8) * 0x10001
        total = np.int32(total + low + high)
    return total  # type: ignore[return-value]
