"""word2vec text: a line with the count and the width, then an id and its numbers on each line."""

import io
import re

import numpy as np
import polars as pl

from nodefold.data.embedding import Embedding
from nodefold.errors import InputError, counted
from nodefold.io.destination import replacing
from nodefold.io.sources import as_text, read_bytes, require_room_to_read
from nodefold.io.tables.footprint import require_room_for_vectors
from nodefold.io.tables.table import id_array
from nodefold.runtime import blocks, phase

_NUMBERS_PER_BLOCK = 2**21


def save(embedding: Embedding, path: str) -> None:
    """Write each number as the shortest text that reads back as the same float32."""
    count, width = embedding.vectors.shape
    with replacing(path) as file, phase("Writing", count) as advance:
        file.write(f"{count} {width}\n".encode())
        for rows in blocks(count, _NUMBERS_PER_BLOCK // max(width, 1) + 1):
            ids = pl.Series("id", embedding.nodes.take(rows).printed(), dtype=pl.String)
            frame = pl.from_numpy(embedding.vectors[rows], orient="row").insert_column(0, ids)
            text = io.BytesIO()
            frame.write_csv(text, include_header=False, separator=" ", quote_style="never")
            file.write(text.getbuffer())
            advance(frame.height)


def read(path: str) -> Embedding:
    """Read the vectors. The first line may be left out, as GloVe does."""
    data = read_bytes(path)
    if b"\0" in data[:4096] and re.match(rb"\d+ \d+\n", data):
        raise InputError(f"{path} is binary word2vec, which is read under the extension .bin.")
    data = as_text(data, path)
    if b"\t" in data or re.search(rb"  | \n|\n ", data[:65536]) or data.endswith((b"\n\n", b" ")):
        require_room_to_read(3 * len(data), path)
        data = re.sub(rb"(?m)^ | $", b"", re.sub(rb"[ \t]{2,}|\t", b" ", data)).rstrip()
    sizes = re.match(rb"(\d{1,18}) (\d{1,18})(?:\n|$)", data)
    skipped = int(sizes is not None)
    lines = io.BytesIO(data)
    width = len([lines.readline() for _ in range(skipped + 1)][-1].split()) - 1
    if width < 1 or (sizes and width != int(sizes[2])):
        raise _bad_line(data, path, skipped, int(sizes[2]) if sizes else 1)
    require_room_for_vectors(data, path, " ")
    frame = _parse(data, path, skipped, width)
    if sizes and frame.height != int(sizes[1]):
        raise InputError(
            f"{path}, line 1: it promises {int(sizes[1]):,} vectors, but {frame.height:,} follow."
        )
    return Embedding(id_array(frame["id"]), frame.drop("id").to_numpy(order="c", writable=True))


def _parse(data: bytes, path: str, skipped: int, width: int) -> pl.DataFrame:
    schema = {"id": pl.String} | {str(column): pl.Float32 for column in range(width)}
    try:
        frame = pl.read_csv(
            data, has_header=False, separator=" ", quote_char=None, schema=schema, skip_rows=skipped
        )
    except pl.exceptions.PolarsError:
        raise _bad_line(data, path, skipped, width) from None
    if any(frame.null_count().row(0)):
        raise _bad_line(data, path, skipped, width)
    return frame


def _bad_line(data: bytes, path: str, skipped: int, width: int) -> InputError:
    numbered = enumerate(io.BytesIO(data), 1)
    line = next((at for at, text in numbered if at > skipped and not _is_vector(text, width)), skipped + 1)
    return InputError(
        f"{path}, line {line}: expected an id and {counted(width, 'number')}, separated by spaces. "
        "A file is read as word2vec text unless its extension names another format."
    )


def _is_vector(line: bytes, width: int) -> bool:
    try:
        return len(np.array(line.rstrip(b"\n").split(b" ")[1:], dtype=np.float64)) == width
    except ValueError:
        return False
