"""What every method shares: scikit-learn's conventions, and the steps around a fit."""

import difflib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import Field, dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar, dataclass_transform

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.errors import InputError
from nodefold.fitting.components import in_main_component
from nodefold.io import as_graph
from nodefold.runtime import log, threads
from nodefold.runtime.cluster import Cluster, connected
from nodefold.runtime.device import DEVICE_HELP, on_device, open_device
from nodefold.runtime.limits import budget
from nodefold.runtime.parameters import checked_values, param
from nodefold.runtime.scratch import Scratch

if TYPE_CHECKING:
    from nodefold.runtime.torch_device import Device

MAX_DIMENSIONS = 8192
_OPERATIONAL = ("workers", "memory", "scratch", "checkpoint", "client")

Class = TypeVar("Class", bound=type)


@dataclass_transform(kw_only_default=True, eq_default=False)
def estimator(cls: Class) -> Class:
    """Turn a class's `param` fields into keyword parameters, stored as given."""
    return dataclass(kw_only=True, eq=False, repr=False)(cls)  # type: ignore[return-value]


@estimator
class Configured:
    """Parameters, by scikit-learn's conventions."""

    name: ClassVar[str]
    _uses_cluster: ClassVar[bool] = False
    _uses_gpu: ClassVar[bool] = False

    seed: int = param(0, "The same seed gives the same bytes.", low=0, flags=("--random_state",))
    workers: int | None = param(
        None, "Threads; the result does not depend on it. Default, or 0: all usable cores.", low=0
    )
    device: str = param("cpu", DEVICE_HELP)
    client: str | None = param(
        None,
        "A Dask scheduler's address, to run on its workers. In Python also a Client.",
        flags=("--scheduler",),
    )
    preset: Literal["paper"] | None = param(None, "Use the published values for the parameters not given.")

    def __new__(cls, *positional: Any, **given: Any) -> Self:
        cls._refuse_unknown(given)
        self = super().__new__(cls)
        self.__dict__["_given"] = frozenset(given)
        return self

    def __post_init__(self) -> None:
        self._unset = frozenset(self.get_params()) - self.__dict__.pop("_given")
        self._follow_preset()

    def __setattr__(self, name: str, value: Any) -> None:
        """Set an attribute. A parameter that was ever set keeps its value when the preset changes."""
        super().__setattr__(name, value)
        if name in self.__dict__.get("_unset", ()):
            self._unset -= {name}
        if name == "preset" and "_unset" in self.__dict__:
            self._follow_preset()

    def __sklearn_clone__(self) -> Self:
        """Return an unfitted copy in which the parameters that were never set still follow the preset."""
        return type(self)(
            **{name: value for name, value in self.get_params().items() if name not in self._unset}
        )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name."""
        return {declared.name: getattr(self, declared.name) for declared in fields(self)}

    def set_params(self, **given: Any) -> Self:
        """Change parameters, and return self."""
        self._refuse_unknown(given)
        for name, value in given.items():
            setattr(self, name, value)
        return self

    def resolved_params(self) -> dict[str, Any]:
        """Check the parameters, and return those that the result depends on."""
        if self.client is not None and not self._uses_cluster:
            raise InputError(
                f"{self.name} cannot use a cluster. auto, prone, sepne, nystrom, enhance and walks can."
            )
        values = {name: value for name, value in checked_values(self).items() if name not in _OPERATIONAL}
        if (device := str(values.pop("device"))) == "cpu":
            return values
        if not self._uses_gpu:
            raise InputError(f"{self.name} has no GPU path, so its device must be cpu, not {device!r}.")
        if self.client is not None:
            raise InputError("A cluster's workers run on their CPUs. Give --device or --scheduler, not both.")
        open_device(device)
        return values | {"device": device}

    def __repr__(self) -> str:
        shown = {declared.name: repr(getattr(self, declared.name)) for declared in fields(self)}
        changed = [f"{f.name}={shown[f.name]}" for f in fields(self) if shown[f.name] != repr(f.default)]
        return f"{type(self).__name__}({', '.join(changed)})"

    @contextmanager
    def _using(self, values: dict[str, Any]) -> Iterator[None]:
        """Run the body with these parameters. Checked ones are plain, where NumPy's small integers would overflow."""
        given = self.get_params()
        self.__dict__.update(values)
        try:
            yield
        finally:
            self.__dict__.update(given)

    def _follow_preset(self) -> None:
        for declared in fields(self):
            if declared.name in self._unset:
                self.__dict__[declared.name] = _preset_value(declared, self.preset)

    def _changed(self, names: Iterable[str]) -> list[str]:
        """Return those of the parameters whose value is neither the default nor the paper's."""
        declared = {each.name: each for each in fields(self)}
        usual = {
            name: [_preset_value(declared[name], preset) for preset in (None, self.preset)] for name in names
        }
        return [name for name, values in usual.items() if getattr(self, name) not in values]

    def _refuse_ignored(self, names: Iterable[str], reason: str) -> None:
        """Refuse a value that was chosen for any of these parameters, which would have no effect."""
        if changed := self._changed(names):
            raise InputError(f"{' and '.join(changed)} would be ignored. {reason}")

    @classmethod
    def _refuse_unknown(cls, given: Iterable[str]) -> None:
        known = [declared.name for declared in fields(cls)]
        for name in given:
            if name not in known:
                close = difflib.get_close_matches(name, known, 1)
                hint = f"Did you mean {close[0]}?" if close else f"It has: {', '.join(known)}."
                raise InputError(f"{cls.name} has no parameter {name!r}. {hint}")


