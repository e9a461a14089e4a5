"""Fits the ranking's weights to the labelled failures, and compares them with those that ship. Needs SciPy.

The model is a softmax over each case's best candidates. Folds keep a cause or a project together, and each counts once
however many cases it has. `--thresholds` instead shows what each threshold of certainty gives on the cases set aside.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize  # type: ignore[import-untyped]

from benchmarks.accuracy import holds_cause, outcome_of, share, weighing
from benchmarks.labelled import SETS, Case, labelled
from bot.failures.ranking import CONFIDENCE, WEIGHTS

FOLDS = 5
PARTS = [name for name in WEIGHTS if name != "team"]
SHIPPED = np.array([WEIGHTS[name] for name in PARTS])
# The shipped scores are about this many times a log-odds.
SCALE = 2.0


class Choice(NamedTuple):
    """One row of `values` for each candidate, and whether it holds the cause."""

    case: Case
    values: Any
    is_cause: Any


def choice_of(case: Case) -> Choice | None:
    """None where no weights could change the result."""
    explanation = outcome_of(case).report.explanation
    candidates = explanation.candidates if explanation else ()
    is_cause = np.array([holds_cause(case, one.text[:300]) for one in candidates])
    values = np.array([[one.parts.get(name, 0) / WEIGHTS[name] for name in PARTS] for one in candidates])
    return Choice(case, values, is_cause) if is_cause.any() and not is_cause.all() else None


def fitted(choices: Sequence[Choice], prior: Any, pull: float) -> Any:
    """`pull` is how strongly the weights are held to the `prior`."""
    cases_of = Counter(choice.case.unit for choice in choices)

    def loss(weights: Any) -> tuple[float, Any]:
        total, slope = pull * float((weights - prior) @ (weights - prior)), 2 * pull * (weights - prior)
        for case, values, is_cause in choices:
            scores = values @ weights / SCALE
            odds = np.exp(scores - scores.max()) + 1e-12
            everything, causes = odds / odds.sum(), odds * is_cause / odds[is_cause].sum()
            total -= np.log(everything[is_cause].sum()) / cases_of[case.unit]
            slope += (everything - causes) @ values / SCALE / cases_of[case.unit]
        return total, slope

    weights = minimize(loss, prior, jac=True, method="L-BFGS-B").x
    return weights / weights[PARTS.index("wording")]


def _leads_rightly(choice: Choice, weights: Any) -> bool:
    return bool(choice.is_cause[np.argmax(choice.values @ weights)])


def _fold(choice: Choice) -> int:
    return sha256(choice.case.unit.encode()).digest()[-1] % FOLDS


def compare(tuning: Sequence[Case], aside: Sequence[Case]) -> None:
    choices = [choice for case in tuning if (choice := choice_of(case))]
    print(f"shipped: tuned on {share([_leads_rightly(choice, SHIPPED) for choice in choices])}", end="; ")
    print(f"set aside {share([outcome_of(case).is_right for case in aside])}")
    for name, prior, pull in (("from zero", 0 * SHIPPED, 0.01), ("from the shipped ones", SHIPPED, 0.2)):
        by_fold = [fitted([one for one in choices if _fold(one) != fold], prior, pull) for fold in range(FOLDS)]
        weights = {
            part: round(float(weight), 1) for part, weight in zip(PARTS, fitted(choices, prior, pull), strict=True)
        }
        with weighing(weights):
            unseen = share([outcome_of(case).is_right for case in aside])
        crossed = share([_leads_rightly(choice, by_fold[_fold(choice)]) for choice in choices])
        print(f"fitted {name}: cross-validated {crossed}; set aside {unseen}\n  {weights}")


def thresholds(aside: Sequence[Case]) -> None:
    shipped = dict(CONFIDENCE)
    for threshold in range(5, 15):
        CONFIDENCE.update(likely=threshold, proven=max(threshold, shipped["proven"]))
        sure = [outcome for outcome in map(outcome_of, aside) if outcome.is_sure]
        runs = [one.is_right for one in sure if one.case.set in ("runs", "other-runs")]
        print(
            f"from {threshold}: right when sure {share([one.is_right for one in sure])}; of runs {share(runs)}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--thresholds", action="store_true")
    cases = [case for name in SETS for case in labelled(name)]
    aside = [case for case in cases if case.is_set_aside]
    if parser.parse_args().thresholds:
        thresholds(aside)
    else:
        compare([case for case in cases if not case.is_set_aside], aside)


if __name__ == "__main__":
    main()
