"""What a PR's channel message says of its failed jobs, and what is left for the thread."""

from tests.runs import samples as s


def test_each_cause_is_named_once(cli, gcs, github):
    pull = github.add_pull("openshift/widget", 7, sha=s.SHA)
    for name, log in (("images", s.build_log("widget", "pkg/a.go:4:2: undefined: newWidget")), ("e2e", s.LEASE_LOG)):
        pull.status(f"ci/prow/{name}", "failure", gcs.put_run(s.pull_path(job=f"{s.JOB}-{name}"), s.failed_with(log)))
    channel, _, thread = cli("analyze", "openshift/widget#7").out.partition("\n\n")

    assert "images (needs a fix): pkg/a.go:4:2: undefined: newWidget." in channel
    assert "e2e (worth rerunning): No cloud account came free in time." in channel
    assert "failed to acquire lease" in thread
    assert "No cloud account" not in thread
