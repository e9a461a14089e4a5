"""Mutates sample inputs for a bounded time and reports crashes and slow inputs, then tries bombs under a memory cap.

usage: python -m benchmarks.fuzz [SECONDS] [MORE SAMPLE FILES...]
"""

import gzip
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from benchmarks.rig import PROGRAM
from bot.config.policy import Policy
from bot.features.digest.parsers.request import parse_digest_request
from bot.formats.jira_events import asked
from bot.formats.links import parse_target
from bot.model.errors import TriageError
from bot.model.report import fit_to_share
from bot.render import jira, slack
from bot.routing.text import analyze_text
from bot.text.cleaning import clean, from_slack
from handlers.demo import sample_runs

SLOW_SECONDS = 2
LONGEST = 200_000
MEMORY_CAP = 600 << 20
ODD = ["9" * 30, "9" * 5000, "-1", "0", "1e999", "nan", "²", "٣", "\n", " ", '"', "\\", "%", "{", "[", "null", "Feb 30"]


def seeds() -> list[str]:
    written = {**sample_runs.node_outage(1_780_000_000), "other": sample_runs.no_lease(1_780_000_000)["build-log.txt"]}
    return [
        *written.values(),
        files("handlers.demo").joinpath("sample_bug.txt").read_text(),
        "https://prow.ci.openshift.org/view/gs/b/pr-logs/pull/o_r/5/job/1975758174606594048/artifacts/a.txt",
        "https://sippy.example.com/sippy-ng/component_readiness/test_details?testId=a&sampleEndTime=2026-03-09&pity=5",
        "subscribe 5.0 09:30 Europe/Prague component=Networking / router mon-fri",
        "Oct 08 04:39:16.932 - 1s I namespace/a node/b pod/c reason/Acquired I1008 04:39:16.9 1 l.go:2] text",
        *(Path(name).read_text(errors="replace")[:20_000] for name in sys.argv[2:]),
    ]


def mutated(rng: random.Random, samples: list[str]) -> str:
    pieces = re.findall(r"\d+|\w+|\W", rng.choice(samples)) or [""]
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(pieces))
        numbers = [index for index, piece in enumerate(pieces) if piece.isdigit()] or [at]
        match rng.randrange(6):
            case 0 | 1:
                pieces[rng.choice(numbers)] = rng.choice([*ODD, str(rng.randrange(100))])
            case 2:
                pieces[at] = rng.choice(ODD)
            case 3:  # long repeats are what slow patterns choke on
                unit = "".join(pieces[at : at + rng.choice((1, 1, 2, 3, 8))]) or "a"
                pieces[at] = unit * (rng.choice((2_000, 40_000, LONGEST)) // len(unit))
            case 4:
                pieces[at : at + rng.randrange(1, 60)] = [""]
            case 5:
                pieces[at] = rng.choice(samples)[rng.randrange(50) :][: rng.randrange(2000)]
    return "".join(pieces)[:LONGEST]


def whole_reply(text: str) -> None:
    report = fit_to_share(analyze_text(clean(text), Policy()))
    slack.verdict_message(report, with_detail=True)
    jira.report_comment(report)


TARGETS: tuple[Callable[[str], object], ...] = (whole_reply, from_slack, parse_target, asked, parse_digest_request)


def fuzz(seconds: float) -> Iterator[str]:
    rng, samples, deadline, tried = random.Random(), seeds(), time.monotonic() + seconds, 0
    while time.monotonic() < deadline:
        text, tried = mutated(rng, samples), tried + 1
        for target in TARGETS:
            began = time.process_time()
            try:
                with suppress(TriageError):
                    target(text)
            except Exception as error:  # noqa: BLE001
                place = traceback.extract_tb(error.__traceback__)[-1]
                yield f"{type(error).__name__} at {place.filename}:{place.lineno}; input in {_saved(text)}"
            if (took := time.process_time() - began) > SLOW_SECONDS:
                yield f"{target.__name__} took {took:.1f} s; input in {_saved(text)}"
    print(f"{tried:,} inputs tried")


def bombs() -> Iterator[str]:
    """The real program must refuse each, or the part of it that is past a limit, under the memory cap."""
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    suite = '<testsuite><testcase name="t"><failure>&{};</failure></testcase></testsuite>'
    zeros = gzip.compress(b" " * 50_000_000) * 100
    item = b'{"locator": "node/a", "message": "reason/NotReady", "from": "2026-03-02T08:00:00Z"},'
    cases = {
        "entities.xml": f'<?xml version="1.0"?><!DOCTYPE x [<!ENTITY e0 "a">{entities}]>{suite.format("e10")}'.encode(),
        "external.xml": f'<?xml version="1.0"?><!DOCTYPE x [<!ENTITY f SYSTEM "own.txt">]>{suite.format("f")}'.encode(),
        "5GB.log": zeros,
        "5GB-twice-packed.log": gzip.compress(zeros),
        "5GB-in-one-interval.json": gzip.compress(b'{"items": [' + item * 50 + b'{"message": "') + zeros,
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, body in cases.items():
            Path(folder, name).write_bytes(body)
            began = time.monotonic()
            done = subprocess.run(
                [PROGRAM, "analyze", name, "--offline"],
                cwd=folder,
                capture_output=True,
                text=True,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
            )
            print(f"{name}: {time.monotonic() - began:.1f} s, {(done.stderr or done.stdout).strip().splitlines()[-1]}")
            if not (done.stderr.startswith("ci-triage: ") or "Could not read" in done.stdout):
                yield f"{name} was not refused cleanly"


def _saved(text: str) -> str:
    with tempfile.NamedTemporaryFile("w", prefix="fuzz-", suffix=".txt", delete=False) as kept:
        kept.write(text)
    return kept.name


def main() -> int:
    problems = 0
    for found in (fuzz(float(sys.argv[1]) if sys.argv[1:] else 60), bombs()):
        for problem in found:
            problems += 1
            print(problem, flush=True)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
