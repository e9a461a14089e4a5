import json
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.regression.answer import is_regression
from bot.features.regression.pasted import analyze_regression_text
from bot.model.errors import BadRequest
from tests.features.regression.forms import (
    BASE,
    BLOCKS,
    FORMS,
    LINK,
    SAMPLE,
    SIPPY,
    TEST,
    TESTS,
    VIEW_LINK,
    WITH_COUNTS,
)


def without_links(text):
    return re.sub(r"https://[^\s\]]+", "", re.sub(r"\[([^\[\]|]+)\|https://[^\]]+\]", r"\1", text))


def rendered(text):
    """What copying the bug from a browser gives."""
    text = re.sub(r"\{panel:title=([^|}]+)[^}]*\}", r"\1", without_links(text))
    return re.sub(r"\*|h\d\. |\{panel\}", "", re.sub(r"\{code[^}]*\}", "\n", text))


def wrapped(text):
    lines = without_links(text).split("\n")
    return "\n".join(textwrap.fill(line, 72, break_on_hyphens=False) if "{" not in line else line for line in lines)


EDITS = {
    "as written": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "nbsp": lambda text: without_links(text).replace(" ", "\xa0"),
    "bom and curly quotes": lambda text: "\ufeff" + text.replace('"cluster.local"', "“cluster.local”"),
    "upper case": lambda text: re.sub(r"(?m)^[*A-Z][^:\[{]{3,70}:", lambda label: label[0].upper(), text),
    "lower case": lambda text: re.sub(r"(?m)^[*A-Z][^:\[{]{3,70}:", lambda label: label[0].lower(), text),
    "commas": lambda text: text.replace("1180", "1,180"),
    "dots": lambda text: re.sub("1,?180", "1.180", text).replace(".00%", ",00%"),
    "narrow spaces": lambda text: re.sub("1,?180", "1\u202f180", text),
    "indented": lambda text: textwrap.indent(text, "    "),
    "quoted": lambda text: textwrap.indent(text, "> ", lambda _: True),
    "fenced": lambda text: f"```\n{rendered(text)}\n```",
    "in a code block": lambda text: f"{{noformat}}\n{text}\n{{noformat}}",
    "markdown": lambda text: re.sub(r"\{code[^}]*\}", "\n```\n", without_links(text)).replace("*", "**"),
    "rendered": rendered,
    "rendered without gaps": lambda text: re.sub(r"\n\s*\n", "\n", rendered(text)),
    "double spaced": lambda text: without_links(text).replace("\n", "\n \n"),
    "wrapped": wrapped,
    "bold bullets": lambda text: re.sub(r"(?m)^(Successes|Failures|Flakes):", r"* *\1:*", text),
    "with notes": lambda text: f"[DNS] test regressed\n\nSeen twice.\n\n{text}\n\nFailures: 99 in another job.",
}


def regressions(report):
    return [finding["data"] for finding in report["findings"] if finding["rule"] == "regression"]


@pytest.fixture
def read(cli):
    def run(text):
        outcome = cli("regression", "-", "--offline", "--json", stdin=text)
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    return run


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same_however_it_was_pasted(read, form, edit):
    found = regressions(read(EDITS[edit](FORMS[form])))
    assert tuple(data["test"] for data in found) == TESTS[form]
    expected = (SAMPLE, BASE, -400) if form in WITH_COUNTS else (None, None, None)
    assert (found[0]["sample"], found[0]["base"], found[0]["status"]) == expected


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_recognised_and_consistent(analyze, form):
    report = analyze("-", "--offline", stdin=FORMS[form])
    assert is_regression(FORMS[form])
    assert {finding["rule"] for finding in report["findings"]} == {"regression"}


def test_the_daemonset_bug(analyze, shared):
    report = analyze(shared / "cases/daemonset-surge-bug.txt", "--offline")
    assert report["context"][0].endswith(
        "Probably real, on thin evidence. 3 of 30 runs failed, against 0 of 83 in 4.15 (p = 0.017, Sippy's 98.27%). "
        "One failure fewer would clear it."
    )
    assert regressions(report)[0]["failure_rate_interval"] == pytest.approx([0.021, 0.265], abs=0.001)


