"""Protocols that score node vectors."""

from nodefold.evaluation.classification import classify
from nodefold.evaluation.links import LinkReport, evaluate_links
from nodefold.evaluation.operators import edge_features
from nodefold.evaluation.reports import ClassificationReport, ShareScore
from nodefold.evaluation.split import Split, load_split
from nodefold.evaluation.splitting import split_edges

__all__ = [
    "ClassificationReport",
    "LinkReport",
    "ShareScore",
    "Split",
    "classify",
    "edge_features",
    "evaluate_links",
    "load_split",
    "split_edges",
]
