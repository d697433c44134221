"""Examples to learn a ranking from: a tenth of the edges is hidden, and every signal is computed without it."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from nodefold.engines.linalg.sparse import Csr
from nodefold.engines.links.edges import Edges, entries_where
from nodefold.engines.links.lists import Lists
from nodefold.engines.links.network import Examples
from nodefold.engines.links.paths import Pool
from nodefold.engines.links.signals import Signals
from nodefold.engines.links.spectrum import spectrum
from nodefold.runtime import blocks, parallel_map
from nodefold.runtime.random import fill_random, stream

FOLDS = 10
# For each side, the queries to learn from. One tenth after another is hidden until there are the fewest.
FEWEST_QUERIES, MOST_QUERIES = 4000, 20000
_ALWAYS_KEPT = 16  # The candidate in place r of the fixed blend is kept with the chance 16 / r.
_DRAWN = 8  # Random nodes for each query, which show what a pair that is no candidate looks like.
_MOST_HIDDEN = 64  # A hub teaches with only this many of its hidden edges, on average.
_FAR_WEIGHT = 0.1  # The pairs that are no candidates count less, since the first places are not among them.
_BLOCK = 32


def folds(edges: Edges, seed: int) -> Iterator[tuple[Edges, Csr]]:
    """Yield the graph without each tenth of its edges, and that tenth."""
    keys = edges.pair_keys(edges.matrix)
    draws = _draws(keys, seed)
    if edges.context is not None:
        context_keys = edges.pair_keys(edges.context)
        context_draws = np.where(np.isin(context_keys, keys), _draws(context_keys, seed), -1)
    del keys
    for fold in range(FOLDS):
        is_hidden = draws % FOLDS == fold
        rest = edges._replace(matrix=entries_where(edges.matrix, ~is_hidden))
        if edges.context is not None:
            # Half of the hidden edges lose their context too. If every purchase followed a view, nothing would
            # otherwise be learned about the items that a user has not viewed.
            rest = rest._replace(context=entries_where(edges.context, context_draws != fold))
        # The numbering decides where a hub's row is cut and which nodes are popular, so it too must not see them.
        rest, (hidden,) = rest.by_degree(entries_where(edges.matrix, is_hidden))
        yield rest, hidden


def _draws(keys: np.ndarray, seed: int) -> np.ndarray:
    """Return a random integer below twice the number of folds for each key."""
    values = np.empty((len(keys), 1), np.float32)
    fill_random(values, keys, stream(seed, 1), FOLDS)
    return np.floor(values[:, 0]).astype(np.int8) % (2 * FOLDS)


def examples(edges: Edges, sides: Sequence[int], seed: int) -> dict[int, Examples]:
    """Return the examples of those of the `sides` that have any. A side's do not depend on the others."""
    parts: dict[int, list[Examples]] = {side: [] for side in sides}
    asked = dict.fromkeys(sides, 0)
    for fold, (rest, hidden) in enumerate(folds(edges, seed)):
        signals = Signals(rest, spectrum(rest, stream(seed, 2, fold)))
        for side in sides:
            if asked[side] >= FEWEST_QUERIES:
                continue
            pool = signals.pool(side)
            findable = entries_where(hidden, pool.mask[hidden.indices])
            own = np.arange(edges.sides[side].start, edges.sides[side].stop)
            queries = own[signals.linked[own] & (np.diff(findable.indptr)[own] > 0)]
            queries = np.random.default_rng([seed, fold, side]).permutation(queries)[:MOST_QUERIES]
            asked[side] += len(queries)
            sample = partial(_sampled, signals, pool, findable, stream(seed, 3, fold))
            parts[side] += parallel_map(sample, [queries[block] for block in blocks(len(queries), _BLOCK)])
        if min(asked.values(), default=FEWEST_QUERIES) >= FEWEST_QUERIES:
            break
    return {
        side: Examples(*map(np.concatenate, zip(*parts.pop(side), strict=True)))
        for side in sides
        if asked[side]
    }


def _sampled(signals: Signals, pool: Pool, hidden: Csr, seed: int, nodes: np.ndarray) -> Examples:
    """Return the hidden edges of some nodes, a sample of their other candidates, and a few random pairs."""
    rng = np.random.default_rng([seed, nodes[0]])
    n = len(pool.mask)
    queries = signals.queries(nodes)
    answers = Lists.of(hidden[nodes])
    answer_keys = answers.keys(n)
    drawn = (n * np.arange(len(nodes))[:, None] + rng.choice(pool.nodes, (len(nodes), _DRAWN))).ravel()
    known = np.concatenate([queries.neighbours.keys(n), n * np.arange(len(nodes)) + nodes])
    given = Lists.from_keys(np.union1d(answer_keys, np.setdiff1d(drawn, known)), n, len(nodes))
    found = signals.find(queries, pool, signals.n_candidates, given=given)

    owners, keys = found.pairs.owners(), found.pairs.keys(n)
    positions = np.arange(len(keys)) - found.pairs.starts[owners]  # Within each query's list.
    is_given = positions < given.sizes[owners]
    places = np.empty(len(keys))
    places[np.lexsort((-found.blend, is_given, owners))] = positions
    labels = np.isin(keys, answer_keys)
    rates = np.where(
        is_given, -np.expm1(-_DRAWN / len(pool.nodes)), np.minimum(1, _ALWAYS_KEPT / (places + 1))
    )
    is_far = is_given & ~np.isin(keys, keys[~is_given])
    sizes = answers.sizes[owners]
    answer_rates = np.minimum(1, _MOST_HIDDEN / sizes)
    draws = rng.random(len(keys))
    kept = (is_far | ~is_given) & np.where(labels, draws < answer_rates, is_far | (draws < rates))

    # Each query counts about alike, as it does in a recall.
    weights = sizes**-0.5 * np.where(is_far, _FAR_WEIGHT, 1)
    found = found.where(kept)
    # The second term undoes the sampling.
    offsets = signals.prior(found) + np.log(answer_rates / rates)[kept]
    columns = (column.astype(np.float32) for column in (labels[kept], offsets, weights[kept]))
    return Examples(signals.features(queries, found).astype(np.float16), *columns)