@pytest.mark.parametrize(
    "statistics",
    [
        " ".join(BLOCKS.split()),
        "\n\n".join(reversed(BLOCKS.split("\n\n"))),
        BLOCKS.replace(": ", ":\n"),
        "|| ||Sample||Base||\n|Successes|33|1,180|\n|Failures|6|12|\n|Flakes|1|8|",
        "| Side | Successes | Failures | Flakes |\n|---|---|---|---|\n|Sample|33|6|1|\n|Base|1180|12|8|",
        "Sample (4.22):\n- Passes: 33\n- Failures: 6\n- Flakes: 1\nBaseline: passes 1180, failures 12, flakes 8",
    ],
)
def test_statistics_in_other_layouts(read, statistics):
    (found,) = regressions(read(FORMS["E"].replace(BLOCKS, statistics)))
    assert (found["sample"], found["base"]) == (SAMPLE, BASE)


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        (TEST.replace("[", "\\[").replace("]", "\\]"), TEST),
        (TEST[:40], TEST),
        (f"{TEST}. Seen twice this week", TEST),
        (TEST.upper(), TEST),
        ("[sig-node] a test that the bug was cloned for", "[sig-node] a test that the bug was cloned for"),
    ],
)
def test_the_link_gives_the_exact_name_unless_it_is_another_tests(read, edited, expected):
    assert regressions(read(FORMS["B"].replace(TEST, edited)))[0]["test"] == expected


def test_two_pasted_bugs_are_judged_apart_and_the_clearer_leads(read):
    weaker = without_links(FORMS["C"]).replace(TEST, "other test").replace("Failures: 6", "Failures: 1")
    first, second = regressions(read(f"{weaker}\n\n{FORMS['E']}"))
    assert (first["test"], first["status"], second["test"], second["status"]) == (TEST, -400, "other test", 0)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Failures: 6", "Failures: 16", "give a success rate of 68.00%, not the stated 85.00%"),
        ("Success Rate: 99.00%", "Success Rate: 100.00%", "The base's counts"),
        ("regression: 100.00%", "regression: 96.10%", "Sippy would print 100.00%, not 96.10%"),
        ("Failures: 6", "Failures: six", "The sample has no readable number of failures"),
        ("Failures: 6", "Failures: -6", "The sample has no readable number of failures"),
        ("Successes: 1180", "Successes: 999999999999", "The base has more than 10,000,000 results"),
    ],
)
def test_numbers_that_do_not_add_up_are_called_out(read, old, new, words):
    report = read(FORMS["C"].replace(old, new))
    (finding,) = (finding for finding in report["findings"] if finding["rule"] == "regression-counts")
    assert words in " ".join(finding["details"])
    assert report["context"] == [finding["summary"]]
    assert report["verdict"]["confidence"] != "proven"


def test_sippys_inflated_probability_is_explained(read):
    text = (
        "Fishers Exact probability of a regression: 99.98%.\n"
        "Sample Release: 4.16\nSuccesses: 27\nFailures: 3\nBase Release: 4.15\nSuccesses: 83\nFailures: 0"
    )
    (finding,) = read(text)["findings"]
    assert "The 99.98% in the description overstates it" in finding["details"][-1]
    assert "98.27%" in finding["details"][-1]


def test_a_new_test_is_judged_against_its_required_pass_rate(read):
    report = read(
        "Component Readiness has found a potential regression in the following test:\n{code}new test{code}\n"
        "Test has a 94.00% pass rate, but 95.00% is required.\n"
        "Sample (being evaluated) Release: 4.22\nSuccesses: 47\nFailures: 3\nFlakes: 0\n  Insufficient pass rate"
    )
    assert regressions(report)[0]["status"] == -400
    assert report["verdict"]["summary"].startswith("Could be chance, though Sippy's rule flags it.")
    assert report["suggestions"] == []


def test_the_links_settings_are_used(read):
    assert regressions(read(FORMS["E"].replace("minFail=3", "minFail=7")))[0]["status"] == 0
    strict = FORMS["E"].replace("minFail=3", "minFail=7&flakeAsFailure=1")
    assert regressions(read(strict))[0]["status"] == -500


def test_labels_and_component_come_with_reasons(read):
    suggestions = read(FORMS["E"])["suggestions"]
    assert [s["action"] for s in suggestions] == ["label component-regression", "component Networking / DNS"]
    assert all(s["target"] == "jira" and s["reason"] for s in suggestions)


