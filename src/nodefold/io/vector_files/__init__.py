"""Files of vectors: which module an extension names, and the checks that all formats share."""

import importlib
import os
from collections import Counter
from collections.abc import Iterable
from itertools import filterfalse
from typing import Any, Protocol, cast

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.ids import as_ids, printed_forms
from nodefold.errors import InputError
from nodefold.io.destination import check_writable, output_extension
from nodefold.io.text import PathLike, extension, require_file
from nodefold.runtime import blocks
from nodefold.runtime.mapped import evicting

MODULES = {
    ".parquet": "parquet",
    ".npz": "npz",
    ".csv": "csv",
    ".tsv": "csv",
    ".emb": "word2vec",
    ".txt": "word2vec",
    ".bin": "word2vec_binary",
    ".nodefold": "native",
}
_NUMBERS_PER_BLOCK = 2**22


class VectorFormat(Protocol):
    """What a format's module has. One that cannot hold every id also has `check_ids(ids, path)`."""

    def read(self, path: str) -> Embedding: ...

    def save(self, embedding: Embedding, path: str) -> None: ...


def check_destination(path: PathLike, *, ids: Any = None, inputs: Iterable[Any] = ()) -> None:
    """Refuse, before the work, an output that could not be saved or that is one of the `inputs`."""
    suffix = output_extension(path, MODULES)
    check_writable(path, inputs)
    if ids is None:
        return
    if repeated := _repeats(ids := as_ids(ids)):
        raise InputError(
            f"{path} cannot hold more than one vector for the id {repeated[0]!r}. Keep one of them."
        )
    if ids.dtype != object:
        return
    if suffix != ".nodefold":  # The others print their ids.
        check_printed_ids(printed_forms(ids), path)
    if check_ids := getattr(_format(suffix), "check_ids", None):
        check_ids(ids, os.fspath(path))


def check_printed_ids(forms: list[str], path: PathLike) -> None:
    """Refuse ids that could not be told apart as text, or that UTF-8 cannot hold."""
    if repeated := _repeats(np.array(forms, object)):
        raise InputError(f"{path}: two nodes would both be written as {repeated[0]!r}. Rename one of them.")
    try:
        for form in filterfalse(str.isascii, forms):
            form.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{path} cannot hold the id {error.object!r}, which is not valid Unicode. Rename the node."
        ) from None


def save(embedding: Embedding, path: PathLike) -> None:
    """Write vectors in the format that the extension names. What `load` would refuse is refused here."""
    check_destination(path, ids=embedding.ids)
    suffix = output_extension(path, MODULES)
    if not embedding.vectors.size and suffix not in (".nodefold", ".npz"):
        raise InputError(
            f"{path} cannot hold an embedding without nodes or dimensions. Use .nodefold or .npz."
        )
    _require_finite(embedding, path)
    with evicting(embedding.vectors):
        _format(suffix).save(embedding, os.fspath(path))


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
        from nodefold.io.vector_files import native

        return native.read(path, mmap=True)
    embedding = _format(suffix).read(path)
    if repeated := _repeats(embedding.ids):
        raise InputError(f"{path} has more than one vector for the id {repeated[0]!r}.")
    _require_finite(embedding, path)
    return embedding


def _format(suffix: str) -> VectorFormat:
    return cast(VectorFormat, importlib.import_module(f"{__name__}.{MODULES.get(suffix, 'word2vec')}"))


def _repeats(ids: np.ndarray) -> list[Any]:
    """Return the ids that occur more than once."""
    if ids.dtype != object:
        ascending = ids if (ids[:-1] <= ids[1:]).all() else np.sort(ids)
        return ascending[1:][ascending[1:] == ascending[:-1]].tolist()
    listed = ids.tolist()
    return [] if len(set(listed)) == len(listed) else [node for node, n in Counter(listed).items() if n > 1]


def _require_finite(embedding: Embedding, path: PathLike) -> None:
    """This outruns timed eviction, so a mapped array's pages are handed back after each block."""
    for rows in blocks(len(embedding), 1 + _NUMBERS_PER_BLOCK // max(embedding.dimensions, 1)):
        with evicting(embedding.vectors):
            finite = np.isfinite(embedding.vectors[rows])
        if not finite.all():
            node = embedding.ids[rows][~finite.all(axis=1)].tolist()[0]
            raise InputError(
                f"{path}: the vector of {node!r} is not finite. Leave it out, or set it to zero."
            )
