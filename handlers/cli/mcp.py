"""`ci-triage mcp`: serves coding agents on standard input and output."""

import argparse
import os
from importlib.util import find_spec

from bot.config.settings import load_settings
from bot.model.errors import BadRequest
from handlers.cli.console import Subcommands

NOT_INSTALLED = (
    "The MCP server needs the mcp extra. In a clone, run: pip install '.[mcp]'. "
    "From a git URL, run: pip install 'ci-triage[mcp] @ git+<URL>'."
)


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("mcp", help="serve a coding agent over MCP, on standard input and output")
    parser.add_argument("--offline", action="store_true", help="read only folders, files and text")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if not find_spec("mcp"):
        raise BadRequest(NOT_INSTALLED)
    settings = load_settings(os.environ)
    from handlers.mcp.server import build_server

    build_server(settings, args.offline).run()
