"""From a run's link or id to its files."""

from typing import TYPE_CHECKING

from bot.clients.artifacts import RunFiles
from bot.clients.sources import Sources
from bot.formats.links import RunLink, parse_link
from bot.model.errors import Missing
from bot.runs import unread

if TYPE_CHECKING:
    from bot.clients.sippy import Sippy


def locate_run(link: RunLink, sources: Sources) -> RunFiles:
    if not link.job:
        link = _named_by_sippy(link.id, sources.sippy)
    return sources.gcs.locate(link)


def _named_by_sippy(run_id: str, sippy: "Sippy") -> RunLink:
    try:
        link = parse_link(sippy.run_url(run_id))
    except Missing as error:
        raise unread.unknown_to_sippy(run_id) from error
    if not isinstance(link, RunLink) or not link.job:
        raise unread.unknown_to_sippy(run_id)
    return link
