"""Answers a payload's tag, pull spec or link, and a stream's name."""

from bot.engine.feature import Feature, QuestionKind, SlackCommand
from bot.features.payload.answer import triage_payload
from bot.features.payload.pasted import triage_named_payload
from bot.formats.links import PayloadLink

FEATURE = Feature(
    questions={"payload": QuestionKind(triage_named_payload, reads_text=True, one_target=True)},
    targets={PayloadLink: triage_payload},
    fresh_seconds={"payload": 60},
    commands=(
        SlackCommand(
            "payload",
            "<tag, link or stream>",
            "Why it was rejected: its causes, when each began, and the PRs to suspect.",
            ("5.0.0-0.nightly",),
        ),
    ),
)
