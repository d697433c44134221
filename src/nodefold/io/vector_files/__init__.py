"""Files of vectors: which module an extension names, and the checks that all formats share."""

import os
import re
from collections.abc import Iterable
from itertools import filterfalse
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.metric import METRIC_NAMES
from nodefold.data.nodes import Nodes
from nodefold.errors import InputError
from nodefold.io.boundary import call, call_here
from nodefold.io.destination import check_writable, output_extension
from nodefold.io.inputs import PathLike
from nodefold.io.text import extension, require_file
from nodefold.io.vector_files import native, npz
from nodefold.runtime import blocks, log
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
_WITH_METADATA = (".parquet", ".npz", ".nodefold")
_NUMBERS_PER_BLOCK = 2**22
_WITHOUT_POLARS = ("native.read", "native.save", "npz.read", "npz.save", "word2vec_binary.save")


def check_destination(
    path: PathLike, *, ids: Nodes | np.ndarray | None = None, inputs: Iterable[Any] = ()
) -> None:
    """Refuse, before the work, an output that could not be saved or that is one of the `inputs`."""
    module = MODULES[output_extension(path, MODULES)]
    check_writable(path, inputs)
    if ids is None:
        return
    nodes = Nodes.of(ids)
    if repeated := nodes.repeats():
        raise InputError(
            f"{path} cannot hold more than one vector for the id {repeated[0]!r}.", "Keep one of them."
        )
    if module == "native":
        native.check_nodes(nodes)
    elif not nodes.are_integers:
        check_printed_ids(forms := nodes.printed(), path)
        if module == "npz":
            npz.check_forms(forms, path)
        elif module.startswith("word2vec"):
            _check_words(forms, path)


def _check_words(forms: list[str], path: PathLike) -> None:
    if "" in forms or re.search(r"[\s\0]", "".join(forms)):
        unfit = next(form for form in forms if not re.fullmatch(r"[^\s\0]+", form))
        raise InputError(
            f"{path}: word2vec cannot hold the id {unfit!r}, since white space ends an id there.",
            "Use .parquet or .npz.",
        )


def check_printed_ids(forms: list[str], path: PathLike) -> None:
    """Refuse ids that could not be told apart as text, or that UTF-8 cannot hold."""
    if repeated := Nodes(np.array(forms, object)).repeats():
        raise InputError(
            f"{path}: two nodes would both be written as {repeated[0]!r}.", "Rename one of them."
        )
    try:
        for form in filterfalse(str.isascii, forms):
            form.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{path} cannot hold the id {error.object!r}, which is not valid Unicode.", "Rename the node."
        ) from None


def save(embedding: Embedding, path: PathLike) -> None:
    """Write vectors in the format that the extension names. What `load` would refuse is refused here."""
    check_destination(path, ids=embedding.nodes)
    suffix = output_extension(path, MODULES)
    if not embedding.vectors.size and suffix not in (".nodefold", ".npz"):
        raise InputError(
            f"{path} cannot hold an embedding without nodes or dimensions.", "Use .nodefold or .npz."
        )
    _require_finite(embedding, path)
    with evicting(embedding.vectors):
        _run(suffix, "save", embedding, os.fspath(path))
    if embedding.metric != "cosine" and suffix not in _WITH_METADATA:
        log.warning(
            f"{path} cannot record that these vectors are scored by {METRIC_NAMES[embedding.metric]}, so "
            "nodefold will compare them by cosine when it opens them. Use .parquet, .npz or .nodefold to keep it."
        )


def load(path: PathLike, *, mmap: bool = False) -> Embedding:
    """Read vectors that nodefold or another tool saved. No pickle is loaded.

    Parameters
    ----------
    path : str or path
        The extension names the format, as for `Embedding.save`. A file with any other extension is read as word2vec
        text, and a folder as the parts of a Parquet table.
    mmap : bool, default False
        Leave the vectors of a .nodefold file on disk. They are then read-only, and are not checked.

    Returns
    -------
    Embedding

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     Embedding(["007", "7"], [[1, 0], [0, 1]]).save(f"{folder}/vectors.parquet")
    ...     load(f"{folder}/vectors.parquet")["007"].tolist()
    [1.0, 0.0]
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Vectors are a path or an Embedding(ids, vectors), not a {type(path).__name__}.")
    path = os.fspath(path)
    suffix = ".parquet" if os.path.isdir(path) else extension(path)
    if not os.path.isdir(path):
        require_file(path)
    if mmap:
        return native.read(path, mmap=True)
    embedding = _run(suffix, "read", path)
    if repeated := embedding.nodes.repeats():
        raise InputError(f"{path} has more than one vector for the id {repeated[0]!r}.")
    _require_finite(embedding, path)
    return embedding


def _run(suffix: str, job: str, *arguments: Any) -> Any:
    """Call the `read` or `save` of the module that an extension names."""
    function = f"{MODULES.get(suffix, 'word2vec')}.{job}"
    run = call_here if function in _WITHOUT_POLARS else call
    return run(f"vector_files.{function}", *arguments)


def _require_finite(embedding: Embedding, path: PathLike) -> None:
    """Refuse NaN and infinity. A mapped array's pages are released after each block, or they would pile up."""
    for rows in blocks(len(embedding), 1 + _NUMBERS_PER_BLOCK // max(embedding.dimensions, 1)):
        with evicting(embedding.vectors):
            finite = np.isfinite(embedding.vectors[rows])
        if not finite.all():
            node = embedding.nodes.id_at(rows.start + np.argmin(finite.all(axis=1)))
            raise InputError(
                f"{path}: the vector of {node!r} is not finite.", "Leave it out, or set it to zero."
            )
