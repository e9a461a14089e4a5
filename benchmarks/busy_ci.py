"""A generated CI of OpenShift's size, for the index's benchmarks: its runs, Deck's list of them, and their bucket.

A few repositories, jobs and causes have most of the runs. The failed runs' files are those of real ones.
"""

import gzip
import json
import random
import uuid
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from msgspec.structs import replace

from benchmarks.labelled import DATA, labelled
from bot.config.prow import BUILT_IN, PUBLIC_BUCKET
from bot.formats.links import first_id_at
from bot.index.records import DAY, HOUR, IndexedRun
from handlers.demo.sample_runs import stamp
from handlers.demo.standins.server import Call, HttpAnswer
from testbed.deck import DeckStandIn
from testbed.gcs import GcsStandIn

RUNS_A_DAY, FAILED_SHARE, PERIODIC_SHARE, RERUN_SHARE = 25_000, 0.25, 0.15, 0.6
REPOS, PERIODICS, CAUSES = 300, 600, 100_000
ORG = "openshift"
CONFIG = f'[index]\nrepos = ["{ORG}/*"]\n'
LIST_BYTES = 70_000_000

Files = Mapping[str, bytes]


class BusyRun(NamedTuple):
    """`cause` is the rank of a failed run's cause, where 0 is the commonest."""

    run: IndexedRun
    cause: int

    @property
    def path(self) -> str:
        return self.run.url.partition(f"/{PUBLIC_BUCKET}/")[2]


def word(number: int) -> str:
    """A name for each number, with no digits, since those do not count in a failure's key."""
    return "".join("bdfgklmprs"[int(digit)] + "aeiou"[at % 5] for at, digit in enumerate(f"{number:05d}"))


def repo_name(rank: int) -> str:
    return f"{ORG}/{word(rank)}-operator"


def runs_of_day(days_ago: int, now: float) -> list[BusyRun]:
    """A day's runs are the same whatever other days are asked for. All have finished by `now`."""
    rng, end = random.Random(days_ago), now - days_ago * DAY
    made: list[BusyRun] = []

    def add(run: IndexedRun, started: float, cause: int) -> bool:
        has_failed, run_id = rng.random() < FAILED_SHARE, str(int(first_id_at(started)) + len(made))
        folder = f"pr-logs/pull/{run.pull.replace('/', '_').replace('#', '/')}" if run.pull else "logs"
        url = BUILT_IN.pick(PUBLIC_BUCKET).run_url(f"{PUBLIC_BUCKET}/{folder}/{run.job}/{run_id}")
        run = replace(run, id=run_id, url=url, started=started, finished=min(now, started + rng.uniform(600, 3 * HOUR)))
        made.append(BusyRun(replace(run, state="failed" if has_failed else "passed"), cause))
        return has_failed

    while len(made) < RUNS_A_DAY:
        pushed = end - rng.uniform(600, DAY)
        for run in _push(rng, days_ago):
            started, cause = pushed + rng.uniform(0, 60), _ranked(rng, CAUSES)
            while add(run, started, cause) and run.pull and rng.random() < RERUN_SHARE:
                started, cause = made[-1].run.finished + 600, rng.choice([cause, _ranked(rng, CAUSES)])
                if started > end - 600:
                    break
    return sorted(made[:RUNS_A_DAY], key=lambda one: one.run.number)


