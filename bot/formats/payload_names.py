"""How release payloads and their streams are named.

A nightly's tag is its stream and a time. A stable release's is a version, in a stream that holds every minor.
"""

import re

OTHER_ARCHITECTURES = ("arm64", "ppc64le", "s390x", "multi")

_ARCHITECTURE = rf"(?:-(?:{'|'.join(OTHER_ARCHITECTURES)}))?"
_TIME = r"-\d{4}-\d\d-\d\d-\d{6}"
# A stream, or a tag that begins with its stream.
PAYLOAD = re.compile(
    rf"(?<![\w.])(?:(?P<stream>\d{{1,2}}\.\d{{1,3}}\.0-0\.(?:nightly|ci|okd-scos-nightly|okd-scos|okd){_ARCHITECTURE})"
    rf"(?P<time>{_TIME})?|(?<!-)[4-9]-(?:stable|dev-preview|scos-stable|scos-next){_ARCHITECTURE})(?![^\W_]|-\w)",
    re.ASCII | re.IGNORECASE,
)
VERSION = re.compile(r"([4-9])\.\d{1,3}\.\d{1,3}(?:-(okd-scos\.ec|okd-scos|ec|fc|rc)\.\d{1,3})?", re.ASCII)

_STREAM_OF_KIND = {"ec": "dev-preview", "okd-scos": "scos-stable", "okd-scos.ec": "scos-next"}


def stream_of_version(version: str, architecture: str) -> str:
    """Empty if it is not the version of a stable release."""
    if not (parts := VERSION.fullmatch(version)):
        return ""
    suffix = f"-{architecture}" if architecture in OTHER_ARCHITECTURES else ""
    return f"{parts[1]}-{_STREAM_OF_KIND.get(parts[2], 'stable')}{suffix}"


def is_okd(stream: str) -> bool:
    return ".okd" in stream or "-scos-" in stream


def is_dated(tag: str) -> bool:
    return bool(re.search(rf"{_TIME}$", tag))


def tag_order(tag: str) -> tuple[str, bool, str]:
    """Sorts as semantic versions do: 4.19.9, 4.19.10, 4.20.0-rc.1, 4.20.0."""
    version, _, preview = re.sub(r"\d+", lambda number: number[0].zfill(8), tag).partition("-")
    return version, not preview, preview


def minor_of(tag: str) -> list[str]:
    return tag.split(".")[:2]
