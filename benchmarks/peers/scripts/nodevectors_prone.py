"""What `nodefold embed EDGES -o OUTPUT.npz --method prone` does, written with nodevectors."""

import sys

import csrgraph
import nodevectors
import numpy as np

if __name__ == "__main__":
    edges, output, seed = sys.argv[1:]
    np.random.seed(int(seed))
    graph = csrgraph.read_edgelist(edges, directed=False, sep="\t")
    vectors = nodevectors.ProNE(n_components=128, verbose=False).fit_transform(graph)
    np.savez(output, ids=np.array(graph.names.tolist()), vectors=vectors.astype(np.float32))
