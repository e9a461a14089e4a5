"""`ci-triage index`: one pass of the feed, which `serve` does by itself."""

import argparse
import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from bot.clients.sources import Sources
from bot.config.settings import load_settings
from bot.model.errors import BadRequest, Unavailable
from bot.render.outline import line
from bot.text.wording import counted
from handlers.cli.console import Subcommands, print_paragraphs

NOTHING_NAMED = 'Nothing is named to be indexed. Add [index] with repos = ["org/repo"] to the file in CI_TRIAGE_CONFIG.'


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("index", help="record the finished runs that [index] names, and read the failed")
    parser.set_defaults(run=run)


def run(_args: argparse.Namespace) -> None:
    from bot.clients.deadline import within
    from bot.formats.streams import MEGABYTE
    from bot.index.feed.steps import CALL_SECONDS, Feed
    from bot.index.upkeep import keep_up
    from bot.messages.coverage import coverage_words
    from bot.store.database import Database

    settings = load_settings(os.environ)
    sources, policy = Sources(settings), settings.policy

    def call(function: Any, *arguments: object) -> object:
        with within(CALL_SECONDS):
            return function(*arguments, sources)

    with closing(Database(settings.database_url)) as database:
        if not (policy.index.repos or policy.index.jobs) and database.file and not database.file.exists():
            raise BadRequest(NOTHING_NAMED)
        database.prepare()
        keep_up(database, policy.index.keep_days, time.time())
        feed, began = Feed(database, policy, call), time.time()
        if not (by_prow := feed.scopes_by_prow()):
            raise BadRequest(NOTHING_NAMED)
        for scopes in by_prow.values():
            feed.list_new(scopes, began, at_once=True)
        feed.list_jobs()
        with ThreadPoolExecutor(policy.index.readers) as pool:
            read = sum(pool.map(feed.read_failed, (uuid.uuid4().hex for _ in range(policy.index.readers))))
        coverage, wanted = feed.feeds.coverage(), feed.feeds.wanted()
    if not any(one.listed_at >= began for one in coverage.scopes if one.scope in wanted):
        raise Unavailable(f"No run could be listed. {coverage_words(coverage)}")
    cost = f"{counted(feed.cost.requests, 'request')} and {feed.cost.bytes / MEGABYTE:,.1f} MB"
    done = f"Recorded {counted(feed.added, 'new run')} and read {counted(read, 'failed run')}, with {cost}."
    print_paragraphs([[line(done), line(coverage_words(coverage))]])
