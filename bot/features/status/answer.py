"""From the failures that the bot has seen to those that are widespread, each checked against the bucket."""

import time

from bot.clients.access import showable_sightings
from bot.clients.sources import Sources
from bot.features.status.analysis import LOOK_BACK_SECONDS, MOST_CAUSES, assess, widespread
from bot.features.status.fetch import check_causes
from bot.features.status.messages import status_report
from bot.model.report import Report


def triage_status(sources: Sources) -> Report:
    now = time.time()
    seen = sources.memory.sightings(None, now - LOOK_BACK_SECONDS)
    # Only a widespread cause's runs are named, so GitHub is asked about their repositories alone.
    named = {one for cause in widespread(seen, now) for one in cause}
    hidden = named.difference(showable_sightings(named, sources))
    seen = [one for one in seen if one not in hidden]
    causes = widespread(seen, now)
    checked, errors = check_causes(causes[:MOST_CAUSES], sources)
    return status_report(assess(seen, checked, len(causes[MOST_CAUSES:]), now), errors)
