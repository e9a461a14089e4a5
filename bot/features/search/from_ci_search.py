"""Asks the ci-search of the installation that a search is about."""

import re
import time
from urllib.parse import urlencode, urlsplit

from bot.clients.ci_search import SERVICE, ask_ci_search
from bot.clients.sources import Sources
from bot.config.policy import Policy
from bot.config.prow import Prow, Prows
from bot.failures.lines import read_line
from bot.failures.quotes import shortened
from bot.features.search.records import FromCiSearch, SearchRequest
from bot.formats.ci_search import CiSearchAnswer, CiSearchQuery, pattern_for
from bot.formats.links import BugLink, RunLink, created_at, parse_link
from bot.index.feed.store import named_scopes
from bot.index.matches import MOST_WORDS, words_of
from bot.index.records import Coverage, IndexedRun
from bot.index.sightings import visible_runs
from bot.model.errors import Unread, Unreadable
from bot.model.evidence import QUOTE_LIMIT, Evidence, Link, quote
from bot.text.masking import MASK

MOST_BUGS = 5

_GAP = re.compile(rf"{re.escape(MASK)}|…|\.{{3}}")
_PULL = re.compile(r"pr-logs/pull/(?:(?P<folder>[^/]+)/)?(?P<number>[0-9]+)/[^/]+/[0-9]+")


def installation_for(request: SearchRequest, coverage: Coverage, policy: Policy) -> Prow | None:
    """That of the link, or of the runs asked about, or of what the index follows. None if it has no ci-search."""
    prows = policy.prows
    if request.link:
        domain = request.link.host.split(".")[-2:]
        hosts = [(prow, urlsplit(prow.ci_search_url).hostname or "") for prow in prows.prows]
        near = next((prow for prow, host in hosts if host.split(".")[-2:] == domain), None)
        return next((prow for prow, host in hosts if host == request.link.host), near)
    scopes = [*named_scopes(policy.index), *(one.scope for one in coverage.scopes)]
    named = [(request.only, request.name)] if request.only else [(scope.kind, scope.name) for scope in scopes]
    meant = [prows.of_repo(name) if kind == "repo" else prows.pick(job=name) for kind, name in named]
    return next((prow for prow in prows.prows if prow.ci_search_url and prow in (meant or [prows.default])), None)


def page_of(request: SearchRequest, prow: Prow) -> str:
    return f"{prow.ci_search_url}/?{urlencode(_query(request).parameters)}"


def from_ci_search(request: SearchRequest, prow: Prow, sources: Sources) -> FromCiSearch:
    query = _query(request)
    page, since = page_of(request, prow), time.time() - query.seconds
    try:
        answer = ask_ci_search(sources.settings.ci_search_url or prow.ci_search_url, query, sources.retry)
    except Unreadable as error:
        return FromCiSearch(prow.name, page, since, unread=Unread.because(SERVICE, error))
    urls = {run: url for url in answer if (run := _run(url, sources.policy.prows)) and _is_wanted(run, request)}
    runs = visible_runs(urls, sources)
    runs = sorted({run.url: run for run in runs}.values(), key=lambda run: -run.started)
    bugs = [Link(link.key, url) for url in answer if isinstance(link := parse_link(url), BugLink)]
    bugs = [bug for bug in bugs if bug.label.rpartition("-")[0] in sources.policy.jira.projects]
    bugs.sort(key=lambda bug: -int(bug.label.rpartition("-")[2]))
    line = _line(answer, urls[runs[0]], runs[0]) if runs else None
    return FromCiSearch(prow.name, page, since, tuple(runs), line, tuple(bugs[:MOST_BUGS]))


def _query(request: SearchRequest) -> CiSearchQuery:
    """A pasted line goes without its time and level. Whatever was masked or cut may be anything."""
    if request.link:
        return request.link
    bare, whole = (list(map(words_of, _GAP.split(text))) for text in (read_line(request.text).text, request.text))
    phrases = bare if any(bare) else whole
    room = [MOST_WORDS - sum(map(len, phrases[:at])) for at in range(len(phrases))]
    name = request.name.rpartition("/")[2] if request.only == "repo" else request.name
    jobs = ".*".join(part.replace(".", r"\.") for part in name.split("*"))
    return CiSearchQuery(
        (pattern_for([one[: max(0, most)] for one, most in zip(phrases, room, strict=True)]),), jobs=jobs
    )


def _is_wanted(run: IndexedRun, request: SearchRequest) -> bool:
    """ci-search knows no repositories, so it was asked for the jobs that have the repository in their names."""
    is_exact = request.only == "repo" and "/" in request.name and "*" not in request.name
    return not is_exact or run.repo in ("", request.name.lower())


def _run(url: str, prows: Prows) -> IndexedRun | None:
    """Only a run in one of the open buckets that the bot serves."""
    link = parse_link(url)
    if not (isinstance(link, RunLink) and link.path and (started := created_at(link.id))):
        return None
    if prows.is_private(link.bucket) or not (prow := prows.of_bucket(link.bucket)):
        return None
    place = _PULL.fullmatch(link.path)
    repo = prow.repo_in_path(place["folder"] or "") if place else ""
    pull = f"{repo}#{place['number']}" if place and repo else ""
    page = prow.run_url(f"{link.bucket}/{link.path}")
    return IndexedRun(link.job, link.id, page, "failed", started, repo=repo.lower(), pull=pull)


def _line(answer: CiSearchAnswer, url: str, run: IndexedRun) -> Evidence | None:
    lines = (line for matches in answer[url].values() for match in matches for line in match.context or ())
    line = next(filter(str.strip, lines), "")[:20_000]
    return quote(shortened(line, QUOTE_LIMIT), run.pull.partition("/")[2] or run.job, run.url) if line else None
