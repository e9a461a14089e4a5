"""What a test and a kubelet say about pods."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from bot.formats.clock import ISO_STAMP, STAMP, SYSLOG_STAMP, Clock, Record, record_at

MOST_MATCHES = 20_000

UID = r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}"
_NAME = r"[a-z0-9][a-z0-9.-]{0,252}"
_GAP = r"[\s|]{1,80}"
_ROW_END = re.compile(rf"({UID}){_GAP}(true|false){_GAP}(true|false)")
_ROW_START = re.compile(rf"(?<![\w.-])({_NAME}){_GAP}(\d{{1,4}}){_GAP}({_NAME}){_GAP}$")
_ALONGSIDE = re.compile(
    rf"old\s+pod\s+with\s+UID\s+({UID})\s+(?:on\s+a\s+node\s+{_NAME}\s+)?has\s+been\s+running\s+alongside"
    r"(?:\s+a\s+newer\s+version\s+for\s+longer\s+than\s+\w+)?"
)
_PREMATURE = re.compile(rf"Deleted\s+pod\s+({_NAME})\s+prematurely")
_SYNC_DELETE = re.compile(r"SyncLoop\s+\(?DELETE")
_JOURNAL_PREFIX = re.compile(rf"(?:{SYSLOG_STAMP}|(?P<iso>{ISO_STAMP}))\s+\S{{1,253}}\s+[\w.-]{{1,40}}\[\d+\]:")
_LOGGING_DELAY = 1
_NAMED = re.compile(
    rf"\b(?:UID|uid)[ :=/\"\\]{{1,4}}({UID})|\b[Pp]ods?[ /=:]{{1,2}}\\?[\"']?(?:[a-z0-9-]{{1,63}}/)?({_NAME})"
)
_FAILURE_LINE = re.compile(r"fail \[|\[FAILED\]|FAIL:")
_TEST_NAMESPACE = re.compile(r"e2e-(?:test-[a-z0-9-]{1,50}-[a-z0-9]{5}|[a-z0-9-]{1,50}-\d{1,4})(?![\w-])")
_ERROR_LENGTH = 3000


class PodSighting(Struct, frozen=True):
    """A row of the table that the DaemonSet tests print on each poll. `ready` there means available."""

    at: float
    node: str
    version: int
    pod: str
    uid: str
    deleted: bool
    ready: bool
    line: str


def pod_table(text: str, clock: Clock) -> list[PodSighting]:
    rows = []
    for end in islice(_ROW_END.finditer(text), MOST_MATCHES):
        if not (start := _ROW_START.search(text, max(0, end.start() - 400), end.start())):
            continue
        # Some pastes stamp only the table's heading.
        near, far = max(0, start.start() - 100), max(0, start.start() - 3000)
        stamps = list(STAMP.finditer(text, near, start.start())) or list(STAMP.finditer(text, far, start.start()))
        if stamps and (at := clock.read(stamps[-1])):
            line = text[stamps[-1].start() if stamps[-1].start() >= near else start.start() : end.end()]
            rows.append(
                PodSighting(at, start[1], int(start[2]), start[3], end[1], end[2] == "true", end[3] == "true", line)
            )
    return rows


def complaints(text: str) -> dict[str, str]:
    """The surge test's errors that an old pod stayed beside its replacement for too long, by that pod's UID."""
    return {match[1]: match[0] for match in _ALONGSIDE.finditer(text)}


def premature_deletions(text: str, clock: Clock) -> dict[str, Record]:
    """The pods that the surge test deleted on purpose."""
    matches = islice(_PREMATURE.finditer(text), MOST_MATCHES)
    return {match[1]: record_at(text, match.start(), match.end(), clock) for match in matches}


def kubelet_deletions(text: str, pod: str, clock: Clock) -> Iterator[Record]:
    """Each time that a kubelet learnt of the pod's deletion."""
    name = _whole_name(pod)
    for phrase in islice(_SYNC_DELETE.finditer(text), MOST_MATCHES):
        reach = text[phrase.end() : phrase.end() + 600].partition("SyncLoop")[0]
        # The list of pods closes with a bracket, or in old kubelets with a parenthesis and a quote.
        if named := name.search(re.split(r'\]|\)"', reach, maxsplit=1)[0]):
            yield _journal_record(text, phrase.start(), phrase.end() + named.end(), clock)


def mentions(text: str, pod: str, clock: Clock) -> list[Record]:
    """The timed lines that name the pod."""
    matches = islice(_whole_name(pod).finditer(text), MOST_MATCHES)
    records = (_journal_record(text, match.start(), match.end(), clock) for match in matches)
    return list({record.at: record for record in records if record.at}.values())


def error_part(output: str) -> str:
    """A test's error, without the dump of every node and pod that may follow it. Unmarked, it comes first."""
    marked = [match.start() for match in islice(_FAILURE_LINE.finditer(output), 3)]
    return "\n".join(output[start : start + _ERROR_LENGTH] for start in marked or [0])


def named_pods(error: str) -> list[str]:
    """The names and UIDs of the pods that a text mentions.

    A name needs a digit or a hyphen, since "pod to be ready" names no pod.
    """
    names = ((match[1] or match[2]).rstrip(".-") for match in _NAMED.finditer(error))
    return list(dict.fromkeys(name for name in names if re.search(r"[a-z].*[\d-]|[\d-].*[a-z]", name)))


def own_namespaces(output: str) -> list[str]:
    """The namespaces that the e2e framework made for a test."""
    return list(dict.fromkeys(match[0] for match in islice(_TEST_NAMESPACE.finditer(output), 20)))


def _whole_name(pod: str) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(pod)}(?<![a-z0-9-]{re.escape(pod)})(?![a-z0-9-])")


def _journal_record(text: str, start: int, end: int, clock: Clock) -> Record:
    """A journal's line with its time.

    People quote the journal's own stamp, so it is used where it agrees with the klog header after it.
    """
    record = record_at(text, start, end, clock)
    prefixes = list(_JOURNAL_PREFIX.finditer(text, max(0, start - 400), start))
    outer = (
        clock.read(prefixes[-1])
        if prefixes and re.search(r"[.,]", prefixes[-1]["time"] or prefixes[-1]["iso"])
        else None
    )
    return Record(outer, record.line) if outer and record.at and abs(outer - record.at) < _LOGGING_DELAY else record
