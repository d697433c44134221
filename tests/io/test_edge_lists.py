"""Edge lists: what is read, and what is asked about or refused."""

import bz2
import gzip
import json
import lzma
import subprocess
import sys
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from graphs import edges_of
from xopen import xopen

from nodefold.errors import InputError
from nodefold.io import as_graph, read_graph

PATH = {("a", "b"): 1.5, ("b", "c"): 2.0}


@pytest.mark.parametrize(
    "content",
    [
        *(
            f"a{gap}b{gap}1.5\nb{gap}c{gap}2\n"
            for gap in (" ", "\t", ",", ";", "|", ", ", "   ", " \t", " ; ")
        ),
        *(f"a,b,1.5{end}b,c,2{end}" for end in ("\r\n", "\r", "\r\r\n", "\n\n", ",\n", "\n,,\n", "\n  \n")),
        *("source,target,weight\na,b,1.5\nb,c,2".encode(name) for name in ("utf-8-sig", "utf-16", "utf-32")),
        gzip.compress(b"a b 1.5\nb c 2\n", mtime=0),  # The bytes are the test's id, which must not vary.
        *(pack(b"a b 1.5\nb c 2\n") for pack in (bz2.compress, lzma.compress)),
        '"a","b","1.5"\n"b","c","2"\n',
        '"a" "b" 1.5\n"b"  "c" 2\n',
        '"a" , "b" , 1.5\n"b" , "c" , 2\n',
        "  a  b  1.5 \n  b  c  2 \n",
        "a;b;1,5\nb;c;2\n",
        "a b 1,5\nb c 2\n",
        'a,b,"1,5"\nb,c,2\n',
        "# it's \"made up\n% really\na b 1.5\n# half way\nb c 2 # the last\n",
        "# source target weight\na b 1.5\nb c 2\n",
        "#weight\tsource\ttarget\n1.5\ta\tb\n2\tb\tc\n",
        "My edges, 2024\n\nsource,target,weight\na,b,1.5\nb,c,2\n",
        "Report,,\nleft_thing,right_thing,weight\na,b,1.5\nb,c,2\n",
        "sep=;\nFrom;To;Score\na;b;1,5\nb;c;2\n",
        "WEIGHT,Target,id,Source,timestamp\n1.5,b,0,a,1600000000\n2,c,1,b,1600000001\n",
        ",source,target,weight\n0,a,b,1.5\n1,b,c,2\n",
        ",x,y,weight\n0,a,b,1.5\n1,b,c,2\n",
        "source,target,weight,tags\na,b,1.5,x;y\nb,c,2,y;z\n",
        'source,target,weight,note\na,b,1.5,"two\nlines"\nb,c,2,5" disk\n',
        "source,target,weight,note\na,b,1.5\nb,c,2,\n",
        "source,gene_a,gene_b,p_value,score\nlab,a,b,0.1,1.5\nlab,b,c,0.2,2\n",
        "a b 1.5 1600000000\nb c 2 1600000001\n",
        "a b {'weight': 1.5}\nb c {'colour': 'red', 'weight': 2}\n",
    ],
)
def test_every_way_of_saving_gives_the_same_graph(read, content):
    assert edges_of(read(content)) == PATH


def test_zstd(tmp_path):
    with xopen(tmp_path / "edges.zst", "w", threads=0) as file:
        file.write("a b 1.5\nb c 2\n")
    assert edges_of(read_graph(tmp_path / "edges.zst")) == PATH


