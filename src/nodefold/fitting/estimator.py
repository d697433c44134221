"""The class that every method's estimator extends. It gives them all one interface, which is scikit-learn's."""

import sys
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import reduce
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar, cast

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.model import Model, without_repeats
from nodefold.data.nodes import Nodes
from nodefold.errors import InputError, option, option_name
from nodefold.fitting.configured import Configured, declared
from nodefold.fitting.problem import NumberedWalks, Problem
from nodefold.fitting.session import Session, Storage
from nodefold.fitting.unreached import notice_rank
from nodefold.fitting.walking import WALK_PARAMETERS
from nodefold.io import GraphLike, PathLike, VectorsLike, as_graph, load
from nodefold.runtime import threads
from nodefold.runtime.limits import FEWER_DIMENSIONS, require_room
from nodefold.runtime.parameters import checked, param, redeclared

Container = Literal["default", "pandas", "polars"]
Run = TypeVar("Run", bound=Callable[[Session, Problem, Any], Model])

MAX_DIMENSIONS = 8192
_ABLE_METHODS = {
    "init": "start from earlier vectors. node2vec, deepwalk, walklets and line can",
    "nodes": "embed only some nodes. sepne and nystrom can",
    "walks": "train on given walks. node2vec, deepwalk and walklets can",
    "parts": "leave its vectors on a cluster. The factorisations can, apart from hope and mnmf",
}


