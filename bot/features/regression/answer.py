"""Answers a Sippy link, a test's name, counts or a whole bug: is it real, since when, whose, and is it fixed."""

import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.features.regression.analysis.diagnosis import allowing_for_others, diagnose
from bot.features.regression.analysis.overview import overview
from bot.features.regression.analysis.suspects import RegressionSuspects
from bot.features.regression.fetch_results import FetchedRegression, fetch_regression
from bot.features.regression.fetch_targets import (
    RegressionTarget,
    SippySession,
    find_targets,
    regressions_of,
    target_of_summary,
    targets_by_name,
)
from bot.features.regression.messages import problems, reports
from bot.features.regression.parsers.description import LONGEST_TEXT, Description, read_description
from bot.features.regression.parsers.numbers import looks_like_counts
from bot.features.regression.pasted import description_report
from bot.formats.sippy_links import RegressionPage, ViewPage, find_pages
from bot.model.errors import BadRequest, Missing, Unread, Unreadable
from bot.model.report import Report

if TYPE_CHECKING:
    from bot.clients.sippy import Sippy

MOST_EXAMINED = 5
LONGEST_NAME = 1000


def is_regression(text: str) -> bool:
    """Whether the text is a regression bug, or links to a test, a regression or a triage in Sippy."""
    return bool(read_description(text)) or any(not isinstance(p, ViewPage) for p in find_pages(text[:LONGEST_TEXT]))


def triage_regression(text: str, sources: Sources, fixed_at: float | None = None, own_key: str = "") -> Report:
    """`fixed_at` is when the bug was resolved, in Unix seconds. `own_key` is never offered as a duplicate.

    Where Sippy cannot be asked, a bug is judged on its own counts, and a bare link or name raises Unreadable.
    """
    session = SippySession(sources, time.time())
    description = read_description(text)
    if description and sources.offline:
        return description_report(description)
    pages = description.pages if description else find_pages(text[:LONGEST_TEXT])
    targets = find_targets(description.claims if description else (), pages, session)
    if not description and not pages:
        targets = targets_by_name(_name_in(text), session)
    elif not description and all(isinstance(page, ViewPage) for page in pages):
        found = _of_view(next(page for page in pages if isinstance(page, ViewPage)), sources.sippy)
        if isinstance(found, Report):
            return found
        targets = found
    report = _investigated(targets, session, fixed_at, own_key) or _without_sippy(text, description, session)
    return replace(report, unread=tuple(sorted(set(session.unread), key=lambda item: (item.source, item.reason))))


def triage_named_regression(
    numbers: Sequence[int], tests: Sequence[str], release: str, sources: Sources, fixed_at: float | None, own_key: str
) -> tuple[Report | None, list[Unread]]:
    """The regression that a bug names by its id or by its test, if Sippy has one, and what could not be read."""
    session = SippySession(sources, time.time())
    targets = find_targets((), [RegressionPage(number) for number in numbers], session)
    if tests and not targets:
        targets = regressions_of(tests, release, session)
    return _investigated(targets, session, fixed_at, own_key), session.unread


def regression_suspects(link: str, sources: Sources) -> tuple[RegressionSuspects, list[Unread]]:
    """For a Sippy link to one regression or to a test's details. Raises Unreadable if Sippy does not give it."""
    from bot.features.regression.fetch_causes import investigate_suspects

    session = SippySession(sources, time.time())
    targets = find_targets((), find_pages(link), session)
    if not targets or not (fetched := fetch_regression(targets[0], session=session, fixed_at=None)):
        raise next(iter(session.errors), Missing(problems.NO_REGRESSION))
    return investigate_suspects(fetched, session), session.unread


def _name_in(text: str) -> str:
    name = " ".join(text.split())
    if looks_like_counts(name):
        raise BadRequest(problems.MALFORMED_COUNTS)
    if not name.strip("`\"'") or len(name) > LONGEST_NAME or name.lower().startswith(("http", "blob:", "gs:")):
        raise BadRequest(problems.WHAT_TO_GIVE)
    return name


def _without_sippy(text: str, description: Description | None, session: SippySession) -> Report:
    if description:
        return description_report(description)
    error = next(iter(session.errors), Missing(problems.NO_REGRESSION))
    if "://" in text and len(text.split()) > 1:  # the logs and run links around it may still say something
        return reports.unread_link_report(error)
    raise error


def _investigated(
    targets: Sequence[RegressionTarget], session: SippySession, fixed_at: float | None, own_key: str
) -> Report | None:
    """The regression that is furthest from fixed leads, and only it is investigated. None if none could be fetched."""
    answers = in_parallel(partial(fetch_regression, session=session, fixed_at=fixed_at), targets[:MOST_EXAMINED], 3)
    examined = sorted(
        (one for one in answers if isinstance(one, FetchedRegression)), key=lambda one: one.results.urgency
    )
    if not examined:
        return None
    # Loads the analyzers of runs and intervals, which a bug that is judged on its text alone does not need.
    from bot.features.regression.fetch_causes import investigate

    lead, *others = examined
    rest = targets[MOST_EXAMINED:]
    still_open = sum(not (target.record and target.record.closed) for target in rest)
    results = allowing_for_others(lead.results, len(examined) == len(answers), still_open)
    found, notes = investigate(lead, session, own_key)
    findings = [reports.other_regression(one.results) for one in others]
    return reports.regression_report(diagnose(results, found), results, found, findings, notes, len(rest))


def _of_view(page: ViewPage, sippy: "Sippy") -> Report | list[RegressionTarget]:
    """A link that narrows the grid to one test is about that test. Any other gets an overview."""
    name = page.view or f"{page.release}-main"
    views = {view.name: view for view in sippy.views()}
    if not (view := views.get(name) if page.view or page.release else next(iter(views.values()), None)):
        raise Missing(problems.NO_VIEW.format(view=name))
    report = sippy.view_report(view.name)
    if not report.components:
        raise Unreadable(problems.EMPTY_VIEW.format(view=view.name))
    regressed = [
        test
        for test in report.regressed
        if page.component in ("", test.component)
        and page.test_id in ("", test.test_id)
        and all(test.variants.get(key, value) == value for key, value in page.variants)
    ]
    if len({test.test_id for test in regressed}) == 1:
        return [target_of_summary(test, view.name) for test in regressed]
    url = f"{sippy.base_url}/sippy-ng/component_readiness/main?view={view.name}"
    return reports.overview_report(overview(regressed, view.rules), view.name, page.component, url)
