"""The `[jira]` table."""

from bot.config.section import Positive, Seconds, Section


class JiraPolicy(Section, frozen=True):
    projects: tuple[str, ...] = ("OCPBUGS",)
    apply_labels: tuple[str, ...] = ()
    dry_run: bool = False
    poll_jql: str = ""
    poll_seconds: Seconds = 120
    follow_days: Positive = 60
    calls_per_second: Seconds = 10
    # The page behind a prefilled bug, with the ids of the project and the issue type.
    create_url: str = "https://redhat.atlassian.net/secure/CreateIssueDetails!init.jspa?pid=10325&issuetype=10016"
    # The Slack users whose confirmed click creates a bug, in the first of `projects`.
    file_users: tuple[str, ...] = ()
    # How long a new bug may take to show up in searches.
    index_seconds: Seconds = 120
    # Custom field ids by name, where a site's differ from Red Hat's.
    fields: dict[str, str] = {}
