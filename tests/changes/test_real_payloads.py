"""The matcher on archived payloads. `pytest -s` prints the figures that docs/figures.md quotes."""

import json
import runpy
from dataclasses import dataclass

import pytest

from bot.changes.fetch import read_changes
from bot.changes.matching import Change, FailureText, match_changes, to_blame
from bot.clients.sources import Sources
from bot.config.settings import load_settings
from bot.failures.grouping import group_by_cause
from bot.formats.links import parse_link
from bot.messages.changes import reasons
from bot.model.errors import Unreadable
from bot.runs.diagnose import diagnose_run_deeply

TRUE_REASONS = {
    "openshift/hypershift#7790": "it added the failed test, TestCreateCluster/Main/EnsureMetricsForwarderWorking",
    "openshift/origin#31006": "it added oc-mirror-tests-ext.gz, the file that the error names",
    "openshift/oc#2232": "the crash is at pkg/cli/admin/release/extract.go:563, in a file that it changed",
}


@dataclass
class Incident:
    answer: dict
    causes: list
    changes: list

    def is_innocent(self, pull):
        cleared = self.answer["innocent"]
        return pull not in self.answer["culprits"] if cleared == "all others" else pull in cleared


def causes_of(release, sources):
    readings = []
    for name, job in release["results"]["blockingJobs"].items():
        if job["state"] == "Failed" and (link := parse_link(job["url"])):
            try:
                readings.append((name, diagnose_run_deeply(sources.gcs.run(link.bucket, link.path), sources)))
            except Unreadable:
                continue
    groups = [dict(group.members) for group in group_by_cause(readings, lambda pair: pair[1].found.failure)]
    return [
        FailureText([r.found.failure for r in runs.values()], "\n".join(r.excerpt for r in runs.values()), list(runs))
        for runs in groups
    ]


def candidates_in(folder, first_payload):
    """Where the first bad payload is not labelled, every archived step counts."""
    logs = sorted(folder.glob(f"release-controller/changelog/*...{first_payload or ''}*.json"))
    return [
        Change("#".join(commit["pullURL"].split("github.com/")[1].split("/pull/")), commit["subject"], names)
        for log in logs
        for image in json.loads(log.read_text()).get("updatedImages") or ()
        for names in [tuple(image["name"].split(", "))]
        for commit in image.get("commits") or ()
        if commit.get("pullURL")
    ]


@pytest.fixture(scope="module")
def incidents(shared):
    replay = runpy.run_path(str(shared.parent / "tools/replay.py"))["Replay"]
    found = []
    for answer in json.loads((shared / "payloads/answers.json").read_text()):
        with replay(shared / "payloads" / answer["tag"]) as server, pytest.MonkeyPatch.context() as patch:
            patch.setenv("no_proxy", "*")
            sources = Sources(load_settings(server.environment()))
            causes = causes_of(server.read(f"release-controller/{answer['tag']}.json"), sources)
            changes, _ = read_changes(candidates_in(server.case, answer["first_payload"]), causes, sources)
            server.shutdown()
        found.append(Incident(answer, causes, changes))
    return found


def test_culprits_are_shortlisted_and_nobody_is_wrongly_blamed(incidents):
    ranks, blamed = [], 0
    for incident in incidents:
        rankings = [match_changes(cause, incident.changes) for cause in incident.causes]
        accused = {match.change.pull for match in map(to_blame, rankings) if match}
        assert not list(filter(incident.is_innocent, accused))
        for culprit in incident.answer["culprits"] if incident.answer["findable"] else ():
            places = (n for matches in rankings for n, match in enumerate(matches, 1) if match.change.pull == culprit)
            ranks.append(min(places, default=100))
            blamed += culprit in accused
    print(f"\nranks {ranks}, {blamed} blamed, in {len(incidents)} payloads")
    assert len(ranks) == 7
    assert sum(rank <= 3 for rank in ranks) >= 6
    assert ranks.count(1) >= 5
    assert blamed >= 3


def test_one_pr_alone_is_strong_only_if_it_is_the_culprit(incidents):
    strong, tried = {}, 0
    for incident in incidents:
        for cause in incident.causes:
            for change in incident.changes:
                tried += incident.is_innocent(change.pull)
                for match in match_changes(cause, [change]):
                    if match.is_strong:
                        assert not incident.is_innocent(change.pull), (change.pull, reasons(match))
                        strong[change.pull] = reasons(match)[0]
    print(f"\nstrong: {sorted(strong)}; {tried} pairs of a cause and an innocent PR")
    assert strong.items() >= TRUE_REASONS.items()
    assert tried > 1000
