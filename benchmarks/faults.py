"""Every request delivered twice, through `kill -9`s, while a fifth of all upstream calls fail.

Then watches, the index's feed with its outage posts, and bug filing, in the same way.
Last, at the default limits, requests whose upstream trickles or hangs, with a paste sent among them.

usage: python -m benchmarks.faults [--postgres URL] [--requests N] [--kills N] [--stories N] [--stalled N]
"""

import argparse
import json
import random
import sys
import time
from collections import Counter
from contextlib import nullcontext
from typing import Any, NamedTuple

from benchmarks.fault_stories import StoryCounts, filers, tell_stories
from benchmarks.rig import Rig, fresh_postgres, send, wait_until
from handlers.demo import sample_runs
from testbed.deck import DeckStandIn
from testbed.faults import Delivery
from testbed.slack_requests import command

FAULT_RATE = 0.2
CONFIG = """
[jira]
calls_per_second = 20
[limits]
takeover_seconds = 6
request_seconds = 3
"""
# What stalls in the bucket, how, and whether one person sends every request. Sippy hangs throughout.
STALLS: tuple[tuple[str, Delivery, bool], ...] = (
    ("/o/", "trickle", True),
    ("build-log.txt", "trickle headers", False),
    ("GET", "hang", False),
)
PASTE = """Component Readiness has found a potential regression in the following test:
[sig-network] pods should be reachable
Sample (being evaluated) Release: 4.16
Successes: 20
Failures: 10
Flakes: 0
Base (historical) Release: 4.15
Successes: 83
Failures: 0
Flakes: 0"""
FAILED_TEST = "serve endpoints"
PASTE_SECONDS = 5
REPLY_SECONDS = 120


class FaultCounts(NamedTuple):
    lost: int
    doubled: int
    in_flight_at_kills: list[int]
    calls: int


class StallResult(NamedTuple):
    """Seconds until a paste has its verdict and every stalled request its last reply, and how many name the test."""

    paste_seconds: float
    last_seconds: float
    verdicts: int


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


def run_stories(each: int, kills: int, database_url: str | None, seed: int = 1) -> StoryCounts:
    """With `each` watched jobs, watched PRs, watched repositories and filed bugs."""
    users = json.dumps([user for number in range(each) for user in filers(number)])
    config = CONFIG.replace("[jira]", f"[jira]\nindex_seconds = 2\nfile_users = {users}")
    with DeckStandIn() as deck, Rig(f"{config}{deck.config}[index]\nmost_watched = {each}", database_url) as rig:
        rig.jira.index_lag = 1
        for standin in (*rig.standins, deck):
            standin.fault_rate, standin.latency = FAULT_RATE, 0.02
        processes = [rig.serve(role) for role in (("web", "worker", "worker") if database_url else ("all",))]
        return tell_stories(rig, deck, processes, each, kills, random.Random(seed))


def stall(requests: int, matching: str, delivery: Delivery, one_user: bool, url: str | None) -> StallResult:
    with Rig(database_url=url) as rig:
        web = rig.serve().wait_ready()
        rig.gcs.deliveries[matching], rig.gcs.trickle_seconds = delivery, 5
        rig.sippy.deliveries["GET"] = "hang"

        def has_reply(channel: str, final: bool) -> bool:
            shown = "".join(json.dumps(root["blocks"]) for root in rig.slack.posted(channel))
            return bool(shown) and "Looking at" not in shown and not (final and "still looking" in shown)

        began = time.monotonic()
        for number in range(requests):
            started = time.time() - 4 * 3600 - 600 * number
            link = sample_runs.put_run(rig.gcs, 1000 + number, started, sample_runs.node_outage(started))
            send(web.url, command(rig.slack, link, channel=f"C{number}", user="U" if one_user else f"U{number}"))
        time.sleep(2)
        pasted = time.monotonic()
        send(web.url, command(rig.slack, PASTE, channel="CPASTE", user="UPASTE"))
        wait_until(lambda: has_reply("CPASTE", final=False), 600)
        paste_seconds = time.monotonic() - pasted
        wait_until(lambda: all(has_reply(f"C{number}", final=True) for number in range(requests)), 600, step=0.5)
        last_seconds = time.monotonic() - began
        roots = (root for number in range(requests) for root in rig.slack.posted(f"C{number}"))
        return StallResult(paste_seconds, last_seconds, sum(FAILED_TEST in json.dumps(root) for root in roots))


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
    return "ok" if min(counts) and FAILED_TEST in verdicts[0] and "still looking" not in verdicts[0] else "lost"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", help="a test server, on which a database is made and dropped")
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--stories", type=int, default=10, help="of each kind of watch, and of filed bugs")
    parser.add_argument("--stalled", type=int, default=16, help="requests in each case of a stalled upstream")
    args = parser.parse_args()
    with fresh_postgres(args.postgres) if args.postgres else nullcontext() as database_url:
        tally = run(args.requests, args.kills, database_url)
    print(f"{args.requests} requests: {tally.lost} lost, {tally.doubled} doubled; {tally.calls:,} upstream calls")
    print(f"unfinished workflows at each kill: {tally.in_flight_at_kills}")
    lost = doubled = 0
    if args.stories:
        with fresh_postgres(args.postgres) if args.postgres else nullcontext() as database_url:
            lost, doubled, read, read_again = run_stories(args.stories, args.kills, database_url)
        print(
            f"{args.stories} each of watched jobs, PRs and repositories, and filed bugs: {lost} lost, {doubled} doubled"
        )
        print(f"the feed read {read} failed runs, and began {read_again} of them again after a kill or a fault")
    slow = False
    for matching, delivery, one_user in STALLS if args.stalled else ():
        with fresh_postgres(args.postgres) if args.postgres else nullcontext() as database_url:
            paste, last, verdicts = stall(args.stalled, matching, delivery, one_user, database_url)
        case = f"{args.stalled} requests from {'one person' if one_user else 'as many people'}, {delivery} ({matching})"
        print(f"{case}: a paste answered in {paste:.1f} s, and the last of them in {last:.0f} s", end="")
        print(f"; {verdicts} name the failed test", flush=True)
        slow |= paste > PASTE_SECONDS or last > REPLY_SECONDS
    return int(bool(tally.lost or tally.doubled or lost or doubled or slow))


if __name__ == "__main__":
    sys.exit(main())
