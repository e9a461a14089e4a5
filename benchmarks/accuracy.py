"""Scores the cause finder on the shared runs, logs and pastes, with a third of each set aside.

The judging is that of `../shared/tools`. Cases are set aside by a hash of their cause, project or kind. Their misses
are never printed, so that nobody tunes on them.
"""

import argparse
import importlib
import json
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path
from typing import Any

SHARED = Path(__file__).absolute().parents[2] / "shared"
Case = dict[str, Any]


def _lowest_third(cases: Sequence[Case], unit: Callable[[Case], str], studied: set[str]) -> list[bool]:
    """Whole units in the order of their hashes, for as long as they fit in a third of the cases."""
    chosen: set[str] = set()
    for name in sorted(set(map(unit, cases)) - studied, key=lambda name: sha256(name.encode()).digest()):
        if 3 * sum(unit(case) in {*chosen, name} for case in cases) <= len(cases) + 1:
            chosen.add(name)
    return [unit(case) in chosen for case in cases]


def split(name: str) -> tuple[list[Case], list[Case]]:
    """The cases to tune on, and those set aside. The causes of the runs in `corpus/` shaped the first rules."""
    file = {"runs": "runs/answers.json", "pastes": "labelled/pastes.json"}.get(name, "marked-logs/answers.json")
    cases = json.loads((SHARED / "data" / file).read_text())
    if name == "runs":
        studied = {case["group"] or case["run"] for case in cases if case["run"].startswith("corpus/")}
        aside = _lowest_third(cases, lambda case: case["group"] or case["run"], studied)
    elif name == "pastes":
        aside = _lowest_third(cases, lambda case: case["kind"], set())
    else:
        cases = [case for case in cases if case["log"].startswith(name)]
        aside = _lowest_third(cases, lambda case: case["log"].split("/")[1], set())
    marked = list(zip(cases, aside, strict=True))
    return [case for case, out in marked if not out], [case for case, out in marked if out]


def _runs(cases: Sequence[Case]) -> tuple[str, list[str]]:
    scorer = importlib.import_module("score_runs")
    reports = _each(lambda case: scorer.analyze(SHARED / "data" / case["run"]), cases)
    right = [
        report["verdict"]["category"] in case["categories"] and scorer.first_glance_has(report, case["evidence"] or "")
        for case, report in zip(cases, reports, strict=True)
    ]
    signed = [(case["group"], report["run"]["signature"]) for case, report in zip(cases, reports, strict=True)]
    joined, rightly = scorer.grouping([pair for pair in signed if pair[0]])
    levels = []
    for level in ("proven", "likely", "unknown"):
        at_level = [ok for ok, report in zip(right, reports, strict=True) if report["verdict"]["confidence"] == level]
        levels.append(f"{level} {sum(at_level)} of {len(at_level)}")
    figures = f"{_share(right)} right ({', '.join(levels)}); {joined:.0%} of pairs joined, {rightly:.0%} of joins right"
    return figures, [case["run"] for case, ok in zip(cases, right, strict=True) if not ok]


def _logs(cases: Sequence[Case]) -> tuple[str, list[str]]:
    scorer, folder = importlib.import_module("score_logs"), SHARED / "data/marked-logs"

    def judge(case: Case) -> Any:
        return scorer.judge(folder / case["log"], case["marked"], "passing" in case and folder / case["passing"])

    hits = _each(judge, cases)
    first, some, silent = [any(hit[:1]) for hit in hits], [any(hit) for hit in hits], [not hit for hit in hits]
    figures = f"first quote {_share(first)}, any of three {_share(some)}, silent {_share(silent)}"
    return figures, [case["log"] for case, ok in zip(cases, some, strict=True) if not ok]


def _pastes(cases: Sequence[Case]) -> tuple[str, list[str]]:
    scorer = importlib.import_module("score_pastes")
    misses = _each(lambda case: scorer.miss(case, scorer.FORMS), cases)
    return f"{_share([not miss for miss in misses])} right in every form", [miss for miss in misses if miss]


def _each(judge: Callable[[Case], Any], cases: Sequence[Case]) -> list[Any]:
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(judge, cases))


def _share(results: Sequence[bool]) -> str:
    return f"{sum(results)} of {len(results)} ({sum(results) / len(results):.0%})"


SETS = {"runs": _runs, "logchunks": _logs, "cidiff": _logs, "pastes": _pastes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, action="append", help="score only this set")
    parser.add_argument("--set-aside", action="store_true", help="score the cases set aside, not those tuned on")
    args = parser.parse_args()
    sys.path.append(str(SHARED / "tools"))
    for name in args.set or SETS:
        figures, misses = SETS[name](split(name)[args.set_aside])
        for miss in () if args.set_aside else misses:
            print(f"  missed: {miss}")
        print(f"{name}, {'set aside' if args.set_aside else 'tuned on'}: {figures}")


if __name__ == "__main__":
    main()
