"""Graphs that are already in memory."""
