"""One folder for each thing that people ask about. Each has a feature.py that declares what it offers."""

# Routing, the worker and Slack's help read this list, in this order.
FEATURE_NAMES = [
    "watch",
    "digest",
    "flakes",
    "search",
    "status",
    "bug",
    "followup",
    "issue",
    "payload",
    "pull",
    "history",
    "regression",
    "known",
    "brief",
    "compare",
    "grep",
    "run",
    "intervals",
]
