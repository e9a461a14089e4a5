"""Decides what is news to a channel, and how often to look."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.failures.key import KEY_VERSION, failure_identity, failure_key
from bot.features.watch.records import MarkedCause, News, NewsKind, Told, WatchedEnding, WatchKind, WatchLook
from bot.model.diagnosis import Diagnosis

HOUR, DAY = 3600, 86_400
SHORTEST_PULL_SECONDS = 180
OTHER_SECONDS = 600
CALLS_A_PULL = 2
# Polling's share of GitHub's 5,000 calls an hour, or of the 60 that it allows without a token.
CALLS_AN_HOUR, ANONYMOUS_CALLS_AN_HOUR = 2000, 20
CAUSE_SECONDS = 7 * DAY
WARN_SECONDS = 6 * HOUR
GIVE_UP_SECONDS = 7 * DAY
MOST_SEEN = 300
MOST_CAUSES_NAMED = 3
MOST_MARKED_AGAIN = 10


def poll_seconds(kind: WatchKind, pulls: int, has_token: bool) -> float:
    """`pulls` counts the different PRs that are watched."""
    if kind != "pull":
        return OTHER_SECONDS
    allowed = CALLS_AN_HOUR if has_token else ANONYMOUS_CALLS_AN_HOUR
    return max(SHORTEST_PULL_SECONDS, HOUR * pulls * CALLS_A_PULL / allowed)


def marked(diagnosis: Diagnosis | None, jobs: Sequence[str], words: str) -> MarkedCause:
    """A cause with the mark by which it is known again. A vague one is also news in another job."""
    if diagnosis and (key := failure_key(diagnosis.cause.failure)):
        return MarkedCause(key, words, tuple(jobs))
    identity = failure_identity(diagnosis.cause.failure, diagnosis.cause.kind) if diagnosis else ""
    return MarkedCause("|".join([*sorted(jobs), identity]), words, tuple(jobs), is_vague=True)


def standing(kind: WatchKind, look: WatchLook) -> list[WatchedEnding]:
    """What a new watch says: a PR's failed jobs, or else the newest result."""
    results = [ending for ending in look.endings if ending.state != "void"]
    return results if kind == "pull" else results[-1:]


def first_told(kind: WatchKind, look: WatchLook, now: float) -> Told:
    """Everything so far is old news, but only the causes that a new watch names count as reported."""
    shown = standing(kind, look)
    failed = [ending for ending in shown if ending.state == "failed"]
    passes = [ending.id for ending in look.endings if ending.state == "passed"]
    marks = list(dict.fromkeys(cause.mark for ending in failed for cause in ending.causes))
    return Told(
        seen=tuple(ending.id for ending in look.endings),
        causes=dict.fromkeys(marks[:MOST_CAUSES_NAMED], now),
        waiting=tuple(ending.id for ending in failed if _is_waiting(ending)),
        sha=look.sha,
        floor=passes[-1] if passes and kind == "job" else look.oldest,
        last_failure=failed[-1].id if failed else "",
        is_failing=bool(failed),
        streak=len(failed),
        key_version=KEY_VERSION,
    )


def settled(tolds: Sequence[Told]) -> frozenset[str]:
    """The endings that none of these channels needs to have read again."""
    return frozenset.intersection(*(frozenset(told.seen) - {*told.waiting, *_to_mark_again(told)} for told in tolds))


def _to_mark_again(told: Told) -> tuple[str, ...]:
    """After an upgrade another line may lead, so the runs that the channel has heard of are read once more."""
    is_outdated = told.causes and told.key_version != KEY_VERSION
    return (*told.seen[-MOST_MARKED_AGAIN:], told.last_failure) if is_outdated else ()


def _marked_again(kind: WatchKind, told: Told, look: WatchLook) -> Told:
    heard = _to_mark_again(told)
    marks: dict[str, float] = {}
    for ending in (ending for ending in look.endings if ending.id in heard):
        marks |= {cause.mark: max(told.causes.values()) for cause in ending.causes}
        if ending.state == "passed" and kind == "stream":
            marks = {}
    return replace(told, causes=told.causes | marks, key_version=KEY_VERSION)


