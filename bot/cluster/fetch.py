"""Finds and reads what a run or a must-gather holds about its cluster."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from posixpath import basename, dirname
from typing import TypeVar

from bot.clients.artifacts import File, RunFiles, in_parallel
from bot.cluster import unread as words
from bot.cluster.analysis.symptoms import selection, short_name
from bot.cluster.parsers.conditions import DELETION_NEEDLES, STATE_LIMIT, ClusterObject, components
from bot.cluster.parsers.interval_json import INTERVAL_LIMIT, read_intervals
from bot.cluster.parsers.intervals import IntervalLog
from bot.cluster.parsers.leases import LEASE_NEEDLES, LeaseLine, lease_lines, log_holder
from bot.cluster.parsers.log_text import lines_with
from bot.cluster.parsers.origin import Excerpt, QuoteOrigin
from bot.formats.clock import clock_for
from bot.formats.streams import MEGABYTE, size_share
from bot.model.errors import Missing, Unread, Unreadable
from bot.text.cleaning import decode

R = TypeVar("R")

LOG_LIMIT = 300 * MEGABYTE
# Inflated, for all the previous logs, and again for the current ones.
POD_LOGS_BUDGET = 1000 * MEGABYTE
# A process exits when it loses its lease, so the loss is near the end of its previous log.
PREVIOUS_TAIL = 256_000
MOST_PREVIOUS_LOGS = 60
MOST_REPLICAS = 3
MOST_SUITES = 4
# An empty log that was stored with gzip still has a size.
EMPTY_GZIP = 32

# Overlapping views of the same intervals, the fullest first. Only that one has container exits and pods.
_VIEWS = (
    *("e2e-events", "e2e-timelines_everything", "e2e-intervals_everything"),
    *("e2e-timelines_spyglass", "e2e-intervals_spyglass", "e2e-intervals", "events_used_for_junits"),
)
_INTERVAL_FILE = re.compile(rf"({'|'.join(_VIEWS)})(_\d{{8}}-\d{{6}})?\.json(?:\.gz)?")
_STATE_FILE = re.compile(r"cluster(version|operator)s?\.(?:json|yaml)(?:\.gz)?")
_JOURNAL = re.compile(r"(?:nodes/([^/]+)/journal(?:\.gz)?|kubelet_service\.log)$")
_GLOB = (
    "**{e2e-events*,e2e-timelines_*,e2e-intervals*,events_used_for_junits*,clusterversion*,clusteroperator*,"
    "previous.log,previous.log.gz,journal,journal.gz,kubelet_service.log,version.yaml}"
)


class ClusterFiles:
    """Reads a run's or a must-gather's cluster files.

    Each read gives what it could. What it could not is added to `unread`.
    """

    def __init__(self, files: RunFiles, started: float | None) -> None:
        self.unread: list[Unread] = []
        self.has_unreadable_intervals = False
        self._files = files
        self._started = started
        self._sizes: dict[str, int] = {}
        self._listed = self._find(_GLOB)

    def intervals(self, watched: frozenset[str]) -> list[IntervalLog]:
        """The monitor's intervals. One file for each time that the suite was invoked."""
        suites: dict[tuple[str, str], list[tuple[int, str]]] = {}
        for file in self._listed:
            if name := _INTERVAL_FILE.fullmatch(basename(file.path)):
                suites.setdefault((name[2] or "", dirname(file.path)), []).append((_VIEWS.index(name[1]), file.path))
        views = [[path for _, path in sorted(suites[suite])] for suite in sorted(suites)]
        if len(views) > MOST_SUITES:
            self.unread.append(words.suites_left_out(len(views) - MOST_SUITES, MOST_SUITES))
        logs = in_parallel(partial(self._fullest, watched=watched), views[-MOST_SUITES:], 2)
        return [log for log in logs if isinstance(log, IntervalLog)]

    def _fullest(self, views: Sequence[str], watched: frozenset[str]) -> IntervalLog | None:
        """One invocation's intervals, from the fullest file.

        If the fullest view cannot be read, the smallest still has the outages.
        """
        smaller = [path for path in views[1:] if "_spyglass" in path] or views[1:]
        for path in (views[0], *smaller[:1]):
            parse = partial(read_intervals, origin=self._origin(path), selection=selection(watched))
            try:
                return self._files.scan(path, parse, INTERVAL_LIMIT)
            except Missing:
                continue
            except Unreadable as error:
                self.unread.append(Unread.because(self._origin(path).source, error))
                self.has_unreadable_intervals = True
        return None

    def state(self) -> list[ClusterObject]:
        """The ClusterVersion and the ClusterOperators.

        A run can hold dumps of other clusters too, such as hosted ones. Those lie deeper.
        """
        paths = sorted((file.path for file in self._listed), key=lambda p: ("gather-extra" not in p, p.count("/"), p))
        lists = [(name[1], path) for path in paths if (name := _STATE_FILE.fullmatch(basename(path)))]
        chosen = dict(reversed(lists))
        singles = [path for path in paths if path.endswith("/clusterversions/version.yaml")]
        wanted = [*chosen.values(), *(() if "version" in chosen else singles[:1])]
        return [component for found in self._each(self._components, sorted(wanted)) for component in found]

    def _components(self, path: str) -> list[ClusterObject]:
        text = decode(self._files.read(path, STATE_LIMIT))
        if not text.strip():
            raise Unreadable(words.EMPTY_STATE)
        found = components(
            text, self._origin(path), "ClusterVersion" if "version" in basename(path) else "ClusterOperator"
        )
        if not found and "items" not in text and "status" not in text:
            raise Unreadable(words.NOT_STATE)
        return found

    def leases(self) -> list[LeaseLine]:
        """The lease lines of each container that restarted after losing one, and of its replicas."""
        previous = [
            file.path
            for file in self._listed
            if file.size > EMPTY_GZIP and "previous.log" in file.path and log_holder(file.path).pod
        ]
        previous.sort(key=lambda path: (not re.search("operator|controller|scheduler", path), path))
        if len(previous) > MOST_PREVIOUS_LOGS:
            self.unread.append(words.logs_left_out(len(previous) - MOST_PREVIOUS_LOGS, MOST_PREVIOUS_LOGS))
        ends = self._within_budget(self._last_lease_lines, previous[:MOST_PREVIOUS_LOGS])
        lost = {path: lines for path, lines in ends if any(line.action == "lost" for line in lines)}
        if not lost:
            return []
        current = self._within_budget(self._lease_lines, self._current_logs(list(lost)))
        return [line for lines in (*lost.values(), *current) for line in lines]

    def _within_budget(self, read: Callable[[str, int], R], paths: Sequence[str]) -> list[R]:
        """Reads as many of the logs as the budget allows. `read` is also given how far the log may inflate."""
        sizes = [self._sizes[path] for path in paths]
        return self._each(lambda path: read(path, size_share(self._sizes[path], sizes, POD_LOGS_BUDGET)), paths)

    def _last_lease_lines(self, path: str, limit: int) -> tuple[str, list[LeaseLine]]:
        return path, self._parsed(path, lines_with([self._files.tail(path, PREVIOUS_TAIL, limit)], LEASE_NEEDLES))

    def _lease_lines(self, path: str, limit: int) -> list[LeaseLine]:
        return self._parsed(path, self._excerpt(path, LEASE_NEEDLES, min(limit, LOG_LIMIT)).text)

    def _parsed(self, path: str, text: str) -> list[LeaseLine]:
        return list(lease_lines(text, clock_for(text, self._started), self._origin(path), log_holder(path)))

    def _current_logs(self, previous: Sequence[str]) -> list[str]:
        folders = {path.rpartition("/pods/")[0] + "/pods" if "/pods/" in path else dirname(path) for path in previous}
        logs = [
            f.path
            for folder in sorted(folders)
            for f in self._find("**.log*", folder)
            if "previous" not in basename(f.path)
        ]
        holders = {path: log_holder(path) for path in logs}
        chosen = []
        for lost in map(log_holder, previous):
            # The container itself first, then the same container in the other pods of its workload.
            replicas = [
                path for path, holder in holders.items() if holder[::2] == lost[::2] and holder.pod[:8] == lost.pod[:8]
            ]
            chosen += sorted(replicas, key=lambda path: holders[path] != lost)[:MOST_REPLICAS]
        return list(dict.fromkeys(chosen))

    def journals(self, nodes_by_pod: dict[str, str]) -> list[Excerpt]:
        """What the kubelets of those nodes said about those pods."""
        nodes = {short_name(node) for node in nodes_by_pod.values() if node}
        found = ((file.path, _JOURNAL.search(file.path)) for file in self._listed)
        paths = [path for path, name in found if name and nodes and (not name[1] or short_name(name[1]) in nodes)]
        return self._each(partial(self._excerpt, needles=[pod.encode() for pod in nodes_by_pod]), paths[:MOST_SUITES])

    def cvo_logs(self) -> list[Excerpt]:
        found = self._find("**{cluster-version-operator.log,current.log}")
        paths = [file.path for file in found if log_holder(file.path).container == "cluster-version-operator"]
        return self._each(partial(self._excerpt, needles=DELETION_NEEDLES), paths[:1])

    def _excerpt(self, path: str, needles: Sequence[bytes], limit: int = LOG_LIMIT) -> Excerpt:
        def matching(chunks: Iterator[bytes]) -> str:
            return lines_with(chunks, needles)

        return Excerpt(self._files.scan(path, matching, limit), self._origin(path))

    def _find(self, glob: str, under: str = "") -> list[File]:
        try:
            found = self._files.find(glob, under)
        except Unreadable as error:
            self.unread.append(Unread.because(words.FILE_LIST, error))
            return []
        self._sizes.update(found)
        return found

    def _each(self, read: Callable[[str], R], paths: Sequence[str]) -> list[R]:
        results = in_parallel(read, paths)
        for path, result in zip(paths, results, strict=True):
            if isinstance(result, Unreadable) and not isinstance(result, Missing):
                self.unread.append(Unread.because(self._origin(path).source, result))
        return [result for result in results if not isinstance(result, Unreadable)]

    def _origin(self, path: str) -> QuoteOrigin:
        """How a quote names and links its file.

        Journals and must-gather logs all have the same few names, so their owner is shown too.
        """
        name, holder = basename(path), log_holder(path)
        if name.startswith("journal"):
            name = f"{short_name(basename(dirname(path)))}/{name}"
        elif holder.pod and holder.pod not in name:
            name = f"{holder.container}/{name}"
        return QuoteOrigin(name, self._files.url(path))
