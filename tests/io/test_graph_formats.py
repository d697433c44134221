"""The field's graph formats, written by other libraries and by hand."""

import json
import uuid
import zipfile

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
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


@pytest.mark.parametrize("name", ["g.gml", "g.graphml"])
def test_igraphs_names_are_the_ids_unless_another_attribute_is_chosen(tmp_path, name):
    attributes = {"name": ["elm", "fir", "oak"], "code": ["x", "y", "z"], "age": [1, 1, 2]}
    igraph.Graph(3, [(0, 1), (1, 2)], vertex_attrs=attributes).write(str(path := tmp_path / name))
    assert read_graph(path).ids.tolist() == ["elm", "fir", "oak"]
    assert read_graph(path, id_attribute="code").ids.tolist() == ["x", "y", "z"]
    assert read_graph(path, id_attribute="id").ids.tolist() in ([0, 1, 2], ["n0", "n1", "n2"])
    with pytest.raises(InputError, match="missing or repeated"):
        read_graph(path, id_attribute="age")


def test_a_gexf_weight_that_changes_is_a_question(read):
    values = "".join(f'<attvalue for="weight" value="{w}" start="{t}"/>' for w, t in ((2, 10), (5, 9)))
    content = (
        f'<gexf><graph><edge source="a" target="b"><attvalues>{values}</attvalues></edge></graph></gexf>'
    )
    with pytest.raises(InputError, match="repeats="):
        read(content)
    assert edges_of(read(content, repeats="last")) == {("a", "b"): 2}


@pytest.mark.parametrize(
    ("name", "content", "nodes", "expected"),
    [
        ("g.metis", "% c\n4 2 011\n7 2 5\n7 1 5 4 6\n% c\n7\n7 2 6\n", 4, {(1, 2): 5, (2, 4): 6}),
        ("g.metis", "3 1\n3\n\n1\n", 3, {(1, 3): 1}),
        ("g.ncol", "a b\nb c 2\n", 3, {("a", "b"): 1, ("b", "c"): 2}),
        ("g.adjlist", "a;b;c\nc;d\n", 4, {("a", "b"): 1, ("a", "c"): 1, ("c", "d"): 1}),
        ("g.adjlist", "1 2\t3\n2\t3\n", 3, {(1, 2): 1, (1, 3): 1, (2, 3): 1}),
        (
            "g",
            '{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 0, "target": 1}]}',
            2,
            {("a", "b"): 1},
        ),
        ("g", '{"nodes": [{"id": 1}, {"id": "1"}], "edges": [{"from": 1, "to": "1"}]}', 2, {(1, "1"): 1}),
        ("g", '<a> <p> "x y"@en .\n_:b <p> <a> .\n', 3, {('"x y"@en', "<a>"): 1, ("<a>", "_:b"): 1}),
        ("g", "3\n1 2 5\n2 3 6\n3 4 7\n", 4, {(1, 2): 5, (2, 3): 6, (3, 4): 7}),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_lists_and_json(read, name, content, nodes, expected):
    graph = read(content, name)
    assert (graph.n_nodes, edges_of(graph)) == (nodes, expected)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.metis", "3 2\n2\n1\n\n", "promises 2 edges"),
        ("g.metis", "2 1\n2\n3\n", "line 3"),
        (
            "g.json",
            '{"nodes": [{"id": "a"}], "links": [{"source": "a", "target": "b"}]}',
            "not among its nodes",
        ),
        ("g.json", '{"a": {"b": 1}}', "holds no graph"),
        ("g", "9\n1 2 5\n2 3 6\n3 4 7\n", "does not count them"),
    ],
)
def test_bad_lists_and_json_are_refused(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_an_adjacency_list_may_have_two_sides(read):
    graph = read("0 0 2\n1 0\n2\n", format="adjlist", bipartite=True)
    assert graph.info()["sides"] == {"source": 3, "target": 2}


def test_binary_ids_are_text_or_uuids(tmp_path):
    ids = [uuid.UUID(int=2**127 + at) for at in range(2)]
    ends = pa.array([each.bytes for each in ids], pa.uuid())
    pq.write_table(pa.table({"src": ends, "dst": [b"ann", b"\xff"]}), tmp_path / "g.parquet")
    assert set(read_graph(tmp_path / "g.parquet").ids) == {*map(str, ids), "ann", "ff"}


@pytest.mark.parametrize("keys", [["bucket"], ["day", "source"], ["weight"]])
def test_partitioned_parquet_is_one_table(tmp_path, keys):
    frame = pd.DataFrame({"source": ["a/1", "b", "c"], "target": ["b", "c", "d"], "weight": [1, 2, 2]})
    frame.assign(**{key: [1, 1, 2] for key in keys if key not in frame}).to_parquet(
        tmp_path / "g", partition_cols=keys
    )
    assert edges_of(read_graph(tmp_path / "g")) == edges_of(as_graph(frame))


def test_a_matrix_in_a_workbook(tmp_path):
    pd.DataFrame([[0, 1, 1], [1, 0, 1]], ["x", "y"], [*"pqr"]).to_excel(
        tmp_path / "g.xlsx", engine="xlsxwriter"
    )
    assert read_graph(tmp_path / "g.xlsx", format="matrix").n_edges == 4


def test_the_ends_of_json_links_are_found_by_their_names(read):
    graph = read('{"nodes": ["a", "b"], "links": [{"dst": "a", "src": "b"}], "directed": true}', "g.json")
    assert list(edges_of(graph)) == [("b", "a")]