@pytest.mark.parametrize(
    ("encoding", "ids"),
    [
        ("cp1252", ["José", "Müller", "Zoë"]),
        ("cp1252", ["Ann", "Bob", "René"]),
        ("cp1252", ["François", "São Paulo", "Søren"]),
        ("cp1251", ["Москва", "Новосибирск", "Санкт-Петербург"]),
        ("utf-8", ["👨‍🎨", "㎡ №", "é"]),
    ],
)
def test_encodings(read, encoding, ids):
    content = "source,target\n{0},{1}\n{1},{2}\n".format(*ids).encode(encoding)
    assert set(read(content).ids) == set(read(content, encoding=encoding).ids) == set(ids)


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("1 2\n2 50\n", [1, 2, 50]),
        ("1\t2\n2 3\n3  \t4\n", [1, 2, 3, 4]),
        ("Edges\n1 2\n2 3\n", [1, 2, 3]),
        ("-5 0\n0 9223372036854775807\n", [-5, 0, 2**63 - 1]),
        (f"{2**53} {2**53 + 1}\n", [2**53, 2**53 + 1]),
        (f"1 {10**24}\n", ["1", str(10**24)]),
        ("007 7\n7 8\n", ["007", "7", "8"]),
        *(("1 7\n" * 100 + f"1 {odd}\n", sorted(["1", "7", odd])) for odd in ("07", "+7", "-0", "7.0", "x")),
        ("NA,null\nnull,nan\n", ["NA", "nan", "null"]),
        ("a 1\n1 2\n", ["1", "2", "a"]),
        ("u v\nv w\n", ["u", "v", "w"]),
        ("node1 node2\nnode2 node3\n", ["node1", "node2", "node3"]),
        ("node1 node2\nann bob\n", ["ann", "bob"]),
        ("foo_1,foo_2\n1,2\n2,3\n", [1, 2, 3]),
        (",0,1\n0,5,6\n1,6,7\n2,7,5\n", [5, 6, 7]),
        ("Ann Lee\tBo O'Neil\nBo O'Neil\tCy, Jr\n", ["Ann Lee", "Bo O'Neil", "Cy, Jr"]),
        ('"Lee, A" "Ray, B"\n"Ray, B" c\n', ["Lee, A", "Ray, B", "c"]),
        ("source,target\n#a,#b\n#b,c\n", ["#a", "#b", "c"]),
        ("#1 2\n2 3\n#3 4\n", [2, 3]),
        ("a b {}\nb c {}\n", ["a", "b", "c"]),
        ("user,friend\n1,2\n2,3\n", [1, 2, 3]),
        ("user_id,item_id\n1,1\n2,1\n", [("user", 1), ("user", 2), ("item", 1)]),
        ("userId,movieId,rating,timestamp\n1,1,4,9\n", [("user", 1), ("movie", 1)]),
        ("% bip unweighted\n1 1\n", [("source", 1), ("target", 1)]),
    ],
)
def test_ids(read, content, ids):
    assert read(content).ids.tolist() == ids


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ("a b\nc d\n", "header=True or header=False", {"header": False}, {("a", "b"): 1, ("c", "d"): 1}),
        ("a b\nc d\n", "header=True or header=False", {"header": True}, {("c", "d"): 1}),
        ("source,target,price\na,b,3\n", "weight=.*unweighted=True", {"weight": "Price"}, {("a", "b"): 3}),
        ("source,target,price\na,b,3\n", "weight=.*unweighted=True", {"weighted": True}, {("a", "b"): 3}),
        ("source,target,distance\na,b,3\n", "weight=", {"unweighted": True}, {("a", "b"): 1}),
        ("source,target,count,score\na,b,3,4\n", "'count' or 'score'", {"weight": "score"}, {("a", "b"): 4}),
        ("1 2 2005\n", "years", {"weight": 3}, {(1, 2): 2005}),
        ("1 2 1247658439\n", "timestamps", {"weighted": False}, {(1, 2): 1}),
        ("foo,bar\n1,1\n", "bipartite=True", {"bipartite": True}, {(("foo", 1), ("bar", 1)): 1}),
        ("foo,bar\n1,1\n", "bipartite=False", {"bipartite": False}, {(1, 1): 1}),
        *(
            (
                "from,to,rating\na,b,4\nb,a,5\na,b,3\n",
                "line 3.*repeats=",
                {"repeats": rule},
                {("a", "b"): weight},
            )
            for rule, weight in {"sum": 12, "max": 5, "mean": 4, "last": 3, "count": 3}.items()
        ),
        (
            "a;b;1.500\nb;c;2\n",
            "line 1.*decimal_comma=True",
            {"decimal_comma": True},
            {("a", "b"): 1500, ("b", "c"): 2},
        ),
        (
            "a;b;2\n" + "b;c;1.500\n",
            "line 2.*decimal_comma=True",
            {"decimal_comma": False},
            {("a", "b"): 2, ("b", "c"): 1.5},
        ),
        (",p,q,r\nx,0,1,0\n", "format='matrix'", {"format": "matrix"}, {(("row", "x"), ("column", "q")): 1}),
        ("0,1,2\n1,0,0\n2,0,0\n", "format='matrix'", {"format": "matrix"}, {(0, 1): 1, (0, 2): 2}),
        ("1 2 3\n2 1\n", "format='adjlist'", {"format": "adjlist"}, {(1, 2): 1, (1, 3): 1}),
        ("a;b;1,200\n", "decimal_comma=True", {"decimal_comma": True}, {("a", "b"): 1.2}),
        ("a;b;1,200\n", "decimal_comma=True", {"decimal_comma": False}, {("a", "b"): 1200}),
        (
            "from,to\n#a,b\nb,c\n",
            "line 2.*comments=False",
            {"comments": False},
            {("#a", "b"): 1, ("b", "c"): 1},
        ),
        ("from,to\n#a,b\nb,c\n", "comments=True", {"comments": True}, {("b", "c"): 1}),
        (
            "a pp b\nb pp c\n",
            "source=1, target=3",
            {"source": 1, "target": 3},
            {("a", "b"): 1, ("b", "c"): 1},
        ),
        ("1:2\n2:3\n", "delimiter=", {"delimiter": ":"}, {(1, 2): 1, (2, 3): 1}),
        (
            "from,to,type\nb,a,Directed\nb,c,Undirected\n",
            "undirected=True",
            {"undirected": True},
            {("a", "b"): 1, ("b", "c"): 1},
        ),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(read, content, message, options, expected):
    with pytest.raises(InputError, match=message):
        read(content)
    assert edges_of(read(content, **options)) == expected


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a b\nb a\na b\n", {}, {("a", "b"): 1}),
        ("a b 1\na b 2\n", {}, {("a", "b"): 3}),
        ("a b 0.9\nb a 0.9\nb c 0.9\n", {}, {("a", "b"): 0.9, ("b", "c"): 0.9}),
        ("a b 1\nb a 1\nb c 1\nc b 2\n", {}, {("a", "b"): 2, ("b", "c"): 3}),
        ("a b 1\nb a 2\n", {"directed": True}, {("a", "b"): 1, ("b", "a"): 2}),
        ("from,to,score\na,b,3\na,b,3\n", {}, {("a", "b"): 3}),
        ("a b 1\nb c 0\n", {}, {("a", "b"): 1}),
        ("a b 1\na b 1\nb c 1.5\n", {"min_weight": 2}, {("a", "b"): 2}),
        ("a;b;1.200,5\nb;c;1.300\n", {}, {("a", "b"): 1200.5, ("b", "c"): 1300}),
        ("a;b;1.500\nb;c;0.25\n", {}, {("a", "b"): 1.5, ("b", "c"): 0.25}),
        ("# Directed graph\n2 1\n", {}, {(2, 1): 1}),
        ("# Undirected graph\n2 1\n", {}, {(1, 2): 1}),
        ("% asym unweighted\n2 1\n", {}, {(2, 1): 1}),
        ("Source,Target,Type\n2,1,Directed\n", {}, {(2, 1): 1}),
    ],
)
def test_direction_weights_and_repeats(read, content, options, expected):
    assert edges_of(read(content, **options)) == expected


