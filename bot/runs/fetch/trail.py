"""Follows a failed install or a crashing pod to the files that say why, within a budget."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from posixpath import basename

from bot.clients.artifacts import File
from bot.cluster.parsers.conditions import STATE_LIMIT, components
from bot.cluster.parsers.origin import QuoteOrigin
from bot.failures.ranking import Candidate
from bot.formats.streams import MEGABYTE
from bot.runs import unread
from bot.runs.analysis import trail
from bot.runs.analysis.trail import UnwellOperator
from bot.runs.fetch.files import FileFetcher
from bot.runs.records import RunDiagnosis
from bot.text.cleaning import decode

# Counted in stored bytes, since the end of a compressed file can be had only by downloading all of it.
TRAIL_BUDGET = 40 * MEGABYTE
INSTALLER_TAIL = MEGABYTE
POD_TAIL = 256_000
MOST_POD_LOGS = 2
# An empty log that was stored with gzip still has a size.
EMPTY_GZIP = 32

_OPERATORS = "clusteroperators.json"
_INSTALLER_LOG = "openshift_install"
_GLOB = "**{openshift_install*.log,clusteroperators.json,previous.log,previous.log.gz,operator*.log}"
_TROUBLE = {("Degraded", "True"), ("Available", "False")}


def follow_trail(
    found: RunDiagnosis,
    failure_text: str,
    fetcher: FileFetcher,
    rank_with: Callable[[Sequence[Candidate]], RunDiagnosis],
) -> RunDiagnosis:
    """The diagnosis again, with the lines of the installer's log, the operators' state and pods' logs.

    `failure_text` is the leading test's, in which pods are looked for. `rank_with` diagnoses with more lines.
    """
    is_install, has_restarts = trail.is_open_install(found), trail.mentions_restarts(found)
    if not (is_install or found.operator or has_restarts):
        return found
    files = _TrailFiles(fetcher)
    offered: list[Candidate] = []
    if is_install:
        own = [path for path in files.sizes if _INSTALLER_LOG in basename(path) and f"/{found.place.step}/" in path]
        for path, log in files.logs(own[-1:], INSTALLER_TAIL):
            offered += trail.offered_by_installer(log, path)
        found = rank_with(offered) if offered else found
    if is_install and trail.is_open_install(found):
        for path in sorted((path for path in files.sizes if basename(path) == _OPERATORS), key=len)[:1]:
            offered += trail.offered_by_state(files.unwell_operators(path), path)
            found = rank_with(offered)
    named = f"{found.failure.error}\n{failure_text}" if has_restarts or trail.mentions_restarts(found) else ""
    pods = dict(trail.previous_logs(named, list(files.sizes)))
    pods = pods or {
        path: basename(path).split("_")[1] for path in trail.operator_logs(found.operator, list(files.sizes))
    }
    for path, log in files.logs(list(pods)[:MOST_POD_LOGS], POD_TAIL):
        if logged := trail.offered_by_pod_log(log, path, pods[path], found.operator):
            return rank_with([*offered, *logged])
    return found


class _TrailFiles:
    def __init__(self, fetcher: FileFetcher) -> None:
        self._fetcher = fetcher
        self._spent = 0
        listed: list[File] = fetcher.all({unread.LISTING: partial(fetcher.files.find, _GLOB)}).get(unread.LISTING, [])
        self.sizes = {file.path: file.size for file in listed if file.size > EMPTY_GZIP}

    def logs(self, paths: list[str], tail: int) -> Iterator[tuple[str, str]]:
        def read(path: str) -> str:
            self._spend(path)
            return self._fetcher.log(path, tail)

        for path in paths:
            yield from self._fetcher.all({path: partial(read, path)}).items()

    def unwell_operators(self, path: str) -> list[UnwellOperator]:
        def read() -> list[UnwellOperator]:
            self._spend(path)
            text = decode(self._fetcher.files.read(path, STATE_LIMIT))
            return [
                UnwellOperator(operator.name, condition.type, condition.message, condition.since)
                for operator in components(text, QuoteOrigin(path), "ClusterOperator")
                for condition in operator.conditions
                if (condition.type, condition.status) in _TROUBLE and condition.message
            ]

        return list(self._fetcher.all({path: read}).get(path, []))

    def _spend(self, path: str) -> None:
        if self._spent + self.sizes[path] > TRAIL_BUDGET:
            raise unread.over_budget(TRAIL_BUDGET)
        self._spent += self.sizes[path]
