"""Matches known failures: a team's own first, then those in the data files beside this module."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec

from bot.config.policy import Policy
from bot.config.signatures import Signature, Where
from bot.failures.kinds import without_expected
from bot.features.run.analysis.records import SignatureMatch
from bot.text.masking import mask

KNOWN = Path(__file__).with_name("known")
LONGEST_LINE = 2000
LONGEST_GROUP = 120
MOST_LINES = 5000


@cache
def builtin_signatures() -> tuple[Signature, ...]:
    """In the order of the files' names and of their entries, which is the order in which they are tried."""
    files = (tomllib.loads(path.read_text("utf-8")) for path in sorted(KNOWN.glob("*.toml")))
    return tuple(msgspec.convert(entry, Signature) for file in files for entry in file["signatures"])


class Catalog:
    """The signatures that apply to one failed step, those of causes before those of symptoms."""

    def __init__(self, policy: Policy, step: str = "") -> None:
        def applying(signatures: Sequence[Signature]) -> list[Signature]:
            found = (signature for signature in signatures if re.search(signature.step, step))
            return sorted(found, key=lambda signature: signature.symptom)

        self._own = applying(policy.signatures)
        self._builtin = applying(builtin_signatures()) if policy.builtin_signatures else []

    def find(
        self, where: Where, best: Sequence[str], others: Sequence[str] = (), text: str = ""
    ) -> SignatureMatch | None:
        """`best` are the lines that explain the failure, `others` the rest that report trouble, `text` everything.

        Only a team's signatures see everything: they may describe a line that does not look like an error.
        """
        whole = [line[:LONGEST_LINE] for line in text.splitlines()[: -MOST_LINES - 1 : -1]] if self._own else []
        for signatures, rest in ((self._own, [*others, *whole]), (self._builtin, others)):
            for signature in (signature for signature in signatures if where in signature.where):
                search = re.compile(signature.pattern).search
                for line in best if signature.noisy else (*best, *rest):
                    if (match := search(line)) and search(without_expected(line)):
                        groups = {name: mask(value)[:LONGEST_GROUP] for name, value in match.groupdict("").items()}
                        return SignatureMatch(signature, mask(line), mask(match[0]), groups, signatures is self._own)
        return None
