"""Says what the index covers and how fresh it is, which every answer from it must."""

from collections.abc import Sequence
from datetime import UTC, datetime

from bot.index.records import DAY, Coverage, CoveredScope
from bot.text.wording import clip, counted, duration, listed

ASKED_ONLY = "the bot knows only the runs that it was asked about, and those that it read beside them"


def coverage_words(coverage: Coverage, repo: str = "", job: str = "") -> str:
    """For an answer about one repository, about one job, or about everything."""
    scopes: Sequence[CoveredScope] = coverage.of(repo, job) if repo or job else coverage.scopes
    if not scopes:
        what = f"The index does not follow {repo or job}" if repo or job else "Nothing is indexed"
        return f"{what}, so {ASKED_ONLY}."
    names = repo or job or listed([one.scope.name for one in scopes])
    begun = [one for one in scopes if one.listed_at]
    trouble = next((f" {clip(one.trouble, 200)}" for one in scopes if one.trouble), "")
    if not begun:
        return f"The index has not finished its first listing of {names}.{trouble}"
    stalest = min(begun, key=lambda one: one.listed_at)
    gaps = [
        "That is out of date." if not coverage.is_fresh(stalest) else "",
        "Today's download budget is spent." if coverage.is_over_budget else "",
        "Older runs are still being listed." if begun != list(scopes) or any(one.jobs_behind for one in scopes) else "",
        f"{counted(coverage.unread, 'failed run is', 'failed runs are')} not read yet." if coverage.unread else "",
    ]
    return " ".join(filter(None, [scope_words(stalest, coverage.now, names), *gaps])) + trouble


def scope_words(covered: CoveredScope, now: float, names: str = "") -> str:
    age = now - covered.listed_at
    listed_when = "just now" if age < 120 else f"{duration(age)} ago"
    since = f"{datetime.fromtimestamp(covered.since, UTC):%-d %b}"
    return f"The index has {names or covered.scope.name} since {since}, and was last updated {listed_when}."


def moment(at: float, now: float) -> str:
    """A time as a person would give it today."""
    when, days_ago = datetime.fromtimestamp(at, UTC), now // DAY - at // DAY
    return f"{when:%H:%M} UTC" + {0: "", 1: " yesterday"}.get(int(days_ago), f" on {when:%-d %b}")
