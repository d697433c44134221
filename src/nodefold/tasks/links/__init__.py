"""Missing edges and recommendations."""
