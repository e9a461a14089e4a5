"""A nightly job whose runs, fixes and payloads a test adds as its story goes on."""

import json
import time

from bot.formats.links import first_id_at
from handlers.demo.sample_payload import failed_step, put_periodic, tag_at
from handlers.demo.sample_runs import ORG, stamp

HOUR, DAY = 3600, 86_400
NAME = "aws-ovn"
JOB = f"periodic-ci-{ORG}-nightly-5.0-e2e-{NAME}"
ERROR = 'error: admission webhook "widget.example.io" denied the request: spread constraint is not satisfiable'
OTHER_ERROR = "error: the chart of the gadget operator has no values schema"
REPO = "openshift/widget-operator"


def named(*names):
    return [{"name": name} for name in names]


def bodies(jira, key):
    """Without the last line, which every comment has."""
    return [comment["body"].rpartition("\n\n")[0] for comment in jira.bot_comments(key)]


class Nightly:
    """`at` is the story's time, which starts in the past and moves on with each run."""

    def __init__(self, gcs, days_ago=6, job=NAME, gap=3 * HOUR):
        self.gcs, self.name, self.gap, self.at = gcs, job, gap, time.time() - days_ago * DAY
        self.job = JOB.replace(NAME, job)

    def run(self, marks, error=ERROR):
        """`x` fails with the error, `o` with another, and `.` passes. Gives the link of the last `x`."""
        link = ""
        for mark in marks:
            self.at += self.gap
            if mark == ".":
                finished = json.dumps({"timestamp": int(self.at + HOUR), "passed": True, "result": "SUCCESS"})
                self.gcs.put_run(f"logs/{self.job}/{first_id_at(self.at)}", {"finished.json": finished})
            else:
                made = put_periodic(self.gcs, self.name, self.at, failed_step(error if mark == "x" else OTHER_ERROR))
                link = made if mark == "x" else link
        return link

    def merge(self, github, jira, key, number):
        pull = github.add_pull(REPO, number, state="closed", merged=True, merged_at=stamp(self.at + 60))
        jira.web_links.setdefault(key, []).append(pull.url)
        return pull

    def cut(self, releases, *numbers, phase="Accepted"):
        self.at += HOUR
        releases.add(tag_at(self.at), phase, {}, {f"{REPO}#{number}": "Fix it" for number in numbers})
        return tag_at(self.at)
