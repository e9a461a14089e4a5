"""Scores the cause finder on the labelled failures: whole, or with each part of its score switched off.

The judging is that of `../shared/tools`. Misses among the cases set aside are never printed, so that nobody tunes
on them.
"""

import argparse
import importlib
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.labelled import DATA, SETS, SHARED, Case, labelled
from bot.failures.ranking import WEIGHTS
from bot.model.report import Report, fit_to_share, public_json
from handlers.cli.analyze import reports_of
from handlers.cli.console import open_sources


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


def outcome_of(case: Case) -> Outcome:
    with open_sources(offline=True) as sources, tempfile.TemporaryDirectory() as folder:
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


def _print_figures(cases: Sequence[Case], with_misses: bool) -> None:
    outcomes = list(map(outcome_of, cases))
    for miss in (one for one in outcomes if with_misses and not one.is_right):
        print(f"  missed: {miss.case.name}")
    levels = (
        f"{level} {share([one.is_right for one in outcomes if one.report.verdict.confidence == level])}"
        for level in ("proven", "likely", "unknown")
    )
    right = share([one.is_right for one in outcomes])
    keyed = [one.is_in_excerpt for one in outcomes if one.case.answer.get("evidence", True)]
    print(f"{cases[0].set}: right {right}; {', '.join(levels)}; excerpt {share(keyed)}")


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
    args = parser.parse_args()
    sets = [[case for case in labelled(name) if case.is_set_aside == args.set_aside] for name in args.set or SETS]
    if args.parts:
        _print_parts([case for cases in sets for case in cases])
    for cases in () if args.parts else sets:
        _print_figures(cases, with_misses=not args.set_aside)


if __name__ == "__main__":
    main()
