"""A person's report: the output that they quote is the evidence, and what they state decides the advice."""

import json
import re

import pytest

from bot.text.cleaning import from_slack
from tests.runs.samples import quotes

ERROR = "the widget volume has no free inodes and cannot be mounted"
AROUND = "The job failed with an error: it could not start because the deploy was denied."


@pytest.mark.parametrize(
    "text",
    [
        f"{AROUND}\n```\n{ERROR}\n```\n{AROUND}",
        f"{AROUND}\n{{code:none}}{ERROR}{{code}}",
        f"{AROUND}\n\n> {ERROR}\n\n{AROUND}",
        f"It keeps dying with `{ERROR}` and I could not find the error",
        from_slack(f"{AROUND} ```{ERROR}``` thanks"),
        f"**Reason for failure (if possible):**\n{ERROR}\n\n### Anything else that failed?",
    ],
    ids=["fenced", "jira", "quoted", "inline", "slack", "template"],
)
def test_quoted_output_outranks_the_words_around_it(paste, text):
    assert quotes(paste(text)) == [ERROR]


def test_a_hard_wrapped_error_is_rejoined(paste):
    wrapped = (
        'level=error msg="the widget operator could not render its configuration\n'
        "because the map widget-settings is required on this platform and was\n"
        'not found"'
    )
    assert quotes(paste(wrapped))[0].endswith("widget-settings is required on this platform and was not found")


LASTING, PASSING = "error: unknown flag: --zone", "error: read tcp 192.0.2.1:443: connection reset by peer"


@pytest.mark.parametrize(
    ("remark", "error", "advice"),
    [
        ("This job is flaky.", LASTING, "retest"),
        ("It failed three times in a row.", PASSING, "wait"),
        ("Since that merge the job is\nbroken:", PASSING, "wait"),
        ("### Which tests are flaking?\nall", LASTING, "retest"),
        ("### Since when has it been failing?\nMonday", PASSING, "wait"),
        ("Is this flaky?", LASTING, "wait"),
        ("This is not a flake.", PASSING, "wait"),
        ("We had a timeout last week, and a connection reset too.", LASTING, "wait"),
        ("My config file is missing a key, but that was fine before.", PASSING, "retest"),
    ],
)
def test_only_what_the_author_states_changes_the_advice(paste, remark, error, advice):
    assert paste(f"{remark}\n```\n{error}\n```")["retest"]["advice"] == advice


def test_a_template_with_no_output_names_its_test_and_guesses_nothing(paste):
    report = paste("### Which tests are flaking?\n- TestSync\n\n### Reason for failure (if possible)\n_No response_")
    assert (report["failed_tests"], quotes(report), report["verdict"]["confidence"]) == (["TestSync"], [], "unknown")
    assert report["retest"]["advice"] == "retest"


def test_four_in_five_labelled_reports_are_right(shared, paste):
    cases, right = json.loads((shared / "labelled/reports-in-prose.json").read_text()), 0
    for case in cases:
        report = paste(case["text"])
        seen = "\n".join([report["verdict"]["summary"], *quotes(report)[:1]])
        right += bool(re.search(case["evidence"], seen, re.I)) and report["retest"]["advice"] in case["advice"]
    assert right >= 0.8 * len(cases)
