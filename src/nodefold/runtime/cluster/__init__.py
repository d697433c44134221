"""Running on the workers of a Dask scheduler. Dask is imported when a cluster is first used."""

from nodefold.runtime.cluster.connection import Cluster, connected

__all__ = ["Cluster", "connected"]
