"""From what was read of a cluster to observations and conclusions, with no I/O and no wording."""
