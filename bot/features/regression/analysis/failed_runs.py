"""What a regression's failed runs show: one error or several, and whose it looks like."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from bot.failures.fingerprint import says_the_same
from bot.failures.quotes import Line, distinct_quotes, worth_quoting
from bot.failures.ranking import clues_in_failure
from bot.features.regression.analysis.assessment import day
from bot.features.regression.analysis.signals import MASS_FAILURE
from bot.features.run.analysis.failed_tests import error_of
from bot.formats.readiness import RunResult
from bot.model.evidence import Evidence
from bot.model.report import Finding, Suggestion
from bot.model.timeline import Timeline
from bot.text.wording import counted

MOST_READ = 4

_OPERATOR = re.compile(
    r"(?:clusteroperator/|cluster ?operator\W{1,2}|operator\W{1,2})([a-z][a-z-]{2,50})", re.IGNORECASE
)
# The OCPBUGS components that own the cluster operators.
_OWNERS = {
    "authentication": "apiserver-auth",
    "baremetal": "Bare Metal Hardware Provisioning",
    "cloud-credential": "Cloud Credential Operator",
    "console": "Management Console",
    "dns": "Networking / DNS",
    "etcd": "Etcd",
    "image-registry": "Image Registry",
    "ingress": "Networking / router",
    "insights": "Insights Operator",
    "kube-apiserver": "kube-apiserver",
    "kube-controller-manager": "kube-controller-manager",
    "kube-scheduler": "kube-scheduler",
    "machine-config": "Machine Config Operator",
    "monitoring": "Monitoring",
    "network": "Networking / cluster-network-operator",
    "node-tuning": "Node Tuning Operator",
    "openshift-apiserver": "openshift-apiserver",
    "operator-lifecycle-manager": "OLM",
    "storage": "Storage",
}
# Unrelated faults end in these words, so they never show that two failures are the same.
_VAGUE = re.compile(
    "timed|out|timeout|waiting|for|the|condition|context|deadline|exceeded|unexpected|error|occurred|expected|true"
    "|false|equal|bool|nil|failed|fail|exit|status|code|after|test|interrupted|user|not|have|int|string"
)


class Failure(Struct, frozen=True):
    """The test's failure in one run. `error` is a fingerprint, and `cluster` what the run's intervals add, in words.

    `category` is the run's own, and is empty when only Sippy's excerpt of the output was left to read.
    """

    started: float
    error: str
    line: Evidence
    category: str = ""
    cluster: str = ""
    suggestions: tuple[Suggestion, ...] = ()
    timeline: Timeline | None = None


def failure_in(text: str, run: RunResult) -> Failure | None:
    source = f"run of {day(run.started)}" if run.started else "a recent run"
    quotes = distinct_quotes(Line(line, source) for line in worth_quoting(clues_in_failure(text)))
    return Failure(run.started, error_of(text), Evidence(quotes[0].text, source, run.url or None)) if quotes else None


def runs_to_read(failed: Sequence[RunResult]) -> list[RunResult]:
    """The newest, the oldest and some between, newest first. Mass failures are read only if too few others exist."""
    calm = [run for run in failed if run.failed_tests <= MASS_FAILURE or run is failed[-1]]
    runs = calm if len(calm) >= MOST_READ - 1 else failed
    picks = {round(step * (len(runs) - 1) / (MOST_READ - 1)) for step in range(MOST_READ)} if runs else set()
    return [runs[index] for index in sorted(picks, reverse=True)]


def is_specific(error: str) -> bool:
    return sum(not _VAGUE.fullmatch(word) for word in set(re.findall("[a-z]{3,}", error))) >= 2


def by_error(failures: Sequence[Failure]) -> list[list[Failure]]:
    """The commonest error first."""
    groups: list[list[Failure]] = []
    for failure in failures:
        if group := next((group for group in groups if says_the_same(group[0].error, failure.error)), None):
            group.append(failure)
        else:
            groups.append([failure])
    return sorted(groups, key=lambda group: -len(group))


def common_error(failures: Sequence[Failure]) -> str:
    """The fingerprint that most of them share, if it says something."""
    group = next(iter(by_error(failures)), [])
    return group[0].error if 2 * len(group) > len(failures) and is_specific(group[0].error) else ""


def same_since_fix(failures: Sequence[Failure], fixed_at: float) -> bool | None:
    """Whether the error after the fix is one from before it. None unless runs from both sides were read."""
    before, after = ([f.error for f in failures if (f.started > fixed_at) == side] for side in (False, True))
    return any(says_the_same(old, new) for old in before for new in after) if before and after else None


def failures_finding(failures: Sequence[Failure]) -> Finding:
    groups, read = by_error(failures), len(failures)
    if read == 1:
        summary = "Only one failed run could be read."
    elif len(groups) == 1:
        vague = "" if is_specific(groups[0][0].error) else ", though it is too general to prove one cause"
        summary = f"{'Both' if read == 2 else f'All {read}'} failed runs read have the same error{vague}."
    elif len(groups) == read:
        summary = f"The {read} failed runs read each have a different error, so there may be no single cause."
    else:
        summary = f"{len(groups[0])} of the {read} failed runs read have the same error; the rest differ."
    cluster = {
        failure.cluster: f"On {day(failure.started)}: {failure.cluster}" for failure in failures if failure.cluster
    }
    data = {"read": read, "errors": len(groups)}
    return Finding("regression-errors", summary, tuple(g[0].line for g in groups), data, tuple(cluster.values()))


def ownership(test: str, component: str, failures: Sequence[Failure]) -> tuple[str, list[Suggestion]]:
    """A line for the headline where the test looks like a messenger only, and suggestions. `component` is Sippy's."""
    read = counted(len(failures), "failed run")
    suggestions = [s for failure in failures for s in failure.suggestions if s.target == "jira"]
    broken_ci = sum(failure.category == "infrastructure" for failure in failures)
    if 2 * broken_ci > len(failures):
        why = f"CI infrastructure failed in {broken_ci} of the {read} read."
        return f"Probably not the product. {why}", [*suggestions, Suggestion("jira", "label ci-infra", why)]
    named = Counter(name for f in failures for name in set(_OPERATOR.findall(f.line.text)) if name in _OWNERS)
    blamed = [name for name, count in named.items() if 2 * count > len(failures)]
    if len(blamed) == 1 and _OWNERS[blamed[0]] != component and blamed[0] not in test:
        why = f"The error names the {blamed[0]} operator in {named[blamed[0]]} of the {read} read."
        suggestion = Suggestion("jira", f"component {_OWNERS[blamed[0]]}", why)
        return f"The test may be only the messenger. {why}", [*suggestions, suggestion]
    return "", suggestions
