"""Prometheus metrics. Their names and labels are public."""

from prometheus_client import Counter, Histogram

from bot.clients.trouble import label

SECONDS_TO_VERDICT = Histogram(
    "ci_triage_time_to_verdict_seconds",
    "From a Slack request's arrival to its first verdict being shown",
    buckets=(0.5, 1, 2, 3, 5, 10, 20, 45, 90, 300),
)
VERDICTS = Counter("ci_triage_verdicts", "Finished analyses; the category is error if none was reached", ["category"])
WRONG_CLICKS = Counter("ci_triage_wrong_clicks", "Verdicts marked wrong", ["category"])
UPSTREAM_ERRORS = Counter("ci_triage_upstream_errors", "Failed attempts to reach a service", ["service"])
REFUSALS = Counter("ci_triage_refusals", "Requests turned away", ["reason"])


def count_upstream_error(service: str) -> None:
    UPSTREAM_ERRORS.labels(label(service)).inc()
