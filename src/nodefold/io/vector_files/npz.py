"""NumPy archives of `ids` and `vectors`, which open without pickle."""

import json
import zipfile
from typing import IO

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.nodes import Nodes
from nodefold.errors import InputError
from nodefold.io.destination import replacing
from nodefold.io.inputs import PathLike
from nodefold.io.sources import refusing, require_room_to_read
from nodefold.io.vector_files.metadata import describe, restore, to_json
from nodefold.runtime import blocks
from nodefold.runtime.limits import fits_in_memory, shown_size

_KEYS = (("ids", "vectors"), ("IDs", "data"))  # Ours, and PecanPy's.
_GROWTH = 1.5  # Vectors of float64 are converted.
_CHARACTER_BYTES = 4
_BLOCK_BYTES = 2**24
# NumPy pads every id to the longest. That is refused where it makes a large array that is nearly all padding.
_LARGE_BYTES = 2**27
_MAX_PADDING = 100


def check_forms(forms: list[str], path: PathLike) -> None:
    """Refuse printed ids that an array of NumPy's text would change, or make very large."""
    if cut := next((form for form in forms if form.endswith("\0")), None):
        raise InputError(f"{path}: NumPy would drop the NUL at the end of the id {cut!r}.", "Use .parquet.")
    longest = max(forms, key=len, default="")
    size = _CHARACTER_BYTES * len(longest) * len(forms)
    is_mostly_padding = len(longest) * len(forms) > _MAX_PADDING * sum(map(len, forms))
    if size > _LARGE_BYTES and (is_mostly_padding or not fits_in_memory(size)):
        raise InputError(
            f"{path}: NumPy pads every id to the longest, which has {len(longest):,} characters and starts with "
            f"{longest[:20]!r}, so the ids would take {shown_size(size)}.",
            "Use .parquet or .nodefold.",
        )


def save(embedding: Embedding, path: str) -> None:
    nodes = embedding.nodes
    arrays = {"ids": nodes.keys if nodes.are_integers else nodes.printed(), "vectors": embedding.vectors}
    if nodes.kind_names:  # `ids` has user:7, and these two arrays bring back ("user", 7).
        arrays["sides"], arrays["side_ids"] = nodes.columns().values()
    arrays["metadata"] = np.array(to_json(describe(embedding)))
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            # An entry without a date, so that the same vectors make the same file.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as entry:
                if isinstance(array, list):
                    _write_text(entry, array)
                else:
                    np.lib.format.write_array(entry, array, allow_pickle=False)


def read(path: str) -> Embedding:
    with refusing(path, "an .npz of vectors"), open(path, "rb") as file:
        archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
        keys = next((keys for keys in _KEYS if set(keys) <= set(archive.files)), None)
        if keys is None:
            raise InputError(f"{path} has {', '.join(archive.files) or 'nothing'}, not ids and vectors.")
        require_room_to_read(
            _GROWTH * sum(member.file_size for member in zipfile.ZipFile(file).infolist()), path
        )
        if {"sides", "side_ids"} <= set(archive.files):
            nodes = Nodes.of_kinds(archive["sides"].tolist(), archive["side_ids"])
        else:
            ids = archive[keys[0]]
            nodes = Nodes.of(ids.astype(str) if ids.dtype.kind == "S" else ids)
        described = json.loads(archive["metadata"].item()) if "metadata" in archive.files else {}
        return restore(nodes, archive[keys[1]], described)


def _write_text(entry: IO[bytes], texts: list[str]) -> None:
    """Write what `write_array` would, padding only one block at a time."""
    dtype = np.dtype((str, max(1, max(map(len, texts), default=0))))
    header = {"descr": dtype.str, "fortran_order": False, "shape": (len(texts),)}
    np.lib.format.write_array_header_1_0(entry, header)
    for rows in blocks(len(texts), 1 + _BLOCK_BYTES // dtype.itemsize):
        entry.write(np.array(texts[rows], dtype).tobytes())
