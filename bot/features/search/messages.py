"""Words what a search found, and which of the index and ci-search found it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.features.search.records import FromCiSearch, FromIndex, MatchedCause, SearchRequest
from bot.index.matches import MOST_WORDS, MatchedRun, words_of
from bot.index.records import DAY, IndexedRun
from bot.messages import trends
from bot.messages.coverage import coverage_words, moment
from bot.messages.run import listed_causes as causes
from bot.model.diagnosis import Cause, Diagnosis
from bot.model.evidence import Link
from bot.model.report import LOOKUP, Finding, Report, Subject, Verdict
from bot.model.timeline import Timeline
from bot.text.wording import clip, counted, duration, listed

MOST_JOBS = 8
LONGEST_TITLE = 80

_SAME_CAUSE = "No run has those very words. These have the same cause."
_CUT = "No run has the last word as it was given. These have a longer word that starts with it."
_ANY_ORDER = "No run has those words in that order. These have all of them somewhere in their failing lines."
_LINK_ANY_ORDER = "The index takes no patterns, so it counted the runs that have all of the link's words."
_LINK_TOO_HARD = "The index takes plain words, and cannot do that link's search."
_UNKNOWN_HOST = "That ci-search is not one that the bot is set up to ask."
_KEPT = "The index keeps only each failed run's likeliest lines."
_FEWER = "Try fewer words, leaving out names and numbers that differ from run to run."


class _Totals(NamedTuple):
    """What one source found. `runs` are newest first, and `named` may be linked."""

    source: str
    runs: Sequence[MatchedRun | IndexedRun]
    named: Sequence[IndexedRun]
    first: float
    is_capped: bool = False

    @property
    def pulls(self) -> int:
        return len({run.pull for run in self.runs if run.pull})

    @property
    def jobs(self) -> Counter[str]:
        return Counter(run.job for run in self.runs)


def search_report(request: SearchRequest, own: FromIndex, outside: FromCiSearch | None, page: str) -> Report:
    """`page` shows the same search in ci-search, if there is one."""
    matches, now = own.matches, own.coverage.now
    index = _Totals("index", matches.runs, own.named, matches.first, matches.is_capped)
    runs = outside.runs if outside else ()
    other = _Totals("ci-search", runs, runs, runs[-1].started if runs else 0)
    unread = (outside.unread,) if outside and outside.unread else ()
    subject = Subject("search", _title(request))
    answered = [index] * bool(request.text) + [other] * bool(outside and not unread)
    # ci-search is asked only where the index may not have it all.
    found = sorted((one for one in answered if one.runs), key=lambda one: one is index)
    if not found:
        findings = tuple(_finding(one, request, own, page, True) for one in answered or [index])
        context = (*_of_link(request, page), _index_words(request, own), *_outside_words(outside, other, False, now))
        return Report(
            Verdict("unknown", _nothing(request, own, outside)),
            findings=(*findings, *_bugs(outside)),
            unread=unread,
            subject=subject,
            context=tuple(filter(None, context)),
            next_step=_when_empty(request, own, outside),
        )
    lead, is_own = found[0], found[0] is index
    cause, place = f"{_spread(lead)}.", _when(lead, now)
    line = outside.line if outside and not is_own else own.line
    main = _main_cause(own) if is_own else None
    context = (
        *(_about_matches(request, own) if is_own else _of_link(request, page)),
        *([] if is_own else _outside_words(outside, other, True, now)),
        _index_words(request, own, None if is_own else index),
        *(_outside_words(outside, other, False, now) if is_own else []),
    )
    return Report(
        Verdict(LOOKUP, f"{cause} {place}", (line,) if line else (), "proven"),
        findings=(
            *(
                _finding(one, request, own, page if one is found[-1] or one is other else "", one is lead)
                for one in found
            ),
            *(_cause_finding(one) for one in own.causes),
            *_bugs(outside),
        ),
        unread=unread,
        subject=subject,
        context=tuple(filter(None, context)),
        timeline=_picture(lead, request, own, outside),
        cause=cause,
        place=place,
        diagnosis=Diagnosis(LOOKUP, Cause("searched", main.example.failure)) if main else None,
    )


def _title(request: SearchRequest) -> str:
    words = " | ".join(request.link.patterns) if request.link else request.text
    name = request.link.jobs if request.link else request.name
    return f'"{clip(words, LONGEST_TITLE)}"' + (f" in {clip(name, LONGEST_TITLE)}" if name else "")


def _spread(found: _Totals) -> str:
    pulls = f" on {counted(found.pulls, 'PR')}" if found.pulls else ""
    runs = f"{counted(len(found.runs), 'failed run')} of {counted(len(found.jobs), 'job')}{pulls}"
    return f"At least {runs}" if found.is_capped else runs


def _when(found: _Totals, now: float) -> str:
    last = moment(found.runs[0].started, now)
    return f"First seen at {moment(found.first, now)}, last at {last}." if found.runs[1:] else f"Seen at {last}."


def _main_cause(own: FromIndex) -> MatchedCause | None:
    """The cause that the words state, if most of the runs have it."""
    return next((one for one in own.causes if one.has_the_words and 2 * one.runs > len(own.matches.runs)), None)


def _about_matches(request: SearchRequest, own: FromIndex) -> Iterator[str]:
    matches, now = own.matches, own.coverage.now
    any_order = _LINK_ANY_ORDER if request.link else _ANY_ORDER
    yield {"cause": _SAME_CAUSE, "prefix": _CUT, "words": any_order}.get(matches.kind, "")
    if matches.kind != "cause" and len(words_of(request.text)) > MOST_WORDS:
        yield f"Only the first {MOST_WORDS} words were searched for."
    if matches.is_capped:
        yield f"Only the newest were counted, back to {moment(matches.runs[-1].started, now)}."
    if alike := own.alike:
        count = f"{'at least ' * alike.is_capped}{counted(len(alike.runs), 'run')}"
        yield f"Counting other wordings, the same cause is in {count} since {moment(alike.first, now)}."
    if own.is_beside:
        yield "In the runs checked, those words are not on the line that the bot takes for the cause."


def _of_link(request: SearchRequest, page: str) -> Iterator[str]:
    if request.link and not page:
        yield _UNKNOWN_HOST


def _index_words(request: SearchRequest, own: FromIndex, beside: _Totals | None = None) -> str:
    """`beside` is what the index found, where ci-search's answer leads."""
    if not request.text:
        return _LINK_TOO_HARD
    is_followed = not own.matches.runs or own.coverage.of(own.repo)
    covers = coverage_words(own.coverage, own.repo if is_followed else "")
    if not (beside and own.coverage.scopes):
        return covers
    loosely = ", with the words in any order" if own.matches.kind == "words" else ""
    count = f"{'at least ' * beside.is_capped}{counted(len(beside.runs), 'run')}{loosely}" if beside.runs else "none"
    return f"The bot's own index found {count}. {covers}"


