"""Guessing how to read a table: a sample in, and a `Schema` out."""
