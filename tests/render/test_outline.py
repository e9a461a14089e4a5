import pytest

from bot.model.report import Finding, Report, Verdict
from bot.render.outline import detail, headline

VERDICT = Verdict("test", "The pod was deleted, so test-a failed.")


def lines(report):
    return ["".join(span.text for span in line.spans) for paragraph in detail(report) for line in paragraph]


@pytest.mark.parametrize(
    ("finding", "shown"),
    [
        (Finding("rule", "In other words.", in_headline=True), []),
        (Finding("rule", "In other words.", details=("more",), in_headline=True), ["In other words.", "more"]),
        (Finding("rule", VERDICT.summary), [VERDICT.summary]),
    ],
)
def test_a_finding_is_left_out_only_if_marked_and_with_nothing_to_add(finding, shown):
    assert lines(Report(VERDICT, findings=(finding,))) == shown


@pytest.mark.parametrize(
    ("tests", "named", "shown"),
    [
        (("test-b",), 1, []),
        (("test-a",), 0, ["1 blocking failure", "test-a"]),
        (("test-a", "test-b"), 1, ["1 more blocking failure", "test-b"]),
    ],
)
def test_failed_tests_are_listed_unless_the_headline_names_them(tests, named, shown):
    assert lines(Report(VERDICT, failed_tests=tests, tests_named=named)) == shown


@pytest.mark.parametrize(
    ("category", "shown"), [("unknown", ["It broke. · likely"]), ("build", ["It broke.", "build failure, likely"])]
)
def test_the_confidence_is_never_alone_on_a_line(category, shown):
    report = Report(Verdict(category, "It broke.", confidence="likely"))
    assert ["".join(span.text for span in line.spans) for line in headline(report)] == shown
