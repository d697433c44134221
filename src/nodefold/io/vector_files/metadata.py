"""How vectors were made, as the JSON that .nodefold, .parquet and .npz keep beside them."""

import json
from typing import Any

from nodefold import __version__
from nodefold.data.embedding import Embedding


def describe(embedding: Embedding) -> dict[str, Any]:
    return {
        "version": __version__,
        "method": embedding.method,
        "parameters": embedding.parameters,
        "reading": embedding.reading,
    }


def to_json(value: Any) -> str:
    """Return JSON, with NumPy's values as plain ones, and any other object as it prints."""
    return json.dumps(value, default=lambda item: item.tolist() if hasattr(item, "tolist") else str(item))


def restore(ids: Any, vectors: Any, described: dict[str, Any], state: Any = None) -> Embedding:
    """Return an embedding with the metadata that `describe` returned."""
    method, parameters, reading = map(described.get, ("method", "parameters", "reading"))
    return Embedding(ids, vectors, method, parameters, reading=reading, state=state)
