import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.formats import links
from bot.formats.links import BugLink, DeadLink, IssueLink, JobLink, PullLink, RunLink, SippyLink
from bot.text.cleaning import from_slack

DECK, APPS = "https://prow.ci.openshift.org", "apps.ci.l2s4.p1.openshiftapps.com"
SIPPY = "https://sippy.dptools.openshift.org/sippy-ng"
ID = "1975758174606594048"
PERIODIC = RunLink(ID, "job-4.21", "b", f"logs/job-4.21/{ID}")


def run_at(path, file=""):
    return RunLink(ID, "j", "b", f"{path}/j/{ID}", file)


@pytest.mark.parametrize(
    ("text", "target"),
    [
        (f"{DECK}/view/gs/b/{PERIODIC.path}", PERIODIC),
        (f"{DECK}/view/gcs/b/{PERIODIC.path}/#1:build-log.txt%3A81", PERIODIC),
        (f"prow.ci.openshift.org/view/gs/b/{PERIODIC.path}", PERIODIC),
        (f"https://prow.k8s.io/view/gs/b/{PERIODIC.path}", PERIODIC),
        (f"https://gcs.ci.openshift.org/gcs/b/{PERIODIC.path}/", PERIODIC),
        (f"https://gcsweb-test-platform-results-ci.{APPS}/gcs/b/{PERIODIC.path}", PERIODIC),
        (f"gs://b/{PERIODIC.path}", PERIODIC),
        (f"https://storage.cloud.google.com/b/{PERIODIC.path}", PERIODIC),
        (f"https://console.cloud.google.com/storage/browser/b/{PERIODIC.path}?x=1", PERIODIC),
        (f"https://gcsweb-ci.{APPS}/gcs/b/logs/j/{ID}/artifacts/123/a.json", run_at("logs", "artifacts/123/a.json")),
        (f"https://storage.googleapis.com/b/logs/j/{ID}/build-log.txt", run_at("logs", "build-log.txt")),
        (f"https://storage.googleapis.com/storage/v1/b/b/o/logs%2Fj%2F{ID}%2Fa?alt=media", run_at("logs", "a")),
        (f"{DECK}/view/gs/b/pr-logs/pull/org_my_repo/374/j/{ID}", run_at("pr-logs/pull/org_my_repo/374")),
        (f"{DECK}/view/gs/b/pr-logs/pull/374/j/{ID}", run_at("pr-logs/pull/374")),
        (f"{DECK}/view/gs/b/pr-logs/pull/batch/j/{ID}", run_at("pr-logs/pull/batch")),
        (f"{DECK}/view/gs/b/pr-logs/directory/j/{ID}", RunLink(ID, "j", "b")),
        (f"{DECK}/view/prowjob/j/{ID}", RunLink(ID, "j", deck="prow.ci.openshift.org")),
        (f"{DECK}/log?container=test&amp;id={ID}&amp;job=j", RunLink(ID, "j", deck="prow.ci.openshift.org")),
        (f"{SIPPY}/job_runs/{ID}/intervals", RunLink(ID)),
        (f"{SIPPY}/job_runs/{ID}/j/events", RunLink(ID, "j")),
        (f"{SIPPY}/job_runs/{ID}/j/o_r/5/intervals", RunLink(ID, "j", path=f"pr-logs/pull/o_r/5/j/{ID}")),
        (f"{SIPPY}/job_runs/{ID}/j/openshift_origin/5/intervals", RunLink(ID, "j", path=f"pr-logs/pull/5/j/{ID}")),
        (ID, RunLink(ID)),
        (f"{DECK}/job-history/gs/b/logs/j?buildId={ID}", JobLink("j", "b")),
        (f"{DECK}/job-history/b/pr-logs/directory/j", JobLink("j", "b")),
        (f"{DECK}/pr-history/?org=o&repo=r&pr=5", PullLink("o", "r", 5)),
        ("https://github.com/o/r/pull/5/files#diff", PullLink("o", "r", 5)),
        ("o/r#5", PullLink("o", "r", 5)),
        ("https://github.com/o/r/issues/5", IssueLink("o", "r", 5)),
        ("https://redhat.atlassian.net/browse/OCPBUGS-5?focusedId=1", BugLink("OCPBUGS-5")),
        ("`ocpbugs-5`", BugLink("OCPBUGS-5")),
        (f"{SIPPY}/component_readiness/triages/7", SippyLink(f"{SIPPY}/component_readiness/triages/7")),
        ("https://example.com/a/b", None),
        ("27", None),
    ],
)
def test_every_link_form(text, target):
    assert links.parse_target(text) == target


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        (f"blob:{DECK}/bbb02cd3", links.BLOB),
        (f"https://qe-private-deck-ci.{APPS}/view/gs/qe-private-deck/logs/j/1", links.PRIVATE),
        (f"{DECK}/prowjob?prowjob=0a1b", links.LIVE_OBJECT),
        (f"{DECK}/?job=j", links.DASHBOARD),
        (f"{DECK}/view/gs/b/logs/%2e%2e/1", links.NO_RUN),
        (f"{DECK}/view/gs/b/logs/j/1/../../k/2", links.NO_RUN),
        (f"{DECK}/view/gs/b/logs/j/latest", links.NO_RUN),
    ],
)
def test_links_that_cannot_be_followed_say_why(url, reason):
    assert links.parse_link(url) == DeadLink(url, reason)


@given(
    st.sampled_from(
        [
            "<{}|a label>",
            "[label|{}]",
            "[{0}|{0}|smart-link]",
            "[x]({})",
            "({}).",
            "`{}`",
            "*{}*,",
            "[a|{0}],[b|{0}]",
            "[job|{}]'s",
            "{0},{0}",
        ]
    )
)
def test_markup_around_a_link_is_not_part_of_it(form):
    text = "see " + form.format(f"{DECK}/view/gs/b/{PERIODIC.path}") + " please"

    assert links.find_links(text) == links.find_links(from_slack(text)) == [PERIODIC]


@given(st.lists(st.sampled_from(["logs", "pr-logs", "pull", "directory", "..", "%2F", "%00", "1", "j", "", "?", "²"])))
def test_any_path_gives_safe_names_or_none(segments):
    link = links.parse_link(f"{DECK}/view/gs/b/{'/'.join(segments)}")

    assert not isinstance(link, RunLink) or all(map(links.is_name, [link.id, *filter(None, link.path.split("/"))]))


def test_a_run_id_holds_its_time():
    assert int(links.created_at(ID)) == 1759892431
    assert links.first_id_at(1759892431) <= ID < links.first_id_at(1759892432)


def test_slacks_entities_are_decoded_once_and_query_strings_survive():
    assert from_slack("a &amp;lt; &lt;nil&gt; https://x/?a=1&region=2") == "a &lt; <nil> https://x/?a=1&region=2"
    assert from_slack("lookup <http://quay.io|quay.io> failed") == "lookup quay.io failed"
