"""The reader asks where the graph would be implausible, its answers lead to the graph, and it asks only there."""

import json

import networkx as nx
import numpy as np
import pytest
from graphs import shared_file

import nodefold as nf
from nodefold.cli import main

RANDOM = np.random.default_rng(0)
PAIRS = np.array(nx.barabasi_albert_graph(300, 4, 0).edges)
RATED = np.column_stack([np.repeat(np.arange(1, 101), 20), RANDOM.integers(1, 161, 2000)])
CODES = RANDOM.integers(0, 4, len(PAIRS))
SPARSE = [RANDOM.choice(RANDOM.integers(limit, size=limit // 10), 3000) for limit in (5000, 20_000)]
NEARLY_EQUAL = [RANDOM.permutation(np.arange(3000) % count) for count in (1000, 1030)]


def table(*columns, header=""):
    rows = zip(*(np.broadcast_to(column, len(columns[-1])).tolist() for column in columns), strict=True)
    return header + "".join("\t".join(map(str, row)) + "\n" for row in rows)


def named(prefix, numbers):
    return np.char.add(prefix, np.asarray(numbers).astype(str))


def test_every_small_file_is_read_right_at_once_or_by_the_first_answer():
    for sample in json.loads(shared_file("files/small/expected.json").read_text()):
        path = shared_file(f"files/small/{sample['file']}")
        asked = None
        try:
            graph = nf.read_graph(path)
        except nf.InputError as error:
            asked = error
            graph = nf.read_graph(path, **error.answers[0] if error.answers else {"min_weight": 0.5})
        assert sample["may_ask"] or not asked, asked
        assert asked if sample["info"] is None else sample["info"].items() <= graph.info().items(), path


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        (table(CODES, *PAIRS.T), {"source": 2, "target": 3}),
        (table(named("r", CODES), *PAIRS.T), {"source": 2, "target": 3}),
        (table(CODES, PAIRS[:, 0] + 10**6, PAIRS[:, 1]), {"source": 2, "target": 3}),
        (table(np.arange(len(PAIRS)), *PAIRS.T), {"source": 2, "target": 3}),
        (table(PAIRS[:, 0], named("r", CODES), PAIRS[:, 1]), {"source": 1, "target": 3}),
        (table(named("d", RATED[:, 0]), "treats", named("g", RATED[:, 1])), {"source": 1, "target": 3}),
        (table(CODES, *PAIRS.T, header="layer\tp\tq\n"), {"source": "p", "target": "q"}),
        (table(*PAIRS.T[[0, 0, 1]] + 500), {"source": 1, "target": 3}),
        (table(PAIRS[:, 0], named("name", PAIRS[:, 0]), PAIRS[:, 1]), {"source": 1, "target": 3}),
        (table(*named("u", RATED.T[[0, 1]]), named("t", RATED[::-1, 1]), header="user\titem\ttag\n"), None),
        (table(*RATED.T, RATED[::-1, 1], header="userID\tartistID\ttagID\n"), {"target": "artistID"}),
        (table(*PAIRS.T, CODES), {"unweighted": True}),
        (table(*PAIRS.T, CODES // 2, header="from\tto\tvalue\n"), {"weighted": True}),
        (table(*RATED.T), {"bipartite": True}),
        (table(*RATED.T + 5000), {"bipartite": True}),
        (table(*SPARSE), {"bipartite": True}),
        (table(*NEARLY_EQUAL), {"bipartite": True}),
        ("0\t1\n" + table(*PAIRS[::-1].T), {"header": True}),
        (table(*RATED.T, RANDOM.integers(1, 6, 2000), 9 * 10**8 + RATED[:, 1]), {"bipartite": True}),
        (table(*PAIRS.T, ["Gerichtet"] * len(PAIRS), header="Source\tTarget\tType\n"), {"directed": True}),
        (f"300\t{len(PAIRS)}\n" + table(*PAIRS.T), {"header": True}),
        ("0,1\na,b\nb,c\n", {"header": True}),
        ("0,1,2\n5,6,0.5\n6,7,1.0\n7,5,2.0\n", {"header": True}),
        ("% sym dynamic\n1 2 1 9\n2 3 1 10\n1 2 -1 11\n", {"repeats": "sum", "min_weight": 1}),
        ("elm fir 2\nfir oak\noak yew 3\n", {"format": "ncol"}),
        ("4 3\n2\n1 3 4\n2\n2\n", {"format": "metis"}),
        ("1 2 3 4\n2 1 3 4\n3 1 2 4\n4 1 2 3\n", {"format": "adjlist"}),
        ("Site,ant,bee,fly,moth\nx,2,0,1,4\ny,0,3,1,0\n", {"format": "matrix"}),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_an_implausible_reading_is_a_question_whose_first_answer_is_right(read, content, answer):
    with pytest.raises(nf.InputError) as caught:
        read(content)
    assert caught.value.answers[0].items() >= (answer or {}).items()
    for each in caught.value.answers:
        assert read(content, **each, **{} if "repeats" in each else {"repeats": "max"}).n_edges


@pytest.mark.parametrize("seed", range(4))
def test_ordinary_edge_lists_need_no_answer(read, seed):
    random = np.random.default_rng(seed)
    size = int(random.choice([8, 40, 300]))
    graphs = [
        nx.barabasi_albert_graph(size, 3, seed),
        nx.gnm_random_graph(size, 3 * size, seed, directed=True),
        nx.DiGraph(nx.scale_free_graph(size, seed=seed)),
        nx.random_labeled_tree(size, seed=seed),
        nx.gn_graph(size, seed=seed),
        nx.bipartite.random_graph(size // 2, size, 0.2, seed),
        nx.Graph(np.arange(2 * size).reshape(-1, 2).tolist()),
        nx.path_graph(size),
        nx.star_graph(size),
        nx.DiGraph(nx.star_graph(size).edges).reverse(),
        nx.cycle_graph(size, nx.DiGraph),
        nx.complete_graph(9),
    ]
    for graph in graphs:
        ends = np.array(list(graph.edges())).T
        count = ends.shape[1]
        extras = [[], [random.integers(1, 6, count)], [random.random(count)], [random.geometric(0.2, count)]]
        extras += [[named("r", random.integers(2, size=count))]] * (size > 8)
        for extra in extras:
            found = read(table(*ends + seed % 2, *extra), directed=graph.is_directed())
            assert found.n_edges == graph.number_of_edges()


def test_what_is_no_guess_needs_no_answer(read):
    assert read("source,target,weight\na,b,0\nb,c,0\nc,d,1\n").n_edges == 1
    assert read("1 1\n2 2\n3 3\n1 2\n").n_edges == 4


def test_a_tree_whose_parents_are_numbered_first_is_one_kind_of_node(read):
    edges = np.array(nx.bfs_tree(nx.random_labeled_tree(400, seed=0), 0).edges)
    order = dict.fromkeys([*np.unique(edges[:, 0]), *edges[:, 1]])
    assert read(table(*np.argsort(list(order))[edges].T)).n_nodes == 400


def test_a_crawl_with_a_few_self_loops_is_one_kind_of_node(read):
    """Its sources stop short of its targets, as users do of items, but it has triangles."""
    edges = [edge for edge in nx.powerlaw_cluster_graph(600, 5, 0.8, 0).to_directed().edges if edge[0] < 300]
    edges = [(first, second) for first, second in edges if (first < second) == (first + second) % 2]
    assert not read(table(*np.array(edges + [(node, node) for node in range(6)]).T)).sides


@pytest.mark.parametrize(
    ("content", "offered", "withheld"),
    [
        ("1 2\n" * 30 + "2 3 4 5\n", "needs quotes", "format"),
        ("a b 1\nb c heavy\nc a 2\n", "unweighted=True", "format"),
        (",a,b,c\na,1,-1,2\nb,-1,1,3\nc,2,3,1\n", "min_weight=", "unweighted"),
        (table(np.arange(9), named("ann", np.arange(9)), header="id\tname\n"), "Naming both ends", "source="),
        (table(*PAIRS.T, header="from\tto\nint\tint\n"), "Remove the line", "header="),
        ('{"nodes": [1, 2], "links": [{"n1": 1, "n2": 2}]}', "source and target", "="),
        ("source,target,distance\na,b,3\n", "unweighted=True", "weight='distance'"),
    ],
)
def test_advice_that_leads_nowhere_is_withheld(read, content, offered, withheld):
    with pytest.raises(nf.InputError) as caught:
        read(content)
    assert offered in caught.value.remedy
    assert withheld not in caught.value.remedy


def test_two_sides_are_refused_for_edges_that_face_either_way(read):
    ends = np.where(RANDOM.random((2000, 1)) < 0.5, np.add(RATED, [0, 100]), np.add(RATED[:, ::-1], [100, 0]))
    with pytest.raises(nf.InputError, match="face either way"):
        read(table(*ends.T), bipartite=True)
    assert read(table(*RATED.T), bipartite=True).n_nodes == 260
    assert read("ann rio\nann oslo\nbob rio\nbob oslo\nrio lima\n", bipartite=True).n_nodes == 6


@pytest.mark.parametrize(
    ("content", "name", "options"),
    [
        ("*Vertices 2\n*Edges\n1 2\n", "g.net", {"source": 1}),
        ("1 2 3\n", "g.adjlist", {"weight": 3}),
        ("1 2\n", "g.txt", {"sheet": "one"}),
        ("1 2\n", "g.txt", {"id_attribute": "name"}),
        ('<graphml><graph><node id="a"/></graph></graphml>', "g.graphml", {"delimiter": ","}),
        ('{"links": [[1, 2]]}', "g.json", {"target": "to"}),
    ],
)
def test_an_option_without_effect_is_an_error(read, content, name, options):
    with pytest.raises(nf.InputError, match=f"{next(iter(options))} has no effect"):
        read(content, name, **options)


def test_objects_and_lists_refuse_idle_options_too(tmp_path):
    (path := tmp_path / "labels.csv").write_text("node,label\n1,x\n")
    for reader, source in ((nf.as_graph, [(1, 2)]), (nf.read_labels, path), (nf.read_nodes, path)):
        with pytest.raises(nf.InputError, match="sheet has no effect"):
            reader(source, sheet="one")


def test_a_column_may_be_chosen_only_once(tmp_path, capsys):
    (path := tmp_path / "g.csv").write_text("card,device,ip\na,b,c\n")
    assert main(["info", str(path), "--source", "card", "--target", "device", "--target", "ip"]) == 2
    assert "both device and ip" in capsys.readouterr().err
