"""Matches known failures: a team's own first, then those in the data files beside this module."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from bot.config.policy import Policy
from bot.config.signatures import Place, Signature

KNOWN = Path(__file__).with_name("known")
LONGEST_LINE = 2000
MOST_LINES = 5000


class Known(NamedTuple):
    """A signature and the line that it matched."""

    signature: Signature
    match: re.Match[str]

    @property
    def explanation(self) -> str:
        return self.signature.filled(self.signature.explanation, self.match)

    @property
    def next_step(self) -> str:
        return self.signature.filled(self.signature.next_step, self.match)


@cache
def builtin_signatures() -> tuple[Signature, ...]:
    """In the order of the files' names and of their entries, which is the order in which they are tried."""
    files = (tomllib.loads(path.read_text("utf-8")) for path in sorted(KNOWN.glob("*.toml")))
    return tuple(msgspec.convert(entry, Signature) for file in files for entry in file["signatures"])


class Catalog:
    """The signatures that apply to one failed step."""

    def __init__(self, policy: Policy, step: str = "") -> None:
        def applying(signatures: Sequence[Signature]) -> list[Signature]:
            return [signature for signature in signatures if re.search(signature.step, step)]

        self._own = applying(policy.signatures)
        self._builtin = applying(builtin_signatures()) if policy.builtin_signatures else []

    def find(self, place: Place, best: Sequence[str], others: Sequence[str] = (), text: str = "") -> Known | None:
        """`best` are the lines that explain the failure, `others` the rest that report trouble, `text` everything.

        Only a team's signatures see everything: they may describe a line that does not look like an error.
        """
        whole = [line[:LONGEST_LINE] for line in text.splitlines()[: -MOST_LINES - 1 : -1]] if self._own else []
        for signatures, rest in ((self._own, [*others, *whole]), (self._builtin, others)):
            for signature in signatures:
                if place in signature.where:
                    search = re.compile(signature.pattern).search
                    lines = best if signature.noisy else (*best, *rest)
                    if match := next(filter(None, map(search, lines)), None):
                        return Known(signature, match)
        return None

    def is_own(self, known: Known | None) -> bool:
        return known is not None and known.signature in self._own
