"""Posts a digest and its thread, with the buttons that act on each cause."""

import logging
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.engine.pictures import one_at_a_time
from bot.engine.runtime import runtime
from bot.failures.key import failure_key
from bot.features.digest.analysis.records import Digest, DigestEntry, WatchedTest
from bot.features.digest.messages import thread as messages
from bot.features.digest.messages.digest import CHART_CAPTION
from bot.features.digest.messages.root import digest_root
from bot.features.digest.store import PostedDigest
from bot.messages.known import FILE_BUTTON, KNOWN_BUTTON
from bot.model.diagnosis import Cause, Diagnosis, Owner
from bot.model.errors import TriageError
from bot.model.failure import Failure
from bot.model.privacy import PUBLIC
from bot.model.report import Report, Subject, Verdict
from bot.render import slack as render
from bot.store.answers import Answer
from bot.store.posts import SlackPost

log = logging.getLogger(__name__)

MORE, MUTE, UNMUTE = "digest_more", "digest_mute", "digest_unmute"
BUTTON_VALUE_LIMIT = 2000
CAUSES_A_CLICK = 10


def post_digest(channel: str, posted: PostedDigest, marker: str) -> None:
    """The thread has only what is news. The rest is behind a button."""
    made = posted.digest
    has_more = made.other_entries or not all(test.is_new for test in made.watched)
    more = [_more_button(made, marker, len(made.entries))] if has_more else []
    root = runtime().slack.post(channel, render.message([digest_root(made)], *more), marker)
    for number in range(len(made.entries)):
        _post_entry(root, posted, marker, number)
    _post_watched(root, [test for test in made.watched if test.is_new], f"{marker}-watched")
    if (made.entries or made.week) and len(made.trend) > 1 and any(made.trend.values()):
        _post_chart(root, made, marker)


def post_more(root: SlackPost, posted: PostedDigest, marker: str, start: int) -> None:
    """Posts the next causes, and after the last the watched ones. A second click adds nothing."""
    made = posted.digest
    causes, end = len(made.open_entries), start + CAUSES_A_CLICK
    for number in range(start, min(end, causes)):
        _post_entry(root, posted, marker, number)
    if end < causes:
        message = render.message([messages.rest_follows(end, causes)], _more_button(made, marker, end))
        runtime().slack.post(root.channel, message, f"{marker}-more-{end}", root.ts)
    else:
        _post_watched(root, [test for test in made.watched if not test.is_new], f"{marker}-still-watched")


def _more_button(made: Digest, marker: str, start: int) -> render.Block:
    label = messages.more_button(len(made.open_entries) - start)
    return render.buttons(render.button(label, MORE, f"{marker} {start}"))


def _post_entry(root: SlackPost, posted: PostedDigest, marker: str, number: int) -> None:
    entry = posted.digest.open_entries[number]
    buttons = list(_buttons(entry, marker, number, may_mute=bool(posted.feed)))
    text = messages.digest_entry(entry, has_file_button=bool(entry.keys))
    message = render.message([text], *([render.buttons(*buttons)] if buttons else []))
    runtime().slack.post(root.channel, message, f"{marker}-{number}", root.ts)


def _buttons(entry: DigestEntry, marker: str, number: int, may_mute: bool) -> Iterator[render.Block]:
    if len(entry.target) <= BUTTON_VALUE_LIMIT:
        yield render.button(messages.TRIAGE_BUTTON, render.TRIAGE_ACTION, entry.target)
    if entry.keys and not entry.bugs:
        answer_id = _stored_as_answer(entry, f"{marker}-{number}")
        yield render.button(FILE_BUTTON, "file_bug", answer_id)
        if failure_key(entry.failure):
            yield render.button(KNOWN_BUTTON, "known_issue", answer_id)
    if entry.keys and may_mute:
        label, action = (messages.UNMUTE_BUTTON, UNMUTE) if entry.muted else (messages.MUTE_BUTTON, MUTE)
        yield render.button(label, action, f"{marker} {number}")


def _stored_as_answer(entry: DigestEntry, answer_id: str) -> str:
    """The buttons that file a bug and mark a known issue act on a stored answer, as they do under a verdict."""
    failure = replace(entry.failure or Failure(), tests=entry.tests)
    # Without a component from Sippy the owner may be a SIG, which Jira does not know.
    component = entry.owner if entry.component else ""
    report = Report(
        Verdict("regression", messages.short_title(entry)),
        subject=Subject("regression", messages.link_label(entry), entry.url),
        diagnosis=Diagnosis("regression", Cause("regression", failure), owner=Owner(component=component)),
        origins=(PUBLIC,),
    )
    answer_id = runtime().answers.claim(answer_id, answer_id)
    runtime().answers.publish(answer_id, Answer(report, final=True), 0)
    return answer_id


def _post_watched(root: SlackPost, watched: Sequence[WatchedTest], marker: str) -> None:
    for page, message in enumerate(render.messages([messages.watched_list(watched)] if watched else [])):
        runtime().slack.post(root.channel, message, f"{marker}-{page}", root.ts)


def _post_chart(root: SlackPost, made: Digest, marker: str) -> None:
    from bot.features.digest.picture import trend_png

    with one_at_a_time:
        picture = trend_png(made.title, made.trend, made.watching)
    try:
        runtime().slack.upload(root, f"trend-{made.date}.png", picture, CHART_CAPTION, f"{marker}-chart")
    except TriageError as error:
        log.warning("The chart was not uploaded: %s", error)
