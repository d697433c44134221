"""What is measured. A suite is a table, and a row is nodefold beside its peers on one graph."""

from benchmarks.common.generate import HUNDRED_THOUSAND, MILLION
from benchmarks.peers.rows import Command, Fit, Row, Suite

PRONE = {"method": "prone", "dimensions": 128}
OUR_PRONE = Fit("nodefold", "embed", PRONE)
PEER_PRONE = [Fit("nodevectors", "prone", {"n_components": 128})]

OUR_COMMAND = Command(
    "nodefold", "nodefold embed {edges} -o {output} --method prone --seed {seed} --workers {workers}"
)
PEER_COMMAND = [Command("nodevectors", "python {scripts}/nodevectors_prone.py {edges} {output} {seed}")]

ONE_THREAD = [Fit("nodefold", "embed", PRONE, workers=1)]
TWO_THREADS = Fit("nodefold", "embed", PRONE, workers=2)

WALKLETS = Fit("nodefold", "embed", {"method": "walklets", "scales": [1, 2, 3, 4]})

SWEEPS = {"iterations": 200, "dimensions": 128}
OUR_MNMF = Fit("nodefold", "embed", {"method": "mnmf", "communities": 10, "tolerance": 0, **SWEEPS})
PEER_MNMF = [Fit("karateclub", "mnmf", {"clusters": 10, **SWEEPS})]


def node2vec(graph, p, q, train=None):
    bias = {"p": p, "q": q}
    peers = [Fit("fastnode2vec", "node2vec", bias), Fit("pecanpy", "node2vec", bias)]
    ours = Fit("nodefold", "embed", {"method": "node2vec", **bias})
    return Row(graph, ours, peers, train=train, slow=True, note=f"p={p}, q={q}")


def walks(p, q):
    sides = [Fit(tool, "walks", {"p": p, "q": q}) for tool in ("nodefold", "pecanpy")]
    return Row("blogcatalog", sides[0], sides[1:], slow=True, note=f"p={p}, q={q}")


AUTO = Fit("nodefold", "embed", {"method": "auto"})
CLEORA = Fit("pycleora", "embed")
TUNED_ON = {"pubmed": 0.1, "dblp": 0.05}
TUNED_ON = (
    dict.fromkeys(["ppi", "wikipedia", "cora", "wiki", "blogcatalog", "fb100_rochester"], 0.5) | TUNED_ON
)
HELD_OUT = dict.fromkeys(["citeseer", "github", "fb100_mich"], 0.5)


def baseline(method, **settings):
    ours = Fit("nodefold", "embed", {"method": method, **settings})
    return Row("ppi", ours, [Fit("karateclub", method)], train=0.5, note=method)


SUITES = {
    "auto": Suite(
        "The default method, 128 dimensions, fit only",
        [
            *(
                Row(graph, AUTO, [*PEER_PRONE, CLEORA], train)
                for graph, train in (TUNED_ON | HELD_OUT).items()
            ),
            Row("com_dblp", AUTO, [*PEER_PRONE, CLEORA], train=0.5, slow=True),
            Row(MILLION, AUTO, [CLEORA], slow=True),
        ],
    ),
    "baselines": Suite(
        "Baselines at KarateClub's settings, 128 dimensions",
        [
            baseline("netmf", window_size=2, iterations=10),
            baseline("hope"),
            baseline("grarep", order=4, iterations=10),
        ],
    ),
    "prone": Suite(
        "ProNE, 128 dimensions, fit only",
        [
            Row("cora", OUR_PRONE, PEER_PRONE, train=0.5),
            Row("ppi", OUR_PRONE, PEER_PRONE, train=0.5),
            Row("wikipedia", OUR_PRONE, PEER_PRONE, train=0.5),
            Row("blogcatalog", OUR_PRONE, PEER_PRONE, train=0.5),
            Row("dblp", OUR_PRONE, PEER_PRONE, train=0.05),
            Row("com_dblp", OUR_PRONE, PEER_PRONE, slow=True),
            Row(MILLION, OUR_PRONE, PEER_PRONE, slow=True),
        ],
    ),
    "prone-command": Suite(
        "ProNE, the whole command from file to file",
        [Row("blogcatalog", OUR_COMMAND, PEER_COMMAND)],
    ),
    "prone-threads": Suite(
        "ProNE on two threads against one",
        [
            Row("blogcatalog", TWO_THREADS, ONE_THREAD),
            Row("dblp", TWO_THREADS, ONE_THREAD),
            Row("com_dblp", TWO_THREADS, ONE_THREAD, slow=True),
            Row(MILLION, TWO_THREADS, ONE_THREAD, slow=True),
        ],
    ),
    "node2vec": Suite(
        "node2vec, 128 dimensions, 10 walks of 80, window 10, one epoch, walks included",
        [
            node2vec("cora", 1, 1, train=0.5),
            node2vec("ppi", 4, 1, train=0.5),
            node2vec("wikipedia", 4, 0.5, train=0.5),
            node2vec("blogcatalog", 0.25, 0.25, train=0.5),
            node2vec(HUNDRED_THOUSAND, 0.25, 0.25),
        ],
    ),
    "mnmf": Suite(
        "M-NMF, 128 dimensions, 10 communities, 200 sweeps",
        [
            Row("cora", OUR_MNMF, PEER_MNMF, train=0.5, slow=True),
            Row("fb100_amherst", OUR_MNMF, PEER_MNMF, train=0.5, slow=True),
        ],
    ),
    "walks": Suite("Walks alone, 10 of 80 nodes from each node", [walks(1, 1), walks(0.25, 0.25)]),
    "walklets": Suite(
        "Walklets, 4 scales of 32 dimensions, 10 walks of 80",
        [Row("ppi", WALKLETS, [Fit("karateclub", "walklets")], train=0.5, slow=True)],
    ),
}
