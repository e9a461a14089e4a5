"""Watches: the bot speaks first when a PR, a job or a stream changes, or a run is linked in a channel."""
