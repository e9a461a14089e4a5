"""What could not be read or found, and why."""

from collections.abc import Iterator, Sequence

from bot.cluster.parsers.intervals import MOST_KEPT, IntervalLog
from bot.failures.names import short_test_name
from bot.model.errors import BadRequest, Unread
from bot.text.wording import clip, counted, listed

FILE_LIST = "the list of cluster files"
EMPTY_STATE = "it is empty, so the cluster did not answer when it was gathered"
NOT_STATE = "it is not the JSON or YAML of a cluster object"
ONLY_QUOTES = Unread("interval files", "there is none that can be read, so only what the failures quote was used")


def suites_left_out(number: int, limit: int) -> Unread:
    return Unread(counted(number, "earlier interval file"), f"at most {limit} are read")


def logs_left_out(number: int, limit: int) -> Unread:
    return Unread(counted(number, "restarted container's log"), f"at most {limit} are read")


def gaps_in(logs: Sequence[IntervalLog]) -> Iterator[Unread]:
    for log in logs:
        if log.is_capped:
            yield Unread(log.origin.source, f"only its first {MOST_KEPT:,} notable intervals were read")
        if log.is_cut_short:
            yield Unread(log.origin.source, "its JSON is cut short or damaged, so some intervals may be missing")
        if log.malformed:
            yield Unread(log.origin.source, f"{counted(log.malformed, 'malformed interval')} had to be skipped")


def no_such_test(wanted: str, nearest: Sequence[str]) -> BadRequest:
    missed = f'No test that failed in this run has "{clip(wanted, 80)}" in its name'
    if not nearest:
        return BadRequest(f"{missed}; leave the name out to see what the cluster was doing.")
    names = listed([f'"{short_test_name(name, 100)}"' for name in nearest])
    return BadRequest(f"{missed}; the nearest {'is' if len(nearest) == 1 else 'are'} {names}.")
