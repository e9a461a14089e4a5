"""Real runs and real JUnit files. The answer key is model-labelled."""

import json
import re

import pytest


@pytest.mark.parametrize("builtin", ["true", "false"])
def test_nine_in_ten_real_runs_get_the_right_category_and_line(shared, analyze, configure, builtin):
    configure(f"builtin_signatures = {builtin}")
    answers = json.loads((shared / "corpus/answers.json").read_text())
    missed = []
    for answer in answers:
        verdict = analyze(shared / "corpus/runs" / answer["run"], "--offline")["verdict"]
        headline = "\n".join([verdict["summary"], *(line["text"] for line in verdict["evidence"])])
        if verdict["category"] not in answer["categories"] or not re.search(answer["evidence"] or "", headline, re.I):
            missed.append(answer["run"])
    assert len(missed) <= len(answers) / 10, missed


def test_real_prowjobs_name_their_runs(shared, analyze):
    for prowjob in (shared / "corpus/runs").rglob("prowjob.json"):
        spec, run = json.loads(prowjob.read_text())["spec"], analyze(prowjob.parent, "--offline")["run"]
        assert (run["job"], run["type"], run["rerun_command"]) == (spec["job"], spec["type"], spec.get("rerun_command"))


def test_every_junit_dialect_gives_a_report_or_a_clear_message(shared, cli):
    refused = []
    for file in sorted((shared / "corpus/junit").iterdir()):
        outcome = cli("analyze", file, "--offline", "--json")
        if outcome.status:
            refused.append((file.name, "cut short" in outcome.err))
        else:
            assert json.loads(outcome.out)["verdict"]["category"] in ("test", "build", "passed"), file.name
    assert refused == [("pytest-truncated.xml", True)]
