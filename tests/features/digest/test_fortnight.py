"""Two weeks of one team's digest, through the running bot. `pytest -s` prints what the channel saw."""

import re
from collections import Counter

from handlers.demo import sample_payload
from handlers.demo.sample_view import Regressed
from handlers.demo.transcript import words_of
from testbed.slack_requests import CHANNEL, click, submission
from tests.features.digest.conftest import HOUR, utc

LEADER = "[sig-etcd] etcd leader changes are not excessive [Late] [Suite:openshift/conformance/parallel]"
RELOAD = "[sig-network][Feature:Router] The HAProxy router should serve routes after a reload [Suite:openshift]"
ADMIT = "[sig-network][Feature:Router] The HAProxy router should admit new routes [Suite:openshift]"
LOOKUP = "[sig-network] DNS should resolve names of headless services [Suite:k8s]"
EGRESS = "[sig-network][Feature:EgressIP] pods should keep their egress IP [Serial]"
NEWS = re.compile(
    r"^(New|Worse|Failing again after a fix|Fix landed|Recovered|No longer listed): (.*?)(?: ·| on )", re.M
)


def test_a_fortnight(bot, slack, jira, sippy, releases, gcs, view, at):
    slow_disk = "fail [leader.go:52]: etcd fdatasync exceeded the election timeout"
    refused = "fail [router.go:311]: haproxy reload was refused: cannot bind socket"
    etcd = Regressed(LEADER, 10, utc(4), "Etcd", error=slow_disk, bug="OCPBUGS-2")
    router = Regressed(RELOAD, 12, utc(8, 1), error=refused)
    admit = Regressed(ADMIT, 9, utc(8, 1), platform="gcp", error=refused)
    flapping = Regressed(LOOKUP, 9, utc(5, 2), "Networking / DNS", error="fail [dns.go:88]: coredns replied SERVFAIL")
    thin = Regressed(EGRESS, 3, utc(6, 3), "Networking / ovn-kubernetes")
    view.regressed = [etcd, flapping, thin, Regressed("volumes resize", 20, utc(2), "Storage")]
    jira.add_issue("OCPBUGS-7", "The router cannot reload.")
    bot.now = view.generated = utc(9, 6)
    bot.ask("digest subscribe 5.0 component=networking, ETCD 09:00 UTC")
    days = {}

    def morning(day, blocked=False):
        cut, jobs = utc(day) - 2 * HOUR, {}
        if blocked:
            run = sample_payload.put_periodic(gcs, "aws-ovn", cut, sample_payload.failed_step(sample_payload.ERROR))
            jobs = {"aws-ovn": {"state": "Failed", "url": run}}
        releases.add(sample_payload.tag_at(cut), "Rejected" if blocked else "Accepted", jobs)
        roots = at(utc(day, 9)) + (at(utc(day, 10)) if sippy.down else [])
        assert len(roots) == 1
        days[day] = slack.posted()[-1]
        return roots[0]

    def thread(day):
        return slack.posted(CHANNEL, days[day])

    first = morning(9)
    flapping.listed = thin.listed = False
    morning(10)
    flapping.listed = thin.listed = True
    view.regressed += [router, admit]
    new = morning(11, blocked=True)
    flapping.listed = thin.listed = False
    waiting = morning(12, blocked=True)
    flapping.listed = thin.listed = True
    etcd.status = -150
    morning(13)

    bot.send(opening := click(slack, thread(11)[0], "Known issue"))
    bot.send(submission(slack.views[opening["trigger_id"]], bug="OCPBUGS-7"))
    bot.send(click(slack, next(entry for entry in thread(9) if LOOKUP in words_of(entry)), "Mute"))
    calm = morning(14)
    sippy.down = True
    outage = morning(15)
    sippy.down, etcd.status, router.failures = False, -1000, 24
    view.regressed.append(Regressed("[sig-etcd] members rejoin after a restore", 8, utc(14, 2), "Etcd", "metal"))
    releases.down = True
    busiest = morning(16)
    releases.down = False
    assert "OCPBUGS-2 still failing after a fix" in morning(17)
    router.listed = admit.listed = False
    morning(18)
    morning(19)
    flapping.listed = thin.listed = view.regressed[-1].listed = False
    morning(20)
    etcd.listed = False
    morning(21)
    last = morning(22)

    for root in slack.posted(CHANNEL):
        print(f"\n{words_of(root)}")
        for reply in slack.posted(CHANNEL, root):
            print("    > " + words_of(reply).replace("\n", "\n      "))

    fdatasync, reload = slow_disk.partition(": ")[2], refused.partition(": ")[2]
    assert [(day, *news) for day, root in days.items() for news in NEWS.findall(words_of(root))] == [
        (11, "New", reload),
        (13, "Fix landed", fdatasync),
        (16, "New", "members rejoin after a restore"),
        (16, "Failing again after a fix", fdatasync),
        (16, "Worse", reload),
        (19, "Recovered", reload),
        (21, "Recovered", "coredns replied SERVFAIL"),
        (21, "Recovered", "members rejoin after a restore"),
        (22, "Recovered", fdatasync),
    ]
    replies = [words_of(reply) for day in days for reply in thread(day) if not reply.get("files")]
    assert max(Counter(replies).values()) == 1
    assert sum("keep their egress IP on aws ovn: passes 92% (37 of 40)" in reply for reply in replies) == 1
    assert sum("headless services on aws ovn: off the list" in reply for reply in replies) == 1
    assert sum(LOOKUP in reply for reply in replies) == 1
    bullets = [one for root in days.values() for one in words_of(root).splitlines() if re.match(r"[A-Z][\w ]+: ", one)]
    assert [one for one, count in Counter(bullets).items() if count > 1 and not one.startswith("Still open")] == []
    assert "volumes" not in "".join(words_of(message) for message in slack.messages)

    assert first.splitlines()[1] == "5.0.0-0.nightly: last accepted payload 11 h ago."
    assert re.match(r"5.0.0-0.nightly is blocked \(last accepted payload 35 h ago\): .*widget", new.splitlines()[1])
    assert f"No bug for 4 days: {reload} (Networking / router)." in waiting
    assert "No bug" not in calm
    assert "1 cause muted" in calm
    assert "not an all-clear" in outage
    assert "since Sat 14 Mar" in busiest
    assert "the release controller did not answer" in busiest
    assert "Bug: OCPBUGS-7" in busiest
    assert "Nothing is open." in last
