"""The lines that cluster operators offer to the ranking: the own message of the one at the root of the trouble."""

import re
from collections.abc import Iterator, Sequence

from bot.failures.cues import STATED_ERROR
from bot.failures.kinds import KINDS
from bot.failures.operators import depended_on, operator_messages, operators_named, root_operator
from bot.failures.ranking import Candidate, candidate, reason_in

MOST_SEARCHED = 20

# One condition's message after its first line, which is all that a cut log may still have of it.
_CONTINUED = re.compile(r"[A-Z]\w+(?:Degraded|Available): \S")


def offered_by_operators(
    ranked: Sequence[Candidate], texts: Sequence[tuple[str, str]], is_install: bool
) -> Iterator[Candidate]:
    """Candidates from the operators' conditions in the texts.

    `ranked` are the other candidates, whose best may name operators. `texts` are given as (text, source). The installer
    lists the operators that are unwell at one moment, so there one may be blamed for another's trouble.
    """
    naming = [one for one in ranked[:MOST_SEARCHED] if not (is_install and any(operator_messages(one.text)))][:2]
    named = next(filter(None, (operators_named(one.text) for one in naming)), [])
    if not named and not is_install:
        return
    messages = [(message, text, source) for text, source in texts for message in operator_messages(text)]
    unwell = {message.operator for message, *_ in messages if message.condition != "Progressing"}
    if named:
        unwell &= {*named, *(needed for name in named for needed in depended_on(name) if is_install)}
    operator = root_operator(unwell) or (named[0] if len(named) == 1 else "")
    for message, text, source in reversed(messages):
        if message.operator == operator:
            said = operators_message(operator, message.condition, message.line, source)
            yield said._replace(printed=message.line[:60], document=text)
    for one in ranked[:MOST_SEARCHED] if not unwell else ():
        if operator and _CONTINUED.match(one.text):
            yield one._replace(parts=operators_message(operator, "Degraded", one.text, "").parts, operator=operator)
        elif not named and operators_named(one.text) and KINDS.has("unavailable", one.text):
            yield one.having(wording=STATED_ERROR, operator=0.75, distance=0)._replace(kind="error")


def operators_message(operator: str, condition: str, text: str, source: str) -> Candidate:
    """An operator's condition as a candidate.

    Degraded gives the reason, where the other conditions give the effect, unless it is only a lost race.
    """
    reason = reason_in(text)
    is_reason = (condition == "Degraded" and not (reason and reason.name == "race")) or (reason and reason.outside)
    follows = 0 if is_reason else 0.5 if condition == "Available" else 1.2
    said = candidate(text, "error", source, wording=STATED_ERROR, operator=1, follows=follows)
    return said.having(vague=said.parts.get("vague", 0) / 3)._replace(operator=operator)
