"""Answers a message with attachments. Routing also sends here whatever no other feature declares."""

from bot.engine.feature import Feature, QuestionKind
from bot.engine.question import ATTACHED
from bot.features.paste.attached import triage_attached

FEATURE = Feature(questions={ATTACHED: QuestionKind(triage_attached, reads_text=True)})
