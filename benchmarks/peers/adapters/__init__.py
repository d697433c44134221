"""One module for each tool, imported only in that tool's environment and using only its public interface.

A job is `job(matrix, seed, workers, **settings)`, where `matrix` is a symmetric float64 `csr_matrix`.
It builds the tool's own kind of graph, and returns a function of no arguments: the part that is timed.
That function returns the vectors in the matrix's row order, or nothing if the job makes none.
Settings keep the names that the tool gives them.
"""


def is_weighted(matrix) -> bool:
    return bool((matrix.data != 1).any())


def edge_list(matrix) -> list[tuple[int, int, float]]:
    """Return each undirected edge once, with its weight."""
    entries = matrix.tocoo()
    once = entries.row <= entries.col
    return list(zip(*(part[once].tolist() for part in (entries.row, entries.col, entries.data)), strict=True))
