"""One worker is fed a day of 25,000 runs, a quarter of them failed, with 50 ms added to every upstream call.

Deck's 70 MB list is polled ten times as often as by default, as it would be at ten times real time.
People ask about full-size runs before, meanwhile and afterwards.

usage: python -m benchmarks.index_feed [--postgres URL] [--read N]

Exits with 1 if it misses the speed, the memory or the first verdict's time. Needs Linux.
"""

import argparse
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from statistics import median
from urllib.parse import unquote

from benchmarks import busy_ci, latency
from benchmarks.big_run import big_run
from benchmarks.busy_ci import BusyBucket, BusyDeck, runs_of_day
from benchmarks.index_size import stored_bytes
from benchmarks.intervals import START
from benchmarks.rig import Process, Rig, fresh_postgres, wait_until
from bot.clients.meter import Cost
from bot.config.index import IndexPolicy
from bot.index.feed.store import Feeds
from bot.index.records import DAY
from handlers.demo import sample_runs
from handlers.demo.standins.server import Call, HttpAnswer

LEAST_SPEED, MOST_MEGABYTES, MOST_SLOWDOWN = 10, 500, 1.5
POLICY = IndexPolicy()
CONFIG = f"{busy_ci.CONFIG}history_days = 1\npoll_seconds = {POLICY.poll_seconds / LEAST_SPEED}\n"
VERDICTS = 8


class CountingBucket(BusyBucket):
    """`reading` is what the generated runs' own files and folders have cost."""

    def __init__(self) -> None:
        super().__init__()
        self.reading = Cost()

    def answer(self, call: Call) -> HttpAnswer:
        answer, name = super().answer(call), call.query.get("prefix") or unquote(call.path)
        if re.search(rf"-ci-{busy_ci.ORG}-[^/]+/\d+/", name):
            self.reading.add(Cost(1, len(answer.body)))
        return answer


@contextmanager
def sampled_memory(process: Process) -> Iterator[list[int]]:
    """The proportional set size of the process with its children, five times a second."""
    samples: list[int] = []
    done = threading.Event()

    def sample() -> None:
        while not done.wait(0.2):
            samples.append(sum(process.memory("smaps_rollup", "Pss")))

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def first_verdicts(rig: Rig, gcs: BusyBucket, web: Process) -> Iterator[float]:
    """Each takes the time of one more full-size run, which nothing has cached and which has no neighbours."""
    files = big_run()
    links = [sample_runs.put_run(gcs, n + 1, START + 30 * DAY * n, files) for n in range(2 * VERDICTS + 1)]
    gcs.sort()

    return (latency.bot(rig, web.url, link, f"C{n}").first_verdict for n, link in enumerate(links))


def measure(rig: Rig, gcs: CountingBucket, deck: BusyDeck, most_read: int) -> bool:
    """Prints the figures, and says whether all are within their limits."""
    web, worker, database = rig.serve("web").wait_ready(), rig.serve("worker").wait_ready(), rig.inbox.database

    def read() -> int:
        return int(database.run("SELECT COUNT(*) FROM triage_run_texts WHERE excerpt <> ''")[0][0])

    def waiting() -> int:
        return int(database.run("SELECT COUNT(*) FROM triage_runs WHERE due_at IS NOT NULL")[0][0])

    runs = runs_of_day(0, time.time())
    failed = sum(one.run.state == "failed" for one in runs)
    to_read = min(failed, most_read or failed)
    for repo in {one.run.repo for one in runs}:
        rig.github.add_pull(repo, 1)
    for standin in (*rig.standins, deck):
        standin.latency = latency.LATENCY
    verdicts = first_verdicts(rig, gcs, web)
    next(verdicts)  # loads the analyst's libraries
    idle = [next(verdicts) for _ in range(VERDICTS // 2)]

    gcs.put_runs(runs)
    deck.list_runs(runs)
    polls = len(deck.calls)
    with sampled_memory(worker) as memory:
        wait_until(lambda: len(deck.calls) > polls)
        began = deck.calls[polls].at
        wait_until(read, 600, step=0.5)
        reading_since, listed_bytes, busy = time.time(), stored_bytes(database), []
        for turn in range(VERDICTS):
            wait_until(lambda: failed - waiting() >= to_read * turn / VERDICTS, 3600, step=1)  # noqa: B023
            busy.append(next(verdicts))
        wait_until(lambda: failed - waiting() >= to_read, 3600, step=1)
        ended, done, reading = time.time(), failed - waiting(), Cost(gcs.reading.requests, gcs.reading.bytes)
    [row] = database.run("SELECT COUNT(*) AS runs, SUM(is_read) AS read FROM triage_runs WHERE is_listed = 1")
    listed, was_read = row.runs, row.read
    if listed != len(runs) or was_read < done:
        raise RuntimeError(f"{listed} of {len(runs)} runs were listed, and {was_read} of {done} read")
    load, scale = os.getloadavg()[0], failed / done
    stored = listed_bytes + (stored_bytes(database) - listed_bytes) * scale

    Feeds(database, POLICY).spend(Cost(POLICY.daily_requests))  # which stops the feed
    rig.settle()
    idle += [next(verdicts) for _ in range(VERDICTS // 2)]

    speed = DAY / (reading_since - began + (ended - reading_since) * scale)
    slowdown, megabytes, lists = median(busy) / median(idle), max(memory) / 1e6, DAY / POLICY.poll_seconds
    print(f"{listed:,} runs listed in {reading_since - began:.0f} s; ", end="")
    print(f"{done:,} of {failed:,} failed runs read in {ended - reading_since:.0f} s; load average {load:.1f}")
    print("The day's figures are extrapolated from those.\n" * (done < failed), end="")
    print(f"speed: {speed:.0f} times real time")
    print(f"peak memory of the worker and its children: {megabytes:.0f} MB")
    print(f"first verdict: {median(busy):.2f} s meanwhile, {median(idle):.2f} s idle ({slowdown:.2f} times)")
    print(f"a day's failed runs: {reading.requests * scale:,.0f} requests, {reading.bytes * scale / 1e6:,.0f} MB")
    print(f"a day's {lists:.0f} lists: {lists * len(deck.body) / 1e6:,.0f} MB, gzipped")
    print(f"stored for a day: {stored / 1e6:.0f} MB")
    return speed >= LEAST_SPEED and megabytes < MOST_MEGABYTES and slowdown <= MOST_SLOWDOWN


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", help="a test server, on which a database is made and dropped")
    parser.add_argument("--read", type=int, default=0, metavar="N", help="extrapolates from this many failed runs")
    args, gcs = parser.parse_args(), CountingBucket()
    with (
        fresh_postgres(args.postgres) if args.postgres else nullcontext() as database_url,
        BusyDeck() as deck,
        Rig(deck.config + CONFIG, database_url, gcs) as rig,
    ):
        return int(not measure(rig, gcs, deck, args.read))


if __name__ == "__main__":
    sys.exit(main())
