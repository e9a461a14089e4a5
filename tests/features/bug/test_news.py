"""What a hand-written bug gets looked up, and when the bot keeps quiet."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.config.prow import BUILT_IN
from bot.features.bug.parsers.mentions import read_mentions
from bot.features.bug.parsers.signs import is_about_ci
from handlers.demo import sample_runs
from handlers.demo.sample_payload import failed_step, put_periodic
from tests.features.bug.scene import DAY, ERROR, JOB, Nightly, bodies, named
from tests.features.regression.forms import FORMS, TEST
from tests.features.regression.world import World, date, runs

KEY = "OCPBUGS-10"
QUOTED = f"{{noformat}}\n{ERROR}\n{{noformat}}"
ETCD = "level=error msg=Cluster operator etcd Degraded is True with EtcdMembers_Unhealthy: quorum guard lost member two"
NETWORK_FORM = """Affected Platforms:
Is it an
# internal CI failure
# customer issue / SD
If it is a CI failure:
* Did it happen in different CI lanes? If so please provide links to multiple failures with the same error instance
* Did it happen in both sdn and ovn jobs? If so please provide links
* Please provide the UTC timestamp networking outage window from a sample failure run"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NETWORK_FORM, False),
        ("* [ ] internal CI failure\n* [x] customer issue", False),
        ("* [x] internal CI failure\n* [ ] customer issue", True),
        ("Node ci-op-x7k2-1a2b-worker-0 is NotReady on api.ci-ln-abc.origin-ci-int.example.com", False),
        ("The image pruner job fails on a customer's cluster", False),
        ("The backup CronJob has failed since the upgrade", False),
        ("If the e2e jobs fail on that pull request, get in touch.", False),
        ("The picture is at blob:https://console.example.com/1234", False),
        ("Version: 4.22.0-0.nightly-2026-02-11-101500. The button is blue.", False),
        ("See ci-operator/jobs/periodic-ci-openshift-release-main.yaml", False),
        ("The customer's nightly export stops. The periodic job worked on 4.19.", False),
        ("A partner runs the suite, and [sig-storage] volumes should resize fails for them", False),
        ("--- FAIL: TestResize\nIt is not seen in CI.", False),
        (f"{NETWORK_FORM}\nThe e2e job fails, and a customer could hit it too.", True),
        (f"Our customers see it, and so does {JOB}", True),
        (f"{JOB} is red", True),
        ("The TestRouter test is flaky", True),
        ("See https://search.dptools.openshift.org/?search=widget", True),
        ("Our e2e job stops", True),
    ],
)
def test_what_makes_a_bug_one_about_ci(text, expected):
    assert is_about_ci(text, (), BUILT_IN) == expected


@pytest.mark.parametrize(
    "written",
    [
        "[sig-apps] pods should start [Suite:k8s]",
        r"h3. \[sig-apps\] pods should start \[Suite:k8s\]",
        "{code:java}\n: [sig-apps] pods should start [Suite:k8s] expand_less\t1m2s\n{code}",
        "The test {{[sig-apps] pods should start [Suite:k8s]}} fails.",
        'We see "[sig-apps] pods should start [Suite:k8s]" fail a lot',
        "Lately [sig-apps] pods should start [Suite:k8s] has been failing",
        "*Test name:*\r\n[sig-apps] pods should start [Suite:k8s]",
    ],
)
def test_a_tests_name_is_found_however_it_is_set_off(written):
    assert read_mentions(written, BUILT_IN).tests == ("[sig-apps] pods should start [Suite:k8s]",)


@given(st.lists(st.sampled_from([*"[]{}*_`\"' \n:.", "{code}", "[sig-a]", "h2. ", "Test name", "regression 123", JOB])))
def test_any_text_can_be_read(parts):
    mentions = read_mentions(text := "".join(parts), BUILT_IN)

    assert all(line in text for line in mentions.output.splitlines())


def test_a_named_job_is_searched_for_the_quoted_error(bot, jira, gcs):
    Nightly(gcs).run("..o.xxxxx")
    bot.hear(jira.add_issue(KEY, f"Seen on {JOB}:\n{QUOTED}", labels=["ci-infra"]))

    [body] = bodies(jira, KEY)
    assert body.startswith("*Still failing.* 5 of 8 runs of sample-org-nightly-5.0-e2e-aws-ovn")
    assert "{{label permafail}} · The last 5 runs all failed." in body


def test_a_job_that_never_had_the_error_does_not_show_that_it_stopped(bot, jira, gcs):
    Nightly(gcs, days_ago=21, gap=DAY).run("o" + "." * 19)
    bot.hear(jira.add_issue(KEY, f"Seen once on {JOB}:\n{QUOTED}"))

    assert jira.writes == []


def test_a_bug_that_only_names_a_failing_job_is_given_its_commonest_error(bot, jira, gcs):
    Nightly(gcs).run("..xxoxx")
    bot.hear(jira.add_issue(KEY, f"{JOB} is permafailing."))

    [body] = bodies(jira, KEY)
    assert "4 of 6 runs" in body
    assert "spread constraint is not satisfiable" in body


def test_an_expired_run_still_names_its_job(bot, jira, gcs):
    link = Nightly(gcs).run("x.x.x")
    bot.hear(jira.add_issue(KEY, f"{link[:-4]}1234\n{QUOTED}"))

    assert "3 of 5 runs" in bodies(jira, KEY)[0]


