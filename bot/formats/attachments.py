"""Files that people attach to a Slack message or a Jira issue."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

_MEDIA = ("image/", "video/", "audio/")


class Attachment(Struct, frozen=True):
    """`place` is Slack's address of the file, or Jira's id for it. `media_type` and `size` are as they list them."""

    service: Literal["Slack", "Jira"]
    name: str
    place: str
    size: int = 0
    media_type: str = ""

    @property
    def is_media(self) -> bool:
        return self.media_type.startswith(_MEDIA)


def slack_attachments(message: Mapping[str, Any]) -> list[Attachment]:
    """A file that Slack withholds, as it may in a shared channel, has no address."""
    return [
        Attachment(
            "Slack",
            file.get("name") or "A file",
            file.get("url_private_download") or file.get("url_private") or "",
            file.get("size") or 0,
            file.get("mimetype") or "",
        )
        for file in message.get("files") or ()
    ]


def jira_attachments(fields: Mapping[str, Any]) -> tuple[Attachment, ...]:
    """Newest first."""
    listed = sorted(fields.get("attachment") or (), key=lambda file: -int(file["id"]))
    return tuple(
        Attachment("Jira", file["filename"], str(file["id"]), file.get("size") or 0, file.get("mimeType") or "")
        for file in listed
    )
