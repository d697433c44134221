"""Turn a graph into one vector per node.

Names are imported when first used, which keeps `import nodefold` and the command line quick to start.
"""

import importlib
import threading
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "AROPE": "methods.spectral",
    "Auto": "methods.auto",
    "DeepWalk": "methods.node2vec",
    "Embedding": "embedding",
    "Enhancer": "methods.enhance",
    "FastRP": "methods.fastrp",
    "GraRep": "methods.grarep",
    "Graph": "graph",
    "HOPE": "methods.hope",
    "InputError": "errors",
    "LINE": "methods.line",
    "MNMF": "methods.mnmf",
    "NetMF": "methods.netmf",
    "Node2Vec": "methods.node2vec",
    "Nystrom": "methods.sepne",
    "ProNE": "methods.prone",
    "SepNE": "methods.sepne",
    "Spectral": "methods.spectral",
    "Split": "evaluation",
    "UnknownNodeError": "errors",
    "Walklets": "methods.walklets",
    "as_graph": "io",
    "classify": "evaluation",
    "communities": "tasks.communities",
    "compare": "evaluation",
    "drift": "tasks.drift",
    "edge_features": "evaluation",
    "embed": "methods",
    "enhance": "methods.enhance",
    "evaluate_clusters": "evaluation",
    "evaluate_links": "evaluation",
    "explore": "report",
    "extend": "tasks.extend",
    "links": "tasks.links",
    "load": "io",
    "load_split": "evaluation",
    "random_walks": "methods.walking",
    "read_graph": "io",
    "read_labels": "io",
    "read_nodes": "io",
    "separated_factorisation": "separated",
    "similar": "tasks.similar",
    "split_edges": "evaluation",
    "tune": "evaluation",
}

__all__ = list(_HOMES)

# Threads that entered a package by different modules at once would each find the other's half imported.
_importing = threading.RLock()

if TYPE_CHECKING:
    from nodefold.embedding import Embedding as Embedding
    from nodefold.errors import InputError as InputError
    from nodefold.errors import UnknownNodeError as UnknownNodeError
    from nodefold.evaluation import Split as Split
    from nodefold.evaluation import classify as classify
    from nodefold.evaluation import compare as compare
    from nodefold.evaluation import edge_features as edge_features
    from nodefold.evaluation import evaluate_clusters as evaluate_clusters
    from nodefold.evaluation import evaluate_links as evaluate_links
    from nodefold.evaluation import load_split as load_split
    from nodefold.evaluation import split_edges as split_edges
    from nodefold.evaluation import tune as tune
    from nodefold.graph import Graph as Graph
    from nodefold.io import as_graph as as_graph
    from nodefold.io import load as load
    from nodefold.io import read_graph as read_graph
    from nodefold.io import read_labels as read_labels
    from nodefold.io import read_nodes as read_nodes
    from nodefold.methods import embed as embed
    from nodefold.methods.auto import Auto as Auto
    from nodefold.methods.enhance import Enhancer as Enhancer
    from nodefold.methods.enhance import enhance as enhance
    from nodefold.methods.fastrp import FastRP as FastRP
    from nodefold.methods.grarep import GraRep as GraRep
    from nodefold.methods.hope import HOPE as HOPE
    from nodefold.methods.line import LINE as LINE
    from nodefold.methods.mnmf import MNMF as MNMF
    from nodefold.methods.netmf import NetMF as NetMF
    from nodefold.methods.node2vec import DeepWalk as DeepWalk
    from nodefold.methods.node2vec import Node2Vec as Node2Vec
    from nodefold.methods.prone import ProNE as ProNE
    from nodefold.methods.sepne import Nystrom as Nystrom
    from nodefold.methods.sepne import SepNE as SepNE
    from nodefold.methods.spectral import AROPE as AROPE
    from nodefold.methods.spectral import Spectral as Spectral
    from nodefold.methods.walking import random_walks as random_walks
    from nodefold.methods.walklets import Walklets as Walklets
    from nodefold.report import explore as explore
    from nodefold.separated import separated_factorisation as separated_factorisation
    from nodefold.tasks.communities import communities as communities
    from nodefold.tasks.drift import drift as drift
    from nodefold.tasks.extend import extend as extend
    from nodefold.tasks.links import links as links
    from nodefold.tasks.similar import similar as similar


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nodefold' has no attribute {name!r}")
    with _importing:
        importlib.import_module("nodefold.io")  # Or `Embedding.save` would import it, outside the lock.
        globals()[name] = getattr(importlib.import_module(f"nodefold.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
