"""The last word on retest advice, from the PR's present state, other runs and Sippy."""

from bot.context.analysis.comparison import RunComparison, has_failure, is_newer, seconds_spanned
from bot.context.analysis.repeats import Repeat
from bot.context.records import RunContext
from bot.failures.kinds import kind_of
from bot.index.records import Reruns
from bot.model.diagnosis import Advice
from bot.model.run import Run
from bot.runs.advice import RunReason
from bot.runs.records import RunCause, RunDiagnosis

# Sippy's own line between a test that is known to fail and one whose failure is unusual.
RELIABLE_PERCENTAGE = 98
BROKEN_PERCENTAGE = 20
FEWEST_SIPPY_RUNS = 10
# Broken for everyone: this many other PRs, with no pass since the first of them.
EVERYONE = 2
OVERRIDE_PULLS = 3
OVERRIDE_AFTER_SECONDS = 6 * 3600
# Repeats that a flake would give less often than this are not the flake's doing.
BAD_LUCK = 0.05

_OUTSIDE = ("infrastructure", "config")
# Advice for these reasons rests on more than a test's pass rate could overturn.
_SETTLED = (RunReason.SIGNATURE, RunReason.CLUSTER_EVENT)


def final_advice(found: RunDiagnosis, run: Run, context: RunContext, compared: RunComparison) -> Advice:
    first = found.diagnosis.advice
    if not run.pull:
        return _without_pull(found, run, compared) if context.failures else first
    moot = _moot(run, context)
    if compared.blames_the_change and not moot:
        return Advice("fix", RunReason.CHANGE_MATCHES)
    if compared.blames_the_change and context.closed == "merged" and run.pull.sha in ("", context.head_sha):
        return Advice("fix", RunReason.MERGED_WITH_IT)
    if moot:
        return moot
    if found.diagnosis.cause.kind == RunCause.ABORTED and context.head_sha and not context.unread:
        return Advice("retest", RunReason.NOT_REPLACED)
    if not context.failures:
        return first
    return _from_runs(found, run, context, compared) or _from_sippy(found, context) or first


def newest_commit(run: Run, context: RunContext) -> str:
    """The PR's head. If GitHub cannot be read, a newer run shows it."""
    return context.head_sha or next((other.sha for other in context.own if is_newer(other, run)), "")


def _without_pull(found: RunDiagnosis, run: Run, compared: RunComparison) -> Advice:
    first = found.diagnosis.advice
    if compared.passed_since:
        return Advice("none", RunReason.JOB_RECOVERED)
    if first.action != "retest" or not (compared.judged or compared.alike):
        return first
    # Nobody can rerun it, but the job's other runs show what a rerun would.
    return Advice("none", RunReason.BROKEN_SINCE if compared.breakage else _among_its_runs(found, run, compared))


def _among_its_runs(found: RunDiagnosis, run: Run, compared: RunComparison) -> RunReason:
    if compared.alike:
        is_its_own = any(other in compared.judged for other in compared.alike)
        return RunReason.COMES_BACK if is_its_own else RunReason.IN_OTHER_JOBS
    has_passed = compared.judged[0].state == "passed"
    if not (has_passed or compared.is_specific):
        return RunReason.FAILS_AGAIN
    if is_newer(compared.judged[0], run):
        return RunReason.FAILS_OTHERWISE_SINCE
    if not has_passed:
        return RunReason.FAILED_OTHERWISE_BEFORE
    return RunReason.ONE_OFF if found.diagnosis.category == "infrastructure" else RunReason.FIRST_AFTER_A_PASS


def _moot(run: Run, context: RunContext) -> Advice | None:
    """Advice to do nothing, if the PR has closed or moved on so that this run no longer decides anything."""
    if context.closed:
        return Advice("none", RunReason.PULL_MERGED if context.closed == "merged" else RunReason.PULL_CLOSED)
    if run.pull and run.pull.sha and newest_commit(run, context) not in ("", run.pull.sha):
        return Advice("none", RunReason.OLDER_COMMIT)
    if not (newest := next((other for other in context.own if is_newer(other, run)), None)):
        return None
    reasons = {"running": RunReason.RUNNING_AGAIN, "passed": RunReason.PASSED_SINCE}
    return Advice("none", reasons.get(newest.state, RunReason.RUN_AGAIN))


def _from_runs(found: RunDiagnosis, run: Run, context: RunContext, compared: RunComparison) -> Advice | None:
    first, category = found.diagnosis.advice.action, found.diagnosis.category
    reruns = context.index.reruns if context.index else Reruns()
    is_outage = compared.outage_pulls >= EVERYONE
    if found.place.phase == "clone" and first == "fix":
        return None  # a conflict is this PR's own, whoever else has one
    if first == "fix" and not found.tests.names and not (_in_a_row(run, compared) or is_outage or reruns.usually_pass):
        return None  # many authors forget to format or to vendor, each on their own
    if compared.streak_sources >= EVERYONE:
        return _broken_for_everyone(run, context, compared, category in _OUTSIDE)
    if is_outage and not reruns.usually_pass:
        return Advice("wait", RunReason.BROKEN_FOR_EVERYONE)
    has_ended = category in _OUTSIDE and compared.alike and compared.passed_since
    if compared.repeat and _will_repeat(compared.repeat, context, compared, reruns) and not has_ended:
        return _permanent(found, context, compared, compared.repeat)
    if first == "wait" and category == "infrastructure" and compared.passed_since:
        return Advice("retest", RunReason.OUTAGE_ENDED)
    return _from_elsewhere(found, compared, reruns)


