"""Tells what a file is from its content, since people rename files and pipe them in."""

import re
from typing import Literal

import msgspec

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


def is_binary(head: bytes) -> bool:
    """A picture, a program or a kind of archive that the bot does not read. A log may hold any other bytes."""
    return head.startswith(_NOT_TEXT)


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
    """Of an object, or of a list's first object. Their values are not decoded."""
    try:
        found = msgspec.json.decode(document, type=_Members | list[msgspec.Raw])
        return found if isinstance(found, dict) else _members(found[0]) if found else {}
    except (msgspec.DecodeError, RecursionError):
        return {}
