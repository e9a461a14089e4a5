from importlib.resources import files

import pytest

KEY = "OCPBUGS-1"
STAFF = {"type": "group", "value": "Red Hat Employee"}
BUG = files("handlers.demo").joinpath("sample_bug.txt").read_text()


@pytest.fixture
def ask(bot, jira):
    """Comments on the bug, and gives the bot's new comments."""

    def send(text, **options):
        before = len(jira.bot_comments(KEY))
        event = jira.comment(KEY, text, **options)
        bot.hear(event, event)
        return jira.bot_comments(KEY)[before:]

    return send


def test_a_question_gets_a_comment_of_its_own_after_a_restart(bot, jira, ask, run_link, database_url):
    bot.hear(jira.add_issue(KEY, f"The e2e job fails: {run_link}"))
    bot.stop()

    for text, said in {
        "/triage why?": "matches the known failure",
        "/triage more": "Acquiring leases for test",
        "/triage can I retest": "/test e2e-aws-ovn",
        "/triage help": "Looks at this bug again.",
        "/triage hlep": 'Did you mean "help"',
        "/triage file a bug": "done in Slack",
    }.items():
        [reply] = ask(text)
        assert said in reply["body"], text
    assert ask("/triage thanks") == ask("/triage look again") == []
    written = len(jira.writes)
    bot.hear(*jira.fired)
    assert len(jira.writes) == written


def test_without_a_verdict_help_is_help_and_a_question_gets_one(bot, jira, ask):
    bot.hear(jira.add_issue(KEY, "The button is the wrong color."))

    assert "on a line of its own:" in ask("/triage help")[0]["body"]
    assert "Nothing in this text" in ask("/triage why is it failing?")[0]["body"]


def test_a_restricted_verdict_is_seen_only_from_its_restriction(bot, jira, ask, run_link):
    bot.hear(jira.add_issue(KEY, BUG))
    ask(f"/triage {run_link}", visibility=STAFF)

    [public], [restricted] = ask("/triage why"), ask("/triage why", visibility=STAFF)
    assert "sample with those in the base" in public["body"]
    assert "acquire lease" not in public["body"]
    assert ("acquire lease" in restricted["body"], restricted["visibility"]) == (True, STAFF)


def test_a_short_name_is_answered_unless_its_repository_is_private(bot, jira, github, ask, configure, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    configure('[github]\nprivate_repos = ["openshift/secret"]')
    github.add_pull("openshift/origin", 7)
    github.add_pull("openshift/secret", 1, title="Fix the embargoed flaw")
    github.private.add("openshift/secret")
    bot.hear(jira.add_issue(KEY, BUG))

    assert ask("Fixed by origin#7.\n/triage") == []
    assert github.calls == []
    [refusal] = ask("/triage secret#1")
    assert ("openshift/secret is private" in refusal["body"], "embargoed" in refusal["body"]) == (True, False)
    assert "/pull/7" in ask("/triage why is origin#7 stuck?")[0]["body"]


@pytest.mark.parametrize("has_verdict", [True, False])
def test_digging_is_sent_to_slack_in_one_line(bot, jira, ask, run_link, has_verdict):
    bot.hear(jira.add_issue(KEY, f"The e2e job fails: {run_link}" if has_verdict else "The button is the wrong color."))

    for text in ("grep lease", f"grep {run_link} lease", f"compare {run_link}", "Brief"):
        [reply] = ask(f"/triage {text}")
        answer, _footer = reply["body"].split("\n\n")
        assert ("work in Slack" in answer, "\n" in answer) == (True, False), text
