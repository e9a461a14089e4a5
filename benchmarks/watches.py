"""Counts the upstream calls that watches make in an hour in which nothing changes.

usage: python -m benchmarks.watches [--pulls N] [--jobs N] [--streams N] [--channels N]
"""

import argparse
import time

from benchmarks.rig import Rig
from bot.config.settings import load_settings
from bot.features.watch.analysis import initial_state, poll_seconds
from bot.features.watch.fetch import take_snapshot
from bot.features.watch.records import Watched
from bot.features.watch.store import Watch, Watches
from bot.formats.links import first_id_at
from handlers.demo.stage import Stage
from testbed.releases import ReleasesStandIn


def _subjects(rig: Rig, releases: ReleasesStandIn, args: argparse.Namespace) -> list[Watched]:
    """PRs with a job running, jobs with a run passed and one under way, and streams with an accepted payload."""
    watched = []
    for number in range(args.pulls):
        pull = rig.github.add_pull(f"sample-org/repo-{number}", 1)
        pull.status("ci/prow/e2e", "pending")
        watched.append(Watched("pull", f"{pull.repo}#1"))
    for number in range(args.jobs):
        job = f"periodic-ci-sample-{number}"
        rig.gcs.put_run(f"logs/{job}/{first_id_at(time.time() - 9000)}", {"finished.json": '{"result": "SUCCESS"}'})
        rig.gcs.put_run(f"logs/{job}/{first_id_at(time.time() - 600)}", {"started.json": "{}"})
        watched.append(Watched("job", job))
    for number in range(args.streams):
        releases.add(f"5.{number}.0-0.nightly-2026-01-01-000000", "Accepted", {})
        watched.append(Watched("stream", f"5.{number}.0-0.nightly"))
    return watched


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("pulls", 700), ("jobs", 280), ("streams", 20)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--channels", type=int, default=1, help="how many watch each of them")
    args, start = parser.parse_args(), time.time() // 60 * 60
    clock = [start]
    with Rig() as rig, ReleasesStandIn() as releases:
        subjects = _subjects(rig, releases, args)
        settings = load_settings(rig.environment | {"RELEASE_CONTROLLER_URL": releases.url})
        with Stage(settings, lambda: clock[0]) as stage:
            services = stage.worker.runtime
            for number, watched in enumerate(subjects):
                state = initial_state(watched.kind, take_snapshot(watched, None, services.sources), start)
                # Spread over the interval, as watches that began at different times are.
                due_at = start + 1 + (number * 0.618 % 1) * (poll_seconds(watched.kind, args.pulls, True) - 1)
                for channel in range(args.channels):
                    watch = Watch(f"{number}-{channel}", f"C{number}-{channel}", watched, "U0", state)
                    Watches(services.database).add(watch, due_at)
            standins = {"GitHub": rig.github, "bucket": rig.gcs, "release controller": releases, "Slack": rig.slack}
            for standin in standins.values():
                standin.calls.clear()
            rig.github.remaining = 5000
            for minute in range(1, 61):
                services.database.run("DELETE FROM triage_cache")  # it expires by the real clock
                clock[0] = start + 60 * minute
                stage.settle()
        counts = ", ".join(f"{name} {len(standin.calls):,}" for name, standin in standins.items())
        print(f"{len(subjects) * args.channels:,} watches on {len(subjects):,} things, calls in an hour: {counts}")


if __name__ == "__main__":
    main()
