"""Jira bugs: their triage and the bot's comment on them."""
