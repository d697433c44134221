"""What a method can do. Checks, flags, error messages and `tune` all read this one declaration."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nodefold.fitting.adjacency import FOR_NORMALISED, LevelLimits


@dataclass(frozen=True, kw_only=True)
class Abilities:
    """A method starts from its family's abilities below, and changes some with `dataclasses.replace`."""

    follows_direction: bool = False
    two_sides: bool = False  # It fits only a bipartite graph.
    gpu: bool = False
    cluster: bool = False
    parts: bool = False  # A cluster's workers can write its vectors without gathering them.
    init: bool = False  # It can start from earlier vectors.
    nodes: bool = False  # It can embed only some nodes, and more later.
    walks: bool = False  # It can train on walks that are given.
    one_dimension: bool = False  # It does not scale rows to one length, so a single column means something.
    divides_dimensions: bool = True  # Components compete for its dimensions, so it fits only the main ones.
    weight_limits: LevelLimits = FOR_NORMALISED
    tuning: Mapping[str, list[Any]] = field(default_factory=dict)  # The values that `tune` tries.


FACTORISATION = Abilities(gpu=True, cluster=True, parts=True)
SKIP_GRAM = Abilities(follows_direction=True, gpu=True, init=True, divides_dimensions=False)
LANDMARKS = Abilities(cluster=True, nodes=True)

WINDOW_SIZES = [1, 2, 3, 5, 10, 20]
