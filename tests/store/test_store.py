import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy.exc import DBAPIError

from bot.features.digest.store import Digests
from bot.model.errors import BadRequest
from bot.store.answers import Answers
from bot.store.bugs import Bugs
from bot.store.clicks import Clicks
from bot.store.database import Database
from bot.store.memory import ProcessMemory
from bot.store.migrations import MIGRATIONS, migrate
from bot.store.shared_memory import SharedMemory

# Rows as released versions wrote them. Add to these; never change them.
REPORT_V1 = '{"verdict": {"category": "test", "summary": "It broke."}}'
BUG_V1 = '{"read": "r", "asks": ["a"], "gist": "g", "state": "failing", "labelled": ["x"], "follow_until": 9.0}'
SUBSCRIPTION_V2 = (
    '{"view": "5.0-main", "jobs": [], "component": "Etcd", "channel": "C1", "time": "08:30", '
    '"zone": "Europe/Prague", "days": ["mon"], "quiet": true}'
)
LEDGER_V2 = (
    '{"date": "2026-03-24", "counts": {"2026-03-24": 1}, "told": {"k": {"test": "t", "where": "aws", "cause": "k", '
    '"probe": {"view": "5.0-main"}, "rate": 0.25, "failed": 10, "failed_fix": false, "absent_since": null}}}'
)


@pytest.fixture
def database(database_url):
    opened = Database(database_url)
    yield opened
    opened.close()


def versions(database):
    return [row.version for row in database.run("SELECT version FROM triage_schema ORDER BY version")]


def test_what_each_schema_version_stored_opens_whole(database):
    migrate(database.engine, MIGRATIONS[:1])
    database.run("INSERT INTO triage_feedback VALUES ('a', 'U1', 5, :report)", report=REPORT_V1)
    database.run("INSERT INTO triage_bugs VALUES ('1', 'OCPBUGS-1', 9, 5, :record)", record=BUG_V1)
    migrate(database.engine, MIGRATIONS[:2])
    database.run(
        "INSERT INTO triage_digests VALUES ('d', :s, :l, '2026-03-24', 0, '', 0)", s=SUBSCRIPTION_V2, l=LEDGER_V2
    )

    database.prepare()

    [feedback], [feed] = Clicks(database).feedback(), Digests(database, []).states()
    assert versions(database) == list(range(1, len(MIGRATIONS) + 1))
    assert (feedback.user, feedback.report.verdict.summary) == ("U1", "It broke.")
    assert (Bugs(database).read("1").state, Bugs(database).followed(8)) == ("failing", ["OCPBUGS-1"])
    assert (feed.subscription.zone, feed.subscription.days, feed.last_date) == ("Europe/Prague", ("mon",), "2026-03-24")
    assert Digests(database, []).ledger("d").told["k"].rate == 0.25


def test_a_failed_migration_leaves_the_database_as_it_was(database):
    database.prepare()
    with pytest.raises(DBAPIError):
        migrate(database.engine, [*MIGRATIONS, "CREATE TABLE triage_half (x TEXT); NOT SQL"])

    migrate(database.engine, [*MIGRATIONS, "CREATE TABLE triage_half (x TEXT)"])
    with pytest.raises(BadRequest, match="run the newer release"):
        database.prepare()


def test_replicas_that_start_together_take_turns(database, database_url):
    def start(_):
        replica = Database(database_url)
        replica.prepare()
        replica.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(start, range(4)))

    assert versions(database) == list(range(1, len(MIGRATIONS) + 1))


def test_one_of_many_askers_owns_the_analysis(database):
    database.prepare()
    with ThreadPoolExecutor(8) as pool:
        owners = set(pool.map(lambda number: Answers(database).claim("q", f"id-{number}"), range(24)))

    assert len(owners) == 1


def test_the_cache_drops_its_oldest_entries_to_stay_under_the_cap(database):
    database.prepare()
    memory, noise = SharedMemory(database, 10_000), random.Random(1)
    for number in range(30):
        memory.cache(f"{number}" + "x" * 5000, noise.randbytes(1000), 60)

    assert [number for number in range(30) if memory.cached(f"{number}" + "x" * 5000)] == list(range(21, 30))


@pytest.mark.parametrize("kind", ["shared", "process"])
def test_both_memories_behave_alike(database, kind):
    database.prepare()
    memory = SharedMemory(database, 10_000) if kind == "shared" else ProcessMemory()
    memory.cache("kept", b"\x00123", 60)
    memory.cache("expired", b"x", -1)

    assert (memory.cached("kept"), memory.cached("expired")) == (b"\x00123", None)
