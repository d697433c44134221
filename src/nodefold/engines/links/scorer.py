"""A fitted ranking of the edges that a graph lacks."""

from collections.abc import Callable, Sequence

import numpy as np

from nodefold.engines.links.edges import Edges
from nodefold.engines.links.examples import examples
from nodefold.engines.links.lists import Lists
from nodefold.engines.links.network import Network, chances, trained
from nodefold.engines.links.paths import Found, Pool
from nodefold.engines.links.signals import Queries, Signals
from nodefold.engines.links.spectrum import spectrum
from nodefold.runtime import blocks, parallel_map, phase
from nodefold.runtime.progress import advancer
from nodefold.runtime.random import stream

# What to add to the log-odds of a table of pairs: a column of queries, and their candidates padded with −1.
Evidence = Callable[[np.ndarray, np.ndarray], np.ndarray]

FEWEST_EDGES = 200  # A smaller graph is ranked by the fixed blend.
_PAIRS_PER_BLOCK = 6400
_QUERIES_PER_BLOCK = 32
_TIE_BREAK = 1e-3  # The weight of popularity in the fixed blend.


class Scorer:
    """The signals of a graph, and a network for each of its sides. A side without one is ranked by a fixed blend."""

    def __init__(self, signals: Signals, networks: dict[int, Network]) -> None:
        self.signals = signals
        self.networks = networks

    @classmethod
    def fitted(cls, edges: Edges, sides: Sequence[int], seed: int) -> "Scorer":
        """Learn from the graph's own hidden edges how to weigh its signals, for the queries of some sides."""
        if edges.matrix.nnz < FEWEST_EDGES * (1 if edges.directed else 2):
            return cls(Signals(edges, None), {})
        with phase("learning to rank", 3) as advance:
            found = examples(edges, sides, seed)
            advance(2)
            learned = [side for side in found if found[side].labels.sum() >= FEWEST_EDGES / 2]
            networks = parallel_map(lambda side: trained(found.pop(side), stream(seed, 4)), learned)
            advance(0.7)
            signals = Signals(edges, spectrum(edges, stream(seed, 5)) if learned else None)
        return cls(signals, dict(zip(learned, networks, strict=True)))

    def top(
        self,
        queries: Queries,
        side: int,
        k: int,
        pool: Pool,
        excluded: Lists,
        evidence: Evidence | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the `k` best nodes of the pool for queries of one side, and their scores. −1 and NaN pad them."""
        most = max(self.signals.n_candidates, 2 * k)
        nodes = np.full((len(queries.nodes), k), -1)
        scores = np.full(nodes.shape, np.nan, np.float32)
        advance = advancer()

        def rank(block: slice) -> None:
            asked = queries.part(block)
            found = self.signals.find(asked, pool, most, excluded=excluded.part(block))
            is_filled = np.arange(most) < found.pairs.sizes[:, None]
            candidates = np.full(is_filled.shape, -1)
            log_odds = np.full(is_filled.shape, np.nan, np.float32)
            candidates[is_filled], log_odds[is_filled] = found.pairs.nodes, self._log_odds(asked, side, found)
            if evidence:
                log_odds += evidence(asked.nodes[:, None], candidates)
            # NaN sorts last, and a tie goes to the popular.
            best = np.arange(len(candidates))[:, None], np.lexsort((candidates, -log_odds))[:, :k]
            nodes[block], scores[block] = candidates[best], chances(log_odds[best])
            advance(len(candidates))

        parallel_map(rank, blocks(len(nodes), max(1, _PAIRS_PER_BLOCK // most)))
        return nodes, scores

    def scores(self, queries: Queries, side: int, pairs: Lists) -> np.ndarray:
        """Return the score of each query of one side with each node of its list."""
        pool = self.signals.pool(side)
        advance = advancer()

        def score(block: slice) -> np.ndarray:
            asked = queries.part(block)
            found = self.signals.find(asked, pool, 0, given=pairs.part(block))
            advance(len(asked.nodes))
            return chances(self._log_odds(asked, side, found))

        return np.concatenate(parallel_map(score, blocks(len(queries.nodes), _QUERIES_PER_BLOCK)))

    def _log_odds(self, queries: Queries, side: int, found: Found) -> np.ndarray:
        """Return each pair's log-odds. A query from which no path leads to a new node gets the popular ones."""
        is_cold = ~found.peaks.any(axis=1)
        if side in self.networks:
            log_odds = self.networks[side].log_odds(self.signals.features(queries, found))
            log_odds += self.signals.prior(found)
        else:
            log_odds = np.log(found.blend + _TIE_BREAK * self.signals.popularity(found.pairs.nodes))
        if is_cold.any():
            places = is_cold.repeat(found.pairs.sizes)
            log_odds[places] = np.log(self.signals.popularity(found.pairs.nodes[places]))
        return log_odds
