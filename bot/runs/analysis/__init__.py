"""From what was read of a run or a text to its diagnosis, with no I/O and no wording."""
