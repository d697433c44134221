"""Files of vectors: which module an extension names, and the checks that all formats share."""

import importlib
import os
from collections import Counter
from collections.abc import Iterable
from typing import Any, Protocol, cast

import numpy as np

from nodefold.embedding import Embedding
from nodefold.errors import InputError
from nodefold.ids import as_ids, printed_forms
from nodefold.io.destination import check_writable, output_extension
from nodefold.io.text import PathLike, extension, require_file
from nodefold.runtime.mapped import evicting

MODULES = {
    ".parquet": "parquet",
    ".npz": "npz",
    ".csv": "delimited",
    ".tsv": "delimited",
    ".emb": "word2vec",
    ".txt": "word2vec",
    ".bin": "word2vec_binary",
    ".nodefold": "native",
}


class VectorFormat(Protocol):
    """What a format's module has. One that cannot hold every id also has `check_ids(ids, path)`."""

    def read(self, path: str) -> Embedding: ...

    def save(self, embedding: Embedding, path: str) -> None: ...


def check_destination(path: PathLike, *, ids: Any = None, inputs: Iterable[Any] = ()) -> None:
    """Refuse, before the work, an output that could not be saved or that is one of the `inputs`."""
    suffix = output_extension(path, MODULES)
    check_writable(path, inputs)
    if ids is None or (ids := as_ids(ids)).dtype != object:
        return
    if suffix != ".nodefold":  # The others print their ids.
        require_distinct(printed_forms(ids), path)
    if check_ids := getattr(_format(suffix), "check_ids", None):
        check_ids(ids, os.fspath(path))


def require_distinct(forms: list[str], path: PathLike) -> None:
    if (repeated := _first_repeat(forms)) is not None:
        raise InputError(f"{path}: two nodes would both be written as {repeated!r}. Rename one of them.")


def save(embedding: Embedding, path: PathLike) -> None:
    """Write vectors in the format that the extension names."""
    check_destination(path, ids=embedding.ids)
    with evicting(embedding.vectors):
        _format(output_extension(path, MODULES)).save(embedding, os.fspath(path))


def load(path: PathLike, *, mmap: bool = False) -> Embedding:
    """Read vectors in the format that the extension names, or else as word2vec text. No pickle is loaded.

    A folder is read as the parts of a Parquet table. With `mmap`, the vectors of a .nodefold file stay on
    disk, read-only and unchecked.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     Embedding(["007", "7"], [[1, 0], [0, 1]]).save(f"{folder}/vectors.parquet")
    ...     load(f"{folder}/vectors.parquet")["007"].tolist()
    [1.0, 0.0]
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Vectors are a path or an Embedding(ids, vectors), not a {type(path).__name__}.")
    path, suffix = os.fspath(path), ".parquet" if os.path.isdir(path) else extension(path)
    if not os.path.isdir(path):
        require_file(path)
    if mmap:
        from nodefold.io.vectors import native

        return native.read(path, mmap=True)
    embedding = _format(suffix).read(path)
    if (repeated := _first_repeat(embedding.ids.tolist())) is not None:
        raise InputError(f"{path} has more than one vector for the id {repeated!r}.")
    if not (finite := np.isfinite(embedding.vectors).all(axis=1)).all():
        raise InputError(f"{path}: the vector of {embedding.ids[~finite].tolist()[0]!r} is not finite.")
    return embedding


def _format(suffix: str) -> VectorFormat:
    return cast(VectorFormat, importlib.import_module(f"{__name__}.{MODULES.get(suffix, 'word2vec')}"))


def _first_repeat(values: list[Any]) -> Any:
    return None if len(set(values)) == len(values) else Counter(values).most_common(1)[0][0]
