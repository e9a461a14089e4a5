"""What a run tested and where it ran, from Prow's records or else from the start of ci-operator's log."""

import re

from msgspec import Struct

from bot.model.run import Pull

# An upgrade also resolves the release "initial", from which it starts.
_LATEST = re.compile(
    r"(?:Resolved release|provided pull-spec for release) (?:\w{1,20}-)?latest (?:to |\()"
    r"\S{1,200}?:(\d{1,2}\.\d{1,3}\.0-0\.[a-z0-9-]{1,40}-\d{4}-\d\d-\d\d-\d{6})\b"
)
_SOURCE = re.compile(
    r"Resolved source https://github\.com/([\w.-]+)/([\w.-]+) to ([\w./-]+)@([0-9a-f]{7,40}|HEAD)"
    r"(?:, merging: #(\d{1,9}) ([0-9a-f]{7,40}))?"
)
_BUILD_CLUSTER = re.compile(r"Using namespace https://[\w.-]*?\b(build\d\d|vsphere\d\d)\.")
_SHA = re.compile(r"[0-9a-f]{7,40}")
_REPO = re.compile(r"[\w.-]+/[\w.-]+", re.ASCII)


class TestedCode(Struct, frozen=True):
    """`repo` is `org/repo`, and `pull` was merged onto `base_sha` of its `branch`. Any part may be unknown."""

    repo: str = ""
    branch: str = ""
    base_sha: str = ""
    pull: Pull | None = None
    payload: str = ""
    cluster: str = ""


class _Refs(Struct):
    org: str = ""
    repo: str = ""
    base_ref: str = ""
    base_sha: str = ""


class _Spec(Struct):
    cluster: str = ""
    refs: _Refs | None = None
    extra_refs: tuple[_Refs, ...] | None = None


class JobRefs(Struct):
    """The part of prowjob.json that says what was checked out."""

    spec: _Spec | None = None


def payload_in_log(log: str) -> str:
    return found[1] if (found := _LATEST.search(log)) else ""


def tested_code(job: JobRefs, started: dict[str, str], log: str, pull: Pull | None, payload: str) -> TestedCode:
    """`started` is the `repos` of started.json: {"org/repo": "branch:sha,number:sha"}."""
    spec, logged = job.spec or _Spec(), _SOURCE.search(log)
    bases = [(f"{r.org}/{r.repo}", r.base_ref, r.base_sha) for r in (spec.refs, *(spec.extra_refs or ())) if r]
    bases += [(repo, *refs.partition(",")[0].partition(":")[::2]) for repo, refs in started.items()]
    bases += [(f"{logged[1]}/{logged[2]}", logged[3], logged[4])] if logged else []
    if logged and logged[5] and not (pull and pull.sha):
        pull = Pull(logged[1], logged[2], int(logged[5]), logged[6])
    own = [base for base in bases if _REPO.fullmatch(base[0]) and (not pull or base[0] == f"{pull.org}/{pull.repo}")]
    repo, branch, sha = next((base for base in own if _SHA.fullmatch(base[2])), ("", "", ""))
    cluster = spec.cluster or (found[1] if (found := _BUILD_CLUSTER.search(log)) else "")
    return TestedCode(repo, branch, sha, pull, payload or payload_in_log(log), cluster)
