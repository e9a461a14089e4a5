"""A run's records to its first diagnosis: the job's state, then an interruption, then the first step that failed."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.config.policy import Policy
from bot.failures.build import failure_from_line
from bot.failures.cues import STATED_ERROR
from bot.failures.explanation import explanation_of
from bot.failures.quotes import SourceLine, distinct_quotes
from bot.failures.ranking import Candidate, candidate, rank
from bot.formats.ci_operator import BUILD_LOG, OPERATOR_JUNIT, Step, StepGraph
from bot.formats.prowjob import Job
from bot.model.diagnosis import Advice, Cause, Diagnosis
from bot.model.failure import Place
from bot.runs.advice import RERUN_ONCE, RunReason
from bot.runs.analysis.categories import StepKind
from bot.runs.analysis.conclude import conclude
from bot.runs.analysis.endings import offered_by_pod
from bot.runs.analysis.failed_step import StepFacts, diagnose_step
from bot.runs.analysis.results import tests_having
from bot.runs.analysis.signatures import Catalog
from bot.runs.records import RunCause, RunDiagnosis

PROWJOB = "prowjob.json"
_INTERRUPT = "Entrypoint received interrupt"
_SAYS_NOTHING = ("", "Job failed.", "Job succeeded.", "Job triggered.")
_ABOUT_THE_POD = ("Job pod ", "Pod ")
# The category and the advice of causes that need no error line.
_PLAIN = {
    RunCause.PASSED: ("passed", Advice("none", RunReason.NOTHING_FAILED)),
    RunCause.RUNNING: ("running", Advice("none", RunReason.NOT_FINISHED)),
    RunCause.ABORTED: ("aborted", Advice("none", RunReason.ABORTED)),
    RunCause.TIME_LIMIT: ("timeout", RERUN_ONCE),
}


class RunFacts(Struct, frozen=True):
    """What was read. `failed` is None when the job's state says it all.

    `pod_troubles` say why the job's pod did not run to its end, if it did not.
    """

    job: Job
    graph: StepGraph
    failed: StepFacts | None = None
    pod_troubles: Sequence[str] = ()


def step_to_blame(job: Job, graph: StepGraph, log: str) -> Step | None:
    """The step whose failure is the run's.

    None when the job's state says it all. Without ci-operator, the whole log is one step.
    """
    if job.state in ("success", "running", "aborted") or (not job.state and graph.state == "succeeded"):
        return None
    if graph.failed:
        step = graph.failed[0]
        if step.phase == "config" and step.error_source == OPERATOR_JUNIT:  # that file lists only steps that started
            return replace(step, phase="test", error="", output=step.error, source=OPERATOR_JUNIT)
        return None if step.interrupted else step
    if graph.interruption or job.state == "error" or job.description.startswith(_ABOUT_THE_POD):
        return None
    cloning = "# FAILED" in log and "$ git " in log
    return Step("", "clone" if cloning else "job", output=log)


def diagnose(facts: RunFacts, policy: Policy) -> RunDiagnosis:
    job, failed = facts.job, facts.failed
    if not failed or (facts.pod_troubles and failed.step.phase == "job" and not failed.tests):
        return _from_state(facts, Catalog(policy))
    step = failed.step
    if step.phase == "job" and _INTERRUPT in step.output[-3000:] and "did not finish before" not in step.output:
        return plain_diagnosis(RunCause.ABORTED, Place(job.run.job), [SourceLine(_INTERRUPT, step.source)])
    if step.phase == "job" and not step.output.strip() and not failed.tests:
        return plain_diagnosis(RunCause.NO_LOG if job.state else RunCause.NOT_A_RUN, Place(job.run.job))
    if step.phase == "post" and not step.first:
        return plain_diagnosis(RunCause.LOG_CUT, replace(failed.place, phase=""))
    found = diagnose_step(failed, Catalog(policy, job.run.job if step.phase == "job" else step.name))
    later = [step for step in facts.graph.failed[1:] if step.name]
    flaky, informing = (len(tests_having(outcome, failed.results)) for outcome in ("flaky", "informing"))
    return replace(
        found,
        # Every e2e run has flakes. Informing failures are what people mistake for the cause.
        tests=replace(found.tests, flaky=flaky, informing=informing) if informing else found.tests,
        later_steps=tuple(step.name for step in later),
        later_are_teardown=all(step.phase in ("post", "cleanup") or step.interrupted for step in later),
    )


def plain_diagnosis(cause: RunCause, place: Place, lines: Sequence[SourceLine] = ()) -> RunDiagnosis:
    """The diagnosis for a cause that is a state of the run, or the lack of anything to read."""
    category, advice = _PLAIN.get(cause, ("unknown", Advice("none", RunReason.NOT_ENOUGH_READ)))
    failure, evidence = failure_from_line("", (), place), distinct_quotes(line for line in lines if line.text)
    sure = cause in _PLAIN
    diagnosis = Diagnosis(category, Cause(cause, failure), evidence, "proven" if sure else "unknown", advice)
    offered = [Candidate(line.text, "error", {"stated": 1}, line.source) for line in lines if line.text]
    return RunDiagnosis(diagnosis, explanation=explanation_of(offered, ()))


def _from_state(facts: RunFacts, catalog: Catalog) -> RunDiagnosis:
    job, graph = facts.job, facts.graph
    place = Place(job.run.job, graph.running)
    if job.state == "running":
        return plain_diagnosis(RunCause.RUNNING, place)
    if job.state == "success" or (not job.state and graph.state == "succeeded"):
        return plain_diagnosis(RunCause.PASSED, Place(job.run.job))
    said = [SourceLine(job.description, PROWJOB)] if job.description not in _SAYS_NOTHING else []
    interruption = SourceLine(graph.interruption, BUILD_LOG)
    match = catalog.find("job", [job.description])
    if graph.timed_out or "running timeout" in job.description:
        limit = re.search(r"before (\S+) timeout", graph.interruption)
        found = plain_diagnosis(RunCause.TIME_LIMIT, place, [*said, interruption])
        return replace(found, limit=limit[1] if limit else "")
    is_lost = job.state == "error" or job.description.startswith(_ABOUT_THE_POD)
    if is_lost or (facts.pod_troubles and facts.failed):
        return _pod_lost(facts, said, catalog)
    return replace(plain_diagnosis(RunCause.ABORTED, place, said or [interruption]), match=match)


def _pod_lost(facts: RunFacts, said: Sequence[SourceLine], catalog: Catalog) -> RunDiagnosis:
    """The diagnosis of a run that lost its pod. Prow says what became of the pod, and the pod's own record says why."""
    described = [candidate(line.text, "error", line.source, wording=STATED_ERROR, stated=1) for line in said]
    ranked = rank([*offered_by_pod(facts.pod_troubles), *described])
    found = conclude(ranked, catalog, StepKind("infrastructure", "cluster"), Place(facts.job.run.job), where="job")
    ends = [(facts.failed.step.source, facts.failed.step.output)] if facts.failed else []
    found = replace(found, explanation=explanation_of(ranked, ends))
    if found.diagnosis.cause.kind == RunCause.SIGNATURE:
        return found
    cause = replace(found.diagnosis.cause, kind=RunCause.POD_LOST)
    return replace(found, diagnosis=replace(found.diagnosis, cause=cause, confidence="likely"))
