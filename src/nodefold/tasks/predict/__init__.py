"""Labels for the nodes that have none."""
