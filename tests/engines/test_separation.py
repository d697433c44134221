"""Mistakes that PyTorch's CPU device forgives and a GPU does not: host and device data in one operation."""

import numpy as np
import pytest
from graphs import from_dense, planted

import nodefold as nf
from nodefold.methods import METHODS

torch = pytest.importorskip("torch", reason="PyTorch is absent; install the gpu extra")
from torch.utils._pytree import tree_leaves  # noqa: E402

from nodefold.runtime.torch_device import Device  # noqa: E402

ONLY_ON_THE_HOST = {"numpy", "__array__", "__buffer__"}


class NoHostData(torch.overrides.TorchFunctionMode):
    crossing, calls = False, 0

    def __torch_function__(self, function, types, arguments=(), options=None):
        self.calls += 1
        if not self.crossing:
            assert function.__name__ not in ONLY_ON_THE_HOST
            for value in tree_leaves((arguments, options)):
                assert not isinstance(value, np.ndarray), f"{function.__name__} got a NumPy array"
                assert not (isinstance(value, torch.Tensor) and value.is_meta), (
                    "a tensor was made with no device"
                )
        return function(*arguments, **options or {})


@pytest.fixture(autouse=True)
def _separate_device(monkeypatch):
    """Data may cross only through `Device`, and a tensor made without naming the device lands elsewhere."""
    mode = NoHostData()

    def allow(method):
        def crossing(*arguments):
            mode.crossing = True
            try:
                return method(*arguments)
            finally:
                mode.crossing = False

        return crossing

    for name in ("put", "get", "staging"):
        monkeypatch.setattr(Device, name, allow(getattr(Device, name)))
    with torch.device("meta"), mode:
        yield
    assert mode.calls > 10


@pytest.fixture
def graph():
    return from_dense(planted(size=10, weighted=True)[0])


@pytest.mark.parametrize("method", [name for name, method in METHODS.items() if method.abilities.gpu])
def test_every_method(method, graph, monkeypatch):
    monkeypatch.setattr("nodefold.engines.linalg.torch_sums._LONGEST", 4)
    monkeypatch.setattr("nodefold.engines.skipgram.torch_learner._FEWEST_ROUNDS", 3)
    once = {"epochs": 1} if hasattr(METHODS[method], "epochs") else {}
    assert nf.embed(graph, method, dimensions=8, device="torch-cpu", **once).vectors.any(axis=1).all()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    "bias", [{"p": 0.1, "q": 50}, {"p": 500, "q": 500}, {"q": 0.1, "extend": True}], ids=str
)
def test_every_way_to_step(bias, directed):
    matrix = planted(size=10, weighted=True)[0]
    graph = from_dense(np.triu(matrix) if directed and "extend" not in bias else matrix)
    assert len(list(nf.random_walks(graph, walk_length=5, device="torch-cpu", **bias))) == 400


def test_the_sketch_enhance_and_similar(graph):
    embedding = nf.embed(graph, "netmf", dimensions=8, exact=False, rank=8, device="torch-cpu")
    assert len(nf.similar(nf.enhance(embedding, graph, device="torch-cpu"), k=2, device="torch-cpu")) == 80
