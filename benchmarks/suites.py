"""What is measured. A suite is a table, and a row is nodefold beside its peers on one graph."""

from generate import HeavyTailed
from rows import Command, Fit, Row, Suite

MILLION = HeavyTailed(nodes=1_000_000, edges=5_000_000)

PRONE = {"method": "prone", "dimensions": 128}
OUR_PRONE = Fit("nodefold", "embed", PRONE)
PEER_PRONE = [Fit("nodevectors", "prone", {"n_components": 128})]

OUR_COMMAND = Command(
    "nodefold", "nodefold embed {edges} -o {output} --method prone --seed {seed} --workers {workers}"
)
PEER_COMMAND = [Command("nodevectors", "python {scripts}/nodevectors_prone.py {edges} {output} {seed}")]

ONE_THREAD = [Fit("nodefold", "embed", PRONE, workers=1)]
TWO_THREADS = Fit("nodefold", "embed", PRONE, workers=2)

SUITES = {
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
}
