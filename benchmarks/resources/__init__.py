"""How well memory, cores, disks, clusters and GPUs are used."""
