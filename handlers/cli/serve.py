"""`ci-triage serve`: the bot."""

import argparse
import os
import tempfile

from bot.config.completeness import gaps
from bot.config.settings import load_settings
from bot.model.errors import BadRequest
from handlers.cli.console import Subcommands


def add_to(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("serve", help="run the bot")
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8080, help="port to listen on (default: %(default)s)")
    parser.add_argument("--role", choices=("all", "web", "worker"), default="all", help="all starts both processes")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    settings = load_settings(os.environ)
    if missing := list(gaps(settings)):
        raise BadRequest(" ".join(missing))
    with tempfile.TemporaryDirectory(prefix="ci-triage-") as scratch:
        # Both libraries read these as they load. The home directory may be read-only.
        os.environ.setdefault("MPLCONFIGDIR", scratch)
        if args.role != "web":
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = scratch
        from handlers.logs import start_logging
        from handlers.service.lifetime import leave
        from handlers.service.roles import serve

        start_logging(settings.secrets)
        serve(settings, args.role, args.host, args.port)
    leave(0)
