"""Protocols that score node vectors."""

from nodefold.evaluation.classification import classify
from nodefold.evaluation.reports import ClassificationReport, ShareScore

__all__ = ["ClassificationReport", "ShareScore", "classify"]
