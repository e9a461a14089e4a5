"""Error sentences, and the names under which a reply lists what it could not read. Templates take `format`."""

from collections.abc import Sequence

from bot.text.wording import clip, listed

VIEWS = "Sippy's views"
REGRESSIONS = "Sippy's regressions in {release}"
REGRESSION = "Sippy's regression {number}"
TRIAGE = "Sippy's triage {number}"
OLD_LINK = "The old Sippy link"
DETAILS = "Sippy's test details"
RECENT_RUNS = "Sippy's recent runs"
EARLIER_RUNS = "Sippy's earlier runs"
DAILY_RESULTS = "Sippy's daily results"
PAYLOADS = "Sippy's payloads"
RUN_PAYLOAD = "The payload of run {run}"
PULLS = "The PRs in {payload}"
OUTPUTS = "Sippy's test outputs"
RUN_SUMMARY = "Sippy's summary of a run"
FAILED_RUNS = "{count} of its failed runs"

WHAT_TO_GIVE = "Give a Sippy link to a test, a regression, a triage or a view; a test's name; or 27/3/0 vs 83/0/0."
MALFORMED_COUNTS = "Counts are written successes/failures/flakes, the recent ones first: 27/3/0 vs 83/0/0."
NO_REGRESSION = "Sippy lists no regression there; give a link to a test's details page."
NO_VIEW = "Sippy has no view {view:.60}; open Component Readiness and copy the link again."
EMPTY_VIEW = "Sippy has no results for the view {view} at present; try again later."
NO_RESULTS = "Sippy has no recent results for that test in {release}; give its full name, or its Sippy link."
NO_RUN_LINK = "Sippy has no link to it"
NOT_IN_RUN = "its files do not hold this test's failure"


def lost_variant(variant: str) -> str:
    return f"Sippy no longer has the variant {clip(variant, 40)}; open the test there and give the new link."


def several_tests(names: Sequence[str]) -> str:
    choices = listed([f'"{clip(name, 120)}"' for name in names])
    return f"Several regressed tests have that in their names; give more of one: {choices}."
