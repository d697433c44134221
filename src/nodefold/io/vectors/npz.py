"""NumPy archives of `ids` and `vectors`, which open without pickle."""

import json
import zipfile

import numpy as np

from nodefold.embedding import Embedding
from nodefold.errors import InputError
from nodefold.ids import pair_up, printed_forms, split_pairs
from nodefold.io.destination import replacing
from nodefold.io.sources import refusing
from nodefold.io.vectors.metadata import describe, restore, to_json

_KEYS = (("ids", "vectors"), ("IDs", "data"))  # Ours, and PecanPy's.


def check_ids(ids: np.ndarray, path: str) -> None:
    if cut := next((form for form in printed_forms(ids) if form.endswith("\0")), None):
        raise InputError(f"{path}: NumPy would drop the NUL at the end of the id {cut!r}. Use .parquet.")


def save(embedding: Embedding, path: str) -> None:
    arrays = {"ids": _storable(embedding.ids), "vectors": embedding.vectors}
    if pairs := split_pairs(embedding.ids):  # `ids` has user:7; these two bring back ("user", 7).
        arrays |= {"sides": np.array(pairs[0]), "side_ids": _storable(pairs[1])}
    arrays["metadata"] = np.array(to_json(describe(embedding)))
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            # An entry without a date, so that the same vectors make the same file.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)


def read(path: str) -> Embedding:
    with refusing(path, "an .npz of vectors"), open(path, "rb") as file:
        archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
        keys = next((keys for keys in _KEYS if set(keys) <= set(archive.files)), None)
        if keys is None:
            raise InputError(f"{path} has {', '.join(archive.files) or 'nothing'}, not ids and vectors.")
        ids = archive[keys[0]]
        if {"sides", "side_ids"} <= set(archive.files):
            ids = pair_up(archive["sides"].tolist(), archive["side_ids"])
        described = json.loads(archive["metadata"].item()) if "metadata" in archive.files else {}
        return restore(ids.astype(str) if ids.dtype.kind == "S" else ids, archive[keys[1]], described)


def _storable(ids: np.ndarray) -> np.ndarray:
    return np.array(printed_forms(ids), dtype=str) if ids.dtype == object else ids
