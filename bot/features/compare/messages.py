"""The reply to a comparison: how the outcomes differ, the new errors, and what changed between the two runs."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import msgspec

from bot.failures.names import short_test_name
from bot.features.compare.records import Moved, OutcomeChanges, PullsBetween, RunDifference, RunProfile
from bot.formats.prowjob import short_name
from bot.messages.changes import reasons
from bot.messages.lookup import lookup_report
from bot.messages.payload import short_pull
from bot.messages.run.cause import cause_in_brief
from bot.model.evidence import Link
from bot.model.report import Finding, Report
from bot.runs.records import RunCause
from bot.text.wording import clip, counted, duration, listed

MOST_LISTED = 5
MOST_PULLS = 10
# Each list in the JSON.
MOST_IN_DATA = 25

_PICKS = {"": "the run", "own-pull": "this PR's last pass", "before": "the last pass", "after": "the next pass"}
_ENDINGS: dict[str, str] = {
    RunCause.PASSED: "passed",
    RunCause.RUNNING: "is still running",
    RunCause.ABORTED: "was aborted",
}


def comparison_report(found: RunDifference) -> Report:
    other = found.other.diagnosed
    title = _other_run(found)
    return lookup_report(
        found.run.diagnosed,
        _outcome(found, title),
        found.new_errors,
        links=(Link(title, other.url),) if other.url else (),
        context=tuple(filter(None, [*_causes(found), _inputs(found), _suspect_line(found)])),
        next_step=_next_step(found),
        findings=tuple(_findings(found)),
        unread=(
            *found.run.unread,
            *(msgspec.structs.replace(one, source=f"the other run's {one.source}") for one in found.other.unread),
            *found.unread,
        ),
    )


def _other_run(found: RunDifference) -> str:
    ours, theirs = found.run.diagnosed.run, found.other.diagnosed.run
    parts = [_PICKS[found.pick] if found.pick or theirs.started else "the other run"]
    parts += [f"in {short_name(theirs)}"] if theirs.job and theirs.job != ours.job else []
    pulls = [pull.name if pull else "" for pull in (ours.pull, theirs.pull)]
    parts += [f"on {short_pull(pulls[1])}"] if pulls[1] and pulls[0] != pulls[1] else []
    parts += [f"of {datetime.fromtimestamp(theirs.started, UTC):%-d %b %H:%M} UTC"] if theirs.started else []
    return " ".join(parts)


def _outcome(found: RunDifference, other: str) -> str:
    ours, theirs = found.run.diagnosed.found, found.other.diagnosed.found
    if found.is_same_failure:
        alike = "with the same error as" if ours.failure.error and not found.new_errors else "the same way as"
        return f"It fails {alike} {other}."
    if not ours.has_failed:
        both = _ending(found.run) == _ending(found.other) == "passed"
        return (
            f"It passed, as did {other}." if both else f"It {_ending(found.run)}, and {other} {_ending(found.other)}."
        )
    step = ours.place.step
    if theirs.has_failed:
        there = f", which failed in {theirs.place.step}" if theirs.place.step not in ("", step) else ""
        return f"It fails differently from {other}{there}."
    if theirs.diagnosis.cause.kind != RunCause.PASSED:
        return f"It failed, and {other} {_ending(found.other)}."
    broke, new = found.tests.broke, found.tests.failed_new
    if broke:
        return f"{_tests(broke)} here, and passed in {other}."
    if new and found.other.tests:
        return f"{_tests(new)} here, and did not run in {other}."
    if step in found.steps.failed_new and found.other.steps:
        return f"Step {step} fails here, and did not run in {other}."
    return f"Step {step} fails here, and passed in {other}." if step else f"It fails, unlike {other}."


def _causes(found: RunDifference) -> list[str]:
    ours, theirs = found.run.diagnosed.found, found.other.diagnosed.found
    are_unlike = ours.has_failed and theirs.has_failed and not found.is_same_failure
    return [f"Here: {cause_in_brief(ours)}", f"There: {cause_in_brief(theirs)}"] if are_unlike else []


def _ending(run: RunProfile) -> str:
    return _ENDINGS.get(run.diagnosed.found.diagnosis.cause.kind, "left too little to judge")


def _tests(names: Sequence[str]) -> str:
    return f"{len(names):,} tests fail" if names[1:] else f'The test "{short_test_name(names[0], 120)}" fails'


def _inputs(found: RunDifference) -> str:
    """What went into the two runs."""
    changed, same = _changed_inputs(found)
    parts = [f"Changed: {'; '.join(changed)}." if changed else "", f"The same {listed(same, 4)}." if same else ""]
    return " ".join(filter(None, parts)) or "The two runs record no payload or commit to compare."


def _changed_inputs(found: RunDifference) -> tuple[list[str], list[str]]:
    ours, theirs = found.run.tested, found.other.tested
    pulls = {one.kind: _how_many(one) for one in found.between}
    is_one_pull = bool(ours.pull and theirs.pull and ours.pull.name == theirs.pull.name)
    heads = [pull.sha[:7] if pull and is_one_pull else "" for pull in (theirs.pull, ours.pull)]
    bases = [one.base_sha[:7] if ours.repo == theirs.repo else "" for one in (theirs, ours)]
    inputs = [
        ("payload", theirs.payload, ours.payload, pulls.get("payload", "")),
        ("PR commit", *heads, ""),
        ("base commit", *bases, pulls.get("base", "")),
        ("build cluster", theirs.cluster, ours.cluster, ""),
    ]
    known = [one for one in inputs if one[1] and one[2]]
    changed = [f"{name} {before} → {after}{note}" for name, before, after, note in known if before != after]
    own = [f"it tests {short_pull(ours.pull.name)}"] if ours.pull and not is_one_pull else []
    return [*own, *changed], [name for name, before, after, _ in known if before == after]


def _how_many(between: PullsBetween) -> str:
    pulls = f"{'' if between.is_whole else 'at least '}{counted(len(between.pulls), 'PR')}"
    return f", which is older by {pulls}" if between.is_reversed else f", which added {pulls}"


def _suspect_line(found: RunDifference) -> str:
    if not found.is_blamed:
        return ""
    return f"Probably {short_pull(found.suspects[0].change.pull)}: {'; '.join(reasons(found.suspects[0]))}."


def _next_step(found: RunDifference) -> str:
    ours, theirs = found.run, found.other
    if not ours.diagnosed.found.has_failed or theirs.diagnosed.found.diagnosis.cause.kind != RunCause.PASSED:
        return ""
    if found.is_blamed:
        pull = found.suspects[0].change.pull
        is_own = ours.tested.pull and pull == ours.tested.pull.name
        return "Fix the change." if is_own else f"Show this to the author of {short_pull(pull)}, or try its revert."
    same = _changed_inputs(found)[1]
    is_same_code = {"PR commit", "base commit"} <= set(same) if ours.tested.pull else "payload" in same
    if is_same_code and ours.tested.payload == theirs.tested.payload:
        return "The same code passed, so look for a flake or a change outside it, such as in CI's steps."
    return ""


def _findings(found: RunDifference) -> Iterator[Finding]:
    yield Finding("comparison", "More new errors", found.new_errors, _data(found), in_headline=True)
    theirs = found.other.diagnosed.found
    tests, steps, own_step = found.tests, found.steps, found.run.diagnosed.run.failed_step
    has_passed = not theirs.has_failed
    lists = [
        ("Tests that passed there and fail here", tests.broke if tests.broke[1:] or not has_passed else ()),
        ("Failed tests that did not run there", tests.failed_new if found.other.tests else ()),
        ("Tests that failed there and pass here", tests.fixed),
    ]
    for title, names in lists:
        if names:
            yield Finding("changed-tests", f"{title}:", details=_first(list(map(short_test_name, names)), MOST_LISTED))
    if counts := _counts(tests):
        yield Finding("changed-tests", counts)
    also = [name for name in (*steps.broke, *steps.failed_new) if name != own_step and found.other.steps]
    of_steps = [("Also failed here", also), ("Failed only there", steps.fixed), ("Ran only here", steps.added)]
    if details := [
        f"{title}: {listed(names)}." for title, names in (*of_steps, ("Did not run here", steps.gone)) if names
    ]:
        yield Finding("changed-steps", "Steps:", details=tuple(details))
    if moved := [*steps.moved[:MOST_LISTED], *tests.moved[:MOST_LISTED]]:
        yield Finding("durations", "Durations that moved:", details=tuple(map(_moved, moved)))
    yield from _pulls(found)


def _counts(tests: OutcomeChanges) -> str:
    parts = [
        f"{counted(len(tests.still_failing), 'test fails', 'tests fail')} in both" if tests.still_failing else "",
        f"{counted(len(tests.added), 'passing test')} ran only here" if tests.added else "",
        f"{counted(len(tests.gone), 'test')} ran only there" if tests.gone else "",
    ]
    return f"{listed(said)}." if (said := list(filter(None, parts))) else ""


def _pulls(found: RunDifference) -> Iterator[Finding]:
    if closest := [] if found.is_blamed else found.suspects:
        details = tuple(f"{short_pull(match.change.pull)}: {'; '.join(reasons(match))}." for match in closest)
        links = tuple(Link(short_pull(match.change.pull), match.change.url) for match in closest)
        yield Finding("suspects", "Not enough evidence to blame a PR. The closest:", details=details, links=links)
    for between in found.between:
        rank = {match.change.pull: place for place, match in enumerate(found.suspects)}
        pulls = sorted(between.pulls, key=lambda change: rank.get(change.pull, len(rank)))
        yield Finding(
            "pulls-between",
            f"Between the {'payloads' if between.kind == 'payload' else 'base commits'}",
            details=_first([f"{short_pull(one.pull)} {clip(one.title, 100)}" for one in pulls], MOST_PULLS),
            links=(Link("all changes", between.url),),
        )


def _moved(one: Moved) -> str:
    return f"{short_test_name(one.name, 100)}: {duration(one.before)} → {duration(one.after)}"


def _first(items: Sequence[str], most: int) -> tuple[str, ...]:
    return (*items[:most], f"and {len(items) - most:,} more") if len(items) > most + 1 else tuple(items)


def _data(found: RunDifference) -> dict[str, object]:
    def side(run: RunProfile) -> dict[str, object]:
        ran = {"id": run.diagnosed.run.id, "url": run.diagnosed.url, "category": run.diagnosed.found.diagnosis.category}
        return {**ran, **msgspec.to_builtins(run.tested)}

    def changes(record: OutcomeChanges) -> dict[str, object]:
        lists = msgspec.structs.asdict(record) | {"moved": [one._asdict() for one in record.moved]}
        return {name: {"count": len(items), "first": list(items[:MOST_IN_DATA])} for name, items in lists.items()}

    return {
        "run": side(found.run),
        "other": side(found.other),
        "same_failure": found.is_same_failure,
        "steps": changes(found.steps),
        "tests": changes(found.tests),
        "pulls": [change.pull for between in found.between for change in between.pulls],
        "suspects": [match.change.pull for match in found.suspects],
    }
