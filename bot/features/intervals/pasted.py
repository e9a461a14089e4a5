"""Answers about pasted intervals, cluster logs, pod tables and conditions."""

from bot.cluster.text import assess_text
from bot.messages.cluster import text_report
from bot.model.report import Report


def analyze_cluster_text(text: str) -> Report | None:
    shown = assess_text(text)
    return text_report(shown) if shown else None
