"""Decisions about a bug, on typed records."""
