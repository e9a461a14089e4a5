"""Why a payload, or a part of it, could not be read."""

from collections.abc import Sequence

from bot.formats.payload_names import tag_order
from bot.model.errors import BadRequest, Missing, Unread, Unreadable


def no_payload_named() -> BadRequest:
    return BadRequest("Give a payload's tag or link, or a stream such as 5.0.0-0.nightly.")


def no_such_tag(tag: str, known: Sequence[str]) -> Missing:
    """The error for a tag that the stream does not have. `known` are the stream's tags, newest first."""
    if known and tag_order(tag) > tag_order(known[0]):
        return Missing(f"There is no payload {tag}; the newest of its stream is {known[0]}.")
    return Missing(f"The release controller has pruned {tag}, or never had it; give a Prow link to one of its jobs.")


def nothing_finished(stream: str) -> Missing:
    return Missing(f"No payload of {stream} has been accepted or rejected yet.")


def no_run() -> Unreadable:
    return Unreadable("The release controller gives no link to a run.")


def run(error: Unreadable) -> Unread:
    """Why a job's run could not be read. Worded alike for all runs that are gone, so that they are listed together."""
    return Unread("the run", "Expired or archived") if isinstance(error, Missing) else Unread.because("the run", error)


def earlier_runs(tag: str, outage: Unread) -> Unread:
    return Unread(f"the runs of {tag} and before", outage.reason, outage=True)


def changelog(tag: str, error: Unreadable) -> Unread:
    return Unread.because(f"the changelog of {tag}", error)