@declared
class Estimator(Configured):
    """The base class of the methods.

    Attributes
    ----------
    embedding_ : Embedding
        After `fit`, one vector for each node.
    model_ : Model
        After `fit`, that embedding with whatever else the method learned.

    Examples
    --------
    >>> import nodefold as nf
    >>> isinstance(nf.ProNE(), nf.Estimator)
    True
    """

    name = "estimator"
    run: ClassVar[Callable[[Session, Problem, Any], Model]]  # Set by the `method` decorator.

    dimensions: int = param(128, "The width of the output.", low=1, high=MAX_DIMENSIONS)
    scratch: PathLike | None = redeclared(Storage, "scratch")
    checkpoint: float = redeclared(Storage, "checkpoint")

    if TYPE_CHECKING:  # Each value that a model has `learned` is an attribute too.

        def __getattr__(self, name: str) -> Any: ...

    def fit(
        self,
        graph: GraphLike,
        y: object = None,
        *,
        init: VectorsLike | None = None,
        nodes: Iterable[Any] | None = None,
    ) -> Self:
        """Embed a graph.

        Parameters
        ----------
        graph : Graph, path, or anything that `as_graph` takes
            The graph to embed.
        y : array of labels, optional
            Not used. A pipeline passes it. Anything but one label for each node is refused.
        init : Embedding or path, optional
            Earlier vectors to start from, matched by id. Only for node2vec, DeepWalk, Walklets and LINE.
        nodes : list of ids, or mask, optional
            The nodes to embed, instead of all. Only for SepNE and Nyström.

        Returns
        -------
        self
            With the vectors in ``embedding_``.

        Examples
        --------
        >>> import nodefold as nf
        >>> nf.ProNE(dimensions=2).fit([("a", "b"), ("b", "c")]).embedding_["a"].shape
        (2,)
        """
        graph, model = fit_model(self, graph, y, init, nodes)
        self._keep(model, _checksum(graph))
        return self

    def fit_walks(
        self, walks: Iterable[Iterable[Any]] | PathLike, *, init: VectorsLike | None = None
    ) -> Self:
        """Train on given walks instead of a graph. Only for node2vec, DeepWalk and Walklets.

        Parameters
        ----------
        walks : lists of ids, or path
            The walks, or a file of them as `Walks.save` writes it. The parameters that define walks are refused.
        init : Embedding or path, optional
            Earlier vectors to start from, matched by id.

        Returns
        -------
        self
            With the vectors in ``embedding_``.

        Examples
        --------
        >>> import nodefold as nf
        >>> nf.DeepWalk(dimensions=2).fit_walks([["a", "b", "c"], ["c", "a"]]).embedding_.ids.tolist()
        ['a', 'b', 'c']
        """
        from nodefold.io.walk_files import as_walks

        self._require(walks=walks)
        parameters = self.checked_copy()
        parameters.refuse_ignored(WALK_PARAMETERS, "It has no effect on walks that are already drawn.")
        with Session(parameters) as session:
            given = walks if isinstance(walks, NumberedWalks) else NumberedWalks(*as_walks(walks))
            nodes = Nodes.of(given.ids)
            edgeless = Graph(nodes, np.zeros(len(nodes) + 1, np.int64), np.zeros(0, np.int32))
            rows = np.arange(len(nodes))
            start = _rows_to_start_from(init, nodes, parameters.dimensions)
            problem = Problem(edgeless, rows, self.abilities.weight_limits, start, walks=given)
            self._keep(type(self).run(session, problem, parameters), None)
        return self

    def write_parts(self, graph: GraphLike, folder: PathLike) -> None:
        """Embed a graph on a cluster, and have its workers write the vectors without gathering them.

        Parameters
        ----------
        graph : Graph, path, or anything that `as_graph` takes
            The graph to embed. The estimator needs a ``client``.
        folder : str or path
            A new folder, on a file system that the workers share, for the Parquet parts. `load` reads it.
        """
        self._require(parts=folder)
        parameters = self.checked_copy()
        with Session(parameters, parts=folder) as session:
            problem = Problem.of(as_graph(graph), self.name, self.abilities, parameters.dimensions)
            type(self).run(session, problem, parameters)

    def embed(self, nodes: Nodes | Iterable[Any]) -> Embedding:
        """Return the vectors of some nodes of the fitted graph.

        SepNE and Nyström embed those that they have not been asked for before, in the same space.

        Parameters
        ----------
        nodes : list of ids, or mask
            The nodes. One that is listed twice comes back once.

        Returns
        -------
        Embedding

        Examples
        --------
        >>> import nodefold as nf
        >>> ring = [(node, (node + 1) % 40) for node in range(40)]
        >>> nf.SepNE(dimensions=4).fit(ring, nodes=[3]).embed([7, 21]).ids.tolist()
        [7, 21]
        """
        return self._embedding_at(without_repeats(self._fitted().nodes.require(nodes)))

    def transform(self, nodes: Iterable[Any] | GraphLike) -> Any:
        """Return a row for each of some nodes, or for each node of the fitted graph.

        Parameters
        ----------
        nodes : list of ids, mask, or graph
            A graph must be the one that was fitted, as a pipeline passes it. For a later one, use `extend`.

        Returns
        -------
        numpy.ndarray
            Or a data frame, after `set_output`.

        Examples
        --------
        >>> import nodefold as nf
        >>> nf.ProNE(dimensions=2).fit([("a", "b"), ("b", "c")]).transform(["c", "a", "c"]).shape
        (3, 2)
        """
        known = self._fitted().nodes
        if isinstance(nodes, Iterator):
            nodes = list(nodes)
        elif isinstance(nodes, np.ndarray) and nodes.shape[1:] == (1,):
            nodes = nodes[:, 0]
        if not _is_graph(nodes, known):
            return self._contained(self._embedding_at(known.require(cast(Iterable[Any], nodes))))
        graph = as_graph(nodes)
        rows = np.arange(len(known))
        if _checksum(graph) != self._checksum_ or not np.array_equal(known.find(graph.nodes), rows):
            remedy = "Fit again, or give the new nodes vectors with extend."
            raise InputError(f"This is not the graph that {self.name} was fitted to.", remedy)
        return self._contained(self._embedding_at(rows))

    def fit_transform(self, graph: GraphLike, y: object = None, **options: Any) -> Any:
        """Embed a graph, and return the vectors.

        Parameters
        ----------
        graph, y, **options
            As for `fit`.

        Returns
        -------
        numpy.ndarray
            Row i belongs to ``embedding_.ids[i]``. It is a data frame after `set_output`.

        Examples
        --------
        >>> import nodefold as nf
        >>> nf.ProNE(dimensions=2).fit_transform([("a", "b"), ("b", "c")]).shape
        (3, 2)
        """
        return self._contained(self.fit(graph, y, **options).embedding_)

    def set_output(self, *, transform: Container | None = None) -> Self:
        """Choose what `transform` and `fit_transform` return, as for scikit-learn's transformers.

        Parameters
        ----------
        transform : {'default', 'pandas', 'polars'}, optional
            An array, a pandas frame indexed by id, or a Polars frame. None changes nothing.

        Returns
        -------
        self
        """
        if checked("transform", transform, Container | None):
            self._container = transform
        return self

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Return the names of the output's columns.

        Parameters
        ----------
        input_features : optional
            Not used. A pipeline passes it.

        Returns
        -------
        numpy.ndarray
            The method's name with each column's number, as in ``prone0``.
        """
        return np.array(
            [f"{self.name}{column}" for column in range(self._fitted().embedding.dimensions)], object
        )

    def __sklearn_clone__(self) -> Self:
        """Return an unfitted copy in which the parameters that were never set still follow the preset."""
        twin = type(self)(
            **{name: value for name, value in self.get_params().items() if name not in self._unset}
        )
        return twin.set_output(transform=vars(self).get("_container"))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(sparse=True, positive_only=True)
        return Tags(
            None, TargetTags(required=False), TransformerTags(preserves_dtype=["float32"]), input_tags=inputs
        )

    def _check_resources(self) -> None:
        super()._check_resources()
        if self.dimensions == 1 and not self.abilities.one_dimension:
            raise InputError(
                f"{self.name} needs at least 2 dimensions, since a single column would hold little but signs.",
                f"For one number for each node, use {option('method', 'spectral')}.",
                "dimensions",
            )

    def _require(self, **given: object) -> None:
        """Refuse an argument that calls for an ability that the method lacks."""
        for ability, value in given.items():
            if value is not None and not getattr(self.abilities, ability):
                raise InputError(f"{self.name} cannot {_ABLE_METHODS[ability]}.", option=ability)

    def _keep(self, model: Model, checksum: int | None) -> None:
        self.model_ = model
        self.embedding_ = model.embedding
        self._checksum_ = checksum
        self._show_learned()

    def _embedding_at(self, rows: np.ndarray) -> Embedding:
        with threads(checked("workers", self.workers, int | None, low=0)):
            embedding = self.model_.at(rows)
        self._show_learned()
        return embedding

    def _show_learned(self) -> None:
        self.__dict__.update({f"{name}_": value for name, value in self.model_.learned.items()})

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            raise InputError(f"This {type(self).__name__} is not fitted yet.", "Call fit first.")
        return self.model_

    def _contained(self, embedding: Embedding) -> Any:
        """Return the vectors as `set_output` chose, or else as scikit-learn's own setting does."""
        setting = (
            sys.modules["sklearn"].get_config()["transform_output"] if "sklearn" in sys.modules else None
        )
        container = vars(self).get("_container", setting)
        if container == "pandas":
            return embedding.to_pandas().set_axis(self.get_feature_names_out(), axis=1)
        if container == "polars":
            import polars as pl

            return pl.DataFrame(embedding.vectors, self.get_feature_names_out().tolist(), orient="row")
        return embedding.vectors


