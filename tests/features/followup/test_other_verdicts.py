"""Follow-ups on the kinds of verdict that the tests of the running bot leave out."""

import time

import pytest

from bot.engine.question import ANYTHING, Question
from bot.features.followup.answer import reply_to
from bot.render.slack import message
from bot.routing.answerers import answer
from handlers.demo import sample_runs
from handlers.demo.transcript import words_of
from tests.features.payload.conftest import github, stream  # noqa: F401


@pytest.fixture
def about(make_sources):
    def verdict(text):
        sources = make_sources()
        *_, report = answer(Question(ANYTHING, text), sources)
        return lambda remark, age=0: words_of(message([reply_to(remark, report, age, sources, in_slack=True)]))

    return verdict


def test_a_payload_has_a_start_and_suspects(about, stream):  # noqa: F811
    first = stream.broken()
    say = about(f"why was {stream.add(jobs=stream.all_failed())} rejected?")

    assert say("since when").startswith(f"Since {first}:")
    assert "Probably sample-org/sample-tests#310" in say("whose")
    assert "not about one PR" in say("is it mine")
    assert "failed blocking jobs" in say("why")
    assert "the whole message in openshift-e2e-test/build-log.txt" in say("more")


def test_a_history_says_what_it_cannot_tell(about, gcs):
    started = time.time() - 5 * 3600
    sample_runs.put_run(gcs, 8, started, sample_runs.node_outage(started))
    say = about(sample_runs.JOB)

    assert "newest runs with its earlier ones" in say("why")
    assert all("cannot tell" in say(remark) for remark in ("is it mine", "whose", "since when"))
    assert "no lines to show" in say("more")
    assert "The verdict is 2 h old" in say("can I retest", age=7200)


def test_a_flake_is_ruled_out_and_the_other_tests_are_listed(about):
    failed = "".join(f'<testcase name="{name}"><failure>no {name} found</failure></testcase>' for name in "abc")
    say = about(f'<testsuite>{failed}<testcase name="c"/></testsuite>')

    assert "Ruled out\nLeft out, since they cannot fail a job: 1 flake." in say("why")
    assert say("more").endswith("Other failed tests\nb")
