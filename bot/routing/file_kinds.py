"""Tells what a file is from its content, since people rename files and pipe them in."""

import re
from typing import Literal, NamedTuple

import msgspec

from bot.formats.nesting import too_deep

FileKind = Literal["prowjob", "testgrid", "sippy-test", "sippy-other", "text"]

_NOT_TEXT = (
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF8",
    b"%PDF-",
    b"\x7fELF",
    b"7z\xbc\xaf",
    b"Rar!\x1a",
    b"\x28\xb5\x2f\xfd",
)
_JSON = re.compile(r"\s*[\[{]")
_Members = dict[str, msgspec.Raw]
# Keys that only Sippy's grid, its lists of regressions, triages and runs, and its risk analysis have.
_SIPPY_KEYS = (
    {"component", "columns"},
    {"test_id", "opened"},
    {"regressions", "bug"},
    {"ProwJobName", "Tests"},
    {"brief_name", "variants"},
)
# What is left to know a record by when its JSON cannot be decoded.
_IDENTIFYING_KEYS: dict[FileKind, tuple[set[str], ...]] = {
    "prowjob": ({"spec", "job", "type"},),
    "testgrid": ({"timestamps", "tests"}, {"tests", "statuses"}, {"short_texts"}, {"changelists"}, {"test-group-name"}),
    "sippy-test": ({"sample_stats"}, {"test_name", "analyses"}),
    "sippy-other": _SIPPY_KEYS,
}
_OBJECT = re.compile(r"\s*+(?:\[\s*+)?\{\s*+(?://.*+\s*+)?[\"'“”]")
_JSON_LINES = re.compile(r'\s*+\{.++\n++\{"')
_KEY = re.compile(r"[\"'“”]([\w-]{1,30})[\"'“”]\s?:")
_FENCED = re.compile(r"\s*+```(?:json)?(\s*+[\[{].*)```\s*", re.DOTALL)
_PREFACE = re.compile(r"(?:\s*+(?://|/\*|#|\$ ).{0,500}\n){1,5}(?=\s*+[\[{])")
_MALFORMED = re.compile(r"JSON is malformed: (.+) \(byte (\d+)\)")


class BrokenJson(NamedTuple):
    """A document that begins as JSON and does not parse.

    `kind` is what it was meant to be. `problem` is the decoder's, or empty if the text just ends too soon.
    """

    kind: FileKind
    problem: str
    line: int
    column: int


def is_binary(head: bytes) -> bool:
    """Whether it is a picture, a program or a kind of archive that the bot does not read.

    A log may hold any other bytes.
    """
    return head.startswith(_NOT_TEXT)


def unfenced(text: str) -> str:
    """JSON without its code fence, and with blank lines for a comment or a shell's prompt above it."""
    text = fenced[1] if (fenced := _FENCED.fullmatch(text)) else text
    return "\n" * above[0].count("\n") + text[above.end() :] if (above := _PREFACE.match(text)) else text


def broken_json(text: str) -> BrokenJson | None:
    """What is wrong with a text that is meant to be JSON.

    None for sound JSON, for a log of JSON lines, and for JSON that quotes no log and is followed by one.
    """
    if not _OBJECT.match(text) or _JSON_LINES.match(text):
        return None
    data = text.encode()
    try:
        msgspec.json.decode(data, type=msgspec.Raw)
    except RecursionError:
        raise too_deep("JSON") from None
    except msgspec.DecodeError as error:
        said = _MALFORMED.fullmatch(str(error))
    else:
        return None
    problem, at = (said[1], int(said[2])) if said else ("", len(data))
    before = data[:at].decode(errors="ignore")
    is_followed = problem == "trailing characters" and bool(re.search(rb"\w", data[at - 1 :]))
    keys = {key[1] for key in _KEY.finditer(before if is_followed else text)}
    kinds: list[FileKind] = [kind for kind, sets in _IDENTIFYING_KEYS.items() if any(one <= keys for one in sets)]
    if is_followed and kinds[:1] in ([], ["prowjob"]):
        return None
    return BrokenJson(kinds[0] if kinds else "text", problem, before.count("\n") + 1, len(before) - before.rfind("\n"))


def kind_of(text: str) -> FileKind:
    members = _members(text) if _JSON.match(text) else {}
    if {"spec", "status"} <= members.keys() and {"job", "type"} <= _members(members["spec"]).keys():
        return "prowjob"
    if {"timestamps", "tests"} <= members.keys():
        return "testgrid"
    if "sample_stats" in members or "sample_stats" in _members(members.get("analyses", "")):
        return "sippy-test"
    row = _members(members.get("rows", ""))
    return "sippy-other" if any(keys <= {*members, *row} for keys in _SIPPY_KEYS) else "text"


def _members(document: str | msgspec.Raw) -> _Members:
    """The members of an object, or of a list's first object. Their values are not decoded."""
    try:
        found = msgspec.json.decode(document, type=_Members | list[msgspec.Raw])
        return found if isinstance(found, dict) else _members(found[0]) if found else {}
    except (msgspec.DecodeError, RecursionError):
        return {}
