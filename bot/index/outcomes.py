"""What happened next: how reruns of a failure ended, and how the bot's own advice turned out.

Only runs that the feed listed count as what came next. People ask about the reruns that fail, and not about the rest.
"""

from collections import Counter
from typing import TYPE_CHECKING

from msgspec import Struct

from bot.index.records import IndexedRun, Reruns
from bot.model.diagnosis import Action

if TYPE_CHECKING:
    from bot.store.database import Database

# The newest runs with a cause, whose reruns are counted.
MOST_COUNTED = 200

_SAME_COMMIT = """FROM triage_runs AS later WHERE later.pull = r.pull AND later.job = r.job AND later.id > r.id
    AND later.sha = r.sha AND later.is_listed = 1"""
_NEXT = f"(SELECT later.id {_SAME_COMMIT} AND later.state <> 'void' ORDER BY later.id LIMIT 1)"


class AdviceScore(Struct, frozen=True):
    """How advice turned out, among the runs whose commit was run again.

    After `retest`, the next run `passed`, failed `alike` or failed `otherwise`. After `fix`, a later run of the same
    commit passed, which shows the advice to be wrong, or all of them failed.
    """

    retest: Reruns = Reruns()
    fix_passed: int = 0
    fix_failed: int = 0
    not_rerun: int = 0


def reruns_of(database: "Database", key: str, but_pull: str = "", since: int = 0) -> Reruns:
    """The reruns of a failure on every PR `but_pull`, among runs from the `number` `since` on."""
    rows = database.run(
        f"""SELECT next.state,
                   EXISTS (SELECT 1 FROM triage_run_failures WHERE key = :key AND run = next.id) AS is_alike
            FROM (SELECT run FROM triage_run_failures WHERE key = :key AND run >= :since AND is_indexed = 1
                  AND pull NOT IN ('', :pull) ORDER BY run DESC LIMIT {MOST_COUNTED}) AS failed
            JOIN triage_runs AS r ON r.id = failed.run AND r.sha <> '' JOIN triage_runs AS next ON next.id = {_NEXT}""",
        key=key,
        pull=but_pull,
        since=since,
    )
    return _counted([(row.state, row.is_alike) for row in rows])


def note_advice(database: "Database", run: IndexedRun, action: Action) -> None:
    """Remembers advice that a later run can prove wrong. The latest advice on a run stands."""
    if action != "none" and run.sha:
        sql = "INSERT INTO triage_advice VALUES (:run, :action) ON CONFLICT (run) DO UPDATE SET action = :action"
        database.run(sql, run=run.number, action=action)


def advice_score(database: "Database") -> AdviceScore:
    rows = database.run(
        f"""SELECT action, next.state,
                   EXISTS (SELECT 1 {_SAME_COMMIT} AND later.state = 'passed') AS has_passed,
                   EXISTS (SELECT 1 FROM triage_run_failures AS ours JOIN triage_run_failures AS theirs USING (key)
                           WHERE ours.run = r.id AND ours.role = 'lead' AND theirs.run = next.id) AS is_alike
            FROM triage_advice JOIN triage_runs AS r ON r.id = run LEFT JOIN triage_runs AS next ON next.id = {_NEXT}
            WHERE action IN ('retest', 'fix')"""
    )
    retests = _counted([(row.state, row.is_alike) for row in rows if row.state and row.action == "retest"])
    fixes = Counter(bool(row.has_passed) for row in rows if row.state and row.action == "fix")
    return AdviceScore(retests, fixes[True], fixes[False], sum(not row.state for row in rows))


def _counted(reruns: list[tuple[str, int]]) -> Reruns:
    """A failed rerun that is not read yet counts as failing otherwise, so that passes never look more common."""
    passed = sum(state == "passed" for state, _ in reruns)
    alike = sum(state != "passed" and bool(is_alike) for state, is_alike in reruns)
    return Reruns(passed, alike, len(reruns) - passed - alike)
