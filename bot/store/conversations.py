"""The Slack conversations whose own words are stored, and may appear in their answers."""

import time

from bot.model.privacy import TEAM, Audience
from bot.store.database import Database


class Conversations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def note_words(self, channel: str) -> None:
        self._database.run(
            "INSERT INTO triage_conversations VALUES (:channel, :now) ON CONFLICT (channel) DO UPDATE SET at = :now",
            channel=channel,
            now=time.time(),
        )

    def audience(self, channel: str, only_names_a_target: bool) -> Audience:
        """An answer that can hold none of the conversation's own words is the team's, so other channels share it."""
        sql = "SELECT 1 FROM triage_conversations WHERE channel = :channel"
        if only_names_a_target and not self._database.run(sql, channel=channel):
            return TEAM
        return Audience("conversation", channel)
