import json
import time

import pytest

from handlers.demo import sample_runs
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL, USER, click, submission

SECRET = "ghp_" + "a1B2" * 9


@pytest.fixture
def correct(bot, slack):
    """Clicks "Wrong?" on the newest verdict and submits the form. Gives the form's errors, or what was said."""

    def send(user=USER, **entered):
        bot.send(clicked := click(slack, slack.posted(CHANNEL)[-1], "Wrong?", user))
        response = bot.send(submission(slack.views[clicked["trigger_id"]], user, **entered))
        return response.json["errors"] if response.text else slack.responses[clicked["trigger_id"]][-1]["text"]

    return send


@pytest.fixture
def later_link(gcs):
    started = time.time() - 2 * 3600
    return sample_runs.put_run(gcs, 9, started, sample_runs.no_lease(started))


def test_a_correction_shows_later_with_its_author_in_slack_only(
    bot, slack, jira, cli, correct, run_link, later_link, outage_link, database_url
):
    jira.add_issue("OCPBUGS-9")
    bot.ask(run_link)
    typed = f"<!channel> [~admin] pool is\ngone, token {SECRET}"
    assert "will show your correction" in correct("U0WISE", line=typed, advice="wait", bug="ocpbugs-9")
    bot.stop()
    bot.ask(later_link)
    bot.ask(outage_link)
    bot.hear(jira.add_issue("OCPBUGS-1", f"CI fails: {later_link}"))

    _, later, unrelated = slack.posted(CHANNEL)
    [comment] = jira.bot_comments("OCPBUGS-1")
    assert 'the cause is "<!channel> [~admin] pool is gone' in words_of(later)
    assert "a rerun will fail until something else changes; the bug is OCPBUGS-9." in words_of(later)
    assert "Corrected by <@U0WISE>" in later["blocks"][-1]["elements"][0]["text"]
    assert "<!channel>" not in later["text"]
    assert "orrected" not in json.dumps(unrelated)
    assert "the cause is another line, which was given in private; a rerun will fail" in comment["body"]
    assert "U0WISE" not in comment["body"]
    [entry] = map(json.loads, cli("feedback", "--json").out.splitlines())
    assert (entry["correction"]["advice"], entry["correction"]["bug"]) == ("wait", "OCPBUGS-9")
    assert SECRET not in json.dumps([slack.messages, comment, entry]) + cli("feedback").out


def test_a_line_that_the_public_run_prints_is_quoted_anywhere(bot, slack, jira, correct, gcs, later_link):
    started, line = time.time() - 4 * 3600, "the [aws] pool was retired on Monday"
    files = sample_runs.no_lease(started)
    files["build-log.txt"] = files["build-log.txt"].replace("\n", f"\nINFO[{sample_runs.stamp(started)}] {line}\n", 1)
    bot.ask(sample_runs.put_run(gcs, 7, started, files))
    assert "only in this conversation" not in correct(line=line)

    bot.ask(later_link, channel="C0OTHER")
    bot.hear(jira.add_issue("OCPBUGS-1", f"CI fails: {later_link}"))

    assert line in words_of(slack.posted("C0OTHER")[0])
    assert r"the \[aws\] pool was retired" in jira.bot_comments("OCPBUGS-1")[0]["body"]


def test_a_restricted_bug_is_not_named_by_a_correction(bot, slack, jira, correct, run_link, later_link):
    jira.add_issue("OCPBUGS-9", security={"name": "Embargoed"})
    bot.ask(run_link)
    assert "OCPBUGS-9 is restricted or does not exist" in correct(advice="wait", bug="OCPBUGS-9")
    bot.ask(later_link)

    later = words_of(slack.posted(CHANNEL)[-1])
    assert ("a reader corrected" in later, "OCPBUGS-9" in later) == (True, False)


def test_a_correction_is_keyed_anew_and_can_be_taken_back(bot, slack, correct, run_link, later_link, database_url):
    bot.ask(run_link)
    correct(advice="wait")
    bot.stage.worker.runtime.database.run("UPDATE triage_corrections SET failure_key = 'old', key_version = 1")
    bot.ask(later_link)
    assert "a reader corrected" in words_of(slack.posted(CHANNEL)[-1])

    bot.stage.worker.runtime.database.run("UPDATE triage_corrections SET at = at + 600")  # the clock is then set back
    assert "no earlier correction" in correct("U0OTHER", advice="right")
    bot.ask('error: failed to acquire lease for "aws-quota-slice": resources not found')
    assert "a reader corrected" not in words_of(slack.posted(CHANNEL)[-1])


def test_bad_entries_keep_the_form_open_and_a_vague_failure_is_said_to_be(bot, cli, correct):
    bot.ask("make: *** [Makefile:12: all] Error 1")

    assert list(correct()) == ["line"]
    assert list(correct(bug="the usual one")) == ["bug"]
    assert json.loads(cli("feedback", "--json").out)["correction"] is None
    assert "will not show on later verdicts" in correct(advice="retest")


def test_an_exported_case_fails_until_the_rules_learn_it(bot, cli, configure, correct, run_link, tmp_path):
    bot.ask(run_link)
    correct(line='failed to acquire lease for "aws-quota-slice"', advice="wait")
    assert "Wrote 1 case" in cli("feedback", "--export", tmp_path / "cases").out
    assert USER not in next((tmp_path / "cases").iterdir()).read_text()

    before = cli("feedback", "--replay", tmp_path / "cases")
    configure(
        """[[signatures]]
        name = "pool-retired"
        pattern = 'failed to acquire lease for "aws-quota-slice"'
        explanation = "The AWS pool is retired."
        category = "infrastructure"
        advice = "wait"
        example = 'failed to acquire lease for "aws-quota-slice"'
        """
    )
    after = [cli("feedback", "--replay", tmp_path / "cases", *options) for options in ([], ["--offline"])]

    assert (before.status, before.out.split(".json ")[1]) == (1, "It advises retest, not wait.\n")
    assert [(outcome.status, "from its excerpt" in outcome.out) for outcome in after] == [(0, False), (0, True)]


@pytest.mark.parametrize(("content", "said"), [("{", "is not a case"), ('{"kind": "triage", "text": "x"}', "nothing")])
def test_a_file_that_is_no_case_is_refused(cli, tmp_path, content, said):
    (tmp_path / "case.json").write_text(content)
    outcome = cli("feedback", "--replay", tmp_path)

    assert (outcome.status, said in outcome.err) == (2, True)
