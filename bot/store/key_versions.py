"""Tells whether a table holds failures that another release keyed."""

from typing import TYPE_CHECKING

from bot.failures.key import KEY_VERSION

if TYPE_CHECKING:
    from bot.store.database import Database


def has_other_versions(database: "Database", table: str) -> bool:
    """It reads the two ends of the index on `key_version`, which a search for `<>` cannot use."""
    [ends] = database.run(f"SELECT (SELECT MIN(key_version) FROM {table}), (SELECT MAX(key_version) FROM {table})")
    return any(version not in (None, KEY_VERSION) for version in ends)
