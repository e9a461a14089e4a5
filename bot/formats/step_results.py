"""How each of ci-operator's steps ended, and how long it took."""

import re
from typing import NamedTuple

from bot.formats.junit import JUnit

_CASE = re.compile(
    r"Run multi-stage test (?P<test>\S+) - (?P<pod>\S+) container test$"
    r"|Run (?:multi-stage step|test) (?P<step>\S+)$"
    r"|Build image (?P<image>\S+) from the repository$"
)
_LOGGED = re.compile(
    r"\] (?:Running multi-stage test (?P<test>\S+)$"
    r"|(?P<kind>Step|Build) (?!phase )(?P<name>\S+) (?P<result>succeeded|failed) after (?P<took>[\dhms.]+?)\.?$)",
    re.MULTILINE,
)
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}


class StepResult(NamedTuple):
    passed: bool
    seconds: float


def step_results(log: str, operator: JUnit | None) -> dict[str, StepResult]:
    """By the step's name, from junit_operator.xml, or from the log if that has none."""
    steps = {}
    for case in operator.cases if operator else ():
        if (named := _CASE.match(case.name)) and case.outcome != "skipped":
            name = named["step"] or (named["pod"] or "").removeprefix(f"{named['test']}-") or named["image"]
            steps[name] = StepResult(case.outcome in ("passed", "flaky"), case.seconds)
    return steps or _logged(log)


def _logged(log: str) -> dict[str, StepResult]:
    steps, test = {}, ""
    for event in _LOGGED.finditer(log):
        test = event["test"] or test
        if event["name"]:
            parts = re.findall(r"(\d{1,9}(?:\.\d{1,9})?)(ms|[hms])", event["took"])
            seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
            name = event["name"].removesuffix("-amd64") if event["kind"] == "Build" else event["name"]
            steps[name.removeprefix(f"{test}-")] = StepResult(event["result"] == "succeeded", seconds)
    return steps
