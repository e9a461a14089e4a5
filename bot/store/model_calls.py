"""The second reader's daily allowance of calls, which all replicas share."""

import time

from bot.store.database import Database


def spend_call(database: Database, most: int) -> bool:
    """Counts one call, unless `most` have been made on this UTC day."""
    now = time.time()
    counted = database.run(
        """INSERT INTO triage_model_calls VALUES (:day, 1, :now) ON CONFLICT (day)
           DO UPDATE SET calls = triage_model_calls.calls + 1 WHERE triage_model_calls.calls < :most RETURNING calls""",
        day=int(now // 86_400),
        now=now,
        most=most,
    )
    return bool(counted)
