"""Tables as R, pandas and the field's databases save them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import nodefold as nf
from nodefold.data.nodes import printed
from nodefold.io.node_files import read_labels, read_nodes

PATH = {("a", "b"): 1, ("b", "c"): 1}
BIOGRID = (
    "#BioGRID Interaction ID\tEntrez Gene Interactor A\tEntrez Gene Interactor B\tBioGRID ID Interactor A\n"
    "103\t6416\t2318\t112315\n117\t84665\t88\t124185\n"
)


def edges_of(graph):
    ids = [printed(node) for node in graph.ids]
    weights = [1] * len(graph.indices) if graph.weights is None else graph.weights
    entries = zip(graph.entry_rows(), graph.indices, weights, strict=True)
    return {(ids[row], ids[column]): weight for row, column, weight in entries if row <= column}


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ('"from" "to" "weight"\n"1" "a" "b" 0.5\n"5" "b" "c" 2\n', {("a", "b"): 0.5, ("b", "c"): 2}),
        ('"V1" "V2"\n"1" 10 20\n"2" 20 30\n', {("10", "20"): 1, ("20", "30"): 1}),
        ("p\tq\n1\ta\tb\n2\tb\tc\n", PATH),
        ('"a" "b" "c"\n"a" 0 1 0\n"b" 1 0 2\n"c" 0 2 0\n', {("a", "b"): 1, ("b", "c"): 2}),
        ("a b c\na 0 1 0\nb 1 0 2\nc 0 2 0\n", {("a", "b"): 1, ("b", "c"): 2}),
        (",Unnamed: 0,Unnamed: 0.1,p,q\n0,0,0,a,b\n1,1,1,b,c\n", PATH),
        ("txn_id,from_account,to_account,timestamp\n101,a,b,5\n102,b,c,6\n", PATH),
        ("hash,to_address,from_address\n0x1,b,a\n0x2,c,b\n", PATH),
        ("date,payer,payee\n2020-01-01,a,b\n2020-01-02,b,c\n", PATH),
        ("timestamp,p,q\n1600000000,a,b\n1600000001,b,c\n", PATH),
        ("start_time,end_time,start_station_id,end_station_id\n1,2,a,b\n3,4,b,c\n", PATH),
        ("event_id,user_id,item_id\n1,5,5\n", {("user:5", "item:5"): 1}),
        ("time,product_id,category_id,user_id\n9,1,2,1\n", {("product:1", "user:1"): 1}),
        ("1::1193::5::978300760\n2::661::3::978302109\n", {("1", "1193"): 5, ("2", "661"): 3}),
        ("\t0\t1\n0\t5\t6\n1\t6\t7\n2\t7\t6\n", {("5", "6"): 1, ("6", "7"): 1}),
        ("UserID::MovieID::Rating\n1::1::5\n", {("user:1", "movie:1"): 5}),
        ("source,target\n------,------\na,b\nb,c\n", PATH),
        ("| source | target |\n|:---|---:|\n| a | b |\n| b | c |\n", PATH),
        ("\ufeffa,b\n\ufeffb,c\n", PATH),
        ('source,target,tweet\na,b,"one\n#tag\n% two"\nb,c,three\n', PATH),
        ("id,parent_id,name\n1,3,ann\n2,3,bob\n3,3,cy\n", {("1", "3"): 1, ("2", "3"): 1, ("3", "3"): 1}),
        ("1600000000,1700000000,3\n", {("1600000000", "1700000000"): 3}),
        (
            "1600000000,7,3\n1700000000,1600000000,2\n",
            {("7", "1600000000"): 3, ("1600000000", "1700000000"): 2},
        ),
        (BIOGRID, {("2318", "6416"): 1, ("88", "84665"): 1}),
        ("Karate club\n1 2 5\n1 3 4\n", {("1", "2"): 5, ("1", "3"): 4}),
        ("1 0 2\n2 0 1\n3 1 1\n", {("0", "1"): 2, ("0", "2"): 1, ("1", "3"): 1}),
    ],
)
def test_the_right_columns_are_read(read, text, edges):
    assert edges_of(read(text)) == edges


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("V1 V2\n1 10 20\n2 20 30\n3 30 40\n", "name every column"),
        ("p\tq\n4\t10\t20\n9\t20\t30\n", "name every column"),
        ('"from","to"\n"a","b",3\n"b","c",4\n', "name every column"),
        ('"from","to"\n"1","2",3\n"2","3",4\n', "name every column"),
        ("0,a,b\n1,b,c\n2,c,a\n", "source=2, target=3"),
        ("".join(f"{row},{100 + row % 30},{100 + row * 7 % 30}\n" for row in range(90)), "source=2"),
        ("order,seller,client\n71,x,y\n72,y,z\n", "Give source='seller', target='client'"),
        (
            "transaction_id,card,merchant,time\nt1,c1,m1,5\nt2,c1,m2,6\n",
            "Give source='card', target='merchant'",
        ),
        (
            "".join(f"{row * 1000} {row + 1} {row * 1000}\n" for row in range(100)),
            "column 3 looks like timestamps",
        ),
        ('1,"[2, 3]"\n2,[1]\n', "without brackets"),
        ("(1, 2)\n(1, 3)\n", "without brackets"),
        ("0 1 1 2 2\n1 0 2 1 3\n", "transposed"),
        ("1 -- 2\n2 -- 3\n", "source=1, target=3"),
        ("# i j distance\n1 2 5\n2 3 9\n", "is 'distance' the strength"),
        (",a,b\n,b,c\n,c,d\n", "header or data"),
        ("1\t2\t5\t881250949\n2\t1\t5\t891717742\n", "bipartite=True"),
        ("0,1\n" + "50,60\n" * 10, "header or data"),
        ("3 10\n" + "1 2\n2 3\n" * 5, "count the nodes and edges"),
    ],
)
def test_doubtful_columns_are_asked_about(read, text, message):
    with pytest.raises(nf.InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("from,to\na,NA\nb,NA\n", "missing value"),
        ("from,to\na,1.23457E+11\n", "rounded number"),
        ("from,to\nAnn Lee,b\nb,Ann\xa0Lee\n", "kept as two nodes"),
    ],
)
def test_a_likely_misreading_gets_a_notice(read, caplog, text, notice):
    read(text)
    assert notice in caplog.text


@pytest.mark.parametrize(
    "text", ['"x"\n"1" "a"\n"2" "b"\n', '"","x"\n"1","a"\n"2","b"\n', ",0\n0,a\n1,b\n", ",gene\n7,a\n3,b\n"]
)
def test_a_node_list_is_not_its_row_numbers(tmp_path, text):
    (tmp_path / "nodes").write_text(text)
    assert read_nodes(tmp_path / "nodes").tolist() == ["a", "b"]


def test_a_node_list_may_be_on_one_line(tmp_path):
    (tmp_path / "nodes").write_text("4, 8, 15\n")
    assert read_nodes(tmp_path / "nodes").tolist() == [4, 8, 15]


@pytest.mark.parametrize(
    "text",
    [
        '"node" "label"\n"1" "a" "p"\n"2" "b" "q"\n',
        '"x"\n"a" "p"\n"b" "q"\n',
        ",0\na,p\nb,q\n",
        ",club\na,p\nb,q\n",
    ],
)
def test_labels_saved_with_an_index(tmp_path, text):
    (tmp_path / "labels").write_text(text)
    assert [part.tolist() for part in read_labels(tmp_path / "labels")] == [["a", "b"], ["p", "q"]]


def test_gephis_names_are_not_taken_for_classes(tmp_path):
    (tmp_path / "nodes.csv").write_text("Id,Label,modularity_class\n0,Myriel,0\n1,Napoleon,0\n")
    with pytest.raises(nf.InputError, match="label="):
        read_labels(tmp_path / "nodes.csv")


@pytest.mark.parametrize("extension", [".csv", ".tsv", ".parquet"])
def test_communities_of_a_bipartite_graph_read_back_as_labels(tmp_path, extension):
    edges = [(user + shift, item + shift) for shift in (0, 3) for user in range(3) for item in range(3)]
    found = nf.communities(nf.as_graph(edges, bipartite=True, node_list=["source:9"]), dimensions=4)
    found.save(tmp_path / f"found{extension}")
    nodes, labels = read_labels(tmp_path / f"found{extension}")
    assert nodes.tolist() == found.ids[:-1].tolist()
    assert labels.tolist() == found.labels[:-1].tolist()


def test_networkx_edge_views():
    graph = nx.MultiGraph([("a", "b", {"weight": 2}), ("b", "c", {})])
    assert edges_of(nf.as_graph(graph.edges)) == PATH
    assert edges_of(nf.as_graph(graph.edges(data=True))) == {("a", "b"): 2, ("b", "c"): 1}


def test_three_lists_with_a_zero_diagonal_are_a_matrix():
    assert edges_of(nf.as_graph([[0, 1, 2], [1, 0, 0], [2, 0, 0]])) == {("0", "1"): 1, ("0", "2"): 2}


@pytest.mark.parametrize("items", [[1, 1, 2], [7, 7, 8]])
def test_a_crosstab_or_pivot_has_an_edge_for_each_cell(items):
    log = pd.DataFrame({"user": [1, 1, 2], "item": items, "n": 1})
    expected = {("user:1", f"item:{items[0]}"): 2, ("user:2", f"item:{items[2]}"): 1}
    assert edges_of(nf.as_graph(pd.crosstab(log.user, log.item))) == expected
    assert edges_of(nf.as_graph(log.pivot_table("n", "user", "item", "sum"))) == expected


@pytest.mark.parametrize("header", ["", "Datum,P,Q\n"])
@pytest.mark.parametrize("time", ["160000000{}", "2020-01-0{} 10:00:00", "0{}.01.2020"])
def test_times_in_the_first_column_are_not_taken_for_nodes(read, header, time):
    text = f"{header}{time.format(1)},7,8\n{time.format(2)},8,9\n"
    with pytest.raises(nf.InputError, match="source='P', target='Q'" if header else "source=2, target=3"):
        read(text)
    assert edges_of(read(text, source=2, target=3, unweighted=True)) == {("7", "8"): 1, ("8", "9"): 1}


def test_contacts_after_a_count_of_seconds_are_asked_about(read):
    contacts = np.random.default_rng(0).integers(1100, 1200, (500, 2))
    with pytest.raises(nf.InputError, match="source=2, target=3"):
        read("".join(f"{20 * (row // 3)} {first} {second}\n" for row, (first, second) in enumerate(contacts)))


def test_a_target_column_may_come_first(read):
    graph = read("target_city,source_city,weight\nb,a,1\n", directed=True)
    assert graph.to_scipy().toarray().tolist() == [[0, 1], [0, 0]]


def test_the_summary_tells_of_comments_among_the_rows_and_of_a_wide_tables_ends(read):
    assert "1 comment line skipped" in read("# top\nsource,target\n% Arabica,b\nb,c\n").summary()
    assert "ends from column 'from' and column 'to'" in read("p,q,from,to,r\nx,y,a,b,z\n").summary()


def test_networkx_attributes_are_read_in_parts_and_by_the_kept_rules(read, tmp_path):
    first = read("a b {'w': 2}\n", "first.txt", weight="w")
    assert edges_of(read("b c {'w': 3}\n", "second.txt", **first.reading["options"])) == {("b", "c"): 3}
    assert edges_of(nf.read_graph(tmp_path, weight="w")) == {("a", "b"): 2, ("b", "c"): 3}


@pytest.mark.parametrize(
    ("first", "options"),
    [("#string_protein_id", {}), ("#protein", {"label": "preferred_name"}), ("#locus", {"header": True})],
)
def test_a_header_may_start_with_a_hash(tmp_path, first, options):
    (tmp_path / "info").write_text(f"{first}\tpreferred_name\n9606.E1\tARF5\n9606.E2\tM6PR\n")
    nodes, labels = read_labels(tmp_path / "info", **options)
    assert (nodes.tolist(), labels.tolist()) == (["9606.E1", "9606.E2"], ["ARF5", "M6PR"])


@pytest.mark.parametrize("header", ["", "source\ttarget\n"])
@pytest.mark.parametrize("filler", [0, 100])
@pytest.mark.parametrize("name", ['"Weird Al" Yankovic', '"Heroes', '"Up" and "Down"'])
def test_free_text_between_tabs_may_start_with_a_quote(read, header, filler, name):
    text = f"{header}{name}\ta\n" + "a\tb\n" * filler + f'b\t{name}\na\t12"\n"a"\t"b"\n'
    assert set(edges_of(read(text))) == {(name, "a"), (name, "b"), ('12"', "a"), ("a", "b")}


def test_quotes_between_tabs_still_hold_tabs_and_line_ends(read):
    assert read('from\tto\n"a\tb"\tc\nc\t"d\ne"\n').ids.tolist() == ["a\tb", "c", "d\ne"]


def test_a_quote_in_the_middle_of_a_quoted_cell_is_not_dropped(read):
    with pytest.raises(nf.InputError, match="line 102"):
        read("from,to\n" + "a,b\n" * 100 + 'b,"Up" and "Down"\n')
    assert '"Up" and "Down"' in read("from\tto\n" + "a\tb\n" * 100 + 'b\t"Up" and "Down"\n').ids