def _push(rng: random.Random, days_ago: int) -> Iterator[IndexedRun]:
    """The jobs that one commit starts, and some periodic ones."""
    rank = _ranked(rng, REPOS)
    repo, sha = repo_name(rank), f"{rng.getrandbits(160):040x}"
    pull = f"{repo}#{9000 - (days_ago + 3) * (pulls := 1 + 40 // (rank + 1)) + rng.randrange(3 * pulls)}"
    for test in range(6 + 24 // (rank + 1)):
        job = f"pull-ci-{repo.replace('/', '-')}-main-e2e-{word(test)}"
        yield IndexedRun(job, "", "", "passed", 0, 0, repo, pull, sha)
        if rng.random() < PERIODIC_SHARE:
            job = f"periodic-ci-{ORG}-release-main-nightly-5.0-e2e-{word(_ranked(rng, PERIODICS))}"
            yield IndexedRun(job, "", "", "passed", 0, 0, f"{ORG}/release")


def _ranked(rng: random.Random, among: int) -> int:
    """By Zipf's law."""
    weights = _summed_weights(among)
    return bisect_left(weights, rng.random() * weights[-1])


@cache
def _summed_weights(among: int) -> list[float]:
    return list(accumulate(1 / rank for rank in range(1, among + 1)))


@cache
def real_runs() -> list[Files]:
    """The files of each real failed run, without Prow's records of it."""
    if not DATA.is_dir():
        raise SystemExit(f"This benchmark reads real runs from {DATA}, which is missing.")
    records = ("prowjob.json", "started.json", "finished.json")
    return [
        {f.relative_to(folder).as_posix(): f.read_bytes() for f in files if f.is_file() and f.name not in records}
        for folder in (DATA / case.name for case in labelled("runs"))
        for files in [sorted(folder.rglob("*"))]
    ]


def prowjob(run: IndexedRun) -> dict[str, Any]:
    test, name = run.job.partition("-main-")[2], run.repo.partition("/")[2]
    refs: dict[str, Any] = {"org": ORG, "repo": name, "base_ref": "main"}
    spec: dict[str, Any] = {"type": "periodic", "extra_refs": [refs]}
    if run.pull:
        refs["pulls"] = [{"number": int(run.pull.partition("#")[2]), "sha": run.sha}]
        spec = {"type": "presubmit", "refs": refs, "context": f"ci/prow/{test}", "rerun_command": f"/test {test}"}
    times = {"startTime": stamp(run.started), "completionTime": stamp(run.finished)}
    status = {"state": "failure" if run.state == "failed" else "success", "url": run.url, "build_id": run.id, **times}
    metadata = {"name": str(uuid.uuid5(uuid.NAMESPACE_URL, run.url)), "namespace": "ci"}
    return {"kind": "ProwJob", "metadata": metadata, "spec": {"job": run.job, **spec}, "status": status}


class BusyDeck(DeckStandIn):
    """Its list is encoded once, and padded to LIST_BYTES with fields that the bot does not read."""

    def __init__(self) -> None:
        super().__init__()
        self.list_runs([])

    def list_runs(self, runs: Sequence[BusyRun]) -> None:
        jobs = [prowjob(one.run) for one in runs[::-1]]
        room = (LIST_BYTES - len(json.dumps(jobs))) // max(1, len(jobs))
        for job in jobs:
            own = job["metadata"]["name"]
            job["status"]["prev_report_states"] = [{f"reporter-{n:02d}": own[n % 9 :][:8]} for n in range(room // 29)]
        self.body = gzip.compress(json.dumps({"items": jobs}).encode(), 6)

    def answer(self, call: Call) -> HttpAnswer:
        return HttpAnswer(200, self.body, {"Content-Type": "application/json", "Content-Encoding": "gzip"})


class BusyBucket(GcsStandIn):
    """Keeps its names in order, so that a listing looks only at those that it may return."""

    def __init__(self) -> None:
        super().__init__()
        self._names: list[str] = []

    def put_runs(self, runs: Sequence[BusyRun]) -> None:
        """The failed runs take the real ones' files in turn, and share their bytes."""
        real = list(real_runs())
        logs = [files["build-log.txt"].splitlines(keepends=True) for files in real if "build-log.txt" in files]
        passed: list[Files] = [{"build-log.txt": b"".join(lines[: len(lines) // 2])} for lines in logs]
        for one in runs:
            record, has_failed = prowjob(one.run), one.run.state == "failed"
            (turns := real if has_failed else passed).append(files := turns.pop(0))
            finished = {"timestamp": int(one.run.finished), "result": record["status"]["state"].upper()}
            started = {"timestamp": int(one.run.started)}
            records = {"prowjob.json": record, "started.json": started, "finished.json": finished}
            self.put_run(one.path, {**files, **{name: json.dumps(value) for name, value in records.items()}})
        self.sort()

    def sort(self) -> None:
        """Makes what was put appear in listings."""
        with self.lock:
            self._names = sorted(self.objects[PUBLIC_BUCKET])

    def _listing(self, objects: dict[str, bytes], query: dict[str, str]) -> HttpAnswer:
        names, prefix, near = self._names, query.get("prefix", ""), {}
        at = bisect_left(names, max(prefix, query.get("startOffset", "")))
        while objects and at < len(names) and names[at].startswith(prefix):
            near[names[at]] = objects[names[at]]
            # One name is enough to show a folder.
            cut = names[at].find("/", len(prefix)) if "delimiter" in query and "matchGlob" not in query else -1
            at = at + 1 if cut < 0 else bisect_left(names, names[at][:cut] + "0")
        return super()._listing(near, query)
