"""What Prow records about a run: prowjob.json, started.json, finished.json, and the run's path."""

import re
from datetime import datetime
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.config.prow import Prows
from bot.formats.links import created_at
from bot.model.errors import Unreadable
from bot.model.run import Pull, Run
from bot.text.cleaning import decode

T = TypeVar("T")

AGGREGATED_RUNS = 10
RUNNING_STATES = ("scheduling", "triggered", "pending")

_AGGREGATOR = "aggregator-"
_PATH = re.compile(
    r"(?:^|/)(?:pr-logs/pull/(?:(?P<batch>batch)|(?:(?P<folder>[^/]+)/)?(?P<pull>[0-9]{1,9}))|logs)"
    r"/(?P<job>[^/]+)/(?P<id>[0-9]{1,20})$"
)
_JOB_FOLDER = re.compile(r"(?:^|/)(?P<job>[^/]+-[^/]+|[^/]+_(?:main|periodic|postsubmit))/(?P<id>[0-9]{18,20})$")
_BRANCH = r"(?:master|main|(?:release|openshift)-v?\d+\.\d+)"


class _Pull(Struct):
    number: int
    sha: str = ""


class _Refs(Struct):
    org: str = ""
    repo: str = ""
    pulls: tuple[_Pull, ...] | None = None


class _Spec(Struct):
    type: str = ""
    job: str = ""
    context: str = ""
    rerun_command: str = ""
    refs: _Refs | None = None
    extra_refs: tuple[_Refs, ...] | None = None


class _Status(Struct):
    state: str = ""
    description: str = ""
    build_id: str = ""
    url: str = ""
    startTime: datetime | None = None
    completionTime: datetime | None = None


class _Metadata(Struct):
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None


class ProwJob(Struct):
    spec: _Spec = msgspec.field(default_factory=_Spec)
    status: _Status = msgspec.field(default_factory=_Status)
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


class Started(Struct):
    timestamp: float | None = None
    repos: dict[str, str] | None = None


class Finished(Struct):
    timestamp: float | None = None
    passed: bool | None = None
    result: str = ""
    revision: str = ""

    @property
    def state(self) -> str:
        return self.result.lower() or {True: "success", False: "failure", None: ""}[self.passed]


class Job(Struct, frozen=True):
    """`state` is running, success, failure, aborted or error, or empty when Prow's files do not say."""

    run: Run
    state: str = ""
    description: str = ""


