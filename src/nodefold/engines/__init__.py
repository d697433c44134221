"""Engines take and return arrays, and know nothing of ids or graph files. Their GPU versions are `torch_` modules."""
