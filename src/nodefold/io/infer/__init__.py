"""Deciding how to read a table: its separator, header, ends and weights."""
