"""Each channel's watches, with their states and the posts that they are owed."""

from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field

from bot.engine.question import ANYTHING
from bot.features.watch.records import Watched, WatchKind, WatchState
from bot.store.database import SKEW_SECONDS, Database


class OwedPost(Struct, frozen=True):
    """A post that waits in an outbox.

    It is the verdict on `target` with `note` under it, or `brief` if there is no target or no verdict.
    """

    brief: dict[str, Any]
    target: str = ""
    note: dict[str, Any] | None = None
    ends_watch: bool = False
    # The kind of question that is asked about the target.
    question: str = ANYTHING


class Watch(Struct, frozen=True):
    """One channel's watch on one thing.

    `turn` counts the changes of `state`, and `tries` the failures to deliver the outbox.
    """

    id: str
    channel: str
    watched: Watched
    user: str
    state: WatchState = field(name="told")  # its name in stored plans
    turn: int = 0
    outbox: tuple[OwedPost, ...] = ()
    tries: int = 0


class OwedDelivery(NamedTuple):
    id: str
    channel: str
    turn: int
    tries: int


class Watches:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, watch: Watch, due_at: float) -> None:
        self._database.run(
            """INSERT INTO triage_watches (id, channel, kind, name, watched, slack_user, told, due_at)
               VALUES (:id, :channel, :kind, :name, :watched, :user, :state, :due_at) ON CONFLICT DO NOTHING""",
            id=watch.id,
            channel=watch.channel,
            kind=watch.watched.kind,
            name=watch.watched.name,
            watched=_encoded(watch.watched),
            user=watch.user,
            state=_encoded(watch.state),
            due_at=due_at,
        )

    def remove(self, watch_id: str) -> None:
        self._database.run("DELETE FROM triage_watches WHERE id = :id", id=watch_id)

    def get(self, watch_id: str) -> Watch | None:
        return next(iter(self._where("id = :id", id=watch_id)), None)

    def in_channel(self, channel: str) -> list[Watch]:
        return self._where("channel = :channel", channel=channel)

    def on(self, kind: WatchKind, name: str) -> list[Watch]:
        return self._where("kind = :kind AND name = :name", kind=kind, name=name)

    def owed(self, now: float, longest_wait: float) -> list[OwedDelivery]:
        """The watches whose outboxes are due to be posted.

        One that is put off for more than `longest_wait` was put off by a wrong clock, and is owed now.
        """
        rows = self._database.run(
            """SELECT id, channel, turn, tries FROM triage_watches
               WHERE outbox IS NOT NULL AND (post_at <= :now OR post_at > :latest) ORDER BY name""",
            now=now,
            latest=now + longest_wait + SKEW_SECONDS,
        )
        return [OwedDelivery(row.id, row.channel, row.turn, row.tries) for row in rows]

    def answers_links(self, channel: str) -> bool:
        return bool(self._where("channel = :channel AND kind = 'here'", channel=channel))

    def count(self) -> int:
        return int(self._database.run("SELECT COUNT(*) FROM triage_watches")[0][0])

    def pulls(self) -> set[str]:
        rows = self._database.run("SELECT DISTINCT name FROM triage_watches WHERE kind = 'pull'")
        return {row.name for row in rows}

    def due(self, kind: WatchKind, now: float, longest_wait: float, most: int) -> list[str]:
        """The names to poll, the longest overdue first. As in `owed`, none waits for more than `longest_wait`."""
        rows = self._database.run(
            """SELECT name FROM triage_watches WHERE kind = :kind AND (due_at <= :now OR due_at > :latest)
               GROUP BY name ORDER BY MIN(due_at), name LIMIT :most""",
            kind=kind,
            now=now,
            latest=now + longest_wait + SKEW_SECONDS,
            most=most,
        )
        return [row.name for row in rows]

    def swept_at(self, kind: WatchKind) -> float:
        rows = self._database.run("SELECT at FROM triage_places WHERE name = :name", name=f"watch {kind}")
        return float(rows[0].at) if rows else 0

    def begin_sweep(self, kind: WatchKind, now: float) -> None:
        sql = "INSERT INTO triage_places VALUES (:name, :now) ON CONFLICT (name) DO UPDATE SET at = :now"
        self._database.run(sql, name=f"watch {kind}", now=now)

    def postpone(self, kind: WatchKind, name: str, due_at: float) -> None:
        sql = "UPDATE triage_watches SET due_at = :due_at WHERE kind = :kind AND name = :name"
        self._database.run(sql, kind=kind, name=name, due_at=due_at)

    def save_state(self, watch: Watch, state: WatchState, posts: list[OwedPost]) -> None:
        """Stores a watch's new state with the posts that it is owed, unless it has changed since it was read."""
        self._database.run(
            """UPDATE triage_watches SET told = :state, outbox = :outbox, turn = turn + 1, tries = 0, post_at = 0
               WHERE id = :id AND turn = :turn AND outbox IS NULL""",
            id=watch.id,
            turn=watch.turn,
            state=_encoded(state),
            outbox=_encoded(posts) if posts else None,
        )

    def delivered(self, watch: Watch) -> None:
        sql = "UPDATE triage_watches SET outbox = NULL WHERE id = :id AND turn = :turn"
        self._database.run(sql, id=watch.id, turn=watch.turn)

    def deliver_later(self, watch: Watch, post_at: float) -> None:
        sql = "UPDATE triage_watches SET tries = tries + 1, post_at = :post_at WHERE id = :id AND turn = :turn"
        self._database.run(sql, id=watch.id, turn=watch.turn, post_at=post_at)

    def _where(self, condition: str, **values: object) -> list[Watch]:
        return [
            Watch(
                row.id,
                row.channel,
                msgspec.json.decode(row.watched, type=Watched),
                row.slack_user,
                msgspec.json.decode(row.told, type=WatchState),
                row.turn,
                msgspec.json.decode(row.outbox or "[]", type=tuple[OwedPost, ...]),
                row.tries,
            )
            for row in self._database.run(f"SELECT * FROM triage_watches WHERE {condition} ORDER BY name", **values)
        ]


def _encoded(record: object) -> str:
    return msgspec.json.encode(record).decode()
