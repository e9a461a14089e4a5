"""Divides a replica's PostgreSQL connections, `DATABASE_CONNECTIONS`, among its processes."""

from typing import NamedTuple

DEFAULT_CONNECTIONS = 8
# While a worker starts, the engine's migration needs three beside one each for the other processes and `/readyz`.
FEWEST_CONNECTIONS = 7
MOST_CONNECTIONS = 1000


class Pools(NamedTuple):
    """How many connections each process may hold. `web` is that of the process with the HTTP routes."""

    web: int
    worker: int = 0
    analyst: int = 0


def pools(connections: int, has_worker: bool = True) -> Pools:
    shared = connections - 1  # `/readyz` makes its own
    if not has_worker:
        return Pools(shared)
    quarter = (shared + 1) // 4
    return Pools(quarter, shared - 2 * quarter, quarter)
