"""Which PRs a `/payload-aggregate` tested. Only its child runs record them."""

from collections.abc import Sequence

from bot.clients.sources import Sources
from bot.formats.links import RunLink
from bot.formats.prowjob import ProwJob, as_aggregate_of, is_pull_aggregate, parse_record
from bot.model.run import Run
from bot.runs import unread
from bot.runs.analysis.verdict import PROWJOB
from bot.runs.fetch.facts import RECORD_LIMIT
from bot.runs.fetch.files import FileFetcher


def with_childs_pulls(run: Run, children: Sequence[RunLink], reads: FileFetcher, sources: Sources) -> Run:
    if not (is_pull_aggregate(run) and children) or sources.offline:
        return run
    child, name = children[0], unread.child_run(children[0].id)

    def record() -> ProwJob:
        files = sources.gcs.run(child.bucket or reads.files.bucket, child.path)
        return parse_record(files.read(PROWJOB, RECORD_LIMIT), ProwJob)

    found = reads.all({name: record})
    return as_aggregate_of(run, found[name]) if found else run
