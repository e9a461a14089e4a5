"""Reads pull requests' files from GitHub, within its rate limit, and keeps them masked in the cache."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from bot.changes import unread as words
from bot.changes.matching import Change, ChangedFile, FailureText, changed_file, match_changes
from bot.changes.records import FileRole, role_of
from bot.clients.artifacts import in_parallel
from bot.clients.repositories import Repositories
from bot.clients.sources import Sources
from bot.formats.github import PullFile, PullRequest
from bot.formats.links import PullLink
from bot.model.errors import Missing, Unavailable, Unread, Unreadable
from bot.store.memory import Memory, recall
from bot.text.masking import mask

if TYPE_CHECKING:
    from bot.clients.github import GitHub

AT_ONCE = 8
MOST_CHANGES = 300
MOST_FILES = 1000
MOST_COMPARED_FILES = 300
LONGEST_PATCH = 60_000
LONGEST_DIFF = 300_000
# Without a token GitHub allows 60 requests an hour, and some are left for other questions.
MOST_ANONYMOUS_CHANGES = 45
MOST_ANONYMOUS_FILES = 100
SPARE_REQUESTS = 10
CACHE_SECONDS = 24 * 3600
MERGED_CACHE_SECONDS = 14 * CACHE_SECONDS

_PULL = re.compile(r"([\w.-]+)/([\w.-]+)#(\d{1,9})")


def read_change(pull: str, sources: Sources, sha: str = "", title: str = "", images: Sequence[str] = ()) -> Change:
    """The files of `org/repo#number`, as of the commit `sha` or else as it is now. Raises Unreadable."""
    change = _recalled(pull, sha, sources.memory) or _fetched(pull, sha, Repositories.of(sources), sources.memory)
    return replace(change, title=mask(title) or change.title, images=tuple(images))


def read_changes(
    changes: Sequence[Change], failure_texts: Sequence[FailureText], sources: Sources
) -> tuple[list[Change], list[Unread]]:
    """Merged changes, in the order given, with the files of those that could be read. The most promising go first."""
    known = {change.pull: replace(change, title=mask(change.title)) for change in changes}
    read = {pull: kept for pull in known if (kept := _recalled(pull, "", sources.memory))}
    wanted = [pull for pull in _by_promise(list(known.values()), failure_texts) if pull not in read]
    is_anonymous = not sources.settings.github_token
    most = MOST_ANONYMOUS_CHANGES if is_anonymous else MOST_CHANGES
    outage: list[Unavailable] = []
    is_down = threading.Event()

    def fetch(pull: str) -> Change:
        if is_down.is_set():
            raise outage[0]
        if (left := sources.github.requests_left) is not None and left <= SPARE_REQUESTS:
            raise words.rate_limited(is_anonymous)
        try:
            if is_anonymous:
                return _fetched_anonymously(pull, sources.github, sources.memory)
            return _fetched(pull, "", Repositories.of(sources), sources.memory)
        except Unavailable as error:
            outage.append(error)
            is_down.set()
            raise

    outcomes = dict(zip(wanted, in_parallel(fetch, wanted[:most], AT_ONCE), strict=False))
    read |= {pull: outcome for pull, outcome in outcomes.items() if isinstance(outcome, Change)}
    errors = {pull: outcome for pull, outcome in outcomes.items() if isinstance(outcome, Unreadable)}
    errors |= dict.fromkeys(wanted[most:], words.rate_limited(True) if is_anonymous else words.too_many(most))
    whole = [
        replace(read[pull], title=change.title or read[pull].title, images=change.images) if pull in read else change
        for pull, change in known.items()
    ]
    return whole, words.unread_changes(errors, len(known))


def _by_promise(changes: list[Change], failure_texts: Sequence[FailureText]) -> list[str]:
    scores = dict.fromkeys((change.pull for change in changes), 0.0)
    for text in failure_texts:
        for match in match_changes(text, changes):
            scores[match.change.pull] = max(scores[match.change.pull], match.score)
    # The tests themselves are in origin, so its changes can explain any failure.
    return sorted(scores, key=lambda pull: (-scores[pull], "/origin#" not in pull))


def _fetched(pull: str, sha: str, repositories: Repositories, memory: Memory) -> Change:
    link, github = _link(pull), repositories.github
    found = repositories.pull(link)
    if kept := not sha and _recalled(pull, found.head_sha, memory):
        return kept
    change = _at_older_commit(pull, found, sha, github) if sha and sha != found.head_sha else None
    is_latest = change is None
    change = change or _with_files(pull, _listed(link, MOST_FILES, github), MOST_FILES)
    change = replace(change, title=mask(found.title), author=found.user.login if found.user else "")
    # Whether a private repository may be repeated is decided anew each time.
    if not found.base.repo.private:
        _keep(change, sha or found.head_sha, memory)
        if found.merged and is_latest:
            _keep(change, "", memory)
    return change


def _at_older_commit(pull: str, found: PullRequest, sha: str, github: "GitHub") -> Change | None:
    """The change as of `sha`. None if GitHub has lost that commit of a merged PR, for which what merged stands in."""
    link = _link(pull)
    try:
        files = github.files_between(link.org, link.repo, found.base.sha or found.base.ref, sha)
    except Missing:
        if found.merged:
            return None
        raise
    return _with_files(pull, files, MOST_COMPARED_FILES)


def _fetched_anonymously(pull: str, github: "GitHub", memory: Memory) -> Change:
    """The change in one request, with no check of its repository: what can be read without a token is public."""
    change = _with_files(pull, _listed(_link(pull), MOST_ANONYMOUS_FILES, github), MOST_ANONYMOUS_FILES)
    _keep(change, "", memory)
    return change


def _listed(link: PullLink, most: int, github: "GitHub") -> Iterator[PullFile]:
    from bot.clients.github import PAGE_SIZE

    for page in range(1, most // PAGE_SIZE + 1):
        files = github.pull_files(link.org, link.repo, link.number, page)
        yield from files
        if len(files) < PAGE_SIZE:
            return


def _with_files(pull: str, listed: Iterable[PullFile], most: int) -> Change:
    """The change with its patches, masked and cut to size.

    Of vendored files, generated files and documents only the paths are kept.
    """
    files, room, is_cut = [], LONGEST_DIFF, False
    for file in listed:
        path, patch = mask(file.filename), file.patch or ""
        if role_of(path) in (FileRole.BULK, FileRole.PROSE):
            files.append(ChangedFile(path))
            continue
        size = min(room, LONGEST_PATCH)
        is_cut |= len(patch) > size or (file.changes > 0 and not patch)
        patch = patch if len(patch) <= size else patch[:size].rpartition("\n")[0]
        room -= len(patch)
        parsed = changed_file(path, patch)
        texts = (parsed.added, parsed.removed, parsed.unchanged, parsed.headings)
        added, removed, unchanged, headings = map(mask, texts)
        files.append(ChangedFile(path, added, removed, unchanged, headings, parsed.spans))
    if not files:
        raise words.no_files()
    return Change(pull, files=tuple(files), is_read=True, is_whole=not is_cut and len(files) < most)


def _link(pull: str) -> PullLink:
    if not (parts := _PULL.fullmatch(pull)):
        raise words.not_a_pull()
    return PullLink(parts[1], parts[2], int(parts[3]))


def _recalled(pull: str, sha: str, memory: Memory) -> Change | None:
    return recall(memory, _key(pull, sha), Change)


def _keep(change: Change, sha: str, memory: Memory) -> None:
    seconds = CACHE_SECONDS if sha else MERGED_CACHE_SECONDS
    memory.cache(_key(change.pull, sha), msgspec.json.encode(change), seconds)


def _key(pull: str, sha: str) -> str:
    return f"change:1:{pull}@{sha or 'merged'}"
