"""What NetworkX, igraph, pandas and NumPy write as text is read right or refused, never misread."""

import json
from contextlib import suppress

import igraph
import networkx as nx
import numpy as np
import pytest
from graphs import edges_of

import nodefold as nf


def as_json(convert, **settings):
    return lambda graph, path: path.write_text(json.dumps(convert(graph, **settings)))


def by_igraph(kind):
    def write(graph, path):
        names = {"name": list(map(str, graph))}
        row = {node: at for at, node in enumerate(graph)}
        copy = igraph.Graph(
            len(graph), [(row[a], row[b]) for a, b in graph.edges], graph.is_directed(), {}, names
        )
        copy.vs["id" if kind == "pajek" else "name"] = names["name"]
        if nx.is_weighted(graph):
            copy.es["weight"] = [weight for *_, weight in graph.edges(data="weight")]
        settings = {"source": 0, "target": 1, "capacity": [1] * copy.ecount()} if kind == "dimacs" else {}
        if kind in ("ncol", "lgl", "leda") and not nx.is_weighted(graph):
            settings = {"weights": None}
        copy.write(str(path), kind, **settings)

    return write


def by_pandas(method, table=nx.to_pandas_edgelist, **settings):
    return lambda graph, path: path.write_text(getattr(table(graph), method)(**settings))


def by_numpy(array, **settings):
    return lambda graph, path: np.savetxt(path, array(graph), **settings)


def rows(graph):
    return np.array(list(graph.edges(data="weight") if nx.is_weighted(graph) else graph.edges), float)


# Each must be read with no question.
READ = {
    "nx edgelist": nx.write_edgelist,
    "nx weighted": nx.write_weighted_edgelist,
    "nx weighted csv": lambda graph, path: nx.write_weighted_edgelist(graph, path, delimiter=","),
    "nx gml": nx.write_gml,
    "nx graphml": nx.write_graphml,
    "nx gexf": nx.write_gexf,
    "nx pajek": lambda graph, path: nx.write_pajek(nx.relabel_nodes(graph, str), path),
    "nx node-link": as_json(nx.node_link_data, edges="edges"),
    "nx links": as_json(nx.node_link_data, edges="links"),
    "nx adjacency": as_json(nx.adjacency_data),
    "nx cytoscape": as_json(nx.cytoscape_data),
    **{f"igraph {kind}": by_igraph(kind) for kind in ("ncol", "gml", "graphml", "graphmlz", "pajek")},
    "pandas csv": by_pandas("to_csv"),
    "pandas tsv": by_pandas("to_csv", index=False, sep="\t"),
    "pandas european": by_pandas("to_csv", index=False, sep=";", decimal=","),
    "pandas quoted": by_pandas("to_csv", index=False, quoting=1),
    "pandas bare": by_pandas("to_csv", index=False, header=False),
    "pandas records": by_pandas("to_json", orient="records"),
    "pandas lines": by_pandas("to_json", orient="records", lines=True),
    "pandas values": by_pandas("to_json", orient="values"),
    "pandas printed": by_pandas("to_string", index=False),
    "pandas matrix": by_pandas("to_csv", nx.to_pandas_adjacency),
    "pandas named matrix": by_pandas("to_csv", nx.to_pandas_adjacency, index_label="Ticker"),
}
READ_OR_REFUSED = {
    "nx adjlist": nx.write_adjlist,
    "nx multiline": nx.write_multiline_adjlist,
    "nx graph6": lambda graph, path: nx.write_graph6(graph.to_undirected(), path),
    "nx sparse6": lambda graph, path: nx.write_sparse6(graph.to_undirected(), path),
    "nx drawing": lambda graph, path: nx.write_network_text(graph, path),
    "nx latex": lambda graph, path: path.write_text(nx.to_latex(graph)),
    **{f"igraph {kind}": by_igraph(kind) for kind in ("lgl", "dot", "leda", "dimacs")},
    "pandas index": by_pandas("to_csv", header=False),
    "pandas printed index": by_pandas("to_string"),
    "pandas html": by_pandas("to_html"),
    "pandas xml": by_pandas("to_xml", parser="etree"),
    "pandas printed matrix": by_pandas("to_string", nx.to_pandas_adjacency),
    **{
        f"pandas {form}": by_pandas("to_json", orient=form) for form in ("columns", "index", "split", "table")
    },
}
# These hold only the nodes' numbers.
NUMBERED = {
    "igraph edgelist": by_igraph("edgelist"),
    "igraph adjacency": by_igraph("adjacency"),
    "numpy rows": by_numpy(rows),
    "numpy csv": by_numpy(rows, delimiter=",", fmt="%g", header="from to and perhaps a weight"),
    "numpy columns": by_numpy(lambda graph: rows(graph).T, fmt="%g"),
    "numpy matrix": by_numpy(nx.to_numpy_array),
    "numpy printed": lambda graph, path: path.write_text(str(rows(graph))),
    "pandas nameless matrix": by_pandas("to_csv", nx.to_pandas_adjacency, index=False),
}
WITHOUT_WEIGHTS = ("nx adjlist", "igraph edgelist", "igraph adjacency")


def random_graph(seed, is_numbered):
    random = np.random.default_rng(seed)
    size = int(random.integers(6, 25))
    graph = nx.gnm_random_graph(size, int(random.integers(size, 2 * size)), seed, directed=seed % 2)
    nx.add_cycle(graph, random.permutation(size).tolist())
    for edge in graph.edges if seed % 3 else ():
        graph.edges[edge]["weight"] = (
            int(random.integers(1, 9)) if seed % 3 == 1 else random.integers(1, 99) / 4
        )
    names = [int, lambda node: 100 + 7 * node, "g{}".format][0 if is_numbered else seed // 3 % 3]
    return nx.relabel_nodes(graph, names)


def pairs(graph, directed, weighted):
    listed = {(str(a), str(b)): weight for (a, b), weight in edges_of(graph).items()}
    return {
        ends if directed else frozenset(ends): weight if weighted else 1 for ends, weight in listed.items()
    }


@pytest.mark.parametrize("name", READ | READ_OR_REFUSED | NUMBERED)
def test_a_written_graph_is_read_right_or_refused(tmp_path, name):
    for seed in range(9):
        graph = random_graph(seed, name in NUMBERED)
        (READ | READ_OR_REFUSED | NUMBERED)[name](graph, path := tmp_path / f"graph{seed}")
        with suppress(*[nf.InputError] * (name not in READ)):
            found = nf.read_graph(path, directed=graph.is_directed())
            kind = graph.is_directed(), name not in WITHOUT_WEIGHTS
            assert pairs(found, *kind) == pairs(nf.as_graph(graph), *kind), seed
            assert found.n_nodes == len(graph)
