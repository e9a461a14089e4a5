"""Decides on records, with no I/O and no wording."""
