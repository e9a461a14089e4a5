"""What follows `watch` and `unwatch`."""

from bot.features.watch.records import Watched, WatchRequest
from bot.formats.links import DeadLink, JobLink, PayloadLink, PullLink, is_name, parse_repository, parse_target
from bot.model.errors import BadRequest

NOT_WATCHABLE = (
    "Name one PR (org/repo#123), one job by its full name, one repository (org/repo) or one stream "
    "(5.0.0-0.nightly), or say here. "
    '"watch list" shows this channel\'s watches, and "unwatch all" ends them.'
)


def parse_watch(text: str) -> WatchRequest:
    first, rest = [*text.split(maxsplit=1), "", ""][:2]
    if _plain(text).lower() in ("list", "ls"):
        return WatchRequest("list")
    if first.lower() in ("stop", "remove"):
        return parse_unwatch(rest)
    return WatchRequest("start", _watched(text))


def parse_unwatch(text: str) -> WatchRequest:
    return WatchRequest("stop", None if _plain(text).lower() == "all" else _watched(text))


def _plain(text: str) -> str:
    return " ".join(text.split()).lstrip("`\"'*").rstrip("`\"'*.,!")


def _watched(text: str) -> Watched:
    word = _plain(text)
    if word.lower() in ("here", "this channel"):
        return Watched("here")
    if repo := parse_repository(word):
        return Watched("repo", repo)
    match parse_target(word):
        case PullLink(org=org, repo=repo, number=number):
            return Watched("pull", f"{org}/{repo}#{number}".lower())
        case PayloadLink(stream=stream):
            return Watched("stream", stream)
        case JobLink(job=job, bucket=bucket):
            return Watched("job", job, bucket)
        case DeadLink(reason=reason):
            raise BadRequest(reason)
        case None if is_name(word) and ("-" in word or "_" in word):
            return Watched("job", word)
    raise BadRequest(NOT_WATCHABLE)
