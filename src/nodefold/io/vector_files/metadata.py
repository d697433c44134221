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
        "metric": embedding.metric,
    } | ({"source_width": embedding.source_width} if embedding.source_width else {})


def to_json(value: Any) -> str:
    """Return JSON, with NumPy's values as plain ones, and any other object as it prints."""
    return json.dumps(value, default=lambda item: item.tolist() if hasattr(item, "tolist") else str(item))


def restore(ids: Any, vectors: Any, described: dict[str, Any], state: Any = None) -> Embedding:
    """Return an embedding with the metadata that `describe` returned."""
    method, parameters, reading = map(described.get, ("method", "parameters", "reading"))
    width = described.get("source_width")
    embedding = Embedding(ids, vectors, method, parameters, reading=reading, state=state, source_width=width)
    # Version 0.1.0 recorded no metric. One half of HOPE's vectors, saved alone, is narrower than `dimensions`.
    is_hope = method == "hope" and embedding.parameters.get("dimensions") == embedding.dimensions
    embedding.metric = described.get("metric", "source_target" if is_hope else "cosine")
    return embedding
