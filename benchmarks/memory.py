"""The peak memory of the bot's processes while every slot of a worker reads a run that is as large as the limits allow.

usage: python -m benchmarks.memory [--case NAME]

Exits with 1 if the processes' peaks add up to more than the chart's limit. Needs Linux.
"""

import argparse
import gzip
import sys
import time
from collections.abc import Callable

from benchmarks.big_run import big_run
from benchmarks.intervals import START
from benchmarks.rig import Rig, send
from handlers.demo import sample_runs
from testbed.slack_requests import command

Files = dict[str, bytes | str]

RUNS = 8
CHART_LIMIT_MIB = 2048
RESULTS = f"{sample_runs.E2E}/artifacts/junit"
LINE = "E0209 14:10:00.000000 1 wait.go:80] pod sample-{} is not ready: container app is waiting to start\n"


def failing(files: int, megabytes: float, bytes_each: int) -> Files:
    """Each test has a name and an error of its own, so that nothing is shared or merged."""

    def junit(file: int) -> bytes:
        cases = (
            f'<testcase name="[sig-apps] case {file}-{number}"><failure>{text}</failure></testcase>'
            for number in range(int(megabytes * 1e6 / (bytes_each + 70)))
            for text in [(LINE.format(number) * (bytes_each // len(LINE) + 1))[:bytes_each]]
        )
        return f'<testsuite name="openshift-tests">{"".join(cases)}</testsuite>'.encode()

    return {f"{RESULTS}/junit_e2e_{file}.xml": junit(file) for file in range(files)}


def passing(file: int) -> bytes:
    return b"<testsuite>%b</testsuite>" % b"".join(b'<testcase name="%d-%d"/>' % (file, n) for n in range(3_000_000))


CASES: dict[str, Callable[[], Files]] = {
    "20 files of 5 MB": lambda: failing(20, 5, 100_000),
    "40 files of 5 MB": lambda: failing(40, 4.9, 100_000),
    "2 files of 100 MB": lambda: failing(2, 99, 100_000),
    "many short failures": lambda: failing(40, 4.9, 500),
    "many passes": lambda: {f"{RESULTS}/junit_e2e_{file}.xml": passing(file) for file in range(2)},
    "nested tags": lambda: {f"{RESULTS}/junit_e2e_0.xml": gzip.compress(b"<a>" * 33_000_000)},
    "200 MB of intervals": big_run,
}


def measure(name: str) -> float:
    files = sample_runs.node_outage(START) | CASES[name]()
    with Rig() as rig:
        process = rig.serve().wait_ready()
        links = [sample_runs.put_run(rig.gcs, n + 1, START + 86_400 * 4 * n, files) for n in range(RUNS)]
        began = time.time()
        for number, link in enumerate(links):
            send(process.url, command(rig.slack, link, channel=f"C{number}", user=f"U{number}"))
        rig.settle()
        answered = sum(bool(root["edits"]) for number in range(RUNS) for root in rig.slack.posted(f"C{number}"))
        each = [size / 2**20 for size in process.memory("status", "VmHWM")]
        print(f"{name}: {sum(each):.0f} MiB in all, {max(each):.0f} MiB in the largest process; ", end="")
        print(f"{answered} of {RUNS} answered in {time.time() - began:.0f} s", flush=True)
        return sum(each)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=CASES, action="append")
    sys.exit(max(map(measure, parser.parse_args().case or CASES)) > CHART_LIMIT_MIB)


if __name__ == "__main__":
    main()
