"""Words a digest: its title and notes, the phrases that its messages share, and the chart's labels."""

from collections.abc import Sequence
from datetime import date
from urllib.parse import urlencode

import msgspec
from msgspec.structs import replace

from bot.config.digests import Scope
from bot.failures.sentences import cause_words
from bot.features.digest.analysis.records import Digest, DigestEntry
from bot.features.digest.analysis.regressions import Caveat
from bot.features.digest.messages.problems import note
from bot.render.outline import Paragraph, Span, line
from bot.statistics.exact import Tally
from bot.text.masking import mask_all
from bot.text.wording import clip, listed

LONGEST_CAUSE = 110
CHART_CAPTION = "The last two weeks"

CHANGES = {
    "new": "New",
    "failing-again": "Failing again after a fix",
    "worse": "Worse",
    "fix-landed": "Fix landed",
    "recovered": "Recovered",
    "unlisted": "No longer listed",
    "came-and-went": "Came and went",
}


def title_of(scope: Scope) -> str:
    return " · ".join(
        filter(None, [scope.view or scope.repo or listed(scope.jobs, 1), listed(scope.named_components, 4)])
    )


def worded(digest: Digest, scope: Scope, caveats: Sequence[Caveat], create_url: str) -> Digest:
    """The digest, masked, with its title, its notes and links that file bugs at Jira's `create_url`."""
    digest = replace(digest, title=title_of(scope), notes=tuple(map(note, caveats)))
    digest = msgspec.convert(mask_all(msgspec.to_builtins(digest)), Digest)

    def with_links(entries: Sequence[DigestEntry]) -> tuple[DigestEntry, ...]:
        return tuple(e if e.bugs else replace(e, file_bug_url=_file_bug_url(e, create_url)) for e in entries)

    return replace(digest, entries=with_links(digest.entries), other_entries=with_links(digest.other_entries))


def no_digest(scope: Scope, trouble: str) -> Paragraph:
    return [line(Span(title_of(scope), "bold"), f": no digest today, and this is not an all-clear. {trouble}")]


def chart_title(title: str, still_open: int, watching: int) -> str:
    return (
        f"{clip(title, 40)}: regressions by day, now {still_open:,} open{f' + {watching:,} watched' * bool(watching)}"
    )


def chart_days(days: Sequence[date]) -> list[str]:
    return [f"{day.day}\n{day:%b}" if day == days[0] or day.day == 1 else str(day.day) for day in days]


def cause_of(entry: DigestEntry) -> str:
    return cause_words(entry.failure.error, LONGEST_CAUSE).removesuffix(".") if entry.failure else ""


def passes(sample: Tally | None, base: Tally | None, counts: bool = True) -> str:
    def rate(tally: Tally) -> str:
        return f"{1 - tally.rate:.0%}" + (f" ({tally.total - tally.failed:,} of {tally.total:,})" if counts else "")

    before = f"down from {rate(base)}" if base and base.total else "as a new test"
    return f"passes {rate(sample or Tally(0, 0))}, {before}"


def day_name(day: date | str) -> str:
    day = date.fromisoformat(day) if isinstance(day, str) else day
    return f"{day:%a} {day.day} {day:%b}"


def _file_bug_url(entry: DigestEntry, create_url: str) -> str:
    test = clip(entry.tests[0], 300)
    fields = {
        "summary": f"Regression: {clip(test, 200)}",
        "description": f"This test has regressed:\n{{noformat}}{test.replace('{', '{ ')}{{noformat}}\n{entry.url}",
        "labels": "component-regression",
    }
    return f"{create_url}&{urlencode(fields)}"
