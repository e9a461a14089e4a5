"""Finds a run's neighbours in the bucket and reads as little of each as a comparison needs."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from bot.clients.artifacts import RunFiles, in_parallel
from bot.clients.sources import Sources
from bot.features.run.analysis.context import OtherRun
from bot.features.run.fetch import FINISHED, RECORD_LIMIT, read_other_run
from bot.formats.links import RunLink, created_at, first_id_at, parse_link
from bot.formats.prowjob import Finished, parse_record
from bot.model.errors import Missing, Unreadable
from bot.model.run import Run
from bot.text.cleaning import decode

T = TypeVar("T")
R = TypeVar("R")

MOST_OWN = 9
MOST_OTHERS = 8
MOST_NEWER = 3
# On a busy job the newest runs are all still going, so more are looked at than are compared.
MOST_GLANCED = 24
DAYS_BACK = {"presubmit": 3, "periodic": 30, "postsubmit": 30}


def pull_name(run: Run) -> str:
    return f"{run.pull.org}/{run.pull.repo}#{run.pull.number}" if run.pull else ""


class Neighbours:
    """`failures` collects what could not be read, so that a short list is not taken for a clean record."""

    def __init__(self, files: RunFiles, run: Run, sources: Sources) -> None:
        self.failures: list[Unreadable] = []
        self._bucket, self._run, self._sources = files.bucket, run, sources
        self._folder = files.path.rpartition("/")[0]

    def of_this_pull(self) -> tuple[OtherRun, ...]:
        """The newest run, if this is not it, and those before this one."""
        newer, older = self._split(self._sources.gcs.folders(self._bucket, self._folder))
        paths = [f"{self._folder}/{run_id}" for run_id in newer[:1] + older[:MOST_OWN]]
        return tuple(self._each(self._read, paths))

    def of_the_job(self) -> tuple[OtherRun, ...]:
        """The newest finished runs, which say whether it is still failing, and those just before this one."""
        gcs, created = self._sources.gcs, created_at(self._run.id)
        start = first_id_at(created - DAYS_BACK.get(self._run.type, 3) * 86400) if created else ""
        if self._run.pull:
            pointers = gcs.files(self._bucket, f"pr-logs/directory/{self._run.job}", start=start)
            ids = [file.path.rpartition("/")[2].removesuffix(".txt") for file in pointers]
        else:
            ids = gcs.folders(self._bucket, self._folder, start)
        newer, older = self._split(ids)
        older = older[: MOST_GLANCED - min(len(newer), MOST_GLANCED // 2)]
        glanced = [found for found in self._each(self._glance, newer[: MOST_GLANCED // 2] + older) if found]
        chosen = [found for found in glanced if found[0].rpartition("/")[2] in newer][:MOST_NEWER]
        chosen += [found for found in glanced if found[0].rpartition("/")[2] in older][: MOST_OTHERS - len(chosen)]
        return tuple(self._each(lambda found: self._judged(*found), chosen))

    def _split(self, ids: Sequence[str]) -> tuple[list[str], list[str]]:
        ordered = sorted((run_id for run_id in ids if run_id.isascii() and run_id.isdecimal()), key=int, reverse=True)
        own = int(self._run.id)
        return [i for i in ordered if int(i) > own], [i for i in ordered if int(i) < own]

    def _glance(self, run_id: str) -> tuple[str, str] | None:
        """The path and state of a run that passed or failed, unless it is this PR's."""
        path = f"{self._folder}/{run_id}"
        if self._run.pull:
            pointers = self._sources.gcs.run(self._bucket, f"pr-logs/directory/{self._run.job}")
            link = parse_link(decode(pointers.read(f"{run_id}.txt", RECORD_LIMIT)).strip())
            if not isinstance(link, RunLink) or link.path in ("", path):
                return None
            path = link.path
        state = self._finished(path).state
        return (path, state) if state in ("success", "failure", "error") else None

    def _finished(self, path: str) -> Finished:
        return parse_record(self._sources.gcs.run(self._bucket, path).read(FINISHED, RECORD_LIMIT), Finished)

    def _judged(self, path: str, state: str) -> OtherRun:
        if state != "success":
            return self._read(path)
        run_id = path.rpartition("/")[2]
        return OtherRun(run_id, self._sources.gcs.run(self._bucket, path).url(), "passed", started=created_at(run_id))

    def _read(self, path: str) -> OtherRun:
        files = self._sources.gcs.run(self._bucket, path)
        reading = read_other_run(files, self._sources, self._run.failed_step)
        run, category = reading.report.run or Run(), reading.report.verdict.category
        state = category if category in ("passed", "running") else "failed" if reading.marks else "void"
        sha = run.pull.sha if run.pull else ""
        return OtherRun(path.rpartition("/")[2], files.url(), state, pull_name(run), sha, reading.marks, run.started)

    def _each(self, read: Callable[[T], R], items: Sequence[T]) -> list[R]:
        results = in_parallel(read, items, MOST_GLANCED)
        self.failures += [r for r in results if isinstance(r, Unreadable) and not isinstance(r, Missing)]
        return [result for result in results if not isinstance(result, Unreadable)]
