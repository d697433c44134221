"""Running on the workers of a Dask scheduler. Dask is imported when a cluster is first used."""

from nodefold.cluster.session import Cluster, connected

__all__ = ["Cluster", "connected"]
