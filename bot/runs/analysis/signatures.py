"""Matches known failures: a team's own first, then those in the data files beside this module."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from bot.config.policy import Policy
from bot.config.signatures import Signature, Where
from bot.failures.cues import STATED_ERROR
from bot.failures.kinds import without_expected
from bot.failures.ranking import Candidate, candidate
from bot.runs.records import SignatureMatch
from bot.text.masking import mask

if TYPE_CHECKING:
    import regex

KNOWN = Path(__file__).with_name("known")
LONGEST_LINE = 2000
LONGEST_GROUP = 120
MOST_LINES = 5000
CLOSE_TO_BEST = 1.5


@cache
def builtin_signatures() -> tuple[Signature, ...]:
    """The data files' signatures, in the order in which they are tried: by file name, then as written."""
    files = (tomllib.loads(path.read_text("utf-8")) for path in sorted(KNOWN.glob("*.toml")))
    return tuple(msgspec.convert(entry, Signature) for file in files for entry in file["signatures"])


class Catalog:
    """The signatures that apply to one failed step, those of causes before those of symptoms."""

    def __init__(self, policy: Policy, step: str = "") -> None:
        own = [
            signature
            for signature in policy.signatures
            if not signature.has_expired and (not signature.step or _teams_match(signature.step, [step]))
        ]
        builtin = builtin_signatures() if policy.builtin_signatures else ()
        self._own = sorted(own, key=lambda signature: signature.symptom)
        self._builtin = sorted((one for one in builtin if re.search(one.step, step)), key=lambda one: one.symptom)

    def find(self, where: Where, lines: Sequence[str], only_symptoms: bool = False) -> SignatureMatch | None:
        for signatures, search in ((self._own, _teams_match), (self._builtin, _builtin_match)):
            for signature in signatures if lines else ():
                is_wanted = where in signature.where and signature.symptom >= only_symptoms
                if is_wanted and (match := search(signature.pattern, lines)):
                    groups = {name: mask(value)[:LONGEST_GROUP] for name, value in match.groupdict("").items()}
                    return SignatureMatch(
                        signature, mask(match.string), mask(match[0]), groups, signatures is self._own
                    )
        return None

    def marked(
        self, where: Where, ranked: Sequence[Candidate], text: str = "", source: str = "", test: str = ""
    ) -> list[Candidate]:
        """The candidates, led by the line that a team's signature matches, if one does.

        The signature sees the whole `text`, since it may describe a line that does not look like an error.
        """
        best = [one.text for one in ranked if one.score >= ranked[0].score - CLOSE_TO_BEST]
        whole = [line[:LONGEST_LINE] for line in text.splitlines()[: -MOST_LINES - 1 : -1]] if self._own else []
        for signature in (one for one in self._own if not one.symptom):
            lines = best if signature.noisy else [*(one.text for one in ranked), *whole]
            if where in signature.where and (match := _teams_match(signature.pattern, lines)):
                own = candidate(match.string, "error", source, wording=STATED_ERROR, team=1, vague=0)
                found = next((one for one in ranked if one.text == own.text), own._replace(document=text))
                return [found._replace(parts=own.parts, kind=own.kind), *ranked]
            if test and "test" in signature.where and _teams_match(signature.pattern, [test]):
                return [one.having(team=1) for one in ranked or [candidate(test, "last-words", source)]]
        return list(ranked)


def _builtin_match(pattern: str, lines: Sequence[str]) -> re.Match[str] | None:
    """The first match that is not in what a test expected."""
    search = re.compile(pattern).search
    return next((match for line in lines if (match := search(line)) and search(without_expected(line))), None)


def _teams_match(pattern: str, lines: Sequence[str]) -> "regex.Match[str] | None":
    """The first match of a team's pattern that is not in what a test expected, under a time limit."""
    from bot.config.patterns import first_match, matches

    for match in matches(pattern, lines):
        if (actual := without_expected(match.string)) == match.string or first_match(pattern, [actual]):
            return match
    return None
