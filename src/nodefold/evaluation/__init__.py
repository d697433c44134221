"""Protocols that score node vectors."""

from nodefold.evaluation.classification import classify
from nodefold.evaluation.classification_report import ClassificationReport, ShareScore
from nodefold.evaluation.clustering import ClusteringReport, evaluate_clusters
from nodefold.evaluation.comparison import Comparison, compare
from nodefold.evaluation.link_prediction import evaluate_links
from nodefold.evaluation.link_report import LinkReport
from nodefold.evaluation.pair_features import edge_features
from nodefold.evaluation.split import Split, load_split
from nodefold.evaluation.splitting import split_edges
from nodefold.evaluation.tuning import Tuning, tune

__all__ = [
    "ClassificationReport",
    "ClusteringReport",
    "Comparison",
    "LinkReport",
    "ShareScore",
    "Split",
    "Tuning",
    "classify",
    "compare",
    "edge_features",
    "evaluate_clusters",
    "evaluate_links",
    "load_split",
    "split_edges",
    "tune",
]
