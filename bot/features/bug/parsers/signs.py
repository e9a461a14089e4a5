"""Whether a bug is about CI, from what it links to and what its author says."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from bot.config.prow import Prows
from bot.failures.vocabulary import Term, Vocabulary
from bot.formats.ci_search import parse_search_link
from bot.formats.links import BLOB, NO_RUN, DeadLink, JobLink, RunLink, SippyLink, find_links, find_urls

SIGNS = Vocabulary(Path(__file__).with_name("signs.toml"), Term)

LONGEST_TEXT = 100_000
LONGEST_SENTENCE = 600
CI_LABELS = frozenset({"component-regression", "ComponentAutomatedRegression", "test-flake", "permafail", "ci-infra"})

TEST_TAG = re.compile(r"\[(?:sig-|bz-|[Jj]ira:|Monitor:)")
URL = re.compile(r"(?:blob:)?https?://[^\s<>|\"`{}\]]+")
MARKUP = re.compile(r"\{(?:code|noformat|quote|panel|color)(?::[^}\n]{0,100})?\}|```\w{0,20}|\{\{|\}\}|\{[*_]\}")
LINE_START = re.compile(r"^(?:\s+|h[1-6]\.|[-*#•]{1,4}\s|\d{1,2}[.)]\s|[*_]+(?=\w)){1,6}")

_RUNNERS_OWN = re.compile(r"--- FAIL: |could not run steps|\bSuccesses:[\s*_]{0,4}\d|found a potential regression")
_JOB = re.compile(r"(?<![\w./=-])(?:periodic|pull|branch|release|rehearse|post)(?:-[\w.]+){2,40}+(?![/*-])", re.ASCII)
_FILE = re.compile(r"\.(?:ya?ml|json|txt|log|xml|sh|go|py|md|gz)$")


def is_about_ci(text: str, labels: Sequence[str], prows: Prows) -> bool:
    """The letters CI are no sign: forms ask about it, and clusters made for any purpose have `ci-op` in their names."""
    text = text[:LONGEST_TEXT]
    if not CI_LABELS.isdisjoint(labels):
        return True
    if any(map(_is_of_ci, find_links(text))) or any(map(parse_search_link, find_urls(text))) or jobs_named(text, prows):
        return True
    signs = [SIGNS.names(sentence) for sentence in sentences(text)]
    if any("outside-ci" in said for said in signs):  # customers and partners run the same suites
        return False
    has_test = bool(TEST_TAG.search(text) or _RUNNERS_OWN.search(text))
    return has_test or any("about-ci" in said or {"job-fails", "ci-word"} <= said for said in signs)


def is_catch_all(test: str) -> bool:
    return SIGNS.has("catch-all-test", test)


def jobs_named(text: str, prows: Prows) -> list[str]:
    """Those written out, and not in a link."""
    names = (name.rstrip("._") for name in _JOB.findall(URL.sub(" ", text)))
    return list(dict.fromkeys(name for name in names if prows.of_job(name) and not _FILE.search(name)))


def sentences(text: str) -> Iterator[str]:
    """Without links, markup and a form's own lines. People write prose in code blocks too, so those count."""
    for row in MARKUP.sub(" ", URL.sub(" ", text)).splitlines():
        row = LINE_START.sub("", row[: 4 * LONGEST_SENTENCE]).strip(" *_:")
        if row and not SIGNS.has("form-line", row):
            parts = (part[:LONGEST_SENTENCE] for part in re.split(r"(?<=[.?!])\s+", row))
            yield from (part for part in parts if not SIGNS.has("form-line", part))


def _is_of_ci(link: object) -> bool:
    """A `blob:` link may be any site's, and a link into a bucket any file's."""
    if isinstance(link, DeadLink):
        return link.reason not in (BLOB, NO_RUN) or "prow" in link.url
    return isinstance(link, RunLink | JobLink | SippyLink)
