"""A PR's or an issue's conversation, pasted as text."""

from bot.features.pull.analysis.conversation import read_conversation
from bot.features.pull.messages.conversation import conversation_report
from bot.model.report import Report


def analyze_conversation_text(text: str) -> Report | None:
    conversation = read_conversation(text)
    return conversation_report(conversation) if conversation else None
