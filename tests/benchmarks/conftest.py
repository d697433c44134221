import logging

import pytest


@pytest.fixture(autouse=True)
def _own_cache_and_log_level(monkeypatch, tmp_path):
    monkeypatch.setenv("NODEFOLD_BENCHMARK_CACHE", str(tmp_path / "cache"))
    log = logging.getLogger("nodefold")
    level = log.level
    yield
    log.setLevel(level)
