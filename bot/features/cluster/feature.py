"""The cluster's records are asked about through the run and paste features, so nothing is declared here."""

from bot.engine.feature import Feature

FEATURE = Feature()
