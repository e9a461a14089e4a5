"""Durable work on DBOS: the inbox, workers, analyses and replies."""
