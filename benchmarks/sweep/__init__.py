"""Every method and command, by size and kind of graph."""
