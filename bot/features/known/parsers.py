"""What people type after `known`."""

import re
from contextlib import suppress
from typing import Literal

from bot.features.known.records import KnownRequest
from bot.formats.links import BugLink, parse_target
from bot.index.known.records import ID_LENGTH, SHORTEST_ID
from bot.model.errors import BadRequest

ONE_BUG = "Name one bug, by its key or its link, such as OCPBUGS-12345."
ADD_NEEDS = "Give the failed run and then its bug, as in: known add <run link> OCPBUGS-12345"
REMOVE_NEEDS = "Give a bug, or an entry's id from known list, as in: known remove OCPBUGS-12345"
NAME_NEEDS = "Give a bug or an id, or nothing, as in: known {action} OCPBUGS-12345"

_ID = re.compile(f"[0-9a-f]{{{SHORTEST_ID},{ID_LENGTH}}}")


def bug_key(text: str) -> str:
    keys = {key for word in text.split() if (key := _key_in(word))}
    if len(keys) != 1:
        raise BadRequest(ONE_BUG)
    return keys.pop()


def parse_known_request(text: str) -> KnownRequest:
    """The word `add` may be left out, and the bug may come first."""
    first, rest = [*text.split(maxsplit=1), "", ""][:2]
    match first.lower():
        case "" | "list" | "ls":
            return KnownRequest("list")
        case "remove" | "rm" | "delete":
            return parse_named("remove", rest)
        case "history" | "log":
            return parse_named("history", rest)
        case "undo" | "restore":
            return parse_named("undo", rest)
        case "add":
            return _addition(rest)
    return _addition(text)


def parse_in_comment(remark: str, own_bug: str) -> KnownRequest:
    """In a comment on a bug. Without a run or an error it is about the latest verdict, and without a bug about this."""
    first, *words = remark.split() or [""]
    action = words[0].lower() if words and first.lower() == "known" else ""
    if action in ("list", "ls", "history", "log", "undo", "restore"):
        return parse_known_request(action)
    if action in ("remove", "rm", "delete"):
        return parse_named("remove", " ".join(words[1:]) or own_bug)
    text = " ".join(words[action == "add" :])
    if first.lower() != "known" or action in ("issue", "bug") or _key_in(text):
        return KnownRequest("add", bug_key(remark))
    with suppress(BadRequest):
        return _addition(text)
    return KnownRequest("add", own_bug, text)


def parse_named(action: Literal["remove", "history", "undo"], text: str) -> KnownRequest:
    """A bug or an id, which only a removal must have."""
    if _ID.fullmatch(word := text.strip().strip("`").lower()) or not (word or action == "remove"):
        return KnownRequest(action, text=word)
    if key := _key_in(text):
        return KnownRequest(action, key)
    raise BadRequest(REMOVE_NEEDS if action == "remove" else NAME_NEEDS.format(action=action))


def _addition(text: str) -> KnownRequest:
    """Only the last word and the first can be the bug, since pasted lines hold words such as `ubi-9`."""
    if len(text.split()) > 1:
        for word, rest in (text.rsplit(maxsplit=1)[::-1], text.split(maxsplit=1)):
            if (key := _key_in(word)) and not _key_in(rest):
                return KnownRequest("add", key, rest.strip())
    raise BadRequest(ADD_NEEDS)


def _key_in(word: str) -> str:
    return target.key if isinstance(target := parse_target(word), BugLink) else ""
