"""Turns this feature's own formats into records."""
