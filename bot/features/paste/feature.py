"""Routing sends here whatever no other feature declares, so nothing is declared here."""

from bot.engine.feature import Feature

FEATURE = Feature()
