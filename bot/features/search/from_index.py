"""Asks the index, and picks the runs and causes that the answer names."""

import time
from collections import Counter
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.clients.access import showable
from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.failures.quotes import shortened
from bot.features.search.records import FromIndex, MatchedCause, SearchRequest
from bot.index.examples import examples_of, shown_runs
from bot.index.feed.store import Feeds
from bot.index.matches import Matches, has_words, words_of
from bot.index.opening import stored
from bot.index.records import Coverage, IndexedRun
from bot.index.runs import Runs
from bot.index.search import excerpt_of, search, with_key, with_words
from bot.index.selection import EVERYTHING, RunSelection, select
from bot.model.evidence import QUOTE_LIMIT, Evidence, quote
from bot.model.failure import Failure
from bot.model.privacy import TextOrigin

if TYPE_CHECKING:
    from bot.store.database import Database

MOST_CAUSES = 4
MOST_JOBS = 8


def ask_index(request: SearchRequest, sources: Sources) -> FromIndex:
    with stored(sources) as database:
        if not database:
            return FromIndex(Coverage(now=time.time()))
        coverage = Feeds(database, sources.policy.index).coverage()
        within = select(database, request.name, request.only) if request.only else EVERYTHING
        if not (within and request.text):
            return FromIndex(coverage, is_name_known=bool(within))
        within = replace(within, since=coverage.now - request.link.seconds if request.link else 0)
        repo = within.names[0] if within.kind == "repo" and len(within.names) == 1 else ""
        matches = _still_open(_matches(database, request, within), sources)
        found = FromIndex(coverage, matches, repo=repo, since=within.since)
        return _in_detail(found, request, within, database, sources) if matches.runs else found


def _matches(database: "Database", request: SearchRequest, within: RunSelection) -> Matches:
    """A link asks for one search, so no looser one is tried."""
    if not request.link:
        return search(database, request.text, request.key, within)
    return with_words(database, words_of(request.text), within, "words" if request.in_any_order else "phrase")


def _still_open(matches: Matches, sources: Sources) -> Matches:
    """Without the runs of repositories that have turned private. Only those with the most runs are asked about."""
    repos = [repo for repo, _ in Counter(run.repo for run in matches.runs if run.repo).most_common(MOST_JOBS)]
    closed = set(repos).difference(showable(repos, lambda repo: [TextOrigin("repository", repo)], sources))
    if not closed:
        return matches
    runs = tuple(run for run in matches.runs if run.repo not in closed)
    return replace(
        matches, runs=runs, first=runs[-1].started if runs else 0, is_capped=matches.is_capped and bool(runs)
    )


def _in_detail(
    found: FromIndex, request: SearchRequest, within: RunSelection, database: "Database", sources: Sources
) -> FromIndex:
    runs = found.matches.runs
    newest = {run.job: run.number for run in reversed(runs)}
    jobs = [job for job, _ in Counter(run.job for run in runs).most_common(MOST_JOBS)]
    named = shown_runs(database, [newest[job] for job in jobs], sources)
    causes = _causes(found.matches, request, database, sources)
    may_differ = request.key and found.matches.kind != "cause"
    alike = _still_open(with_key(database, request.key, within), sources) if may_differ else None
    leading = [kept.failure for run in named if (kept := Runs(database).diagnosis(run))]
    is_a_cause = any(one.has_the_words for one in causes) or any(_states(f, request, found.matches) for f in leading)
    return replace(
        found,
        causes=causes,
        is_beside=bool(leading) and not is_a_cause,
        named=tuple(named),
        line=_line(named[0], found.matches, request, database) if named else None,
        alike=alike if alike and len(alike.runs) > len(runs) else None,
    )


def _causes(
    matches: Matches, request: SearchRequest, database: "Database", sources: Sources
) -> tuple[MatchedCause, ...]:
    counts = dict(Counter(run.key for run in matches.runs if run.key).most_common(MOST_CAUSES))
    examples = examples_of(database, [run for run in matches.runs if run.key in counts], sources)
    return tuple(
        MatchedCause(example, count, any(_states(seen.failure, request, matches) for seen in example.seen))
        for key, count in counts.items()
        if (example := examples.get(key))
    )


def _states(failure: Failure, request: SearchRequest, matches: Matches) -> bool:
    """Whether the failure is what was searched for, and not only in the same run."""
    words, is_alike = words_of(request.text), failure_key(failure) == request.key != ""
    return is_alike or any(has_words(text, words, matches.kind) for text in (failure.error, *failure.tests))


def _line(run: IndexedRun, matches: Matches, request: SearchRequest, database: "Database") -> Evidence | None:
    """The run's line with the words, or else with the most of them."""
    words = words_of(request.text)

    def likeness(line: str) -> tuple[bool, int]:
        return has_words(line, words, matches.kind), len(set(words).intersection(words_of(line)))

    best = max(excerpt_of(database, run.number), key=likeness, default="")
    at = best.lower().find(request.text.lower())
    focus = best[at : at + len(request.text)] if at >= 0 else ""
    return quote(shortened(best, QUOTE_LIMIT, focus), run.pull.partition("/")[2] or run.job, run.url) if best else None
