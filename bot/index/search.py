"""Finds the failed runs that the feed has read by their words, or by their failure's key."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.index.matches import MOST_WORDS, MatchedRun, Matches, MatchKind, words_of
from bot.index.records import start_of
from bot.index.selection import EVERYTHING, RunSelection

if TYPE_CHECKING:
    from bot.store.database import Database

MOST_MATCHES = 5000
_MATCH_COLUMNS = "r.id, r.job, r.repo, r.pull"
_LEAD = "COALESCE((SELECT MIN(key) FROM triage_run_failures WHERE run = found.id AND role = 'lead'), '')"


def search(database: "Database", text: str, key: str = "", within: RunSelection = EVERYTHING) -> Matches:
    """The runs with the text as a phrase, or else with the failure `key`, or else with all its words."""
    words = words_of(text)[:MOST_WORDS]
    found = with_words(database, words, within)
    if key and not found.runs:
        found = with_key(database, key, within)
    if len(words) > 1 and not found.runs:
        found = with_words(database, words, within, "words")
    return found if found.runs else Matches("phrase")


def with_key(database: "Database", key: str, within: RunSelection = EVERYTHING) -> Matches:
    """The runs that have this failure, as their cause or beside it."""
    chosen, values = within.condition("f.run", "f")
    sql = f"""SELECT f.run AS id, f.job, f.repo, f.pull FROM triage_run_failures AS f
              WHERE key = :key AND is_indexed = 1 AND {chosen} ORDER BY f.run"""
    return _matches(database, "cause", sql, {**values, "key": key})


def with_words(
    database: "Database", words: Sequence[str], within: RunSelection = EVERYTHING, kind: MatchKind = "phrase"
) -> Matches:
    """`words` come from `words_of`, so they hold nothing that a query language would act on."""
    if not words:
        return Matches(kind)
    if database.file:
        table, number, has_words = "run_words CROSS", "run_words.rowid", "run_words MATCH :words"
        query = '"' + (" " if kind == "phrase" else '" "').join(words) + '"'
    else:
        parse = "phraseto_tsquery" if kind == "phrase" else "plainto_tsquery"
        table, number, has_words = "triage_run_texts AS t CROSS", "t.run", f"t.words @@ {parse}('simple', :words)"
        query = " ".join(words)
    chosen, values = within.condition(number, "f" if within.kind == "component" else "r")
    owners = "JOIN triage_run_failures AS f ON f.run = r.id AND f.role = 'lead'" if within.kind == "component" else ""
    sql = f"""SELECT {_MATCH_COLUMNS} FROM {table} JOIN triage_runs AS r {owners}
              WHERE r.id = {number} AND r.is_read = 1 AND {has_words} AND {chosen} ORDER BY {number}"""
    return _matches(database, kind, sql, {**values, "words": query})


def excerpt_of(database: "Database", number: int) -> list[str]:
    """The lines that the index keeps of a run."""
    rows = database.run("SELECT excerpt FROM triage_run_texts WHERE run = :run", run=number)
    return str(rows[0].excerpt).split("\n") if rows else []


def _matches(database: "Database", kind: MatchKind, ordered: str, values: dict[str, object]) -> Matches:
    """`ordered` selects the runs, and ends in the column by which they sort."""
    newest = f"SELECT found.*, {_LEAD} FROM ({ordered} DESC LIMIT {MOST_MATCHES + 1}) AS found ORDER BY id DESC"
    runs = tuple(MatchedRun._make(row) for row in database.run(newest, **values))
    if len(runs) <= MOST_MATCHES:
        return Matches(kind, runs, runs[-1].started if runs else 0)
    oldest = [row.id for row in database.run(f"{ordered} LIMIT 1", **values)]
    return Matches(kind, runs[:MOST_MATCHES], start_of(min([runs[-1].number, *oldest])), is_capped=True)
