"""Every request delivered twice, through `kill -9`s, while a fifth of all upstream calls fail.

usage: python -m benchmarks.faults [--postgres URL] [--requests N] [--kills N]
"""

import argparse
import json
import random
import sys
import time
from collections import Counter
from contextlib import nullcontext
from typing import Any, NamedTuple

from benchmarks.rig import Rig, fresh_postgres, send
from handlers.demo import sample_runs
from testbed.slack_requests import command

FAULT_RATE = 0.2
CONFIG = """
[jira]
calls_per_second = 20
[limits]
takeover_seconds = 6
request_seconds = 3
"""


class FaultCounts(NamedTuple):
    lost: int
    doubled: int
    in_flight_at_kills: list[int]
    calls: int


def run(requests: int, kills: int, database_url: str | None, seed: int = 1) -> FaultCounts:
    """On SQLite, each kill takes the web process and the worker. On PostgreSQL, one of two workers or the web."""
    rng = random.Random(seed)
    with Rig(CONFIG, database_url) as rig:
        payloads = [_request(rig, number) for number in range(requests)]
        for standin in rig.standins:
            standin.fault_rate, standin.latency = FAULT_RATE, 0.02
        processes = [rig.serve(role) for role in (("web", "worker", "worker") if database_url else ("all",))]
        web, in_flight = processes[0], []
        batches = [payloads[start::kills] for start in range(kills)]
        # Each batch is delivered again after the next kill, as a sender that saw no acknowledgement would.
        for number, (earlier, batch) in enumerate(zip([[], *batches], [*batches, []], strict=True)):
            for process in processes:
                process.wait_ready()
            for payload in [*earlier, *batch]:
                answer = send(web.url, payload)
                if not answer.ok or answer.text not in ("", "Saved."):
                    raise RuntimeError(f"not taken: {answer.text}")
            if batch:
                time.sleep(rng.uniform(0.3, 1.5))
                in_flight.append(rig.unfinished())
                victim = web if number % 5 == 4 else processes[-1 - number % min(2, len(processes))]
                victim.kill()
                victim.start()
        rig.settle()
        outcomes = Counter(_outcome(rig, payload) for payload in payloads)
        return FaultCounts(outcomes["lost"], outcomes["doubled"], in_flight, sum(len(s.calls) for s in rig.standins))


def _request(rig: Rig, number: int) -> dict[str, Any]:
    """Three in four come from Slack. Each is about a run of its own, which has a thread and a picture."""
    started = time.time() - 4 * 3600 - 600 * number
    link = sample_runs.put_run(rig.gcs, 1000 + number, started, sample_runs.node_outage(started))
    if number % 4 == 3:
        return rig.jira.add_issue(f"OCPBUGS-{number}", link)
    return command(rig.slack, link, channel=f"C{number}", user=f"U{number}")


def _outcome(rig: Rig, payload: dict[str, Any]) -> str:
    """Every part of the answer must be there exactly once."""
    if "webhookEvent" in payload:
        key = payload["issue"]["key"]
        verdicts = [comment["body"] for comment in rig.jira.bot_comments(key)]
        counts = [len(verdicts), len(rig.jira.issues[key]["fields"]["attachment"])]
    else:
        roots = rig.slack.posted(payload["channel_id"])
        thread = [reply for root in roots for reply in rig.slack.posted(root["channel"], root)]
        verdicts = [json.dumps(root["blocks"]) for root in roots]
        texts = Counter(reply["text"] for reply in thread if not reply.get("files"))
        counts = [len(roots), max(texts.values(), default=0), sum("files" in reply for reply in thread)]
    if max(counts) > 1:
        return "doubled"
    return "ok" if min(counts) and "serve endpoints" in verdicts[0] and "still looking" not in verdicts[0] else "lost"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", help="a test server, on which a database is made and dropped")
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--kills", type=int, default=10)
    args = parser.parse_args()
    with fresh_postgres(args.postgres) if args.postgres else nullcontext() as database_url:
        tally = run(args.requests, args.kills, database_url)
    print(f"{args.requests} requests: {tally.lost} lost, {tally.doubled} doubled; {tally.calls:,} upstream calls")
    print(f"unfinished workflows at each kill: {tally.in_flight_at_kills}")
    return int(bool(tally.lost or tally.doubled))


if __name__ == "__main__":
    sys.exit(main())
