"""Draws pictures one at a time, and caches timelines."""

import logging
import threading
from contextlib import suppress
from functools import lru_cache

import msgspec

from bot.model.errors import TriageError
from bot.model.timeline import Timeline

log = logging.getLogger(__name__)

# Held while drawing. Each further thread that draws would slow the worker's every step, and none would
# finish sooner.
one_at_a_time = threading.Lock()


def load_matplotlib() -> None:
    """Imports matplotlib ahead of the first picture, since that takes a second."""
    import bot.render.timeline  # noqa: F401


def timeline_picture(timeline: Timeline) -> bytes:
    with one_at_a_time:
        return _drawn(msgspec.json.encode(timeline))


def begin_drawing(timeline: Timeline) -> None:
    """Draws in the background, so that the picture is ready by the time the text has been posted."""

    def draw() -> None:
        with suppress(TriageError):  # whoever asks for the picture meets the error again
            timeline_picture(timeline)

    threading.Thread(target=draw, daemon=True).start()


@lru_cache(maxsize=64)
def _drawn(timeline: bytes) -> bytes:
    from bot.render.timeline import timeline_png

    try:
        return timeline_png(msgspec.json.decode(timeline, type=Timeline))
    except Exception as error:
        log.exception("The timeline could not be drawn")
        raise TriageError("The bot could not draw it.") from error