def fit_model(
    estimator: Estimator,
    source: GraphLike,
    y: object = None,
    init: VectorsLike | None = None,
    nodes: Iterable[Any] | None = None,
) -> tuple[Graph, Model]:
    """Return the graph and its model. Unlike `fit`, this takes no checksum, which only `transform` needs."""
    estimator._require(init=init, nodes=nodes)
    parameters = estimator.checked_copy()
    with Session(parameters) as session:
        graph = as_graph(source)
        _refuse_all_but_labels(y, graph.n_nodes)
        problem = Problem.of(graph, estimator.name, estimator.abilities, parameters.dimensions)
        problem.start = _rows_to_start_from(init, graph.nodes, parameters.dimensions)
        problem.wanted = None if nodes is None else graph.nodes.require(nodes)
        model = type(estimator).run(session, problem, parameters)
        if estimator.abilities.divides_dimensions:
            notice_rank(model.embedding.vectors)
    return graph, model


def method(estimator: type[Estimator]) -> Callable[[Run], Run]:
    """Make a function of a session, a problem and checked parameters the method of an estimator."""

    def register(run: Run) -> Run:
        estimator.run = staticmethod(run)
        return run

    return register


def _refuse_all_but_labels(y: Any, nodes: int) -> None:
    """Anything else in that place, such as a matrix of features or a list of nodes, was meant to be used."""
    if y is None:
        return
    shape = tuple(y.shape if hasattr(y, "shape") else np.array(y, dtype=object).shape)
    # Labels may come as one column, but a column of fractions is a feature.
    if shape != (nodes,) and (shape != (nodes, 1) or np.asarray(y).dtype.kind == "f"):
        raise InputError(
            "The second argument of fit would be ignored: it is only there for a pipeline's labels, one for each "
            "node. No method uses node features.",
            "Give other arguments by name, as in nodes= or init=.",
        )


def _rows_to_start_from(init: VectorsLike | None, nodes: Nodes, dimensions: int) -> np.ndarray | None:
    if init is None:
        return None
    earlier = init if isinstance(init, Embedding) else load(init)
    if earlier.dimensions != dimensions:
        problem = f"{option_name('init')} has {earlier.dimensions} dimensions, not {dimensions}."
        raise InputError(problem, f"Give {option('dimensions', earlier.dimensions)}.", "init")
    require_room(8 * len(nodes) * dimensions, "Starting from earlier vectors", FEWER_DIMENSIONS)
    rows = earlier.nodes.find(nodes)
    if (rows < 0).all():
        raise InputError(f"{option_name('init')} shares no id with the graph.", option="init")
    return earlier.vectors[rows] * (rows >= 0)[:, None]


def _is_graph(given: Any, nodes: Nodes) -> bool:
    """Tell a graph from a list of nodes. A list of pairs is one of edges unless its first could be an id."""
    if isinstance(given, np.ndarray) and given.dtype.kind in "OUV":
        given = given[:1].tolist()
    is_listing = (
        isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "is_directed")
    )
    if not is_listing or len(getattr(given, "shape", ())) > 1:
        return True
    first = next(iter(given), None)
    return isinstance(first, list | tuple | np.ndarray) and not _could_be_id(tuple(first), nodes)


def _could_be_id(pair: tuple[Any, ...], nodes: Nodes) -> bool:
    if not all(isinstance(part, Hashable) for part in pair):  # It is an edge with its attributes.
        return False
    return bool(set(Nodes.of([pair]).kind_names) & set(nodes.kind_names)) or pair in nodes


def _checksum(graph: Graph) -> int:
    """Return a number by which `transform` knows the fitted graph without keeping it."""
    return reduce(lambda total, array: zlib.crc32(np.ascontiguousarray(array).data, total), graph.arrays(), 0)
