"""The one ranking. Every source offers candidate lines, each scores the sum of its named parts, and the best leads."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from bot.failures.cues import TROUBLE, LineKind
from bot.failures.fingerprint import fingerprint
from bot.failures.innermost import innermost, without_label
from bot.failures.key import failure_key
from bot.failures.kinds import ErrorKind
from bot.failures.operators import is_about_the_cluster
from bot.failures.vocabulary import TABLES
from bot.model.diagnosis import Confidence
from bot.model.failure import Failure

_TABLE = tomllib.loads((TABLES / "weights.toml").read_text("utf-8"))
WEIGHTS: dict[str, float] = _TABLE["parts"]
CONFIDENCE: dict[str, float] = _TABLE["confidence"]


class Candidate(NamedTuple):
    """One statement that may explain a failure, without its logger's prefix and folded onto one line.

    `printed` is how it begins in `document`, the text that it came from. `tests` are those that failed with it, and
    `operator` and `pod` are set if it is that operator's or pod's own message.
    """

    text: str
    kind: LineKind
    parts: Mapping[str, float]
    source: str = ""
    printed: str = ""
    document: str = ""
    tests: tuple[str, ...] = ()
    operator: str = ""
    pod: str = ""

    @property
    def score(self) -> float:
        return sum(WEIGHTS[name] * value for name, value in self.parts.items())

    def having(self, **parts: float) -> "Candidate":
        return self._replace(parts={name: value for name, value in {**self.parts, **parts}.items() if value})


def candidate(text: str, kind: LineKind, source: str = "", **parts: float) -> Candidate:
    """With the parts that follow from its words alone: whether they say why, or only that something did not happen."""
    cause, reason = innermost(text), reason_in(text)
    one = Candidate(text, kind, {}, source, text)
    if kind in ("crash", "compile", "finding"):
        return one.having(**parts)
    if reason and not reason.effect:
        return one.having(**{"reason": 1 if reason.outside else 0.6, **parts})
    is_bare = not cause.is_specific and (kind != "assertion" or bool(cause.kind))
    return one.having(**{"vague": 1.5 if is_bare else bool(cause.kind and cause.kind.symptom), **parts})


def rank(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Best first, with each line once. Of equal scores, the one offered first leads."""
    distinct: dict[str, Candidate] = {}
    for one in sorted(candidates, key=lambda one: -one.score):
        distinct.setdefault(fingerprint(one.text), one)
    return list(distinct.values())


def certainty(ranked: Sequence[Candidate]) -> float:
    """The best score, plus its lead over the best line that tells another story."""
    best = ranked[0]
    rivals = (one.score for one in ranked[1:12] if not _is_alike(one, best))
    return best.score + min(best.score - next(rivals, 0), CONFIDENCE["most_lead"])


def confidence(ranked: Sequence[Candidate]) -> Confidence:
    """A line that passing runs print too is never more than a quote."""
    if not ranked or "usual" in ranked[0].parts:
        return "unknown"
    sure = certainty(ranked)
    return "proven" if sure >= CONFIDENCE["proven"] else "likely" if sure >= CONFIDENCE["likely"] else "unknown"


def is_symptom(text: str) -> bool:
    """Whether it only says that something did not happen or is not up."""
    cause = innermost(text)
    return not cause.is_specific or bool(cause.kind and cause.kind.symptom)


def reason_in(text: str) -> ErrorKind | None:
    """The kind of fault that a line names. Losing touch with the cluster under test is as often an effect."""
    kind = innermost(text).kind
    return kind if kind and not kind.symptom and not (kind.by_host and is_about_the_cluster(text)) else None


def depth_of(text: str) -> int:
    """How far back in a chain of errors a line stands. One may follow from an earlier line that is deeper."""
    cause = innermost(text)
    if reason := reason_in(text):
        return 3 if reason.outside else 1 if reason.effect else 2
    only_what_failed = cause.kind or TROUBLE.has("failure-words", text[cause.start : cause.end])
    return 0 if only_what_failed or not cause.is_specific else 2


def _is_alike(one: Candidate, best: Candidate) -> bool:
    """Another entry of the same list, a consequence, a symptom, or the same error in other words."""
    is_symptom_of = "vague" in one.parts and "vague" not in best.parts and one.tests == best.tests
    if "follows" in one.parts or is_symptom_of or (one.kind == best.kind and one.kind in ("compile", "finding")):
        return True
    if without_label(one.text) in best.text or without_label(best.text) in one.text:
        return True
    return failure_key(Failure(one.text)) == failure_key(Failure(best.text)) != ""
