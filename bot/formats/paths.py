"""Names of files on disk, which need not be UTF-8."""

import os


def shown_path(path: str) -> str:
    """The path as text that can be printed and stored."""
    return os.fsencode(path).decode(errors="replace")
