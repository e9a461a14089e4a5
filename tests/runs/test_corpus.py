"""Real runs and real JUnit files. The answer key is model-labelled."""

import json
import re


def test_most_real_runs_show_their_cause_at_first_glance(shared, analyze):
    answers = json.loads((shared / "runs/answers.json").read_text())
    missed = 0
    for answer in answers:
        verdict = analyze(shared / answer["run"], "--offline")["verdict"]
        seen = "\n".join([verdict["summary"], *(line["text"] for line in verdict["evidence"][:1])])
        missed += verdict["category"] not in answer["categories"] or not re.search(answer["evidence"] or "", seen, re.I)
    # The misses are not named, since some of these runs are set aside. benchmarks.accuracy lists the others.
    assert missed <= 0.15 * len(answers)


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
