"""What the bot says when a remark is not a question that it can answer."""

from bot.render.outline import Paragraph, Span, bullet, line
from bot.text.wording import duration

QUESTIONS = ("why", "more", "is it mine", "whose", "since when", "can I retest", "look again")
ONLY_IN_SLACK = ("grep <words>", "compare", "brief", "file a bug", "known <bug>")

NO_VERDICT = "There is no verdict in this thread yet. Mention the bot with the run's link first."
NOTHING_HERE = "That message names no failure to ask about. Mention the bot with a link or an error."
SAY_WHAT_IS_WRONG = [line("Say what it should have been, and later verdicts on this failure will show it.")]
DIG_IN_SLACK = "grep, files, compare and brief work in Slack and on the command line, but not in Jira."
USE_SLACK = "That is done in Slack, in the thread of a verdict on this bug or its run."


def what_to_ask(guess: str, in_slack: bool) -> Paragraph:
    if guess:
        return [line(f'Did you mean "{guess}"?')]
    *most, last = (f'"{words}"' for words in (*QUESTIONS, *(ONLY_IN_SLACK if in_slack else ())))
    return [line(Span("The bot cannot answer that.", "bold"), f" Here it knows {', '.join(most)} and {last}.")]


def which_subject(subjects: int, shown: int) -> str:
    first = f" These are the first {shown}." if shown < subjects else ""
    return f"That has {subjects} causes, and the bot answers about one at a time. Which?{first}"


def jira_help() -> Paragraph:
    usages = {
        "/triage": "Looks at this bug again.",
        "/triage <link, repo#123, payload, job or test>": "Answers about that, in a comment of its own.",
        "/triage <question>": f"Asks about the bot's latest verdict here: {', '.join(QUESTIONS)}.",
        "/triage can I close this?": "Says what the runs since the fix show.",
        "/triage known [run] [bug]": "Ties the failure to this bug or to another, which later verdicts then name.",
    }
    opening = line(
        "The bot says why a CI job failed and what to do next. Comment with one of these on a line of its own:"
    )
    return [opening, *(bullet(Span(usage, "code"), f" {effect}") for usage, effect in usages.items())]


def age(seconds: float) -> Paragraph:
    return [line(Span(f'The verdict is {duration(seconds)} old. Say "look again" for a fresh one.', "faint"))]
