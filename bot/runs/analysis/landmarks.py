"""Finds the files of a run that people ask for by name, such as the must-gather."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from bot.failures.vocabulary import Term, Vocabulary
from bot.formats.ci_operator import BUILD_LOG
from bot.formats.globs import glob_pattern

# When all kinds are listed.
MOST_OF_A_KIND = 1


# Paths with their sizes.
Listing = Sequence[tuple[str, int]]
UrlOf = Callable[[str], str | None]


class Landmark(Term, frozen=True, kw_only=True):
    """With `is_folder`, the link is to the folder that holds the files."""

    title: str
    paths: tuple[str, ...]
    sample: str
    absent: str = ""
    is_folder: bool = False

    def fits(self, path: str) -> bool:
        return any(glob_pattern(glob).fullmatch(path) for glob in self.paths)


class LandmarkFile(NamedTuple):
    title: str
    path: str
    size: int
    url: str | None


LANDMARKS = Vocabulary(Path(__file__).with_name("tables") / "landmarks.toml", Landmark)


def landmark_named(words: str) -> Landmark | None:
    """A word with a dot or a slash in it is a file's own name."""
    if re.search(r"\w[./]\w", words):
        return None
    return LANDMARKS.first(" ".join(re.findall(r"[a-z0-9]+", re.sub("['\u2019]", "", words.lower()))))


def landmarks_of(files: Listing, url_of: UrlOf, failed_step: str, only: Landmark | None = None) -> list[LandmarkFile]:
    """The failed step's come first within each kind. Without `only`, there is one of each kind, the logs first."""
    listed = sorted(files, key=lambda file: f"/{failed_step}/" not in file[0])
    *others, log = LANDMARKS.terms
    found = []
    for kind in [only] if only else [log, *others]:
        if kind == log:
            own = f"/{failed_step}/{BUILD_LOG}"
            found += [("failed step's log", path, size) for path, size in listed if path.endswith(own)]
        fitting = [file for file in listed if kind.fits(file[0])]
        fitting = _folders(fitting) if kind.is_folder else fitting
        found += [(kind.title, *file) for file in fitting[: None if only else MOST_OF_A_KIND]]
    return [LandmarkFile(title, path, size, url_of(path)) for title, path, size in found]


def files_named(files: Listing, url_of: UrlOf, part: str) -> list[LandmarkFile]:
    """Those whose path has every word of `part`."""
    named = (file for file in files if all(word in file[0].lower() for word in part.lower().split()))
    return [LandmarkFile("", path, size, url_of(path)) for path, size in named]


def _folders(files: Listing) -> list[tuple[str, int]]:
    sizes: dict[str, int] = {}
    for path, size in files:
        folder = path.rpartition("/")[0]
        sizes[folder] = sizes.get(folder, 0) + size
    return list(sizes.items())
