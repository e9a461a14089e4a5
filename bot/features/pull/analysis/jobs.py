"""A PR's failed jobs: whether each blocks the merge, and one entry for each distinct cause."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.features.pull.analysis.facts import Facts
from bot.features.pull.parsers.prow_comments import TEST_REPORT, failure_rows
from bot.formats.github import Status
from bot.formats.links import parse_link
from bot.model.diagnosis import Action
from bot.model.evidence import Link
from bot.model.report import Finding, Report, Retest
from bot.text.wording import clip, counted, listed, sentence

MOST_LINKS = 8
MOST_NAMES = 20
PROW_PREFIX = "ci/prow/"

ADVICE_WORDS: dict[Action, str] = {
    "fix": "needs a fix",
    "override": "broken for everyone",
    "wait": "a rerun will not help yet",
    "none": "needs a look",
    "retest": "worth rerunning",
}
# Prow's descriptions of a pod that its own cluster never ran or took away. Such a run leaves no log.
_LOST_POD = ("Pod scheduling timeout", "Pod pending timeout", "Pod got deleted unexpectedly", "Job pod was evicted")


class FailedJob(Struct, frozen=True):
    """`required` is None when nothing says. `problem` is why there is no `report`, once the run has been tried."""

    status: Status
    is_prow: bool
    required: bool | None = None
    command: str | None = None
    report: Report | None = None
    problem: str = ""

    @property
    def name(self) -> str:
        """It can start a line of a reply that someone copies to the PR, so it must not look like a command."""
        return clip(self.status.context.removeprefix(PROW_PREFIX), 100).lstrip("/ ")

    @property
    def blocks(self) -> bool:
        return self.required is not False

    @property
    def run_id(self) -> str:
        return run.id if (run := self.status.run) else ""

    @property
    def url(self) -> str:
        url = (self.report and self.report.subject.url) or self.status.target_url or ""
        return url if url.startswith(("https://", "http://")) else ""

    @property
    def retest(self) -> Retest:
        if self.problem and self.status.says.startswith(_LOST_POD):
            return Retest("retest", self.command, "The CI cluster lost the job's pod, which is not this PR's doing.")
        if self.report and self.report.verdict.category == "aborted":
            # This is the latest result on the latest commit, so the newer run that an abort implies does not exist.
            return Retest("retest", self.command, "It was stopped, and no later run has taken its place.")
        return self.report.retest if self.report else Retest()

    @property
    def cause(self) -> str:
        if self.report:
            return self.report.verdict.summary
        said = "" if self.status.says in ("", "Job failed.") else f'Its status says "{clip(self.status.says, 140)}". '
        if not self.is_prow:
            return f"{said}Not a Prow job, so the bot cannot read it and /retest does not rerun it."
        return f"{said}Its cause could not be read. {self.problem}" if self.problem else f"{said}Reading the run."

    def with_report(self, report: Report) -> "FailedJob":
        """The run's own record fills in what Prow's comment did not say."""
        run = report.run
        if not run or not run.rerun_command:
            return replace(self, report=report)
        required = not run.optional if self.required is None else self.required
        return replace(self, report=report, required=required, command=self.command or run.rerun_command)


def failed_jobs(facts: Facts) -> list[FailedJob]:
    """Those that block come first."""
    table = next((post.text for post in facts.bot_posts if TEST_REPORT in post.text), "")
    rows = {row.context: row for row in failure_rows(table)}
    jobs = []
    for status in (status for status in (*facts.statuses, *facts.checks) if status.failed):
        row = rows.get(status.context)
        is_prow = bool(row or status.context.startswith(PROW_PREFIX) or _leads_to_prow(status))
        required = row.required if row else None
        if status.context in facts.tide.jobs:
            required = True
        elif required is None and facts.tide.in_pool:
            required = False
        jobs.append(FailedJob(status, is_prow, required, row.command if row else None))
    return sorted(jobs, key=lambda job: (not job.blocks, job.name))


def by_cause(jobs: Sequence[FailedJob]) -> list[list[FailedJob]]:
    """Jobs with one signature and one advice together, and what most needs a person first."""
    groups: dict[tuple[str, Action], list[FailedJob]] = defaultdict(list)
    for job in jobs:
        signature = job.report.run.signature if job.report and job.report.run else ""
        alone = job.status.context if job.report else ""
        groups[signature or alone or job.cause, job.retest.advice].append(job)
    order = list(ADVICE_WORDS)
    members = [sorted(group, key=lambda job: not job.blocks) for group in groups.values()]
    return sorted(members, key=lambda group: (not group[0].blocks, order.index(group[0].retest.advice)))


def job_finding(group: Sequence[FailedJob]) -> Finding:
    first = group[0]
    report, retest = first.report, first.retest
    needs = Counter(map(_need, group))
    notes = [f"{number} {need}" if len(needs) > 1 else need for need, number in needs.items()]
    notes += [ADVICE_WORDS[retest.advice]] if report or retest.reason else []
    head = f"{first.name if len(group) == 1 else counted(len(group), 'job')} ({', '.join(notes)})"
    links, details = _named(group)
    # An optional job gets one line, and a rerun needs no defence beyond what other runs show.
    if report and first.blocks:
        details += report.context[:1]
        details += [] if retest.advice == "retest" else [sentence(retest.reason or report.next_step)]
    data = {
        "jobs": [{"context": job.status.context, "required": job.required, "run_id": job.run_id} for job in group],
        "category": report.verdict.category if report else "unknown",
        "advice": retest.advice,
    }
    evidence = report.verdict.evidence[:1] if report and first.blocks else ()
    return Finding(
        "failed-job", f"{head}: {sentence(first.cause)}", evidence, data, tuple(filter(None, details)), links
    )


def failures_phrase(jobs: Sequence[FailedJob]) -> str:
    """For jobs that block."""
    kind = "required job" if all(job.required for job in jobs) else "job"
    return f"the {kind} {jobs[0].name} failed" if len(jobs) == 1 else f"{counted(len(jobs), kind)} failed"


def _named(group: Sequence[FailedJob]) -> tuple[tuple[Link, ...], list[str]]:
    """A link for each of the first jobs, and a line with the names of the others."""
    if len(group) == 1:
        return tuple(Link("run" if job.is_prow else "details", job.url) for job in group if job.url), []
    labels = [job.name if job.blocks or not group[0].blocks else f"{job.name} (optional)" for job in group]
    links = [Link(label, job.url) for label, job in zip(labels, group, strict=True) if job.url][:MOST_LINKS]
    others = [label for label in labels if all(label != link.label for link in links)]
    return tuple(links), [f"{'Also ' if links else ''}{listed(others, MOST_NAMES)}."] if others else []


def _need(job: FailedJob) -> str:
    return {True: "required", False: "optional", None: "perhaps required"}[job.required]


def _leads_to_prow(status: Status) -> bool:
    url = status.target_url or ""
    return bool(status.run) or ("/view/" in url and parse_link(url) is not None)
