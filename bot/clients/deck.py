"""Deck's list of the runs of the last day or more."""

from collections.abc import Callable
from typing import TypeVar

import requests

from bot.clients.http import Http, stored_bytes
from bot.clients.retry import Retry, Transient
from bot.config.prow import Prow
from bot.formats.json_items import Items
from bot.formats.prowjob import ProwJob
from bot.formats.streams import MEGABYTE, content
from bot.model.errors import Unreadable

T = TypeVar("T")

LIST_LIMIT = 1000 * MEGABYTE
# Deck encodes the whole list before it sends the first byte.
PATIENCE_SECONDS = 60


def list_runs(prow: Prow, retry: Retry, keep: Callable[[ProwJob], T | None], org: str = "", repo: str = "") -> list[T]:
    """What `keep` makes of each run. The list is read as a stream. An older Deck ignores `org` and `repo`."""

    def read(response: requests.Response) -> list[T]:
        items = Items(ProwJob)
        batches = items.batches(content(stored_bytes(response), LIST_LIMIT))
        kept = [one for _, batch in batches for job in batch if (one := keep(job)) is not None]
        if not items.found:
            raise Unreadable("Deck did not answer with its list of runs; it may be behind a login.")
        if not items.closed:
            raise Transient("its list broke off")
        return kept

    params = {"omit": "annotations,labels,decoration_config,pod_spec", "org": org, "repo": repo}
    deck = Http("Deck", prow.deck_url, retry, patience=PATIENCE_SECONDS)
    return deck.fetch("/prowjobs.js", read, may_pause=False, params={k: v for k, v in params.items() if v})
