"""Finds what a text points at. A link is reduced to names; its host is never contacted."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from msgspec import Struct

from bot.formats.payload_names import OTHER_ARCHITECTURES, PAYLOAD, is_okd, stream_of_version

SNOWFLAKE_EPOCH_MS = 1288834974657


class RunLink(Struct, frozen=True):
    """A job run. Links that do not say where it is stored leave `bucket`, `path` or even `job` empty.

    `deck` is then the link's host, if it is a Deck's.
    """

    id: str
    job: str = ""
    bucket: str = ""
    path: str = ""
    file: str = ""
    deck: str = ""


class JobLink(Struct, frozen=True):
    job: str
    bucket: str = ""


class PullLink(Struct, frozen=True):
    org: str
    repo: str
    number: int


class IssueLink(Struct, frozen=True):
    org: str
    repo: str
    number: int


class BugLink(Struct, frozen=True):
    key: str


class SippyLink(Struct, frozen=True):
    url: str


class PayloadLink(Struct, frozen=True):
    """A release payload, or without a `tag` its stream."""

    stream: str
    tag: str = ""

    @property
    def architecture(self) -> str:
        suffix = self.stream.rpartition("-")[2]
        return suffix if suffix in OTHER_ARCHITECTURES else "amd64"


class DeadLink(Struct, frozen=True):
    """Looks like a job link but cannot be followed. `reason` is a sentence that says what to do instead."""

    url: str
    reason: str


Target = RunLink | JobLink | PullLink | IssueLink | BugLink | SippyLink | PayloadLink | DeadLink

BLOB = "A blob: link opens only in its author's browser; give the run's Prow link instead."
PRIVATE = "That run is in a private deck, which the bot cannot read; paste the failing lines instead."
LIVE_OBJECT = "That link names a live ProwJob object, not stored results; give the run's Prow page instead."
DASHBOARD = "That link is a dashboard filter, not a run; open a run and give its link."
NO_RUN = "That link does not lead to one job run; give a link that ends in the job's name and the run's number."
IN_S3 = "That run is stored in S3, which is not supported; paste the failing lines, or attach its build-log.txt."
OLD_OKD = "The bot does not read that OKD stream; give 4-scos-stable, 4-scos-next or a nightly stream."
UNKNOWN_LINK = (
    "That is not a link the bot knows; give a Prow run, a GitHub PR or issue, a Jira bug, a payload or a Sippy page."
)

# It ends where another begins, and at a bracket that it did not open: the end of a Jira or Markdown link.
_URL = re.compile(
    r"(?:blob:)?(?:https?|gs|s3)://(?:(?![,;]https?://)[^\s<>|\"`{}\[\]]|\[[^\s<>|\[\]]{0,200}\])++", re.IGNORECASE
)
_BARE_HOST = re.compile(r"(?:github\.com|prow\.[\w.-]+|sippy\.[\w.-]+|[\w.]+\.releases\.ci\.[\w.]+)/\S+", re.IGNORECASE)
_PRIVATE_HOSTS = ("deck-internal-ci.", "gcsweb-private-ci.", "qe-private-deck-ci.", "gcsweb-qe-private-deck-ci.")
_NAME = re.compile(r"(?!\.+$)[\w.+-]{1,253}", re.ASCII)
_NUMBER = re.compile(r"[0-9]{1,20}")
_KEY = re.compile(r"[A-Z][A-Z0-9]{1,19}-[0-9]{1,9}", re.IGNORECASE | re.ASCII)
_SHORT_PULL = re.compile(r"([\w.-]+)/([\w.-]+)#([0-9]{1,9})", re.ASCII)
_REPOSITORY = re.compile(
    r"(?:(?:https?://)?github\.com/)?([a-z0-9][a-z0-9-]{0,38}/(?!\.+/?$)[\w.-]{1,100}?)(?:\.git)?/?", re.I | re.ASCII
)
_IMAGE_NAME = re.compile(r"\A(?:docker://)?[\w.-]{1,100}(?:/[\w.-]{1,100}){1,4}:")
# What stands before "<bucket>/<run>" in the paths of Deck, gcsweb, the JSON API and Google's console.
# A Deck may be served below a folder.
_STORAGE_ROUTE = re.compile(
    r"(?:(?:[\w-]+/){0,2}?view/gc?s|gcs|job-history(?:/gc?s)?|storage/browser(?:/_details)?)/(.*)"
    r"|(?:download/)?storage/v1/b/([^/]+)/o/(.*)"
)
_S3_ROUTE = re.compile(r"(?:view|job-history)/s3/.*")
_S3_HOST = re.compile(r"(?:(?P<bucket>.+)\.)?s3(?:[.-][\w.-]+)?\.amazonaws\.com")


def created_at(run_id: str) -> float | None:
    """The Unix time inside a run id. Very old ids are plain counters and hold none."""
    return ((int(run_id) >> 22) + SNOWFLAKE_EPOCH_MS) / 1000 if len(run_id) >= 18 and run_id.isdecimal() else None


def first_id_at(moment: float) -> str:
    """The lowest id that a run created at this Unix time can have."""
    return str(max(0, int(moment * 1000) - SNOWFLAKE_EPOCH_MS) << 22)


def parse_repository(word: str) -> str:
    """The `org/repo` that a word is, or that a link to its page on GitHub names, in lower case. Otherwise nothing."""
    match = _REPOSITORY.fullmatch(word.strip("`'\"<>*").rstrip("?!,.`'\"*"))
    return match[1].lower() if match else ""


def is_name(word: str) -> bool:
    """Whether the word is safe as one segment of a path: a job, a bucket, an organisation or a repository."""
    return bool(_NAME.fullmatch(word))


def find_links(text: str) -> list[Target]:
    """Every link in the text that the bot knows, in order and without repeats."""
    return list(dict.fromkeys(link for url in find_urls(text) if (link := parse_link(url))))


def find_payloads(text: str) -> list[PayloadLink]:
    """Every tag and stream that the text names, in links and pull specs too."""
    return list(dict.fromkeys(map(_payload, PAYLOAD.finditer(text))))


def find_urls(text: str) -> Iterator[str]:
    for match in _URL.finditer(text):
        url = match[0].replace("&amp;", "&")
        # Closing punctuation belongs to the sentence, or to the markup around the link.
        yield url.rstrip(".,;:!?'*_~)\\")


def parse_target(text: str) -> Target | None:
    """A whole request that is one reference: a link, a bug key, `org/repo#1`, a run id, or a payload or its stream."""
    word = text.strip().lstrip("`\"'<>()[]*").rstrip("`\"'<>()[]*.,;:!?")
    if _KEY.fullmatch(word):
        return BugLink(word.upper())
    if _NUMBER.fullmatch(word) and created_at(word):
        return RunLink(word)
    if short := _SHORT_PULL.fullmatch(word):
        return _github([short[1], short[2], "pull", short[3]])
    if named := PAYLOAD.fullmatch(_IMAGE_NAME.sub("", word)):
        return _payload(named)
    if _BARE_HOST.fullmatch(word):
        word = f"https://{word}"
    links = find_links(word) if len(word.split()) == 1 else []
    return links[0] if len(links) == 1 else None


def parse_link(url: str) -> Target | None:
    if url.lower().startswith("blob:"):
        return DeadLink(url, BLOB)
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    host, path = parts.hostname or "", unquote(parts.path).strip("/")
    segments = [segment for segment in path.split("/") if segment]
    if host.startswith(_PRIVATE_HOSTS):
        return DeadLink(url, PRIVATE)
    if host in ("github.com", "www.github.com"):
        return _github(segments)
    if payload := _payload_page(url, parts, segments):
        return payload
    if segments[:1] == ["sippy-ng"] or (host.startswith("sippy") and segments[:1] == ["api"]):
        return _sippy_run(segments[2:]) if segments[1:2] == ["job_runs"] else SippyLink(url)
    if _S3_ROUTE.fullmatch(path) or _is_run_in_s3(parts.scheme, host, segments):
        return DeadLink(url, IN_S3)
    if parts.scheme == "s3":
        return None
    if route := _STORAGE_ROUTE.fullmatch(path):
        return _stored(url, "/".join(filter(None, route.groups())).split("/"))
    if parts.scheme == "gs":
        return _stored(url, [host, *segments])
    if host in ("storage.googleapis.com", "storage.cloud.google.com"):
        return _stored(url, segments) if segments[1:2] in (["logs"], ["pr-logs"]) else None
    return _jira(parts, segments) or _deck(url, parts, segments)


def _github(segments: Sequence[str]) -> Target | None:
    match segments:
        case [org, repo, "pull" | "issues" as kind, number, *_] if _named(org, repo) and _NUMBER.fullmatch(number):
            return (PullLink if kind == "pull" else IssueLink)(org, repo, int(number))
    return None


def _payload(named: re.Match[str]) -> PayloadLink:
    return PayloadLink((named["stream"] or named[0]).lower(), named[0].lower() if named["time"] else "")


def _payload_page(url: str, parts: SplitResult, segments: Sequence[str]) -> PayloadLink | DeadLink | None:
    stream, host = "", parts.netloc.lower()
    match segments[2:] if segments[:2] == ["api", "v1"] else segments:
        case ["releasestream", stream, "release", name, *_]:
            pass
        case ["releasestream" | "releasetag", name, *_] | ["sippy-ng", "release", _, "tags", name, *_]:
            pass
        case ["sippy-ng", "release", release, "streams", architecture, kind, *_]:
            name = f"{release.removesuffix('-okd')}.0-0.{kind}-{architecture}".removesuffix("-amd64")
        case _:
            name = parts.fragment if ".releases.ci." in host else ""
    if named := PAYLOAD.fullmatch(name):
        link = _payload(named)
    elif usual := stream_of_version(name, host.partition(".")[0]):
        link = PayloadLink(stream.lower() if PAYLOAD.fullmatch(stream) else usual, name)
    else:
        return None
    # Both products have had a 4-stable, and the stream's name alone picks the controller.
    return DeadLink(url, OLD_OKD) if re.search(r"\borigin[.-]release", host) and not is_okd(link.stream) else link


def _jira(parts: SplitResult, segments: Sequence[str]) -> BugLink | None:
    key = dict(parse_qsl(parts.query)).get("selectedIssue", "")
    if segments[-2:-1] in (["browse"], ["issues"]):
        key = segments[-1]
    return BugLink(key.upper()) if _KEY.fullmatch(key) else None


def _deck(url: str, parts: SplitResult, segments: Sequence[str]) -> Target | None:
    query, host = dict(parse_qsl(parts.query)), parts.netloc.lower()
    match segments, query:
        case ["view", "prowjob", job, run_id], _:
            return _run_of(job, run_id, host) or DeadLink(url, NO_RUN)
        case ["log"], {"job": job, "id": run_id}:
            return _run_of(job, run_id, host) or DeadLink(url, NO_RUN)
        case ["prowjob"], {"prowjob": _}:
            return DeadLink(url, LIVE_OBJECT)
        case ["pr-history"], {"org": org, "repo": repo, "pr": number}:
            return _github([org, repo, "pull", number])
        case [], {"job": _} if "prow" in parts.netloc:
            return DeadLink(url, DASHBOARD)
    return None


def _sippy_run(segments: Sequence[str]) -> RunLink | None:
    names = [segment for segment in segments if segment not in ("intervals", "events")]
    if not names or not _NUMBER.fullmatch(names[0]) or not _named(*names):
        return None
    match names:
        case [run_id, job, repo, number] if _NUMBER.fullmatch(number):
            folder = number if repo == "openshift_origin" else f"{repo}/{number}"
            return RunLink(run_id, job, path=f"pr-logs/pull/{folder}/{job}/{run_id}")
        case [run_id, job, *_]:
            return RunLink(run_id, job)
    return RunLink(names[0])


def _stored(url: str, segments: Sequence[str]) -> Target:
    """`<bucket>/<run>[/file]`. The id is found by its position, since job names and files hold numbers too."""
    bucket, *path = [segment for segment in segments if segment] or [""]
    depth = _job_depth(path)
    if depth is None or len(path) <= depth or not _named(bucket, *path[: depth + 1]) or {".", ".."} & set(path):
        return DeadLink(url, NO_RUN)
    job, rest = path[depth], path[depth + 1 :]
    if rest in ([], ["latest-build.txt"]):
        return JobLink(job, bucket)
    run_id = rest[0].removesuffix(".txt")
    if not _NUMBER.fullmatch(run_id):
        return DeadLink(url, NO_RUN)
    if path[:2] == ["pr-logs", "directory"]:
        return RunLink(run_id, job, bucket)
    return RunLink(run_id, job, bucket, "/".join([*path[: depth + 1], run_id]), "/".join(rest[1:]))


def _job_depth(path: Sequence[str]) -> int | None:
    match path:
        case ["logs", *_]:
            return 1
        case ["pr-logs", "directory", *_]:
            return 2
        case ["pr-logs", "pull", first, *_]:
            return 3 if first == "batch" or first.isdecimal() else 4
    return None


def _is_run_in_s3(scheme: str, host: str, segments: Sequence[str]) -> bool:
    """Logs name many other things in S3, so only a path that holds a run's id counts."""
    amazon = _S3_HOST.fullmatch(host)
    if scheme == "s3" or (amazon and amazon["bucket"]):
        segments = [host, *segments]
    elif segments[:1] == ["s3"]:  # gcsweb
        segments = segments[1:]
    elif not amazon:
        return False
    return isinstance(run := _stored("", segments), RunLink) and created_at(run.id) is not None


def _run_of(job: str, run_id: str, deck: str) -> RunLink | None:
    return RunLink(run_id, job, deck=deck) if is_name(job) and _NUMBER.fullmatch(run_id) else None


def _named(*words: str) -> bool:
    return all(map(is_name, words))
