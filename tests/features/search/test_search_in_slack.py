"""`/triage search`, and a ci-search link given to the bot."""

import time

from handlers.demo.transcript import words_of
from tests.index.ci import DNS_LOG, OTHER_JOB, PASS, REPO


def said(slack):
    return "\n".join(map(words_of, slack.messages))


def test_the_channel_gets_the_counts_and_the_thread_the_jobs_and_a_picture(ci, bot, slack, ci_search, database_url):
    links = [ci.run(1, 30, DNS_LOG), ci.run(2, 5, DNS_LOG), ci.run(2, 4, DNS_LOG, OTHER_JOB)]
    ci.run(3, 3), ci.run(4, 2, PASS)
    bot.at(time.time())

    bot.ask("search No such host")

    root, thread, *_ = map(words_of, slack.messages)
    assert "3 failed runs of 2 jobs on 2 PRs." in root
    assert "lookup mirror.example.com" in root
    assert f"The index has {REPO} since" in root
    assert f"1 run of {OTHER_JOB}" in thread
    assert links[2].rpartition("/")[2] in str(slack.messages)
    assert len(slack.uploads) == 1
    assert ci_search.calls == []


def test_the_causes_bug_is_named_and_until_then_can_be_filed(ci, bot, slack, jira):
    ci.follow(other="[jira]\ncalls_per_second = 40")
    jira.add_issue("OCPBUGS-7", "The mirror's name does not resolve")
    links = [ci.run(pull, pull, DNS_LOG) for pull in (1, 2)]
    bot.at(time.time())

    bot.ask("search no such host")
    assert "File a bug" in str(slack.messages[0]["blocks"])
    bot.ask(f"known add {links[0]} OCPBUGS-7")
    bot.ask("search no such host", channel="C0LATER")

    [root] = slack.posted("C0LATER")
    assert "Known issue OCPBUGS-7" in words_of(root)
    assert "File a bug" not in str(root["blocks"])


def test_a_ci_search_link_needs_no_command(ci, bot, slack):
    ci.run(1, 3, DNS_LOG)
    bot.at(time.time())

    bot.ask("<https://search.ci.openshift.org/?search=no+such+host&amp;maxAge=48h&amp;type=junit>")

    assert "1 failed run of 1 job on 1 PR." in said(slack)
    assert "ci-search found none in the last 2 days" in said(slack)
