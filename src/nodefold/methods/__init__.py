"""The methods, a file or a folder for each, and the call that runs any of them by name."""

import inspect
import os
import textwrap
from dataclasses import fields
from typing import Any, Literal

from nodefold.data.embedding import Embedding
from nodefold.errors import InputError
from nodefold.fitting.estimator import Estimator, fit_model
from nodefold.io import GraphLike
from nodefold.methods.auto import Auto
from nodefold.methods.baselines.arope import AROPE
from nodefold.methods.baselines.fastrp import FastRP
from nodefold.methods.baselines.grarep import GraRep
from nodefold.methods.baselines.hope import HOPE
from nodefold.methods.baselines.line import LINE
from nodefold.methods.baselines.netmf import NetMF
from nodefold.methods.baselines.spectral import Spectral
from nodefold.methods.cf import CF
from nodefold.methods.mnmf import MNMF
from nodefold.methods.node2vec import DeepWalk, Node2Vec
from nodefold.methods.prone import ProNE
from nodefold.methods.sepne import Nystrom, SepNE
from nodefold.methods.walklets import Walklets
from nodefold.runtime.docstrings import described

_PAPERS = (ProNE, Node2Vec, Walklets, SepNE, MNMF)
_BASELINES = (DeepWalk, LINE, NetMF, GraRep, HOPE, Spectral, AROPE, FastRP, Nystrom)
METHODS: dict[str, type[Estimator]] = {method.name: method for method in (Auto, *_PAPERS, *_BASELINES, CF)}
DEFAULT_METHOD = "auto"


def method_class(name: str) -> type[Estimator]:
    """Return the estimator that has this name."""
    if not isinstance(name, str) or name.lower() not in METHODS:
        raise InputError(f"There is no method {name!r}.", f"The methods are: {', '.join(METHODS)}.", "method")
    return METHODS[name.lower()]


def embed(
    graph: GraphLike,
    method: str = DEFAULT_METHOD,
    *,
    dimensions: int | None = None,
    seed: int = 0,
    preset: Literal["paper"] | None = None,
    workers: int | None = None,
    memory: str | float | None = None,
    device: str = "cpu",
    client: str | None = None,
    scratch: str | os.PathLike[str] | None = None,
    checkpoint: float = 60.0,
    **parameters: Any,
) -> Embedding:
    """Return one vector for each node of a graph.

    Parameters
    ----------
    graph : Graph, path, or anything that `as_graph` takes
        The graph to embed.
    method : str, default 'auto'
        One of the methods listed under ``**parameters``. The default needs no tuning.
    {shared}
    **parameters
        The method's own parameters. Its class explains each, as in ``help(nodefold.Node2Vec)``.

    {own}

    Returns
    -------
    Embedding
        Row i of its ``vectors`` belongs to ``ids[i]``. An isolated node's is zero.

    Examples
    --------
    >>> emb = embed([("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")], dimensions=2)
    >>> emb.ids.tolist(), emb.vectors.shape
    (['a', 'b', 'c', 'd'], (4, 2))
    """
    parameters |= {} if dimensions is None else {"dimensions": dimensions}  # A preset may have another width.
    resources: dict[str, Any] = {
        "workers": workers,
        "memory": memory,
        "scratch": scratch,
        "checkpoint": checkpoint,
    }
    estimator = method_class(method)(
        seed=seed, preset=preset, device=device, client=client, **resources, **parameters
    )
    return fit_model(estimator, graph)[1].embedding


def _own_parameters(estimator: type[Estimator]) -> str:
    names = [each.name for each in fields(estimator) if each.name not in Estimator.__dataclass_fields__]
    line = f"- {estimator.name!r} (`{estimator.__name__}`): {', '.join(names)}"
    return textwrap.fill(line, 100, initial_indent="    ", subsequent_indent="      ")


embed.__doc__ = inspect.cleandoc(embed.__doc__ or "").format(
    shared=described(fields(Estimator)), own="\n".join(map(_own_parameters, METHODS.values()))
)
