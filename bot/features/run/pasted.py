"""Answers about a pasted log or a JUnit file."""

from bot.config.policy import Policy
from bot.formats.ci_operator import Step
from bot.messages.run.report import text_report
from bot.model.report import Report
from bot.runs.analysis.second_reading import SecondReader
from bot.runs.text import diagnose_text


def analyze_failure_text(
    text: str, policy: Policy, passing_log: str = "", step: Step | None = None, reader: SecondReader | None = None
) -> Report | None:
    """None when the text shows no failure."""
    diagnosed = diagnose_text(text, policy, passing_log, step, reader)
    return text_report(diagnosed) if diagnosed else None
