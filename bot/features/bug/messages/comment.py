"""The comments that are not a report: a turn, an error, and the last line of every comment."""

from datetime import UTC, datetime

from bot.messages.bugs import TURNS, next_step_for, turn_facts
from bot.model.bug import BugStanding
from bot.render import jira as render
from bot.render.outline import Span, line

_ALREADY_VERIFIED = "Enough clean runs to close."


def turn_comment(standing: BugStanding, is_verified: bool) -> str:
    is_done = is_verified and standing.state == "fixed"
    lead = Span(_ALREADY_VERIFIED if is_done else TURNS[standing.state], "bold")
    step = "" if standing.state == "fixed" else next_step_for(standing)
    return render.comment(
        [[line(lead, " ", *turn_facts(standing)), *([line(Span("Next: ", "bold"), step)] * bool(step))]]
    )


def error_comment(error: str) -> str:
    return render.comment([[line(error)]])


def with_footer(body: str, now: float, marker: str, revision: str) -> str:
    how_to_ask = "To ask again, comment with /triage on a line of its own, or /triage help."
    return f"{body}\n\n_As of {datetime.fromtimestamp(now, UTC):%F %H:%M} UTC. {how_to_ask} {marker} {revision}_"
