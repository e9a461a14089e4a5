"""The words of watches."""

from collections.abc import Sequence

from bot.features.watch.analysis import GIVE_UP_SECONDS, MOST_CAUSES_NAMED, WARN_SECONDS
from bot.features.watch.records import (
    MarkedCause,
    News,
    NewsKind,
    Watched,
    WatchedEnding,
    WatchedOutage,
    WatchSnapshot,
    WatchState,
)
from bot.render.outline import OutlineLine, Paragraph, Span, bullet, line
from bot.text.wording import clip, counted, duration, listed, sentence

SAVING_CALLS = "GitHub's rate limit is nearly used up, and the rest is kept for people's questions."

_REPO_PROMISE = (
    "The bot will read every failed run, and post once when a cause starts to hit several PRs and once when it ends. "
    "Outages already under way follow in a few minutes."
)
_PROMISES = {
    "pull": "The bot will post when a required job fails or an outage that it waits on ends, until the PR closes.",
    "job": "The bot will post when it fails for a new cause, and when it recovers.",
    "stream": "The bot will post why each payload is rejected.",
}


def without_log(description: str) -> str:
    return " ".join(filter(None, [sentence(description), "No log could be read."]))


def runs_on_pulls(job: str) -> str:
    return f"{job} runs on PRs, where each change fails in its own way. Watch a PR instead."


def no_recent_run(job: str) -> str:
    return f"No job named {job} has run in the last 30 days; give its full name, as Prow shows it."


def not_public(repo: str) -> str:
    return f"GitHub shows no public repository named {repo}, and only public ones are indexed."


def already_closed(watched: Watched, how: str) -> str:
    return f"{watched.name} is {how}, so there is nothing to watch."


def already_watched(watched: Watched) -> str:
    return f"This channel already watches {_named(watched)}."


def too_many(most: int, where: str) -> str:
    reasons = {
        "channel": f"A channel can have {most} watches. End one first.",
        "bot": f"The bot has {most:,} watches, which is its limit. End one first.",
        "repositories": f"Watches can add {counted(most, 'repository', 'repositories')} to the index. End one first.",
        "anonymous": f"Without a GitHub token the bot can watch {most} PRs. Ask its operator to set GITHUB_TOKEN.",
    }
    return reasons[where]


def cannot_post(code: str, is_member: bool) -> str:
    why = f"Slack refused the bot's post here ({code})." if is_member else "Type /invite @ci-triage here first."
    return f"Nothing is watched, because the bot cannot post in this conversation. {why}"


def not_watched(watched: Watched | None, command: str) -> str:
    if not watched:
        return f"This channel has no watches. Start one with {command} watch <PR, job, repo, stream or here>."
    return f"This channel does not watch {_named(watched)}. {command} watch list shows what it does."


def how_to_stop(watched: Watched, command: str) -> str:
    return f"To stop: {command} unwatch {watched.name or 'here'}"


def started(watched: Watched, snapshot: WatchSnapshot, shown: Sequence[WatchedEnding], seconds: float) -> Paragraph:
    if watched.kind == "here":
        return [line("From now on, links to job runs that people post in this channel are answered in their thread.")]
    if watched.kind == "repo":
        return [line("Watching ", _title(watched), ". ", _REPO_PROMISE)]
    causes = {cause.mark: cause for ending in shown for cause in ending.causes}
    return [
        line("Watching ", _title(watched), ". ", *_current_status(watched, snapshot, shown)),
        *_causes(list(causes.values())),
        line(f"{_PROMISES[watched.kind]} It looks every {duration(seconds)}."),
    ]


def stopped(watched: Sequence[Watched]) -> Paragraph:
    return [line(f"No longer watching {listed([_named(one) for one in watched], 10)}.")]


def listing(watches: Sequence[tuple[Watched, WatchState, float]]) -> Paragraph:
    """A channel's watches, each of which comes with the seconds between its polls."""
    lines = [line(Span(f"This channel has {counted(len(watches), 'watch', 'watches')}", "bold"))]
    for watched, state, seconds in watches:
        if watched.kind == "here":
            lines.append(bullet("here: run links are answered in their thread"))
        else:
            trouble = f". The last look failed: {clip(state.trouble, 160)}" if state.trouble else ""
            lines.append(bullet(watched.name, f", every {duration(seconds)}{trouble}"))
    return lines


