"""nodefold beside other tools, each in its own environment."""
