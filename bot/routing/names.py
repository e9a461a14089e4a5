"""What people name without a link: a PR as `repo#123`, a job, or a test."""

import re

from msgspec import Struct

from bot.formats.links import JobLink

USUAL_ORGANIZATION = "openshift"
LONGEST_SENTENCE = 1000
LONGEST_LIST = 5000

_SHORT_PULL = re.compile(
    r"(?<![^\s(`\"'*])(?!(?:pr|pull|issue|bug|bz|run|build|job|step|line|try|attempt)#)"
    r"[a-z][\w.-]{1,99}#[0-9]{1,9}(?=[)`\"'*.,;:!?]*(?:\s|$))",
    re.ASCII | re.IGNORECASE,
)
_JOB = re.compile(r"(?:periodic|pull-ci|branch-ci|rehearse-\d+|release-openshift)(?:-[\w.]+){2,40}", re.ASCII)
_TAG = r"(?:\[(?:sig-|bz-|[Jj]ira:|Monitor:)|install should succeed: |Cluster upgrade\.)"
# The name in quotes, or else from its first tag to the end, after nothing or after a few plain words.
_TEST = re.compile(rf"[\w ',]{{0,60}}?(?:([\"`])(?P<quoted>{_TAG}.+)\1[\w ',?.]{{0,60}}|(?P<bare>{_TAG}\S* .+?)\??)")
_RESULT = re.compile(r"^(?:passed|failed|started|skipped|error)\b|\b(?:FAIL|FAILED|PASSED)\b|fail \[|\.go:\d")


class NamedTest(Struct, frozen=True):
    name: str


def in_full(text: str) -> str:
    """A sentence with each `repo#123` as `openshift/repo#123`. Anything longer is pasted, and stays as it is."""
    return _SHORT_PULL.sub(rf"{USUAL_ORGANIZATION}/\g<0>", text) if is_sentence(text) else text


def is_sentence(text: str) -> bool:
    return len(text) <= LONGEST_SENTENCE and "\n" not in text.strip()


def parse_job(text: str) -> JobLink | None:
    word = text.strip().strip("`\"'()*").rstrip(".,;:!?`")
    return JobLink(word) if len(word) <= 253 and _JOB.fullmatch(word) else None


def find_test(text: str) -> NamedTest | None:
    """The test that a sentence is about. A test runner's line about one is a log."""
    found = _TEST.fullmatch(text.strip()) if is_sentence(text) and not _RESULT.search(text) else None
    return NamedTest(found["quoted"] or found["bare"]) if found else None


def listed_words(text: str) -> list[str]:
    """The items of what may be a short list, without its bullets, commas and "and"."""
    words = re.split(r"[\s,;]+", text) if len(text) <= LONGEST_LIST else []
    return [word for word in words if not re.fullmatch(r"[-*•&]?|\d{1,2}[.)]|and", word)]
