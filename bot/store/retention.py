"""Removes old records. Feedback, retest clicks and subscriptions are never removed."""

from bot.store.database import Database

AGEING_TABLES = (
    "triage_answers",
    "triage_feed_days",
    "triage_model_calls",
    "triage_posts",
    "triage_sightings",
    "triage_verdicts",
    "triage_workers",
)
# What was said on a bug must outlast the bug's usual life, or a late edit would repeat the news on it.
# The others must outlast the known issues and the corrections that they are about.
LONG_KEPT_TABLES = ("triage_bugs", "triage_conversations", "triage_known_changes")
LONG_SECONDS = 365 * 86_400


def forget_before(database: Database, cutoff: float) -> None:
    for table in AGEING_TABLES:
        database.run(f"DELETE FROM {table} WHERE at < :cutoff", cutoff=cutoff)
    for table in LONG_KEPT_TABLES:
        database.run(f"DELETE FROM {table} WHERE at < :cutoff", cutoff=cutoff - LONG_SECONDS)
