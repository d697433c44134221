"""Skip-gram with negative sampling, repeatable on any number of threads. Importing this imports Numba."""

from nodefold.engines.skipgram.corpora import Corpus, EdgeSamples, GivenWalks, RandomWalks
from nodefold.engines.skipgram.rules import Table
from nodefold.engines.skipgram.trainer import Trained, train

__all__ = ["Corpus", "EdgeSamples", "GivenWalks", "RandomWalks", "Table", "Trained", "train"]
