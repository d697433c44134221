"""word2vec binary: a line with the count and the width, then each id, a space and its float32 values."""

import re

import numpy as np
import polars as pl

from nodefold.data.embedding import Embedding
from nodefold.io.destination import replacing
from nodefold.io.sources import read_bytes, refusing
from nodefold.io.tables.table import id_array


def save(embedding: Embedding, path: str) -> None:
    rows = zip(embedding.nodes.printed(), embedding.vectors.astype("<f4", copy=False), strict=True)
    with replacing(path) as file:
        file.write(f"{len(embedding)} {embedding.dimensions}\n".encode())
        file.writelines(b"%b %b\n" % (form.encode(), vector.tobytes()) for form, vector in rows)


def read(path: str) -> Embedding:
    data = read_bytes(path)
    with refusing(path, "word2vec binary"):
        forms, vectors = _parse(data)
    return Embedding(id_array(pl.Series(forms, dtype=pl.String)), vectors)


def _parse(data: bytes) -> tuple[list[str], np.ndarray]:
    """Return ids and vectors. The line end after a vector is optional: word2vec writes one, and gensim does not."""
    if not (sizes := re.match(rb"(\d{1,18}) (\d{1,18})\r?\n", data)):
        raise ValueError("its first line is not a count and a width")
    count = int(sizes[1])
    width = int(sizes[2])
    at = sizes.end()
    if not width or count * (4 * width + 2) > len(data):
        raise ValueError(f"it is too short for {count:,} vectors of {width:,}")
    if re.compile(rb"\S+(?: [-+.\deE]+){%d} ?\r?\n" % width).match(data, at) and data.isascii():
        raise ValueError("it is text, so rename it to .txt")
    forms = []
    vectors = np.empty((count, width), np.float32)
    for row in range(count):
        space = data.index(b" ", at)
        forms.append(data[at:space].removeprefix(b"\n").decode())
        vectors[row] = np.frombuffer(data, "<f4", width, space + 1)
        at = space + 1 + 4 * width
    if data[at:].strip():
        raise ValueError(f"there is more after its {count:,} vectors")
    return forms, vectors
