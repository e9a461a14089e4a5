import gzip

import pytest

from bot.formats.junit import TEXT_BUDGET, parse_junit, text_share

DEEP = 200_000
STATE = "apiVersion: config.openshift.io/v1\nkind: ClusterOperator\nstatus:\n  conditions: "


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("junit.xml", "<testsuites>" + "<testsuite>" * DEEP),
        ("junit.xml", '<testsuite><testcase name="a"><failure>' + "<a>" * DEEP),
        ("e2e-events.json", '{"items": [' + "[1," * DEEP),
        ("prowjob.json", '{"spec":' * DEEP),
        ("clusteroperators.yaml", STATE + "\n    " + "- " * DEEP),
        ("clusteroperators.yaml", STATE + "[" * DEEP),
    ],
    ids=["suites", "tags", "arrays", "objects", "block", "flow"],
)
def test_deep_nesting_is_named_as_the_reason(cli, tmp_path, name, text):
    (file := tmp_path / f"{name}.gz").write_bytes(gzip.compress(text.encode()))
    outcome = cli("analyze", file, "--offline")

    assert "nested too deeply" in outcome.err + outcome.out


def test_a_log_full_of_open_brackets_is_not_taken_for_nesting(analyze):
    log = "[INFO [step\n" * 5000 + "pkg/a.go:3:2: undefined: frobnicate\n"

    assert "frobnicate" in analyze("-", stdin=log)["verdict"]["summary"]


@pytest.mark.parametrize("failure", ["<failure>{}</failure>", '<failure message="{}"/>'])
def test_a_files_share_of_the_text_budget_keeps_every_test_and_the_first_ones_text(failure):
    cases = (f'<testcase name="t{number}">{failure.format("word " * 2000)}</testcase>' for number in range(500))
    junit = parse_junit([f"<testsuite>{''.join(cases)}</testsuite>".encode()], text_share(20))

    assert len(junit.having("failed")) == 500
    assert len(junit.cases[0].failure) == 9999
    assert sum(len(case.failure) for case in junit.cases) < 2.5 * TEXT_BUDGET / 20
