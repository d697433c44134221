"""A log filter, so that many fits of one graph give each notice only once."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from nodefold.runtime import log


@contextmanager
def notices_once() -> Iterator[None]:
    """Let each distinct message through once."""
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        before = len(seen)
        seen.add(record.getMessage())
        return len(seen) > before

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)
