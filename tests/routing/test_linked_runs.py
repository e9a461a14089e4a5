import time

from handlers.demo import sample_runs

ERROR = 'error: failed to acquire lease for "aws-quota-slice": resources not found'


def test_a_second_run_whose_files_cannot_be_read_is_listed(analyze, gcs, github, sippy, run_link):
    started = time.time() - 9 * 3600
    other = sample_runs.put_run(gcs, 9, started, sample_runs.no_lease(started))
    run_id = other.rpartition("/")[2]
    located = gcs.answer

    def answer(call):
        """The run is found, and then nothing more of it can be read."""
        asked = [earlier for earlier in gcs.calls if run_id in f"{earlier.path} {earlier.query}"]
        gcs_is_down = call in asked[1:]
        return type(located(call))(503) if gcs_is_down else located(call)

    gcs.answer = answer
    report = analyze("-", stdin=f"Both failed: {run_link} and {other}")

    assert report["verdict"]["category"] == "infrastructure"
    assert f"Run {run_id}" in [item["source"] for item in report["unread"]]


def test_every_run_is_named_when_none_can_be_read(cli, gcs, run_link):
    gone = [run_link[:-3] + ending for ending in ("111", "222")]
    outcome = cli("analyze", "-", stdin=f"See {gone[0]} and {gone[1]}")

    assert outcome.status == 1
    assert all(f"Run {link.rpartition('/')[2]}" in outcome.err for link in gone)
