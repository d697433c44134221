"""Maps of an embedding, as a page or a picture."""
