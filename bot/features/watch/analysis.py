"""Decides what is news to a channel, and how often to poll."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.failures.key import KEY_VERSION, failure_identity, failure_key
from bot.features.watch.records import MarkedCause, News, NewsKind, WatchedEnding, WatchKind, WatchSnapshot, WatchState
from bot.model.diagnosis import Diagnosis

HOUR, DAY = 3600, 86_400
SHORTEST_PULL_SECONDS = 180
OTHER_SECONDS = 600
INDEX_SECONDS = 60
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
    """How long to wait between polls, so that the watched `pulls` fit into GitHub's rate limit."""
    if kind != "pull":
        return INDEX_SECONDS if kind == "repo" else OTHER_SECONDS
    allowed = CALLS_AN_HOUR if has_token else ANONYMOUS_CALLS_AN_HOUR
    return max(SHORTEST_PULL_SECONDS, HOUR * pulls * CALLS_A_PULL / allowed)


def marked(diagnosis: Diagnosis | None, jobs: Sequence[str], words: str) -> MarkedCause:
    """A cause with the mark by which it is known again. A vague one is also news in another job."""
    if diagnosis and (key := failure_key(diagnosis.cause.failure)):
        return MarkedCause(key, words, tuple(jobs))
    identity = failure_identity(diagnosis.cause.failure, diagnosis.cause.kind) if diagnosis else ""
    return MarkedCause("|".join([*sorted(jobs), identity]), words, tuple(jobs), True, diagnosis is not None)


def current_results(kind: WatchKind, snapshot: WatchSnapshot) -> list[WatchedEnding]:
    """What a new watch says: a PR's failed jobs, or else the newest result."""
    results = [ending for ending in snapshot.endings if ending.state != "void"]
    return results if kind == "pull" else results[-1:]


def initial_state(kind: WatchKind, snapshot: WatchSnapshot, now: float) -> WatchState:
    """The state of a new watch.

    Everything so far is old news, but only the causes that a new watch names count as reported.
    """
    shown = current_results(kind, snapshot)
    failed = [ending for ending in shown if ending.state == "failed"]
    passes = [ending.id for ending in snapshot.endings if ending.state == "passed"]
    marks = list(dict.fromkeys(cause.mark for ending in failed for cause in ending.causes))
    return WatchState(
        seen=tuple(ending.id for ending in snapshot.endings),
        causes=dict.fromkeys(marks[:MOST_CAUSES_NAMED], now),
        waiting=tuple(ending.id for ending in failed if _is_waiting(ending)),
        sha=snapshot.sha,
        floor=passes[-1] if passes and kind == "job" else snapshot.oldest,
        last_failure=failed[-1].id if failed else "",
        is_failing=bool(failed),
        streak=len(failed),
        key_version=KEY_VERSION,
    )


def already_handled(states: Sequence[WatchState]) -> frozenset[str]:
    """The endings that none of these channels needs to have read again."""
    return frozenset.intersection(
        *(frozenset(state.seen) - {*state.waiting, *_to_mark_again(state)} for state in states)
    )


def _to_mark_again(state: WatchState) -> tuple[str, ...]:
    """The runs to read once more after an upgrade, which may have changed their causes' keys."""
    is_outdated = state.causes and state.key_version != KEY_VERSION
    return (*state.seen[-MOST_MARKED_AGAIN:], state.last_failure) if is_outdated else ()


def _with_current_marks(kind: WatchKind, state: WatchState, snapshot: WatchSnapshot) -> WatchState:
    """The state with today's marks for the causes that the channel has heard of."""
    heard = _to_mark_again(state)
    marks: dict[str, float] = {}
    for ending in (ending for ending in snapshot.endings if ending.id in heard):
        marks |= {cause.mark: max(state.causes.values()) for cause in ending.causes}
        if ending.state == "passed" and kind == "stream":
            marks = {}
    return replace(state, causes=state.causes | marks, key_version=KEY_VERSION)


