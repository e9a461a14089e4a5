from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.config.policy import Policy
from bot.features.followup.analysis.intents import INTENTS, Intent, intent_of
from bot.features.followup.analysis.lines import is_same_line, lines_around
from bot.routing.text import is_pasted

LINES = Path(__file__).with_name("phrasings.txt").read_text("utf-8").splitlines()
PHRASINGS = [line.split("\t") for line in LINES if not line.startswith("#")]


def test_everyday_phrasings_are_understood_and_none_is_taken_for_a_log():
    assert [(text, intent_of(text)) for wanted, text in PHRASINGS if (intent_of(text) or "other") != wanted] == []
    assert [text for _, text in PHRASINGS if is_pasted(text, Policy())] == []


def test_no_entry_takes_anothers_example():
    assert {term.name for term in INTENTS.terms} == set(Intent)
    assert [example for term in INTENTS.terms for example in term.examples if intent_of(example) != term.name] == []


@pytest.mark.parametrize(
    "text", ["don't file a bug", "this is not a dup of OCPBUGS-1", "is it tracked in OCPBUGS-1", "dup of OCPBUGS-1?"]
)
def test_a_doubt_or_a_refusal_is_no_order(text):
    assert intent_of(text) not in (Intent.KNOWN, Intent.FILE)


@pytest.mark.parametrize(
    ("text", "pasted"),
    [
        ("error: failed to push image: connection reset by peer, will retry", True),
        ("why does it say dial tcp 10.0.0.1:443: i/o timeout?", False),
        ("main.go:12:3: undefined: more", True),
    ],
)
def test_a_log_with_a_questions_word_is_still_a_log(text, pasted):
    assert is_pasted(text, Policy()) == pasted


@given(st.sampled_from(PHRASINGS), st.sampled_from([str.upper, str.title, "  {}\u00a0".format, "hey, {}".format]))
def test_case_spacing_and_a_greeting_change_nothing(phrasing, retyped):
    assert intent_of(retyped(phrasing[1]).strip()) == intent_of(phrasing[1])


def test_a_quote_is_found_without_its_timestamp_and_not_in_another_text():
    log = "\n".join([*(f"step {n}" for n in range(20)), "12:00:01 error: the disk is full", "exit 1"])

    assert lines_around("error: the disk is full", log)[-3:] == (
        "step 19",
        "12:00:01 error: the disk is full",
        "exit 1",
    )
    assert lines_around("error: no route to host", log) == ()
    assert is_same_line("error: the disk is fu…", "12:00:01 error: the disk is full")
    assert not is_same_line("error: the disk is gone", "error: the disk is full")
