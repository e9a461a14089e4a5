"""The bug feature's sentences."""