def parse_record(raw: bytes, shape: type[T]) -> T:
    if not raw.strip():
        raise Unreadable("it is empty")
    try:
        return msgspec.json.decode(decode(raw), type=shape, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable(f"it is not the JSON that Prow writes ({error})") from error


def clone_failure(raw: bytes) -> str:
    """The output of the git commands that failed, from clone-records.json."""
    return "\n".join(
        f"{command.get('output', '')}\n{command['error']}"
        for record in parse_record(raw, list[dict[str, Any]])
        if record.get("failed") and isinstance(record.get("commands"), list)
        for command in record["commands"]
        if isinstance(command, dict) and command.get("error")
    )


def describe_job(
    path: str, prows: Prows, prowjob: ProwJob | None, started: Started | None, finished: Finished | None
) -> Job:
    """The run at a path, which starts with its bucket if it has one. Each source fills in what the better ones lack."""
    run = _from_path(path, prows)
    if started:
        run = _with_started(run, started)
    if finished:
        pull = run.pull and replace(run.pull, sha=run.pull.sha or finished.revision)
        run = replace(run, finished=finished.timestamp, pull=pull)
    if prowjob:
        run = _as_payload_run(_with_prowjob(run, prowjob), prowjob)
    if run.pull and not run.rerun_command and (name := _presubmit_name(run.job, run.pull)):
        run = replace(run, rerun_command=f"/test {name}", context=run.context or f"ci/prow/{name}")
    state = prowjob.status.state.lower() if prowjob else ""
    # The pod reports an abort or a lost pod as a plain failure, so there Prow's own word wins.
    if finished and finished.state and state not in ("aborted", "error"):
        state = finished.state
    description = prowjob.status.description if prowjob else ""
    return Job(run, "running" if state in RUNNING_STATES else state, description)


def repositories_of(prowjob: ProwJob) -> tuple[str, ...]:
    """Each `org/repo` that the run cloned, its own first."""
    spec = prowjob.spec
    return tuple(f"{refs.org}/{refs.repo}" for refs in (spec.refs, *(spec.extra_refs or ())) if refs and refs.repo)


def short_name(run: Run) -> str:
    """The name that people call the job by."""
    if run.pull and run.rerun_command and run.rerun_command.startswith("/test "):
        return run.rerun_command.removeprefix("/test ")
    name = re.sub(r"^(?:periodic|branch|pull)-ci-(?:openshift-release-(?:master|main)-|openshift-)?", "", run.job)
    return name.removesuffix("-release-openshift-release-analysis-aggregator")


def _from_path(path: str, prows: Prows) -> Run:
    match = _PATH.search(path) or _JOB_FOLDER.search(path)
    if not match:
        return Run()
    parts = match.groupdict()
    job, pull = parts["job"], None
    if parts.get("pull"):
        org, _, repo = prows.of_run(path).repo_in_path(parts["folder"] or "").partition("/")
        kind, pull = "presubmit", Pull(org, repo, int(parts["pull"])) if org and repo else None
    elif parts.get("batch"):
        kind = "batch"
    elif job.startswith(("pull-", "rehearse-")):
        kind = "presubmit"
    else:
        kind = "postsubmit" if job.startswith(("branch-ci-", "post-")) or job.endswith("_postsubmit") else "periodic"
    return Run(job, parts["id"], kind, pull, started=created_at(parts["id"]))


def _with_started(run: Run, started: Started) -> Run:
    """`repos` reads {"org/repo": "branch:sha,number:sha"}, and alone names the repository when the path does not."""
    run = replace(run, started=started.timestamp or run.started)
    for name, refs in (started.repos or {}).items():
        pulls = re.findall(r",([0-9]{1,9})(?::(\w+))?", refs)
        if len(pulls) == 1 and run.type in ("", "presubmit") and "/" in name:
            org, _, repo = name.rpartition("/")
            return replace(run, type="presubmit", pull=Pull(org, repo, int(pulls[0][0]), pulls[0][1]))
    return run


def _with_prowjob(run: Run, prowjob: ProwJob) -> Run:
    spec, status = prowjob.spec, prowjob.status
    kind, pull = spec.type or run.type, run.pull
    if spec.refs and spec.refs.pulls:
        first = spec.refs.pulls[0]
        pull = Pull(spec.refs.org, spec.refs.repo, first.number, first.sha)
    return replace(
        run,
        job=spec.job or run.job,
        id=status.build_id or run.id,
        type=kind,
        pull=pull if kind == "presubmit" else None,
        context=spec.context,
        rerun_command=spec.rerun_command if kind == "presubmit" and _is_one_command(spec.rerun_command) else None,
        optional=(prowjob.metadata.labels or {}).get("prow.k8s.io/is-optional") == "true",
        started=status.startTime.timestamp() if status.startTime else run.started,
        finished=status.completionTime.timestamp() if status.completionTime else run.finished,
        payload=(prowjob.metadata.annotations or {}).get("release.openshift.io/tag", ""),
    )


def is_pull_aggregate(run: Run) -> bool:
    """Whether it is the parent of a `/payload-aggregate`. Those of all PRs have one name, and so one folder."""
    return run.job.startswith(_AGGREGATOR)


def as_aggregate_of(run: Run, child: ProwJob) -> Run:
    """The parent's own record has no refs."""
    return _testing(run, child, "/payload-aggregate", f"{run.job.removeprefix(_AGGREGATOR)} {AGGREGATED_RUNS}")


def _as_payload_run(run: Run, prowjob: ProwJob) -> Run:
    """`/payload` on a PR starts a periodic job under a made-up name, with the PRs among its extra refs."""
    name = (prowjob.metadata.annotations or {}).get("releaseJobName", "")
    return _testing(replace(run, job=name), prowjob, "/payload-job", name) if name and _tested(prowjob) else run


def _tested(prowjob: ProwJob) -> list[Pull]:
    refs = prowjob.spec.extra_refs or ()
    return list(dict.fromkeys(Pull(r.org, r.repo, pull.number, pull.sha) for r in refs for pull in r.pulls or ()))


def _testing(run: Run, prowjob: ProwJob, verb: str, arguments: str) -> Run:
    """The command goes on the first PR. The record does not say which one had it before, and any will do."""
    if not (tested := _tested(prowjob)):
        return run
    first, *others = tested
    command = " ".join([f"{verb}-with-prs" if others else verb, arguments, *(pull.name for pull in others)])
    return replace(
        run, pull=first, other_pulls=tuple(others), rerun_command=command if _is_one_command(command) else None
    )


def _is_one_command(text: str) -> bool:
    """People paste it on the PR, so it must not be able to carry a second command."""
    return len(text) <= 1000 and bool(re.fullmatch(r"/[\w-]+(?: [\w.+/#-]+)*", text))


def _presubmit_name(job: str, pull: Pull) -> str:
    match = re.fullmatch(rf"pull-ci-{re.escape(pull.org)}-{re.escape(pull.repo)}-{_BRANCH}-([\w.-]+)", job)
    return match[1] if match else ""
