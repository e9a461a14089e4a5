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
