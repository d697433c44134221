"""The named vectors, from any tool, that a comparison scores beside its own fits."""

import os
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from nodefold.data.embedding import Embedding
from nodefold.errors import InputError, option_name
from nodefold.io import VectorsLike

GivenVectors: TypeAlias = VectorsLike | Iterable[VectorsLike] | Mapping[str, VectorsLike]


def named_vectors(vectors: GivenVectors | None) -> list[tuple[str, VectorsLike]]:
    """Return each source with its name: its key, its path, or else its place. Files are read only when scored."""
    if vectors is None:
        return []
    if isinstance(vectors, Mapping):
        named = [(str(name), source) for name, source in vectors.items()]
    else:
        listed = (
            [vectors]
            if isinstance(vectors, Embedding | str) or not isinstance(vectors, Iterable)
            else vectors
        )
        named = [
            (os.fspath(source) if isinstance(source, str | os.PathLike) else f"vectors {place}", source)
            for place, source in enumerate(listed, 1)
        ]
    for _, source in named:
        if not isinstance(source, Embedding | str | os.PathLike):
            problem = f"{option_name('vectors')} takes embeddings or paths, not a {type(source).__name__}."
            raise InputError(problem, "Wrap a matrix as Embedding(ids, matrix).", "vectors")
    return named
