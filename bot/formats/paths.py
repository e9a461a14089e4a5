"""Names of files on disk, which need not be UTF-8."""

import os


def shown_path(path: str) -> str:
    """The path as text that can be printed and stored."""
    return os.fsencode(path).decode(errors="replace")


def label(path: str) -> str:
    """A run's file by its name. Every step's log has the same name, so its folder is shown too."""
    return "/".join(path.split("/")[-2 if path.endswith("build-log.txt") else -1 :])
