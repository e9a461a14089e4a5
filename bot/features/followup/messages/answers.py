"""The answer to each question about a verdict. Its first line is the answer, and the rest is what that rests on."""

from collections.abc import Sequence
from datetime import UTC, datetime

from bot.failures.names import short_test_name
from bot.failures.owners import component_of
from bot.features.followup.analysis.blame import Blame, blame_of
from bot.features.followup.records import Surroundings, diagnosis_of
from bot.model.diagnosis import Action, Confidence, Diagnosis, Side
from bot.model.evidence import Evidence, Link
from bot.model.report import Finding, Report, Topic
from bot.render.outline import OutlineLine, Paragraph, Span, bullet, line, link
from bot.runs.records import RunCause
from bot.text.wording import clip, counted, sentence

MOST_FINDINGS = 4
MOST_TESTS = 20
MOST_ERRORS = 5
# So many lines of this length fit in one of Slack's spans.
LINES_A_QUOTE = 6
LINE_LENGTH = 195

_NO_GROUNDS: tuple[Topic, ...] = ("aside", "second-reader", "ruled-out", "suspect")
_NOTHING_FAILED = ("passed", "running", "merged", "closed", "no-regression")

_HOW_SURE: dict[Confidence, str] = {
    "proven": "Proven.",
    "likely": "Likely, not proven.",
    "unknown": "The bot is not sure.",
}
_BY_CAUSE: dict[str, str] = {
    RunCause.SIGNATURE: "This line matches the known failure {rule}.",
    RunCause.ERROR: "Of the errors in {text}, this one best explains the failure.",
    RunCause.UNEXPLAINED: "No line in {text} states a cause.",
    RunCause.NO_OUTPUT: "The step that failed printed nothing.",
    RunCause.TIME_LIMIT: "The job was stopped at its time limit.",
    RunCause.POD_LOST: "The step's pod was lost before it could finish.",
    RunCause.FAILED_IN_CHILDREN: "The test failed in too many of the runs that this job aggregates.",
    RunCause.TOO_FEW_CHILDREN: "Too few of the runs that this job aggregates gave results.",
}
_BY_SUBJECT = {
    "pull": "It goes by the PR's state on GitHub and the logs of its failed jobs.",
    "history": "It compares each test's newest runs with its earlier ones.",
    "payload": "It groups the failed blocking jobs by their errors, and compares them with earlier payloads.",
}
_COUNTS = "It compares the test's failures in the sample with those in the base."
_BLAME: dict[Blame, str] = {
    "yes": "Yes.",
    "probably": "Probably.",
    "possibly": "Possibly.",
    "probably-not": "Probably not.",
    "no": "No.",
    "unknown": "The bot cannot tell.",
}
_SIDES: dict[Side, str] = {
    "change": "The error is of a kind that the change under test causes.",
    "ci": "It failed in the CI system or a service that CI uses.",
    "test": "The fault is in the test itself.",
    "product": "It failed in the product, which a change can break.",
    "unknown": "",
}
_OWNERS: dict[Side, str] = {
    "change": "The author of the change under test.",
    "ci": "Those who run CI, or the service that the error names.",
    "test": "The test's owners, whom its name does not give.",
    "product": "A product team, but nothing in the error says which.",
    "unknown": "The bot cannot tell: it found no operator or test tag that points to one team.",
}
_RERUN: dict[Action, str] = {
    "retest": "Yes.",
    "wait": "Not yet.",
    "fix": "No, a fix must come first.",
    "override": "No, a rerun will fail too.",
    "none": "The bot has no rerun to suggest.",
}


def why(report: Report) -> Paragraph:
    diagnosis, quotes = diagnosis_of(report), report.verdict.evidence[:1]
    basis, is_a_log = _basis(report, diagnosis), diagnosis.cause.kind in _BY_CAUSE or report.subject.kind == "run"
    grounds = [] if is_a_log else [finding for finding in report.findings if finding.topic not in _NO_GROUNDS]
    return [
        _lead(_HOW_SURE[diagnosis.confidence], basis or report.verdict.summary),
        *map(_quoted, quotes),
        *(line(finding.summary) for finding in report.about("second-reader")),
        *_again(grounds, quotes),
        *map(line, report.context if is_a_log else ()),
        *_titled("Ruled out", [finding.summary for finding in report.about("ruled-out")]),
        *_titled("Not checked", [f"{item.source}: {sentence(item.reason)}" for item in report.unread[:MOST_FINDINGS]]),
    ]


