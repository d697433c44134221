"""A graph's vectors as a step of a scikit-learn pipeline whose samples are node ids."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from nodefold.data.embedding import Embedding
from nodefold.errors import InputError
from nodefold.fitting.estimator import Estimator
from nodefold.io import GraphLike
from nodefold.methods import DEFAULT_METHOD, method_class


class NodeVectors(TransformerMixin, BaseEstimator):
    """A scikit-learn transformer from node ids to their vectors in one graph.

    The whole graph is embedded, without the labels, so the nodes of a test fold have vectors too. Clones share
    the last fit, so a grid search embeds the graph once for each setting and not once for each fold.

    Parameters
    ----------
    graph : Graph, path, or anything that `as_graph` takes
        The graph. It is not copied, and must not change while this transformer or its clones are in use.
    method : str, default 'auto'
        The method's name, as for `embed`.
    **parameters
        The method's parameters. `set_params`, and so a grid search, can give any of them.

    Attributes
    ----------
    embedding_ : Embedding
        After `fit`, the vectors of all nodes.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> triangles = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)]
    >>> steps = make_pipeline(NodeVectors(triangles, "prone", dimensions=2), LogisticRegression())
    >>> steps.fit([0, 5], ["left", "right"]).predict([1, 4]).tolist()
    ['left', 'right']
    """

    def __init__(self, graph: GraphLike, method: str = DEFAULT_METHOD, **parameters: Any) -> None:
        self.graph = graph
        self.method = method
        self._parameters = parameters
        self._last_fit: dict[str, Any] = {}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return ``graph``, ``method`` and the method's parameters that were given."""
        return {"graph": self.graph, "method": self.method, **self._parameters}

    def set_params(self, **given: Any) -> Self:
        """Change ``graph``, ``method`` or any of the method's parameters, which `fit` checks."""
        self.graph = given.pop("graph", self.graph)
        self.method = given.pop("method", self.method)
        self._parameters = self._parameters | given
        return self

    def fit(self, X: Iterable[Any] | None = None, y: object = None) -> Self:
        """Embed the graph.

        Parameters
        ----------
        X, y : optional
            The training nodes and their labels. Neither is used.

        Returns
        -------
        self
        """
        estimator = method_class(self.method)(**self._parameters)
        setting = (estimator.name, estimator.resolved_params())
        graph, earlier, fitted = self._last_fit.get("fit", (None, None, None))
        if graph is not self.graph or earlier != setting:
            fitted = estimator.fit(self.graph)
            self._last_fit["fit"] = (self.graph, setting, fitted)
        self._estimator: Estimator = fitted
        self.embedding_: Embedding = fitted.embedding_
        return self

    def transform(self, X: Iterable[Any]) -> np.ndarray:
        """Return the vectors of some nodes.

        Parameters
        ----------
        X : list, array, series or one-column table of ids
            The nodes. Those of a bipartite graph are (side, id) pairs, or a table of those two columns.

        Returns
        -------
        numpy.ndarray
            A row for each.
        """
        check_is_fitted(self)
        if len(getattr(X, "shape", ())) == 2:
            table = np.asarray(X, dtype=object)
            if table.shape[1] > 2:
                raise InputError(
                    f"Expected one column of ids, not {table.shape[1]}.",
                    "Select it with a ColumnTransformer.",
                )
            X = table[:, 0] if table.shape[1] == 1 else table
        return self.embedding_[list(X) if isinstance(X, tuple) else X]

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Return the method's name with each column's number, as in ``prone0``."""
        check_is_fitted(self)
        return self._estimator.get_feature_names_out()

    def __sklearn_clone__(self) -> Self:
        twin = type(self)(**self.get_params())
        twin._last_fit = self._last_fit
        return twin.set_output(transform=getattr(self, "_sklearn_output_config", {}).get("transform"))