def _from_elsewhere(found: RunDiagnosis, compared: RunComparison, reruns: Reruns) -> Advice | None:
    """For a failure that is neither an outage nor stuck on this PR. How reruns ended counts first."""
    first, category = found.diagnosis.advice.action, found.diagnosis.category
    if reruns.usually_pass and not compared.unexplained:
        return Advice("retest", RunReason.RERUNS_PASS)
    if reruns.seldom_pass and first != "fix" and compared.alike and not compared.passed_since:
        return Advice("wait", RunReason.RERUNS_FAIL)
    if compared.alike and not compared.unexplained:
        passes = any(other.state == "passed" for other in compared.judged)
        if compared.passed_since:
            return Advice("retest", RunReason.OUTAGE_ENDED)
        if first == "retest" or (passes and category == "test" and found.tests.names):
            return Advice("retest", RunReason.SEEN_ELSEWHERE)
        if first != "wait" and compared.pulls >= EVERYONE:
            return Advice("wait", RunReason.BASE_BROKEN)
    return None


def _will_repeat(repeat: Repeat, context: RunContext, compared: RunComparison, reruns: Reruns) -> bool:
    """Whether a failure that has repeated on this PR is more than bad luck.

    Of 1,229 real jobs that failed twice on a commit that merged unchanged, 851 did not fail a third time.
    """
    if not repeat.permanent or not repeat.is_in(context.failures[:1]):
        return repeat.permanent
    if reruns.usually_pass:
        return reruns.chance_of(repeat.times) < BAD_LUCK
    is_flake = compared.alike and any(other.state == "passed" for other in compared.judged)
    return repeat.times > 2 or not is_flake or reruns.seldom_pass


def _in_a_row(run: Run, compared: RunComparison) -> bool:
    """Whether several other PRs failed alike with no pass between them, as they do when the base branch is broken."""
    ids = [int(run_id) for run_id in (run.id, *(other.id for other in compared.alike)) if run_id.isdecimal()]
    passes = (int(other.id) for other in compared.judged if other.state == "passed")
    return compared.pulls >= EVERYONE and not any(min(ids) < run_id < max(ids) for run_id in passes)


def _broken_for_everyone(run: Run, context: RunContext, compared: RunComparison, outside: bool) -> Advice:
    lasting = seconds_spanned(run, compared.streak) >= OVERRIDE_AFTER_SECONDS
    owned = context.bug or any(record.bugs for record in context.tests)
    widespread = len({other.pull for other in compared.streak}) >= OVERRIDE_PULLS
    if widespread and (lasting or owned) and not (outside or run.optional or compared.unexplained):
        return Advice("override", RunReason.BROKEN_FOR_LONG)
    return Advice("wait", RunReason.BROKEN_FOR_EVERYONE)


def _permanent(found: RunDiagnosis, context: RunContext, compared: RunComparison, repeat: Repeat) -> Advice:
    if found.diagnosis.advice.action in ("fix", "wait") and not compared.alike:
        return found.diagnosis.advice
    elsewhere = any(has_failure(other, repeat.failure) for other in compared.judged)
    elsewhere |= bool(compared.alike) and repeat.is_in(context.failures[:1])
    rare = any(r.test == repeat.test and r.runs and r.pass_percentage < BROKEN_PERCENTAGE for r in context.tests)
    if elsewhere or rare or not repeat.is_in(context.failures) or found.diagnosis.category in _OUTSIDE:
        return Advice("wait", RunReason.REPEATS_EVERYWHERE)
    return Advice("fix", RunReason.REPEATS_HERE)


def _from_sippy(found: RunDiagnosis, context: RunContext) -> Advice | None:
    records = [record for record in context.tests if record.runs >= FEWEST_SIPPY_RUNS]
    # Sippy leaves out runs labelled InfraFailure, so a test that an outage fails looks reliable there.
    # A lost connection or a 5xx may as well be the product's own.
    kind = kind_of(found.failure.error)
    is_outage = kind and kind.outside and kind.rerun == "may-pass" and not kind.by_host
    if not records or is_outage or found.diagnosis.advice.reason in _SETTLED:
        return None
    flaky = [record for record in records if record.pass_percentage < RELIABLE_PERCENTAGE]
    if any(record.same_error is False for record in flaky):
        return Advice("fix", RunReason.FLAKY_OTHERWISE)
    if any(record.pass_percentage < BROKEN_PERCENTAGE for record in records):
        return Advice("wait", RunReason.FAILS_EVERYWHERE)
    if any(record not in flaky and not record.same_error for record in records):
        return Advice("fix", RunReason.RARELY_FAILS)
    return Advice("retest", RunReason.KNOWN_FLAKE) if len(records) == len(found.tests.names) else None
