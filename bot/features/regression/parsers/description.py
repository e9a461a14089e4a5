"""A bug's description as claims: which test, which counts, and what Sippy printed about them."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from msgspec import Struct
from msgspec.structs import replace

from bot.features.regression.parsers.markup import MarkupLine, plain_lines, unwrapped
from bot.features.regression.parsers.numbers import SIDE, Percent, StatisticsBlock, find_blocks, percent, typed_counts
from bot.formats.sippy_links import AnalysisPage, DetailsPage, Page, ViewPage, find_pages

# Jira holds 32,767 characters in a description.
LONGEST_TEXT = 200_000
MOST_CLAIMS = 200


def _phrase(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", r"[\s*_]{1,12}"), re.IGNORECASE)


_HINTS = ("regress", "sippy", "successes", "failing", "passes")
_MARKER = _phrase(r"found a potential regression in\b(?: the following (?P<what>tests?)[*_]{0,2}:?)?")
_PLAIN_MARKER = _phrase(r"following test is failing:|test is failing more than expected:|test is failing:")
_PLAIN_PROOF = _phrase(r"additional context here|sippy test details|more than expected")
_MODEL_WRITTEN = _phrase(r"test regression details")
_NAME_LABEL = re.compile(r"[*_]{0,2}(?:(?:regressed|affected|failing) )?test(?: name)?[*_]{0,2}(?::[*_]{0,2}|$)", re.I)
_EXPLANATION = _phrase(
    r"(?:significant|extreme) regression detected|fisher'?s exact prob|probability of significant|test pass rate drop"
    r"|there is no significant evidence|no significant (?:evidence|regressions)|test has an? [\d.]{1,6}% pass rate"
    r"|insufficient pass rate|overrode base stats|regression (?:has been|is) (?:triaged|believed)"
    r"|intentional regression|view the \[?test details|additional context here|see the \[?sippy"
)
_OTHER_SECTION = _phrase(r"^(?:potentially related|useful component readiness|workflow)")
_PERCENT = r"([0-9]{1,3}(?:[.,][0-9]{1,6})?)\s?%"
_OLD_PROBABILITY = _phrase(rf"probability of significant regression[\s*_:]{{1,6}}{_PERCENT}")
_NEW_PROBABILITY = _phrase(rf"exact probability of a regression[\s*_:]{{1,6}}{_PERCENT}")
_DROP = _phrase(rf"dropped from {_PERCENT} to {_PERCENT}")
_REQUIRED = _phrase(rf"{_PERCENT} pass rate, but {_PERCENT} is required")


class Claim(Struct, frozen=True):
    """One test that is said to have regressed. Any part may be missing.

    The two probabilities are the figures that Sippy printed before and since October 2024. `rates` are the base's and
    the sample's pass rates from its explanation, and `required` is the pass rate that it asks of a new test.
    """

    test: str = ""
    sample: StatisticsBlock = StatisticsBlock(None)
    base: StatisticsBlock = StatisticsBlock(None)
    old_probability: Percent | None = None
    new_probability: Percent | None = None
    rates: tuple[Percent | None, Percent | None] = (None, None)
    required: Percent | None = None
    page: DetailsPage | None = None

    @property
    def component(self) -> str:
        return self.page.get("component") if self.page else ""


class Description(Struct, frozen=True):
    """`pages` are all its links to Sippy."""

    claims: tuple[Claim, ...]
    pages: tuple[Page, ...] = ()


def read_description(text: str) -> Description | None:
    """None unless the text is a bug that Sippy wrote, holds its statistics blocks, or is nothing but counts."""
    if counts := typed_counts(text):
        return Description((Claim(sample=StatisticsBlock(counts[0]), base=StatisticsBlock(counts[1])),))
    text = text[:LONGEST_TEXT]
    lowered = text.lower()
    if not any(hint in lowered for hint in _HINTS):
        return None
    lines, pages = plain_lines(text), find_pages(text)
    claims = _marked(lines) or _unmarked(lines, pages)
    if not claims:
        return None
    return Description(_with_pages(claims[:MOST_CLAIMS], pages), tuple(pages))


def _joined(lines: Sequence[MarkupLine]) -> str:
    return "\n".join(line.text for line in lines)


def _after(lines: Sequence[MarkupLine], text: str, start: int, end: int) -> list[MarkupLine]:
    """The lines of `text[start:end]`, where `text` is the lines joined."""
    first = text.count("\n", 0, start)
    rows = text[start:end].split("\n")
    return [line._replace(text=row.strip()) for line, row in zip(lines[first:], rows, strict=False)]


def _marked(lines: Sequence[MarkupLine]) -> list[Claim]:
    text = _joined(lines)
    markers = list(_MARKER.finditer(text))[:MOST_CLAIMS]
    claims = []
    for marker, end in zip(markers, [*(m.start() for m in markers[1:]), len(text)], strict=False):
        section = _after(lines, text, marker.end(), end)
        if (marker["what"] or "").lower() == "tests":
            claims += _listed(section) or [Claim()]
        else:
            claims.append(_claim(_leading_name(section, in_sentence=not marker["what"]), section))
    # A title or a quotation may repeat the sentence without its numbers.
    counted = {claim.test for claim in claims if claim.sample.period}
    return list(dict.fromkeys(c for c in claims if c.sample.period or not counted or c.test not in {"", *counted}))


def _unmarked(lines: Sequence[MarkupLine], pages: Sequence[Page]) -> list[Claim]:
    text = _joined(lines)
    about_a_test = any(not isinstance(page, ViewPage) for page in pages)
    if (marker := _PLAIN_MARKER.search(text)) and (about_a_test or _PLAIN_PROOF.search(text)):
        return [_claim(_leading_name(_after(lines, text, marker.end(), len(text))), lines)]
    claim = _claim(_name_anywhere(lines), lines)
    return [claim] if claim.sample != StatisticsBlock(None) or _MODEL_WRITTEN.search(text) else []


def _claim(test: str, lines: Sequence[MarkupLine]) -> Claim:
    text = _joined(lines)
    blocks = find_blocks(text)
    old, new, drop, required = (
        [percent(number) for number in match.groups()] if (match := pattern.search(text)) else [None, None]
        for pattern in (_OLD_PROBABILITY, _NEW_PROBABILITY, _DROP, _REQUIRED)
    )
    sample, base = (blocks.get(side, StatisticsBlock(None)) for side in ("sample", "base"))
    return Claim(test, sample, base, old[0], new[0], (drop[0], drop[1] or required[0]), required[1])


def _before_statistics(text: str) -> str:
    starts = [match.start() for pattern in (_EXPLANATION, SIDE) if (match := pattern.search(text))]
    return text[: min(starts, default=len(text))].strip()


def _leading_name(section: Sequence[MarkupLine], in_sentence: bool = False) -> str:
    """The first paragraph, which mail and terminals may have wrapped."""
    start = next((index for index, line in enumerate(section) if line.text.strip(":*_")), len(section))
    paragraph = list(takewhile(lambda line: line.text, section[start : start + 8]))
    if paragraph and paragraph[0].code:
        return paragraph[0].text
    rows: list[str] = []
    for line in paragraph:
        if line.text[0].isupper() and _is_whole(" ".join(rows)):
            break
        rows.append(line.text)
    name = _before_statistics(" ".join(rows))
    if in_sentence:
        name = re.sub(r"(?<=\])\. .*", "", name).removesuffix(".").strip()
    return unwrapped(name)


def _is_whole(name: str) -> bool:
    """A sentence ends in a full stop, and a name in a tag after its words. What follows either is someone's note."""
    return name.endswith(".") or (name.endswith("]") and bool(re.sub(r"\[[^\[\]]*\]", "", name).strip()))


