"""One folder for each thing that people ask about. Each has a feature.py that declares what it offers."""

# A feature may import only those after it. Routing, the worker, Slack's help and the import check read this list.
FEATURE_NAMES = [
    "watch",
    "digest",
    "status",
    "bug",
    "followup",
    "issue",
    "paste",
    "payload",
    "pull",
    "history",
    "regression",
    "known",
    "run",
    "suspects",
    "cluster",
]