def more(report: Report, around: Surroundings) -> Paragraph:
    diagnosis = diagnosis_of(report)
    tests = report.failed_tests or [test for failure in diagnosis.failures for test in failure.tests]
    names = [short_test_name(test, 160) for test in tests[1 : 1 + MOST_TESTS]]
    names += [f"and {len(tests) - 1 - MOST_TESTS:,} more"] if len(tests) > 1 + MOST_TESTS else []
    errors = [clip(failure.error, 250) for failure in diagnosis.other_failures if failure.error][:MOST_ERRORS]
    others = [*_titled("Other errors", errors), *_titled("Other failed tests", names)]
    return [
        *_surroundings(report, around),
        *(others or ([line("No other test failed.")] if report.failed_tests else [])),
    ]


def mine(report: Report) -> Paragraph:
    diagnosis, suspects = diagnosis_of(report), _suspects(report)
    if diagnosis.category in _NOTHING_FAILED:
        return _nothing_failed(report)
    if (
        report.subject.kind in ("history", "payload")
        or _is_a_regression(report)
        or (report.run and not report.run.pull)
    ):
        known = "These merged changes are suspects:" if suspects else "It has no suspect among the merged changes."
        return [_lead("The bot cannot tell, since this is not about one PR.", known), *suspects]
    blame = blame_of(diagnosis)
    if report.subject.kind == "pull" and len(jobs := report.about("failed-job")) != 1:
        opening = ("It depends on the job.", "") if jobs else ("No job has failed.", report.verdict.summary)
        return [_lead(*opening), *_again(jobs, quoted=False)]
    side = _SIDES[diagnosis.owner.side] if (diagnosis.owner.side == "change") == (blame in ("yes", "probably")) else ""
    facts = " ".join([side, *report.context]).strip()
    lines = [_lead(_BLAME[blame], facts), *suspects, *_again(report.about("other-runs"))]
    if blame == "unknown" and not report.run and report.subject.kind != "pull":
        return [*lines, line("Give the run's Prow link, and it will look for this error on other PRs.")]
    return [*lines, *_next(report)] if blame in ("unknown", "possibly") or not facts else lines


def whose(report: Report) -> Paragraph:
    diagnosis, suspects = diagnosis_of(report), _suspects(report)
    if diagnosis.category in _NOTHING_FAILED:
        return _nothing_failed(report)
    if report.payload and suspects:
        return [line(Span("Start with the authors of these PRs:", "bold")), *suspects]
    named = component_of(diagnosis.cause.failure)
    team = diagnosis.owner.component or (named.name if named else "")
    if blame_of(diagnosis) in ("yes", "probably"):
        return [_lead(_OWNERS["change"], f"{team} can help." if team else ""), *suspects]
    if stated := report.about("owner"):
        return [*_again(stated), *suspects]
    if team:
        by_tag = named and named.name == team and not named.operator
        return [
            _lead(
                f"Probably {team}.",
                "That is by the test's tag, and a test may only be the messenger." if by_tag else "",
            ),
            *suspects,
        ]
    side = "ci" if diagnosis.category == "infrastructure" else diagnosis.owner.side
    return [line(_OWNERS[side]), *suspects]


def since(report: Report, others: Sequence[tuple[float, str, str]] | None) -> Paragraph:
    """`others` are the time, job and link of other runs with its failure, oldest first, or None if it has no key."""
    if diagnosis_of(report).category in _NOTHING_FAILED:
        return _nothing_failed(report)
    if report.payload and report.payload.causes:
        causes = report.payload.causes[:MOST_FINDINGS]
        return [
            _lead(f"Since {c.first_payload}:" if c.first_payload else "Start not found:", c.summary) for c in causes
        ]
    compared = report.about("other-runs", "track-record")
    known = [*(map(line, report.context) if compared else ()), *_again([*report.about("onset"), *compared])]
    if others:
        first, _, url = others[0]
        jobs = counted(len({job for _, job, _ in others}), "job")
        seen = f"The bot has met this failure in {counted(len(others), 'other run')} of {jobs}, first on "
        return [*known, line(seen, Span(_moment(first), url=url or None), ".")]
    if known:
        return known
    if others is None:
        return [_lead("The bot cannot tell.", "The verdict has no one error that is specific enough to look for.")]
    unseen = "It has met this failure in no other run, but it knows only the runs that it has read."
    return [_lead("The bot cannot tell.", unseen), *map(line, report.context if report.run else ())]


