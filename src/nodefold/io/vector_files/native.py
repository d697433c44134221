"""The .nodefold format, which loses nothing. Its layout is in docs/files.md."""

import functools
import json
import math
import operator
import os
import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.nodes import Nodes
from nodefold.errors import InputError, option_name
from nodefold.io.destination import replacing
from nodefold.io.sources import refusing
from nodefold.io.vector_files.metadata import describe, restore, to_json
from nodefold.runtime import blocks
from nodefold.runtime.limits import require_room
from nodefold.runtime.mapped import evicting

FORMAT_VERSION = 1

_MAGIC = b"NODEFOLD"
_PREFIX = struct.Struct("<8sIIQ")  # The magic, the format version, and the header's CRC-32 and length.
_ALIGNMENT = 64
_JSON_GROWTH = 16  # From ids as JSON to Python's objects.
_PLAIN_KINDS = "biufcSU"


def check_nodes(nodes: Nodes) -> None:
    """Refuse ids that JSON cannot hold."""
    if not nodes.key_types <= {int, str}:
        encode_ids(nodes)


def save(embedding: Embedding, path: str) -> None:
    arrays = {"vectors": embedding.vectors, "ids": encode_ids(embedding.nodes)}
    arrays |= {f"state/{name}": array for name, array in embedding.state.items()}
    arrays = {name: _storable(array, name) for name, array in arrays.items()}
    entries = {}
    offset = 0
    for name, array in arrays.items():
        checksum = functools.reduce(lambda crc, piece: zlib.crc32(piece, crc), _pieces(array), 0)
        entries[name] = {"dtype": array.dtype.str, "shape": array.shape, "offset": offset, "crc32": checksum}
        offset = _aligned(offset + array.nbytes)
    header = to_json(describe(embedding) | {"arrays": entries}).encode()
    header = header.ljust(_aligned(_PREFIX.size + len(header)) - _PREFIX.size)
    with replacing(path) as file:
        file.write(_PREFIX.pack(_MAGIC, FORMAT_VERSION, zlib.crc32(header), len(header)) + header)
        for array in arrays.values():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            file.writelines(_pieces(array))


def read(path: str, mmap: bool = False) -> Embedding:
    with refusing(path, "a .nodefold file"), open(path, "rb") as file:
        header = _read_header(file, path)
        start = file.tell()
        arrays = {
            name: _read_array(file, start, name, entry, mmap and name == "vectors")
            for name, entry in header["arrays"].items()
        }
        state = {name.removeprefix("state/"): arrays[name] for name in arrays if name.startswith("state/")}
        return restore(decode_ids(arrays["ids"]), arrays["vectors"], header, state)


def _read_header(file: BinaryIO, path: str) -> dict[str, Any]:
    magic, version, checksum, length = _PREFIX.unpack(file.read(_PREFIX.size).ljust(_PREFIX.size, b"\0"))
    if magic != _MAGIC or not version:
        raise ValueError("it does not start as one")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} is in format version {version}, which is newer than this nodefold reads ({FORMAT_VERSION}).",
            "Upgrade nodefold.",
        )
    header = file.read(min(length, os.fstat(file.fileno()).st_size))
    if len(header) != length or zlib.crc32(header) != checksum:
        raise ValueError("its header fails its checksum")
    return json.loads(header)


def _read_array(file: BinaryIO, start: int, name: str, entry: dict[str, Any], mapped: bool) -> np.ndarray:
    dtype = np.dtype(entry["dtype"])
    shape = tuple(entry["shape"])
    offset = start + entry["offset"]
    size = math.prod(shape) * dtype.itemsize
    if dtype.kind not in _PLAIN_KINDS:
        raise ValueError(f"{name} has the type {dtype}")
    if offset + size > os.fstat(file.fileno()).st_size:
        raise ValueError(f"it ends before {name} does")
    if mapped and size:
        return np.memmap(file, dtype, "r", offset, shape)
    growth = _JSON_GROWTH if dtype == np.uint8 else 1
    remedy = f"Raise {option_name('memory')}, or use load(path, mmap=True)."
    require_room(growth * size, f"Loading {name}", remedy)
    array = np.empty(shape, dtype)
    file.seek(offset)
    file.readinto(_bytes(array))  # type: ignore[attr-defined]
    if zlib.crc32(_bytes(array).data) != entry["crc32"]:
        raise ValueError(f"the checksum of {name} is wrong")
    return array


def _aligned(offset: int) -> int:
    return offset + -offset % _ALIGNMENT


def _bytes(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1).view(np.uint8)


def _pieces(array: np.ndarray) -> Iterator[memoryview]:
    """Yield an array's bytes in pieces. A mapped array's pages are released after each, or they would pile up."""
    for part in blocks(array.nbytes, 2**24):
        with evicting(array):
            yield _bytes(array)[part].data


def _storable(values: Any, name: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in _PLAIN_KINDS:
        raise InputError(f"{name} holds {array.dtype}, but only arrays of numbers or text can be saved.")
    return np.asarray(array, array.dtype.newbyteorder("<"), order="C")


def encode_ids(ids: Nodes | np.ndarray) -> np.ndarray:
    """Return integers as they are, and other ids as the bytes of a JSON list, in which a tuple is a list."""
    nodes = Nodes.of(ids)
    if nodes.are_integers:
        return nodes.keys
    encode = json.JSONEncoder(default=_encode_id).encode
    if not nodes.kind_names:
        return np.frombuffer(encode(nodes.keys.tolist()).encode(), np.uint8)
    starts = np.array([f"[{encode(name)}, " for name in nodes.kind_names], object)[nodes.kinds]
    keys = (str(key) if type(key) is int else encode(key) for key in nodes.keys.tolist())
    return np.frombuffer(f"[{'], '.join(map(operator.add, starts, keys))}]]".encode(), np.uint8)


def _encode_id(node: Any) -> Any:
    if isinstance(node, bytes):
        return {"bytes": node.hex()}
    if isinstance(node, frozenset):
        return {"frozenset": sorted(node, key=repr)}
    if isinstance(node, np.number | np.bool_):
        return node.item()
    raise InputError(
        f".nodefold cannot hold the id {node!r}, a {type(node).__name__}.", "Use .parquet, which prints it."
    )


def decode_ids(array: np.ndarray) -> Any:
    return list(map(_decode_id, json.loads(array.tobytes()))) if array.dtype == np.uint8 else array


def _decode_id(value: Any) -> Any:
    if isinstance(value, dict):
        return (
            bytes.fromhex(value["bytes"]) if "bytes" in value else frozenset(_decode_id(value["frozenset"]))
        )
    return tuple(map(_decode_id, value)) if isinstance(value, list) else value