@pytest.mark.parametrize(
    "text",
    [
        "33/6/1 1180/12/8",
        "33/6/1 vs 1,180/12/8",
        "`33/6/1, 1 180/12/8`",
        "base: 1180/12/8\nsample: 33 / 6 / 1",
        "--sample 33/6/1 --base 1180/12/8",
        "> 33/6/1\n> 1180/12/8",
    ],
)
def test_bare_counts(read, text):
    (found,) = regressions(read(text))
    assert (found["sample"], found["base"]) == (SAMPLE, BASE)


def test_counts_in_words_and_counts_whose_digits_could_run_together(read):
    for text in ("2 of 30 runs failed, against 0 of 830", "28/2/0 830/0/0"):
        assert regressions(read(text))[0]["base"] == {"successes": 830, "failures": 0, "flakes": 0}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "The test is failing: see the log",
        "Is this a regression? Successes: 3",
        "On 12/25/2026 the job failed",
        "12/25/2026",
        "27 of 30",
        f"The board is at {VIEW_LINK}",
    ],
)
def test_other_text_is_not_a_regression(text):
    assert analyze_regression_text(text) is None
    assert not is_regression(text)


@pytest.mark.parametrize("link", [LINK, f"{SIPPY}/component_readiness/triages/7"])
def test_a_link_alone_is_worth_asking_sippy_about(link):
    assert is_regression(f"See [this|{link}].")


@given(st.sampled_from(list(FORMS.values())), st.data())
def test_no_edit_breaks_the_reader(text, data):
    pieces = text.split(" ")
    scraps = st.sampled_from(["", "\n", "|", "{code}", "0", "Failures: 0", "Successes: 0", "Sample:", "100%", "\t\t"])
    for index in data.draw(st.lists(st.integers(0, len(pieces) - 1), max_size=25)):
        pieces[index] = data.draw(scraps | st.text(max_size=5))
    try:
        report = analyze_regression_text(" ".join(pieces))
    except BadRequest:
        return
    assert report is None or report.verdict.summary


@pytest.mark.parametrize(
    ("arguments", "status", "opening"),
    [
        ("27/3/0 --base 83/0/0", -400, "Probably real, on thin evidence."),
        ("20/10/0 --base 83/0/0", -500, "A real regression."),
        ("96/4/0 --base 400/0/0", 0, "Probably real. Sippy's rule does not flag it."),
        ("96/4/0 --base 400/0/0 --pity 3", -400, "Probably real. 4 of 100"),
        ("28/2/0 --base 200/0/0", 0, "Too early to call."),
        ("27/3/0 --base 80/3/0", 0, "No regression shown."),
        ("97/3/0 --base 50/50/0", 300, "No regression: it passes more often"),
        ("20/0/10 --base 83/0/0", 0, "Not failing more, but flakier"),
        ("20/0/10 --base 83/0/0 --flake-as-failure", -500, "A real regression."),
        ("0/0/0 --base 83/0/0", -100, "The sample has no runs"),
        ("5/5/0", 100, "5 of 10 runs failed, but with no base"),
        (
            "5/5/0 --pass-rate-new-tests 95",
            -500,
            "A real regression. 5 of 10 runs failed, where a new test may fail 5%",
        ),
        ("0/5000000/0 --base 9,000,000/0/0", -500, "A real regression."),
    ],
)
def test_the_command_gives_sippys_decision_beside_ours(cli, arguments, status, opening):
    report = json.loads(cli("regression", "--json", "--sample", *arguments.split()).out)
    assert regressions(report)[0]["status"] == status
    assert report["verdict"]["summary"].startswith(opening)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "Give either"),
        ("--base 83/0/0", "Give either"),
        ("--sample 27/3", "successes/failures/flakes"),
        ("--sample 27/-3/0", "successes/failures/flakes"),
        ("--sample 27.5/3/0", "successes/failures/flakes"),
        ("--sample 99999999999/3/0", "more than the 10,000,000 results"),
        ("--sample 27/3/0 --confidence 101", "from 0 to 100"),
        ("3/30 vs 0/83", "successes/failures/flakes"),
        ("40 of 30 failed", "more failures than runs"),
        ("https://example.com/x", "Give a Sippy link"),
        ("some test --fixed-at yesterday", "--fixed-at must be"),
    ],
)
def test_a_wrong_call_says_what_to_give(cli, arguments, words):
    outcome = cli("regression", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert words in outcome.err
