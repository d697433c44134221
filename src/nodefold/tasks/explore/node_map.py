"""The result of `explore`, and the files that it can become."""

import html
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.errors import InputError, counted
from nodefold.io import PathLike, check_writable, replacing
from nodefold.runtime import threads
from nodefold.runtime.limits import load_library
from nodefold.tasks.explore.groups import Group, Scene, grouped
from nodefold.tasks.explore.page import page_of
from nodefold.tasks.explore.picture import draw
from nodefold.tasks.explore.projection import PLOT_EXTRA

_PAGES = (".html", ".htm")
_PICTURES = (".png", ".svg", ".pdf")
_MATPLOTLIB = 6e7  # Bytes of the library and of one picture.


@dataclass(frozen=True, eq=False, repr=False)
class NodeMap:
    """Nodes on a plane, as `explore` returns them. A notebook displays it as the page.

    Attributes
    ----------
    embedding : Embedding
        The nodes that are on the map, in their original order, with their vectors.
    ids : numpy.ndarray
        Their ids.
    positions : numpy.ndarray
        The two coordinates of each.
    names : list of str
        The text by which each is shown.
    labels : list of list of str
        Each one's labels, or its community.
    notes : list of str
        Sentences on how the map was made, and on what was sampled or left out.
    parameters : dict
        The parameters with which it was made.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    >>> found = nf.explore(emb, layout="pca")
    >>> found, found.positions.shape
    (<NodeMap: 3 nodes>, (3, 2))
    """

    embedding: Embedding
    positions: np.ndarray
    names: list[str]
    labels: list[list[str]]
    notes: list[str]
    parameters: dict[str, Any]

    @property
    def ids(self) -> np.ndarray:
        return self.embedding.ids

    @property
    def title(self) -> str:
        origin = f", by {self.embedding.method}" if self.embedding.method else ""
        return f"{counted(len(self.embedding), 'node')}{origin}"

    @cached_property
    def groups(self) -> list[Group]:
        """The lines of the legend."""
        return grouped(self.labels)

    @cached_property
    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of each node's nearest neighbours by cosine, and those cosines. Only the page needs them."""
        from nodefold.engines.search.approximate import roughly_nearest
        from nodefold.engines.search.exact import nearest

        search: Callable[..., Any] = roughly_nearest if self.parameters.get("approximate") else nearest
        vectors = self.embedding.vectors
        with threads(self.parameters["workers"]):
            rows, cosines = search(vectors, vectors, self.parameters["k"], exclude=np.arange(len(vectors)))
        return rows[:, : len(vectors) - 1], cosines[:, : len(vectors) - 1]

    def to_html(self) -> str:
        """Return the interactive page.

        Returns
        -------
        str
            The whole page, which needs no other file.

        Examples
        --------
        >>> import nodefold as nf
        >>> emb = nf.Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
        >>> found = nf.explore(emb, layout="pca")
        >>> "</script>" in found.to_html()
        True
        """
        return page_of(self._scene(), self.embedding.nodes.printed(), self.labels, self.neighbours)

    def save(self, path: PathLike) -> None:
        """Write the page or a picture.

        Parameters
        ----------
        path : str or path
            The file to write: .html for the page, or .png, .svg or .pdf for a picture, which needs the ``plot`` extra.

        Examples
        --------
        >>> import nodefold as nf
        >>> emb = nf.Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
        >>> found = nf.explore(emb, layout="pca")
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     found.save(f"{folder}/page.html")
        """
        check_map_destination(path)
        suffix = Path(path).suffix.lower()
        if suffix in _PICTURES:
            load_library("matplotlib.figure", _MATPLOTLIB)
        with replacing(path) as file:
            if suffix in _PAGES:
                file.write(self.to_html().encode())
            else:
                draw(self._scene(), file, suffix[1:])

    def _scene(self) -> Scene:
        return Scene(self.title, self.notes, self.names, self.positions, self.groups)

    def __repr__(self) -> str:
        return f"<NodeMap: {self.title}>"

    def _repr_html_(self) -> str:
        page = html.escape(self.to_html())
        return f'<iframe sandbox="allow-scripts" style="width:100%;height:600px;border:0" srcdoc="{page}"></iframe>'


def check_map_destination(path: PathLike, inputs: Iterable[Any] = ()) -> None:
    """Refuse a path that a map cannot be written to."""
    suffix = Path(path).suffix.lower()
    if suffix not in _PAGES + _PICTURES:
        raise InputError(f"{path} must end in .html for a page, or in {', '.join(_PICTURES)} for a picture.")
    if suffix in _PICTURES and not find_spec("matplotlib"):
        raise InputError(f"A picture needs matplotlib: {PLOT_EXTRA}. A .html page does not.")
    check_writable(path, inputs)
