"""The methods, one paper to a file, and the call that runs any of them by name."""

from typing import Any

from nodefold.data.embedding import Embedding
from nodefold.errors import InputError
from nodefold.fitting.estimator import Estimator
from nodefold.methods.auto import Auto
from nodefold.methods.baselines.fastrp import FastRP
from nodefold.methods.baselines.grarep import GraRep
from nodefold.methods.baselines.hope import HOPE
from nodefold.methods.baselines.line import LINE
from nodefold.methods.baselines.netmf import NetMF
from nodefold.methods.baselines.spectral import AROPE, Spectral
from nodefold.methods.mnmf.fit import MNMF
from nodefold.methods.node2vec import DeepWalk, Node2Vec
from nodefold.methods.prone import ProNE
from nodefold.methods.sepne.estimators import Nystrom, SepNE
from nodefold.methods.walklets import Walklets

_ESTIMATORS = (
    Auto,
    ProNE,
    Node2Vec,
    Walklets,
    SepNE,
    MNMF,
    DeepWalk,
    LINE,
    NetMF,
    GraRep,
    HOPE,
    Spectral,
    AROPE,
    FastRP,
    Nystrom,
)
METHODS: dict[str, type[Estimator]] = {method.name: method for method in _ESTIMATORS}
DEFAULT_METHOD = "auto"


def method_class(name: str) -> type[Estimator]:
    """Return the estimator that has this name."""
    if not isinstance(name, str) or name.lower() not in METHODS:
        raise InputError(f"There is no method {name!r}. The methods are: {', '.join(METHODS)}.")
    return METHODS[name.lower()]


def embed(graph: Any, method: str = DEFAULT_METHOD, **parameters: Any) -> Embedding:
    """Return one vector per node of a `Graph`, a path, or anything that `as_graph` takes.

    >>> emb = embed([("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")], dimensions=2)
    >>> emb.ids.tolist(), emb.vectors.shape
    (['a', 'b', 'c', 'd'], (4, 2))
    """
    return method_class(method)(**parameters).fit(graph).embedding_
