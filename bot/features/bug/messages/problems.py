"""Refusals, and the names of what could not be read."""

from collections.abc import Sequence
from difflib import get_close_matches

from bot.text.wording import clip, listed

NEEDS_NETWORK = "A bug key needs the network, and --offline reads only files and text."
NO_RELEASE = "The bot cannot tell which release that branch feeds; add one, as in: in 4.22."
NO_CI_SEARCH = "No Prow that the bot serves has that ci-search."
NAME_A_COMPONENT = "Give a Jira component, as in: bugs Networking / router"

TEST_IN_SIPPY = "The test's results in Sippy"
INDEX = "The index"
CI_SEARCH = "The linked ci-search"
PAYLOADS = "The payloads since the fix"
FIX = "The bug's PRs"


def runs_of(job: str) -> str:
    return f"The runs of {job}"


def outside_projects(key: str, projects: Sequence[str]) -> str:
    project, _, number = key.rpartition("-")
    if project not in projects and (guess := get_close_matches(project, projects, n=1, cutoff=0.8)):
        return f"The bot reads only {', '.join(projects)} issues. Did you mean {guess[0]}-{number}?"
    return f"The bot reads only {', '.join(projects)} issues; add others to jira.projects in the config file."


def restricted(key: str) -> str:
    return f"{key} is restricted, so it is not repeated here; comment /triage on the bug itself."


def private_repository(name: str) -> str:
    return f"{name} is private, so it is not repeated here."


def no_component(name: str, projects: Sequence[str], components: Sequence[str]) -> str:
    folded = {component.lower(): component for component in components}
    near = [one for one in folded if name.lower() in one] or get_close_matches(name.lower(), folded, cutoff=0.6)
    guess = f" Did you mean {' or '.join(folded[one] for one in near[:3])}?" if near else ""
    return f'{listed(projects)} has no component "{clip(name, 100)}".{guess}'
