"""Which PRs a `/payload-aggregate` tested. Only its child runs record them."""

from typing import TYPE_CHECKING

from bot.formats.links import RunLink
from bot.formats.prowjob import ProwJob, as_aggregate_of, parse_record
from bot.model.run import Run
from bot.runs import unread
from bot.runs.analysis.verdict import PROWJOB
from bot.runs.fetch.facts import RECORD_LIMIT
from bot.runs.fetch.files import FileFetcher

if TYPE_CHECKING:
    from bot.clients.gcs import Gcs


def with_childs_pulls(run: Run, child: RunLink, fetcher: FileFetcher, gcs: "Gcs") -> Run:
    """The aggregate's run with the PRs that its child tested, or as it was if the child cannot be read."""
    name = unread.child_run(child.id)

    def record() -> ProwJob:
        files = gcs.run(child.bucket or fetcher.files.bucket, child.path)
        return parse_record(files.read(PROWJOB, RECORD_LIMIT), ProwJob)

    found = fetcher.all({name: record})
    return as_aggregate_of(run, found[name]) if found else run