@pytest.mark.parametrize(
    "text",
    [
        "The router drops keepalive packets after a haproxy reload, as the metrics in {} show.",
        "{}\n" + QUOTED,
        "The Job that copies the manifests failed, so the subscription hangs. The cluster came from {}",
        "While debugging why the job fails in {} I saw that the status has no version.",
    ],
)
def test_a_run_that_failed_for_something_else_is_background(bot, jira, run_link, text):
    bot.hear(jira.add_issue(KEY, text.replace("{}", run_link)))

    assert jira.writes == []


@pytest.mark.parametrize(
    ("summary", "is_subject"),
    [
        ("Nightly is broken", True),
        ("Out of leases", True),
        ("The vsphere lane went red around Thanksgiving", True),
        ("The etcd operator should log less", False),
        ("A pod with a long hostname fails to start", False),
    ],
)
def test_a_short_bugs_run_is_its_subject_only_if_it_fits_the_title(bot, jira, run_link, summary, is_subject):
    bot.hear(jira.add_issue(KEY, f"It has been like this for a while, as in [this one|{run_link}].", summary=summary))

    assert ["failed to acquire lease" in body for body in bodies(jira, KEY)] == [True] * is_subject


def test_a_test_that_is_mentioned_and_not_said_to_fail_is_not_looked_up(bot, jira, sippy):
    World(sippy).add(runs("x..x" * 7))
    text = f"Once the option is there, we can extend {{{{{TEST}}}}} to cover it."
    bot.hear(jira.add_issue(KEY, text, summary="Add a search domain option", versions=named("4.22")))
    assert jira.writes == []

    bot.hear(jira.edit(KEY, summary="DNS is flaky with no search domain"))
    assert "14 of 28 runs failed" in bodies(jira, KEY)[0]


def test_the_authors_own_error_is_not_news_even_from_their_run(bot, jira, gcs):
    bot.hear(jira.add_issue(KEY, f"{Nightly(gcs).run('x')}\n{QUOTED}"))

    assert jira.writes == []


def test_no_answer_about_a_bug_advises_a_rerun(bot, jira, slack, run_link):
    bot.hear(jira.add_issue(KEY, f"CI fails: {run_link}"))
    bot.ask(KEY)

    for said in (bodies(jira, KEY)[0], str(slack.posted()[0]["blocks"])):
        assert "failed to acquire lease" in said
        assert not any(word in said.lower() for word in ("rerun", "retest", "/test ", "file a bug"))


def test_a_named_test_gets_its_regression(bot, jira, sippy):
    World(sippy).add(runs("x..x" * 7))
    bot.hear(jira.add_issue(KEY, f"We see {{{{{TEST}}}}} fail.", versions=named("4.22.0")))

    assert "14 of 28 runs failed" in bodies(jira, KEY)[0]


@pytest.mark.parametrize(("failures", "said"), [(2, ["*Still failing.* The test failed in 28 of 700 runs"]), (0, [])])
def test_a_test_with_no_regression_gets_sippys_totals_and_no_verdict(bot, jira, sippy, failures, said):
    days = [{"date": date(ago), "passes": 50 - failures, "failures": failures} for ago in range(14)]
    sippy.answers |= {"/component_readiness/regressions": [], "/tests/analysis/overall": {"overall": days}}
    bot.hear(jira.add_issue(KEY, f"{TEST}\nis flaky.", versions=named("4.22")))

    assert [body[:50] for body in bodies(jira, KEY)] == said


@pytest.mark.parametrize(
    ("component", "prose", "is_moved"),
    [
        ("Installer / openshift-installer", "", True),
        ("Widgets", "", True),
        ("Etcd", "", False),
        ("Widgets", "Our webhook starves etcd.", False),
    ],
)
def test_another_component_is_suggested_only_against_an_unconsidered_choice(bot, jira, gcs, component, prose, is_moved):
    link = put_periodic(gcs, "aws", Nightly(gcs).at, failed_step(ETCD, "ipi-install-install", "pre"))
    bot.hear(jira.add_issue(KEY, f"The job fails: {link}\n{prose}", components=named(component)))

    assert ("{{component " in bodies(jira, KEY)[0], "{{component Etcd}}" in bodies(jira, KEY)[0]) == (is_moved,) * 2


def test_a_regressions_bug_is_not_told_its_tests_owner_or_a_label_that_it_has(bot, jira):
    bot.hear(jira.add_issue(KEY, FORMS["E"], labels=["component-regression"], components=named("Widgets")))

    assert "Suggested" not in bodies(jira, KEY)[0]


def test_failures_of_ci_itself_in_several_runs_bring_its_label(bot, jira, gcs):
    job = Nightly(gcs)
    links = [sample_runs.put_run(gcs, n, at := job.at + n * DAY, sample_runs.no_lease(at)) for n in (1, 2, 3)]
    bot.hear(jira.add_issue(KEY, f"CI fails: {links[0]}"))

    assert "{{label ci-infra}}" in bodies(jira, KEY)[0]


def test_only_a_newer_bug_of_the_same_release_that_does_not_know_is_a_duplicate(bot, jira):
    text = f"It fails in CI:\n{QUOTED}"
    events = [jira.add_issue(f"OCPBUGS-{n}", text, versions=named("4.21" if n == 4 else "5.0")) for n in range(1, 5)]
    events.append(jira.add_issue("OCPBUGS-5", f"{text}\nLike OCPBUGS-1, but on metal."))
    for event in (events[1], events[0], *events[2:]):
        bot.hear(event)
    bot.at(time.time() + DAY)

    told = {key: [body.partition(" (")[0] for body in bodies(jira, key)] for key in jira.issues}
    duplicate = ["*Probably a duplicate of OCPBUGS-1"]
    assert list(told.values()) == [[], duplicate, duplicate, [], []]
