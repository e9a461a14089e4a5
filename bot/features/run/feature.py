"""Answers links to job runs."""

from bot.engine.feature import Feature
from bot.features.run.answer import triage_run
from bot.formats.links import RunLink
from bot.runs.locate import locate_run

FEATURE = Feature(
    targets={RunLink: lambda link, sources: triage_run(locate_run(link, sources), sources)},
    # A finished run does not change, though its context does.
    fresh_seconds={"run": 60},
)
