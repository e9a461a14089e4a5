"""The bug feature's own sentences: refusals, news and the last line of a comment."""

from collections.abc import Sequence
from datetime import UTC, datetime
from difflib import get_close_matches

from bot.model.report import Report
from bot.render import jira as render
from bot.render.outline import Span, line

NEEDS_NETWORK = "A bug key needs the network, and --offline reads only files and text."

_NEWS = {"failing-after-fix": "Failing again after the fix.", "fixed": "Enough clean runs to close."}


def outside_projects(key: str, projects: Sequence[str]) -> str:
    project, _, number = key.rpartition("-")
    if project not in projects and (guess := get_close_matches(project, projects, n=1, cutoff=0.8)):
        return f"The bot reads only {', '.join(projects)} issues. Did you mean {guess[0]}-{number}?"
    return f"The bot reads only {', '.join(projects)} issues; add others to jira.projects in the config file."


def restricted(key: str) -> str:
    return f"{key} is restricted, so it is not repeated here; comment /triage on the bug itself."


def news_comment(report: Report) -> str:
    facts = [line(text) for text in (*report.context, report.next_step) if text]
    return render.comment([[line(Span(_NEWS[report.regression_state], "bold"))], facts])


def error_comment(error: str) -> str:
    return render.comment([[line(error)]])


def with_footer(body: str, now: float, marker: str, revision: str) -> str:
    how_to_ask = "To ask again, comment with /triage on a line of its own, or /triage help."
    return f"{body}\n\n_As of {datetime.fromtimestamp(now, UTC):%F %H:%M} UTC. {how_to_ask} {marker} {revision}_"