def _preset_value(declared: Field, preset: str | None) -> Any:
    return declared.metadata.get("paper", declared.default) if preset == "paper" else declared.default


@estimator
class Budgeted(Configured):
    """What a long job may use. None of it changes the result."""

    memory: str | None = param(None, "The most memory to use, such as 6GB. Default: all that is allowed.")
    scratch: str | None = param(None, "The folder for tiles and checkpoints. Default: the user's cache.")
    checkpoint: float = param(60.0, "The fewest seconds between checkpoints; 0 for none.", low=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._cluster: Cluster | None = None
        self._device: Device | None = None

    def resolved_params(self) -> dict[str, Any]:
        if not isinstance(self.scratch, str | os.PathLike | None):
            raise InputError(f"scratch must be a folder's path, not {self.scratch!r}.")
        with budget(self.memory):
            return super().resolved_params()

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Check the parameters, and run the body on the threads and device and in the memory allowed."""
        self.resolved_params()
        with (
            self._using(checked_values(self)),
            threads(self.workers),
            budget(self.memory),
            connected(self.client) as self._cluster,
            on_device(self.device) as self._device,
        ):
            try:
                yield
            finally:
                self._cluster = self._device = None

    def _scratch(self, inputs: Sequence[np.ndarray], layout: int = 0, **settings: Any) -> Scratch:
        settings = {self.name: self.resolved_params(), **settings}
        variant = [layout, self._device and self._device.identity()]
        return Scratch(self.scratch, self.checkpoint, settings, inputs, variant, type(self))


@estimator
class Estimator(Budgeted):
    """A method. After `fit`, `embedding_` holds one vector per node."""

    # Most methods scale rows to one length, which would leave one column only its signs.
    dimensions: int = param(128, "The width of the output.", low=2, high=MAX_DIMENSIONS)

    def fit(self, graph: Any, y: Any = None) -> Self:
        """Embed a `Graph`, a path or anything that `as_graph` takes. `y` is a pipeline's labels, and is not used."""
        with self._running():
            graph = self._graph_to_fit(graph, y)
            self._store(graph.ids, self._embed(graph), graph.reading)
        return self

    def fit_transform(self, graph: Any, y: Any = None, **options: Any) -> np.ndarray:
        """Fit, and return the vectors: row i belongs to `embedding_.ids[i]`."""
        return self.fit(graph, y, **options).embedding_.vectors

    def _graph_to_fit(self, graph: Any, y: Any) -> Graph:
        """Return the graph, and refuse a `y` that is not a label for each node, as a pipeline passes.

        Anything else in that place, such as a matrix of features or a list of nodes, was meant to be used.
        """
        graph = as_graph(graph)
        if y is not None:
            shape = y.shape if hasattr(y, "shape") else np.array(y, dtype=object).shape
            if tuple(shape) not in ((graph.n_nodes,), (graph.n_nodes, 1)):
                raise InputError(
                    "The second argument of fit would be ignored: it is only there for a pipeline's labels, one for "
                    "each node. No method uses node features. Give other arguments by name, as in nodes= or init=."
                )
        if not graph.isolated.all() and not self._own_nodes(graph.components()).any():
            log.warning(
                f"The graph is all small components, too many or too small for {self.name} to fit. "
                "They get random vectors smoothed along their edges, as they would from any method."
            )
        return graph

    def _own_nodes(self, components: np.ndarray) -> np.ndarray:
        """Return a mask of the nodes whose vectors come from this method, and not from `component_vectors`."""
        return in_main_component(components, self.dimensions)

    def _embed(self, graph: Graph) -> np.ndarray:
        raise NotImplementedError

    def _store(self, ids: np.ndarray, vectors: np.ndarray, reading: dict[str, Any], **chosen: Any) -> None:
        """Keep the result, with the values `chosen` for parameters that follow the graph."""
        parameters = self.resolved_params() | chosen
        self.embedding_ = Embedding(ids, vectors, self.name, parameters, reading=reading)


def symmetric(graph: Graph, method: str) -> Graph:
    """Return the graph without direction, with a notice if it had any."""
    if graph.directed:
        log.warning(f"{method} needs an undirected graph, so the edges' direction was dropped.")
    return graph.undirected()


def notice_rank(vectors: np.ndarray) -> None:
    """Say so if the last columns are zero because the graph had nothing to put in them."""
    if (
        isinstance(vectors, np.ndarray)
        and not vectors[:, -1].any()
        and len(used := np.flatnonzero(vectors.any(axis=0)))
    ):
        log.warning(
            f"The vectors have rank {used[-1] + 1}, so the rest of the {vectors.shape[1]} dimensions are zero."
        )
