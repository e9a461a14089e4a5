"""Writes the brief of a report."""

from bot.clients.artifacts import RunFiles
from bot.clients.sources import Sources
from bot.features.brief.fetch import read_details
from bot.features.brief.messages import brief_text
from bot.model.report import Report, fit_to_share
from bot.text.masking import mask


def write_brief(report: Report, given: RunFiles | str, sources: Sources) -> str:
    """`given` is the folder or the text that the report was made from, if it was not a link."""
    return mask(brief_text(fit_to_share(report), read_details(report, sources, given)))
