"""A remark under one of the bot's own messages that is no verdict, such as a digest. Its words are never triaged."""

from msgspec.structs import replace

from bot.engine.feature import Order
from bot.engine.question import ANYTHING, Question
from bot.engine.runtime import runtime
from bot.engine.slack_origin import SlackOrigin
from bot.engine.slack_reply import REPLY, ReplyOrder
from bot.features.followup.messages import notices
from bot.formats.links import PayloadLink, RunLink, find_urls, parse_link
from bot.formats.slack_message import message_text
from bot.render import slack as render
from bot.render.outline import line
from bot.store.posts import SlackPost

MOST_CHOICES = 5
LONGEST_VALUE = 2000


def about_own_message(origin: SlackOrigin) -> Order | render.Message | None:
    """Triages the one thing that the message is about, or offers its several. None if it is someone else's."""
    own = runtime().slack.own_messages(SlackPost(origin.channel, origin.thread_ts or ""))
    if not own or own[0]["ts"] != origin.thread_ts:
        return None
    marker = ((own[0].get("metadata") or {}).get("event_payload") or {}).get("marker", "")
    listers = (feature.subjects_of_post for feature in runtime().routes.features if feature.subjects_of_post)
    subjects = next((found for lister in listers if (found := lister(marker, runtime().database)) is not None), None)
    if subjects is None:
        urls = (url for url in find_urls(message_text(own[0])) if isinstance(parse_link(url), RunLink | PayloadLink))
        subjects = [("", url) for url in urls][:1]
    if len(subjects) == 1:
        return Order(REPLY, ReplyOrder(replace(origin, under_topic=False), Question(ANYTHING, subjects[0][1])))
    choices = [
        ([line(title)], render.button("Triage", render.TRIAGE_ACTION, target))
        for title, target in subjects[:MOST_CHOICES]
        if len(target) <= LONGEST_VALUE
    ]
    if not choices:
        return render.notice(notices.NOTHING_HERE)
    return render.choices(notices.which_subject(len(subjects), len(choices)), choices)
