"""Calls from the worker to the process that runs its analyses."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from bot.model.errors import TriageError, Unavailable
from handlers.service.analyst_process import AnalystProcess


def test_each_call_gets_its_own_outcome_until_the_process_is_stopped():
    def echo(text):
        return analyst.call(getattr, SimpleNamespace(text=text), "text")  # the sources become the default

    analyst, texts = AnalystProcess(), [f"{number}\n" * 20_000 * number for number in range(24)]
    try:
        with ThreadPoolExecutor(len(texts)) as pool:
            assert list(pool.map(echo, texts)) == texts
        with pytest.raises(TriageError, match="fault of its own"):
            analyst.call(int, "not a number")
        with pytest.raises(TriageError, match="fault of its own"):
            analyst.call(getattr, None, "text")  # the sources cannot be pickled
        assert echo("still there") == "still there"
    finally:
        analyst.stop()
    with pytest.raises(Unavailable, match="restarted"):
        echo("too late")
