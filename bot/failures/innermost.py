"""The part of an error that says why. In `a: b: c`, that is c, with as much before it as it needs to make sense."""

import re
from functools import lru_cache
from typing import NamedTuple

from bot.failures.fingerprint import fingerprint
from bot.failures.kinds import ErrorKind, kinds_in

# A clause makes sense alone with this many words of its own, or with one beside the stock phrase of a kind of error.
ENOUGH_WORDS = 3

_LABEL = re.compile(
    r"(?:fail \[[^\]]*\]: ?|\w+\.go:\d+: |\[(?:FAILED|ERROR)\]:? "
    r"|(?i:error|fatal|failed|unexpected error): |E {2,}|\* )+"
)
_CLAUSE_BREAK = re.compile(r"(?<=\S): +(?=\S)| err(?:or)?=\"")
_DUMP = re.compile(r"[:,]? ['(]?(?:\w+[:=] ?)?(?:\{\"|\[\{|\{ ?\w+:|map\[|&?[\w.]+\{)")
# A closing exit status or piece of advice says nothing about the cause.
_CLOSING = re.compile(
    r"[:,]? exit (?:status|code):? [12]\"?$|[:;.] +(?i:try|please|see|consider|for more) .*"
    r"|(?:\\n| )+The error appears to (?:be|have been) in .*"
)
_LOCATION = re.compile(r"(?:\w+://)?[\w.:@#%\[\]-]*(?:/[\w.:@#%?&=~+…-]*)+")
# A Kubernetes object, as kubectl names it.
_OBJECT = re.compile(r"\b(?:deployment|daemonset|statefulset|pod|job|node|machine|service)s?(?:\.\w+)?[/ ]\"?[a-z]")
_WORD = re.compile(r"[a-z][\w'-]*[a-z0-9](?:\.[a-z]+\b)*")
# Unrelated faults are told in these words.
_EMPTY_WORDS = frozenset(
    re.findall(
        r"\S+",
        """a an and are as at be been but by can cannot could did do does for from had has have in is it its no not of
        on one or out should so that the this to was were when while will with after before more than any all
        error errors err fail failed failure failing unexpected occurred unable exit exited code status reason
        non-zero command process step test tests container run running interrupted user fatal
        expected equal got want wanted actual true false nil bool int string
        condition context deadline exceeded canceled timed timeout waiting wait seconds
        dial tcp udp read write connect get post put peer lookup http https net rpc desc""",
    )
)


class InnermostCause(NamedTuple):
    """`start` and `end` are its place in the line. `words` are its own, without ids and stock phrases."""

    start: int
    end: int
    kind: ErrorKind | None
    phrase: str
    words: tuple[str, ...]
    names_object: bool = False

    @property
    def is_specific(self) -> bool:
        """Whether it tells this failure from others."""
        if self.kind and self.kind.identifies:
            return True
        return len(self.words) + bool(self.kind and (self.names_object or not self.kind.symptom)) >= 2


def without_label(line: str) -> str:
    """The line without a test's file and line, and without an opening `error:`."""
    return line[_label_end(line) :]


@lru_cache(maxsize=4096)
def innermost(line: str) -> InnermostCause:
    first = _label_end(line)
    end = closing.start() if (closing := _CLOSING.search(line, first + 1)) else len(line)
    # A dump of some value often follows the cause, and sometimes is all that holds it.
    if (dump := _DUMP.search(line, first, end)) and (before := _last_clauses(line, first, dump.start())).is_specific:
        return before
    return _last_clauses(line, first, end)


def last_clauses(line: str, limit: int) -> str:
    """The innermost cause, with the two clauses before it if they fit."""
    cause = innermost(line)
    starts = [0, *(clause.end() for clause in _CLAUSE_BREAK.finditer(line, 0, cause.start))]
    # A last clause that is too long by itself is usually a list, which the clause before it explains.
    introduced = next((start for start in starts[-2:] if cause.start - start <= limit // 2), cause.start)
    too_long = introduced if cause.end - cause.start > limit else cause.start
    return line[next((start for start in starts[-3:] if cause.end - start <= limit), too_long) : cause.end]


def _label_end(line: str) -> int:
    label = _LABEL.match(line)
    return label.end() if label and label.end() < len(line) else 0


def _last_clauses(line: str, first: int, end: int) -> InnermostCause:
    found = [match for match in kinds_in(line[:end]) if match.end > first and not match.kind.loose]
    starts = [first, *(clause.end() for clause in _CLAUSE_BREAK.finditer(line, first, end))]
    for start in reversed(starts):
        inside = [match for match in found if match.end > start]
        if start > first and any(match.start < start for match in inside):
            continue
        own = line[start:end]
        for match in inside:
            own = own.replace(line[match.start : match.end], " ")
        kind, phrase = (inside[0].kind, line[inside[0].start : inside[0].end]) if inside else (None, "")
        cause = InnermostCause(start, end, kind, phrase, _own_words(own), bool(_OBJECT.search(own)))
        if len(cause.words) >= (1 if kind and not kind.symptom else ENOUGH_WORDS):
            break
    # As in "AccessDenied: a long explanation".
    named = found[0].kind if found and not found[0].kind.symptom else None
    if named and (named.identifies or not cause.kind or (named.outside and cause.kind.symptom)):
        return cause._replace(kind=found[0].kind, phrase=line[found[0].start : found[0].end])
    return cause


def _own_words(text: str) -> tuple[str, ...]:
    words = _WORD.findall(fingerprint(_LOCATION.sub(_telling_part, text)))
    return tuple(dict.fromkeys(word for word in words if word not in _EMPTY_WORDS))


def _telling_part(location: re.Match[str]) -> str:
    """Of an address its host, as one word, and of a path its last name: the rest differs between runs."""
    _, scheme, address = location[0].partition("://")
    if scheme:
        return "-".join(re.findall(r"[a-z]\w*", fingerprint(address.partition("/")[0])))
    return location[0].rstrip("/").rpartition("/")[2]
