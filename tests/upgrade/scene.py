"""What the bucket, GitHub and Sippy hold, the same before and after the upgrade. It runs under either release."""

from datetime import UTC, datetime

from handlers.demo import sample_runs, sample_view

HOUR, DAY = 3600, 86_400
FIRST_DAY = datetime(2026, 3, 24, 5, 10, tzinfo=UTC).timestamp()
SECOND_DAY = FIRST_DAY + DAY
# Past 06:00 UTC, when the daily check of bugs is due.
UPGRADE = SECOND_DAY + HOUR

CONFIG = """
[github]
retest_users = ["U0ASKER"]
[jira]
calls_per_second = 40
poll_jql = "project = OCPBUGS"
"""

# Each of these has a PR with a failed run, and a Slack channel, of its own. The first four fail a test.
CASES = (
    "opened",
    "shown",
    "concluded",
    "analyzing",
    "analyzed",
    "analysis-queued",
    "reply-queued",
    "run-button",
    "pull-button",
    "retested",
    "retest-checked",
    "retest-queued",
    "bugs",
)
WITH_FAILED_TEST = CASES[:4]


def fill(gcs, github, sippy):
    """Gives each case's run link, each case's PR, and the view."""
    links, pulls = {}, {}
    for number, case in enumerate(CASES, 1):
        started = FIRST_DAY - number * 2 * DAY
        files = sample_runs.node_outage(started) if case in WITH_FAILED_TEST else sample_runs.no_lease(started)
        links[case] = sample_runs.put_run(gcs, number, started, files)
        pulls[case] = github.add_pull(f"{sample_runs.ORG}/{sample_runs.REPO}", number, sha=f"{number:02x}" * 20)
        _move_run_to_commit(gcs, links[case], pulls[case].sha)
        pulls[case].status(f"ci/prow/{sample_runs.TARGET}", "failure", links[case])
    etcd = sample_view.Regressed("etcd keeps its leader", 10, FIRST_DAY - 9 * DAY, "Etcd", bug="OCPBUGS-99")
    return links, pulls, sample_view.SampleView(sippy, FIRST_DAY - HOUR, [etcd])


def second_day(view):
    error = "fail [r.go:1]: haproxy reload was refused"
    view.regressed.append(sample_view.Regressed("the router reloads", 12, FIRST_DAY - 2 * DAY, error=error))
    view.generated = SECOND_DAY - HOUR


def _move_run_to_commit(gcs, link, sha):
    """GitHub keeps statuses by commit, so each PR needs its own."""
    bucket, _, path = link.partition("/view/gs/")[2].partition("/")
    for name in (f"{path}/prowjob.json", f"{path}/finished.json"):
        gcs.put(name, gcs.objects[bucket][name].replace(sample_runs.SHA.encode(), sha.encode()))
