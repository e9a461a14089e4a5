"""A run's records to its first verdict: the job's state, then an interruption, then the first step that failed."""

import re
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.config.policy import Policy
from bot.failures.build import failure_from_line
from bot.failures.fingerprint import fingerprint
from bot.failures.quotes import Line, distinct_quotes
from bot.features.run.analysis.advice import advise, first_look
from bot.features.run.analysis.cause import Cause, Mark
from bot.features.run.analysis.failed_step import cause_in_step, readable_limit
from bot.features.run.analysis.failed_tests import FailedTest
from bot.features.run.analysis.results import install_stage, not_blamed
from bot.features.run.analysis.signatures import Catalog
from bot.formats.ci_operator import BUILD_LOG, Step, StepGraph
from bot.formats.junit import JUnit
from bot.formats.prowjob import Job
from bot.model.diagnosis import Advice, Diagnosis
from bot.model.diagnosis import Cause as ModelCause
from bot.model.evidence import quote
from bot.model.report import Finding, Report, Verdict
from bot.model.run import Run
from bot.text.wording import listed

PROWJOB = "prowjob.json"

_INTERRUPT = "Entrypoint received interrupt"
_SAYS_NOTHING = ("", "Job failed.", "Job succeeded.", "Job triggered.")
_ABOUT_THE_POD = re.compile(r"Job pod |Pod ")
_NEWER_RUN = "Failures in an aborted run mean nothing. Look for the newer run."


class Facts(Struct, frozen=True):
    """What was read. `step` is the one to blame, with the best of its output that could be found."""

    job: Job
    graph: StepGraph
    step: Step | None
    results: Mapping[str, JUnit] = {}
    tests: Sequence[FailedTest] = ()


def step_to_blame(job: Job, graph: StepGraph, log: str) -> Step | None:
    """None when the job's state says it all. Without ci-operator, the whole log is one step."""
    if job.state in ("success", "running", "aborted") or (not job.state and graph.state == "succeeded"):
        return None
    if graph.failed:
        return None if graph.failed[0].interrupted else graph.failed[0]
    if graph.interruption or job.state == "error" or _ABOUT_THE_POD.match(job.description):
        return None
    cloning = "# FAILED" in log and "$ git " in log
    return Step("", "clone" if cloning else "job", output=log)


def diagnose(facts: Facts, policy: Policy) -> Cause:
    job, step = facts.job, facts.step
    if not step:
        return _from_state(job, facts.graph, Catalog(policy))
    if step.phase == "job" and _INTERRUPT in step.output[-3000:] and "did not finish before" not in step.output:
        return _aborted(Line(_INTERRUPT, step.source))
    if step.phase == "job" and not step.output.strip() and not facts.tests:
        return _without_log(job)
    if step.phase == "post" and not step.first:
        summary = f"The log is cut. It shows only that {step.name}, a closing step, failed, and not what came before."
        return Cause(
            "unknown", summary, (), "unknown", remedy="Look further up the log for the first step that failed."
        )
    catalog = Catalog(policy, job.run.job if step.phase == "job" else step.name)
    cause = cause_in_step(step, facts.tests, catalog, job.run.job, install_stage(facts.results))
    # Every e2e run has flakes. Informing failures are what people mistake for the cause.
    left_out = [finding for finding in not_blamed(facts.results) if finding.data["informing"]]
    return replace(cause, findings=(*cause.findings, *_later_failures(facts.graph), *left_out))


def as_report(cause: Cause, run: Run | None) -> Report:
    verdict = Verdict(cause.category, cause.summary, cause.evidence, cause.confidence)
    nothing_failed = cause.category in ("passed", "running")
    retest = advise(cause.advice, cause.remedy, None if nothing_failed else run, cause.category, first_look(cause, run))
    failure = failure_from_line(cause.evidence[0].text if cause.evidence and cause.marks else "", cause.failed_tests)
    diagnosis = Diagnosis(
        cause.category, ModelCause(cause.category, failure), cause.evidence, cause.confidence, Advice(retest.advice)
    )
    return Report(verdict, retest, cause.failed_tests, cause.findings, run=run, diagnosis=diagnosis)


def _from_state(job: Job, graph: StepGraph, catalog: Catalog) -> Cause:
    if job.state == "running":
        now = f" It has reached step {graph.running}." if graph.running else ""
        return Cause("running", f"This run has not finished.{now}", (), "proven", remedy="Ask again when it has.")
    if job.state == "success" or (not job.state and graph.state == "succeeded"):
        return Cause("passed", "This run passed.", (), "proven")
    said = [Line(job.description, PROWJOB)] if job.description not in _SAYS_NOTHING else []
    known = catalog.find("job", [job.description])
    during = f" during step {graph.running}" if graph.running else ""
    if graph.timed_out or "running timeout" in job.description:
        limit = re.search(r"before (\S+) timeout", graph.interruption)
        reached = f"its {readable_limit(limit[1])} limit" if limit else "its time limit"
        evidence = distinct_quotes([*said, *([Line(graph.interruption, BUILD_LOG)] if graph.interruption else [])])
        marks = (Mark("", f"timeout in {job.run.job} {graph.running}"),)
        return Cause("timeout", f"The job was stopped at {reached}{during}.", evidence, "proven", "retest", marks=marks)
    if job.state == "error" or _ABOUT_THE_POD.match(job.description):
        summary = known.explanation if known else "Prow could not run the job's pod to its end."
        marks = (Mark("", fingerprint(job.description)),)
        return Cause("infrastructure", summary, distinct_quotes(said), "likely", "retest", marks=marks).explained_by(
            known
        )
    line = said[0] if said else Line(graph.interruption, BUILD_LOG)
    return _aborted(line, during, known.explanation if known else "")


def _aborted(line: Line, during: str = "", why: str = "") -> Cause:
    summary = f"The run was aborted{during}. {why or 'A new push, a closed PR or a manual stop does this.'}"
    return Cause("aborted", summary, (quote(line.text, line.source),) if line.text else (), "proven", remedy=_NEWER_RUN)


def _without_log(job: Job) -> Cause:
    if job.state:
        summary = "The run failed, but it left no log or test result that could be read."
        return Cause("unknown", summary, (), "unknown", remedy="Open the run's page and check the state of its pod.")
    summary = "This does not look like a Prow run: it has no readable build-log.txt, prowjob.json or failed JUnit test."
    return Cause("unknown", summary, (), "unknown", remedy="Give the folder named after the run's number, or one file.")


def _later_failures(graph: StepGraph) -> tuple[Finding, ...]:
    later = [step for step in graph.failed[1:] if step.name]
    if not later:
        return ()
    names = [step.name for step in later]
    after = all(step.phase in ("post", "cleanup") or step.interrupted for step in later)
    summary = f"{'Failed afterwards, and not the cause' if after else 'Also failed'}: {listed(names)}."
    return (Finding("other-steps", summary, data={"steps": names}),)
