"""A Sippy link, a test's name, counts or a whole bug: is it real, since when, whose, and is it fixed."""

import time
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from bot.clients.artifacts import in_parallel
from bot.clients.sources import Sources
from bot.features.regression.analysis.overview import overview_report
from bot.features.regression.analysis.progress import Progress
from bot.features.regression.analysis.reply import Standing, regression_report
from bot.features.regression.fetch_results import Examined, examine
from bot.features.regression.fetch_targets import Asker, Target, find_targets, target_of_summary, targets_by_name
from bot.features.regression.parsers.description import LONGEST_TEXT, Description, read_description
from bot.features.regression.parsers.numbers import looks_like_counts
from bot.features.regression.pasted import description_report, with_contradictions
from bot.formats.sippy_links import ViewPage, find_pages
from bot.model.errors import BadRequest, Missing, Unreadable
from bot.model.report import Finding, Report, Subject, Verdict
from bot.text.wording import counted

MOST_EXAMINED = 5
LONGEST_NAME = 1000
WHAT_TO_GIVE = "Give a Sippy link to a test, a regression, a triage or a view; a test's name; or 27/3/0 vs 83/0/0."


def is_regression(text: str) -> bool:
    """Whether the text is a regression bug, or links to a test, a regression or a triage in Sippy."""
    return bool(read_description(text)) or any(not isinstance(p, ViewPage) for p in find_pages(text[:LONGEST_TEXT]))


def triage_regression(text: str, sources: Sources, fixed_at: float | None = None, own_key: str = "") -> Report:
    """`fixed_at` is when the bug was resolved, in Unix seconds. `own_key` is never offered as a duplicate.

    Where Sippy cannot be asked, a bug is judged on its own counts, and a bare link or name raises Unreadable.
    """
    asker = Asker(sources, time.time())
    description = read_description(text)
    if description and sources.offline:
        return description_report(description)
    pages = description.pages if description else find_pages(text[:LONGEST_TEXT])
    targets = find_targets(description.claims if description else (), pages, asker)
    if not description and not pages:
        targets = targets_by_name(_name_in(text), asker)
    elif not description and all(isinstance(page, ViewPage) for page in pages):
        found = _of_view(next(page for page in pages if isinstance(page, ViewPage)), sources)
        if isinstance(found, Report):
            return found
        targets = found
    report = _investigated(targets, asker, fixed_at, own_key) or _without_sippy(text, description, asker)
    return replace(report, unread=tuple(sorted(set(asker.unread), key=lambda item: (item.source, item.reason))))


def _name_in(text: str) -> str:
    name = " ".join(text.split())
    if looks_like_counts(name):
        raise BadRequest("Counts are written successes/failures/flakes, the recent ones first: 27/3/0 vs 83/0/0.")
    if not name.strip("`\"'") or len(name) > LONGEST_NAME or name.lower().startswith(("http", "blob:", "gs:")):
        raise BadRequest(WHAT_TO_GIVE)
    return name


def _without_sippy(text: str, description: Description | None, asker: Asker) -> Report:
    if description:
        return description_report(description)
    error = next(iter(asker.errors), Missing("Sippy lists no regression there; give a link to a test's details page."))
    if "://" in text and len(text.split()) > 1:  # the logs and run links around it may still say something
        return Report(Verdict("unknown", f"The Sippy link could not be followed. {error}"))
    raise error


def _investigated(targets: Sequence[Target], asker: Asker, fixed_at: float | None, own_key: str) -> Report | None:
    """Several regressions are as far from fixed as the worst of them, which leads and is the one looked into."""
    results = in_parallel(partial(examine, asker=asker, fixed_at=fixed_at), targets[:MOST_EXAMINED], 3)
    examined = sorted((one for one in results if isinstance(one, Examined)), key=lambda one: one.standing.urgency)
    if not examined:
        return None
    # Loads the analyzers of runs and intervals, which a bug that is judged on its text alone does not need.
    from bot.features.regression.fetch_causes import inquire

    lead, *others = examined
    standing = _allowing_for(lead.standing, targets[MOST_EXAMINED:], all_read=len(examined) == len(results))
    report = regression_report(standing, inquire(lead, asker, own_key), [one.standing for one in others], own_key)
    if rest := targets[MOST_EXAMINED:]:
        more = Finding("regression-more", f"{counted(len(rest), 'more regression')} of it went unexamined.")
        report = replace(report, findings=(*report.findings, more))
    return with_contradictions(report, lead.target.claim) if lead.target.claim else report


def _allowing_for(lead: Standing, unexamined: Sequence[Target], all_read: bool) -> Standing:
    """Good news needs all of a bug's regressions. Bad news needs only one."""
    if not lead.progress or lead.progress.state in ("failing", "failing-after-fix"):
        return lead
    if not all_read:
        return replace(lead, progress=None)
    still_open = sum(not (target.record and target.record.closed) for target in unexamined)
    if still_open and lead.progress.state == "fixed":
        sentence = f"{lead.progress.sentence} Sippy has yet to close {counted(still_open, 'other regression')} of it."
        return replace(lead, progress=Progress("quiet", sentence))
    return lead


def _of_view(page: ViewPage, sources: Sources) -> Report | list[Target]:
    """A link that narrows the grid to one test is about that test. Any other gets an overview."""
    sippy = sources.sippy
    name = page.view or f"{page.release}-main"
    views = {view.name: view for view in sippy.views()}
    if not (view := views.get(name) if page.view or page.release else next(iter(views.values()), None)):
        raise Missing(f"Sippy has no view {name[:60]}; open Component Readiness and copy the link again.")
    report = sippy.view_report(view.name)
    if not report.components:
        raise Unreadable(f"Sippy has no results for the view {view.name} at present; try again later.")
    regressed = [
        test
        for test in report.regressed
        if page.component in ("", test.component)
        and page.test_id in ("", test.test_id)
        and all(test.variants.get(key, value) == value for key, value in page.variants)
    ]
    if len({test.test_id for test in regressed}) == 1:
        return [target_of_summary(test, view.name) for test in regressed]
    url = f"{sources.settings.sippy_url}/sippy-ng/component_readiness/main?view={view.name}"
    title = " in ".join(filter(None, [page.component[:100], view.name]))
    return overview_report(Subject("regression", title, url), regressed, view.rules)
