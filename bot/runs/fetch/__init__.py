"""Reads a run's own files, and those of the runs that it is compared with."""
