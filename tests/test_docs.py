"""The manual's code runs and does what the text says, and its links lead somewhere."""

import contextlib
import dataclasses
import io
import re
import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import networkx as nx
import numpy as np
import polars as pl
import pytest
from scipy.io import savemat

import nodefold as nf
from nodefold.cli import main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("[be]*/README.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    """Run a page's blocks in order, in an empty folder. A `text` block is part of what the last one printed."""
    monkeypatch.chdir(tmp_path)

    def run(page, languages=("python", "sh", "text"), **names):
        transcript = []
        for language, code in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
            if language not in languages:
                continue
            if language == "text":
                assert code.strip() in transcript[-1]
                continue
            if language == "python":
                exec(code, names)
            else:
                for program, *words in map(shlex.split, code.splitlines()):
                    assert (program, main(words)) == ("nodefold", 0), capsys.readouterr().err
            transcript.append("".join(capsys.readouterr()))
        return SimpleNamespace(names=names, printed="".join(transcript))

    return run


def test_the_readme_in_python(follow):
    shutil.copytree(ROOT / "examples", "examples")
    emb = follow("README.md", ["python"]).names["emb"]
    np.testing.assert_array_equal(nf.load("lesmis.parquet")["Valjean"], emb["Valjean"])


def test_the_gene_tutorial_finds_the_pathway(follow):
    names = follow("docs/tutorials/genes.md").names
    pathway = {f"GENE{gene}" for gene in range(40)}
    for table in (pl.read_csv("candidates.tsv", separator="\t"), names["ranking"].to_polars()):
        assert len(table) == 30
        assert len(pathway.intersection(table["neighbour_name"])) >= 27
    assert names["quality"]["ranking"]["median_rank"] < 40 < 200 < names["quality"]["degree"]["median_rank"]


def test_the_recommendation_tutorial_keeps_to_each_genre(follow):
    assert (follow("docs/tutorials/recommend.md").names["for_basket"]["neighbour"] // 30 == 1).all()
    for day, users in {"monday": range(1000), "tuesday": range(1000, 1100)}.items():
        picks = pl.read_csv(f"{day}_picks.csv")
        assert picks["node"].to_list() == np.repeat(users, 5).tolist()
        assert (picks["neighbour"] // 30 == picks["node"] % 10).mean() > 0.9
        assert set(picks["node", "neighbour"].rows()).isdisjoint(pl.read_csv(f"{day}.csv").rows())
    monday = nf.load("monday.parquet")
    np.testing.assert_array_equal(nf.load("tuesday.parquet")[monday.ids], monday.vectors)


def test_the_page_on_links_runs(follow):
    ranker = follow("docs/links.md", ["python"]).names["ranker"]
    assert ranker.top_for(["jam"], k=1).to_polars()["neighbour"].to_list() == ["tea"]


def test_the_paper_tutorial_makes_its_table(follow):
    page = follow("docs/tutorials/paper.md")
    table = page.names["table"]
    assert len(table) == 4
    assert min(table.values()) > 80
    assert nf.classify("node2vec.parquet", "graph.mat").macro_f1 == table["node2vec"]
    assert nf.classify("node2vec.parquet", "graphs/ppi/labels.tsv.gz").macro_f1 == table["node2vec"]
    assert (nf.read_graph("graphs/ppi/edges.tsv.gz").to_scipy() != page.names["network"]).nnz == 0


def test_the_method_that_the_architecture_page_adds_works(follow):
    graph = nx.barbell_graph(10, 0)
    method = follow("docs/architecture.md", graph=graph, __name__=__name__).names["Diffusion"]
    assert method(dimensions=8, steps=3).fit(graph).embedding_.most_similar(0, k=1)[0][0] < 10
    assert "steps : int, default 4" in method.__doc__


def test_the_page_on_methods_runs(follow):
    names = follow("docs/methods.md", graph=nx.ring_of_cliques(4, 10), nf=nf).names
    assert len(set(names["clusters"])) == 4
    assert names["search"].fit(np.arange(40), np.arange(40) // 10).best_score_ > 0.9


def write_other_tools_files():
    club = nx.karate_club_graph()
    nx.write_edgelist(club, "karate.edgelist", data=False)
    nx.write_edgelist(club, "blog.ungraph", data=False, delimiter="\t")
    nx.write_adjlist(club, "karate.adjlist")
    nx.write_weighted_edgelist(nx.relabel_nodes(club, "g{}".format), "network.edg", delimiter="\t")
    matrix = nx.to_scipy_sparse_array(club, dtype=np.float32)
    arrays = {name: getattr(matrix, name) for name in ("data", "indptr", "indices")}
    np.savez("network.csr.npz", IDs=[f"g{node}" for node in club], **arrays)
    factions = [[side == "Mr. Hi", side != "Mr. Hi"] for _, side in club.nodes(data="club")]
    savemat("blog.mat", {"network": matrix.astype(float), "group": np.array(factions, float)})


def ours_in_the_migration_tables():
    """Yield each piece of code in a column headed Ours, after its section's first shell command."""
    for section in (ROOT / "docs/migration.md").read_text(encoding="utf-8").split("\n## ")[2:]:
        command = re.search(r"nodefold (embed .*?--method \w+)|$", section)[1]
        head, _, *rows = (line.split("|") for line in section.splitlines() if line.startswith("|"))
        (column,) = (place for place, title in enumerate(head) if title.startswith(" Ours"))
        for row in rows:
            for code in re.findall("`(.+?)`", row[column]):
                yield command, code


def test_the_migration_page_runs_on_the_other_tools_files(follow):
    write_other_tools_files()
    names = follow("docs/migration.md").names
    assert names["array"].shape == (34, 128)
    assert nf.load("karate.emb").vectors.shape == (34, 64)
    assert set(np.load("network.npz")) >= {"ids", "vectors"}
    for _, code in ours_in_the_migration_tables():
        if not code.startswith("--") and not code.endswith("="):
            value = eval(code, names)
            if hasattr(value, "fit") and not hasattr(value, "embedding_"):
                assert value.fit_transform(names["G"]).shape == (34, value.dimensions), code


def test_the_migration_page_names_only_flags_and_parameters_that_exist():
    def flags_of(command):
        with contextlib.redirect_stdout(io.StringIO()) as shown, pytest.raises(SystemExit):
            main([*command.split(), "--help"])
        return set(re.findall(r"--[\w-]+", shown.getvalue()))

    codes = list(ours_in_the_migration_tables())
    flags = {command: flags_of(command) for command in {command for command, _ in codes} - {None}}
    parameters = {f"{field.name}=" for field in dataclasses.fields(nf.Node2Vec)}
    assert len(flags) >= 3
    assert [code for command, code in codes if code.startswith("--") and code not in flags[command]] == []
    assert [code for _, code in codes if code.endswith("=") and code not in parameters] == []


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """Return the anchors that GitHub gives to a page's headings."""
    anchors = []
    for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE):
        slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        anchors.append(
            next(name for name in (slug, *(f"{slug}-{n}" for n in range(1, 99))) if name not in anchors)
        )
    return anchors


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub("`.*?`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []
