"""The order in which a run's files are searched: nearest to the failure first."""

import re
from collections.abc import Sequence
from itertools import groupby

from bot.formats.ci_operator import BUILD_LOG
from bot.model.failure import Place

_BINARY = re.compile(r"\.(?:tar|tgz|tar\.\w{2,3}|zip|xz|bz2|zst|png|jpe?g|gif|webm|mp4|pdf|pcap|pprof|db|rpm|iso|bin)$")
_LOG = re.compile(r"(?:\.(?:log|txt|out|xml)|[/_-]journal(?:-previous)?)(?:\.gz)?$")
_NAME = re.compile(r"[a-z][a-z0-9]{3,}")
_OF_THE_CLUSTER = re.compile(r"/(?:pods|nodes|namespaces|oc_cmds)/")


def is_text(path: str) -> bool:
    return not _BINARY.search(path)


def is_log(path: str) -> bool:
    return bool(_LOG.search(path))


def in_rounds(files: Sequence[tuple[str, int]], failed: Place, hints: str) -> list[list[tuple[str, int]]]:
    """Paths and sizes, from the failed step's log to the pods' logs.

    Within a round, files named after a word of `hints` lead, then the logs of containers that exited, then small ones.
    """
    names = set(_NAME.findall(hints.lower())) - {"openshift", "error", "failed"}
    folder = _folder_of(failed, [path for path, _ in files])

    def rank(file: tuple[str, int]) -> tuple[int, int, bool, int]:
        path, size = file
        named = len(names.intersection(_NAME.findall(path.rpartition("/")[2].lower())))
        return _round_of(path, folder), -named, "previous" not in path, size

    return [list(same) for _, same in groupby(sorted(files, key=rank), key=lambda file: _round_of(file[0], folder))]


def _folder_of(failed: Place, paths: Sequence[str]) -> str:
    """The part of a path that marks the failed step's files."""
    marks = [f"/{failed.step}/", f"/build-logs/{failed.step}"] if failed.step else []
    marks += ["artifacts/test/"] if failed.phase == "test" else []
    return next((mark for mark in marks if any(mark in path for path in paths)), "")


def _round_of(path: str, folder: str) -> int:
    is_own = bool(folder) and folder in path
    if not is_log(path):
        return 6
    if _OF_THE_CLUSTER.search(path):
        return 4 if is_own else 5
    if is_own:
        return 0 if path.endswith(BUILD_LOG) else 1
    return 2 if path == BUILD_LOG else 3
