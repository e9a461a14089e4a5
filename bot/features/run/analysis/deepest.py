"""Goes from a line that reports a symptom to the line that says why."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from bot.failures.finder import LineKind, explain_output
from bot.failures.innermost import innermost
from bot.failures.kinds import KINDS, kind_of
from bot.failures.operators import depended_on, operator_messages, operators_named, progressing_message, root_operator
from bot.failures.quotes import SourceLine
from bot.failures.reasons import follows_from

LAST_CHARACTERS = 200_000

# One condition's message after its first line, which is all that a cut log may still have of it.
_CONTINUED_CONDITION = re.compile(r"[A-Z]\w+(?:Degraded|Available): \S")
_NO_BETTER = ("hint", "last-words")


class Lead(NamedTuple):
    """A line that may explain the failure. `operator` is set if it is that operator's own message."""

    text: str
    source: str
    kind: LineKind
    operator: str = ""

    @property
    def line(self) -> SourceLine:
        return SourceLine(self.text, self.source)


def is_symptom(text: str) -> bool:
    """Whether it only says that something did not happen or is not up."""
    cause = innermost(text)
    return not cause.is_specific or bool(cause.kind and cause.kind.symptom)


def operators_own_message(
    leads: Sequence[Lead], texts: Sequence[tuple[str, str]], with_dependencies: bool
) -> Lead | None:
    """What the operator at fault says, from `texts` given as (text, source).

    The installer lists the operators that are unwell at one moment, so there one may be blamed for another's trouble.
    """
    named = operators_named(leads[0].text) if leads else []
    messages = [(message, source) for text, source in texts for message in operator_messages(text)]
    unwell = {message.operator for message, _ in messages}
    if named or not with_dependencies:
        unwell &= {*named, *(needed for name in named for needed in depended_on(name) if with_dependencies)}
    if operator := root_operator(unwell):
        own = [pair for pair in reversed(messages) if pair[0].operator == operator]
        # Degraded gives the reason, where Available gives the effect, unless it is only a lost race.
        message, source = min(own, key=lambda pair: (_is_a_race(pair[0].line), not pair[0].degraded))
        # An operator that a cloud refuses may say so only in its Progressing condition.
        refusals = (lead for lead in _progressing(operator, texts) if _is_a_refusal(lead.text))
        return next(refusals, Lead(message.line, source, "error", operator))
    continued = (lead._replace(operator=named[0]) for lead in leads if _CONTINUED_CONDITION.match(lead.text))
    return next(chain(continued, _progressing(named[0], texts)), None) if len(named) == 1 else None


def naming_operators(leads: Sequence[Lead], output: str, source: str) -> Lead | None:
    """A line that says which operators are down, if the first lead does not."""
    if leads and operators_named(leads[0].text):
        return None
    printed = (line.strip() for line in reversed(output[-LAST_CHARACTERS:].splitlines()) if "perator" in line)
    for line in (*leads, *(Lead(text, source, "error") for text in printed if text[0] != "+")):
        if operators_named(line.text) and KINDS.has("unavailable", line.text):
            return next((Lead(best.text, line.source, "error") for best in explain_output(line.text).best), None)
    return None


def more_specific(leads: Sequence[Lead]) -> Lead | None:
    """Among the next best lines, one that says more than the first, which is a symptom."""
    specific = (lead for lead in leads[1:3] if lead.kind not in _NO_BETTER and not is_symptom(lead.text))
    return next((lead for lead in specific if not follows_from(lead.text, leads[0].text)), None)


def _progressing(operator: str, texts: Sequence[tuple[str, str]]) -> Iterator[Lead]:
    said = ((progressing_message(operator, text), source) for text, source in texts)
    return (Lead(line, source, "error", operator) for line, source in said if line)


def _is_a_refusal(text: str) -> bool:
    kind = innermost(text).kind
    return bool(kind and kind.outside and kind.rerun == "fails")


def _is_a_race(text: str) -> bool:
    kind = kind_of(text)
    return bool(kind and kind.name == "race")
