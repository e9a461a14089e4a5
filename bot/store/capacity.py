"""How many connections a PostgreSQL server can give the bot."""

from typing import NamedTuple

from bot.store.database import REPLICA_PREFIX, Database

# LEAST passes over a NULL, which stands here for no limit.
_ROOM = """
WITH clients AS (
    SELECT usename, datname, application_name, starts_with(application_name, :prefix) AS is_ours
    FROM pg_stat_activity WHERE datname IS NOT NULL AND usename IS NOT NULL AND pid <> pg_backend_pid()
), others AS (SELECT * FROM clients WHERE NOT (is_ours AND datname = current_database()))
SELECT LEAST(
    current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
        - COALESCE(current_setting('reserved_connections', true)::int, 0) - (SELECT COUNT(*) FROM others),
    (SELECT NULLIF(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user)
        - (SELECT COUNT(*) FROM others WHERE usename = session_user),
    (SELECT NULLIF(datconnlimit, -1) FROM pg_database WHERE datname = current_database())
        - (SELECT COUNT(*) FROM others WHERE datname = current_database())
) AS room, (
    SELECT COUNT(DISTINCT application_name) FROM clients WHERE is_ours AND datname = current_database()
) AS replicas
"""


class ConnectionRoom(NamedTuple):
    """`connections` is what the limits of the server, the user and the database leave after other clients."""

    connections: int
    replicas_running: int


def connection_room(database: Database) -> ConnectionRoom:
    [row] = database.run(_ROOM, prefix=REPLICA_PREFIX)
    return ConnectionRoom(max(0, row.room), row.replicas)
