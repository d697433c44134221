"""The values that everything passes: nodes, graphs, embeddings and models."""
