"""Maps of an embedding, as a page or a picture."""

from nodefold.tasks.explore.node_map import NodeMap, check_map_destination
from nodefold.tasks.explore.survey import explore

__all__ = ["NodeMap", "check_map_destination", "explore"]
