"""Our Slack posts by marker. An attempt is written down before it is made."""

import time
from typing import NamedTuple

from bot.store.database import Database


class SlackPost(NamedTuple):
    channel: str
    ts: str


class Attempt(NamedTuple):
    """`earlier` is when the first attempt began, if this is not it. `post` is set once one is known to have worked."""

    earlier: float | None = None
    post: SlackPost | None = None


class Posts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, marker: str) -> Attempt:
        insert = "INSERT INTO triage_posts (marker, at) VALUES (:marker, :now) ON CONFLICT DO NOTHING RETURNING at"
        if self._database.run(insert, marker=marker, now=time.time()):
            return Attempt()
        [row] = self._database.run("SELECT at, channel, ts FROM triage_posts WHERE marker = :marker", marker=marker)
        return Attempt(row.at, SlackPost(row.channel, row.ts) if row.channel else None)

    def done(self, marker: str, post: SlackPost) -> None:
        self._database.run(
            "UPDATE triage_posts SET channel = :channel, ts = :ts WHERE marker = :marker",
            marker=marker,
            **post._asdict(),
        )
