"""Turns links, test names and a bug's claims into the Sippy pages to fetch."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from bot.clients.sources import Sources
from bot.failures.names import bare_name
from bot.features.regression.messages import problems
from bot.features.regression.parsers.description import Claim
from bot.features.regression.parsers.markup import unwrapped
from bot.formats.readiness import Regression, Summary, View
from bot.formats.sippy_links import (
    AnalysisPage,
    DetailsPage,
    Page,
    RegressionPage,
    TriagePage,
    ViewPage,
    details_page,
    read_page,
)
from bot.model.errors import BadRequest, Missing, Unavailable, Unread, Unreadable
from bot.statistics.progress import QUIET_AFTER, WEEK
from bot.statistics.shared_runs import DAY

if TYPE_CHECKING:
    from bot.clients.sippy import Sippy

T = TypeVar("T")

MOST_PAGES = 5
MOST_RELEASES = 3
MOST_OUTAGES = 2
SHORTEST_PART_OF_A_NAME = 8
SHORTEST_NAME_RUN_ON = 30

_WITH_RELEASE = (
    re.compile(r"(?P<name>.+?) (?P<in>in |on )?(?P<release>[0-9]{1,2}\.[0-9]{1,2})"),
    re.compile(r"(?P<in>)(?P<release>[0-9]{1,2}\.[0-9]{1,2}) (?P<name>.+)"),
)


class RegressionTarget(Struct, frozen=True):
    """`page` is a test in one set of variants, or in all of them if Sippy has no regression for it."""

    page: DetailsPage | AnalysisPage
    claim: Claim | None = None
    record: Regression | None = None
    fixed_at: float | None = None


class SippySession:
    """Asks Sippy, and keeps what could not be read. It gives up on a Sippy that is down, as each try waits long."""

    def __init__(self, sources: Sources, now: float) -> None:
        self.sources = sources
        self.now = now
        self.unread: list[Unread] = []
        self.errors: list[Unreadable] = []
        self._listed: dict[str, list[Regression]] = {}
        self._lock = threading.Lock()

    def ask(self, what: str, question: "Callable[[Sippy], T]", optional: bool = False) -> T | None:
        """For an `optional` answer, not existing is ordinary."""
        outages = [error for error in self.errors if isinstance(error, Unavailable)]
        try:
            if len(outages) >= MOST_OUTAGES:
                raise outages[0]
            return question(self.sources.sippy)
        except Unreadable as error:
            if not (optional and isinstance(error, Missing)):
                self.note(what, error)
            return None

    def note(self, what: str, error: Unreadable) -> None:
        self.errors.append(error)
        self.unread.append(Unread.because(what, error))

    def views(self) -> list[View]:
        return self.ask(problems.VIEWS, lambda sippy: sippy.views()) or []

    def regressions(self, release: str) -> list[Regression]:
        """The list is long, and several threads want it at once."""
        with self._lock:
            if release not in self._listed:
                found = self.ask(problems.REGRESSIONS.format(release=release), lambda sippy: sippy.regressions(release))
                self._listed[release] = found or []
            return self._listed[release]


def find_targets(claims: Sequence[Claim], pages: Sequence[Page], session: SippySession) -> list[RegressionTarget]:
    """What the text claims comes first, then whatever else it links to."""
    targets = [RegressionTarget(_pinned(claim.page, claim), claim) for claim in claims if claim.page]
    for claim in claims:
        if claim.test and not claim.page and (release := _release_of(claim, pages)):
            targets += [replace(target, claim=claim) for target in _of_test(claim.test, release, session, claim)]
    named = {claim.test for claim in claims}
    for page in [page for page in pages if not isinstance(page, ViewPage)][:MOST_PAGES]:
        # In a bug, a link to another test's page is someone's comparison. A triage is the bug's own.
        if isinstance(page, TriagePage | RegressionPage) or not targets or page.test in named:
            targets += _of_page(page, session)
    distinct: dict[object, RegressionTarget] = {}
    for target in targets:
        page = target.page
        key = (page.get("testId"), *page.variants.items()) if isinstance(page, DetailsPage) else page
        first = distinct.setdefault(key, target)
        distinct[key] = replace(first, record=first.record or target.record, fixed_at=first.fixed_at or target.fixed_at)
    return list(distinct.values())


def targets_by_name(text: str, session: SippySession) -> list[RegressionTarget]:
    """A test's name or a part of it, perhaps with a release. Without one, Sippy's first few are tried."""
    known = list(dict.fromkeys(view.sample.release for view in session.views() if view.name.endswith("-main")))
    name, releases = text, known[:MOST_RELEASES]
    for pattern in _WITH_RELEASE:
        # "TLS 1.3" ends in no release.
        if (given := pattern.fullmatch(text)) and (given["release"] in known or given["in"]):
            name, releases = given["name"], [given["release"]]
    name = unwrapped(name)
    for release in releases:
        if test := _full_name(
            name, [record for record in session.regressions(release) if _is_recent(record, session.now)]
        ):
            return _of_test(test, release, session)
    return [RegressionTarget(AnalysisPage(release, name)) for release in releases[:1]]


def regressions_of(tests: Sequence[str], release: str, session: SippySession) -> list[RegressionTarget]:
    """The open regressions of these tests, or else the one that closed last. A name may lack tags or run on."""
    release = release or next((view.sample.release for view in session.views() if view.name.endswith("-main")), "")
    wanted = [bare_name(test) for test in tests]

    def is_named(record: Regression) -> bool:
        name = bare_name(record.test_name)
        return any(one == name or (len(name) >= SHORTEST_NAME_RUN_ON and one.startswith(f"{name} ")) for one in wanted)

    listed = session.regressions(release) if release else []
    records = _latest_first([record for record in listed if _is_recent(record, session.now) and is_named(record)])
    return [_of_record(record, session.now) for record in [one for one in records if not one.closed] or records[:1]]


def target_of_summary(summary: Summary, view: str) -> RegressionTarget:
    pairs = {"view": view, "testId": summary.test_id, "component": summary.component, **summary.variants}
    return RegressionTarget(
        _linked_page([(summary.links or {}).get("test_details", "")]) or details_page(pairs.items())
    )


def _pinned(page: DetailsPage, claim: Claim) -> DetailsPage:
    """A link that names only a view shows this week, whichever week the bug is about."""
    period = claim.sample.period
    if page.get("sampleStartTime") or not period or not period.start or not period.end:
        return page
    return replace(page, query=page.between(period.start, period.end + DAY - 1))


def _is_recent(record: Regression, now: float) -> bool:
    return not record.closed or record.closed > now - 4 * WEEK


def _full_name(name: str, records: Sequence[Regression]) -> str:
    names = {" ".join(record.test_name.casefold().split()): record.test_name for record in records}
    if (wanted := name.casefold()) in names:
        return names[wanted]
    matching = sorted(
        full for folded, full in names.items() if len(name) >= SHORTEST_PART_OF_A_NAME and wanted in folded
    )
    if len(matching) > 1:
        raise BadRequest(problems.several_tests(matching))
    return "".join(matching)


def _release_of(claim: Claim, pages: Sequence[Page]) -> str:
    linked = (
        page.release or page.view.partition("-")[0] if isinstance(page, ViewPage) else page.release
        for page in pages
        if isinstance(page, ViewPage | AnalysisPage)
    )
    return (claim.sample.period and claim.sample.period.release) or next(filter(None, linked), "")


def _of_test(test: str, release: str, session: SippySession, claim: Claim | None = None) -> list[RegressionTarget]:
    records = [record for record in session.regressions(release) if record.test_name == test]
    period = claim and claim.sample.period
    if period and period.start and period.end:  # the same test may have regressed at another time
        start, end = period.start, period.end + WEEK
        records = [r for r in records if (r.opened or 0) <= end and (r.closed or session.now) >= start]
    records = [record for record in records if not record.closed] or _latest_first(records)[:1]
    if records or period:
        return [_of_record(record, session.now) for record in _latest_first(records)]
    return [RegressionTarget(AnalysisPage(release, test))]


def _of_page(page: Page, session: SippySession) -> Iterator[RegressionTarget]:
    match page:
        case DetailsPage():
            yield RegressionTarget(page)
        case AnalysisPage(release, test):
            yield from _of_test(test, release, session)
        case RegressionPage(number):
            if record := session.ask(problems.REGRESSION.format(number=number), lambda sippy: sippy.regression(number)):
                yield _of_record(record, session.now)
        case TriagePage(number):
            if triage := session.ask(problems.TRIAGE.format(number=number), lambda sippy: sippy.triage(number)):
                for record in _latest_first(triage.regressions):
                    target = _of_record(replace(record, raw_triages=record.triages or (triage,)), session.now)
                    yield replace(target, fixed_at=triage.resolved)


def _latest_first(records: Sequence[Regression]) -> list[Regression]:
    return sorted(records, key=lambda record: (-(record.last_failure or 0), record.id))


def _linked_page(urls: Sequence[str]) -> DetailsPage | None:
    return next((page for url in urls if isinstance(page := read_page(url), DetailsPage)), None)


def _of_record(record: Regression, now: float) -> RegressionTarget:
    """Sippy links only an open regression to its details, and only to this week's, which may hold no failure."""
    links = {name: url for name, url in (record.links or {}).items() if name.startswith("test_details")}
    views = [view.view_name for view in record.raw_views or ()] or [f"{record.release}-main"]
    pairs = {"view": views[0], "testId": record.test_id, "component": record.component, **record.variants}
    page = _linked_page([links[name] for name in sorted(links, key=lambda name: not name.endswith("-main"))])
    page = replace(page or details_page([*pairs.items(), ("sampleRelease", record.release)]), test=record.test_name)
    if record.last_failure and record.last_failure < now // DAY * DAY - QUIET_AFTER:
        page = replace(page, query=page.between(record.last_failure + DAY - WEEK, record.last_failure + DAY))
    return RegressionTarget(page, record=record)
