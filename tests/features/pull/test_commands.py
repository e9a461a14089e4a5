import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.pull.messages.commands import why_mistyped
from bot.features.pull.parsers.prow_commands import commands_in, mistyped_commands
from bot.features.pull.parsers.pull_title import parse_title
from bot.features.pull.parsers.tide import Tide, parse_tide


@pytest.fixture
def cases(shared):
    lists = json.loads((shared / "services/prow/command-matching-cases.json").read_text()).values()
    return [case for cases in lists if isinstance(cases, list) for case in cases]


def fired(body):
    """As the recorded cases put it: the only job is e2e-aws and one pattern does both lifecycle commands."""
    names = set()
    for command in commands_in(body):
        tests = {"all": "test-all", "e2e-aws": "test:e2e-aws"}
        names |= {tests[n] for n in command.test_names if n in tests} if command.name == "test" else {command.name}
    return sorted({"lifecycle" if name == "remove-lifecycle" else name for name in names})


def test_comments_fire_what_they_fire_in_prow(cases):
    expected = {case["body"]: sorted(case["fires"]) for case in cases if "body" in case}
    assert len(expected) == 52
    assert {body: fired(body) for body in expected} == expected


def test_titles_are_read_as_the_plugin_reads_them(cases):
    titles = [case for case in cases if "title" in case]
    assert len(titles) == 13
    for case in titles:
        title = parse_title(case["title"])
        assert case == {
            "title": case["title"],
            "issues": [{"key": key, "is_bug": key in title.bugs} for key in title.keys],
            "missing": title.missing,
            "no_jira": title.no_jira,
            "upstream_sync": title.upstream_sync,
        }


@pytest.mark.parametrize(
    ("body", "meant", "why"),
    [
        ("/lgtm thanks!", "lgtm", "alone on its line"),
        ("/lgtm, thanks", "lgtm", "alone on its line"),
        ("Nice.\r\n /lgtm\r\n", "lgtm", "does not start its line"),
        ("/lgmt", "lgtm", "misspelling"),
        ("/approved", "approve", "misspelling"),
        ("/retest-requried", "retest-required", "misspelling"),
        ("/Retest", "retest", "lower case"),
        ("/retest required", "retest-required", "hyphen"),
        ("/retest e2e-aws", "retest", "alone on its line"),
        ("`/retest`", "retest", "written as code"),
        ("```\n/retest\n```", "retest", "code block"),
        ("/test unit,lint", "test", "spaces"),
        ("/test ci/prow/unit", "test", "short name"),
        ("/jira refresh please", "jira-refresh", "alone on its line"),
        ("/hold cancel since QE is done", "hold-cancel", "places a hold"),
    ],
)
def test_near_misses_are_explained(body, meant, why):
    (mistyped,) = mistyped_commands(body)
    assert mistyped.meant.name == meant
    assert why in why_mistyped(mistyped)


@pytest.mark.parametrize(
    "body",
    [
        "/lgtm\n\nthanks",
        "> /lgtm thanks",
        "could you /lgtm this?",
        "Type\n`/retest`\nto rerun",
        "/retitle OCPBUGS-1: x",
        "/cc @someone",
        "/test unit, lint",
        "/test-manual-required",
        "/remove-approve",
        "/usr/bin/test failed",
        "    /jira refresh",
    ],
)
def test_talk_and_other_commands_are_not_near_misses(body):
    assert not mistyped_commands(body)


@given(st.lists(st.sampled_from(["/lgtm", "/hold", "/test a", " /jira refresh", "```", "<!--", "-->", "x\r", ""])))
def test_quoting_every_line_disarms_a_comment(lines):
    body = "\n".join(f"> {line}" for line in lines)
    assert not commands_in(body)
    assert not mistyped_commands(body)


@pytest.mark.parametrize(
    ("description", "tide"),
    [
        ("In merge pool.", Tide(in_pool=True)),
        ("Not mergeable. Retesting 9 jobs.", Tide(in_pool=True, retesting=True)),
        ("Not mergeable. Needs approved, lgtm labels.", Tide(needs=("approved", "lgtm"))),
        ("Not mergeable. Should not have do-not-merge/hold label.", Tide(forbids=("do-not-merge/hold",))),
        ("Not mergeable. Jobs ci/prow/a, ci/prow/b have not succeeded.", Tide(jobs=("ci/prow/a", "ci/prow/b"))),
        ("Not mergeable. PR has a merge conflict.", Tide(conflict=True)),
        ("Not mergeable. Needs a label OR Needs b label.", Tide(other="Needs a label OR Needs b label.")),
        ("Not mergeable.", Tide()),
    ],
)
def test_tide_is_understood(description, tide):
    assert parse_tide(description) == tide
