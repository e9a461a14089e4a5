"""Says what the second reader did."""

from bot.model.diagnosis import SecondReading
from bot.model.report import Finding

CHOSEN = "A model chose this line."

_DID = {
    "chose": "chose the leading line. The words are the log's own, and the advice comes from the bot's rules.",
    "agreed": "chose the same line as the bot's rules.",
    "added": "pointed at the second quote, and was not sure of it.",
    "doubted": "found no cause in the line that the bot's rules favour, nor in any other.",
}


def second_reading_finding(reading: SecondReading) -> Finding:
    """What the model made of the cause.

    That it agreed changes nothing for the reader, so only the JSON and "why?" tell of it.
    """
    summary = f"A language model ({reading.model}) {_DID[reading.outcome]}"
    data = {"model": reading.model, "outcome": reading.outcome}
    return Finding("second-reader", summary, data=data, in_headline=reading.outcome == "agreed", topic="second-reader")
