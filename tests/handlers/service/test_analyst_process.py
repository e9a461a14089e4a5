"""Calls from the worker to the processes that run its analyses and read runs for the index."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchmarks.rig import Rig, wait_until
from bot.model.errors import TriageError, Unavailable
from handlers.demo import sample_runs
from handlers.service.analyst_process import AnalystProcess
from testbed.deck import DeckStandIn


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


def test_the_feed_reads_in_a_child_of_low_priority_that_may_die():
    def runs():
        return [tuple(row) for row in rig.inbox.database.run("SELECT is_read, reader IS NULL FROM triage_runs")]

    index = f'[index]\nrepos = ["{sample_runs.ORG}/*"]\npoll_seconds = 4\n'
    with DeckStandIn() as deck, Rig(deck.config + index) as rig:
        started = time.time() - 4 * 3600
        rig.github.add_pull(f"{sample_runs.ORG}/{sample_runs.REPO}", 7)
        sample_runs.put_run(rig.gcs, 7, started, sample_runs.no_lease(started), deck=deck)
        rig.gcs.deliveries["build-log.txt"] = "hang"
        bot = rig.serve().wait_ready()
        wait_until(lambda: any(name.endswith("build-log.txt") for name in rig.gcs.downloads))

        [indexer] = [pid for pid in bot.pids() if Path(f"/proc/{pid}/cmdline").read_text().endswith("indexer\0")]
        assert os.getpriority(os.PRIO_PROCESS, indexer) == 19
        rig.gcs.deliveries.clear()
        os.kill(indexer, signal.SIGKILL)
        wait_until(lambda: runs() == [(0, True)])
        rig.inbox.database.run("UPDATE triage_runs SET due_at = 0")
        wait_until(lambda: runs() == [(1, True)])
        assert "failed to acquire lease" in rig.inbox.database.run("SELECT excerpt FROM triage_run_texts")[0][0]
