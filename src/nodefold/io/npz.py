"""NumPy archives of `ids` and `vectors`, which open without pickle."""

import zipfile
import zlib
from typing import BinaryIO

import numpy as np

from nodefold.embedding import Embedding
from nodefold.errors import InputError
from nodefold.ids import pair_up, printed_forms, split_pairs

_KEYS = (("ids", "vectors"), ("IDs", "data"))  # Ours, and PecanPy's.


def check_ids(forms: list[str], path: str) -> None:
    if cut := next((form for form in forms if form.endswith("\0")), None):
        raise InputError(f"{path}: NumPy would drop the NUL at the end of the id {cut!r}. Use .parquet.")


def write(embedding: Embedding, file: BinaryIO) -> None:
    arrays = {"ids": _storable(embedding.ids), "vectors": embedding.vectors}
    if pairs := split_pairs(embedding.ids):  # `ids` has user:7; these two bring back ("user", 7).
        arrays |= {"sides": np.array(pairs[0]), "side_ids": _storable(pairs[1])}
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            # An entry without a date, so that the same vectors make the same file.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)


def read(path: str) -> Embedding:
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            keys = next((keys for keys in _KEYS if set(keys) <= set(archive.files)), None)
            if keys is None:
                raise ValueError(f"it has {', '.join(archive.files) or 'nothing'}, not ids and vectors")
            ids = archive[keys[0]]
            if {"sides", "side_ids"} <= set(archive.files):
                ids = pair_up(archive["sides"].tolist(), archive["side_ids"])
            return Embedding(ids.astype(str) if ids.dtype.kind == "S" else ids, archive[keys[1]])
    except (OSError, EOFError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read as an .npz of vectors: {error}") from None


def _storable(ids: np.ndarray) -> np.ndarray:
    return np.array(printed_forms(ids), dtype=str) if ids.dtype == object else ids
