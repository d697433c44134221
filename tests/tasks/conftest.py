from pathlib import Path

import pytest


@pytest.fixture
def written(monkeypatch, tmp_path):
    """Work in a scratch folder, and return the function that writes a file there."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        Path(name).write_text(text)
        return name

    return write
