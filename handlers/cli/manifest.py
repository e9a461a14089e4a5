"""`ci-triage manifest`: the Slack app to create."""

import argparse
import json
import os

from bot.config.settings import load_settings
from bot.model.errors import BadRequest
from handlers.cli.console import Subcommands


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("manifest", help="print the Slack app manifest")
    parser.add_argument("--url", help="the bot's public https:// address, for signed HTTP instead of Socket Mode")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.url and not args.url.startswith("https://"):
        raise BadRequest("Slack sends requests only to an https:// address.")
    from handlers.slack.manifest import manifest

    url = args.url and args.url.rstrip("/").removesuffix("/slack/events")
    print(json.dumps(manifest(load_settings(os.environ).policy.slack, url), indent=2))
