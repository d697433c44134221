import pytest

from nodefold.io import read_graph


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a graph file."""

    def read(content, name="edges.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_graph(tmp_path / name, **options)

    return read