def retest(report: Report) -> Paragraph:
    advice = report.retest
    if advice.advice == "none" and report.run and not report.run.pull:
        return [_lead("There is no PR on which to retest this run.", _step(report))]
    command = [Span(" "), Span(advice.command, "code"), Span(" ·")] if advice.command else []
    return [line(Span(_RERUN[advice.advice], "bold"), *command, f" {_step(report)}".rstrip())]


def unchanged(report: Report) -> Paragraph:
    facts = [report.verdict.summary] if report.subject.kind == "history" or _is_a_regression(report) else []
    return [_lead("The verdict is the same.", " ".join([*facts, *report.context])), *_next(report)]


def _basis(report: Report, diagnosis: Diagnosis) -> str:
    if _is_a_regression(report):
        return _COUNTS
    if diagnosis.chosen_by == "model":
        return "A model pointed at this line, and the bot copied it from the log."
    if report.subject.kind in _BY_SUBJECT:
        return _BY_SUBJECT[report.subject.kind]
    failure = diagnosis.cause.failure
    text = f"the output of {failure.place.step}" if failure.place.step else "the log"
    text = "the failed test's output" if failure.tests and report.failed_tests else text
    return _BY_CAUSE.get(diagnosis.cause.kind, "").format(rule=diagnosis.cause.rule, text=text)


def _is_a_regression(report: Report) -> bool:
    return report.subject.kind == "regression" or bool(report.regression_state)


def _surroundings(report: Report, around: Surroundings) -> Paragraph:
    if not (quote := around.quote):
        if report.subject.kind in ("text", "file", "bug", "issue"):
            return [line("The bot has only the text that it was given. Give the run's Prow link for more.")]
        return [line("The verdict quotes no run's log, so there are no lines to show.")]
    if around.unread:
        return [line(f"Could not read {around.unread.source}: {sentence(around.unread.reason)}")]
    source = Span(quote.source, url=quote.url)
    if len(around.lines) < 2:
        return [
            line(
                "The quote is the whole message in " if around.lines else "The bot found no more lines in ", source, "."
            )
        ]
    cut = [text if len(text) <= LINE_LENGTH else text[: LINE_LENGTH - 1] + "…" for text in around.lines]
    blocks = ("\n".join(cut[start : start + LINES_A_QUOTE]) for start in range(0, len(cut), LINES_A_QUOTE))
    return [line("Around the quote, in ", source, ":"), *(_quoted(Evidence(block, "")) for block in blocks)]


def _nothing_failed(report: Report) -> Paragraph:
    return [_lead("The verdict found no failure to ask that about.", report.verdict.summary)]


def _suspects(report: Report) -> Paragraph:
    pulls = {one.pull: one for cause in (report.payload.causes if report.payload else ()) for one in cause.suspects}
    ranked = sorted(pulls.values(), key=lambda one: not one.blamed)[:MOST_FINDINGS]
    named = [
        bullet(f"{'Probably' if one.blamed else 'Possibly'} {one.pull}: {' '.join(map(sentence, one.reasons))}")
        for one in ranked
    ]
    return [*named, *_again(report.about("suspect"))]


def _again(findings: Sequence[Finding], shown: Sequence[Evidence] = (), quoted: bool = True) -> Paragraph:
    """The findings as they were worded, each with at most one quote."""
    lines = []
    for finding in findings[:MOST_FINDINGS]:
        lines += [line(finding.summary, *_links(finding.links)), *map(bullet, finding.details[:MOST_FINDINGS])]
        lines += [_quoted(quote) for quote in finding.evidence[:1] if quoted and quote not in shown]
    return lines


def _links(links: Sequence[Link]) -> list[Span]:
    return [span for target in links for span in (Span(" · ", "faint"), link(target))]


def _quoted(quote: Evidence) -> OutlineLine:
    return OutlineLine((Span(quote.text), Span(quote.source if quote.url else "", "faint", quote.url)), "quote")


def _lead(answer: str, reason: str) -> OutlineLine:
    return line(Span(answer, "bold"), f" {reason}".rstrip())


def _titled(title: str, items: Sequence[str]) -> Paragraph:
    return [line(Span(title, "bold")), *map(bullet, items)] if items else []


def _step(report: Report) -> str:
    return sentence(report.next_step or report.retest.reason)


def _next(report: Report) -> Paragraph:
    command = [Span(report.retest.command, "code"), Span(" · ")] if report.retest.command else []
    return [line(Span("Next: ", "bold"), *command, _step(report))] if _step(report) else []


def _moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%-d %b %H:%M} UTC"
