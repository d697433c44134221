"""Maps of an embedding, as a page or a picture."""

from nodefold.report.node_map import NodeMap, check_map_destination
from nodefold.report.survey import explore

__all__ = ["NodeMap", "check_map_destination", "explore"]
