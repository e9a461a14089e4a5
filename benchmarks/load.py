"""Acknowledgement times while the workers parse 200 MB files, and throughput with one worker and with two.

usage: python -m benchmarks.load acks|throughput [--postgres URL]
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from statistics import quantiles
from typing import Any

from benchmarks.big_run import big_run, junit
from benchmarks.intervals import START
from benchmarks.rig import Rig, fresh_postgres, send
from handlers.demo import sample_runs
from testbed.slack_requests import command

RATE, SECONDS = 20, 30
BIG_RUNS = 100
THROUGHPUT_RUNS = 200
LATENCY = 0.05
CONFIG = "[limits]\nqueue_depth = 5000"


def start(rig: Rig, workers: int) -> str:
    roles = ["all"] if rig.environment["DATABASE_URL"].startswith("sqlite") else ["web", *["worker"] * workers]
    processes = [rig.serve(role) for role in roles]
    for process in processes:
        process.wait_ready()
    return processes[0].url


def acks(database_url: str | None) -> None:
    """Commands are sent on a fixed schedule and timed from when they were due, so a stall counts against each."""
    files = {name: body for name, body in big_run().items() if not name.endswith(".log")}
    with Rig(CONFIG, database_url) as rig:
        url = start(rig, workers=2)
        links = [sample_runs.put_run(rig.gcs, n + 1, START + 600 * n, files) for n in range(BIG_RUNS)]
        began = time.perf_counter() + 0.1

        def timed(number: int) -> float:
            due = began + number / RATE
            time.sleep(max(0, due - time.perf_counter()))
            answer = send(url, command(rig.slack, links[number % BIG_RUNS], channel=f"C{number}", user=f"U{number}"))
            if not answer.ok or answer.text:
                raise RuntimeError(f"not taken: {answer.text}")
            return 1000 * (time.perf_counter() - due)

        with ThreadPoolExecutor(16) as pool:
            times = list(pool.map(timed, range(RATE * SECONDS)))
        cuts, parsed = quantiles(times, n=100), sum("e2e-events" in name for name in rig.gcs.downloads)
        print(f"{len(times)} commands: p50 {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms, slowest {max(times):.0f} ms")
        print(f"meanwhile {parsed} files of 200 MB were begun, and {rig.unfinished()} workflows were left")


def throughput(database_url: str | None, workers: int) -> None:
    """Distinct runs with 2 MB of JUnit, a thread and a picture each, and 50 ms added to every upstream call."""
    files: dict[str, Any] = sample_runs.node_outage(START)
    files[f"{sample_runs.E2E}/artifacts/junit/junit_e2e__20260209-130000.xml"] = junit(2)
    with Rig(CONFIG, database_url) as rig:
        url = start(rig, workers)
        links = [sample_runs.put_run(rig.gcs, n + 1, START + 86_400 * n, files) for n in range(THROUGHPUT_RUNS)]
        for standin in rig.standins:
            standin.latency = LATENCY
        began = time.time()
        for number, link in enumerate(links):
            send(url, command(rig.slack, link, channel=f"C{number}", user=f"U{number}"))
        rig.settle()
        done = [message["at"] for message in rig.slack.messages if "files" in message]
        print(f"{workers} worker(s): {len(done)} full threads, {60 * len(done) / (max(done) - began):.0f} a minute")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("acks", "throughput"))
    parser.add_argument("--postgres", metavar="URL", help="a test server, on which databases are made and dropped")
    args = parser.parse_args()
    for workers in (1, 2) if args.postgres and args.measure == "throughput" else (1,):
        with fresh_postgres(args.postgres) if args.postgres else nullcontext() as database_url:
            acks(database_url) if args.measure == "acks" else throughput(database_url, workers)


if __name__ == "__main__":
    main()
