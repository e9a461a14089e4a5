import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.failures.build import failure_from_line
from bot.failures.fingerprint import fingerprint
from bot.failures.key import failure_key, same_failure
from bot.model.failure import Failure


def key(error):
    return failure_key(failure_from_line(error))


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
        ("dial tcp db.example.com: connection refused", "dial tcp db.example.com: i/o timeout"),
        ('Get "https://s3.amazonaws.com/a": i/o timeout', 'Get "https://ec2.amazonaws.com/a": i/o timeout'),
        ("the widget builder exited with code 137", "the widget builder exited with code 1"),
        ("/bin/bash: line 4: ZONE: unbound variable", "/bin/bash: line 4: REGION: unbound variable"),
    ],
)
def test_different_errors_stay_different(first, second):
    assert len({"", key(first), key(second)}) == 3


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            "error: no suites: cannot extract: tools-ext.gz is not in the image",
            "cannot extract: tools-ext.gz is not in the image",
        ),
        ("fail [a.go:1]: the route was never admitted", "b_test.go:90: the route was never admitted"),
        (
            'pulling a: Get "https://quay.example/v2/a": i/o timeout',
            'pushing b: Head "https://quay.example/v2/b": i/o timeout',
        ),
        (
            "0/9 nodes are available: 6 Insufficient cpu, 3 were tainted.",
            "0/70 nodes are available: 70 Insufficient cpu.",
        ),
        (
            "failed to initialize the cluster: Cluster operator dns is not available: timed out",
            "Cluster operator dns Available is False with NoPods: 0 replicas available for the daemon set",
        ),
    ],
)
def test_one_cause_has_one_key_whatever_wraps_it(first, second):
    assert key(first) == key(second) != ""


@pytest.mark.parametrize(
    "error",
    [
        "",
        "exit status 1",
        "error: timed out waiting for the condition",
        "Bootstrap failed to complete: timed out waiting for the condition",
        "[FAILED] Expected false to be true",
        "Container test exited with code 137, reason Error",
    ],
)
def test_a_vague_error_has_no_key(error):
    assert key(error) == ""


@given(st.ip_addresses(), st.uuids(), st.datetimes(), st.integers(0, 10**12))
def test_no_address_id_time_or_count_shows(address, uuid, moment, count):
    line = f"pod {uuid} at {moment.isoformat()} sent {count} bytes to [{address.exploded}] and died"
    assert fingerprint(line) == "pod # at # sent # bytes to [#] and died"


def test_a_parser_that_stopped_at_another_character_met_another_fault():
    error = "error: listing tests: invalid character '{}' looking for beginning of value"
    assert failure_key(Failure(error.format("I"))) != failure_key(Failure(error.format("<")))


def test_an_operator_s_outage_has_one_key_unless_its_message_names_a_host():
    condition = "clusteroperator/insights condition/Degraded reason/UploadFailed status/True {}"
    monitor = "clusteroperator/insights should not change condition/Available"
    down = failure_key(Failure("Cluster operator insights is not available"))

    assert failure_key(Failure("Failed: Passed 1 times, failed 9 times.", (monitor,))) == down
    assert failure_key(Failure(condition.format("the gateway gave error code: 500"), operator="insights")) == down
    named = condition.format("Post https://gateway.example.com/upload: status code: 500")
    assert failure_key(Failure(named, operator="insights")) != down


def test_two_vague_failures_are_not_the_same_even_in_the_same_words():
    vague, specific = failure_from_line("exit status 1"), failure_from_line("the route was never admitted")

    assert same_failure(specific, specific)
    assert not same_failure(vague, vague)
    assert not same_failure(vague, failure_from_line("error: timed out waiting for the condition"))
    assert not same_failure(None, None)
