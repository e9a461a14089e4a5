"""Asks the index, and picks the runs and causes that the answer names."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.failures.key import failure_key
from bot.failures.quotes import shortened
from bot.features.search.records import FromIndex, MatchedCause, SearchRequest
from bot.index.examples import examples_of, shown_runs
from bot.index.feed.store import Feeds
from bot.index.matches import MOST_WORDS, Matches, has_phrase, words_of
from bot.index.opening import stored
from bot.index.records import Coverage, IndexedRun
from bot.index.search import excerpt_of, search, with_key, with_words
from bot.index.selection import EVERYTHING, RunSelection, select
from bot.model.evidence import QUOTE_LIMIT, Evidence, quote

if TYPE_CHECKING:
    from bot.store.database import Database

MOST_CAUSES = 4
MOST_JOBS = 8
RUNS_NAMED = 3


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
        matches = _matches(database, request, within)
        found = FromIndex(coverage, matches, repo=repo, since=within.since)
        return _in_detail(found, request, within, database, sources) if matches.runs else found


def _matches(database: "Database", request: SearchRequest, within: RunSelection) -> Matches:
    """A link asks for one search, so no looser one is tried."""
    if not request.link:
        return search(database, request.text, request.key, within)
    return with_words(database, words_of(request.text), within, "words" if request.in_any_order else "phrase")


def _in_detail(
    found: FromIndex, request: SearchRequest, within: RunSelection, database: "Database", sources: Sources
) -> FromIndex:
    runs = found.matches.runs
    newest = {run.job: run.number for run in reversed(runs)}
    jobs = [job for job, _ in Counter(run.job for run in runs).most_common(MOST_JOBS)]
    named = shown_runs(database, [newest[job] for job in jobs], sources)
    causes = _causes(found.matches, request, database, sources)
    alike = with_key(database, request.key, within) if request.key and found.matches.kind != "cause" else None
    return replace(
        found,
        causes=causes,
        named=tuple(named),
        line=_line(named[0], found.matches, request, database) if named else None,
        alike=alike if alike and len(alike.runs) > len(runs) else None,
    )


def _causes(
    matches: Matches, request: SearchRequest, database: "Database", sources: Sources
) -> tuple[MatchedCause, ...]:
    counts = dict(Counter(run.key for run in matches.runs if run.key).most_common(MOST_CAUSES))
    newest = {key: [run.number for run in matches.runs if run.key == key][:RUNS_NAMED] for key in counts}
    causes = []
    for key, example in examples_of(database, newest, sources).items():
        texts = [text for seen in example.seen for text in (seen.failure.error, *seen.failure.tests)]
        is_it = failure_key(example.failure) == request.key != ""
        has_the_words = is_it or any(_has(text, words_of(request.text), matches) for text in texts)
        causes.append(MatchedCause(example, counts[key], has_the_words))
    return tuple(causes)


def _has(text: str, words: Sequence[str], matches: Matches) -> bool:
    words = words[:MOST_WORDS]
    return has_phrase(text, words) if matches.kind == "phrase" else set(words) <= set(words_of(text))


def _line(run: IndexedRun, matches: Matches, request: SearchRequest, database: "Database") -> Evidence | None:
    """The run's line with the words, or else with the most of them."""
    words = words_of(request.text)

    def likeness(line: str) -> tuple[bool, int]:
        return _has(line, words, matches), len(set(words).intersection(words_of(line)))

    best = max(excerpt_of(database, run.number), key=likeness, default="")
    at = best.lower().find(request.text.lower())
    focus = best[at : at + len(request.text)] if at >= 0 else ""
    return quote(shortened(best, QUOTE_LIMIT, focus), run.pull.partition("/")[2] or run.job, run.url) if best else None
