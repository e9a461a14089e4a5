"""Answers why a payload was rejected, in stages."""

from collections.abc import Iterator
from functools import partial

from bot.clients.sources import Sources
from bot.features.payload.messages.report import payload_report
from bot.formats.links import PayloadLink
from bot.model.report import Report
from bot.payloads.triage import payload_stages


def triage_payload(link: PayloadLink, sources: Sources) -> Iterator[Report]:
    worded = partial(payload_report, controller=sources.releases.url(link.stream), asked_of_stream=not link.tag)
    return map(worded, payload_stages(link, sources))
