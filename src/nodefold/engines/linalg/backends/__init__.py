"""The places where tall matrices can live: memory, disk, a GPU or a cluster."""
