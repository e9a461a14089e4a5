import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.formats.junit import parse_junit
from bot.model.errors import Unreadable
from tests.runs import samples as s
from tests.runs.samples import case, suite

FAILED, PASSED = case("a", "boom"), case("a")


@pytest.mark.parametrize(
    ("xml", "outcomes"),
    [
        (suite(FAILED), ["failed"]),
        (suite(FAILED, PASSED), ["flaky"]),
        (suite(PASSED, FAILED), ["flaky"]),
        (suite(FAILED, FAILED), ["failed"]),
        (suite(FAILED, PASSED, PASSED), ["flaky"]),
        (suite(FAILED, PASSED, PASSED, name="tests that share a name"), ["failed"]),
        (f"<testsuites>{suite(FAILED, name='upgrade')}{suite(PASSED)}</testsuites>", ["failed", "passed"]),
        (suite(suite(FAILED, name="inner"), PASSED), ["failed", "passed"]),
        (suite(case("a", "boom", lifecycle="informing")), ["informing"]),
        (suite(case("a", "*** NON-BLOCKING FAILURE: boom")), ["informing"]),
        (suite('<testcase name="a"><error message="boom"/></testcase>'), ["failed"]),
        (suite('<testcase name="a"><skipped/></testcase>'), ["skipped"]),
        (suite('<testcase name="a"><flakyFailure message="boom"/></testcase>'), ["flaky"]),
        ('<testsuite xmlns="urn:x"><testcase name="a"><failure/></testcase></testsuite>', ["failed"]),
    ],
)
def test_outcomes(xml, outcomes):
    assert [test.outcome for test in parse_junit([xml.encode()]).cases] == outcomes


@pytest.mark.parametrize(
    "raw",
    [
        b"\n  <?xml version='1.0'?>" + suite(case("a", "café")).encode(),
        suite(case("a", "café")).encode("utf-8-sig"),
        suite(case("a", "café")).encode("utf-16"),
        ("\ufeff" + suite(case("a", "\x1b[31mcafé\x1b[0m"))).encode("utf-16-be"),
        b"<?xml version='1.0' encoding='ISO-8859-1'?>" + suite(case("a", "café")).encode("latin-1"),
        suite(case("a", "\x1b[31mcafé\x1b[0m\x00")).encode(),
        suite(case("a", "@café")).replace("@", "&#x1B;[31m&#0;").encode(),
        suite('<testcase name="a"><failure message="café"/></testcase>').encode(),
    ],
)
def test_text_survives_encodings_and_control_characters(raw):
    assert parse_junit([raw]).cases[0].failure == "café"


@pytest.mark.parametrize(
    ("xml", "reason"),
    [
        (" \n", "empty"),
        ("not xml", "broken"),
        ('<!DOCTYPE testsuite [<!ENTITY a "aaaa">]><testsuite>&a;</testsuite>', "entities"),
    ],
)
def test_a_useless_file_is_refused(xml, reason):
    with pytest.raises(Unreadable, match=reason):
        parse_junit([xml.encode()])


@given(st.text(st.characters(codec="utf-8", categories=["L", "N", "P", "S"]), min_size=1), st.integers(1, 50))
def test_where_the_chunks_end_makes_no_difference(text, size):
    raw = suite(case("a", text), case("b")).encode()
    junit = parse_junit(raw[start : start + size] for start in range(0, len(raw), size))
    assert (junit.cases[0].failure, len(junit.cases)) == (text, 2)


def test_a_run_with_more_tests_than_fit_is_judged_on_the_first_and_says_so(triage):
    cases = (case(f"widget {number}", "error: no spare parts") for number in range(60_000))
    report = triage(s.failed_with(s.steps_log(("test", "openshift-e2e-test", "failed"))) | {s.E2E_JUNIT: suite(*cases)})

    assert report["verdict"]["summary"].startswith("no spare parts")
    assert 40_000 < len(report["failed_tests"]) < 60_000
    assert "more tests than the bot can hold" in report["unread"][0]["reason"]


def test_a_file_with_too_many_passes_is_not_called_passed(cli, tmp_path):
    (file := tmp_path / "junit.xml").write_text(suite(*(f'<testcase name="{n}"/>' for n in range(200_000))))
    outcome = cli("analyze", file, "--offline")

    assert (outcome.status, "more tests than the bot can hold" in outcome.err) == (1, True)
