"""Parses what follows `search`: words, a pasted failure or a ci-search link."""

import re

from msgspec.structs import replace

from bot.config.policy import Policy
from bot.failures.build import LONGEST_ERROR, failure_in
from bot.failures.key import failure_key
from bot.failures.output import NO_BASELINE
from bot.features.search.records import SearchRequest
from bot.formats.ci_search import CiSearchQuery, phrases_in
from bot.index.matches import words_of
from bot.model.errors import BadRequest
from bot.model.failure import Failure
from bot.runs.analysis.pasted import diagnose_paste
from bot.text.masking import MASK, mask

LONGEST_TEXT = 40_000

NO_WORDS = "Give some words of the error to search for, as in: search no space left on device."
TOO_LONG = f"A search takes at most {LONGEST_TEXT:,} characters; give the line that says what failed."
NO_ERROR = "No line there says what failed; give the words to search for."

_ONLY = r"(?P<kind>repo|job)=(?P<name>[\w.*/-]{1,253})"
_FIRST, _LAST = re.compile(rf"{_ONLY}(?:\s|$)", re.I), re.compile(rf"\s{_ONLY}$", re.I)
_QUOTES = "\"'`“”‘’"


def parse_search(text: str, policy: Policy) -> SearchRequest:
    """`repo=` or `job=` counts as the first or last word, outside quotes."""
    if len(text) > LONGEST_TEXT:
        raise BadRequest(TOO_LONG)
    text = text.strip()
    if only := _FIRST.match(text) or _LAST.search(text):
        text = f"{text[: only.start()]}{text[only.end() :]}".strip()
    request = _of_words(mask(text).strip(_QUOTES).strip(), policy)
    return replace(request, only=only["kind"].lower(), name=only["name"]) if only else request


def of_failure(failure: Failure) -> SearchRequest:
    if not (text := failure.error or next(iter(failure.tests), "")):
        raise BadRequest(NO_ERROR)
    return SearchRequest(text, failure_key(failure))


def of_link(link: CiSearchQuery) -> SearchRequest:
    """The index can do a search for one plain pattern, in all jobs or in those with a plain part of a name."""
    link = replace(link, patterns=tuple(map(mask, link.patterns)))
    phrases, jobs = phrases_in(link.patterns[0]), link.jobs.replace(".*", "*").replace("\\.", ".")
    is_plain = len(link.patterns) == 1 and not link.but_jobs and re.fullmatch(r"\^?[\w.*-]*\$?", jobs)
    if not (is_plain and words_of(text := " … ".join(phrases))):
        return SearchRequest("", link=link)
    glob = f"*{jobs}*".replace("*^", "").replace("$*", "") if jobs else ""
    return SearchRequest(text, "", "job" if glob else None, glob, link, len(phrases) > 1)


def _of_words(text: str, policy: Policy) -> SearchRequest:
    """Of a pasted log, the line that says what failed is searched for."""
    if not words_of(text.replace(MASK, "")):
        raise BadRequest(NO_WORDS)
    if "\n" in text and (found := diagnose_paste(text, NO_BASELINE, policy, None, None)) and found.failure.error:
        return of_failure(found.failure)
    line = " ".join(text.split())[:LONGEST_ERROR]
    return SearchRequest(line, failure_key(failure_in(line)))