@pytest.mark.parametrize("preamble", ["", "# remark\n\nsource target weight\n\n# more\n"])
@pytest.mark.parametrize(
    "row", ["1", "1 2", "1 2 3 4", "1 2 -2", "1 2 nan", "1 2 inf", "1 2 x", '"1 2 3', "1 \0"]
)
def test_a_bad_row_far_down_is_named_by_its_line(read, preamble, row):
    line = preamble.count("\n") + 501
    with pytest.raises(InputError, match=f"edges.txt, line {line}:"):
        read(preamble + "1 2 3\n" * 500 + row + "\n2 3 4\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("# nothing\n", "no rows"),
        ("source,target\n", "no rows"),
        ("a,b\nc\nb,d\n", "line 2"),
        ("0,1,2,3\n0,1,1,0\n1,0,0,1\n1,0,0,1\n0,1,1,0\n", "adjacency matrix"),
        ("#old 1\n1 2\n#N/A 3\n3 4\n", "line 3.*comment or data"),
        (",p,q,r\nx,0,1,1\ny,1,0,1\n", "adjacency matrix"),
        ("a\nb,c\nc,d\n", "line 2"),
        ("1,2\n,3\n", "line 2"),
        ("from,to\n1,2\nfrom,to\n2,3\n", "line 3.*header"),
        (gzip.compress(b"1 2\n" * 99, mtime=0)[:-9], "cut short"),
        (bytes(range(256)), "not text"),
        ("x" * 2**21, "too many for a row"),
        ("graph [\n node [\n", "GML"),
        ("digraph G {\n a -> b\n}", "DOT"),
        ("1 2 3\n2 1\n3 1\n", "adjlist"),
        ("1 2\n2 1 3\n3 2\n", "adjlist"),
        ("1 2 3 4\n2 1 3 4\n3 1 2 4\n4 1 2 3\n", "adjacency list"),
        ("0,1,1\n1,0,1\n1,1,0\n", "adjacency matrix"),
        ("a,b,c\n0,2,1\n2,0,1\n1,1,0\n", "adjacency matrix"),
        ("1 .5 .2\n.5 1 .1\n.2 .1 1\n", "adjacency matrix"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_is_no_edge_list_is_refused(read, content, message):
    with pytest.raises(InputError, match=f"edges.txt.*{message}"):
        read(content)


def test_a_missing_file_a_wrong_option_and_absent_weights(read, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_graph(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="no reading option 'wieght'"):
        read("1 2\n", wieght="w")
    with pytest.raises(InputError, match="has none"):
        read("1 2\n", weighted=True)


def test_the_rules_kept_with_a_graph_read_more_edges_the_same_way(read):
    rules = json.loads(json.dumps(read("foo,bar,price\n1,1,3\n", bipartite=True, weight="price").reading))
    assert (rules["id_type"], rules["sides"]) == ("integer", ["foo", "bar"])
    assert edges_of(read("price,bar,foo\n5,2,1\n", **rules["options"])) == {(("foo", 1), ("bar", 2)): 5}


@pytest.mark.parametrize("seed", range(24))
def test_random_files_agree_with_networkx(read, seed):
    random = np.random.default_rng(seed)
    name = [int, "n{}".format, lambda node: node * 10**14 - 7][seed % 3]
    reference = nx.relabel_nodes(nx.gnm_random_graph(40, 150, seed, directed=seed % 2), name)
    rows = [(first, second, random.random()) for first, second in reference.edges]
    gap, end = random.choice([" ", "\t", ",", ";", "  "]), random.choice(["\n", "\r\n", "\n\n"])
    graph = read(end.join(gap.join(map(str, row)) for row in rows), directed=bool(seed % 2))
    assert edges_of(graph) == edges_of(as_graph(rows, directed=bool(seed % 2)))
    assert edges_of(graph) == {tuple(row[:2] if seed % 2 else sorted(row[:2])): row[2] for row in rows}


def test_importing_loads_no_heavy_library():
    code = "import sys, nodefold.io; print({'numba', 'polars', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("name", ["n{}".format, lambda node: node << 40, int])
def test_many_ids_with_many_repeats(read, name):
    ends = np.random.default_rng(0).zipf(1.2, (20_000, 2)) % 5000
    rows = [(name(first), name(second)) for first, second in ends.tolist()]
    graph = read("".join(f"{first} {second} 1.0 \n" for first, second in rows), directed=True)
    assert edges_of(graph) == Counter(rows)


@pytest.mark.parametrize("content", ["7,8\n8,7.0\n", "\xe9,b\nb,e\u0301\n", "Maple,b\nb,maple\n"])
def test_ids_that_differ_only_in_spelling_stay_apart_with_a_notice(read, caplog, content):
    assert read(content).n_nodes == 3
    assert "kept as two nodes" in caplog.text


def test_a_word_among_numbers_gets_a_notice(read, caplog):
    assert read("1 2\n2 3\n3 4\n4 n/a\n").n_nodes == 5
    assert "numbers but 'n/a'" in caplog.text
