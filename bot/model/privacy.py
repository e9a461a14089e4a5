"""Where a text came from, who would read it, and the one function that decides whether they may."""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct

# What GitHub or Jira says of a repository or a bug today. A `listed` repository is private, and opened to the team.
Openness = Literal["open", "listed", "closed", "unanswered"]


class TextOrigin(Struct, frozen=True):
    """`name` is a repository's `org/repo`, a bug's key, or the name of the audience among which the text was written.

    A `conversation` is a Slack channel or direct message, a `comment` is a restricted one in Jira, and `local` text was
    given on the command line. Text that was stored without an origin is `unknown`.
    """

    kind: Literal["public", "repository", "bug", "conversation", "comment", "local", "unknown"]
    name: str = ""


class Audience(Struct, frozen=True):
    """The readers of an answer. `name` is a conversation's Slack id, or a restricted comment's issue and restriction.

    The `world` reads an unrestricted comment, and has the name of its bug. The `team` is every conversation at once.
    The `operator` runs the command line, and so holds the database.
    """

    kind: Literal["world", "model", "team", "conversation", "comment", "operator"]
    name: str = ""

    @property
    def own_words(self) -> TextOrigin:
        """The origin of what these readers type, paste or attach."""
        match self.kind:
            case "conversation" | "comment":
                return TextOrigin(self.kind, self.name)
            case "operator":
                return LOCAL
            case "world" if self.name:
                return TextOrigin("bug", self.name)
        return UNKNOWN


PUBLIC = TextOrigin("public")
LOCAL = TextOrigin("local")
UNKNOWN = TextOrigin("unknown")

WORLD = Audience("world")
MODEL = Audience("model")
TEAM = Audience("team")
OPERATOR = Audience("operator")


def may_see(
    audience: Audience, origin: TextOrigin, openness: Openness = "unanswered", for_model: Collection[str] = ()
) -> bool:
    """Whether text from `origin` may be repeated to `audience`. `openness` is that of a repository or a bug.

    The model sees the kinds of private text that the config names `for_model`, and the files of whoever set it up.
    """
    if audience == MODEL and {"comment": "bug"}.get(origin.kind, origin.kind) in ("local", *for_model):
        return True
    is_inside = audience.kind not in ("world", "model")
    match origin.kind:
        case "public":
            return True
        case "repository":
            # While GitHub does not answer, all that the bot has of a repository is runs from an open bucket.
            return openness == "open" or (is_inside and openness != "closed")
        case "bug":
            return openness == "open"
        case "conversation" | "comment" if origin == audience.own_words:
            return True
    return audience == OPERATOR
