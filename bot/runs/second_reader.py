"""Asks the second reader which line explains a failure: once for each failure, and within the daily allowance."""

import logging
import threading
from collections.abc import Callable, Collection
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import msgspec
from msgspec import Struct

from bot.clients.access import may_show, run_origin, speaking_to
from bot.clients.deadline import note_missed, seconds_left
from bot.clients.sources import Sources
from bot.failures.fingerprint import fingerprint
from bot.failures.key import failure_key
from bot.formats.model_exchange import BadAnswer, Pick, question, read_pick
from bot.model.errors import Unreadable
from bot.model.failure import Failure
from bot.model.privacy import MODEL, TextOrigin
from bot.model.run import Run
from bot.runs.analysis.second_reading import SecondReader, is_open, with_pick
from bot.runs.analysis.signatures import Catalog
from bot.runs.records import RunDiagnosis
from bot.store.memory import Memory, recall

if TYPE_CHECKING:
    from bot.clients.model import Model
    from bot.store.database import Database

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())

KEPT_SECONDS = 7 * 86_400
# An answer that was no use is not bought again at once.
BAD_ANSWER_SECONDS = 3600

_asking: "WeakValueDictionary[str, threading.Lock]" = WeakValueDictionary()
_guard = threading.Lock()


class _KeptPick(Struct, frozen=True):
    """A pick without any of the log's text, by the hashes of its line. There is no `pick` after a bad answer."""

    pick: Pick | None = None
    shape: str = ""
    key: str = ""


class _OverAllowance(Unreadable):
    pass


def reader_of_text(sources: Sources) -> SecondReader | None:
    """The second reader for what the asker pasted or attached. None if there is no model to ask."""
    return partial(read_again, origins=[sources.given], sources=sources) if sources.has_model else None


def origins_of_run(run: Run, is_from_bucket: bool, sources: Sources) -> list[TextOrigin]:
    """Where a run's text came from, which decides whether the model may see it."""
    pulls = [pull.name for pull in (run.pull, *run.other_pulls) if pull] or [""]
    return [
        *(run_origin(run.job, pull, sources.policy) for pull in pulls),
        *([] if is_from_bucket else [sources.given]),
    ]


def read_again(
    found: RunDiagnosis, origins: Collection[TextOrigin], sources: Sources, may_ask: bool = True
) -> RunDiagnosis:
    """The diagnosis with the model's pick, or as it was if anything at all goes wrong.

    Without `may_ask`, only a pick that was made for the same failure before is used.
    """
    if not sources.has_model or not is_open(found):
        return found
    keys = _cache_keys(found, sources.settings.model_name)
    kept = _recalled(found, keys, sources.memory)
    if not kept and may_ask:
        kept = _asked_once(found, keys, origins, sources)
    elif kept:
        _count("cached")
    if not kept or not kept.pick:
        return found
    return with_pick(found, kept.pick, sources.settings.model_name, Catalog(sources.policy, found.place.step))


def _asked_once(
    found: RunDiagnosis, keys: list[str], origins: Collection[TextOrigin], sources: Sources
) -> _KeptPick | None:
    """Asks the model and keeps its pick.

    Analyses of one failure take turns, so that the first one's answer serves the rest.
    """
    if seconds_left() <= 0:
        note_missed()
        return None
    if not may_show(origins, speaking_to(MODEL, sources)):
        _count("private")
        return None
    with _guard:
        turn = _asking.setdefault(keys[0], threading.Lock())
    if not turn.acquire(timeout=max(0, min(seconds_left(), 2 * sources.policy.model.timeout_seconds))):
        _count("unavailable")
        return None
    try:
        if kept := _recalled(found, keys, sources.memory):
            _count("cached")
            return kept
        spend = partial(_spend, sources.database, sources.policy.model.daily_calls)
        if kept := _asked(found, sources.model, spend):
            # The failure's own key keeps its first pick. A run that lacks that line is known by its lines instead.
            key = keys[-1] if sources.memory.cached(keys[0]) else keys[0]
            sources.memory.cache(key, msgspec.json.encode(kept), KEPT_SECONDS if kept.pick else BAD_ANSWER_SECONDS)
        return kept
    finally:
        turn.release()


def _asked(found: RunDiagnosis, model: "Model", spend: Callable[[], None]) -> _KeptPick | None:
    explanation = found.explanation
    try:
        content = model.ask(question(explanation, found.place, found.tests.names), spend)
        pick = read_pick(content, explanation)
    except BadAnswer as answer:
        log.warning("The second reader's answer was not used: %s", answer.fault)
        _count(answer.fault)
        return _KeptPick()
    except Unreadable as error:
        log.warning("The second reader gave no answer: %s", error)
        _count("over-allowance" if isinstance(error, _OverAllowance) else "unavailable")
        return None
    _count("no-cause" if not pick.n else "sure" if pick.is_sure else "unsure")
    return _KeptPick(pick, *_hashes(explanation.excerpt[pick.n - 1].text)) if pick.n else _KeptPick(pick)


def _recalled(found: RunDiagnosis, keys: list[str], memory: Memory) -> _KeptPick | None:
    """A kept pick, pointing at the same line in this failure's own excerpt."""
    for kept in filter(None, (recall(memory, key, _KeptPick) for key in keys)):
        if not kept.pick or not kept.pick.n:
            return kept
        hashed = [(line.n, *_hashes(line.text)) for line in found.explanation.excerpt]
        alike = [n for n, shape, _ in hashed if shape == kept.shape] or [
            n for n, _, key in hashed if key == kept.key != ""
        ]
        if alike:
            return _KeptPick(kept.pick._replace(n=min(alike, key=lambda n: abs(n - kept.pick.n) if kept.pick else 0)))
    return None


def _cache_keys(found: RunDiagnosis, model: str) -> list[str]:
    """Where a pick is kept: by the failure's key if it has one, then by its step, leading test and best lines."""
    lines = [fingerprint(one.text) for one in found.explanation.candidates]
    names = [failure_key(found.failure), _hash([found.place.step, *found.tests.names[:1], *lines])]
    return [f"pick:{model}:{name}" for name in names if name]


def _hashes(line: str) -> tuple[str, str]:
    return _hash([fingerprint(line)]), failure_key(Failure(line))


def _hash(parts: list[str]) -> str:
    return sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:24]


def _spend(database: "Database | None", daily_calls: int) -> None:
    """Counts a call against the day's allowance.

    Without a database there is nothing to count in, and one command makes only a few calls.
    """
    if database:
        from bot.store.model_calls import spend_call

        if not spend_call(database, daily_calls):
            raise _OverAllowance("Today's calls are used up; model.daily_calls sets their number.")


def _count(outcome: str) -> None:
    from bot.clients.model import READINGS

    READINGS.labels(outcome).inc()
