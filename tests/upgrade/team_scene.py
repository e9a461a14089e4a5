"""What the bucket and GitHub hold for the database of 5fc6bee, before and after the upgrade. It runs under either."""

from datetime import UTC, datetime

from handlers.demo import sample_runs
from handlers.demo.sample_payload import failed_step

HOUR = 3600
WRITTEN = datetime(2026, 6, 2, 12, 10, tzinfo=UTC).timestamp()
UPGRADE = WRITTEN + HOUR
REPO, PRIVATE_REPO = f"{sample_runs.ORG}/{sample_runs.REPO}", "acme/secret"

CONFIG = f"""
[github]
private_repos = ["{PRIVATE_REPO}"]
[jira]
calls_per_second = 40
index_seconds = 1
file_users = ["U0ASKER"]
"""

# Each has an error, a failed run, a bug and a Slack channel of its own.
CASES = (
    *("tied", "pasted", "learned", "removed", "corrected", "seen", "offered"),
    *("removing", "creating", "adding", "marking", "offering", "ordered", "correcting", "following", "watched"),
)


def error(case):
    return f'admission webhook "widget.example.com" denied the request: the {case} spread is invalid'


def bug(case):
    return f"OCPBUGS-{CASES.index(case) + 1}"


def put_run(gcs, case, pull, hours_ago):
    return sample_runs.put_run(gcs, pull, WRITTEN - hours_ago * HOUR, failed_step(f"error: {error(case)}"))


def fill(gcs, github):
    """Gives each case's run link, and the PR that is watched."""
    links = {case: put_run(gcs, case, number, 5 + number) for number, case in enumerate(CASES, 1)}
    pulls = [github.add_pull(REPO, number, sha=sample_runs.SHA) for number in range(1, len(CASES) + 1)]
    github.private.add(github.add_pull(PRIVATE_REPO, 1, title="Fix the embargoed flaw").repo)
    return links, pulls[CASES.index("watched")]
