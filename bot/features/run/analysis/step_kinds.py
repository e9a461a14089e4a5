"""What a step's failure means when no test and no signature explains it, from its phase, its name and its error."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.failures.strength import COMPILE_ERROR, FAILED_ASSERTION, SHELL_ERROR
from bot.formats.ci_operator import Step
from bot.model.diagnosis import Action

READ_THE_LOG = "Open the step's log and read up from its end."
UNIT = re.compile(r"(?:^|-)unit(?:-|$)")

_NEVER_RAN = re.compile(
    r"pod pending for|has not been scheduled|containers have not started|didn't start running|\): Evicted|was deleted"
    r"|failed to create (?:or restart )?\S{0,80} ?pod|could not create (?:build|pod)|DeadlineExceeded|NodeShutdown"
)
# Step names
_PREPARES = re.compile(r"(?:^|-)(?:conf|config|configure|rbac|pre|check|hosted-loki|times-collection)(?:-|$)")
_ACQUIRES = re.compile(r"acquire|(?:^|-)(?:lease|claim)(?:-|$)|packet-setup|aws-ec2$")
_INSTALLS = re.compile(
    r"(?<!post-)install(?!er-|-analysis)|devscripts-setup|cluster-provision|provision-cluster|cluster-wait|wait-ready"
    r"|create-(?:hosted)?cluster|hostedcluster|hypershift.{0,30}create|cluster-(?:create|setup)|wait-for-cluster"
)
# They install something on a cluster that is already there.
_ADDS_ON = re.compile(r"^(?!.*cluster).*(?:operator|add-?on|bundle|catalog|subscri|helm|install-post)|^install$")
_CLEANS_UP = re.compile(r"gather|deprovision|teardown|destroy|dump|clean|release$|delete|collect")
_CHECKS = re.compile(r"check|verify|scan|health|validat|analysis|aggregator|density|burner|perf|orion|benchmark")
_LINTS = re.compile(r"(?:^|-)(?:\w*lint|verify|\w*fmt|vet|deps|generated?|shellcheck|vendor|typecheck)(?:-|$)")
# Error lines
_SUITE_FAILED = re.compile(
    r"[1-9]\d{0,5} (?:blocking )?fail, \d|due to a MonitorTest failure|invariant was violated|FAIL! --"
)
_NO_CLUSTER = re.compile(
    r"(?i)provision(?:ing)? failed|fail\w* to (?:provision|install|create|initialize) (?:the |a )?(?:hosted ?)?cluster"
    r"|cluster (?:never became|did not become) ready|bootstrap failed"
    r"|cluster failed to (?:initialize|start|come up)|starting e2e cluster"
)
_NO_INSTALL = re.compile(r"(?i)install(?:ation)? (?:failed|timed out)")
_NO_UPGRADE = re.compile(r"(?i)upgrade (?:failed|timed out|did not)|fail\w* to upgrade|did not complete upgrade")
_REMOTE_FAULT = re.compile(
    r"(?i)no such host|could not resolve|name resolution|i/o timeout|connection (?:timed out|reset|refused)"
    r"|tls handshake timeout|no route to host|network is unreachable|service unavailable|bad gateway|gateway time-?out"
    r"|internal server error|too many requests|(?:status|code|http|error):? (?:50[0234]|429)\b"
    r"|curl(?::| error) \((?:6|7|18|28|35|52|56|92)\)|no space left on device|waiter \w+ failed"
    r"|(?:currently|temporarily) unavailable|: unexpected EOF(?! while)|(?:read|operation) timed out"
    r"|closed by remote host|send disconnect|an error occurred \((?!\w*(?:invalid|validation|malformed|missing))"
)
_CLUSTER_UNDER_TEST = re.compile(
    r":6443|//api[.-](?!(?:\w+\.)?(?:openshift|github)\.com)|\.apps\.ci-op|\.ostest\.|\.svc\b|localhost|127\.0\.0\.1"
    r"|172\.30\.|from server|[Pp]robe|[Cc]luster ?operator|Degraded"
)
_TRANSFER = re.compile(r"(?i)download|curl|\bpull|docker://|registry|\blayer\b|\bblob\b|mirror|\bssh\b|remote host")
_NO_LEASE = re.compile(r"(?i)(?:timed out|fail\w*|unable) (?:waiting|to (?:get|acquire)) .{0,40}\bleases?\b")
_OVER_A_LIMIT = re.compile(r"(?i)threshold|latency|regression|change ?point")
_MAY_PASS = re.compile(r"(?i)timed? ?out|deadline|connection|unavailable|not (?:ready|available)|\bEOF\b")


class Kind(NamedTuple):
    category: str
    summary: str
    advice: Action
    remedy: str = ""


_OWN_FAULT = "It will fail the same way until the code changes."
_SAME_LINE = "A rerun will probably stop at the same line. Find what changed in the step or in what it runs."
_BY_PHASE = {
    "clone": Kind("infrastructure", "The source could not be checked out, so no test ran.", "retest"),
    "config": Kind(
        "config", "ci-operator could not start the job.", "wait", "Fix the job's configuration in openshift/release."
    ),
    "setup": Kind("infrastructure", "CI could not prepare the job's inputs{named}, so no test ran.", "retest"),
    "build": Kind("build", "An image{named} did not build.", "fix", _OWN_FAULT),
    "release": Kind("infrastructure", "CI could not assemble or publish the images{named}.", "retest"),
    "lease": Kind("infrastructure", "CI could not lease a cloud account or cluster, so no test ran.", "retest"),
    "cleanup": Kind("infrastructure", "The tests passed, but CI could not hand back its lease.", "retest"),
}


def named(step: Step, noun: str = "step", nameless: str = "the job") -> str:
    return f"{noun} {step.name.strip('[]')}" if step.name else nameless


def where(step: Step) -> str:
    """A sentence that places the failure and claims nothing about its cause."""
    if step.phase == "post":
        return f"The tests passed, and then {named(step)} failed."
    if step.phase in ("test", "job", "release", "cleanup"):
        return f"{named(step, 'Step')} failed." if step.name else ""
    if step.phase == "build" and step.name:
        return f"The image {step.name} did not build."
    own = step.name and step.phase != "lease"
    return f"{named(step, 'Step')} failed before any test ran." if own else "No test ran."


def suite_verdict(step: Step) -> str:
    """The line in which a test suite says that it failed."""
    return next((line for line in reversed(step.output[-5000:].splitlines()) if _SUITE_FAILED.search(line)), "")


def kind_of(step: Step, job: str, install_stage: str, quoted: Sequence[str]) -> Kind:
    """`quoted` are the lines that explain the failure, best first."""
    decisive = quoted[0] if quoted else ""
    if _NEVER_RAN.search(step.error):
        return Kind("infrastructure", f"The build cluster could not run {named(step)} to its end.", "retest")
    if step.phase == "clone" and ("CONFLICT" in decisive or "merge failed" in decisive):
        return Kind("build", "The PR could not be merged into its base branch.", "fix", "Rebase the PR.")
    # A script often follows a tool's error with its own words for what it was fetching.
    fetching = bool(_TRANSFER.search(decisive))
    faults = filter(_REMOTE_FAULT.search, quoted[: 1 + fetching])
    remote = any(not _CLUSTER_UNDER_TEST.search(line) for line in faults) and not suite_verdict(step)
    if step.phase in _BY_PHASE and not (remote and step.phase in ("build", "config")):
        kind = _BY_PHASE[step.phase]
        return kind._replace(summary=kind.summary.format(named=f" ({step.name.strip('[]')})" if step.name else ""))
    if step.phase == "post":
        only = f"The tests passed. Only the clean-up {named(step)} failed."
        return Kind("step", only if _CLEANS_UP.search(step.name) else where(step), "retest")
    if _is_install(step, install_stage, quoted, remote and fetching):
        return _install(step, install_stage)
    if remote:
        return Kind("infrastructure", f"A service or resource outside the job failed. {where(step)}".strip(), "retest")
    return _before_tests(step, decisive) if step.phase == "pre" else _in_test_phase(step, job, decisive)


def _is_install(step: Step, stage: str, quoted: Sequence[str], failed_download: bool) -> bool:
    """The step's name counts least: it may have stopped before it got to the install."""
    if (stage and not _ACQUIRES.search(step.name)) or any(map(_NO_CLUSTER.search, quoted)):
        return True
    decisive = quoted[0] if quoted else ""
    if failed_download or SHELL_ERROR.search(decisive) or _ADDS_ON.search(step.name):
        return False
    by_name = (step.test or step.phase == "pre") and _INSTALLS.search(step.name) and not _PREPARES.search(step.name)
    return bool(by_name or _NO_INSTALL.search(decisive))


