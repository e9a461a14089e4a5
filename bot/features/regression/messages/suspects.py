"""The PRs that may have caused a regression, or why none can be named."""

from bot.changes.matching import ChangeMatch
from bot.features.regression.analysis.onset import PayloadChanges
from bot.features.regression.analysis.suspects import RegressionSuspects, SuspectsGap
from bot.messages.changes import reasons
from bot.model.evidence import Link
from bot.model.report import Finding
from bot.text.wording import clip, counted

_GAPS = {
    SuspectsGap.NO_ONSET: "the runs show no point at which it began",
    SuspectsGap.NO_GOOD_RUN: "no run passed before the failures, so there is no good payload to compare with",
    SuspectsGap.NO_BAD_PAYLOAD: "neither Sippy nor the first bad run's files say which payload it tested",
    SuspectsGap.NO_GOOD_PAYLOAD: "none of the last good runs is known to have tested an earlier payload of its stream",
    SuspectsGap.PAYLOAD_NOT_LISTED: "Sippy does not list the payload that the first bad run tested",
    SuspectsGap.PULLS_UNREAD: "Sippy's list of the payloads' PRs could not be read",
}


def pull_name(match: ChangeMatch) -> str:
    return match.change.pull.partition("/")[2]


def blame_sentence(found: RegressionSuspects | None) -> str:
    return f"Probably {pull_name(found.blamed)}: {reasons(found.blamed)[0]}." if found and found.blamed else ""


def suspects_finding(found: RegressionSuspects) -> Finding:
    suspects = [
        {"pull": match.change.pull, "blamed": match == found.blamed, "reasons": reasons(match)}
        for match in found.matches
    ]
    ranked = dict.fromkeys([*(match.change.pull for match in found.matches), *found.candidates])
    data = {"pulls": [f"https://github.com/{pull.replace('#', '/pull/')}" for pull in ranked], "suspects": suspects}
    if not found.changes:
        why = _GAPS[found.gap or SuspectsGap.NO_ONSET]
        return Finding("regression-suspects", f"No suspect PRs can be named: {why}.", data=data, topic="suspect")
    details = tuple(
        f"{pull_name(match)} ({clip(match.change.title, 80)}): {'; '.join(reasons(match))}".replace(" ()", "", 1)
        for match in found.matches
    )
    links = [Link(pull_name(match), match.change.url) for match in found.matches]
    if len(found.candidates) > len(found.matches):
        links += (Link(f"all PRs in {tag}", url) for tag, url in found.pages.items())
    return Finding(
        "regression-suspects", _summary(found, _span(found.changes)), (), data, details, tuple(links), topic="suspect"
    )


def _summary(found: RegressionSuspects, span: str) -> str:
    if not found.candidates:
        return f"Sippy lists no PR in {span}. The cause may be earlier, or in the job's configuration or the cloud."
    entered = f"{counted(len(found.candidates), 'PR')} entered {span}."
    if found.matches:
        return f"{entered} {'The evidence points to the first of these' if found.blamed else 'Suspects, not proof'}:"
    if found.unread:
        return f"{entered} Nothing ties one to this failure, but the files of {found.unread:,} could not be read."
    return f"{entered} Nothing ties one to this failure, which does not clear them."


def _span(changes: PayloadChanges) -> str:
    read = len(changes.payloads) - changes.skipped
    several = f"{'last ' * bool(changes.skipped)}{read} payloads" if read > 1 else "payload"
    return f"the {several} after {changes.good_payload}"