def _outside_words(outside: FromCiSearch | None, found: _Totals, leads: bool, now: float) -> list[str]:
    if not outside:
        return []
    if outside.unread:
        return [outside.unread.reason]
    reach = f"the last {duration(now - outside.since)} of {outside.prow}'s failed runs"
    said = f"ci-search answered, from {reach}." if leads else f"ci-search found none in {reach}."
    bugs = listed([bug.label for bug in outside.bugs])
    return [f"{said} It {'also ' * leads}finds those words in {bugs}." if bugs else said]


def _nothing(request: SearchRequest, own: FromIndex, outside: FromCiSearch | None) -> str:
    has_index = bool(request.text) and any(one.listed_at for one in own.coverage.scopes)
    if not (has_index or (outside and not outside.unread)):
        return "No runs could be searched, which does not show that the error is rare."
    return "No run that was searched has those words. That is no all-clear."


def _when_empty(request: SearchRequest, own: FromIndex, outside: FromCiSearch | None) -> str:
    if not (own.coverage.of(own.repo) if own.repo else own.coverage.scopes):
        return f'"watch {own.repo or "<org/repo>"}" has the bot index every run.'
    if request.only and not (own.repo or own.is_name_known):
        return f"Check the name: the index has no {request.only} called {clip(request.name, 100)}."
    return f"{_FEWER} {_KEPT}" if len(words_of(request.text)) > 2 else _KEPT if request.text else ""


def _finding(found: _Totals, request: SearchRequest, own: FromIndex, page: str, is_lead: bool) -> Finding:
    """The totals, and the jobs with the most runs."""
    jobs = found.jobs
    data = {
        "runs": len(found.runs),
        "pulls": found.pulls,
        "jobs": len(jobs),
        "first": found.first or None,
        "last": found.runs[0].started if found.runs else None,
        "source": found.source,
        "matched": own.matches.kind if found.source == "index" else "pattern" if request.link else "phrase",
        "at_least": found.is_capped,
    }
    newest = {run.job: run for run in reversed(found.named)}
    most = [(job, count) for job, count in jobs.most_common() if job in newest][:MOST_JOBS]
    details = [f"{counted(count, 'run')} of {job}" for job, count in most]
    details += [f"and {counted(len(jobs) - len(most), 'more job')}"] if most and len(jobs) > len(most) else []
    links = causes.run_links(sorted(newest.values(), key=lambda run: -run.started))
    links += (Link("open in ci-search", page),) if page else ()
    source = "the index" if found.source == "index" else found.source
    summary = f"In {source}: {_spread(found).replace('At least', 'at least')}" if found.runs else f"None in {source}"
    return Finding(
        "search",
        summary,
        data=data,
        details=tuple(details),
        links=links,
        in_headline=is_lead,
        short=f"In {source}" if found.runs else "",
    )


def _cause_finding(cause: MatchedCause) -> Finding:
    example = cause.example
    data = {"runs": cause.runs, "has_the_words": cause.has_the_words, "bug": example.bug.key if example.bug else None}
    summary = f"The cause of {counted(cause.runs, 'run')}: {causes.what(example)}"
    links = causes.run_links([seen.run for seen in example.seen])
    unfiled = causes.unfiled(example) if cause.has_the_words else None
    return Finding("search-cause", summary, data=data, links=(*causes.bug_links(example), *links), unfiled=unfiled)


def _bugs(outside: FromCiSearch | None) -> list[Finding]:
    if not (outside and outside.bugs):
        return []
    data = {"bugs": [bug.label for bug in outside.bugs]}
    return [Finding("search-bugs", "Bugs with those words, open or not", data=data, links=outside.bugs)]


def _picture(found: _Totals, request: SearchRequest, own: FromIndex, outside: FromCiSearch | None) -> Timeline | None:
    """It starts where the source's knowledge does, so that an empty stretch means no runs."""
    now, scopes = own.coverage.now, own.coverage.of(own.repo) or own.coverage.scopes
    oldest, known_until = found.runs[-1].started, now
    if outside and found.source != "index":
        since = outside.since
    else:
        since = max(own.since, min((one.since for one in scopes), default=now - DAY))
        known_until = max((one.listed_at for one in scopes), default=now)
    rows = [trends.Series("", [run.started for run in found.runs])]
    start = oldest if found.is_capped else min(since, oldest)
    title = f"Failed runs with {_title(request)}"
    return trends.trend(title, rows, start, now, known_until=known_until) if found.runs[1:] else None
