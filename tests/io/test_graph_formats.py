"""The field's graph formats, written by other libraries and by hand."""

import json
import zipfile

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from graphs import edges_of, shared_file
from scipy import sparse
from scipy.io import mmwrite, savemat

from nodefold.errors import InputError
from nodefold.io import as_graph, read_graph

GRAPHML = '<graphml>{}<graph edgedefault="undirected">{}</graph></graphml>'
BANNER = "%%MatrixMarket matrix coordinate "


def table(graph):
    return nx.to_pandas_edgelist(graph)


def write_zip(graph, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data/edges.csv", table(graph).to_csv(index=False))
        archive.writestr("__MACOSX/data/._edges.csv", "junk")


def write_pecanpy(graph, path):
    matrix = nx.to_scipy_sparse_array(graph)
    np.savez(path, IDs=list(map(str, graph)), data=matrix.data, indptr=matrix.indptr, indices=matrix.indices)


# These declare their direction, or show it.
WRITERS = {
    "g.graphml": nx.write_graphml,
    "g.gexf": nx.write_gexf,
    "g.gml": nx.write_gml,
    "g.net": lambda graph, path: nx.write_pajek(nx.relabel_nodes(graph, str), path),
    "pecanpy.npz": write_pecanpy,
    "dense.npz": lambda graph, path: np.savez(path, IDs=list(map(str, graph)), data=nx.to_numpy_array(graph)),
    "matrix.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
}
TABLE_WRITERS = {
    "g.csv.gz": lambda graph, path: table(graph).to_csv(path),
    "g.parquet": lambda graph, path: table(graph).iloc[::-1].to_parquet(path),
    "g.feather": lambda graph, path: table(graph).to_feather(path),
    "g.xlsx": lambda graph, path: table(graph).to_excel(path, index=False, engine="xlsxwriter"),
    "g.zip": write_zip,
}
UNWEIGHTED_WRITERS = {
    "g.adjlist": nx.write_adjlist,
    "g.sif": lambda graph, path: path.write_text("".join(f"{a} pp {b}\n" for a, b in graph.edges), "utf-8"),
}
MATRIX_WRITERS = {
    "g.mtx": lambda matrix, path: mmwrite(path, matrix),
    "dense.mtx": lambda matrix, path: mmwrite(path, matrix.toarray()),
    "g.mat": lambda matrix, path: savemat(path, {"network": matrix, "group": np.eye(3)}),
    "struct.mat": lambda matrix, path: savemat(path, {"Problem": {"A": matrix, "name": "x", "b": [1, 2]}}),
    "g.npz": lambda matrix, path: sparse.save_npz(path, matrix),
    "g.npy": lambda matrix, path: np.save(path, matrix.toarray()),
    "g.csv": lambda matrix, path: np.savetxt(path, matrix.toarray(), delimiter=","),
}


def random_graph(seed):
    """Odd seeds are directed. Weights are exact in the 15 digits that a spreadsheet keeps."""
    random = np.random.default_rng(seed)
    graph = nx.gnm_random_graph(12, 30, seed, directed=seed % 2)
    nx.add_cycle(graph, range(12))
    for edge in graph.edges:
        graph.edges[edge]["weight"] = float(f"{random.integers(1, 10**6)}e{random.integers(-14, 0)}")
    names = [random.permutation(99)[:12].tolist(), ["007", "7", "NA", "null", "9" * 25, *"é=bcd北f"]][
        seed // 2
    ]
    return nx.relabel_nodes(graph, dict(enumerate(names)))


def unordered(graph):
    return {ends if graph.directed else frozenset(ends): weight for ends, weight in edges_of(graph).items()}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", [*WRITERS, *TABLE_WRITERS, *UNWEIGHTED_WRITERS])
def test_random_graphs_come_back(tmp_path, name, seed):
    graph = random_graph(seed)
    if name == "g.xlsx":
        graph = nx.relabel_nodes(graph, {"=": "a"})  # It would be written as a formula.
    (WRITERS | TABLE_WRITERS | UNWEIGHTED_WRITERS)[name](graph, tmp_path / name)
    found = read_graph(tmp_path / name, directed=None if name in WRITERS else graph.is_directed())
    assert unordered(found) == unordered(as_graph(graph, unweighted=name in UNWEIGHTED_WRITERS))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", MATRIX_WRITERS)
def test_random_matrices_come_back(tmp_path, name, seed):
    matrix = nx.to_scipy_sparse_array(random_graph(seed))
    MATRIX_WRITERS[name](matrix, tmp_path / name)
    found = read_graph(tmp_path / name)
    assert (found.directed, found.ids[0]) == (seed % 2, name.endswith(".mtx"))
    np.testing.assert_array_equal(found.to_scipy().toarray(), matrix.toarray())


@pytest.mark.parametrize("name", ["g.gml", "g.graphml", "g.net"])
def test_files_from_igraph(tmp_path, name):
    igraph.Graph(4, [(0, 1), (1, 2)], edge_attrs={"weight": [1e-5, 2]}).write(str(tmp_path / name))
    found = read_graph(tmp_path / name)
    assert (found.n_nodes, found.directed, list(edges_of(found).values())) == (4, False, [1e-5, 2])


def test_real_files():
    for sample in json.loads(shared_file("files/expected.json").read_text()):
        info = read_graph(shared_file(f"files/{sample['file']}"), unweighted="needs_flag" in sample).info()
        assert {key: info[key] for key in sample["info"]} == sample["info"], sample["file"]


@pytest.mark.parametrize(
    ("name", "content", "nodes", "expected"),
    [
        ("g", "*Vertices 4\n*Arcs\n1 2 5\n*Edges\n2 3 c Blue\n", 4, {(1, 2): 5, (2, 3): 1, (3, 2): 1}),
        ("g", "*vertices 3\n*Arcslist\n1 2 3\n", 3, {(1, 2): 1, (1, 3): 1}),
        ("g", '*Vertices 2\n1 "a b"\n2 "a b"\n*Edges\n1 2\n*Partition p\n*Vertices 2\n1\n1', 2, {(1, 2): 1}),
        ("g", '*Vertices 2 1\n1 "a"\n2 "a"\n*Matrix\n0.5\n', 2, {(("row", "a"), ("column", "a")): 0.5}),
        ("g.sif", "a b\tpp\tc\td\nalone\n", 4, {("a b", "c"): 1, ("a b", "d"): 1}),
        ("g.adjlist", "# remark\n1 2\n\n3\n", 3, {(1, 2): 1}),
        ("g", BANNER + "pattern general\n2 3 2\n1 3\n1 3\n", 5, {(("row", 1), ("column", 3)): 1}),
        ("g", BANNER + "real general\n3 3 2\n1 2 4\n2 1 4\n", 3, {(1, 2): 4}),
        ("g", ";b;a\na;0,5;\nb;;0,5\n", 2, {("a", "b"): 0.5}),
        (
            "g",
            'Creator "me" graph [ node [ id 4 ] node [ id 5 ] edge [ source 4 target 5 value 2 ] '
            "edge [ source 5 target 4 value 2 ] ]",
            2,
            {(4, 5): 2},
        ),
        (
            "g",
            GRAPHML.format(
                '<key id="w" for="edge" attr.name="weight" attr.type="double"><default>3</default></key>',
                '<edge id="e" source="a" target="b" directed="true"/><edge id="e" source="a" target="b"/>',
            ),
            2,
            {("a", "b"): 6, ("b", "a"): 3},
        ),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_corners_of_the_formats(read, name, content, nodes, expected):
    graph = read(content, name)
    assert (graph.n_nodes, edges_of(graph)) == (nodes, expected)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g", "*Vertices 2\n*Edges\n1 2\n1 3\n", "line 4: '3' is not a vertex"),
        ("g", "*Vertices 2\n*Edges\n1 2\n1\n", "line 4"),
        ("g", "*Vertices 2\n*Edges\n1 2\n1 2 heavy\n", "line 4"),
        ("g", "*Vertices 2\n*Edges\n1 2\n1 2 -1\n", "line 4.*weight -1"),
        ("g", BANNER + "real general\n2 2 3\n1 2 1\n", "promises 3"),
        ("g", BANNER + "real general\n%\n2 2 2\n1 2 1\n0 1 1\n", "line 5"),
        ("g", BANNER + "real general\n2 2 2\n1 2 1\n2 1 -1\n", "line 4"),
        ("g", BANNER + "pattern general\n2 2 1\n1 2 7\n", "has 2 numbers"),
        ("g", BANNER + "real skew-symmetric\n2 2 1\n2 1 7\n", "not strengths"),
        ("g.sif", "a pp b\nb c\n", "line 2"),
        ("g.adjlist", "1 2:0.5\n", "line 1"),
        (
            "g",
            GRAPHML.format("", '<node id="a"><graph><edge source="b" target="c"/></graph></node>'),
            "nested",
        ),
        ("g", "MATLAB 7.3 MAT-file", "-v7"),
        *((f"g.{kind}", "nonsense", "damaged") for kind in ("mat", "npz", "xlsx", "parquet", "gexf", "gml")),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_are_refused(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_a_workbook_with_a_title_several_sheets_and_a_bad_row(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "g.xlsx") as book:
        for title, weight in (("Good", 1 / 4), ("Bad", "heavy")):
            sheet = book.add_worksheet(title)
            for row, cells in enumerate(
                [["My edges"], [], ["From", "To", "Weight"], [1, 2, 3], [2, 3, weight]]
            ):
                sheet.write_row(row + 1, 2, cells)
    assert edges_of(read_graph(path, sheet="good")) == {(1, 2): 3, (2, 3): 0.25}
    for sheet, message in ((None, "Good, Bad.*sheet="), ("Bad", "line 6")):
        with pytest.raises(InputError, match=message):
            read_graph(path, sheet=sheet)


def test_a_parquet_table_without_a_header_keeps_text_ids(tmp_path):
    pd.DataFrame({"_c0": ["1"], "_c1": ["2"], "_c2": [0.5]}).to_parquet(tmp_path / "g")
    assert edges_of(read_graph(tmp_path / "g")) == {("1", "2"): 0.5}