def _name_anywhere(lines: Sequence[MarkupLine]) -> str:
    """A model or a person chose the layout. The name is labelled, or looks like one, or is the first code block."""
    for index, line in enumerate(lines):
        if label := _NAME_LABEL.match(line.text):
            return _leading_name([MarkupLine(line.text[label.end() :].strip()), *lines[index + 1 : index + 12]])
    above = list(takewhile(lambda line: not SIDE.search(line.text), lines))
    names = [line.text for line in above if line.code] + [
        name for line in lines if re.match(r"\[(?:sig-|bz-|jira:|monitor:)", name := unwrapped(line.text), re.I)
    ]
    return names[0] if names else ""


def _listed(section: Sequence[MarkupLine]) -> list[Claim]:
    """The automator's list. Without its code marks, a name is the line before an explanation."""
    lines = list(takewhile(lambda line: line.code or not _OTHER_SECTION.search(line.text[:60]), section))
    lines = [line for line in lines if line.text and not line.heading]
    has_code = any(line.code for line in lines)
    starts = [
        index
        for index, (line, following) in enumerate(pairwise([*lines, MarkupLine("")]))
        if line.code
        or (unwrapped(line.text).startswith("[") and not _EXPLANATION.match(line.text))
        or (not has_code and not _EXPLANATION.search(line.text) and _EXPLANATION.match(following.text))
    ][:MOST_CLAIMS]
    return [
        _claim(lines[start].text if lines[start].code else unwrapped(lines[start].text), lines[start + 1 : end])
        for start, end in pairwise([*starts, len(lines)])
    ]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _with_pages(claims: Sequence[Claim], pages: Sequence[Page]) -> tuple[Claim, ...]:
    """The name in a link has been through no editor, so it wins, unless it was cut short or is another test's."""
    unused = [page for page in pages if isinstance(page, DetailsPage | AnalysisPage)]
    result = []
    for claim in claims:
        ours = _letters(claim.test)
        named = [p for p in unused if p.test and (ours in _letters(p.test) or _letters(p.test) in ours)]
        named.sort(key=lambda page: _letters(page.test) != ours)
        page = next(iter(named or [page for page in unused if not page.test]), None)
        if page:
            unused.remove(page)
            is_cut = claim.test.startswith(page.test) and not claim.test.startswith(f"{page.test}. ")
            claim = claim if is_cut else replace(claim, test=page.test)
        result.append(replace(claim, page=page) if isinstance(page, DetailsPage) else claim)
    return tuple(result)
