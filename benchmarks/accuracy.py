"""Scores the cause finder on the labelled failures: whole, or with each part of its score switched off.

The judging is that of `../shared/tools`. Misses among the cases set aside are never printed, so that nobody tunes
on them. With MODEL_URL and MODEL_NAME set, each set is scored with that second reader too.
"""

import argparse
import importlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from benchmarks.labelled import DATA, SETS, SHARED, Case, labelled
from bot.config.settings import load_settings
from bot.failures.ranking import WEIGHTS
from bot.model.report import Report, fit_to_share, public_json
from handlers.cli.console import open_sources
from handlers.targets import reports_of
from testbed.model import ModelStandIn
from testbed.nowhere import NOWHERE

_SERVICES = ("gcs_url", "sippy_url", "github_api_url", "release_controller_url", "ci_search_url", "jira_url")
_UNREACHED: dict[str, Any] = dict.fromkeys(_SERVICES, NOWHERE)


class Outcome(NamedTuple):
    case: Case
    report: Report
    is_right: bool

    @property
    def is_sure(self) -> bool:
        return self.report.verdict.confidence != "unknown"

    @property
    def is_in_excerpt(self) -> bool:
        lines = self.report.explanation.excerpt if self.report.explanation else ()
        return holds_cause(self.case, "\n".join(line.text for line in lines))


def scorer(name: str) -> Any:
    if str(SHARED / "tools") not in sys.path:
        sys.path.append(str(SHARED / "tools"))
    return importlib.import_module(name)


def outcome_of(case: Case, with_model: bool = False) -> Outcome:
    """Only the model is ever called: the other services' addresses lead nowhere, whatever a text links to."""
    with open_sources(offline=not with_model) as sources, tempfile.TemporaryDirectory() as folder:
        sources.settings = replace(sources.settings, github_token="", **_UNREACHED)
        path = DATA / case.name
        if "text" in case.answer:
            (path := Path(folder, "pasted text")).write_text(case.answer["text"])
        if case.set == "cidiff":
            sources.baseline = DATA / "marked-logs" / case.answer["passing"]
        *_, report = reports_of(str(path), sources)
    return Outcome(case, report, _is_right(case, report))


def holds_cause(case: Case, text: str) -> bool:
    if "marked" in case.answer:
        return any(scorer("score_logs").hits(line, case.answer["marked"]) for line in text.split("\n"))
    return bool(re.search(case.answer["evidence"] or "", text, re.IGNORECASE))


def _is_right(case: Case, report: Report) -> bool:
    printed, answer = public_json(fit_to_share(report)), case.answer
    if "marked" in answer:
        return any(holds_cause(case, quote.text) for quote in report.verdict.evidence[:1])
    if "text" in answer:
        return (
            scorer("product").first_glance_has(printed, answer["evidence"]) and report.retest.advice in answer["advice"]
        )
    return bool(scorer("score_causes").is_right(printed, answer))


@contextmanager
def weighing(weights: Mapping[str, float]) -> Iterator[None]:
    shipped = dict(WEIGHTS)
    WEIGHTS.update(weights)
    try:
        yield
    finally:
        WEIGHTS.update(shipped)


def share(results: Sequence[bool]) -> str:
    return f"{sum(results)} of {len(results)} ({sum(results) / max(1, len(results)):.0%})"


def at_the_ceiling(case: Case) -> Outcome:
    """With a stand-in that picks the key's line whenever the excerpt has it. No real model does as well."""
    with ModelStandIn() as model, patch.dict(os.environ, model.environment):
        model.cause, model.category = case.answer["evidence"] or "(?!)", (case.answer["categories"] or ["unknown"])[0]
        return outcome_of(case, with_model=True)


def _print_figures(name: str, outcomes: Sequence[Outcome], with_misses: bool) -> None:
    for miss in (one for one in outcomes if with_misses and not one.is_right):
        print(f"  missed: {miss.case.name}")
    levels = (
        f"{level} {share([one.is_right for one in outcomes if one.report.verdict.confidence == level])}"
        for level in ("proven", "likely", "unknown")
    )
    right = share([one.is_right for one in outcomes])
    keyed = [one.is_in_excerpt for one in outcomes if one.case.answer.get("evidence", True)]
    print(f"{name}: right {right}; {', '.join(levels)}; excerpt {share(keyed)}")


def _print_parts(cases: Sequence[Case]) -> None:
    """A team's signature is left out: no labelled case has one."""
    sets = list(dict.fromkeys(case.set for case in cases))
    print("switched off", *sets, "all", sep=" | ")
    for part in ("nothing", *(name for name in WEIGHTS if name != "team")):
        with weighing({part: 0} if part in WEIGHTS else {}):
            right = [outcome.case.set for outcome in map(outcome_of, cases) if outcome.is_right]
        print(part, *map(right.count, sets), len(right), sep=" | ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, action="append", help="score only this set")
    parser.add_argument("--set-aside", action="store_true", help="score the cases set aside, not those tuned on")
    parser.add_argument("--parts", action="store_true", help="count the right cases with each part switched off")
    parser.add_argument(
        "--ceiling", action="store_true", help="also score runs with a second reader that knows the key"
    )
    args = parser.parse_args()
    sets = [[case for case in labelled(name) if case.is_set_aside == args.set_aside] for name in args.set or SETS]
    if args.parts:
        _print_parts([case for cases in sets for case in cases])
    for cases in () if args.parts else sets:
        name, with_misses = cases[0].set, not args.set_aside
        _print_figures(name, list(map(outcome_of, cases)), with_misses)
        if args.ceiling and name in ("runs", "other-runs"):
            _print_figures(f"{name}, at the ceiling", list(map(at_the_ceiling, cases)), with_misses)
        elif model := load_settings(os.environ).model_name:
            _print_figures(f"{name}, with {model}", [outcome_of(case, True) for case in cases], with_misses)


if __name__ == "__main__":
    main()
