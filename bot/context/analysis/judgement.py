"""Puts a run's diagnosis together with its cluster, its change and the other runs."""

from msgspec import Struct
from msgspec.structs import replace

from bot.changes.matching import FailureText
from bot.cluster.records import RunCluster
from bot.context.analysis.cluster_effect import ClusterEffect, with_conclusions
from bot.context.analysis.comparison import RunComparison, compare
from bot.context.analysis.final_advice import final_advice, newest_commit
from bot.context.records import RunContext
from bot.runs.analysis.owner import with_owner
from bot.runs.records import DiagnosedRun, RunDiagnosis


class RunTriage(Struct, frozen=True):
    """All that is known of a run so far. A first verdict has only `diagnosed`, and `found` is then its own.

    `effect` is what the cluster changed in `found`. `newest_commit` is the PR's, where the run tested an older one.
    """

    diagnosed: DiagnosedRun
    found: RunDiagnosis
    cluster: RunCluster = RunCluster()
    effect: ClusterEffect | None = None
    context: RunContext = RunContext()
    compared: RunComparison | None = None
    newest_commit: str = ""


def final_triage(diagnosed: DiagnosedRun, cluster: RunCluster, context: RunContext, found: RunDiagnosis) -> RunTriage:
    """The triage with its final advice and owner. `found` is the diagnosis as the second reader left it."""
    run, ranked, conclusions = diagnosed.run, diagnosed.found, cluster.found.conclusions
    found, effect = with_conclusions(found, conclusions)
    compared = compare(run, context, FailureText([found.failure], diagnosed.excerpt, [run.job]))
    advice = final_advice(found, run, context, compared)
    if advice.action == "fix" and found.diagnosis.second_reading:  # a model's answer alone never blames the change
        advice = final_advice(with_conclusions(ranked, conclusions)[0], run, context, compared)
        found = replace(found, match=ranked.match, error_kind=ranked.error_kind)
    listed = (r.component for r in context.tests if r.test in found.failure.tests[:1] and r.component != "Unknown")
    found = with_owner(found.advised(advice), next(listed, ""))
    return RunTriage(diagnosed, found, cluster, effect, context, compared, newest_commit(run, context))