def news_of(kind: WatchKind, state: WatchState, snapshot: WatchSnapshot, now: float) -> tuple[list[News], WatchState]:
    """What to tell the channel of a snapshot, and its state once it has been told."""
    state = _with_current_marks(kind, state, snapshot)
    fresh = [ending for ending in snapshot.endings if ending.id not in state.seen]
    state = replace(
        state,
        seen=(*state.seen, *(ending.id for ending in fresh))[-MOST_SEEN:],
        causes={mark: at for mark, at in state.causes.items() if now - at < CAUSE_SECONDS},
        trouble="",
        trouble_since=0,
        has_warned=False,
    )
    if kind == "pull":
        return _news_of_pull(state, snapshot, fresh, now)
    news: list[News] = []
    for ending in fresh:
        if ending.state != "void" and not _is_before(ending.id, state.floor):
            item, state = (
                _news_of_pass(kind, state, ending)
                if ending.state == "passed"
                else _news_of_failure(kind, state, ending, now)
            )
            news += [item] if item else []
    return news, state


def news_of_trouble(state: WatchState, trouble: str, now: float) -> tuple[list[News], WatchState]:
    """The same for a poll that failed.

    Silence must not pass for good news, so a watch that stays blind says so once.
    """
    state = replace(state, trouble=trouble, trouble_since=state.trouble_since or now)
    if now - state.trouble_since >= GIVE_UP_SECONDS and state.has_warned:
        return [News(NewsKind.GIVEN_UP)], state
    if now - state.trouble_since >= WARN_SECONDS and not state.has_warned:
        return [News(NewsKind.UNREADABLE)], replace(state, has_warned=True)
    return [], state


def _news_of_pull(
    state: WatchState, snapshot: WatchSnapshot, fresh: Sequence[WatchedEnding], now: float
) -> tuple[list[News], WatchState]:
    if snapshot.closed:
        return [News(NewsKind.MERGED if snapshot.closed == "merged" else NewsKind.CLOSED)], state
    if snapshot.sha != state.sha:
        state = replace(state, sha=snapshot.sha, causes={}, waiting=())
    failed = [ending for ending in fresh if ending.state == "failed"]
    by_mark: dict[str, list[WatchedEnding]] = {}
    for ending in failed:
        by_mark.setdefault(ending.causes[0].mark, []).append(ending)
    news = [
        News(NewsKind.FAILED_AGAIN if mark in state.causes else NewsKind.FAILED, tuple(endings))
        for mark, endings in by_mark.items()
    ]
    freed = tuple(ending for ending in snapshot.endings if ending.id in state.waiting and ending.advice == "retest")
    news += [News(NewsKind.RETEST, freed)] if freed else []
    waiting = [run_id for run_id in state.waiting if run_id not in {ending.id for ending in freed}]
    waiting += [ending.id for ending in failed if _is_waiting(ending)]
    return news, replace(state, causes=state.causes | dict.fromkeys(by_mark, now), waiting=tuple(waiting[-MOST_SEEN:]))


def _news_of_pass(kind: WatchKind, state: WatchState, ending: WatchedEnding) -> tuple[News | None, WatchState]:
    """A recovery, if the pass is one.

    Runs end out of order, and a slow pass says nothing of a failure that began after it.
    """
    if _is_before(ending.id, state.last_failure):
        return None, state
    news = News(NewsKind.RECOVERED, (ending,)) if state.is_failing else None
    state = replace(state, is_failing=False, streak=0)
    return news, replace(state, floor=ending.id) if kind == "job" else replace(state, causes={})


def _news_of_failure(
    kind: WatchKind, state: WatchState, ending: WatchedEnding, now: float
) -> tuple[News | None, WatchState]:
    marks = [cause.mark for cause in ending.causes]
    known = tuple(mark for mark in marks if mark in state.causes)
    news = None
    # A stream's channel has had a whole verdict since its last accepted payload, and only a new cause earns another.
    has_heard = kind == "stream" and state.is_failing
    if not marks or any(one.mark not in known and (one.is_diagnosed or not has_heard) for one in ending.causes):
        news = News(NewsKind.FAILED, (ending,), known)
    # A job's known cause must come back twice running, or a flake would be announced at every turn.
    elif kind == "stream" or (state.streak and not state.is_failing):
        news = News(NewsKind.FAILED_AGAIN, (ending,), known)
    return news, replace(
        state,
        causes=state.causes | dict.fromkeys(marks, now),
        last_failure=state.last_failure if _is_before(ending.id, state.last_failure) else ending.id,
        is_failing=state.is_failing or bool(news),
        streak=state.streak + 1,
    )


def _is_waiting(ending: WatchedEnding) -> bool:
    return ending.advice in ("wait", "override")


def _is_before(first: str, second: str) -> bool:
    """Whether the first of two runs' ids, or of two tags of one stream, is the older."""
    return (len(first), first) < (len(second), second)
