"""What the benchmarks share: the cache, generated graphs, clocks, options and scores."""
