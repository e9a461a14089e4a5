"""Reads "which payload has org/repo#123"."""

import re

from bot.features.bug.records import PayloadQuestion
from bot.formats.links import PullLink, parse_target

_QUESTION = re.compile(
    r"(?:in )?(?:which|what) (?:is the first )?(?:payload|nightly) (?:first )?"
    r"(?:has|had|contains|includes|got|with|is) (?:pr )?(?P<pull>\S{1,300}?)(?: in)?"
    r"(?: (?:in |for |on )?(?P<release>\d{1,2}\.\d{1,2}))?[?.]?",
    re.IGNORECASE | re.ASCII,
)


def parse_payload_question(text: str) -> PayloadQuestion | None:
    asked = _QUESTION.fullmatch(" ".join(text[:500].split()))
    if not asked or not isinstance(pull := parse_target(asked["pull"]), PullLink):
        return None
    return PayloadQuestion(pull.org, pull.repo, pull.number, asked["release"] or "")
