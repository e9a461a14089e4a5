"""The English of known issues and of bug reports."""
