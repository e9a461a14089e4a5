"""The labelled bugs, through the signed webhook."""

import json
import re

from tests.features.bug.scene import bodies, named
from tests.features.regression.world import API, World, runs

RUN = "logs/periodic-ci-openshift-release-main-nightly-4.18-e2e-aws-ovn-serial/2054903419998572544"
NAMED_TEST = (
    "[Monitor:legacy-test-framework-invariants-pathological][sig-arch] "
    "events should not repeat pathologically for ns/openshift-widgets"
)


def faults(bug, comments):
    if len(comments) > 1 or (bug["comment"], bool(comments)) in (("required", False), ("none", True)):
        yield f"{len(comments)} comments"
    for body in comments:
        yield from (f"lacks {wanted}" for wanted in bug["must_say"] if not re.search(wanted, body))
        yield from (f"says {unwanted}" for unwanted in bug["must_not_say"] if re.search(unwanted, body))


def test_every_labelled_bug_gets_news_or_silence(shared, bot, jira, gcs, sippy):
    bugs = json.loads((shared / "labelled/bugs.json").read_text())
    gcs.put_run(RUN, shared / "corpus/runs/test-platform-results" / RUN)
    world = World(sippy)
    world.add(runs("x..x" * 7), test=NAMED_TEST)
    sippy.answers[f"{API}/regressions/41001"] = sippy.answers[f"{API}/regressions/1"]
    found = {}
    for number, bug in enumerate(bugs, 2000):
        key = f"OCPBUGS-{number}"
        bot.hear(jira.add_issue(key, bug["description"], summary=bug["summary"], components=named(bug["component"])))
        found[bug["id"]] = list(faults(bug, bodies(jira, key)))

    assert {name: wrong for name, wrong in found.items() if wrong} == {}


def test_quoted_intervals_that_show_the_monitor_at_fault_name_its_component(shared, bot, jira):
    text = (shared / "cases/lease-reelection-issue.txt").read_text()
    bot.hear(jira.add_issue("OCPBUGS-1", text, components=named("Virtualization")))

    [body] = bodies(jira, "OCPBUGS-1")
    assert ("{{component Test Framework}}" in body, "rerun" in body.lower()) == (True, False)
