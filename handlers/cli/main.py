"""The `ci-triage` command."""

import argparse
import io
import sys
from collections.abc import Sequence

from bot.model.errors import BadRequest, TriageError
from bot.text.cleaning import printable
from bot.text.masking import mask
from handlers.cli import (
    analyze,
    bugs,
    copy_database,
    demo,
    dig,
    digest,
    doctor,
    feedback,
    flakes,
    history,
    index,
    known,
    manifest,
    mcp,
    regression,
    search,
    serve,
    status,
)

# Each has `add_to(subcommands)`, and imports what is slow to load only when it runs.
COMMANDS = (
    analyze,
    dig,
    regression,
    history,
    digest,
    index,
    status,
    search,
    flakes,
    known,
    bugs,
    mcp,
    serve,
    demo,
    doctor,
    manifest,
    feedback,
    copy_database,
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="ci-triage", description="Says why an OpenShift CI job failed.")
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_to(subcommands)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an ASCII locale must not lose the report
    args = parser.parse_args(argv)
    try:
        return args.run(args) or 0
    except TriageError as error:
        print(f"ci-triage: {mask(printable(str(error)))}", file=sys.stderr)
        return 2 if isinstance(error, BadRequest) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # piped into `head`
        sys.stdout = None
        return 0
