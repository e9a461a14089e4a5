"""`watch here`: answers the run links that people post in a channel."""

from bot.engine.feature import Order
from bot.engine.question import ANYTHING, Question
from bot.engine.slack_origin import SlackOrigin
from bot.engine.slack_reply import REPLY, ReplyOrder
from bot.features.watch.store import Watches
from bot.formats.links import RunLink, find_urls, parse_link
from bot.store.database import Database

MOST_LINKS = 3


def answers_to_links(text: str, origin: SlackOrigin, database: Database) -> dict[str, Order]:
    """A reply for each run that a message links to, by run id, if the channel asked for that.

    Only the links are kept, and none of the words around them.
    """
    urls = {link.id: url for url in find_urls(text) if isinstance(link := parse_link(url), RunLink)}
    if not urls or not Watches(database).answers_links(origin.channel):
        return {}
    first = list(urls.items())[:MOST_LINKS]
    return {run_id: Order(REPLY, ReplyOrder(origin, Question(ANYTHING, url))) for run_id, url in first}
