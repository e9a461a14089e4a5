import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.failures.fingerprint import fingerprint, says_the_same


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("dial tcp 10.0.1.2:443: refused", "dial tcp 172.30.0.1:6443: refused"),
        ("dial tcp [fd02::314b]:443: refused", "dial tcp [fd01:0:0:1::ab]:443: refused"),
        ("pod web-557fc77f4c-bcwzj is stuck", "pod web-6d9c8b7f5-x2k4p is stuck"),
        ("in ci-op-abcdefgh/unit after 3m2.5s", "in ci-op-9cpf3c7q/unit after 1h2m"),
        ("node ip-10-0-1-2.us-east-2.compute.internal down", "node ip-10-0-99-7.ec2.internal down"),
        ("May 14 13:42:06.710 lost 3 of 5", "Jun  2 01:00:00.000 lost 14 of 20"),
        ("at 2026-05-14T13:42:06Z in us-east-1a", "at 2025-01-01 00:00:00 in eu-west-2c"),
        ("uid f44d840a-4430-4666-addd-cc3fae7a1e8a", "uid a47fcdac-971d-4c93-bd88-384045b0e0c5"),
    ],
)
def test_what_varies_between_runs_is_ignored(first, second):
    assert fingerprint(first) == fingerprint(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("gateway answered status 500", "gateway answered status 403"),
        ("Cluster operator dns is not available", "Cluster operator etcd is not available"),
        (
            "failed to initialize the cluster: Cluster operator console is not available: timed out waiting for it",
            "failed to initialize the cluster: Cluster operator ingress is not available: timed out waiting for it",
        ),
        ("dial tcp 10.0.0.1: connection refused", "dial tcp 10.0.0.1: i/o timeout"),
    ],
)
def test_different_errors_stay_different(first, second):
    assert not says_the_same(fingerprint(first), fingerprint(second))


@given(st.ip_addresses(), st.uuids(), st.datetimes(), st.integers(0, 10**12))
def test_no_address_id_time_or_count_shows(address, uuid, moment, count):
    line = f"pod {uuid} at {moment.isoformat()} sent {count} bytes to [{address.exploded}] and died"
    assert fingerprint(line) == "pod # at # sent # bytes to [#] and died"
