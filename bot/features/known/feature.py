"""Other features call this one, so it declares nothing."""

from bot.engine.feature import Feature

FEATURE = Feature()
