import numpy as np
import pytest

from nodefold.runtime.cluster.spares import Spares


@pytest.fixture
def spares():
    spares = Spares()
    spares.keep(2**16)
    return spares


def leave(spares, rows):
    spares.take(rows, 16).fill(7)


def test_blocks_share_what_a_strip_left_and_never_overlap(spares):
    leave(spares, 100)
    pieces = [spares.take(30, 16) for _ in range(4)]
    assert [piece.all() for piece in pieces] == [True, True, True, False]
    assert not any(np.shares_memory(a, b) for at, a in enumerate(pieces) for b in pieces[:at])
    assert not any(piece.ctypes.data % 64 for piece in pieces)


def test_a_buffer_returns_only_when_its_last_view_goes(spares):
    leave(spares, 100)
    view = spares.take(60, 16)[:, :4]
    assert not (other := spares.take(100, 16)).any()
    del view
    assert spares.take(100, 16).all()
    assert not other.any()


def test_no_more_is_kept_than_allowed(spares):
    leave(spares, 2000)
    assert not spares.take(2000, 16).any()
    leave(spares, 100)
    spares.keep(0)
    assert not spares.take(100, 16).any()
