"""Watches, the feed and bug filing through `kill -9`s and failing upstream calls. `benchmarks.faults` runs this.

A story is a generator. It yields the requests of each of three rounds, and then how often each thing was posted.
"""

import random
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from benchmarks.rig import Process, Rig, send, wait_until
from bot.config.prow import OPENSHIFT
from bot.engine.indexing import LIST_NEW
from bot.features.watch.polling import POLLED, SWEEP, Sweep
from bot.formats.links import first_id_at
from handlers.demo import sample_runs
from handlers.demo.sample_payload import failed_step, put_periodic
from testbed.deck import DeckStandIn
from testbed.github import Thread
from testbed.slack_requests import click, command, submission

Story = Iterator[list[Any]]

ROUNDS = 3
MOST_CLICKS = 20
FAILED_RUNS_A_ROUND = 5


class StoryCounts(NamedTuple):
    """Of the `read` failed runs in the index, `read_again` were given to a reader more than once."""

    lost: int
    doubled: int
    read: int
    read_again: int


def filers(number: int) -> list[str]:
    return [f"UFILER{number}", f"USECOND{number}"]


def tell_stories(
    rig: Rig, deck: DeckStandIn, processes: list[Process], each: int, kills: int, rng: random.Random
) -> StoryCounts:
    """Counts posts, bugs and indexed runs. Every round has a share of the kills, at least one."""
    kinds = (_watched_job, _watched_pull, partial(_watched_repo, deck=deck), partial(_filed_bug, web=processes[0]))
    stories = [story(rig, number) for story in kinds for number in range(each)]
    for _ in range(ROUNDS):
        payloads = [payload for story in stories for payload in next(story)]
        for kill in range(max(1, kills // ROUNDS)):
            _deliver(rig, processes, payloads)
            time.sleep(rng.uniform(0.3, 2))
            if kill == 1:  # by now the watches exist, and the feed has runs to read
                with suppress(TimeoutError):
                    wait_until(lambda: rig.inbox.database.run("SELECT 1 FROM triage_runs WHERE reader <> ''"), 20)
            victim = rng.choice(processes[1:] or processes)
            victim.kill()
            victim.start()
        _deliver(rig, processes, payloads)
        rig.settle()
        # A look that failed, came before the feed, or passed over a watch with posts owed is made up for by the next.
        for _ in range(2):
            _deliver(rig, processes, [])
            rig.settle()
    counts = [count for story in stories for count in next(story)]
    tries = [row.tries for row in rig.inbox.database.run("SELECT tries FROM triage_runs WHERE is_read = 1")]
    return StoryCounts(counts.count(0), sum(n > 1 for n in counts), len(tries), sum(n > 1 for n in tries))


def _deliver(rig: Rig, processes: list[Process], payloads: list[Any]) -> None:
    """Sends the requests, and has the feed and every watch poll without waiting for their intervals."""
    for process in processes:
        process.wait_ready()
    for payload in payloads:
        send(processes[0].url, payload).raise_for_status()
    rig.inbox.database.run("UPDATE triage_watches SET due_at = 0")
    rig.inbox.database.run("UPDATE triage_runs SET due_at = 0 WHERE due_at > 0 AND reader IS NULL")
    rig.inbox.submit(LIST_NEW, uuid.uuid4().hex, OPENSHIFT.name, partition=f"index-{OPENSHIFT.name}")
    for kind in POLLED:
        rig.inbox.submit(SWEEP, uuid.uuid4().hex, Sweep(kind, time.time()), partition=f"watch-sweep-{kind}")


def _error(number: int, kind: str) -> str:
    """Each has a key of its own, for which digits do not count."""
    name = kind + "".join("bcdfghjklm"[int(digit)] + "a" for digit in str(number))
    return f'error: admission webhook "widget.example.com" denied the request: {name} spread is invalid'


def _times_posted(rig: Rig, channel: str, *phrases: str) -> list[int]:
    roots = rig.slack.posted(channel)
    replies = Counter(reply["text"] for root in roots for reply in rig.slack.posted(channel, root))
    return [*(sum(phrase in root["text"] for root in roots) for phrase in phrases), *replies.values()]


def _watched_job(rig: Rig, number: int) -> Story:
    job, channels = f"periodic-ci-{sample_runs.ORG}-nightly-5.0-e2e-w{number}", (f"CJOB{number}", f"CTOO{number}")

    def passes(hours_ago: int) -> None:
        path = f"logs/{job}/{first_id_at(time.time() - hours_ago * 3600)}"
        rig.gcs.put_run(path, {"finished.json": '{"passed": true, "result": "SUCCESS"}'})

    passes(9)
    yield [command(rig.slack, f"watch {job}", channel=channel, user=f"U{channel}") for channel in channels]
    put_periodic(rig.gcs, f"w{number}", time.time() - 6 * 3600, failed_step(_error(number, "job")))
    yield []
    passes(3)
    yield []
    yield [n for channel in channels for n in _times_posted(rig, channel, "Watching", "spread is", "has recovered")]


def _watched_pull(rig: Rig, number: int) -> Story:
    pull = rig.github.add_pull(f"{sample_runs.ORG}/{sample_runs.REPO}", 5000 + number, sha=f"{number:040x}")
    channel, started = f"CPULL{number}", time.time() - 4 * 3600 - 600 * number
    yield [command(rig.slack, f"watch {pull.url}", channel=channel, user=f"U{channel}")]
    link = sample_runs.put_run(rig.gcs, pull.number, started, sample_runs.no_lease(started))
    pull.status(f"ci/prow/{sample_runs.TARGET}", "failure", link)
    yield []
    pull.merged = True
    yield []
    yield _times_posted(rig, channel, "Watching", "aws-quota-slice", "was merged")


def _watched_repo(rig: Rig, number: int, deck: DeckStandIn) -> Story:
    """An outage is under way, goes on, and ends. Its first run is in the bucket only."""
    name, channels = f"watched-{number}", (f"CREPO{number}", f"CALSO{number}")
    repo, error = f"{sample_runs.ORG}/{name}", _error(number, "repo")
    pulls: list[Thread] = []

    def run(has_passed: bool = False) -> None:
        pulls.append(pull := rig.github.add_pull(repo, len(pulls) + 1))
        started, files = time.time() - 8 * 3600 + 600 * pull.number, {} if has_passed else failed_step(error)
        sample_runs.put_run(rig.gcs, pull.number, started, files, has_passed, name, deck if pulls[1:] else None)

    for _ in range(FAILED_RUNS_A_ROUND):
        run()
    yield [command(rig.slack, f"watch {repo}", channel=channel, user=f"U{channel}") for channel in channels]
    for _ in range(FAILED_RUNS_A_ROUND):
        run()
    yield []
    run(has_passed=True)
    yield []
    sql = """SELECT r.pull FROM triage_runs AS r LEFT JOIN triage_run_failures ON run = id AND role = 'lead'
             WHERE r.repo = :repo AND (state = 'passed' OR failure LIKE '%spread is%')"""
    indexed = Counter(row.pull for row in rig.inbox.database.run(sql, repo=repo))
    posts = [n for channel in channels for n in _times_posted(rig, channel, "Watching", "🔴", "has ended")]
    yield [*posts, *(indexed[f"{repo}#{pull.number}"] for pull in pulls)]


def _create_form(rig: Rig, web: Process, offer: dict[str, Any], user: str) -> dict[str, Any]:
    """A person clicks again when a fault keeps the form from opening."""
    for _ in range(MOST_CLICKS):
        send(web.url, clicked := click(rig.slack, offer, "Create it", user)).raise_for_status()
        if view := rig.slack.views.get(clicked["trigger_id"]):
            return view
    raise TimeoutError(f"The form did not open in {MOST_CLICKS} clicks")


def _filed_bug(rig: Rig, number: int, web: Process) -> Story:
    """Two people confirm the same offer."""
    channel, error, users = f"CBUG{number}", _error(number, "bug"), filers(number)
    link = put_periodic(rig.gcs, f"b{number}", time.time() - 6 * 3600, failed_step(error))
    yield [command(rig.slack, link, channel=channel, user=users[0])]
    root = rig.slack.posted(channel)[0]
    yield [click(rig.slack, root, "File a bug", users[0])]
    offer = rig.slack.posted(channel, root)[-1]
    views = {user: _create_form(rig, web, offer, user) for user in users}
    has_menus = "options" in views[users[0]]["blocks"][-1]["element"]  # not if a fault kept Jira from listing them
    yield [submission(view, user, components="2" if has_menus else "Etcd") for user, view in views.items()]
    bugs = sum(error in rig.jira.issues[key]["fields"]["description"] for key in rig.jira.created)
    filed = sum(reply["text"].startswith("Filed ") for reply in rig.slack.posted(channel, root))
    yield [bugs, filed, *_times_posted(rig, channel, "spread is")]
