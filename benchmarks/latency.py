"""Time to the first verdict and to the full thread on a full-size run, with 50 ms added to every upstream call.

usage: python -m benchmarks.latency [--every-object]
"""

import json
import sys
import time
from statistics import median
from typing import NamedTuple
from urllib.parse import quote, urlencode
from urllib.request import urlopen
from xml.etree import ElementTree

from benchmarks.big_run import big_run
from benchmarks.intervals import SICK_NODE, START
from benchmarks.rig import Rig, send, wait_until
from bot.config.prow import PUBLIC_BUCKET
from handlers.demo import sample_runs
from testbed.slack_requests import command

LATENCY = 0.05
ROUNDS = 5


class Timing(NamedTuple):
    first_verdict: float
    text: float
    thread: float
    requests: int
    megabytes: float


def bot(rig: Rig, url: str, link: str, channel: str) -> Timing:
    calls, sent, began = sum(len(s.calls) for s in rig.standins), rig.gcs.bytes_sent, time.time()
    send(url, command(rig.slack, link, channel=channel))
    wait_until(lambda: any(m["channel"] == channel and "files" in m for m in list(rig.slack.messages)))
    [root] = rig.slack.posted(channel)
    *detail, picture = rig.slack.posted(channel, root)
    if SICK_NODE not in root["text"]:
        raise RuntimeError(f"the outage was missed: {root['text']}")
    first, text, thread = (moment["at"] - began for moment in (root["edits"][0], detail[-1], picture))
    calls = sum(len(s.calls) for s in rig.standins) - calls
    return Timing(first, text, thread, calls, (rig.gcs.bytes_sent - sent) / 1e6)


def baseline(rig: Rig, link: str, every_object: bool) -> tuple[float, int, float]:
    """Lists the run, downloads its files one by one and parses them. It analyzes, draws and posts nothing.

    Pod logs are left out unless `every_object` is set.
    """
    calls, sent, began = len(rig.gcs.calls), rig.gcs.bytes_sent, time.time()
    bucket = f"{rig.gcs.url}/storage/v1/b/{PUBLIC_BUCKET}/o"
    names: list[str] = []
    query = {"prefix": link.partition(f"{PUBLIC_BUCKET}/")[2] + "/", "pageToken": ""}
    while not names or query["pageToken"]:
        page = json.load(urlopen(f"{bucket}?{urlencode(query)}"))
        names += [item["name"] for item in page["items"]]
        query["pageToken"] = page.get("nextPageToken", "")
    for name in (name for name in names if every_object or not name.endswith(".log")):
        body = urlopen(f"{bucket}/{quote(name, safe='')}?alt=media").read()
        parse = (
            json.loads if name.endswith(".json") else ElementTree.fromstring if name.endswith(".xml") else bytes.decode
        )
        parse(body)
    return time.time() - began, len(rig.gcs.calls) - calls, (rig.gcs.bytes_sent - sent) / 1e6


def main() -> None:
    files = big_run()
    with Rig() as rig:
        url = rig.serve().wait_ready().url
        for standin in rig.standins:
            standin.latency = LATENCY
        ours, theirs = [], []
        for number in range(ROUNDS):
            rig.gcs.objects.clear()  # a run that nothing has cached, with no neighbours
            link = sample_runs.put_run(rig.gcs, number + 1, START + number, files)
            theirs.append(baseline(rig, link, every_object=False))
            ours.append(bot(rig, url, link, f"C{number}"))
        first, text, thread, requests, megabytes = map(median, zip(*ours, strict=True))
        print(f"bot: first verdict {first:.2f} s, thread text {text:.2f} s, with the picture {thread:.2f} s; ", end="")
        print(f"{requests:.0f} requests, {megabytes:.0f} MB (medians of {ROUNDS})")
        baselines = {"without pod logs": tuple(map(median, zip(*theirs, strict=True)))}
        if "--every-object" in sys.argv:
            baselines["of every object"] = baseline(rig, link, every_object=True)
        for name, (seconds, requests, megabytes) in baselines.items():
            print(f"baseline {name}: {seconds:.2f} s, {requests:.0f} requests, {megabytes:.0f} MB; ", end="")
            print(f"the bot's full thread takes {thread / seconds:.2f} of that")


if __name__ == "__main__":
    main()
