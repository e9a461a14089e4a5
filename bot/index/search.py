"""Finds the failed runs that the feed has read by their words, or by their failure's key."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.index.matches import MOST_WORDS, MatchedRun, Matches, MatchKind, words_of
from bot.index.records import start_of
from bot.index.selection import EVERYTHING, IS_CAUSE, RunSelection

if TYPE_CHECKING:
    from bot.store.database import Database

MOST_MATCHES = 5000
SHORTEST_PREFIX = 3
_FAILED = "SELECT id FROM triage_runs WHERE state = 'failed'"
_OWNED = f"SELECT run FROM triage_run_failures WHERE {IS_CAUSE}"
# PostgreSQL divides the words as it did the excerpts, which depends on its locale.
_WORDS = "'simple', regexp_replace(:words, '[^[:alnum:]]+', ' ', 'g')"
_TSQUERIES = {
    "phrase": f"phraseto_tsquery({_WORDS})",
    "prefix": f"CAST(CAST(phraseto_tsquery({_WORDS}) AS TEXT) || ':*' AS TSQUERY)",
    "words": f"plainto_tsquery({_WORDS})",
}
_LEAD = "COALESCE((SELECT MIN(key) FROM triage_run_failures WHERE run = number AND role = 'lead'), '')"


def search(database: "Database", text: str, key: str = "", within: RunSelection = EVERYTHING) -> Matches:
    """The runs with the text as a phrase, or else those of the first looser kind of match that finds any."""
    words = words_of(text)[:MOST_WORDS]
    found = with_words(database, words, within)
    if key and not found.runs:
        found = with_key(database, key, within)
    if words and not found.runs and _may_be_cut(words):
        found = with_words(database, words, within, "prefix")
    if len(words) > 1 and not found.runs:
        found = with_words(database, words, within, "words")
    return found if found.runs else Matches("phrase")


def with_key(database: "Database", key: str, within: RunSelection = EVERYTHING) -> Matches:
    """The runs that have this failure, as their cause or beside it."""
    chosen, values = within.condition("run")
    sql = f"SELECT run AS number FROM triage_run_failures WHERE key = :key AND is_indexed = 1 AND {chosen} ORDER BY run"
    return _matches(database, "cause", sql, {**values, "key": key})


def with_words(
    database: "Database", words: Sequence[str], within: RunSelection = EVERYTHING, kind: MatchKind = "phrase"
) -> Matches:
    """`words` come from `words_of`, so they hold nothing that a query language would act on."""
    if not words:
        return Matches(kind)
    if database.file:
        # With `+` SQLite picks the matches from the selection, and does not search once for each of its runs.
        table, number, picked, has_words = "run_words", "rowid", "+rowid", "run_words MATCH :words"
        query = '"' + ('" "' if kind == "words" else " ").join(words) + '"' + "*" * (kind == "prefix")
    else:
        table, number, picked, has_words = "triage_run_texts", "run", "run", f"words @@ {_TSQUERIES[kind]}"
        query = " ".join(words)
    chosen, values = replace(within, kind=None).condition(number)
    if within.kind:
        runs, column = (_OWNED, "run") if within.kind == "component" else (_FAILED, "id")
        named, values = within.condition(column)
        chosen += f" AND {picked} IN ({runs} AND {named})"
    # Only the runs that the feed read have an excerpt.
    sql = f"SELECT {number} AS number FROM {table} WHERE {has_words} AND {chosen} ORDER BY {number}"
    return _matches(database, kind, sql, {**values, "words": query})


def excerpt_of(database: "Database", number: int) -> list[str]:
    """The lines that the index keeps of a run."""
    rows = database.run("SELECT excerpt FROM triage_run_texts WHERE run = :run", run=number)
    return str(rows[0].excerpt).split("\n") if rows else []


def _may_be_cut(words: Sequence[str]) -> bool:
    """A very short beginning fits too many words, and a number's fits another number."""
    last = words[-1]
    return last.isascii() and last.isalpha() and len(last) >= (SHORTEST_PREFIX if words[1:] else SHORTEST_PREFIX + 1)


def _matches(database: "Database", kind: MatchKind, ordered: str, values: dict[str, object]) -> Matches:
    """`ordered` selects each run's `number`, and ends in the column by which they sort."""
    newest = f"""SELECT id, job, repo, pull, {_LEAD} FROM ({ordered} DESC LIMIT {MOST_MATCHES + 1}) AS found
                 JOIN triage_runs ON id = number ORDER BY id DESC"""
    runs = tuple(MatchedRun._make(row) for row in database.run(newest, **values))
    if len(runs) <= MOST_MATCHES:
        return Matches(kind, runs, runs[-1].started if runs else 0)
    oldest = [row.number for row in database.run(f"{ordered} LIMIT 1", **values)]
    return Matches(kind, runs[:MOST_MATCHES], start_of(min([runs[-1].number, *oldest])), is_capped=True)