def _install(step: Step, stage: str) -> Kind:
    summary = f"The install failed{f' at the {stage} stage' if stage else ''}"
    summary += f" in {named(step)}" if step.name else ""
    return Kind("install", f"{summary}{', so no test ran' if step.phase == 'pre' else ''}.", "retest")


def _before_tests(step: Step, decisive: str) -> Kind:
    if SHELL_ERROR.search(decisive):
        return Kind("step", f"The script of {named(step)} broke before any test ran.", "wait", _SAME_LINE)
    if _ACQUIRES.search(step.name) or _NO_LEASE.search(decisive):
        return Kind("infrastructure", f"Step {step.name} could not get a host or account, so no test ran.", "retest")
    return Kind("step", f"Step {step.name} failed before any test ran.", "retest")


def _in_test_phase(step: Step, job: str, decisive: str) -> Kind:
    name, failed = step.name or job, f"{named(step, 'Step', 'The job')} failed"
    if _LINTS.search(name) and not step.test:
        return Kind("test", f"The {name} check failed.", "fix", "Run the same check locally and fix what it reports.")
    if COMPILE_ERROR.match(decisive):
        return Kind("build", f"{failed} on an error in the source code.", "fix", _OWN_FAULT)
    if suite_verdict(step):
        return Kind("test", f"Tests failed in {named(step)}, but no file that could be read names them.", "retest")
    if step.name and FAILED_ASSERTION.search(decisive) and not UNIT.search(name):
        return Kind("test", f"A test failed in {named(step)}, but no file that could be read names it.", "retest")
    if not step.test:
        unit = UNIT.search(name)
        category = "test" if unit else "step" if step.name or decisive else "unknown"
        return Kind(category, f"{failed}.", "fix" if unit else "none", READ_THE_LOG)
    summary = f"{failed} without reporting a failed test."
    if SHELL_ERROR.search(decisive):
        return Kind("step", summary, "wait", _SAME_LINE)
    if "upgrade" in name or _NO_UPGRADE.search(decisive):
        return Kind("upgrade", f"The upgrade failed in {named(step)}.", "retest")
    if _CHECKS.search(name) or _OVER_A_LIMIT.search(decisive):
        return Kind("test", f"A check failed in {named(step)}.", "retest")
    return Kind("step", summary, "retest") if _MAY_PASS.search(decisive) else Kind("step", summary, "wait", _SAME_LINE)