def news_of(kind: WatchKind, told: Told, look: WatchLook, now: float) -> tuple[list[News], Told]:
    told = _marked_again(kind, told, look)
    fresh = [ending for ending in look.endings if ending.id not in told.seen]
    told = replace(
        told,
        seen=(*told.seen, *(ending.id for ending in fresh))[-MOST_SEEN:],
        causes={mark: at for mark, at in told.causes.items() if now - at < CAUSE_SECONDS},
        trouble="",
        trouble_since=0,
        has_warned=False,
    )
    if kind == "pull":
        return _of_pull(told, look, fresh, now)
    news: list[News] = []
    for ending in fresh:
        if ending.state != "void" and not _is_before(ending.id, told.floor):
            item, told = _passed(kind, told, ending) if ending.state == "passed" else _failed(kind, told, ending, now)
            news += [item] if item else []
    return news, told


def news_of_trouble(told: Told, trouble: str, now: float) -> tuple[list[News], Told]:
    """Silence must not pass for good news, so a watch that stays blind says so once."""
    told = replace(told, trouble=trouble, trouble_since=told.trouble_since or now)
    if now - told.trouble_since >= GIVE_UP_SECONDS and told.has_warned:
        return [News(NewsKind.GIVEN_UP)], told
    if now - told.trouble_since >= WARN_SECONDS and not told.has_warned:
        return [News(NewsKind.UNREADABLE)], replace(told, has_warned=True)
    return [], told


def _of_pull(told: Told, look: WatchLook, fresh: Sequence[WatchedEnding], now: float) -> tuple[list[News], Told]:
    if look.closed:
        return [News(NewsKind.MERGED if look.closed == "merged" else NewsKind.CLOSED)], told
    if look.sha != told.sha:
        told = replace(told, sha=look.sha, causes={}, waiting=())
    failed = [ending for ending in fresh if ending.state == "failed"]
    by_mark: dict[str, list[WatchedEnding]] = {}
    for ending in failed:
        by_mark.setdefault(ending.causes[0].mark, []).append(ending)
    news = [
        News(NewsKind.FAILED_AGAIN if mark in told.causes else NewsKind.FAILED, tuple(endings))
        for mark, endings in by_mark.items()
    ]
    freed = tuple(ending for ending in look.endings if ending.id in told.waiting and ending.advice == "retest")
    news += [News(NewsKind.RETEST, freed)] if freed else []
    waiting = [run_id for run_id in told.waiting if run_id not in {ending.id for ending in freed}]
    waiting += [ending.id for ending in failed if _is_waiting(ending)]
    return news, replace(told, causes=told.causes | dict.fromkeys(by_mark, now), waiting=tuple(waiting[-MOST_SEEN:]))


def _passed(kind: WatchKind, told: Told, ending: WatchedEnding) -> tuple[News | None, Told]:
    """Runs end out of order, and a slow pass says nothing of a failure that began after it."""
    if _is_before(ending.id, told.last_failure):
        return None, told
    news = News(NewsKind.RECOVERED, (ending,)) if told.is_failing else None
    told = replace(told, is_failing=False, streak=0)
    return news, replace(told, floor=ending.id) if kind == "job" else replace(told, causes={})


def _failed(kind: WatchKind, told: Told, ending: WatchedEnding, now: float) -> tuple[News | None, Told]:
    marks = [cause.mark for cause in ending.causes]
    known = tuple(mark for mark in marks if mark in told.causes)
    news = None
    if not marks or len(known) < len(marks):
        news = News(NewsKind.FAILED, (ending,), known)
    # A job's known cause must come back twice running, or a flake would be announced at every turn.
    elif kind == "stream" or (told.streak and not told.is_failing):
        news = News(NewsKind.FAILED_AGAIN, (ending,), known)
    return news, replace(
        told,
        causes=told.causes | dict.fromkeys(marks, now),
        last_failure=told.last_failure if _is_before(ending.id, told.last_failure) else ending.id,
        is_failing=told.is_failing or bool(news),
        streak=told.streak + 1,
    )


def _is_waiting(ending: WatchedEnding) -> bool:
    return ending.advice in ("wait", "override")


def _is_before(first: str, second: str) -> bool:
    """Of two runs' ids, or two tags of one stream."""
    return (len(first), first) < (len(second), second)
