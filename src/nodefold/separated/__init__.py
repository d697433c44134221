"""Separated matrix factorisation: landmarks first, then each block of rows on its own."""

from nodefold.separated.factorisation import Landmarks, separated_factorisation
from nodefold.separated.proximity import LowRank, Polynomial, Proximity

__all__ = ["Landmarks", "LowRank", "Polynomial", "Proximity", "separated_factorisation"]
