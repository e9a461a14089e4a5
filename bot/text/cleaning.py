"""Text as people paste it and as tools save it, made the same as clean text."""

import re
from collections.abc import Iterable, Iterator

import webencodings

_ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\))")
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff]"
)
_LOOKALIKES = {
    **dict.fromkeys("\xa0\u2002\u2003\u2007\u2009\u202f\u3000", " "),
    **dict.fromkeys("\u2028\u2029", "\n"),
    **dict.fromkeys("“”„", '"'),
    **dict.fromkeys("‘’", "'"),
    "…": "...",
}
_LOOKALIKE = re.compile(f"[{''.join(_LOOKALIKES)}]")
_SLACK_LINK = re.compile(r"<((?:blob:)?(?:https?|gs)://[^\s<>|]+)(?:\|([^<>]*))?>")
_SLACK_MENTION = re.compile(r"<([@#!])([^\s<>|]+)(?:\|([^<>]*))?>")


def decode(raw: bytes, errors: str = "replace") -> str:
    """A file's text: UTF-8, or UTF-16 as Windows saves it. Logs can hold invalid bytes, which are replaced."""
    return "".join(_decoded([raw], "utf-8", errors))


def as_utf8(chunks: Iterable[bytes], unmarked: str = "utf-8") -> Iterator[bytes]:
    """The same for a stream, in chunks of whole characters. `unmarked` is its encoding if it has no byte-order mark."""
    return map(str.encode, _decoded(chunks, unmarked, "replace"))


def _decoded(chunks: Iterable[bytes], unmarked: str, errors: str) -> Iterator[str]:
    return webencodings.iter_decode(chunks, unmarked, errors)[0]


def printable(text: str) -> str:
    """The text without colour codes, control characters and invisible ones, with plain line ends."""
    return _INVISIBLE.sub("", _ANSI.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def clean(text: str) -> str:
    """Printable text with the spaces and quotes of word processors and browsers made plain."""
    text = printable(text)
    return text if text.isascii() else _LOOKALIKE.sub(lambda match: _LOOKALIKES[match[0]], text)


def from_slack(text: str) -> str:
    """What the user typed, without Slack's link brackets, entities and needless code marks."""
    text = _SLACK_LINK.sub(_typed_address, text)
    text = _SLACK_MENTION.sub(lambda m: ("#" if m[1] == "#" else "@") + (m[3] or m[2]).lstrip("@"), text)
    # Not html.unescape, which would corrupt "&region=" in a query string.
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    text = clean(text)
    # Fences tell output from the words around it, and are only in the way where there is nothing to tell apart.
    parts = text.split("```")
    if len(parts) % 2 and "".join(parts[::2]).strip() and any(len(part.split()) > 3 for part in parts[1::2]):
        return "\n```\n".join(part.strip("\n") for part in parts).strip()
    text = "\n".join(parts).strip()
    return text.strip("`") if text.startswith("`") and text.endswith("`") else text


def _typed_address(link: re.Match[str]) -> str:
    """Slack turns a bare host name in a pasted log into a link; any other label may mislead."""
    address, label = link.groups()
    return label if label and "/" not in label and address == f"http://{label}" else address
