"""Arrays in, arrays out: no ids and no files. Each engine's PyTorch twin is a `torch_` module beside it."""