def in_brief(watched: Watched, news: News, state: WatchState) -> Paragraph:
    """All that is posted of most news. A new failure gets this only if its verdict cannot be made."""
    title = _title(watched)
    match news.kind:
        case NewsKind.FAILED | NewsKind.FAILED_AGAIN:
            return _failed(watched, news)
        case NewsKind.OUTAGE if news.outage:
            return [line("🔴 ", Span(news.outage.words, "bold"), " · ", title, f": {news.outage.spread}")]
        case NewsKind.OUTAGE_ENDED if news.outage:
            return _outage_ended(title, news.outage)
        case NewsKind.RETEST:
            return [item for ending in news.endings for item in _retest(title, ending)]
        case NewsKind.RECOVERED if watched.kind == "stream":
            return [line("🟢 ", _linked(news.endings[0]), " was accepted.")]
        case NewsKind.RECOVERED:
            return [line("🟢 ", title, " has recovered: ", Span("this run", url=news.endings[0].url), " passed.")]
        case NewsKind.MERGED | NewsKind.CLOSED:
            return [line("⚪ ", title, f" was {news.kind}, so the watch has ended.")]
        case NewsKind.UNREADABLE:
            since = f" for {duration(WARN_SECONDS)}, and keeps trying. {state.trouble}"
            return [line("❔ The bot has not been able to check ", title, since)]
    since = f" could not be checked for {duration(GIVE_UP_SECONDS)}, so the watch has ended. {state.trouble}"
    return [line("⚪ ", title, since)]


def beside_verdict(news: News) -> Paragraph:
    """What the watch knows that the verdict does not."""
    first, *others = news.endings
    if others:
        return [line(f"Also failed with this cause: {listed([ending.name for ending in others], 6)}.")]
    jobs = [job for cause in first.causes if cause.mark not in news.known for job in cause.jobs]
    return [line(f"What is new here is the failure of {listed(jobs, 6)}. The rest was reported.")] if news.known else []


def _failed(watched: Watched, news: News) -> Paragraph:
    first, again = news.endings[0], news.kind == NewsKind.FAILED_AGAIN
    heard = [cause for cause in first.causes if cause.is_diagnosed or watched.kind != "stream"]
    again, is_vague = again and bool(heard), any(cause.is_vague for cause in heard)
    how = "" if not again else ", in the same place as before" if is_vague else ", for a cause already reported"
    opening: list[Span | str]
    if watched.kind == "pull":
        more = f" and {counted(len(news.endings) - 1, 'more job')}" if news.endings[1:] else ""
        opening = [_linked(first), f"{more} failed on ", _title(watched), how]
    elif watched.kind == "job":
        opening = [_linked(first), " is failing again" if again else " failed", how]
    else:
        opening = [_linked(first), f" was rejected{how}"]
    if len(first.causes) != 1:
        return [line("🔴 ", *opening, "."), *_causes(first.causes)]
    advice = _next(first) if first.advice == "retest" and not news.endings[1:] else []
    return [line("🔴 ", *opening, f": {_words(first.causes[0])}"), *advice]


def _outage_ended(title: Span, outage: WatchedOutage) -> Paragraph:
    opening = line("🟢 This outage in ", title, f" has ended: {sentence(clip(outage.words, 200))}")
    if not outage.pass_url:
        return [opening, line("No run has had it for two days.")]
    passed = Span("Later runs", url=outage.pass_url)
    return [opening, line(f"It hit {outage.spread} ", passed, " have passed, so rerun the jobs that it stopped.")]


def _retest(title: Span, ending: WatchedEnding) -> Paragraph:
    why = "the outage has ended, and the job has passed elsewhere" if ending.outage_ended else "a rerun may now pass"
    return [line("🟡 ", _linked(ending), " on ", title, f" need not wait any longer: {why}."), *_next(ending)]


def _next(ending: WatchedEnding) -> Paragraph:
    return [line(Span("Next: ", "bold"), Span(ending.command, "code"))] if ending.command else []


def _current_status(watched: Watched, snapshot: WatchSnapshot, shown: Sequence[WatchedEnding]) -> list[Span | str]:
    if watched.kind == "pull":
        running = f", and {snapshot.running} still running" if snapshot.running else ""
        failed = f"{counted(len(shown), 'required job')} failing ({listed([ending.name for ending in shown])})"
        return [f"It has {failed if shown else 'no required job failing'}{running}."]
    noun, verbs = (
        ("run", ("passed", "failed")) if watched.kind == "job" else ("payload", ("was accepted", "was rejected"))
    )
    if not shown:
        return [f"No recent {noun} has finished."]
    return ["Its ", Span(f"latest {noun}", url=shown[0].url), f" {verbs[shown[0].state == 'failed']}."]


def _causes(causes: Sequence[MarkedCause]) -> list[OutlineLine]:
    more = len(causes) - MOST_CAUSES_NAMED
    lines = [bullet(_words(cause)) for cause in causes[:MOST_CAUSES_NAMED]]
    return [*lines, bullet(f"and {counted(more, 'more cause')}")] if more > 0 else lines


def _words(cause: MarkedCause) -> str:
    return sentence(clip(cause.words, 200))


def _named(watched: Watched) -> str:
    return watched.name or "for run links"


def _title(watched: Watched) -> Span:
    url = f"https://github.com/{watched.name.replace('#', '/pull/')}" if watched.kind == "pull" else None
    return Span(watched.name, "bold", url)


def _linked(ending: WatchedEnding) -> Span:
    return Span(ending.name, "bold", ending.url)
