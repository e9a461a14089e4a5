"""Finds a run's neighbours in the bucket, and how each ended."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from bot.clients.artifacts import RunFiles, in_parallel
from bot.formats.links import RunLink, created_at, first_id_at, parse_link
from bot.formats.prowjob import Finished, parse_record
from bot.model.errors import Missing, Unreadable
from bot.model.run import Run
from bot.runs.fetch.facts import FINISHED, RECORD_LIMIT
from bot.text.cleaning import decode

if TYPE_CHECKING:
    from bot.clients.gcs import Gcs

DAYS_BACK = {"presubmit": 3, "periodic": 30, "postsubmit": 30}
# On a busy job the newest runs are all still going, so more are looked at than are compared.
MOST_GLANCED = 24
GLANCED_AT_ONCE = 6
# Holds a file for each run of each presubmit, which says where the run is stored.
POINTERS = "pr-logs/directory"


class EndedRun(NamedTuple):
    id: str
    path: str
    passed: bool


class JobListing:
    """Lists the runs around one run.

    `errors` collects what could not be read, so that a short list is not taken for a clean record.
    """

    def __init__(self, files: RunFiles, run: Run, gcs: "Gcs") -> None:
        self.errors: list[Unreadable] = []
        self.folder = files.path.rpartition("/")[0]
        self._bucket, self._run, self._gcs = files.bucket, run, gcs
        self._is_presubmit = bool(run.pull) and run.type == "presubmit"
        # A PR's payload run is stored under a name of its own, and is compared with the periodic job that it copies.
        self._job_folder = f"logs/{run.job}" if run.pull and not self._is_presubmit else self.folder

    def of_this_pull(self) -> tuple[list[str], list[str]]:
        """The ids of the newer runs and of the older ones, each newest first."""
        return self._split(self._gcs.folders(self._bucket, self.folder))

    def of_the_job(self) -> tuple[list[str], list[str]]:
        gcs, created = self._gcs, created_at(self._run.id)
        start = first_id_at(created - DAYS_BACK.get(self._run.type, 3) * 86400) if created else ""
        if not self._is_presubmit:
            return self._split(gcs.folders(self._bucket, self._job_folder, start))
        pointers = gcs.files(self._bucket, f"{POINTERS}/{self._run.job}", start=start)
        return self._split([file.path.rpartition("/")[2].removesuffix(".txt") for file in pointers])

    def ended(self, ids: Sequence[str]) -> list[EndedRun]:
        """The runs with these ids that passed or failed, leaving out this PR's own."""
        results = in_parallel(self._ending, ids, MOST_GLANCED)
        self.errors += [r for r in results if isinstance(r, Unreadable) and not isinstance(r, Missing)]
        return [result for result in results if isinstance(result, EndedRun)]

    def latest_pass(self) -> str:
        """The path of the job's latest passing run, or nothing if none of the newest runs passed."""
        newer, older = self.of_the_job()
        ids = [*newer, *older][:MOST_GLANCED]
        for start in range(0, len(ids), GLANCED_AT_ONCE):
            if passes := [run.path for run in self.ended(ids[start : start + GLANCED_AT_ONCE]) if run.passed]:
                return passes[0]
        return ""

    def _split(self, ids: Sequence[str]) -> tuple[list[str], list[str]]:
        ordered = sorted((run_id for run_id in ids if run_id.isascii() and run_id.isdecimal()), key=int, reverse=True)
        own = int(self._run.id)
        return [i for i in ordered if int(i) > own], [i for i in ordered if int(i) < own]

    def _ending(self, run_id: str) -> EndedRun | None:
        gcs, path = self._gcs, f"{self._job_folder}/{run_id}"
        if self._is_presubmit:
            if (pointed := pointed_at(gcs, self._bucket, self._run.job, run_id)) in ("", path):
                return None
            path = pointed
        state = parse_record(gcs.run(self._bucket, path).read(FINISHED, RECORD_LIMIT), Finished).state
        return EndedRun(run_id, path, state == "success") if state in ("success", "failure", "error") else None


def pointed_at(gcs: "Gcs", bucket: str, job: str, run_id: str) -> str:
    """The path of a presubmit's run, or nothing if its pointer leads to none."""
    link = parse_link(decode(gcs.run(bucket, f"{POINTERS}/{job}").read(f"{run_id}.txt", RECORD_LIMIT)).strip())
    return link.path if isinstance(link, RunLink) else ""
