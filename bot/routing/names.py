"""What people name without a link: a PR as `repo#123`, a job, or a test."""

import re

from msgspec import Struct

from bot.config.prow import Prows
from bot.formats.links import JobLink, RunLink, find_links, is_name, parse_repository

LONGEST_SENTENCE = 1000
LONGEST_LIST = 5000

_SHORT_PULL = re.compile(
    r"(?<![^\s(`\"'*])(?!(?:pr|pull|issue|bug|bz|run|build|job|step|line|try|attempt)#)"
    r"(?P<repo>[a-z][\w.-]{1,99})#(?P<number>[0-9]{1,9})(?=[)`\"'*.,;:!?]*(?:\s|$))",
    re.ASCII | re.IGNORECASE,
)
# Every Prow has jobs with such names.
_PERIODIC = re.compile(r"periodic(?:-[\w.]+){2,40}", re.ASCII)
_FILE = re.compile(r"\.(?:ya?ml|json|txt|log|xml|sh|go|py|md|gz|tgz|tar|zip)$")
_TAG = r"(?:\[(?:sig-|bz-|[Jj]ira:|Monitor:)|install should succeed: |Cluster upgrade\.)"
# The name in quotes, or else from its first tag to the end, after nothing or after a few plain words.
_TEST = re.compile(rf"[\w ',]{{0,60}}?(?:([\"`])(?P<quoted>{_TAG}.+)\1[\w ',?.]{{0,60}}|(?P<bare>{_TAG}\S* .+?)\??)")
_RESULT = re.compile(r"^(?:passed|failed|started|skipped|error)\b|\b(?:FAIL|FAILED|PASSED)\b|fail \[|\.go:\d")


class NamedTest(Struct, frozen=True):
    name: str


def in_full(text: str, prows: Prows) -> str:
    """A sentence with each `repo#123` as `org/repo#123`. Anything longer is pasted, and stays as it is."""
    if not is_sentence(text):
        return text
    return _SHORT_PULL.sub(lambda pull: f"{prows.org_of(pull['repo'], int(pull['number']))}/{pull[0]}", text)


def is_sentence(text: str) -> bool:
    return len(text) <= LONGEST_SENTENCE and "\n" not in text.strip()


def parse_job(text: str, prows: Prows) -> JobLink | None:
    """The job, if the text is one word that is named as some installation names its jobs."""
    word = text.strip().strip("`\"'()*").rstrip(".,;:!?`")
    is_plain = is_name(word) and not word.endswith("-") and not _FILE.search(word)
    return JobLink(word) if is_plain and (_PERIODIC.fullmatch(word) or prows.of_job(word)) else None


def parse_bare_repository(text: str) -> str:
    """The `org/repo`, if the text is only that or its link. A file's path may have the same shape."""
    repo = parse_repository(text.strip())
    return (
        repo if "github.com/" in text.lower() or not (_FILE.search(repo) or repo.replace("/", "").isdecimal()) else ""
    )


def find_test(text: str) -> NamedTest | None:
    """The test that a sentence is about. A test runner's line is a log, and a linked run is the subject itself."""
    found = _TEST.fullmatch(text.strip()) if is_sentence(text) and not _RESULT.search(text) else None
    if not found or any(isinstance(link, RunLink) for link in find_links(text)):
        return None
    return NamedTest(found["quoted"] or found["bare"])


def listed_words(text: str) -> list[str]:
    """The items of what may be a short list, without its bullets, commas and "and"."""
    words = re.split(r"[\s,;]+", text) if len(text) <= LONGEST_LIST else []
    return [word for word in words if not re.fullmatch(r"[-*•&]?|\d{1,2}[.)]|and", word)]
